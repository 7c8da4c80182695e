"""As much of the package kenlm as a program needs to give pyctcdecode a model."""

import gzip
import os
import shutil
import weakref
from pathlib import Path
from typing import Any

from ..._text.files import FilePath
from ..._text.ngram import NgramModel

Stamp = tuple[bytes, int, int]
"""A file's path, its size and the time of its last change."""

_OPEN: "weakref.WeakValueDictionary[Stamp, Model]" = weakref.WeakValueDictionary()


def _stamp_of(path: FilePath | bytes) -> Stamp:
    status = os.stat(path)
    return os.fsencode(os.path.abspath(path)), status.st_size, status.st_mtime_ns


class Model(NgramModel):
    """An `NgramModel` that knows its file. As with `kenlm.Model`, a pickle holds only the path.

    Args:
        path: As for `NgramModel`, whose errors it raises.
        config: Ignored. In kenlm it says how to load.
    """

    def __init__(self, path: FilePath | bytes, config: object = None) -> None:
        self._stamp = _stamp_of(path)
        super().__init__(os.fsdecode(path))
        _OPEN[self._stamp] = self

    @property
    def path(self) -> bytes:
        """The file's absolute path."""
        return self._stamp[0]

    def _copy_into(self, folder: Path) -> None:
        """Write the file unpacked, and under a name that pyctcdecode opens."""
        source = Path(os.fsdecode(self.path))
        if _stamp_of(source)[1] != self._stamp[1]:
            raise ValueError(f"{source} has changed since the model was read from it")
        with source.open("rb") as file:
            content = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
            name = source.name.removesuffix(".gz").lstrip("._")  # It passes over hidden files.
            if not name.endswith((".arpa", ".bin", ".binary")):
                name += ".bin" if content.peek(1).startswith(b"mmap lm") else ".arpa"
            with (folder / name).open("xb") as copy:
                shutil.copyfileobj(content, copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._stamp,)


def _reopen(stamp: Stamp) -> Model:
    """A forked worker has its parent's models open already."""
    return _OPEN.get(stamp) or Model(stamp[0])


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"kenlm.{name} is not offered by ctckit's stand-in, which has only Model: pip install kenlm"
    )
