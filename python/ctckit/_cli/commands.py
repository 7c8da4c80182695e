"""What each command does. It takes its options by name, and yields its output."""

import contextlib
import json
import os
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from .. import _core
from .._interop.arguments import Kind, count_or_default
from .._interop.arrays import Array
from .._interop.batch import score_array
from .._ops.plan import plan_ctc_loss
from .._text.align_text import align_text, text_loss
from .._text.batches import unpadded_length
from .._text.decoder import Decoder
from .._text.files import read_lines
from .._text.formats import Format, format_transcript
from .._text.pretrained_lm import with_folders_lm
from .._text.transcript import Transcript
from .._text.vocabulary import Vocabulary
from .._text.word_files import read_hotwords

_ITEMS_PER_THREAD = 8


class _Item(NamedTuple):
    name: str
    origin: str
    scores: Array


@contextlib.contextmanager
def _naming(origin: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{origin}: {error}") from None


def _items(file: str) -> list[_Item]:
    if Path(file).is_fifo():
        raise ValueError(f"{file} is a pipe, and scores must be in a file")
    try:
        stored = np.lib.format.open_memmap(file, "r")
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise ValueError(f"{file} is not a whole .npy file of numbers: {error}") from None
    with _naming(file):
        scores = score_array(stored)
    name = os.fsencode(Path(file).stem).decode(errors="replace")
    items = [item[: unpadded_length(item)] for item in (scores if scores.ndim == 3 else [scores])]
    if len(items) == 1:
        return [_Item(name, file, items[0])]
    return [_Item(f"{name}-{i}", f"{file}, item {i}", item) for i, item in enumerate(items)]


def _only_item(files: Sequence[str], why: str) -> _Item:
    items = _items(files[0])
    if len(files) > 1 or len(items) != 1:
        raise ValueError(f"{why} takes the scores of one recording: one file, of the shape [T,C]")
    return items[0]


def _text(file: str) -> str:
    text = "\n".join(read_lines(file))
    if not text.strip():
        warnings.warn(f"{file} holds no text", stacklevel=2)
    return text


def _vocabulary(options: dict[str, Any]) -> Vocabulary:
    """Take the vocabulary's options out of the others."""
    names = ("blank", "word_delimiter", "separator", "byte_level", "language")
    return Vocabulary.load(
        options.pop("vocab"),
        format=options.pop("vocab_format", None),
        **{name: options.pop(name, None) for name in names},
    )


def _decoder(options: dict[str, Any], hotwords_file: str | None) -> Decoder:
    if hotwords_file is not None:
        usual = options.get(
            "hotword_weight", signature(Decoder).parameters["hotword_weight"].default
        )
        phrases = dict.fromkeys(options.get("hotwords", [])) | read_hotwords(hotwords_file)
        options["hotwords"] = {it: usual if own is None else own for it, own in phrases.items()}
    folder = Path(options["vocab"])
    vocabulary = _vocabulary(options)
    return Decoder(vocabulary, **with_folders_lm(folder, options))


def _decoded(
    decoder: Decoder, items: list[_Item], top_paths: int, threads: int
) -> Iterator[tuple[_Item, Transcript]]:
    """If a group is refused, its items go one by one, up to the one at fault."""

    def each(group: list[_Item]) -> list[tuple[_Item, Transcript]]:
        scores = [item.scores for item in group]
        if top_paths == 1:
            return list(zip(group, decoder.decode_batch(scores, threads=threads), strict=True))
        lists = decoder.decode_batch(scores, top_paths=top_paths, threads=threads)
        return [(item, one) for item, found in zip(group, lists, strict=True) for one in found]

    try:
        together = each(items)
    except (ValueError, TypeError):
        for item in items:
            with _naming(item.origin):
                alone = each([item])
            yield from alone
    else:
        yield from together


def _groups(files: Sequence[str], size: int) -> Iterator[list[_Item]]:
    group: list[_Item] = []
    for file in tqdm(files, unit="file", disable=None, leave=False, delay=0.5):
        try:
            group += _items(file)
        except (OSError, ValueError):
            yield group  # The files before the bad one still get their lines.
            raise
        while len(group) >= size:
            yield group[:size]
            del group[:size]
    yield group


def decode(
    files: list[str],
    format: Format,
    frame_seconds: float,
    threads: int | None = None,
    hotwords_file: str | None = None,
    top_paths: int = 1,
    **options: Any,
) -> Iterator[str]:
    """Turn scores into text."""
    threads = count_or_default(threads, "threads") or _core.info()["threads"]
    if top_paths != 1 and format not in ("text", "json"):
        raise ValueError("--top-paths needs the format text or json")
    if format in ("srt", "vtt", "textgrid"):
        _only_item(files, f"--format {format}")
    decoder = _decoder(options, hotwords_file)
    for group in _groups(files, min(threads * _ITEMS_PER_THREAD, 128)):
        for item, found in _decoded(decoder, group, top_paths, threads):
            yield format_transcript(
                found, format, frame_seconds=frame_seconds, name=item.name, frames=len(item.scores)
            )


def align(
    file: str,
    text_file: str,
    format: Format,
    frame_seconds: float,
    kind: Kind = "logits",
    threads: int | None = None,
    plot: str | None = None,
    **options: Any,
) -> Iterator[str]:
    """Find the times of a text's words."""
    if plot is not None:
        try:
            from .plot import image_format, save_plot
        except ModuleNotFoundError:
            raise ValueError("--plot needs matplotlib: pip install 'ctckit[plot]'") from None
        image_format(plot)
    item, vocabulary = _only_item([file], "align"), _vocabulary(options)
    text = _text(text_file)
    with _naming(item.origin):
        found = align_text(item.scores, text, vocabulary, kind=kind, threads=threads)
    if plot is not None:
        save_plot(plot, item.scores, found, vocabulary, kind, frame_seconds)
    yield format_transcript(
        found, format, frame_seconds=frame_seconds, name=item.name, frames=len(item.scores)
    )


def loss(file: str, text_file: str, **options: Any) -> Iterator[str]:
    """Compute a text's CTC loss."""
    item, vocabulary = _only_item([file], "loss"), _vocabulary(options)
    text = _text(text_file)
    with _naming(item.origin):
        found = text_loss(item.scores, text, vocabulary, **options)
    yield f"{found:.6f}\n"


def plan(format: str = "text", **options: Any) -> Iterator[str]:
    """Show how a loss of some size would be computed."""
    found = plan_ctc_loss(**options)
    yield (found.to_json() if format == "json" else str(found).rstrip("\n")) + "\n"


def info(format: str = "text") -> Iterator[str]:
    """Show the version, the instruction set, the default threads and CUDA."""
    about = _core.info()
    if format == "json":
        yield json.dumps(about) + "\n"
    else:
        yield from (f"{name}: {value}\n" for name, value in about.items())
