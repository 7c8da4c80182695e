"""Doing a job for one line of a manifest, here or on a worker."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from .errors import cause
from .jobs import Job
from .manifest import Entry

_thread = threading.local()


class Outcome(NamedTuple):
    results: list[str]
    warnings: list[str]
    error: str = ""


@contextlib.contextmanager
def warnings_by_thread() -> Iterator[None]:
    """Let `heard` work. Python's own way to record warnings mixes those of a worker's threads."""
    with warnings.catch_warnings():
        warnings.filterwarnings("always", category=UserWarning)
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *more: Any, **_: Any) -> None:
            if category is UserWarning and getattr(_thread, "heard", None) is not None:
                _thread.heard[str(message)] = None
            else:
                usual(message, category, *more)

        warnings.showwarning = show
        yield


@contextlib.contextmanager
def heard() -> Iterator[dict[str, None]]:
    """Collect this thread's warnings, each once."""
    _thread.heard = {}
    try:
        yield _thread.heard
    finally:
        _thread.heard = None


def outcome_of(job: Job, entry: Entry) -> Outcome:
    with heard() as told:
        try:
            text = entry.text() if job.needs_text else ""
            results = list(job([job.source.item_of(entry)._replace(text=text)]))
        except (OSError, ValueError, TypeError, MemoryError, RuntimeError) as error:
            return Outcome([], [], cause(error))
    return Outcome(results, list(told))
