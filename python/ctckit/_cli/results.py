"""A corpus's output, which is also all that is stored for going on after a kill.

A line is the manifest's object, then `ctckit`, then the outcome. `ctckit` holds this format's
version and a digest of the command. So what comes before the outcome is known without doing the
work, and a line that starts otherwise belongs to another command or manifest.
"""

import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from .._text.formats.tables import one_line_json
from .._text.pretrained import TOKENIZER_FILES
from .._text.pretrained_lm import LM_FOLDER
from .manifest import Entry
from .outcome import Outcome

VERSION = 1

_OUR_KEYS = ("ctckit", "result", "alternatives", "warnings", "error")
_WITHOUT_EFFECT = ("threads", "device")
_MODEL_FILES = (
    *TOKENIZER_FILES,
    "*processor_config.json",
    "*.safetensors",
    "*.bin",
    f"{LM_FOLDER}/*",
)
_SAMPLES, _SAMPLE_BYTES = 64, 2**16
_LOCKED_BYTE = 2**40
"""On Windows a lock stops readers too, so it lies past the end of the file."""


def _content(path: Path) -> object:
    """A model may have gigabytes, so a file is known by its size and by samples of it."""
    if path.is_dir():
        files = sorted(it for pattern in _MODEL_FILES for it in path.glob(pattern) if it.is_file())
        return [(it.name, _content(it)) for it in files]
    if path.exists() and not path.is_file():
        return str(path)  # A pipe can be read only once.
    size, samples = path.stat().st_size, hashlib.sha256()
    with open(path, "rb") as file:
        for number in range(_SAMPLES):
            file.seek(max(size - _SAMPLE_BYTES, 0) * number // (_SAMPLES - 1))
            samples.update(file.read(_SAMPLE_BYTES))
    return size, samples.hexdigest()


def digest(name: str, manifest: str, options: dict[str, Any]) -> str:
    """Return what tells commands apart. Equal lines in another folder name other recordings."""
    folder, file = os.path.split(manifest)
    deciding = {key: value for key, value in options.items() if key not in _WITHOUT_EFFECT}
    command = [name, os.path.realpath(folder), file, deciding]
    text = json.dumps(command, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _start(entry: Entry, command: str) -> str:
    own = {key: value for key, value in entry.fields.items() if key not in _OUR_KEYS}
    return one_line_json(own | {"ctckit": {"version": VERSION, "command": command}})[:-1] + ", "


def encoded(text: str) -> bytes:
    """A lone surrogate becomes the escape that JSON has for it."""
    return text.encode(errors="backslashreplace")


def line_of(entry: Entry, command: str, outcome: Outcome) -> str:
    if outcome.error:
        return f'{_start(entry, command)}"error": {one_line_json(outcome.error)}}}\n'
    best, *others = (result.rstrip("\n") for result in outcome.results)
    parts = [f'"result": {best}']
    if others:
        parts.append(f'"alternatives": [{", ".join(others)}]')
    if outcome.warnings:
        parts.append(f'"warnings": {one_line_json(outcome.warnings)}')
    return f"{_start(entry, command)}{', '.join(parts)}}}\n"


def lock(file: BinaryIO) -> bool:
    """Hold a file until it is closed. Return False if another run holds it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(_LOCKED_BYTE)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # Some clusters' file systems have no locks.
        pass
    return True


@contextlib.contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """Open the output for this run alone. One that fails before its first line leaves no file."""
    is_new = not os.path.lexists(path)
    with open(path, "a+b") as file:
        if not lock(file):
            raise ValueError(f"{path} is being written by another run")
        try:
            yield file
        except BaseException:
            if is_new and not os.fstat(file.fileno()).st_size:
                if sys.platform == "win32":  # It deletes no open file.
                    file.close()
                os.unlink(path)
            raise
        os.fsync(file.fileno())


def _refusal(path: str, number: int, line: bytes) -> ValueError:
    writer = "another command or manifest"
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        if json.loads(line)["ctckit"]["version"] > VERSION:
            writer = "a later version of ctckit"
    return ValueError(
        f"{path}, line {number}, is the output of {writer}: remove it, or name another with -o"
    )


def finished(
    file: BinaryIO, entries: Iterator[Entry], command: str
) -> Iterator[tuple[Entry, Outcome]]:
    """Yield the entries that have their lines, with errors and warnings. Remove a cut last line."""
    file.seek(0)
    kept = 0
    for number, line in enumerate(file, 1):
        if (entry := next(entries, None)) is None:
            raise _refusal(file.name, number, line)
        start = encoded(_start(entry, command))
        # After a loss of power, a file may end in zeros.
        if not line.endswith(b"\n") and start.startswith(line.rstrip(b"\0")[: len(start)]):
            file.truncate(kept)
            return
        if not line.startswith(start):
            raise _refusal(file.name, number, line)
        try:
            outcome = json.loads(b"{" + line[len(start) :])
        except ValueError:
            raise ValueError(
                f"{file.name}, line {number}, is damaged: remove it and the lines after it"
            ) from None
        kept += len(line)
        yield entry, Outcome([], outcome.get("warnings", []), outcome.get("error", ""))
