"""One call at a time on a stream."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Exclusive:
    """Misuse from two threads must not corrupt memory, nor from a signal handler hang."""

    def __init__(self) -> None:
        self._lock, self._busy = threading.RLock(), False

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._busy:
                raise RuntimeError("the stream is in use by the call that this one interrupted")
            self._busy = True
            try:
                yield
            finally:
                self._busy = False
