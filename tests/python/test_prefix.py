"""The prefix scorer, against enumeration, a plain recursion in logarithms, and the loss."""

import copy
import gc
import itertools
import pickle
import runpy
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import ctckit
import ml_dtypes
import numpy as np
import pytest
from inputs import as_kind, random_target, spelling
from reference import collapse, log_probabilities

KINDS = ["logits", "log_probs", "probs"]
TYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def assert_near(found, exact):
    np.testing.assert_allclose(found, exact, rtol=1e-9, atol=1e-8, equal_nan=False)


def state_of(scorer, labels):
    state = scorer.root()
    for label in labels:
        state = scorer.extend(state, [0], [label])
    return state


def plain(log_p, labels, blank=0):
    """Return each class's score after these labels, and their final score."""
    frames = len(log_p)
    total = np.r_[0, np.cumsum(log_p[:, blank])]
    blanks, last = total, None
    for label in labels:
        inflow, in_label = blanks if label == last else total, -np.inf
        total, blanks, last = np.full(frames + 1, -np.inf), np.full(frames + 1, -np.inf), label
        for t in range(frames):
            in_label = np.logaddexp(in_label, inflow[t]) + log_p[t, label]
            blanks[t + 1] = total[t] + log_p[t, blank]
            total[t + 1] = np.logaddexp(in_label, blanks[t + 1])
    later = np.r_[np.cumsum(np.logaddexp.reduce(log_p, axis=1)[:0:-1])[::-1], 0]
    inflows = np.where(np.arange(log_p.shape[1]) == last, blanks[:-1, None], total[:-1, None])
    scores = np.logaddexp.reduce(inflows + log_p + later[:, None])
    scores[blank] = -np.inf
    return scores, total[-1]


def assert_as_plain(scores, labels, kind="logits"):
    scorer = ctckit.PrefixScorer(scores, kind=kind)
    state = state_of(scorer, labels)
    exact, final = plain(log_probabilities(scores, kind), labels)
    assert_near(scorer.score(state)[0], exact)
    assert_near(scorer.final(state), [final])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("frames", "classes", "blank"), [(1, 2, 0), (5, 3, -1), (4, 4, 1)])
def test_every_prefix_by_enumeration(frames, classes, blank, dtype, kind):
    rng = np.random.default_rng(frames)
    scores = 2 * rng.standard_normal((frames, classes))  # Not normalised, for any kind.
    scores[1:2, 1] = scores[3:4, 0] = -np.inf
    scores = (np.exp(scores) if kind == "probs" else scores).astype(dtype)
    p, blank_class = np.exp(log_probabilities(scores, kind)), blank % classes
    whole, begun = defaultdict(float), defaultdict(float)
    for path in itertools.product(range(classes), repeat=frames):
        labels, mass = tuple(collapse(path, blank_class)), p[range(frames), path].prod()
        whole[labels] += mass
        for length in range(len(labels) + 1):
            begun[labels[:length]] += mass

    scorer = ctckit.PrefixScorer(scores, blank=blank, kind=kind)
    state, prefixes = scorer.root(), [()]
    for _ in range(frames + 2):
        with np.errstate(divide="ignore"):
            assert_near(scorer.final(state), np.log([whole[it] for it in prefixes]))
            longer = [[begun[(*it, label)] for label in range(classes)] for it in prefixes]
            assert_near(scorer.score(state), np.log(longer))
        pairs = [(i, k) for i in range(len(state)) for k in range(classes) if k != blank_class]
        state = scorer.extend(state, *zip(*pairs, strict=True))
        prefixes = [(*prefixes[i], k) for i, k in pairs]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("frames", "classes"), [(63, 5), (64, 67), (65, 300)])
def test_a_prefix_is_itself_or_a_child_and_final_is_minus_the_loss(frames, classes, kind):
    rng = np.random.default_rng(classes)
    scores = as_kind(4 * rng.standard_normal((frames, classes)), kind)
    scorer = ctckit.PrefixScorer(scores, kind=kind)
    state, own, targets = scorer.root(), [0.0], np.empty((1, 0), int)
    for _ in range(12):
        children, final = scorer.score(state), scorer.final(state)
        assert_near(np.logaddexp(final, np.logaddexp.reduce(children, axis=1)), own)
        batch = np.broadcast_to(scores, (len(state), frames, classes))
        assert_near(final, -ctckit.ctc_loss(batch, targets, kind=kind).loss)
        candidates = rng.integers(0, classes, (len(state), 140))
        chosen = np.take_along_axis(children, candidates, 1)
        assert np.array_equal(scorer.score(state, candidates), chosen)
        parents, labels = rng.integers(0, len(state), 11), rng.integers(1, 4, 11)
        state, own = scorer.extend(state, parents, labels), children[parents, labels]
        targets = np.c_[targets[parents], labels]


@pytest.mark.parametrize("kind", KINDS)
def test_20000_frames_do_not_underflow(kind):
    rng = np.random.default_rng(0)
    scores = 30 * rng.standard_normal((20_000, 6), np.float32)
    scores[rng.random(20_000) < 0.5, 2] = scores[:, 5] = scores[:-9, 4] = -np.inf
    assert_as_plain(as_kind(scores / (8 if kind == "probs" else 1), kind), [2, 2], kind)


def test_a_long_confident_target_keeps_its_small_loss():
    rng = np.random.default_rng(1)
    target = random_target(rng, 500, 8)
    scores = spelling(rng, target, 20_000, 8, 8)
    scorer = ctckit.PrefixScorer(scores)
    loss = ctckit.ctc_loss(scores.astype(np.float64), target).loss
    assert 0 < loss < 1
    assert_near(scorer.final(state_of(scorer, target)), [-loss])


@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize("mask", [-100, -1e4, -1e9, -3e15, -1e17, -1e30, -3e38])
def test_masks_count_as_their_own_numbers(mask, kind):
    scores = np.random.default_rng(2).standard_normal((40, 5), np.float32)
    scores[:, 1] = scores[:30, 2] = scores[7, 0] = mask
    for labels in [], [3], [1, 3], [2, 1, 1]:
        assert_as_plain(scores, labels, kind)


def test_extreme_numbers():
    assert_as_plain(np.array([[1, 5e-324, 1e-310], [1e-320, 1e300, 3]]), [1], "probs")
    huge = ctckit.PrefixScorer(np.full((3, 2), 1e30, np.float32))
    assert_near(huge.final(huge.root()), [np.log(1 / 8)])
    deep = ctckit.PrefixScorer([[1.7e308, -1.7e308]] * 3)
    assert_near(deep.final(state_of(deep, [1, 1])), [-2e290])
    nothing = ctckit.PrefixScorer([[1, 1], [0, 0], [1, 1.0]], kind="probs")
    assert np.all(np.r_[nothing.score(nothing.root())[0], nothing.final(nothing.root())] == -np.inf)


def test_no_frames_prefixes_or_candidates():
    scorer = ctckit.PrefixScorer(np.empty((0, 3)))
    root = scorer.root()
    assert scorer.final(root).tolist() == [0]
    assert scorer.score(root).tolist() == [[-np.inf] * 3]
    assert scorer.final(state_of(scorer, [1])).tolist() == [-np.inf]
    assert scorer.score(root, [[]]).shape == (1, 0)
    empty = scorer.extend(root, [], [])
    assert (len(empty), scorer.score(empty).shape, scorer.final(empty).shape) == (0, (0, 3), (0,))


def test_the_bits_depend_on_neither_threads_nor_layout_nor_the_other_prefixes():
    scores = np.random.default_rng(3).standard_normal((900, 300), np.float32)
    labels = np.arange(1, 40)

    def results(scorer, labels):
        state = scorer.extend(scorer.root(), np.zeros_like(labels), labels)
        return np.c_[scorer.score(state), scorer.final(state)]

    scorer = ctckit.PrefixScorer(scores, threads=1)
    first = results(scorer, labels)
    assert np.array_equal(results(scorer, labels[::-3].astype(np.uint8)), first[::-3])
    for same in np.asfortranarray(scores), scores[::-1].copy()[::-1]:
        assert np.array_equal(results(ctckit.PrefixScorer(same, threads=3), labels), first)
    with ThreadPoolExecutor(3) as pool:
        assert all(
            np.array_equal(it, first) for it in pool.map(results, [scorer] * 3, [labels] * 3)
        )


def test_states_never_change_and_belong_to_one_scorer():
    scores = np.random.default_rng(4).standard_normal((30, 4))
    scorer = ctckit.PrefixScorer(scores)
    state = state_of(scorer, [1, 2])
    before = scorer.score(state)
    scorer.extend(state, [0, 0], [2, 3])
    scores[:] = 0
    assert np.array_equal(scorer.score(copy.deepcopy(state)), before)
    for value in scorer, state:
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(value)
    del scorer, value
    gc.collect()
    other = ctckit.PrefixScorer(scores)  # It is likely to get the address of the first.
    for call in other.score, other.final, lambda it: other.extend(it, [0], [1]):
        with pytest.raises(ValueError, match="made by another scorer"):
            call(state)
        with pytest.raises(TypeError, match="must be a PrefixState"):
            call(None)
    with pytest.raises(TypeError, match="comes from a PrefixScorer"):
        ctckit.PrefixState()


@pytest.mark.parametrize(
    ("kind", "number", "cause"),
    [
        ("logits", np.nan, "NaN"),
        ("log_probs", np.inf, r"\+inf"),
        ("probs", -1, "a negative probability"),
        ("logits", -np.inf, "logits that are all -inf"),
    ],
)
def test_the_first_bad_number_is_named(kind, number, cause):
    scores = np.ones((30, 3))
    scores[[11, 13, 29]] = number
    with pytest.raises(ValueError, match=f"frame 11 holds {cause}"):
        ctckit.PrefixScorer(scores, kind=kind)


@pytest.mark.parametrize(
    ("scores", "options", "error", "message"),
    [
        (np.ones((1, 2, 3)), {}, ValueError, r"must be one item, \[T,C\]"),
        (np.ones((2, 3), int), {}, TypeError, "scores has type int"),
        (np.ones((2, 0)), {}, ValueError, "number of classes"),
        (np.ones((2, 3)), {"blank": 3}, ValueError, "blank is 3"),
        (np.ones((2, 3)), {"kind": "prob"}, ValueError, "kind is 'prob'"),
        (np.ones((2, 3)), {"threads": 0}, ValueError, "threads is 0"),
        (np.broadcast_to(np.ones(2**16), (2**31 - 1, 2**16)), {}, MemoryError, "prefix scorer"),
    ],
)
def test_bad_scores_and_options(scores, options, error, message):
    with pytest.raises(error, match=message):
        ctckit.PrefixScorer(scores, **options)


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("score", ([1, 2],), ValueError, r"must be \[1,K\]"),
        ("score", ([[1], [2]],), ValueError, r"must be \[1,K\]"),
        ("score", ([[1, 3]],), ValueError, "prefix 0, position 1 is 3, which is out of range"),
        ("score", ([[-1]],), ValueError, "is -1, which is out of range"),
        ("score", ([[1.5]],), TypeError, "integer type"),
        ("extend", ([0, 1], [1, 1]), ValueError, "parents: position 1 is 1"),
        ("extend", ([-1], [1]), ValueError, "parents: position 0 is -1"),
        ("extend", ([0], [0]), ValueError, "is 0, which is the blank"),
        ("extend", ([0], [2**32 + 1]), ValueError, "is 4294967297, which is out of range"),
        ("extend", ([0, 0], [1]), ValueError, "labels has the length 1"),
        ("extend", (0, 1), ValueError, "parents has 0 axes"),
        ("extend", ([True], [1]), TypeError, "parents has type bool"),
    ],
)
def test_bad_candidates_parents_and_labels(method, arguments, error, message):
    scorer = ctckit.PrefixScorer(np.ones((2, 3)))
    with pytest.raises(error, match=message):
        getattr(scorer, method)(scorer.root(), *arguments)


def test_probabilities_given_as_logits_get_a_warning():
    with pytest.warns(UserWarning, match='kind="probs"') as caught:
        ctckit.PrefixScorer([[0.5, 0.5]])
    assert caught[0].filename == __file__


def test_the_espnet_module_names_what_it_needs(monkeypatch):
    for name in "torch", "espnet", "espnet2":
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match="pip install espnet"):
        runpy.run_module("ctckit.compat.espnet")
