"""Reading users' text files, and writing files that are complete or untouched."""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

FilePath = str | os.PathLike[str]

MAX_LINE_BYTES = 2**20


def _not_utf8(path: FilePath) -> ValueError:
    return ValueError(f"{path} is not UTF-8 text: save it as UTF-8")


def lines_in(file: TextIO, path: FilePath) -> Iterator[str]:
    """Yield the lines that are left in an open file, without their ends."""
    try:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), 1):
            line = line.removesuffix("\n")
            if len(line.encode()) > MAX_LINE_BYTES:
                raise ValueError(f"{path}: line {number} is past the limit of 1 MiB")
            yield line
    except UnicodeDecodeError:
        raise _not_utf8(path) from None


def read_lines(path: FilePath) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, without their ends."""
    with open(os.fspath(path), encoding="utf-8-sig") as file:
        yield from lines_in(file, path)


def text_in(content: bytes, path: FilePath) -> str:
    """Return all of a UTF-8 file's text, however long its lines."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _not_utf8(path) from None


def read_json(path: FilePath) -> dict[str, Any]:
    """Return the JSON object that a file of settings holds."""
    text = text_in(Path(path).read_bytes(), path)
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(found, dict):
        raise ValueError(f"{path} must hold a JSON object")
    return found


def write_whole(path: FilePath, content: bytes) -> None:
    """Replace a file in one step. A link to it and its permissions stay."""
    if os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(content)  # A pipe or a device cannot be replaced.
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".ctckit-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb") as file:
            # The one mode that Windows has is read-only, and such a draft could not be deleted.
            if target.exists() and sys.platform != "win32":
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        cause = error.strerror
        if sys.platform == "win32" and isinstance(error, PermissionError) and target.exists():
            cause = "it cannot be replaced, as it is read-only or open in a program"
        raise OSError(error.errno, cause, os.fspath(path)) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
