"""Forced alignment."""

from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from .. import _core
from .._interop.arguments import Kind, count_or_default, integer, kind_code, limit_in_bytes
from .._interop.arrays import Array, Described, describe
from .._interop.batch import (
    MAX_LENGTH,
    batch_major,
    length_array,
    score_array,
    target_arrays,
    warn_if_probabilities,
)
from .._interop.record import Record
from .status import Status

WILDCARD: Final = -2
"""A label for unknown content: one frame or more, each scored as that frame's best class."""


@dataclass(eq=False)
class Alignment(Record):
    """The most probable path for a target. An infeasible one has empty arrays."""

    path: Array
    """A class for each frame, int32."""
    score: float
    """The natural log of the path's probability."""
    spans: Array
    """[L,2]: each label's first frame, and the frame after its last."""
    confidences: Array
    """Each label's mean probability over its span."""
    status: Status


def align(
    scores: Any,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    *,
    blank: int = 0,
    kind: Kind = "logits",
    time_major: bool = False,
    memory_limit: int | None = None,
    threads: int | None = None,
) -> Any:
    """Find the most probable path for each target. On a tie, labels start earliest.

    The arguments are as in `ctc_loss`, and targets may hold `WILDCARD`. `memory_limit` bounds the
    workspace in bytes, and never changes a result.

    Returns:
        A list with an `Alignment` for each item, or for [T,C] scores that one `Alignment`.

    Raises:
        ValueError: For a bad argument, a bad number in a valid frame, or too low a limit.
    """
    values = score_array(scores)
    frame_counts = length_array(input_lengths, "input_lengths")
    if time_major and values.ndim == 3:
        values = values.swapaxes(0, 1)
    found = best_paths(
        values, targets, blank, kind, frame_counts, target_lengths, memory_limit, threads
    )
    if kind == "logits":
        warn_if_probabilities(batch_major(values, False)[0], frame_counts, stacklevel=2)
    return found[0] if values.ndim == 2 else found


def best_paths(
    values: Array,
    targets: Any,
    blank: int,
    kind: Kind,
    frame_counts: Described | None = None,
    target_lengths: Any = None,
    memory_limit: int | None = None,
    threads: int | None = None,
) -> list[Alignment]:
    """Align a `score_array` that is [B,T,C] or [T,C], and warn of nothing."""
    by_item = batch_major(values, False)
    items, frames, _ = by_item[0].shape
    labels, label_counts = target_arrays(targets, target_lengths, items, values.ndim == 2)
    room = labels[0].shape[-1] if labels[0].ndim else 0
    if label_counts is not None:
        room = min(room, int(label_counts[0].max(initial=0)))
    if room > MAX_LENGTH:  # C checks it too, but the output would be allocated first.
        raise ValueError(f"targets has {room} labels in an item, past the limit of {MAX_LENGTH}")
    totals, spans = np.empty(items), np.empty((items, room, 2), np.int64)
    paths, confidences = np.empty((items, frames), np.int32), np.empty((items, room))
    status = np.empty(items, np.int32)
    outputs: list[Array] = [totals, spans, paths, confidences, status]
    _core.align(
        (by_item, labels, frame_counts, label_counts, *map(describe, outputs)),
        {
            "blank": integer(blank, "blank"),
            "kind": kind_code(kind),
            "memory_limit": limit_in_bytes(memory_limit),
        },
        count_or_default(threads, "threads"),
    )

    found = []
    for item, (score, code) in enumerate(zip(totals.tolist(), status.tolist(), strict=True)):
        length = frames if frame_counts is None else int(frame_counts[0][item])
        count = room if label_counts is None else int(label_counts[0][item])
        if code != Status.OK:
            length = count = 0
        parts = spans[item, :count].copy(), confidences[item, :count].copy()
        found.append(Alignment(paths[item, :length].copy(), score, *parts, Status(code)))
    return found
