"""Classification losses and selections. All axes but the last count as rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arguments import Kind, count_or_default, integer, kind_code, real
from ._arrays import (
    Array,
    Described,
    as_array,
    can_write_directly,
    check_floating,
    describe,
    integers,
    output_for,
    type_code,
    with_packed_rows,
)
from ._record import Record


@dataclass(eq=False)
class ClassificationResult(Record):
    """What `cross_entropy` and `sum_squared_loss` return."""

    loss: Any
    """For each row: float64 for float64 scores, and otherwise float32."""
    grad: Any
    """Shaped as the scores, or None with `grad=False`."""
    correct: int
    """The counted rows whose arg-max is the label."""
    counted: int
    """The rows whose label is not ignored."""


def _matrix(array: Array, name: str) -> Array:
    """Return [N,C], which is a view wherever one exists."""
    if array.ndim == 0:
        raise ValueError(f"{name} is a scalar, and must have an axis of classes")
    return with_packed_rows(array, name).reshape(math.prod(array.shape[:-1]), array.shape[-1])


def _labels_for(scores: Array, labels: Any) -> Described:
    array = integers(labels, "labels")
    if array.shape != scores.shape[:-1]:
        raise ValueError(f"labels has the shape {array.shape}, and scores has {scores.shape}")
    return describe(array.reshape(-1))


def _loss(
    scores: Any, labels: Any, grad: bool, out: Any, options: "_core.ClassLossOptions"
) -> ClassificationResult:
    values = as_array(scores, "scores")
    check_floating(values, "scores")
    rows = _matrix(values, "scores")
    targets = _labels_for(values, labels)
    destination = output_for(out, grad, values, rows.dtype)
    gradient, direct = None, False
    if destination is not None:
        gradient = destination.reshape(rows.shape)  # This is a copy if its axes do not merge.
        direct = np.may_share_memory(gradient, destination) and can_write_directly(gradient, rows)
    if grad and not direct:
        gradient = np.empty(rows.shape, rows.dtype)
    loss = np.empty(len(rows), np.float64 if rows.itemsize == 8 else np.float32)
    counts = np.empty(2, np.int64)
    outputs = describe(loss), None if gradient is None else describe(gradient), describe(counts)
    _core.class_loss((describe(rows), targets, *outputs), *options)
    if gradient is not None:
        gradient = gradient.reshape(values.shape)
        if destination is not None and not direct:
            destination[...] = gradient
    return ClassificationResult(
        loss.reshape(values.shape[:-1])[()], gradient if out is None else out, *counts.tolist()
    )


def cross_entropy(
    scores: Any,
    labels: Any,
    *,
    kind: Kind = "logits",
    grad: bool = True,
    softmax_grad: bool = False,
    ignore_label: int = -1,
    grad_scale: float = 1.0,
    input_scale: float = 1.0,
    out: Any = None,
    threads: int | None = None,
) -> ClassificationResult:
    """Compute -ln p of each row's label, its gradient, and the count of correct rows.

    Args:
        scores: [N,C], with any further leading axes.
        labels: A class for each row, of any integer type.
        kind, grad, softmax_grad, out, threads: As in `ctc_loss`.
        ignore_label: A row with this label has loss 0 and gradient 0, and is not counted.
        grad_scale: Multiplies the gradient, before it is rounded.
        input_scale: With "probs", the scores are this times the probabilities.
    """
    scale, times = real(grad_scale, "grad_scale"), real(input_scale, "input_scale")
    # To C, +0 asks for the default and -0 is zero.
    scales = scale or -0.0, times or -0.0
    rest = integer(ignore_label, "ignore_label"), count_or_default(threads, "threads")
    options = False, kind_code(kind), bool(softmax_grad), *scales, *rest
    return _loss(scores, labels, grad, out, options)


def sum_squared_loss(
    scores: Any,
    labels: Any,
    *,
    grad: bool = True,
    ignore_label: int = -1,
    out: Any = None,
    threads: int | None = None,
) -> ClassificationResult:
    """Compute half the squared distance of each row from its one-hot label, as `cross_entropy`."""
    rest = integer(ignore_label, "ignore_label"), count_or_default(threads, "threads")
    return _loss(scores, labels, grad, out, (True, 0, False, 1.0, 1.0, *rest))


def _selectable(array: Array, name: str) -> Array:
    """Return [N,C] in a type that C selects from, in the same order."""
    rows = _matrix(array, name)
    if rows.dtype == np.bool_:
        return rows.view(np.uint8)
    if not type_code(rows.dtype):
        raise TypeError(f"{name} has type {rows.dtype}, and must be floating, integer or bool")
    return rows.astype(np.int32) if rows.dtype in (np.int8, np.int16, np.uint16) else rows


def _select(
    x: Any, k: int | None, smallest: bool, unsorted: bool, with_values: bool, threads: int | None
) -> tuple[Any, Any]:
    """Find the top k, or without k the extreme."""
    array = as_array(x, "x")
    rows = _selectable(array, "x")
    if k is not None and not 0 <= k <= rows.shape[1]:
        raise ValueError(f"k is {k}, and must be from 0 to the {rows.shape[1]} classes")
    last = () if k is None else (k,)
    indices = np.empty((len(rows), *last), np.int64)
    values = np.empty(indices.shape, rows.dtype) if with_values else None
    arrays = describe(rows), None if values is None else describe(values), describe(indices)
    _core.select(arrays, smallest, unsorted, count_or_default(threads, "threads"))
    shape = (*array.shape[:-1], *last)
    if values is not None:
        values = values.astype(array.dtype, copy=False).reshape(shape)[()]
    return values, indices.reshape(shape)[()]


def argmax(x: Any, *, threads: int | None = None) -> Any:
    """Return the index of each row's largest value: the first of equals, and NaN before all."""
    return _select(x, None, False, False, False, threads)[1]


def argmin(x: Any, *, threads: int | None = None) -> Any:
    """Return the index of each row's smallest value: the first of equals, and NaN before all."""
    return _select(x, None, True, False, False, threads)[1]


def max_and_argmax(x: Any, *, threads: int | None = None) -> tuple[Any, Any]:
    """Return the values and the indices that `argmax` finds."""
    return _select(x, None, False, False, True, threads)


def min_and_argmin(x: Any, *, threads: int | None = None) -> tuple[Any, Any]:
    """Return the values and the indices that `argmin` finds."""
    return _select(x, None, True, False, True, threads)


def topk(
    x: Any, k: int, *, largest: bool = True, sorted: bool = True, threads: int | None = None
) -> tuple[Any, Any]:
    """Return each row's k largest or smallest values, and their indices.

    Equal values go to the lowest index first, and NaN is the largest value. With `sorted=False`
    the same ones come in any order.
    """
    return _select(x, integer(k, "k"), not largest, not sorted, True, threads)


def accuracy(
    scores: Any, labels: Any, *, k: int = 1, ignore_label: int = -1, threads: int | None = None
) -> tuple[int, int]:
    """Return how many rows have their label among `topk`'s k, and how many are not ignored."""
    array = as_array(scores, "scores")
    counts = np.empty(2, np.int64)
    _core.accuracy(
        (describe(_selectable(array, "scores")), _labels_for(array, labels), describe(counts)),
        integer(k, "k"),
        integer(ignore_label, "ignore_label"),
        count_or_default(threads, "threads"),
    )
    correct, counted = counts.tolist()
    return correct, counted
