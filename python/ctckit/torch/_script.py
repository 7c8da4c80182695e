"""The losses from PyTorch's own operators, for `torch.jit.script`.

A scripted model is mostly run by libtorch, which refuses a file that names an operator of ours even
if it is never called.
"""

import math

import torch
from torch import Tensor


def _widened(scores: Tensor) -> Tensor:
    return scores if scores.dtype == torch.float64 else scores.float()


def ctc_losses(
    scores: Tensor, targets: Tensor, frames: Tensor, labels: Tensor, blank: int, kind: str
) -> Tensor:
    """Return each item's loss, for [T,B,C] scores and [B] counts of frames and labels."""
    if kind not in ["logits", "log_probs", "probs"]:
        raise ValueError(f"kind is '{kind}', and must be 'logits', 'log_probs' or 'probs'")
    scores, classes = _widened(scores), scores.size(2)
    targets, frames, labels = [it.to(scores.device) for it in [targets, frames, labels]]
    if frames.is_floating_point() or labels.is_floating_point():
        raise TypeError("input_lengths and target_lengths must be of an integer type")
    blank += classes if blank < 0 else 0
    used = targets
    if targets.dim() == 2:
        used = targets[torch.arange(targets.size(1), device=labels.device) < labels[:, None]]
    whole = used.long()
    if bool(((whole != used) | (whole < 0) | (whole >= classes) | (whole == blank)).any()):
        raise ValueError("targets has a label that is not a class, or is the blank")
    targets, frames, labels = targets.long(), frames.long(), labels.long()

    # PyTorch's gradient is true only through a log_softmax, of finite scores of a feasible item.
    forbidden = scores == (0.0 if kind == "probs" else -math.inf)
    padded = torch.arange(scores.size(0), device=frames.device)[:, None] >= frames
    if kind == "probs":
        scores = scores.masked_fill(forbidden | padded.unsqueeze(2), 1.0).log()
    exact = scores.detach().masked_fill(forbidden, -math.inf)
    infeasible = torch.ctc_loss(exact, targets, frames, labels, blank, 0, False).isinf()
    valid = ~(padded | infeasible)
    scores = scores.masked_fill(forbidden, -1e30).masked_fill(~valid.unsqueeze(2), 0.0)
    loss = torch.ctc_loss(scores.log_softmax(2), targets, frames, labels, blank, 0, True)
    if kind != "logits":
        loss = loss - (scores.logsumexp(2) * valid).sum(0)
    return loss.masked_fill(infeasible, math.inf)


def cross_entropy(
    input: Tensor, target: Tensor, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    if target.is_floating_point():
        raise TypeError("target must hold integer class numbers")
    return torch.nn.functional.cross_entropy(
        _widened(input), target.long(), ignore_index=ignore_index, reduction=reduction
    )
