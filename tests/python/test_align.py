import itertools
import pickle

import ctckit
import ml_dtypes
import numpy as np
import pytest
from ctckit import WILDCARD, Status
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import (
    EMISSIONS,
    as_kind,
    emission,
    least_workspace,
    needs_data,
    random_batch,
    random_target,
    spell,
    spelling,
    vectors,
)
from reference import collapse, log_probabilities
from reference_search import viterbi_score


def assert_best(found, scores, target, blank=0, kind="logits"):
    best = viterbi_score(scores, target, blank, kind)
    if best == -np.inf:
        assert (found.status, found.score) == (Status.INFEASIBLE, -np.inf)
        assert (found.path.shape, found.spans.shape, found.confidences.shape) == (
            (0,),
            (0, 2),
            (0,),
        )
        return
    assert found.status is Status.OK
    on_path = log_probabilities(scores, kind).astype(np.float64)[np.arange(len(scores)), found.path]
    assert on_path.sum() == pytest.approx(best, rel=1e-12, abs=1e-9)
    assert found.score == pytest.approx(best, rel=1e-6, abs=1e-7 * len(scores))
    spelled, end = np.full(len(scores), blank), 0
    for label, span, confidence in zip(target, found.spans, found.confidences, strict=True):
        assert end <= span[0] < span[1]
        end, frames = span[1], slice(*span)
        spelled[frames] = scores[frames].argmax(axis=1) if label == WILDCARD else label
        assert confidence == pytest.approx(np.exp(on_path[frames]).mean(), rel=1e-5)
    assert (found.path == spelled).all()
    assert WILDCARD in target or collapse(found.path, blank) == list(target)


@settings(max_examples=250)
@given(st.integers(0, 2**32))
def test_alignment_is_the_best_path_in_any_memory(seed):
    rng = np.random.default_rng(seed)
    frames, classes = (
        int(rng.integers(1, rng.choice([10, 100, 700]))),
        int(rng.choice([2, 3, 9, 40, 300])),
    )
    kind, blank = str(rng.choice(["logits", "log_probs", "probs"])), int(rng.integers(classes))
    logits = rng.choice([1, 10]) * rng.standard_normal((frames, classes))
    logits[np.arange(frames), rng.integers(classes, size=frames)] -= rng.choice([0, 0, np.inf])
    scores = as_kind(logits, kind).astype(
        [np.float16, ml_dtypes.bfloat16, np.float32, np.float64][seed % 4]
    )
    target = random_target(rng, int(frames * rng.uniform(0, 0.9)), classes, blank)
    target[rng.random(len(target)) < rng.choice([0, 0.3])] = WILDCARD
    how = {"blank": blank, "kind": kind}
    found = ctckit.align(scores, target, **how)
    assert_best(found, scores, target, **how)
    tight = ctckit.align(
        scores, target, memory_limit=least_workspace(ctckit.align, scores, target, **how), **how
    )
    assert pickle.dumps(tight) == pickle.dumps(found)


@pytest.mark.parametrize("seed", range(40))
def test_on_a_tie_labels_start_earliest(seed):
    rng = np.random.default_rng(seed)
    p, target = rng.integers(1, 4, (7, 3)), rng.integers(1, 3, 3).tolist()
    paths = [path for path in itertools.product(range(3), repeat=7) if collapse(path, 0) == target]

    def starts(path):
        return [t for t, c in enumerate(path) if c and (t == 0 or c != path[t - 1])]

    best = min(paths, key=lambda path: (-p[range(7), path].prod(), starts(path)))
    assert ctckit.align(p / 10, target, kind="probs").spans[:, 0].tolist() == starts(best)


@pytest.mark.parametrize("seed", range(30))
def test_kept_repeats_against_every_path(seed):
    rng = np.random.default_rng(seed)
    p, target = rng.integers(1, 4, (6, 3)), rng.integers(1, 3, rng.integers(7)).tolist()
    paths = [it for it in itertools.product(range(3), repeat=6) if list(filter(None, it)) == target]
    best = min(paths, key=lambda path: (-p[range(6), path].prod(), np.flatnonzero(path).tolist()))
    found = ctckit.align(p / 10, target, kind="probs", merge_repeats=False)
    assert found.path.tolist() == list(best)
    assert found.spans.tolist() == [[frame, frame + 1] for frame in np.flatnonzero(best)]
    assert found.score == pytest.approx(np.log(p[range(6), best] / 10).sum())


def test_kept_repeats_need_a_frame_a_label_and_a_wildcard_takes_more():
    assert ctckit.align(peaks([1, 1]), [1, 1, 1], merge_repeats=False).status is Status.INFEASIBLE
    found = ctckit.align(peaks([1, 1, 3, 3, 3, 2]), [1, 1, WILDCARD, 2], merge_repeats=False)
    assert found.spans.tolist() == [[0, 1], [1, 2], [2, 5], [5, 6]]


def peaks(path, classes=4):
    return 9 * np.eye(classes, dtype=np.float32)[path]


@pytest.mark.parametrize(
    ("path", "target", "spans"),
    [
        ([1, 0, 0, 3, 0, 3, 0, 2], [1, WILDCARD, 2], [[0, 1], [3, 6], [7, 8]]),
        ([0, 3, 3, 3, 2, 2, 2, 0, 0], [WILDCARD] * 3, [[1, 3], [3, 5], [5, 7]]),
        ([3, 3], [WILDCARD] * 2, [[0, 1], [1, 2]]),
        ([1, 0, 0, 0, 2], [1, WILDCARD, 2], [[0, 1], [1, 2], [4, 5]]),
    ],
)
def test_wildcards(path, target, spans):
    found = ctckit.align(peaks(path), target)
    assert (found.spans.tolist(), found.path.tolist()) == (spans, path)


def test_a_batch_is_its_items():
    scores, targets = random_batch(0, 5, 300, 7, 60)
    frames, labels = [300, 0, 0, 50, 299], [60, 0, 1, 60, 0]
    alone = [
        ctckit.align(s[:t], g[:n])
        for s, g, t, n in zip(scores, targets, frames, labels, strict=True)
    ]
    assert [a.status for a in alone] == [0, 0, 1, 1, 0]
    assert alone[1].score == 0
    for item in range(5):
        scores[item, frames[item] :], targets[item, labels[item] :] = np.nan, -100
    rows = [row[:n] for row, n in zip(targets, labels, strict=True)]
    for found in (
        ctckit.align(scores, targets, frames, labels, threads=1),
        ctckit.align(scores.swapaxes(0, 1).copy(), rows, frames, time_major=True, threads=3),
        ctckit.align(
            scores,
            np.concatenate(rows),
            frames,
            labels,
            memory_limit=least_workspace(ctckit.align, scores, rows, frames),
        ),
    ):
        assert list(map(pickle.dumps, found)) == list(map(pickle.dumps, alone))
    assert ctckit.align(scores[:0], []) == []


@pytest.mark.parametrize("label", [-1, -3, 0, 4])
def test_bad_labels(label):
    with pytest.raises(ValueError, match=f"item 0, position 1 is {label}"):
        ctckit.align(peaks([1, 2, 3]), [1, label])


def test_the_loss_takes_no_wildcard():
    with pytest.raises(ValueError, match="position 0 is -2"):
        ctckit.ctc_loss(peaks([1]), [WILDCARD])


def test_a_lattice_past_2_to_the_31_states():
    rng = np.random.default_rng(1)
    target = random_target(rng, 30_000, 8)
    scores = spelling(rng, target, 75_000, 8, 6)
    found = ctckit.align(scores, target, memory_limit=8 * 2**20)
    assert (found.path == scores.argmax(axis=1)).all()


@needs_data
@pytest.mark.parametrize("name", EMISSIONS)
def test_real_emissions(name):
    scores, about = emission(name)
    how = {"blank": about["blank"], "kind": about["kind"]}
    greedy = ctckit.greedy(scores, **how)
    assert ctckit.align(scores, greedy.labels, **how).score == pytest.approx(
        greedy.score, rel=1e-12
    )
    target = spell(about["text"] or about["greedy"], about)[:1000]
    for labels in (target, target[::-1]):
        assert_best(ctckit.align(scores[:5000], labels, **how), scores[:5000], labels, **how)


@needs_data
def test_torchaudio_vectors():
    known = vectors("torchaudio_forced_align")
    how = {"blank": known["blank"], "kind": "probs"}
    for case in known["cases"]:
        found = ctckit.align(known["probs"], case["targets"], **how)
        assert found.path.tolist() == case["path"]
        assert found.score == pytest.approx(sum(case["scores"]))
    too_long, has_blank = known["must_fail"]
    assert ctckit.align(known["probs"], too_long["targets"], **how).status is Status.INFEASIBLE
    with pytest.raises(ValueError, match="the blank"):
        ctckit.align(known["probs"], has_blank["targets"], **how)


@pytest.mark.parametrize("mask", [-1e9, -1e15, -1e18, -1e30, np.finfo(np.float32).min])
def test_crossing_a_mask_leaves_the_rest_right(mask):
    path = [0, 1, 0, 0, 2, 2, 0, 0, 3, 0]
    scores = peaks(path)
    scores[:, 1] = mask
    found = ctckit.align(scores, [1, 2, 3])
    assert (found.path.tolist(), found.score) == (path, pytest.approx(mask))
    scores[:, 1] = np.finfo(np.float32).min
    scores[3, 1] = mask / 4
    assert ctckit.align(scores, [1, 2, 3]).spans[0].tolist() == [3, 4]


def test_a_target_past_the_limit_is_refused_before_its_spans_are_allocated():
    with pytest.raises(ValueError, match="limit of 2147483647"):
        ctckit.align(np.zeros((2, 3)), np.broadcast_to(1, 2**50))
