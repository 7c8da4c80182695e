"""The fake kernel and the derivative of `torch.ops.ctckit.ctc_loss`.

The kernel computes the gradient at once, as the two share most of their work. It is kept in float32
or wider, and so is rounded only after it is scaled.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from ._autograd import define_loss, frees_graph
from ._hessian import Gradient, saved_for_forward
from ._tensors import real_type

# The places of the arguments that matter here. Later options follow them.
_INPUT_LENGTHS, _KIND, _TIME_MAJOR, _ZERO_INFINITY, _GRAD = 2, 5, 6, 7, 8


def _fake(*inputs: Any) -> tuple[Tensor, Tensor, Tensor]:
    scores = inputs[0]
    loss = scores.new_empty(scores.shape[1 if inputs[_TIME_MAJOR] else 0], dtype=real_type(scores))
    infeasible = loss.new_empty(loss.shape, dtype=torch.bool)
    return loss, loss.new_empty(scores.shape if inputs[_GRAD] else 0), infeasible


def _save(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.options = *inputs[4:_GRAD], True, *inputs[_GRAD + 1 :]
    ctx.time_major, ctx.has_gradient = inputs[_TIME_MAJOR], inputs[_GRAD]
    ctx.mark_non_differentiable(output[1])
    # Copies, as the caller is free to change targets and lengths before the backward pass.
    saved = inputs[0], *(it.clone() for it in inputs[1:4]), *output[1:]
    ctx.save_for_backward(*saved)
    ctx.save_for_forward(*saved)


def _gradient(ctx: Any, saved: Any, differentiable: bool) -> Tensor:
    scores, *rest, gradient, _ = saved
    if not ctx.has_gradient:  # Under vmap, or in an exported model, the need shows only now.
        gradient = torch.ops.ctckit.ctc_loss(scores.detach(), *rest, *ctx.options)[1]
    if not differentiable:
        return gradient
    blank, kind, time_major, zero_infinity, _, *later = ctx.options
    attached = Gradient.apply(scores, scores, *rest, blank, kind, time_major, *later, gradient)
    if not zero_infinity:
        return attached
    # A loss that only overflowed its type has been zeroed too, and the Hessian does not know.
    return torch.where(gradient.any(2, keepdim=True).any(1 - time_major, keepdim=True), attached, 0)


def _tangent(ctx: Any, direction: Tensor) -> Tensor:
    with saved_for_forward(ctx) as saved:
        return (_gradient(ctx, saved, True) * direction).sum((0 if ctx.time_major else 1, 2))


def _derive(ctx: Any, saved: Any, scale: Tensor, plain: bool) -> Tensor:
    scores = saved[0]
    again = torch.is_grad_enabled() or unpack_dual(scores).tangent is not None
    gradient, plain = _gradient(ctx, saved, again), plain and not again
    finite = plain and scale.is_cpu and math.isfinite(scale.sum().item())
    scale = scale.unsqueeze(1) if ctx.time_major else scale.reshape(scale.shape[0], 1, 1)
    if not finite:
        # Padded frames and infeasible items keep their 0, whatever a loss scaler or the derivative
        # of a focal weight has made of the scale.
        scale = torch.where(gradient.any(2, keepdim=True), scale, 0)
    gradient = gradient.mul_(scale) if plain and frees_graph() else gradient * scale
    return gradient if gradient.dtype == scores.dtype else gradient.to(scores.dtype)


def _as_pytorchs_node(ctx: Any, scale: Tensor, gradient: Tensor) -> Tensor:
    """Return [T,B,C] with p - posterior for log-probabilities, and NaN for an infeasible item.

    ESPnet calls the node, and drops the items for which it gives NaN.
    """
    inputs = ctx.inputs
    scores, *_, infeasible = ctx.saved_tensors
    if not ctx.time_major:
        scores, gradient = scores.transpose(0, 1), gradient.transpose(0, 1)
    frames = torch.arange(len(scores), device=scores.device)
    valid = (frames[:, None] < inputs[_INPUT_LENGTHS].to(frames))[:, :, None]
    infeasible = infeasible[:, None]
    if inputs[_KIND] == "log_probs":
        p = torch.where(valid & ~infeasible, scores.detach().exp() * scale[:, None], 0)
        gradient = gradient + p.to(gradient.dtype)
    return (
        gradient if inputs[_ZERO_INFINITY] else gradient.masked_fill(valid & infeasible, math.nan)
    )


def define(kernel: Callable[..., Any]) -> Callable[..., Any]:
    return define_loss(kernel, _fake, _save, _derive, _as_pytorchs_node, _tangent)
