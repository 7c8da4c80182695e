"""`merge_repeats=False` and `delay_penalty`."""

import ctckit
import numpy as np
import pytest
from inputs import as_kind, least_workspace, same_bits
from misleading import CASES
from reference import by_enumeration, log_probabilities
from reference_options import in_log_space

pytestmark = pytest.mark.cpu_only

OPTIONS = [
    {"merge_repeats": False},
    {"delay_penalty": 0.3},
    {"merge_repeats": False, "delay_penalty": -1.7},
]


def check(scores, target, options, reference=in_log_space, kind="logits"):
    loss, posteriors = reference(scores, target, kind=kind, **options)
    result = ctckit.ctc_loss(scores, target, kind=kind, softmax_grad=True, threads=1, **options)
    if loss == np.inf:
        assert result.status == ctckit.Status.INFEASIBLE
        return result
    exact = scores.dtype == np.float64
    bound = 1e-9 * max(1, abs(loss)) if exact else 1e-6 * abs(loss) + 1e-7 * len(scores)
    assert abs(result.loss - loss) <= bound
    p = np.exp(log_probabilities(scores, kind))
    assert np.abs(p - result.grad - posteriors).max() <= (1e-9 if exact else 2e-5)
    assert ctckit.ctc_loss(scores, target, kind=kind, grad=False, **options).loss == result.loss
    return result


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_by_enumeration(kind, options):
    rng = np.random.default_rng(0)
    for frames, target in (1, [1]), (3, []), (3, [2, 2, 2]), (2, [1, 2, 1]), (6, [1, 1, 2]):
        scores = as_kind(rng.standard_normal((frames, 3)), kind)
        for dtype in "f4", "f8":
            check(scores.astype(dtype), target, options, by_enumeration, kind)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_two_references_agree(options):
    scores, target = np.random.default_rng(0).standard_normal((7, 3)), [2, 1, 1]
    for a, b in zip(
        *(it(scores, target, **options) for it in (by_enumeration, in_log_space)), strict=True
    ):
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-12)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_lengths_around_the_edges_of_groups(dtype, options):
    rng = np.random.default_rng(0)
    for frames in 8, 9, 16, 17, 33, 100:
        for labels in 1, frames // 3, frames // 2:
            scores = 3 * rng.standard_normal((frames, 4))
            check(scores.astype(dtype), rng.integers(1, 4, labels), options)


def test_repeats_that_are_kept_need_no_blank_between_them():
    scores, target = np.random.default_rng(0).standard_normal((40, 3)), [1] * 40
    expected = -log_probabilities(scores, "logits")[:, 1].sum()
    assert ctckit.ctc_loss(scores, target, merge_repeats=False).loss == pytest.approx(expected)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_finite_differences(options):
    rng = np.random.default_rng(0)
    scores, direction = rng.standard_normal((2, 30, 5))
    target = rng.integers(1, 5, 9)
    up, down = (ctckit.ctc_loss(scores + h * direction, target, **options) for h in (1e-5, -1e-5))
    slope = (ctckit.ctc_loss(scores, target, **options).grad * direction).sum()
    assert (up.loss - down.loss) / 2e-5 == pytest.approx(slope, abs=1e-7)


def test_each_item_has_its_own_middle():
    scores, targets = np.random.default_rng(0).standard_normal((2, 30, 5)), [[1, 2], [3, 3, 4]]
    batch = ctckit.ctc_loss(scores, targets, [11, 30], delay_penalty=0.5)
    assert batch.loss[0] == ctckit.ctc_loss(scores[0, :11], targets[0], delay_penalty=0.5).loss


@pytest.mark.parametrize("penalty", [0.01, 2.0], ids=["in float32", "past float32"])
def test_twenty_thousand_frames_with_every_plan(penalty):
    rng = np.random.default_rng(0)
    scores, target = rng.standard_normal((20_000, 8), np.float32), rng.integers(1, 8, 100)
    result = check(scores, target, {"delay_penalty": penalty})
    assert result.loss < ctckit.ctc_loss(scores, target).loss
    for constraints in {"parallel": {"time": 2, "label": 2}}, {"reduced_classes": False}:
        problem = {"threads": 4, "constraints": constraints}
        for limit in None, least_workspace(ctckit.plan_ctc_loss, 1, 20_000, 100, 8, **problem):
            plan = ctckit.plan_ctc_loss(1, 20_000, 100, 8, memory_limit=limit, **problem)
            other = ctckit.ctc_loss(scores, target, plan=plan, delay_penalty=penalty)
            assert same_bits(other, result)


def test_float16_partials_hold_a_large_bonus():
    scores = np.random.default_rng(0).standard_normal((2000, 4), np.float32)
    plan = ctckit.plan_ctc_loss(1, 2000, 1, 4, partials="float16")
    for penalty in 20, -20, 400:
        found = ctckit.ctc_loss(scores, [2], plan=plan, delay_penalty=penalty)
        expected = ctckit.ctc_loss(scores, [2], delay_penalty=penalty)
        assert np.abs(found.grad - expected.grad).max() <= 2e-3


@pytest.mark.parametrize("options", OPTIONS[:2], ids=str)
@pytest.mark.parametrize("name", ["a matching text", "a few words missing", "a false start"])
def test_trained_scores(name, options):
    check(*CASES[name](np.random.default_rng(0), 150), options)


def test_a_wide_beams_scores_are_minus_the_losses():
    scores = np.random.default_rng(0).standard_normal((5, 3))
    for found in ctckit.beam_search(scores, beam_width=100, top_paths=63, merge_repeats=False):
        loss = ctckit.ctc_loss(scores, found.labels, merge_repeats=False).loss
        assert found.score == pytest.approx(-loss, abs=1e-9)


@pytest.mark.parametrize("penalty", [np.nan, np.inf, -1e10])
def test_a_bad_penalty(penalty):
    with pytest.raises(ValueError, match="delay_penalty is"):
        ctckit.ctc_loss(np.zeros((4, 3)), [1], delay_penalty=penalty)
    with pytest.raises(TypeError, match="delay_penalty is"):
        ctckit.ctc_loss(np.zeros((4, 3)), [1], delay_penalty=str(penalty))
