"""Attention is quadratic, so a model hears a long recording in overlapping pieces."""

from collections.abc import Callable, Iterable

import numpy as np

from .._interop.arrays import Array

PIECE_SECONDS = 24
CONTEXT_SECONDS = 2
"""At each end of a piece, this much is heard and not kept."""


def scores_in_pieces(
    logits: Callable[[Array], Array], blocks: Iterable[Array], rate: int, hop: int
) -> Array:
    """Return [T,C] for the samples in `blocks`, of which `logits` makes a frame each `hop`.

    Each piece starts on a whole frame, and gives as many frames as the next one starts later. So
    frame numbers cannot drift, whatever a model loses or pads at the ends of its input.
    """
    piece, context = (round(seconds * rate / hop) for seconds in (PIECE_SECONDS, CONTEXT_SECONDS))
    kept = bytearray()  # It grows in place, where joining a list would double the memory.
    waiting, count, before = [np.empty(0, np.float32)], 0, 0
    for block in blocks:
        waiting.append(block)
        count += len(block)
        while count > piece * hop:
            samples = np.concatenate(waiting)
            kept += logits(samples[: piece * hop])[before : piece - context].tobytes()
            waiting = [samples[(piece - 2 * context) * hop :]]
            count, before = len(waiting[0]), context
    last = logits(np.concatenate(waiting))
    kept += last[before:].tobytes()
    return np.frombuffer(kept, np.float32).reshape(-1, last.shape[1])
