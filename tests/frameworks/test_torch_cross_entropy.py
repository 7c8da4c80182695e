"""ctckit.torch.cross_entropy beside its namesake."""

from functools import partial

import pytest
import torch
import torch.autograd.forward_ad as forward_ad
from ctckit.torch import cross_entropy
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch_inputs import rows, with_gradient

each_reduction = pytest.mark.parametrize("reduction", ["none", "mean", "sum"])


def assert_as_pytorch(logits, target, **options):
    ours, theirs = (
        with_gradient(partial(loss, target=target, **options), logits)
        for loss in (cross_entropy, functional.cross_entropy)
    )
    assert_close(ours, theirs, equal_nan=True)


@each_reduction
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_forms(reduction, dtype):
    logits, target = rows(dtype)
    check = partial(assert_as_pytorch, reduction=reduction)
    check(logits, target)
    check(logits, target.clamp_min(0), ignore_index=2)
    check(logits, target.clamp_min(0).byte())
    check(logits.t().contiguous().t(), target)
    check(logits[0], target[0])
    check(logits, torch.full((7,), -100))
    check(logits[:0], target[:0])


def test_a_mean_does_not_count_minus_one_in_uint32():
    logits, target = rows()
    target = target.clamp_min(-1)
    ours = partial(cross_entropy, target=target.to(torch.uint32), ignore_index=-1)
    theirs = partial(functional.cross_entropy, target=target, ignore_index=-1)
    assert_close(with_gradient(ours, logits), with_gradient(theirs, logits))


@each_reduction
def test_gradcheck(reduction):
    logits, target = rows()
    loss = partial(cross_entropy, target=target, reduction=reduction)
    assert torch.autograd.gradcheck(loss, logits.requires_grad_())
    assert_close(
        torch.func.grad(lambda x: loss(x).sum())(logits),
        torch.autograd.grad(loss(logits).sum(), logits)[0],
    )


@each_reduction
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_16_bits_are_computed_in_float32_and_rounded_last(reduction, dtype):
    logits, target = rows(dtype)

    def loss(x):
        return 1.3 * cross_entropy(x, target, reduction=reduction)

    wide, wide_grad = with_gradient(loss, logits.float())
    assert_close(with_gradient(loss, logits), (wide, wide_grad.to(dtype)), rtol=0, atol=0)


@pytest.mark.parametrize("scale", [0, torch.inf, torch.nan])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_any_scale_is_passed_on(scale, dtype):
    logits, target = rows(dtype)
    grad = with_gradient(lambda x: scale * cross_entropy(x, target), logits)[1]
    assert not grad[2].any()
    assert not (grad[target >= 0].isfinite() if scale else grad).any()


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("scale", [1, 0.3])
@pytest.mark.parametrize("shape", [(1, 1), (255, 10), (37, 1000)])
def test_the_short_way_gives_the_operators_bits(shape, scale, reduction):
    logits = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    target = torch.arange(shape[0]) % shape[1]
    short = partial(cross_entropy, target=target, ignore_index=3, reduction=reduction)
    assert "Small" in short(logits.requires_grad_()).grad_fn.name()
    assert_close(
        with_gradient(lambda x: scale * short(x), logits),
        with_gradient(
            lambda x: scale * torch.ops.ctckit.cross_entropy(x, target, 3, reduction)[0], logits
        ),
        rtol=0,
        atol=0,
    )


def test_a_small_batch_under_autograds_other_uses():
    logits, target = rows(torch.float32)
    loss = partial(cross_entropy, target=target)
    expected = with_gradient(partial(functional.cross_entropy, target=target), logits)[1]
    value = loss(logits.requires_grad_())
    for _ in range(2):
        assert_close(torch.autograd.grad(value, logits, retain_graph=True)[0].mul_(2), 2 * expected)
    assert_close(value.grad_fn(torch.ones(())), expected)
    assert_close(torch.autograd.functional.jacobian(loss, logits, vectorize=True), expected)
    recomputed = partial(checkpoint, loss, use_reentrant=False)
    assert_close(with_gradient(lambda x: 2 * recomputed(x), logits)[1], 2 * expected)
    assert_close(loss(torch._neg_view(-logits)), value)
    value = loss(logits)
    target[0] = 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        value.backward()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_other_derivatives_are_errors(dtype):
    logits, target = rows(dtype)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode"):
        cross_entropy(forward_ad.make_dual(logits, logits), target)
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.autograd.functional.hessian(partial(cross_entropy, target=target), logits)
    with pytest.raises(NotImplementedError, match="forward mode"):
        torch.func.jvp(partial(cross_entropy, target=target), (logits,), (logits,))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"target": torch.ones(7, 5) / 5}, TypeError, "target has type torch.float32"),
        ({"target": torch.tensor([0, 5, 0, 0, 0, 0, 0])}, ValueError, "row 1 is 5"),
        ({"target": torch.zeros(6).long()}, ValueError, r"shape \(6,\)"),
        ({"input": torch.ones(7, 5, 2)}, ValueError, r"input has the shape \(7, 5, 2\)"),
        ({"weight": torch.ones(5)}, TypeError, "weight"),
        ({"label_smoothing": 0.1}, TypeError, "label_smoothing"),
        ({"reduction": "max"}, ValueError, "reduction is 'max'"),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_bad_arguments_are_named(change, error, message, dtype):
    with pytest.raises(error, match=message):
        cross_entropy(**dict(zip(("input", "target"), rows(dtype), strict=True)) | change)
