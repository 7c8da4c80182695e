"""The operators behind `ctckit.torch.cross_entropy`, and a short way for a small batch.

The operators' backward pass reads the scores again, once the scale is known. That moves less
memory than scaling a stored gradient would.
"""

# mypy: allow-subclassing-any

import math
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._ops import classify as _classify
from . import _autograd
from ._tensors import as_tensor, beside, real_type, threads


def _cross_entropy(
    scores: Tensor, labels: Tensor, ignore_label: int, reduction: str
) -> tuple[Tensor, Tensor]:
    """Return the reduced loss, and how many rows are not ignored."""
    result = _classify.cross_entropy(
        scores, labels, grad=False, ignore_label=ignore_label, threads=threads()
    )
    loss = as_tensor(result.loss, scores)
    counted = torch.as_tensor(result.counted, dtype=loss.dtype, device=loss.device)
    if reduction == "none":
        return loss, counted
    total = loss.sum(dtype=torch.float64)
    return (total.div_(counted) if reduction == "mean" else total).to(loss.dtype), counted


def _fake_cross_entropy(
    scores: Tensor, labels: Tensor, ignore_label: int, reduction: str
) -> tuple[Tensor, Tensor]:
    counted = scores.new_empty((), dtype=real_type(scores))
    return counted.new_empty(scores.shape[:1] if reduction == "none" else ()), counted


def _cross_entropy_backward(
    scores: Tensor, labels: Tensor, ignore_label: int, scale: Tensor
) -> Tensor:
    """Return the gradient times a scale, which is one number or one for each row."""

    def gradient(of: Tensor, scale: Any) -> Tensor:
        result = _classify.cross_entropy(
            of, labels, ignore_label=ignore_label, grad_scale=scale, threads=threads()
        )
        return as_tensor(result.grad, of)

    if scale.ndim == 0 and not scale.is_cpu:
        return gradient(scores, scale)
    # The CPU refuses a scale that is not finite, which a loss scaler needs to see passed on.
    if scale.ndim == 0 and math.isfinite(number := scale.item()):
        return gradient(scores, number)
    scale = torch.where(beside(scale, labels, "target") == ignore_label, 0, scale)
    return gradient(scores.to(real_type(scores)), 1).mul_(scale[:, None]).to(scores.dtype)


def _fake_cross_entropy_backward(scores: Tensor, *_: Any) -> Tensor:
    return scores.new_empty(scores.shape)


_backward_operator = _autograd.define_operator(
    _cross_entropy_backward, _fake_cross_entropy_backward
)


def _save_cross_entropy(ctx: Any, inputs: Any, output: Any) -> None:
    scores, labels, ctx.ignore_label, ctx.reduction = inputs
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(scores, labels, output[1])


def _derive_cross_entropy(ctx: Any, saved: Any, scale: Tensor, plain: bool) -> Tensor:
    backward = _cross_entropy_backward if plain else _backward_operator
    scores, labels, counted = saved
    scale = scale / counted if ctx.reduction == "mean" else scale
    return backward(scores, labels, ctx.ignore_label, scale)


_general = _autograd.define_loss(
    _cross_entropy, _fake_cross_entropy, _save_cross_entropy, _derive_cross_entropy
)

# On a small batch, each call into PyTorch or NumPy takes about as long as the loss. So the short
# way hands C the tensors' addresses, and gives the same results as the general way.

_MOST_SMALL_SCORES = 2**18


def _is_small(scores: Tensor, labels: Tensor) -> bool:
    """Tell whether this is a small batch that C can read as it is."""
    try:
        rows, classes = scores.shape
        return bool(
            0 < rows * classes <= _MOST_SMALL_SCORES
            and scores.dtype is torch.float32
            and scores.is_cpu
            and scores.is_contiguous()
            and not scores.is_neg()
            and scores.data_ptr()
            and type(labels) is Tensor
            and labels.shape == (rows,)
            and labels.dtype is torch.int64
            and labels.is_cpu
            and labels.is_contiguous()
            and not labels.is_neg()
            and labels.data_ptr()
        )
    except RuntimeError:  # A tensor such as a sparse one has no address.
        return False


def _run(ctx: Any, scores: Tensor, labels: Tensor, total: int, grad: int, scale: float) -> int:
    addresses = scores.data_ptr(), labels.data_ptr(), total, grad
    (rows, classes), mean = scores.shape, ctx.reduction == "mean"
    return _core.reduced_cross_entropy(
        *addresses, rows, classes, ctx.ignore_label, mean, scale, threads()
    )


class _SmallCrossEntropy(torch.autograd.Function):
    """Computes the gradient at once, for a scale of 1. Another scale takes a second call."""

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, labels: Tensor, ignore_label: int, reduction: str, grad: bool
    ) -> Tensor:
        ctx.save_for_backward(scores, labels)
        ctx.ignore_label, ctx.reduction = ignore_label, reduction
        loss = scores.new_empty(())
        ctx.gradient = gradient = torch.empty_like(scores) if grad else None
        address = 0 if gradient is None else gradient.data_ptr()
        ctx.counted = _run(ctx, scores, labels, loss.data_ptr(), address, 1.0)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> _autograd.Gradients:
        saved = ctx.saved_tensors
        gradient, ctx.gradient = ctx.gradient, None  # Whoever gets it may change it.
        plain = not torch.is_grad_enabled() and _autograd.is_eager(scale)
        number = scale.item() if plain and gradient is not None else math.nan
        if number != 1:
            if math.isfinite(number) and _is_small(*saved) and saved[0].shape == gradient.shape:
                _run(ctx, saved[0], saved[1], 0, gradient.data_ptr(), number)
            else:
                saved = *saved, ctx.counted
                gradient = _autograd.differentiate(_derive_cross_entropy, ctx, saved, scale, plain)
        return gradient, None, None, None, None

    jvp = staticmethod(_autograd.refuse_forward_mode)


_autograd.make_nodes_callable(_SmallCrossEntropy)

# What `Function.apply` calls, once it has ruled out `torch.func`, as `is_eager` does.
_small = super(torch.autograd.Function, _SmallCrossEntropy).apply


def cross_entropy(scores: Tensor, labels: Tensor, ignore_label: int, reduction: str) -> Tensor:
    if reduction != "none" and _autograd.is_eager(scores) and _is_small(scores, labels):
        grad = scores.requires_grad and torch.is_grad_enabled()
        return _small(scores, labels, ignore_label, reduction, grad)
    return _general(scores, labels, ignore_label, reduction)[0]
