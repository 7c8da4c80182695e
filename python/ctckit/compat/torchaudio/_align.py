"""`forced_align` and `merge_tokens`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..._interop.arguments import integer
from ..._ops.align import WILDCARD, align
from ..._ops.status import Status


def forced_align(
    log_probs: torch.Tensor,
    targets: torch.Tensor,
    input_lengths: torch.Tensor | None = None,
    target_lengths: torch.Tensor | None = None,
    blank: int = 0,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Find the most probable path for each target. It runs on the CPU, wherever the input is.

    Args:
        log_probs: [B,T,C], of any floating type. They are not normalised.
        targets: [B,L], of any integer type.
        input_lengths: [B]: the frames of each item.
        target_lengths: [B]: the labels of each item.
        blank: The blank's class.

    Returns:
        The paths, [B,T], and each frame's value in `log_probs` for its class, [B,T]. Past an item's
        length they hold the blank and 0. The paths have the type of `targets`, or int32 if that is
        narrower, as it may not hold the blank.

    Raises:
        ValueError: For a label that is the blank or no class, or a bad length or number.
        RuntimeError: For a wrong number of axes, or a target that has no path.
    """
    if log_probs.ndim != 3 or targets.ndim != 2:
        raise RuntimeError(
            f"log_probs and targets have the shapes {list(log_probs.shape)} and "
            f"{list(targets.shape)}, and must be [B,T,C] and [B,L]"
        )
    values, labels = log_probs.detach(), targets.cpu().numpy()
    counts = _on_host(target_lengths)
    used = labels.shape[1] if counts is None else np.reshape(counts, (-1, 1))
    if WILDCARD in labels and ((labels == WILDCARD) & (np.arange(labels.shape[1]) < used)).any():
        raise ValueError(f"targets holds {WILDCARD}, which is no class")
    if integer(blank, "blank") < 0:
        raise ValueError(f"blank is {blank}, and must be a class")
    found = align(
        values.cpu(),
        labels,
        _on_host(input_lengths),
        counts,
        blank=blank,
        kind="log_probs",
        threads=torch.get_num_threads(),
    )
    paths = np.full(values.shape[:2], blank, np.int64)
    padding = np.ones(paths.shape, bool)
    for item, alignment in enumerate(found):
        if alignment.status != Status.OK:
            raise RuntimeError(
                f"item {item} has no path: its targets length is too long for CTC, which needs a "
                "frame for each label and each repeat, or every path meets a score of -inf"
            )
        paths[item, : len(alignment.path)] = alignment.path
        padding[item, : len(alignment.path)] = False
    classes = torch.from_numpy(paths).to(values.device)
    scores = values.gather(2, classes[..., None])[..., 0]
    scores.masked_fill_(torch.from_numpy(padding).to(values.device), 0)
    return classes.to(targets.dtype if targets.dtype.itemsize >= 4 else torch.int32), scores


def _on_host(lengths: Any) -> Any:
    return lengths.cpu().numpy() if isinstance(lengths, torch.Tensor) else lengths


@dataclass
class TokenSpan:
    """The frames of one label. `len` gives their number."""

    token: int
    """The label's class."""
    start: int
    """Its first frame."""
    end: int
    """The frame after its last."""
    score: float
    """The mean of its frames' scores."""

    def __len__(self) -> int:
        return self.end - self.start


def merge_tokens(tokens: torch.Tensor, scores: torch.Tensor, blank: int = 0) -> list[TokenSpan]:
    """Return a `TokenSpan` for each run of one class in a path, but for the blank's.

    Args:
        tokens: [T]: a path, as `forced_align` gives for one item.
        scores: [T]: a number for each frame.
        blank: The blank's class.

    Raises:
        ValueError: If the two are not of one axis and one length.
    """
    if tokens.ndim != 1 or tokens.shape != scores.shape:
        raise ValueError(
            f"tokens and scores have the shapes {list(tokens.shape)} and {list(scores.shape)}, and "
            "must both be [T]"
        )
    path = tokens.cpu().numpy()
    if not len(path):
        return []
    bounds = np.flatnonzero(np.r_[True, path[1:] != path[:-1], True])
    starts, ends = bounds[:-1], bounds[1:]
    means = np.add.reduceat(scores.detach().cpu().double().numpy(), starts) / (ends - starts)
    kept = path[starts] != blank
    return list(map(TokenSpan, *(it[kept].tolist() for it in (path[starts], starts, ends, means))))
