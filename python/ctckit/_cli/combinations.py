"""Which options go together, where argparse cannot say it."""

import glob
import os
import sys
from dataclasses import fields
from inspect import signature
from pathlib import Path
from typing import Any

from .._text.formats import format_transcript
from .._text.formats.cues import Layout
from . import commands, corpus
from .jobs import SUBTITLE_OPTIONS, Aligning, Decoding

_JOBS: dict[Any, Any] = {commands.decode: Decoding, commands.align: Aligning}


def _expanded(name: str) -> list[str]:
    """The shells of Windows leave * and ? to the program, and no file's name there has either."""
    return sorted(glob.glob(name.replace("[", "[[]"))) or [name]


def _for_files(options: dict[str, Any]) -> None:
    for name in ("workers", "scheduler"):
        if name in options:
            raise ValueError(f"--{name} needs --manifest")
    if not options.keys() & {"file", "files"}:
        raise ValueError("name a recording, a .npy file of scores, or a --manifest")
    if "file" in options and "text_file" not in options:
        raise ValueError("--text-file is required")


def _for_a_corpus(options: dict[str, Any], paths: set[str]) -> None:
    if options.keys() & {"file", "files", "text_file"}:
        raise ValueError("--manifest names the input and its text, so no other file can")
    if options.get("scheduler") == "":
        raise ValueError("--scheduler needs an address")
    if "plot" in options:
        raise ValueError("--plot draws one recording, and cannot go with --manifest")
    if options.setdefault("format", "json") != "json":
        raise ValueError(f"--manifest writes JSON, and cannot go with --format {options['format']}")
    if os.path.isdir(options.get("model", "")):
        paths = paths | {"model"}
    for name in paths - {"manifest", "output"}:
        if isinstance(options.get(name), str):  # A worker has its own current folder.
            options[name] = Path(options[name]).absolute()
    job = _JOBS[options["command"]]
    options.update(command=corpus.run, job=job, results=options.pop("output", None))


def _for_subtitles(options: dict[str, Any]) -> None:
    """Refuse bad limits before a model runs, and options that the format would ignore."""
    given = {name: options[name] for name in SUBTITLE_OPTIONS if name in options}
    for name, value in given.items():
        formats = ["vtt"] if name == "word_times" else ["srt", "vtt"]
        if name == "cues" and value == "lines":
            formats += ["json", "textgrid"]
        if options["format"] not in formats:
            raise ValueError(f"--{name.replace('_', '-')} needs --format {' or '.join(formats)}")
    defaults = signature(format_transcript).parameters
    Layout(**{it.name: given.get(it.name, defaults[it.name].default) for it in fields(Layout)})


def settle(options: dict[str, Any], paths: set[str]) -> None:
    """Check and complete a command's options, of which `paths` name files."""
    if "device" in options and "vocab" in options:
        raise ValueError("--device needs --model")
    if options["command"] is commands.find and not options.keys() & {"phrases", "phrases_file"}:
        raise ValueError("--phrases or --phrases-file is required")
    if sys.platform == "win32" and "files" in options:
        options["files"] = [file for name in options["files"] for file in _expanded(name)]
    usual_format = options.pop("usual_format", None)
    if options["command"] in _JOBS and "manifest" in options:
        _for_a_corpus(options, paths)
    elif options["command"] in _JOBS:
        _for_files(options)
    if usual_format:
        options.setdefault("format", usual_format)
        _for_subtitles(options)
