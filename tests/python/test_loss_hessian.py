"""The product of the loss's Hessian with a direction."""

import itertools

import ctckit
import numpy as np
import pytest
from ctckit._interop.arguments import kind_code
from ctckit._ops.hessian import hessian_product
from inputs import as_kind

pytestmark = pytest.mark.cpu_only


def product(scores, direction, target, kind="logits", merge_repeats=True, delay_penalty=0.0):
    options = {"keep_repeats": not merge_repeats, "delay_penalty": delay_penalty}
    options["kind"] = kind_code(kind)
    return hessian_product(scores[None], direction[None], [target], None, None, options=options)[0]


@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("options", [{}, {"merge_repeats": False}, {"delay_penalty": 0.2}], ids=str)
def test_differences_of_the_gradient(kind, options):
    rng = np.random.default_rng(0)
    for frames, classes, labels in (1, 2, 1), (5, 3, 0), (17, 3, 7), (40, 200, 16), (700, 6, 90):
        scores = as_kind(rng.standard_normal((frames, classes)), kind)
        direction = rng.standard_normal(scores.shape) * (scores if kind == "probs" else 1)
        target = rng.integers(1, classes, labels)
        up, down = (
            ctckit.ctc_loss(scores + step * direction, target, kind=kind, **options).grad
            for step in (1e-5, -1e-5)
        )
        found = product(scores, direction, target, kind, **options)
        np.testing.assert_allclose(found, (up - down) / 2e-5, rtol=1e-6, atol=1e-7)


def test_tiny_probabilities_by_enumeration():
    """The total is linear in each frame, so its derivatives are sums over paths too."""
    rng = np.random.default_rng(0)
    p, v = rng.random((2, 4, 3))
    p[1, 1] = p[2, 0] = 1e-40
    total, first, change = 0, np.zeros_like(p), np.zeros_like(p)
    for path in itertools.product(range(3), repeat=4):
        if [c for c, _ in itertools.groupby(path) if c] == [1, 2]:
            factors, moves = p[range(4), path], v[range(4), path]
            total += factors.prod()
            for t in range(4):
                first[t, path[t]] += np.delete(factors, t).prod()
                for u in set(range(4)) - {t}:
                    change[t, path[t]] += np.delete(factors, [t, u]).prod() * moves[u]
    expected = first * (first * v).sum() / total**2 - change / total
    np.testing.assert_allclose(product(p, v, [1, 2], "probs"), expected, rtol=1e-11)


def test_it_is_symmetric_on_long_input():
    rng = np.random.default_rng(0)
    scores, (u, v) = rng.standard_normal((20_000, 5), "f4"), rng.standard_normal((2, 20_000, 5))
    target = rng.integers(1, 5, 60)
    one, other = (product(scores, u, target) * v).sum(), (product(scores, v, target) * u).sum()
    assert one == pytest.approx(other, rel=1e-9)


def test_padding_forbidden_classes_and_failed_items():
    scores, direction = np.random.default_rng(0).standard_normal((2, 4, 9, 4))
    scores[0, 6:] = direction[0, 6:] = direction[1, 2, 1] = scores[3, 0, 3] = np.nan
    scores[1, 2, 1] = scores[2, :, 2] = -np.inf
    found = hessian_product(
        scores, direction, [[1, 2]] * 4, [6, 9, 9, 8], None, options={}, threads=2
    )
    assert np.array_equal(found[0, :6], product(scores[0, :6], direction[0, :6], [1, 2]))
    assert np.isfinite(found[1]).all()
    assert np.isnan(found[3, :8]).all()
    for zeros in found[0, 6:], found[1, 2, 1], found[2], found[3, 8]:
        assert not zeros.any()


def test_bad_arguments():
    scores = np.zeros((1, 4, 3))
    with pytest.raises(ValueError, match="direction"):
        hessian_product(scores, scores[:, :3], [[1]], None, None, options={})
    with pytest.raises(ValueError, match="softmax_grad"):
        hessian_product(scores, scores, [[1]], None, None, options={"softmax_grad": True})
