"""Skipping states changes no result, whatever would mislead it."""

import re

import ctckit
import numpy as np
import pytest
from inputs import as_kind, clips, emission, least_workspace, needs_data, same_bits
from misleading import CASES, with_errors
from reference import assert_right, loss_and_posteriors

pytestmark = pytest.mark.cpu_only


def check(scores, target, blank=0, kind="logits"):
    options = {"blank": blank, "kind": kind}
    result = ctckit.ctc_loss(scores, target, softmax_grad=True, threads=1, **options)
    assert_right(result.loss, result.grad, scores, target, blank, kind)
    assert ctckit.ctc_loss(scores, target, grad=False, **options).loss == result.loss

    shape = 1, len(scores), len(target), scores.shape[1]
    constraints = {"parallel": {"time": 2, "label": 2}, "reduced_classes": False}
    problem = {"dtype": scores.dtype, "kind": kind, "threads": 4, "constraints": constraints}
    for limit in None, least_workspace(ctckit.plan_ctc_loss, *shape, **problem):
        plan = ctckit.plan_ctc_loss(*shape, memory_limit=limit, **problem)
        copy = scores.copy()
        other = ctckit.ctc_loss(copy, target, softmax_grad=True, plan=plan, out=copy, **options)
        assert same_bits(other, result)


@pytest.mark.parametrize(
    ("kind", "dtype"), [("logits", "f4"), ("log_probs", "f8"), ("probs", "f4")]
)
@pytest.mark.parametrize("name", CASES)
def test_misleading_input(name, kind, dtype):
    logits, target = CASES[name](np.random.default_rng(len(kind)), 150)
    check(as_kind(logits.astype(dtype), kind), target, kind=kind)


def test_a_false_start_of_thousands_of_frames():
    check(*CASES["a false start"](np.random.default_rng(0), 700))


def test_a_wider_beam_finds_the_path_again():
    """The target is long enough for a second beam to be worth trying."""
    logits, target = CASES["a matching text"](np.random.default_rng(0), 3000)
    target = np.delete(target, range(300, 340))
    constraints = {"parallel": {"label": 2}}
    plan = ctckit.plan_ctc_loss(1, len(logits), len(target), 20, threads=2, constraints=constraints)
    result = ctckit.ctc_loss(logits, target, threads=1)
    assert same_bits(ctckit.ctc_loss(logits, target, plan=plan), result)
    # Flat frames at the start turn skipping off, and leave the posteriors far from them.
    whole = np.concatenate([np.zeros((16, 20), np.float32), logits])
    expected = ctckit.ctc_loss(whole, target)
    np.testing.assert_allclose(result.grad[500:], expected.grad[516:], rtol=0, atol=2e-5)


@pytest.mark.parametrize("offset", [-30, 30])
@pytest.mark.parametrize("name", ["a matching text", "a few words missing", "a false start"])
def test_log_probabilities_that_are_not_normalised(name, offset):
    rng = np.random.default_rng(0)
    logits, target = CASES[name](rng, 300)
    scores = logits + (offset * rng.random((len(logits), 1))).astype(np.float32)
    loss, posteriors = loss_and_posteriors(scores, target, kind="log_probs")
    result = ctckit.ctc_loss(scores, target, kind="log_probs")
    assert abs(result.loss - loss) <= 1e-6 * abs(loss) + 1e-7 * len(scores)
    assert np.abs(result.grad + posteriors).max() <= 2e-5


def test_the_derivative_by_a_tiny_probability():
    """It is gamma / p, so a state whose posterior is negligible still counts."""
    rng = np.random.default_rng(0)
    logits, target = CASES["a few words missing"](rng, 150)
    p = as_kind(3 * logits, "probs")
    expected = -loss_and_posteriors(p, target, kind="probs")[1]
    found = ctckit.ctc_loss(p, target, kind="probs").grad * p.astype(np.float64)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-33)


@pytest.mark.parametrize("mask", [-np.inf, -1e9])
def test_a_mask_that_blocks_the_narrow_path(mask):
    logits, target = CASES["a matching text"](np.random.default_rng(0), 150)
    logits[200:300, 1:] = mask
    check(logits, target)
    logits[:, target[100]] = mask
    check(logits, target)


@needs_data
@pytest.mark.parametrize("missing", [0, 10, 150])
def test_speech(missing):
    tokens, scores, texts = clips()
    text = "|".join(re.findall("[A-Z']+", " ".join(texts[:6]).upper()))
    target = np.delete([tokens.index(letter) for letter in text], range(100, 100 + missing))
    check(np.concatenate(scores[:6]), target)


@needs_data
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_a_nanopore_read_with_errors_in_its_target(rate):
    scores = emission("nanopore_poreover_read1")[0][:8000]
    called = ctckit.greedy(scores, blank=4).labels
    check(scores, with_errors(np.random.default_rng(0), called, 5, rate, blank=4), blank=4)
