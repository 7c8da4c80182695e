"""Forced alignment."""

from dataclasses import dataclass
from typing import Any, Final, TypedDict, Unpack, overload

import numpy as np

from .. import _core
from .._interop.arguments import Kind, count_or_default, integer, kind_code, limit_in_bytes
from .._interop.arrays import Array, describe
from .._interop.batch import (
    MAX_LENGTH,
    batch_major,
    length_array,
    score_array,
    target_arrays,
    warn_if_probabilities,
)
from .._interop.record import Record
from .._interop.shapes import Batch, OneItem, UnknownRank
from .status import Status

WILDCARD: Final = -2
"""A label for unknown content: one frame or more, each scored as that frame's best class."""

_STATUSES = {int(status): status for status in Status}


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
    """`Status.OK`, or `Status.INFEASIBLE` with the score -inf."""


class _AlignOptions(TypedDict, total=False):
    blank: int
    kind: Kind
    time_major: bool
    merge_repeats: bool
    memory_limit: int | None
    threads: int | None


@overload
def align(
    scores: UnknownRank,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    **options: Unpack[_AlignOptions],
) -> Alignment | list[Alignment]: ...
@overload
def align(
    scores: OneItem,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    **options: Unpack[_AlignOptions],
) -> Alignment: ...
@overload
def align(
    scores: Batch,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    **options: Unpack[_AlignOptions],
) -> list[Alignment]: ...
@overload
def align(
    scores: object,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    **options: Unpack[_AlignOptions],
) -> Alignment | list[Alignment]: ...
def align(
    scores: Any,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    *,
    blank: int = 0,
    kind: Kind = "logits",
    time_major: bool = False,
    merge_repeats: bool = True,
    memory_limit: int | None = None,
    threads: int | None = None,
) -> Alignment | list[Alignment]:
    """Find the most probable path for each target. On a tie, labels start earliest.

    Args:
        scores: [B,T,C], or [T,B,C] with `time_major`, or one item [T,C]; any floating type.
        targets: [B,L], a list of B sequences, or all labels in one row with `target_lengths`; for
            one item, [L]. A label may be `WILDCARD`.
        input_lengths: [B]: the frames of each item. Those past it are never read.
        target_lengths: [B]: the labels of each item.
        blank: The blank's class. Negative counts from the end.
        kind: "logits", "log_probs" or "probs".
        time_major: Whether the first axis of `scores` is time.
        merge_repeats: False for models in which every frame that is not blank emits a label. Each
            label but a wildcard then takes one frame, and equal ones need no blank between them.
        memory_limit: The most bytes of workspace. It never changes a result.
        threads: The most threads to use, each for whole items. The default is that of `info()`.

    Returns:
        A list with an `Alignment` for each item, or for [T,C] scores that one `Alignment`. A target
        that cannot fit its frames gets the status `INFEASIBLE`.

    Raises:
        ValueError, TypeError: For a bad argument, a bad number in a valid frame, or too low a
            limit, whose message states the least that would do.

    Example:
        >>> align([[0.0, 9, 0], [0, 9, 0], [9, 0, 0], [0, 0, 9]], [1, 2]).spans.tolist()
        [[0, 2], [3, 4]]
    """
    values = score_array(scores)
    frame_counts = length_array(input_lengths, "input_lengths")
    by_item = batch_major(values, time_major)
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
            "keep_repeats": not merge_repeats,
            "memory_limit": limit_in_bytes(memory_limit),
        },
        count_or_default(threads, "threads"),
    )
    if kind == "logits":
        warn_if_probabilities(by_item[0], frame_counts, stacklevel=2)

    lengths = [frames] * items if frame_counts is None else frame_counts[0].tolist()
    counts = [room] * items if label_counts is None else label_counts[0].tolist()
    found = []
    for item, (score, code) in enumerate(zip(totals.tolist(), status.tolist(), strict=True)):
        length, count = (0, 0) if code else (lengths[item], counts[item])
        parts = spans[item, :count].copy(), confidences[item, :count].copy()
        found.append(Alignment(paths[item, :length].copy(), score, *parts, _STATUSES[code]))
    return found[0] if values.ndim == 2 else found
