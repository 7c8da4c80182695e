"""The loss with `merge_repeats` and `delay_penalty`, by a recursion in log space."""

import numpy as np
from reference import log_probabilities


def _inflows(log_p, target, merge_repeats, bonuses):
    """Return the log of what flows into each state. Each label gets the bonus of the frame on which
    the recursion enters it, or with a second row of bonuses, of that on which it leaves."""
    classes = np.zeros(2 * len(target) + 1, int)
    classes[1::2] = target
    is_label = classes != 0
    stays = np.where(is_label & (not merge_repeats), -np.inf, 0)
    differs = classes != np.concatenate([[0, 0], classes[:-2]])[: len(classes)]
    skips = np.where(is_label & (differs | (not merge_repeats)), 0, -np.inf)
    row, inflows = np.full(len(classes) + 2, -np.inf), []
    row[2] = 0
    for emissions, entering, leaving in zip(log_p[:, classes], *bonuses, strict=True):
        moved = row + leaving * np.concatenate([[0, 0], is_label])
        arriving = np.logaddexp(moved[1:-1], moved[:-2] + skips) + entering * is_label
        inflows.append(np.logaddexp(row[2:] + stays, arriving))
        row[2:] = inflows[-1] + emissions
    return classes, np.array(inflows), row


def in_log_space(scores, target, kind="logits", merge_repeats=True, delay_penalty=0.0):
    """Return the loss, and posteriors that are good to about 1e-8. The blank is 0."""
    log_p = log_probabilities(scores, kind).astype(np.float64)
    bonus = delay_penalty * ((len(log_p) - 1) / 2 - np.arange(len(log_p) + 1))
    none = np.zeros(len(log_p))
    classes, alpha, last = _inflows(log_p, target, merge_repeats, (bonus[:-1], none))
    _, beta, _ = _inflows(log_p[::-1], target[::-1], merge_repeats, (none, bonus[:0:-1]))
    states = alpha + beta[::-1, ::-1] + log_p[:, classes]
    states = np.exp(states - states.max(axis=1, keepdims=True))
    by_class = states @ (classes[:, None] == np.arange(log_p.shape[1]))
    return -np.logaddexp(last[-1], last[-2]), by_class / states.sum(axis=1, keepdims=True)
