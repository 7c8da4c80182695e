"""Skipping states must leave the path as it is, also where the states that look worst win."""

import pickle

import ctckit
import numpy as np
import pytest
from ctckit import WILDCARD, Status, Vocabulary
from inputs import as_kind, emission, least_workspace, needs_data, random_target, spelling
from misleading import CASES, CLASSES, with_errors


def best_path(scores, target, blank, kind, merge_repeats):
    """Return the class of each frame and the label of each, or -1, from the whole lattice."""
    with np.errstate(divide="ignore"):
        x = np.log(scores.astype(np.float64)) if kind == "probs" else scores.astype(np.float64)
    gains = np.round((x - x.max(axis=1, keepdims=True)) * 2.0**36) / 2.0**36
    gains = np.column_stack([gains, np.zeros((len(x), 2))])  # The class -2 is a wildcard's.
    states = np.full(2 * len(target) + 1, blank)
    states[1::2] = target
    no_skip = np.where((states[2:] != states[:-2]) | (states[2:] == WILDCARD), 0, -np.inf)
    no_stay = np.zeros(len(states))
    if not merge_repeats:
        no_skip[1::2] = 0
        no_stay[1::2] = np.where(target == WILDCARD, 0, -np.inf)
    row, steps = np.r_[0, np.full(len(states) - 1, -np.inf)], []
    for frame in gains:
        before, row = row, row + no_stay
        one, two = before[:-1] > row[1:], before[:-2] + no_skip
        np.maximum(row[1:], before[:-1], out=row[1:])
        steps.append((np.packbits(one), np.packbits(two > row[2:])))
        np.maximum(row[2:], two, out=row[2:])
        row += frame.take(states)

    def bit(bits, place):
        return place >= 0 and int(bits[place // 8]) >> (7 - place % 8) & 1

    path = [len(states) - 1 - int(row[-2] > row[-1])]
    assert row[path[0]] > -np.inf
    for one, two in steps[:0:-1]:
        path.append(path[-1] - (2 if bit(two, path[-1] - 2) else bit(one, path[-1] - 1)))
    path = np.array(path[::-1])
    classes = np.where(states[path] == WILDCARD, x.argmax(axis=1), states[path])
    return classes, np.where(path % 2, path // 2, -1)


def check(scores, target, blank=0, kind="logits", merge_repeats=True):
    how = {"blank": blank, "kind": kind, "merge_repeats": merge_repeats}
    found = ctckit.align(scores, target, **how)
    classes, labels = best_path(scores, target, **how)
    np.testing.assert_array_equal(found.path, classes)
    frames = np.flatnonzero(labels >= 0)
    starts = frames[np.unique(labels[frames], return_index=True)[1]]
    np.testing.assert_array_equal(found.spans[target >= 0, 0], starts[target >= 0])
    least = least_workspace(ctckit.align, scores, target, **how)
    tight = ctckit.align(scores, target, memory_limit=least, **how)
    assert pickle.dumps(tight) == pickle.dumps(found)


def with_wildcards(rng, target, count):
    """Put wildcards in place of a few labels each, some of them in a row."""
    kept = np.ones(len(target), bool)
    target = target.copy()
    for place in rng.integers(0, len(target), count):
        target[place : place + rng.integers(1, 3)] = WILDCARD
        kept[place + 2 : place + rng.integers(2, 12)] = False
    return target[kept]


@pytest.mark.parametrize("wildcards", [0, 8])
@pytest.mark.parametrize("case", CASES)
def test_misleading_scores(case, wildcards):
    rng = np.random.default_rng(1)
    scores, target = CASES[case](rng, 1000)
    check(scores, with_wildcards(rng, target, wildcards))


@pytest.mark.parametrize("wildcards", [0, 8])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_ties_in_every_kind(kind, wildcards):
    rng = np.random.default_rng(2)
    said = random_target(rng, 1500, 4)
    logits = 3 * np.round(spelling(rng, said, 4500, 4, 1.5).astype(np.float64))
    target = with_wildcards(rng, with_errors(rng, said, 4, 0.02, blank=0), wildcards)
    if kind == "probs":
        check(as_kind(logits, kind), target, kind=kind)
    else:  # Frames that are not normalised.
        check(logits + rng.integers(-50, 50, (len(logits), 1)), target, kind=kind)


@pytest.mark.parametrize(("classes", "copies"), [(CLASSES, 1), (CLASSES, 10), (300, 1)])
def test_a_long_text_with_many_small_errors(classes, copies):
    """Here most of the regret is proved to be still to come, so the bounds leave little room."""
    rng = np.random.default_rng(3)
    target = random_target(rng, 2500 // copies, classes)
    scores = spelling(rng, target, 8 * len(target), classes, 13)
    wrong = np.arange(40, len(scores), 80)
    scores[wrong, rng.integers(1, classes, len(wrong))] = 26
    scores[wrong, 0] = np.minimum(scores[wrong, 0], 2)
    check(np.tile(scores, (copies, 1)), np.tile(target, copies))


@pytest.mark.parametrize("wildcards", [0, 8])
def test_kept_repeats_in_a_long_text_with_errors(wildcards):
    rng = np.random.default_rng(7)
    said = np.repeat(random_target(rng, 1200, CLASSES), rng.integers(1, 4, 1200))
    path = np.zeros(4 * len(said), int)
    path[4 * (np.arange(len(said)) // 2) * 2 + np.arange(len(said)) % 2] = said
    scores = 13 * np.eye(CLASSES)[path] + rng.standard_normal((len(path), CLASSES))
    wrong = np.arange(44, len(scores), 80)
    scores[wrong, rng.integers(1, CLASSES, len(wrong))] = 26
    check(scores, with_wildcards(rng, said, wildcards), merge_repeats=False)


def test_a_wildcard_may_hold_the_path_back_until_the_end():
    rng = np.random.default_rng(4)
    target = random_target(rng, 1200, CLASSES)
    first, second = (spelling(rng, target, 3600, CLASSES, 7) for _ in range(2))
    first[::90, 1] = 9
    check(np.concatenate([first, second]), np.r_[WILDCARD, target, WILDCARD])


def test_zeros_that_stop_the_paths_that_look_best():
    rng = np.random.default_rng(5)
    target = random_target(rng, 1200, CLASSES)
    scores = spelling(rng, target, 4800, CLASSES, 7)
    scores[4000:, target[1100]] = -np.inf
    target[1101:][target[1101:] == target[1100]] = target[1100] % (CLASSES - 1) + 1
    check(scores, target)
    scores[:, target[1100]] = -np.inf
    assert ctckit.align(scores, target).status is Status.INFEASIBLE


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_a_long_written_text_has_the_delimiters_that_are_heard(before, after):
    rng = np.random.default_rng(6)
    vocabulary = Vocabulary(["<blank>", " ", *"abcdefgh"])
    text = " ".join("".join(rng.choice(list("abcdefgh"), 4)) for _ in range(400))
    labels = np.array([1] * before + vocabulary.encode(text).tolist() + [1] * after)
    scores = spelling(rng, labels, 4 * len(labels), len(vocabulary), 7)
    found = ctckit.align_text(scores, text, vocabulary)
    np.testing.assert_array_equal(found.labels, labels)
    np.testing.assert_array_equal(found.spans, ctckit.align(scores, labels).spans)


@needs_data
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_a_nanopore_read_with_errors_in_its_target(rate):
    scores = emission("nanopore_poreover_read1")[0][:16000]
    called = ctckit.greedy(scores, blank=4).labels
    check(scores, with_errors(np.random.default_rng(0), called, 5, rate, blank=4), blank=4)
