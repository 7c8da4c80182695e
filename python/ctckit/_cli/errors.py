"""Errors as one line of text."""

import contextlib
import os
import sys
from collections.abc import Iterator


def cause(error: Exception) -> str:
    denied = error.filename if isinstance(error, PermissionError) else None
    if sys.platform == "win32" and denied and os.path.isdir(denied):
        return f"{denied}: Is a directory"  # Windows denies access instead.
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory"


@contextlib.contextmanager
def naming(origin: str) -> Iterator[None]:
    """Say which input an error is about, unless it does so itself."""
    try:
        yield
    except (ValueError, TypeError) as error:
        named = str(error).startswith(f"{origin} ")
        raise ValueError(str(error) if named else f"{origin}: {error}") from None
