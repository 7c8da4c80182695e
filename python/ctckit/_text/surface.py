"""Minimising a count of errors over a few numbers, in a fixed number of trials.

The count jumps as single words change, so the best trial is mostly a lucky one. Each round
therefore scatters trials about a centre, fits a quadratic to the trials near it, and moves the
centre to where that is lowest: the response surface method.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from .._interop.arrays import Array

_SPREADS = (2.0, 1.5, 1.3, 1.3, 1.3)
"""How far each round's trials lie from its centre, at most, in each number."""
_PAIRS_PER_NUMBER = 2
_LONGEST_MOVE = 2.0
_NEAR = 3.0
"""At this distance from the centre, a trial's misfit counts 1/e times."""
_CANDIDATES = 4096


def trial_count(size: int) -> int:
    """Return how often `minimise` asks for the errors."""
    return len(_SPREADS) * 2 * _PAIRS_PER_NUMBER * size + 1


def _scattered(first: int, count: int, size: int) -> Array:
    """Return points that fill [-1, 1]^size evenly, as the multiples of irrational numbers do."""
    steps = np.sqrt([2, 3, 5, 7][:size])
    return np.asarray(2 * (np.outer(np.arange(first, first + count) + 1, steps) % 1) - 1)


def _terms(points: Array) -> Array:
    """Return 1, each number, and each product of two."""
    columns = [np.ones(len(points)), *points.T]
    return np.stack([a * b for a, b in itertools.combinations_with_replacement(columns, 2)], 1)


def _chance(errors: float) -> float:
    """Return a difference between two counts that could be luck."""
    return math.sqrt(errors) + 1


def _fit(offsets: Array, counts: Array) -> Array:
    """Return the coefficients of `_terms`. The excess of a ruinous trial counts as a logarithm."""
    size, scale = offsets.shape[1], 4 * _chance(counts.min())
    excess = scale * np.log1p((counts - counts.min()) / scale)
    weights = np.exp(-((offsets / _NEAR) ** 2).sum(1))
    terms = _terms(offsets) * weights[:, None]
    # The first round has too few trials to settle all the coefficients.
    ridge = np.diag([0, *[0.05] * size, *[0.3] * (terms.shape[1] - size - 1)])
    return np.linalg.solve(terms.T @ terms + ridge, terms.T @ (excess * weights))


def minimise(errors: Callable[[Array], int], size: int, pull: float) -> Array:
    """Return the point x, one of the trials, where the smoothed errors + pull * |x|^2 are least.

    A step of 1 in any of the `size` numbers, up to 4, should change the errors a little.
    """
    centre, points, counts = np.zeros(size), np.empty((0, size)), np.empty(0)
    cube = _scattered(0, _CANDIDATES, size)
    moves = np.r_[[centre], _LONGEST_MOVE * cube * (cube**2).max(1, keepdims=True)]  # Most short.
    for spread in _SPREADS:
        offsets = spread * _scattered(len(points) // 2, _PAIRS_PER_NUMBER * size, size)
        trials = centre + np.r_[offsets, -offsets]
        points, counts = np.r_[points, trials], np.r_[counts, list(map(errors, trials))]
        fitted = _terms(moves) @ _fit(points - centre, counts)
        centre = centre + moves[np.argmin(fitted + pull * ((centre + moves) ** 2).sum(1))]
    # Where the surface is a cliff and no bowl, a trial may beat the centre by more than luck.
    count, costs = errors(centre), counts + pull * (points**2).sum(1)
    beaten = costs.min() + _chance(count) < count + pull * (centre**2).sum()
    return np.asarray(points[costs.argmin()] if beaten else centre)
