"""Reading users' text files, and writing files that are complete or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

FilePath = str | os.PathLike[str]

MAX_LINE_BYTES = 2**20


def read_lines(path: FilePath) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, without their ends."""
    with open(os.fspath(path), encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), 1):
                line = line.removesuffix("\n")
                if len(line.encode()) > MAX_LINE_BYTES:
                    raise ValueError(f"{path}: line {number} is past the limit of 1 MiB")
                yield line
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def write_whole(path: FilePath, content: bytes) -> None:
    """Replace a file in one step. A link to it and its permissions stay."""
    if os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(content)  # A pipe or a device cannot be replaced.
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".ctckit-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
