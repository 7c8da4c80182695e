"""Scores, lengths and targets, in every form that users give them."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import (
    Array,
    Described,
    Either,
    Operand,
    as_array,
    as_operand,
    check_fits_int64,
    check_floating,
    describe,
    integers_beside,
    on_host,
    with_packed_rows,
)
from .gpu import GpuArray, is_capturing
from .labels import label_array, labels_beside

MAX_LENGTH = 2**31 - 1


def score_array(value: Any, name: str = "scores") -> Array:
    """Return scores in the user's layout, with a copy only if their classes are not packed."""
    return _checked(as_array(value, name), name)


def score_operand(value: Any) -> Operand:
    """The same, but a CUDA tensor stays where it is."""
    return _checked(as_operand(value, "scores"), "scores")


def _checked(scores: Either, name: str) -> Either:
    check_floating(scores, name)
    if not 2 <= scores.ndim <= 3:
        raise ValueError(f"{name} has the shape {scores.shape}, and must be [B,T,C] or [T,C]")
    # C checks it too, but a copy or a gradient of this size would come first.
    if max(scores.shape) > MAX_LENGTH:
        raise ValueError(f"{name} has the shape {scores.shape}, past the limit of {MAX_LENGTH}")
    return with_packed_rows(scores, name)


def batch_major(array: Operand, time_major: bool) -> Described:
    """View scores, or an array like them, as [B,T,C]."""
    if array.ndim == 2:
        return describe(array[None])
    return describe(array.swapaxes(0, 1) if time_major else array)


def length_array(value: Any, name: str, scores: Operand | None = None) -> Described | None:
    if value is None:
        return None
    lengths = integers_beside(scores, value, name)
    return describe(lengths if lengths.ndim else lengths[None])


def target_arrays(
    targets: Any, target_lengths: Any, items: int, single: bool, scores: Operand | None = None
) -> tuple[Described, Described | None]:
    """Return padded or flat targets, and their lengths."""
    if _is_list_of_sequences(targets):
        return _flatten(targets, length_array(target_lengths, "target_lengths"), items)
    lengths = length_array(target_lengths, "target_lengths", scores)
    labels = labels_beside(scores, targets, "targets")
    return describe(labels[None] if single and labels.ndim == 1 else labels), lengths


def with_lengths_read(
    targets: Described, lengths: Described | None
) -> tuple[Described, Described | None]:
    """Bring the lengths of flat targets from a GPU, as the loss would be sized for their sum.

    Bad ones stay there, and the labels go there, so that the device still marks what is bad.
    """
    labels = targets[0]
    if labels.ndim != 1 or not lengths or not isinstance(lengths[0], GpuArray) or is_capturing():
        return targets, lengths
    counts = on_host(lengths[0])
    if ((counts < 0) | (counts > len(labels))).any() or counts.sum() != len(labels):
        return targets, lengths
    if not isinstance(labels, GpuArray):
        moved = lengths[0].new_empty(labels.shape, labels.dtype)
        moved.copy_from(labels.copy())
        targets = describe(moved)
    return targets, describe(counts)


def _is_list_of_sequences(targets: Any) -> bool:
    if not isinstance(targets, list | tuple | np.ndarray) or getattr(targets, "ndim", 1) != 1:
        return False
    return (
        len(targets) > 0
        and (hasattr(targets[0], "__len__") or hasattr(targets[0], "__dlpack__"))
        and getattr(targets[0], "ndim", 1) > 0
    )


def _flatten(
    targets: Sequence[Any], lengths: Described | None, items: int
) -> tuple[Described, Described]:
    if len(targets) != items:
        raise ValueError(f"targets has {len(targets)} items, and scores has {items}")
    if lengths is not None and lengths[0].shape != (items,):
        raise ValueError(f"target_lengths has the shape {lengths[0].shape} for {items} items")
    rows = []
    for item, target in enumerate(targets):
        row = label_array(target, f"targets: item {item}")
        if row.ndim != 1:
            raise ValueError(f"targets: item {item} has the shape {row.shape}, not one axis")
        length = len(row) if lengths is None else int(lengths[0][item])
        if not 0 <= length <= len(row):
            raise ValueError(
                f"target_lengths: item {item} has the length {length}, "
                f"outside 0 to the {len(row)} labels of its target"
            )
        if row.dtype == np.uint64:
            check_fits_int64(row[:length].tolist(), f"targets: item {item}")
        rows.append(row[:length])
    flat = np.concatenate(rows, dtype=np.int64)
    return describe(flat), describe(np.array([len(row) for row in rows], np.int64))


def warn_if_probabilities(scores: Operand, lengths: Described | None, stacklevel: int) -> bool:
    """Warn if the first frames of the longest item of [B,T,C] logits each add up to 1."""
    if scores.size == 0 or scores.shape[2] < 2:
        return False
    item = 0 if lengths is None else int(lengths[0].argmax())
    frames = on_host(scores[item, : 16 if lengths is None else min(int(lengths[0][item]), 16)])
    if not len(frames) or not 0 <= float(frames[0, 0]) <= 1:
        return False
    p = frames.astype(np.float64)
    if not (p.min() >= 0 and p.max() <= 1 and np.abs(p.sum(axis=1) - 1).max() <= 0.01):
        return False
    warnings.warn(
        'scores look like probabilities, but kind is "logits": pass kind="probs"',
        stacklevel=stacklevel + 1,
    )
    return True
