"""Classification losses and selections. All axes but the last count as rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._interop.arguments import Kind, count_or_default, integer, kind_code, real
from .._interop.arrays import (
    Described,
    Operand,
    as_operand,
    check_floating,
    describe,
    empty_beside,
    integers_beside,
    reshaped,
    with_packed_rows,
)
from .._interop.gpu import GpuArray, is_cuda_tensor
from .._interop.gradient import Gradient
from .._interop.record import Record
from .._interop.types import type_code
from .fallback import core_for


@dataclass(eq=False)
class ClassificationResult(Record):
    """What `cross_entropy` and `sum_squared_loss` return. On a GPU, all are tensors there."""

    loss: Any
    """For each row: float64 for float64 scores, and otherwise float32."""
    grad: Any
    """Shaped as the scores, or None with `grad=False`."""
    correct: Any
    """The counted rows whose arg-max is the label."""
    counted: Any
    """The rows whose label is not ignored."""


def _matrix(array: Operand, name: str) -> Operand:
    """Return [N,C], which is a view wherever one exists."""
    if array.ndim == 0:
        raise ValueError(f"{name} is a scalar, and must have an axis of classes")
    return reshaped(with_packed_rows(array, name), (math.prod(array.shape[:-1]), array.shape[-1]))


def _labels_for(scores: Operand, labels: Any) -> Described:
    array = integers_beside(scores, labels, "labels")
    if array.shape != scores.shape[:-1]:
        raise ValueError(f"labels has the shape {array.shape}, and scores has {scores.shape}")
    return describe(array.reshape(-1))


def _converted(array: Any, dtype: Any) -> Any:
    if array.dtype == dtype:
        return array
    copy = empty_beside(array, array.shape, dtype)
    copy[...] = array
    return copy


def _shaped(array: Operand, shape: tuple[int, ...]) -> Any:
    """Return a result for the user, which on the CPU is a scalar if it has no axis."""
    result = reshaped(array, shape)
    return result.tensor if isinstance(result, GpuArray) else result[()]


def _pair(counts: Operand) -> tuple[Any, Any]:
    correct, counted = counts.tensor if isinstance(counts, GpuArray) else counts.tolist()
    return correct, counted


def _scale(value: Any, name: str, scores: Operand) -> tuple[float, Described | None]:
    """Return a number, or beside scores on a GPU an array that is there too."""
    if not (isinstance(scores, GpuArray) and is_cuda_tensor(value)):
        return real(value, name), None
    array = GpuArray(value, name)
    if array.size != 1:
        raise ValueError(f"{name} has the shape {array.shape}, and must hold one number")
    return 1.0, describe(_converted(array.reshape(1), np.float32))


def _loss(
    values: Operand,
    labels: Any,
    grad: bool,
    out: Any,
    options: "_core.Fields",
    threads: int | None,
    squared: bool = False,
    device_scales: "_core.Arrays" = (None, None),
) -> ClassificationResult:
    check_floating(values, "scores")
    rows = _matrix(values, "scores")
    targets = _labels_for(values, labels)
    gradient = Gradient(grad, out, values, rows, rows.dtype)
    loss = empty_beside(rows, len(rows), np.float64 if rows.itemsize == 8 else np.float32)
    counts = empty_beside(rows, 2, np.int64)
    written = None if gradient.array is None else describe(gradient.array)
    arrays = describe(rows), targets, describe(loss), written, describe(counts), *device_scales
    core_for(values).class_loss(arrays, options, squared, count_or_default(threads, "threads"))
    losses = _shaped(loss, values.shape[:-1])
    return ClassificationResult(losses, gradient.deliver(), *_pair(counts))


def cross_entropy(
    scores: Any,
    labels: Any,
    *,
    kind: Kind = "logits",
    grad: bool = True,
    softmax_grad: bool = False,
    ignore_label: int = -1,
    grad_scale: Any = 1.0,
    input_scale: Any = 1.0,
    out: Any = None,
    threads: int | None = None,
) -> ClassificationResult:
    """Compute -ln p of each row's label, its gradient, and the count of correct rows.

    Args:
        scores: [...,C]; any floating type.
        labels: [...]: a class for each row, of any integer type.
        kind, grad, softmax_grad, out, threads: As in `ctc_loss`.
        ignore_label: A row with this label has loss 0 and gradient 0, and is not counted.
        grad_scale: Multiplies the gradient, before it is rounded.
        input_scale: With "probs", the scores are this times the probabilities.
            On a GPU, either scale may be a tensor of one element there.

    Returns:
        A `ClassificationResult`: `loss` [...], `grad` [...,C], and the two counts.

    Raises:
        ValueError, TypeError: For a bad argument, such as a label that is out of range.

    Example:
        >>> cross_entropy([[0.5, 0.5], [0.0, 1.0]], [0, -1], kind="probs").loss.round(3).tolist()
        [0.693, 0.0]
    """
    values = as_operand(scores, "scores")
    scale, device_scale = _scale(grad_scale, "grad_scale", values)
    times, device_times = _scale(input_scale, "input_scale", values)
    options = {
        "ignore_label": integer(ignore_label, "ignore_label"),
        "grad_scale": scale,
        "input_scale": times,
        "kind": kind_code(kind),
        "softmax_grad": bool(softmax_grad),
    }
    return _loss(values, labels, grad, out, options, threads, False, (device_scale, device_times))


def sum_squared_loss(
    scores: Any,
    labels: Any,
    *,
    grad: bool = True,
    ignore_label: int = -1,
    out: Any = None,
    threads: int | None = None,
) -> ClassificationResult:
    """Compute half the squared distance of each row from its one-hot label, and its gradient.

    Args:
        scores: [...,C]; any floating type.
        labels: [...]: a class for each row, of any integer type.
        grad, out, threads: As in `ctc_loss`.
        ignore_label: A row with this label has loss 0 and gradient 0, and is not counted.

    Returns:
        A `ClassificationResult`: `loss` [...], `grad` [...,C], and the two counts.

    Raises:
        ValueError, TypeError: For a bad argument, such as a label that is out of range.
    """
    options = {"ignore_label": integer(ignore_label, "ignore_label")}
    return _loss(as_operand(scores, "scores"), labels, grad, out, options, threads, squared=True)


def _selectable(array: Operand, name: str) -> Described:
    """Return [N,C] in a type that C selects from, in the same order."""
    rows = _matrix(array, name)
    if rows.dtype == np.bool_:
        return rows, type_code(np.dtype(np.uint8))
    if not type_code(rows.dtype):
        raise TypeError(f"{name} has type {rows.dtype}, and must be floating, integer or bool")
    narrow = rows.dtype in (np.int8, np.int16, np.uint16)
    return describe(_converted(rows, np.int32) if narrow else rows)


def _select(
    x: Any, k: int | None, smallest: bool, unsorted: bool, with_values: bool, threads: int | None
) -> tuple[Any, Any]:
    """Find the top k, or without k the extreme."""
    array = as_operand(x, "x")
    rows, code = _selectable(array, "x")
    if k is not None and not 0 <= k <= rows.shape[1]:
        raise ValueError(f"k is {k}, and must be from 0 to the {rows.shape[1]} classes")
    last = () if k is None else (k,)
    indices = empty_beside(rows, (len(rows), *last), np.int64)
    values = empty_beside(rows, indices.shape, rows.dtype) if with_values else None
    arrays = (rows, code), None if values is None else (values, code), describe(indices)
    core_for(array).select(
        arrays, {"smallest": smallest, "unsorted": unsorted}, count_or_default(threads, "threads")
    )
    shape = (*array.shape[:-1], *last)
    found = None if values is None else _shaped(_converted(values, array.dtype), shape)
    return found, _shaped(indices, shape)


def argmax(x: Any, *, threads: int | None = None) -> Any:
    """Find each row's largest value: the first of equals, and NaN before all.

    Args:
        x: [...,C]; floating, integer or bool.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        [...]: int64 indices.

    Raises:
        ValueError, TypeError: For a bad argument, such as rows of no classes.
    """
    return _select(x, None, False, False, False, threads)[1]


def argmin(x: Any, *, threads: int | None = None) -> Any:
    """Find each row's smallest value: the first of equals, and NaN before all.

    Args:
        x: [...,C]; floating, integer or bool.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        [...]: int64 indices.

    Raises:
        ValueError, TypeError: For a bad argument, such as rows of no classes.
    """
    return _select(x, None, True, False, False, threads)[1]


def max_and_argmax(x: Any, *, threads: int | None = None) -> tuple[Any, Any]:
    """Find what `argmax` finds, and its value.

    Args:
        x: [...,C]; floating, integer or bool.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        The values [...], in the type of `x`, and their int64 indices [...].

    Raises:
        ValueError, TypeError: For a bad argument, such as rows of no classes.
    """
    return _select(x, None, False, False, True, threads)


def min_and_argmin(x: Any, *, threads: int | None = None) -> tuple[Any, Any]:
    """Find what `argmin` finds, and its value.

    Args:
        x: [...,C]; floating, integer or bool.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        The values [...], in the type of `x`, and their int64 indices [...].

    Raises:
        ValueError, TypeError: For a bad argument, such as rows of no classes.
    """
    return _select(x, None, True, False, True, threads)


def topk(
    x: Any, k: int, *, largest: bool = True, sorted: bool = True, threads: int | None = None
) -> tuple[Any, Any]:
    """Find each row's k largest values. Of equals the first is taken, and NaN is the largest.

    Args:
        x: [...,C]; floating, integer or bool.
        k: From 0 to C.
        largest: False finds the smallest.
        sorted: False gives the same ones in any order, in place of the best first.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        The values [...,k], in the type of `x`, and their int64 indices [...,k].

    Raises:
        ValueError, TypeError: For a bad argument, such as a k past C.

    Example:
        >>> [array.tolist() for array in topk([3, 9, 1, 9], 3)]
        [[9, 9, 3], [1, 3, 0]]
    """
    return _select(x, integer(k, "k"), not largest, not sorted, True, threads)


def accuracy(
    scores: Any, labels: Any, *, k: int = 1, ignore_label: int = -1, threads: int | None = None
) -> tuple[Any, Any]:
    """Count the rows whose label is among the k classes that `topk` finds.

    Args:
        scores: [...,C]; floating, integer or bool.
        labels: [...]: a class for each row, of any integer type.
        k: From 0 to C.
        ignore_label: A row with this label is not counted.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        How many rows are correct, and how many are not ignored: ints, or on a GPU tensors there.

    Raises:
        ValueError, TypeError: For a bad argument, such as a label that is out of range.
    """
    array = as_operand(scores, "scores")
    counts = empty_beside(array, 2, np.int64)
    core_for(array).accuracy(
        (_selectable(array, "scores"), _labels_for(array, labels), describe(counts)),
        {"ignore_label": integer(ignore_label, "ignore_label")},
        integer(k, "k"),
        count_or_default(threads, "threads"),
    )
    return _pair(counts)
