"""The CTC loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._interop.arguments import Kind, count_or_default, integer, kind_code, real
from .._interop.arrays import describe, empty_beside, for_user
from .._interop.batch import (
    batch_major,
    length_array,
    score_operand,
    target_arrays,
    with_lengths_read,
)
from .._interop.gradient import Gradient
from .._interop.record import Record
from .._interop.types import dtype_named, float_name
from .fallback import core_for
from .plan import LossPlan
from .status import Status


@dataclass(eq=False)
class LossResult(Record):
    """What `ctc_loss` returns. For one item, `loss` is a scalar and `status` a `Status`.

    For scores on a GPU, all three are tensors there.
    """

    loss: Any
    """[B]: float64 for float64 scores, and otherwise float32."""
    grad: Any
    """Shaped as the scores, or None with `grad=False`."""
    status: Any
    """[B]: int32 values of `Status`."""


def ctc_loss(
    scores: Any,
    targets: Any,
    input_lengths: Any = None,
    target_lengths: Any = None,
    *,
    blank: int = 0,
    kind: Kind = "logits",
    time_major: bool = False,
    grad: bool = True,
    softmax_grad: bool = False,
    zero_infinity: bool = False,
    out: Any = None,
    out_dtype: Any = None,
    threads: int | None = None,
    plan: LossPlan | None = None,
    merge_repeats: bool = True,
    delay_penalty: float = 0.0,
) -> LossResult:
    """Compute each item's CTC loss, and its derivative by the scores as given.

    The loss is -ln of the summed probability of all paths through the item's frames that give its
    target, once repeats are merged and blanks dropped.

    Args:
        scores: [B,T,C], or [T,B,C] with `time_major`, or one item [T,C]; any floating type.
        targets: Padded [B,Lmax], or flat with `target_lengths`, or a list of sequences.
        input_lengths: [B]: each item's frames. Later ones are never read, and their gradient is 0.
        target_lengths: [B]: each item's labels. Later ones are never read.
        blank: The blank's class. Negative counts from the end.
        kind: "logits" fuses the softmax. "log_probs" and "probs" are used as given.
        time_major: Whether the first axis of `scores` is time.
        grad: False skips the backward work.
        softmax_grad: Give p - posterior for every kind, as PyTorch does.
        zero_infinity: Turn an infinite loss into 0, with a gradient of 0.
        out: Receives the gradient. It may be `scores` itself.
        out_dtype: The gradient's type. The default is that of `scores`.
        threads: The most threads to use. The default is the plan's, or that of `info()`.
        plan: From `plan_ctc_loss`. Without one, the call plans for its own lengths.
        merge_repeats: False for models in which every frame that is not blank emits a label.
        delay_penalty: Rewards early labels. One that starts on frame t of an item's T adds this
            times (T - 1) / 2 - t to its path's log-probability, so the loss may be negative.

    Returns:
        A `LossResult`: `loss` [B], `grad` shaped as the scores, and `status` [B]. An infeasible
        item has an infinite loss and a gradient of 0, and one with a bad number has NaN.

    Raises:
        ValueError, TypeError: For a bad argument, before anything is written.
        MemoryError: If the workspace cannot be allocated.
        RuntimeError: If scores on a GPU need the CPU, in a CUDA graph or with CTCKIT_CUDA=require.

    Example:
        Three of the four paths through two frames give label 1, and -ln(3/4) is 0.288.

        >>> round(float(ctc_loss(np.zeros((2, 2)), [1]).loss), 3)
        0.288
    """
    values = score_operand(scores)
    by_item = batch_major(values, time_major)
    items, single = len(by_item[0]), values.ndim == 2
    labels, label_counts = target_arrays(targets, target_lengths, items, single, values)
    labels, label_counts = with_lengths_read(labels, label_counts)
    if plan is not None and not isinstance(plan, LossPlan):
        raise TypeError(f"plan is a {type(plan).__name__}, and must be a LossPlan")
    dtype = values.dtype if out_dtype is None else dtype_named(float_name(out_dtype, "out_dtype"))

    gradient = Gradient(grad, out, values, values, dtype)
    loss = empty_beside(values, items, np.float64 if values.itemsize == 8 else np.float32)
    status = empty_beside(values, items, np.int32)
    options = {
        "blank": integer(blank, "blank"),
        "kind": kind_code(kind),
        "softmax_grad": bool(softmax_grad),
        "zero_infinity": bool(zero_infinity),
        "keep_repeats": not merge_repeats,
        "delay_penalty": real(delay_penalty, "delay_penalty"),
    }
    core_for(values, options).ctc_loss(
        (
            by_item,
            labels,
            length_array(input_lengths, "input_lengths", values),
            label_counts,
            describe(loss),
            None if gradient.array is None else batch_major(gradient.array, time_major),
            describe(status),
        ),
        options,
        count_or_default(threads, "threads"),
        None if plan is None else plan._fields,
    )
    result = LossResult(for_user(loss), gradient.deliver(), for_user(status))
    if single:
        result.loss = result.loss[0]
        result.status = (
            Status(status.item()) if isinstance(status, np.ndarray) else result.status[0]
        )
    return result
