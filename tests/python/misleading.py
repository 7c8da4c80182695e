"""Scores and targets on which skipping the states that look worst would give a wrong result."""

import numpy as np
from inputs import random_target, spelling

CLASSES = 20


def _spoken(rng, target, height=7):
    return spelling(rng, target, 6 * len(target), CLASSES, height)


def _said_and_written(said, written):
    """Return a case in which these parts of a text are spoken, and those are the target."""

    def case(rng, labels):
        parts = dict(zip("abcde", random_target(rng, (5, labels // 5), CLASSES), strict=True))
        parts |= {name.upper(): part[::-1] for name, part in parts.items()}
        parts["x"] = random_target(rng, 12, CLASSES)
        audio, text = (np.concatenate([parts[name] for name in it]) for it in (said, written))
        return _spoken(rng, audio), text

    return case


def _false_start(rng, labels):
    """The opening is heard twice, faintly and then more clearly. The first looks best while it
    lasts, but the paths that wait for the second hold nearly all of the probability."""
    opening, rest = random_target(rng, (2, labels // 2), CLASSES)
    takes = []
    for lead in (1.5, 2.5):
        scores = _spoken(rng, opening)
        scores[:, 0] = np.maximum(scores[:, 0], scores.max(axis=1) - lead)
        takes.append(scores)
    scores = np.concatenate([*takes, _spoken(rng, rest), _spoken(rng, np.zeros_like(rest))])
    return scores, np.concatenate([opening, rest])


def _half_trained(height, blank_bias=0):
    def case(rng, labels):
        target = random_target(rng, labels, CLASSES)
        scores = _spoken(rng, target, height)
        scores[:, 0] += blank_bias
        scores[:20, 0] += 10  # Silence is learnt first.
        return scores, target

    return case


CASES = {
    "a matching text": _said_and_written("abcde", "abcde"),
    "a few words missing": _said_and_written("axbcde", "abcde"),
    "a few words added": _said_and_written("abcde", "abcdxe"),
    "the first part missing": _said_and_written("abcde", "bcde"),
    "the middle missing": _said_and_written("abcde", "abde"),
    "the first part repeated": _said_and_written("abcde", "aabcde"),
    "the middle repeated": _said_and_written("abcde", "abccde"),
    "the middle said twice": _said_and_written("abccde", "abcde"),
    "the first part reversed": _said_and_written("abcde", "Abcde"),
    "the middle reversed": _said_and_written("abcde", "abCde"),
    "a false start": _false_start,
    "a half-trained model": _half_trained(2),
    "a nearly trained model": _half_trained(3),
    "a model that says blank": _half_trained(0, blank_bias=6),
}
"""Each takes a generator and about how many labels to make, and returns logits and a target."""


def with_errors(rng, target, classes, rate, blank):
    """Return the target with this share of its labels replaced, dropped or doubled."""
    wrong = rng.random(len(target)) < rate
    others = random_target(rng, len(target), classes, blank)
    copies = np.where(wrong, rng.integers(0, 3, len(target)), 1)
    return np.repeat(np.where(wrong, others, target), copies)
