"""Losses that replace their namesakes in `torch.nn.functional` and `torch.nn`."""

# mypy: allow-subclassing-any

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias, cast

import torch
from torch import Tensor

from .._interop.arguments import Kind, integer, kind_code, real
from .._ops import loss as _loss
from .._ops.status import Status
from . import _cross_entropy, _ctc, _script
from ._tensors import as_tensor, beside, real_type, threads

__all__ = ["CTCLoss", "cross_entropy", "ctc_loss"]

if TYPE_CHECKING:
    Lengths: TypeAlias = Tensor | Sequence[int]
else:
    Lengths = Tensor  # All that TorchScript takes, as in PyTorch's module.

_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


def _check_tensor(value: object, name: str) -> None:
    if not isinstance(value, Tensor):
        raise TypeError(f"{name} is a {type(value).__name__}, and must be a tensor")


def _check_scores(scores: Tensor, name: str, ranks: tuple[int, int], shapes: str) -> None:
    _check_tensor(scores, name)
    if scores.dtype not in _FLOATS:
        raise TypeError(
            f"{name} has type {scores.dtype}, and must be float16, bfloat16, float32 or float64"
        )
    if scores.ndim not in ranks:
        raise ValueError(f"{name} has the shape {tuple(scores.shape)}, and must be {shapes}")


def _check_reduction(reduction: str) -> None:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction is {reduction!r}, and must be 'none', 'mean' or 'sum'")


def _lengths(lengths: Tensor | Sequence[int], name: str) -> Tensor:
    if isinstance(lengths, Tensor):
        return lengths if lengths.ndim == 1 else lengths.ravel()
    if not hasattr(lengths, "__len__") and not hasattr(lengths, "__index__"):
        raise TypeError(f"{name} is a {type(lengths).__name__}, and must be a tensor or a tuple")
    return torch.tensor(lengths, device="cpu").ravel()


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
    merge_repeats: bool = True,
    delay_penalty: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return each item's loss, the gradient (empty without `grad`), and which are infeasible.

    Its signature is the schema of `torch.ops.ctckit.ctc_loss`, which stored models name. A new
    argument comes last, with a default.
    """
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
        out_dtype=real_type(scores),
        threads=threads(),
        merge_repeats=merge_repeats,
        delay_penalty=delay_penalty,
    )
    loss = as_tensor(result.loss, scores)
    gradient = as_tensor(result.grad, scores) if grad else loss.new_empty(0)
    return loss, gradient, as_tensor(result.status == Status.INFEASIBLE.value, scores)


_ctc_operator = _ctc.define(_ctc_loss)


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
    *,
    kind: Kind = "log_probs",
    merge_repeats: bool = True,
    delay_penalty: float = 0.0,
) -> Tensor:
    """Compute the CTC loss, as `torch.nn.functional.ctc_loss` does.

    The gradient is the true derivative by `log_probs`, and is 0 for an infeasible item.

    Args:
        log_probs: [T,B,C], or one item [T,C].
        targets: Padded [B,Lmax], or flat; any integer type, or floats that are whole numbers.
        input_lengths: [B]: the frames of each item.
        target_lengths: [B]: the labels of each item.
        blank: The blank's class. Negative counts from the end.
        reduction: "none", "sum", or "mean", which first divides each loss by its target's length.
        zero_infinity: Turn an infinite loss into 0.
        kind: "logits" fuses the `log_softmax`, which is faster. "probs" takes probabilities.
        merge_repeats, delay_penalty: As in `ctckit.ctc_loss`.

    Returns:
        A scalar, or [B] for a batch with `reduction="none"`. It is float64 for float64 input, and
        otherwise float32.

    Raises:
        ValueError, TypeError: For a bad argument, such as a label that is the blank. A bad label
            or length that lies on a GPU makes its item NaN instead.

    Example:
        Three of the four paths through two frames give label 1, and -ln(3/4) is 0.288.

        >>> ctc_loss(torch.zeros(2, 1, 2), torch.tensor([[1]]), (2,), (1,), kind="logits")
        tensor(0.2877)
    """
    _check_scores(log_probs, "log_probs", (2, 3), "[T,B,C] or [T,C]")
    _check_tensor(targets, "targets")
    _check_reduction(reduction)
    kind_code(kind)
    single = log_probs.ndim == 2
    if single:
        scores, time_major = log_probs[None], False
        targets = targets.reshape(1, -1) if targets.ndim < 2 else targets
    elif log_probs.stride(0) >= log_probs.stride(1):
        scores, time_major = log_probs, True
    else:  # The gradient is laid out as the scores are, so that undoing a transpose copies nothing.
        scores, time_major = log_probs.transpose(0, 1), False
    label_counts = _lengths(target_lengths, "target_lengths")
    loss, *_ = _ctc_operator(
        scores,
        targets,
        _lengths(input_lengths, "input_lengths"),
        label_counts,
        integer(blank, "blank"),
        kind,
        time_major,
        bool(zero_infinity),
        # A trace is checked against a second one, which is made without gradients.
        torch.is_grad_enabled() and log_probs.requires_grad and not torch.jit.is_tracing(),
        bool(merge_repeats),
        real(delay_penalty, "delay_penalty"),
    )
    if reduction == "mean":
        return (loss / beside(loss, label_counts, "target_lengths").clamp_min(1)).mean()
    return loss.sum() if reduction == "sum" or single else loss


def _scripted_ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor,
    target_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
    kind: str = "log_probs",
    merge_repeats: bool = True,
    delay_penalty: float = 0.0,
) -> Tensor:
    """What `torch.jit.script` compiles in place of `ctc_loss`. It has the same arguments."""
    if reduction not in ["none", "mean", "sum"]:
        raise ValueError(f"reduction is '{reduction}', and must be 'none', 'mean' or 'sum'")
    if not merge_repeats or delay_penalty != 0.0:
        raise ValueError("a scripted loss has neither merge_repeats=False nor a delay_penalty")
    single = log_probs.dim() == 2
    if single:
        log_probs, targets = log_probs.unsqueeze(1), targets.reshape(1, -1)
    frames, labels = input_lengths.ravel(), target_lengths.ravel()
    loss = _script.ctc_losses(log_probs, targets, frames, labels, blank, kind)
    if zero_infinity:
        loss = loss.masked_fill(loss.isposinf(), 0.0)
    if reduction == "mean":
        return (loss / labels.to(loss.device).clamp_min(1)).mean()
    return loss.sum() if reduction == "sum" or single else loss


class CTCLoss(torch.nn.CTCLoss):
    """A `torch.nn.CTCLoss` that calls `ctckit.torch.ctc_loss`, which has the shapes and errors.

    Under `torch.jit.script` it takes lengths as tensors only, and runs PyTorch's own operators.

    Args:
        blank: The blank's class. Negative counts from the end.
        reduction: "none", "sum", or "mean", which first divides each loss by its target's length.
        zero_infinity: Turn an infinite loss into 0.
        kind: What the scores are: "log_probs", "logits" or "probs".
        merge_repeats, delay_penalty: As in `ctckit.ctc_loss`. A scripted module refuses them.
    """

    # For stored modules that lack these.
    merge_repeats = True
    delay_penalty = 0.0

    def __init__(
        self,
        blank: int = 0,
        reduction: str = "mean",
        zero_infinity: bool = False,
        *,
        kind: Kind = "log_probs",
        merge_repeats: bool = True,
        delay_penalty: float = 0.0,
    ) -> None:
        super().__init__(blank, reduction, zero_infinity)
        self.kind = kind
        self.merge_repeats = bool(merge_repeats)
        self.delay_penalty = real(delay_penalty, "delay_penalty")

    def forward(
        self,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Lengths,
        target_lengths: Lengths,
    ) -> Tensor:
        """Return the loss of [T,B,C] or [T,C] scores. The arguments are as in `ctc_loss`."""
        return ctc_loss(
            log_probs,
            targets,
            input_lengths,
            target_lengths,
            self.blank,
            self.reduction,
            self.zero_infinity,
            kind=self.kind,
            merge_repeats=self.merge_repeats,
            delay_penalty=self.delay_penalty,
        )


def cross_entropy(
    input: Tensor, target: Tensor, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    """Compute the cross entropy of logits, as `torch.nn.functional.cross_entropy` does.

    Args:
        input: [N,C], or one row [C].
        target: [N]: a class number for each row; any integer type.
        ignore_index: A row with this target has loss 0 and gradient 0.
        reduction: "none", "sum", or "mean" over the rows that are not ignored.

    Returns:
        A scalar, or [N] for rows with `reduction="none"`. It is float64 for float64 input, and
        otherwise float32.

    Raises:
        ValueError, TypeError: For a bad argument, such as a target that is out of range. One that
            lies on a GPU makes its row NaN instead.
    """
    _check_scores(input, "input", (1, 2), "[N,C] or [C]")
    _check_tensor(target, "target")
    _check_reduction(reduction)
    if target.is_floating_point():
        raise TypeError(f"target has type {target.dtype}, and must hold integer class numbers")
    if input.ndim == 1:
        input, target = input[None], target.ravel()
        reduction = "sum" if reduction == "none" else reduction
    ignored = integer(ignore_index, "ignore_index")
    return _cross_entropy.cross_entropy(input, target, ignored, reduction)


vars(ctc_loss)["__prepare_scriptable__"] = lambda: _scripted_ctc_loss
vars(cross_entropy)["__prepare_scriptable__"] = lambda: _script.cross_entropy
