"""Makes a differentiable PyTorch operator of a loss's kernel."""

# mypy: allow-subclassing-any

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import torch
from torch import Tensor

Gradients = tuple[Tensor | None, ...]

Derive = Callable[[Any, Any, Tensor, bool], Tensor]
"""`derive(ctx, saved, scale, plain)` gives a gradient. With `plain` nobody else holds `saved`."""


def define_operator(kernel: Callable[..., Any], fake: Callable[..., Any]) -> Any:
    """Register `_name` as `torch.ops.ctckit.name`, for each device."""
    name = "ctckit::" + kernel.__name__.removeprefix("_")
    operator = torch.library.custom_op(name, kernel, mutates_args=(), device_types=("cpu", "cuda"))
    operator.register_fake(fake)
    return operator


def _is_transformed() -> bool:
    return bool(torch._C._are_functorch_transforms_active())


def _is_plain(tensor: Tensor) -> bool:
    """Tell whether this is an ordinary eager call, which nothing traces or transforms."""
    try:
        return (
            type(tensor) in (Tensor, torch.nn.Parameter)
            and (tensor.is_cpu or tensor.is_cuda)
            and not _is_transformed()
            and not torch._C._len_torch_dispatch_stack()
            and not torch._C._functorch.is_legacy_batchedtensor(tensor)
        )
    except AttributeError:  # Some of these are not public. Without them we only lose speed.
        return False


def _is_traced() -> bool:
    return bool(torch.compiler.is_compiling() or torch.jit.is_tracing())


def is_eager(tensor: Tensor) -> bool:
    return not _is_traced() and _is_plain(tensor)


def frees_graph() -> bool:
    """Tell whether this backward pass is the last to see the saved tensors."""
    keeps = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", None)
    return keeps is not None and not keeps()


class _LastDerivative(torch.autograd.Function):
    """Passes a gradient on, and raises if it is differentiated by what it depends on."""

    generate_vmap_rule = True

    @staticmethod
    def forward(gradient: Tensor, scores: Tensor, scale: Tensor) -> Tensor:
        return gradient.detach()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> NoReturn:
        raise NotImplementedError("ctckit's cross entropy has no second derivative")


def differentiate(derive: Derive, ctx: Any, saved: Any, scale: Tensor, plain: bool) -> Tensor:
    """Return the gradient by `saved[0]`, which cannot be differentiated again."""
    if not torch.is_grad_enabled():
        return derive(ctx, saved, scale, plain)
    with torch.no_grad():
        gradient = derive(ctx, saved, scale, False)
    return _LastDerivative.apply(gradient, saved[0], scale)


def make_nodes_callable(function: Any, adapt: Callable[..., Tensor] | None = None) -> None:
    """Let `loss.grad_fn(scale)` return the gradient, as the nodes of PyTorch's own losses do."""

    def call(node: Any, scale: Tensor) -> Tensor:
        gradient = function.backward(node, scale)[0]
        return adapt(node, scale, gradient) if adapt else gradient

    function._backward_cls.__call__ = call


def define_loss(
    kernel: Callable[..., Any],
    fake: Callable[..., Any],
    save: Callable[[Any, Any, Any], None],
    derive: Derive,
    adapt: Callable[..., Tensor] | None = None,
    tangent: Callable[[Any, Tensor], Tensor] | None = None,
) -> Callable[..., Any]:
    """Register an operator with a derivative by its first input, and return a way to call it.

    `save(ctx, inputs, output)` saves that input first. `adapt(ctx, scale, gradient)` changes what
    a direct call of the graph's node returns, and finds the other inputs in `ctx.inputs`.
    `tangent(ctx, direction)` gives the forward derivative of the first of three outputs. With it,
    what `derive` returns while gradients are enabled must be differentiable.
    """
    operator = define_operator(kernel, fake)

    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.set_materialize_grads(False)
        save(ctx, inputs, output)

    def backward(ctx: Any, scale: Tensor | None, *_: None, plain: bool = False) -> Gradients:
        rest = [None] * (len(ctx.needs_input_grad) - 1)
        if scale is None:
            return None, *rest
        first = derive if tangent else partial(differentiate, derive)
        return first(ctx, ctx.saved_tensors, scale, plain), *rest

    def forward_mode(ctx: Any, direction: Tensor, *_: None) -> Gradients:
        return (tangent or refuse_forward_mode)(ctx, direction), None, None

    torch.library.register_autograd(operator, backward, setup_context=setup_context)

    class PlainLoss(torch.autograd.Function):
        """Skips the dispatcher, which takes as long as the loss of a small batch."""

        @staticmethod
        def forward(ctx: Any, *inputs: Any) -> Any:
            output = kernel(*inputs)
            setup_context(ctx, inputs, output)
            ctx.inputs = None, *inputs[1:]  # The scores are freed with the saved tensors.
            return output

        @staticmethod
        def backward(ctx: Any, scale: Tensor | None, *_: None) -> Gradients:
            return backward(ctx, scale, plain=scale is not None and is_eager(scale))

        jvp = staticmethod(forward_mode)

    make_nodes_callable(PlainLoss, adapt)

    class TransformedLoss(torch.autograd.Function):
        """For `torch.func`, which cannot use an operator's own derivative."""

        generate_vmap_rule = True

        @staticmethod
        def forward(*inputs: Any) -> Any:
            return operator(*inputs)

        @staticmethod
        def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
            setup_context(ctx, inputs, output)

        @staticmethod
        def backward(ctx: Any, scale: Tensor | None, *_: None) -> Gradients:
            return backward(ctx, scale)

        jvp = staticmethod(forward_mode)

    def call(*inputs: Any) -> Any:
        if _is_traced():
            if not _is_transformed():
                return operator(*inputs)
            return torch.compiler.disable(TransformedLoss.apply)(*inputs)  # It cannot be traced.
        return (PlainLoss if _is_plain(inputs[0]) else TransformedLoss).apply(*inputs)

    return call


def refuse_forward_mode(*_: Any) -> NoReturn:
    raise NotImplementedError("ctckit's cross entropy has no forward mode derivative")
