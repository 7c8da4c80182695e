"""The derivative of the CTC loss's gradient, in reverse and in forward mode.

The Hessian is symmetric, so one product with it serves both.
"""

# mypy: allow-subclassing-any

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._interop.arguments import kind_code
from .._ops.hessian import hessian_product
from ._autograd import Gradients, define_operator
from ._tensors import real_type, threads


def _ctc_hessian_product(
    direction: Tensor,
    scores: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    kind: str,
    time_major: bool,
    merge_repeats: bool,
    delay_penalty: float,
) -> Tensor:
    axes = 0, int(time_major)
    product = hessian_product(
        *(it.transpose(*axes).cpu() for it in (scores, direction)),
        *(it.cpu() for it in (targets, input_lengths, target_lengths)),
        options={
            "blank": blank,
            "kind": kind_code(kind),
            "keep_repeats": not merge_repeats,
            "delay_penalty": delay_penalty,
        },
        threads=threads(),
    )
    return _fake(direction, scores).copy_(torch.from_numpy(product).transpose(*axes))


def _fake(_direction: Tensor, scores: Tensor, *_: Any) -> Tensor:
    return scores.new_empty(scores.shape, dtype=real_type(scores))


_operator = define_operator(_ctc_hessian_product, _fake)


@contextmanager
def saved_for_forward(ctx: Any) -> Iterator[tuple[Tensor, ...]]:
    """Within a `jvp`, give the saved tensors, and let an outer `torch.func.jvp` see the work.

    PyTorch hides it from them, and the outer derivative would be 0.
    """
    with forward_ad._set_fwd_grad_enabled(True):
        scores, *rest = ctx.saved_tensors
        yield forward_ad.unpack_dual(scores).primal, *rest


class _NoThirdDerivative(torch.autograd.Function):
    """Gives 0, and raises if that is differentiated by the scores."""

    generate_vmap_rule = True

    @staticmethod
    def forward(scores: Tensor) -> Tensor:
        return scores.new_zeros(())

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> NoReturn:
        raise NotImplementedError("ctckit's CTC loss has no third derivative")

    jvp = backward


class _Product(torch.autograd.Function):
    """Takes the operator's arguments, and has the Hessian as its derivative by the first."""

    generate_vmap_rule = True

    @staticmethod
    def forward(*inputs: Any) -> Any:
        return _operator(*inputs)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(*inputs[1:5])
        ctx.save_for_forward(*inputs[1:5])
        ctx.options = inputs[5:10]

    @staticmethod
    def backward(ctx: Any, direction: Tensor) -> Gradients:
        rest = [None] * (len(ctx.needs_input_grad) - 1)
        return _product(ctx, ctx.saved_tensors, direction), *rest

    @staticmethod
    def jvp(ctx: Any, direction: Tensor, *_: Any) -> Tensor:
        with saved_for_forward(ctx) as saved:
            return _product(ctx, saved, direction)


def _product(ctx: Any, saved: Any, direction: Tensor) -> Tensor:
    scores, *rest = saved
    product = _Product.apply(direction, scores, *rest, *ctx.options)
    return product + _NoThirdDerivative.apply(scores)


class Gradient(_Product):
    """`apply(scores, scores, ..., gradient)` is a gradient that can be differentiated."""

    @staticmethod
    def forward(*inputs: Any) -> Any:
        return inputs[-1].clone()
