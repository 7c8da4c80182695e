"""A plain prefix beam search and a plain Viterbi to test against."""

import math
from collections import defaultdict

import numpy as np
from reference import log_probabilities


def prefix_search(p, width, blank=0, merge_repeats=True, threshold=math.inf):
    """Return (prefix, probability) pairs, best first. With Fractions in `p`, ties are exact."""
    beam = [((), (1, 0))]
    for row in p:
        sums, ties = defaultdict(lambda: [0, 0]), {}
        for rank, (prefix, (in_blank, in_label)) in enumerate(beam):
            ties[prefix] = (-1, rank)
            sums[prefix][0] += (in_blank + in_label) * row[blank]
            if prefix and merge_repeats:
                sums[prefix][1] += in_label * row[prefix[-1]]
        for rank, (prefix, (in_blank, in_label)) in enumerate(beam):
            for label in range(len(row)):
                if label != blank:
                    repeats = merge_repeats and prefix[-1:] == (label,)
                    sums[(*prefix, label)][1] += (in_blank + in_label * (not repeats)) * row[label]
                    ties.setdefault((*prefix, label), (label, rank))
        ranked = sorted(sums.items(), key=lambda entry: (-sum(entry[1]), ties[entry[0]]))
        least = sum(ranked[0][1]) * math.exp(-threshold) if ranked else 0
        beam = [entry for entry in ranked[:width] if sum(entry[1]) > 0 and sum(entry[1]) >= least]
    return [(prefix, sum(parts)) for prefix, parts in beam]


def viterbi_score(scores, target, blank=0, kind="logits"):
    """The label -2 emits each frame's best class."""
    log_p = log_probabilities(scores, kind).astype(np.float64)
    log_p = np.column_stack([log_p, log_p.max(axis=1), log_p.max(axis=1)])
    classes = np.full(2 * len(target) + 1, blank)
    classes[1::2] = target
    skips = np.zeros(len(classes), bool)
    skips[2:] = (classes[2:] != classes[:-2]) | (classes[2:] == -2)
    best = np.full(len(classes) + 2, -np.inf)
    best[2] = 0
    for row in log_p:
        skipped = np.where(skips, best[:-2], -np.inf)
        best[2:] = np.maximum(np.maximum(best[2:], best[1:-1]), skipped) + row[classes]
    return best[-2:].max()
