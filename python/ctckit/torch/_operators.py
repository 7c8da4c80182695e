"""The operators behind `ctckit.torch`: kernels, fake kernels and derivatives.

A kernel hands its tensors to the package's own functions, which serve every device.
"""

import math
from typing import Any, cast

import torch
from torch import Tensor

from .._interop.arguments import Kind
from .._ops import classify as _classify
from .._ops import loss as _loss
from .._ops.status import Status
from ._autograd import define_loss, define_operator, frees_graph

MAX_THREADS = 1024


def _threads() -> int:
    return int(min(torch.get_num_threads(), MAX_THREADS))


def _real_type(scores: Tensor) -> torch.dtype:
    """Return what scores are computed in."""
    return torch.float64 if scores.dtype == torch.float64 else torch.float32


def _tensor(result: Any, scores: Tensor) -> Tensor:
    """Return an array that a function of the package gave for these scores."""
    if isinstance(result, Tensor):
        return result
    if result.itemsize == 2:  # PyTorch does not take NumPy's bfloat16.
        return torch.from_numpy(result.view("i2")).view(scores.dtype)
    return torch.from_numpy(result)


def beside(values: Tensor, integers: Tensor, name: str) -> Tensor:
    """Return integers on the device of `values`."""
    copies = values.is_cuda and not integers.is_cuda and not torch.compiler.is_compiling()
    if copies and torch.cuda.is_current_stream_capturing():
        raise ValueError(f"in a CUDA graph, this reduction needs {name} on the device")
    # Nothing would wait for a copy to the host that did not block.
    return integers.to(values.device, torch.int64, non_blocking=values.is_cuda)


# The CTC loss computes its gradient at once, as the two share most of their work. It is kept in
# float32 or wider, and so is rounded only after it is scaled.


def _ctc_loss(
    scores: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    kind: str,
    time_major: bool,
    zero_infinity: bool,
    grad: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return each item's loss, the gradient (empty without `grad`), and which are infeasible."""
    result = _loss.ctc_loss(
        scores,
        targets,
        input_lengths,
        target_lengths,
        blank=blank,
        kind=cast(Kind, kind),
        time_major=time_major,
        grad=grad,
        zero_infinity=zero_infinity,
        out_dtype=_real_type(scores),
        threads=_threads(),
    )
    loss = _tensor(result.loss, scores)
    gradient = _tensor(result.grad, scores) if grad else loss.new_empty(0)
    return loss, gradient, _tensor(result.status == Status.INFEASIBLE.value, scores)


def _fake_ctc_loss(scores: Tensor, *inputs: Any) -> tuple[Tensor, Tensor, Tensor]:
    *_, time_major, _, grad = inputs
    loss = scores.new_empty(scores.shape[1 if time_major else 0], dtype=_real_type(scores))
    infeasible = loss.new_empty(loss.shape, dtype=torch.bool)
    return loss, loss.new_empty(scores.shape if grad else 0), infeasible


def _save_ctc(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.options, ctx.time_major, ctx.has_gradient = inputs[4:-1], inputs[-3], inputs[-1]
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(*((inputs[0], *output[1:]) if ctx.has_gradient else inputs[:4]))


def _derive_ctc(ctx: Any, saved: Any, scale: Tensor, plain: bool) -> Tensor:
    scores, gradient, infeasible = saved[:3]
    if not ctx.has_gradient:  # Under vmap, or in an exported model, the need shows only now.
        _, gradient, infeasible = torch.ops.ctckit.ctc_loss(*saved, *ctx.options, True)
    # A function of a loss of 0 or inf, such as a focal weight, may have a derivative that is NaN.
    scale = scale.masked_fill(infeasible, 0)
    scale = scale.unsqueeze(1) if ctx.time_major else scale.reshape(scale.shape[0], 1, 1)
    gradient = gradient.mul_(scale) if plain and frees_graph() else gradient * scale
    return gradient if gradient.dtype == scores.dtype else gradient.to(scores.dtype)


ctc_loss = define_loss(_ctc_loss, _fake_ctc_loss, _save_ctc, _derive_ctc)


# Cross entropy reads its scores again in the backward pass, where the scale is known. That moves
# less memory than scaling a stored gradient would.


def _cross_entropy(
    scores: Tensor, labels: Tensor, ignore_label: int, reduction: str
) -> tuple[Tensor, Tensor]:
    """Return the reduced loss, and how many rows are not ignored."""
    result = _classify.cross_entropy(
        scores, labels, grad=False, ignore_label=ignore_label, threads=_threads()
    )
    loss = _tensor(result.loss, scores)
    counted = torch.as_tensor(result.counted, dtype=loss.dtype, device=loss.device)
    if reduction != "none":
        loss = loss.sum()
    return loss.div_(counted) if reduction == "mean" else loss, counted


def _fake_cross_entropy(
    scores: Tensor, labels: Tensor, ignore_label: int, reduction: str
) -> tuple[Tensor, Tensor]:
    counted = scores.new_empty((), dtype=_real_type(scores))
    return counted.new_empty(scores.shape[:1] if reduction == "none" else ()), counted


def _cross_entropy_backward(
    scores: Tensor, labels: Tensor, ignore_label: int, scale: Tensor
) -> Tensor:
    """Return the gradient times a scale, which is one number or one for each row."""

    def gradient(of: Tensor, scale: Any) -> Tensor:
        result = _classify.cross_entropy(
            of, labels, ignore_label=ignore_label, grad_scale=scale, threads=_threads()
        )
        return _tensor(result.grad, of)

    if scale.ndim == 0 and not scale.is_cpu:
        return gradient(scores, scale)
    # The CPU refuses a scale that is not finite, which a loss scaler needs to see passed on.
    if scale.ndim == 0 and math.isfinite(number := scale.item()):
        return gradient(scores, number)
    scale = torch.where(beside(scale, labels, "target") == ignore_label, 0, scale)
    return gradient(scores.to(_real_type(scores)), 1).mul_(scale[:, None]).to(scores.dtype)


def _fake_cross_entropy_backward(scores: Tensor, *_: Any) -> Tensor:
    return scores.new_empty(scores.shape)


_backward_operator = define_operator(_cross_entropy_backward, _fake_cross_entropy_backward)


def _save_cross_entropy(ctx: Any, inputs: Any, output: Any) -> None:
    scores, labels, ctx.ignore_label, ctx.reduction = inputs
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(scores, labels, output[1])


def _derive_cross_entropy(ctx: Any, saved: Any, scale: Tensor, plain: bool) -> Tensor:
    backward = _cross_entropy_backward if plain else _backward_operator
    scores, labels, counted = saved
    scale = scale / counted if ctx.reduction == "mean" else scale
    return backward(scores, labels, ctx.ignore_label, scale)


cross_entropy = define_loss(
    _cross_entropy, _fake_cross_entropy, _save_cross_entropy, _derive_cross_entropy
)
