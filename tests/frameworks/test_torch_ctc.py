"""ctckit.torch.ctc_loss beside its namesake: forms, values, derivatives and errors."""

import copy
import pickle
import tracemalloc

import ctckit
import pytest
import torch
from ctckit.torch import CTCLoss, ctc_loss
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch_inputs import batch, with_gradient

REDUCTIONS = ["none", "mean", "sum"]


def assert_as_pytorch(logits, *arguments, **options):
    """Compare by the logits: PyTorch's gradient is right only through a log_softmax."""
    expected = with_gradient(
        lambda x: functional.ctc_loss(x.log_softmax(-1), *arguments, **options), logits
    )
    for loss in (
        lambda x: ctc_loss(x.log_softmax(-1), *arguments, **options),
        lambda x: ctc_loss(x, *arguments, **options, kind="logits"),
        lambda x: ctc_loss(x.softmax(-1), *arguments, **options, kind="probs"),
        lambda x: CTCLoss(**options, kind="logits")(x, *arguments),
    ):
        assert_close(with_gradient(loss, logits), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("form", ["padded", "flat", "int32", "tuples", "lists", "columns", "mixed"])
def test_calling_forms(form, reduction):
    logits, targets, frames, labels = batch()
    flat = torch.cat([row[:n] for row, n in zip(targets, labels, strict=True)])
    arguments = {
        "padded": (targets, frames, labels),
        "flat": (flat, frames, labels),
        "int32": (flat.int(), frames.int(), labels.int()),
        "tuples": (targets, tuple(frames.tolist()), tuple(labels.tolist())),
        "lists": (flat, frames.tolist(), labels.tolist()),
        "columns": (targets, frames[:, None], labels[:, None]),
        "mixed": (targets, list(frames), list(labels)),
    }[form]
    if form == "columns" and reduction == "mean":  # PyTorch broadcasts these to [B,B].
        assert ctc_loss(logits, *arguments) == ctc_loss(logits, targets, frames, labels)
    else:
        assert_as_pytorch(logits, *arguments, reduction=reduction)


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_one_item_has_no_batch_axis(reduction):
    logits, targets, frames, labels = batch()
    target = targets[0, : labels[0]]
    assert_as_pytorch(logits[:, 0], target, frames[0], labels[0], reduction=reduction)
    assert_as_pytorch(logits[:, 0], target[None], (12,), (len(target),), reduction=reduction)


def test_another_blank_and_empty_targets():
    logits, targets, frames, labels = batch()
    assert_as_pytorch(logits, targets - 1, frames, labels, blank=5)
    assert ctc_loss(logits, targets - 1, frames, labels, -1) == ctc_loss(
        logits, targets - 1, frames, labels, 5
    )
    assert_as_pytorch(logits, targets[:, :0], frames, labels * 0)
    assert_as_pytorch(logits, targets[0, :0], frames, labels * 0)


def test_an_empty_batch_and_no_frames():
    nothing = torch.zeros(0, dtype=torch.long)
    loss, grad = with_gradient(
        lambda x: ctc_loss(x, nothing, (), (), reduction="none"), torch.zeros(5, 0, 3)
    )
    assert (loss.shape, grad.shape) == ((0,), (5, 0, 3))
    loss, grad = with_gradient(lambda x: ctc_loss(x, nothing, (0,), (0,)), torch.zeros(0, 1, 3))
    assert (loss, grad.shape) == (0, (0, 1, 3))


@pytest.mark.parametrize("zero_infinity", [False, True])
def test_an_infeasible_item_has_no_gradient_and_leaves_the_others(zero_infinity):
    logits, targets, frames, labels = batch()
    options = {"reduction": "none", "zero_infinity": zero_infinity, "kind": "logits"}

    def loss(x):
        return ctc_loss(x, targets, frames, labels, **options)

    expected, expected_grad = with_gradient(loss, logits)
    targets[1, :2], labels[1], frames[1] = 1, 2, 2
    expected[1], expected_grad[:, 1] = 0 if zero_infinity else torch.inf, 0
    assert_close(with_gradient(loss, logits), (expected, expected_grad), rtol=0, atol=0)
    assert_as_pytorch(logits, targets, frames, labels, zero_infinity=True)


@pytest.mark.parametrize("zero_infinity", [False, True])
def test_an_infeasible_item_has_no_gradient_under_a_focal_weight(zero_infinity):
    logits, targets, frames, labels = batch()
    frames[1] = 2

    def focal(x, ctc, zero_infinity):
        loss = ctc(x.log_softmax(2), targets, frames, labels, 0, "none", zero_infinity)
        return (1 - (-loss).exp()).sqrt() * loss

    grad = with_gradient(lambda x: focal(x, ctc_loss, zero_infinity), logits)[1]
    assert_close(grad, with_gradient(lambda x: focal(x, functional.ctc_loss, True), logits)[1])


@pytest.mark.parametrize("scale", [torch.inf, torch.nan])
@pytest.mark.parametrize("route", ["eager", "batch first", "compiled"])
def test_a_scale_that_overflowed_leaves_padded_frames_at_0(route, scale):
    logits, *rest = batch()
    log_probs = logits.log_softmax(2)
    if route == "batch first":
        log_probs = log_probs.transpose(0, 1).contiguous().transpose(0, 1)

    def gradient(ctc):
        leaf = log_probs.detach().requires_grad_()
        ctc(leaf, *rest, reduction="none").backward(torch.tensor([1, scale, 1, 1]).double())
        return leaf.grad

    ours = gradient(
        torch.compile(ctc_loss, backend="aot_eager") if route == "compiled" else ctc_loss
    )
    assert not ours[9:, 1].any()
    assert torch.equal(ours.isfinite(), gradient(functional.ctc_loss).isfinite())


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad])
def test_calling_the_node_gives_what_pytorchs_gives(time_major, mode):
    """ESPnet does this to find the items whose gradient is NaN, and then goes on."""
    logits, targets, frames, labels = batch()
    frames[1] = 2
    log_probs = logits.log_softmax(2)
    if not time_major:
        log_probs = log_probs.transpose(0, 1).contiguous().transpose(0, 1)
    arguments = log_probs.requires_grad_(), targets, frames, labels
    ours, theirs = (ctc(*arguments, reduction="none") for ctc in (ctc_loss, functional.ctc_loss))
    for scale in torch.ones_like(ours), torch.arange(4.0).double():
        with mode():
            assert_close(ours.grad_fn(scale), theirs.grad_fn(scale), equal_nan=True)
    assert ours.grad_fn(scale).sum([0, 2]).isfinite().tolist() == [True, False, True, True]
    again = ctc_loss(*arguments, reduction="none")
    assert_close(*(torch.autograd.grad(it, log_probs, scale) for it in (ours, again)))


def test_lengths_on_a_gpu_reach_scores_on_the_host_before_they_are_read():
    class Spy(torch.Tensor):
        def to(self, *arguments, non_blocking=False):
            assert not non_blocking
            copies.append(self)
            return super().to(*arguments)

    copies = []
    logits, targets, frames, labels = batch()
    ctc_loss(logits, targets, frames, labels.as_subclass(Spy))
    assert len(copies) == 1


def test_padding_is_never_read():
    logits, targets, frames, labels = batch()
    dirty = logits.masked_fill((torch.arange(12)[:, None] >= frames)[..., None], torch.nan)
    ignored = targets.masked_fill(torch.arange(4) >= labels[:, None], -100)
    assert_close(
        with_gradient(lambda x: ctc_loss(x, ignored, frames, labels), dirty),
        with_gradient(lambda x: ctc_loss(x, targets, frames, labels), logits),
        rtol=0,
        atol=0,
    )


@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("time_major", [False, True])
def test_gradcheck_on_scores_that_are_not_normalised(kind, time_major):
    logits, *rest = batch()
    scores = logits.exp() if kind == "probs" else logits
    scores = scores if time_major else scores.transpose(0, 1).contiguous().transpose(0, 1)
    assert torch.autograd.gradcheck(
        lambda x: ctc_loss(x, *rest, reduction="none", kind=kind),
        scores.requires_grad_(),
        check_batched_grad=True,
    )


def test_a_retained_graph_gives_the_same_gradient_again():
    logits, *rest = batch()
    loss = 3 * ctc_loss(logits.requires_grad_(), *rest)
    first, second, last = (
        torch.autograd.grad(loss, logits, retain_graph=retain)[0].clone()
        for retain in (True, True, False)
    )
    assert torch.equal(first, second)
    assert torch.equal(first, last)


def test_the_loss_may_be_changed_in_place():
    logits, *rest = batch()
    weights = torch.tensor([1.0, 0, 2, 3])
    assert_close(
        with_gradient(lambda x: ctc_loss(x, *rest, reduction="none").mul_(weights), logits),
        with_gradient(lambda x: ctc_loss(x, *rest, reduction="none") * weights, logits),
    )


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing(reentrant):
    logits, *rest = batch()
    expected = with_gradient(lambda x: ctc_loss(x, *rest), logits)[1]
    checkpoint(ctc_loss, logits.requires_grad_(), *rest, use_reentrant=reentrant).backward()
    assert torch.equal(logits.grad, expected)


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_function_transforms():
    logits, targets, frames, labels = batch()

    def loss(x, reduction="sum"):
        return ctc_loss(x, targets, frames, labels, reduction=reduction)

    (expected,) = torch.autograd.grad(loss(logits.requires_grad_()), logits)
    logits = logits.detach()
    assert_close(torch.func.grad(loss)(logits), expected)
    each = torch.func.vmap(
        torch.func.grad(lambda *item: ctc_loss(*item, reduction="sum")), (1, 0, 0, 0), 1
    )
    assert_close(each(logits, targets, frames, labels), expected)
    assert_close(with_gradient(lambda x: torch.func.vmap(loss)(x[None]), logits)[1], expected)
    assert_close(torch.compile(torch.func.grad(loss), backend="aot_eager")(logits), expected)
    assert_close(torch.func.jacrev(loss)(logits, "none").sum(0), expected)
    rows = torch.autograd.functional.jacobian(lambda x: loss(x, "none"), logits, vectorize=True)
    assert_close(rows.sum(0), expected)


def test_an_exported_module_has_a_gradient():
    logits, *rest = batch()
    exported = torch.export.export(CTCLoss(), (logits, *rest)).module()
    assert_close(*(with_gradient(lambda x, f=f: f(x, *rest), logits) for f in (exported, ctc_loss)))


@pytest.mark.filterwarnings("ignore:`torch.jit.trace", "ignore::torch.jit.TracerWarning")
def test_a_traced_module_has_a_gradient():
    logits, *rest = batch()
    traced = torch.jit.trace(CTCLoss(), (logits.requires_grad_(), *rest))
    assert_close(*(with_gradient(lambda x, f=f: f(x, *rest), logits) for f in (traced, ctc_loss)))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_16_bits_are_computed_in_float32_and_rounded_last(dtype):
    logits, *rest = batch()
    scores = logits.to(dtype)
    loss, grad = with_gradient(lambda x: ctc_loss(x, *rest, kind="logits"), scores)
    wide, wide_grad = with_gradient(lambda x: ctc_loss(x, *rest, kind="logits"), scores.float())
    assert_close((loss, grad), (wide, wide_grad.to(dtype)), rtol=0, atol=0)


def peak_of_numpy(call):
    """Return the most bytes that NumPy held, which allocates our copies and gradients."""
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_no_copy_and_no_gradient_that_is_not_needed():
    leaf = torch.randn(4, 100, 1000, requires_grad=True)
    rest = torch.ones(4, 1, dtype=torch.long), (100,) * 4, (1,) * 4

    def loss(scores=leaf):
        return ctc_loss(scores.transpose(0, 1), *rest)

    assert peak_of_numpy(lambda: loss(leaf.detach())) < 0.1 * leaf.nbytes
    assert peak_of_numpy(torch.no_grad()(loss)) < 0.1 * leaf.nbytes
    assert peak_of_numpy(torch.inference_mode()(loss)) < 0.1 * leaf.nbytes
    assert leaf.nbytes < peak_of_numpy(loss) < 1.1 * leaf.nbytes
    assert torch.autograd.grad(loss(), leaf)[0].is_contiguous()


def test_classes_that_are_not_packed():
    logits, *rest = batch()
    assert_as_pytorch(logits.permute(1, 2, 0).contiguous().permute(2, 0, 1), *rest)


@pytest.mark.parametrize("label", [6, -1, 2**32 + 1, 0])
def test_a_bad_label_is_refused(label):
    logits, targets, *lengths = batch()
    targets[1, 2] = label
    with pytest.raises(ValueError, match=f"item 1, position 2 is {label},"):
        ctc_loss(logits, targets, *lengths)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"targets": torch.full((4, 4), 1.5)}, TypeError, "targets has type float32"),
        ({"targets": [[1]] * 4}, TypeError, "targets is a list"),
        ({"log_probs": torch.ones(12, 4, 6).long()}, TypeError, "log_probs has type torch.int64"),
        ({"log_probs": torch.ones(6)}, ValueError, r"log_probs has the shape \(6,\)"),
        ({"input_lengths": (12, 13, 1, 1)}, ValueError, "input_lengths: item 1 has the length 13"),
        ({"input_lengths": (12.0,) * 4}, TypeError, "input_lengths has type float32"),
        ({"input_lengths": None}, TypeError, "input_lengths is a NoneType"),
        ({"target_lengths": (1, 1)}, ValueError, "target_lengths has 2 entries for 4 items"),
        ({"blank": 6}, ValueError, "blank is 6"),
        ({"reduction": "max"}, ValueError, "reduction is 'max'"),
        ({"kind": "softmax"}, ValueError, "kind is 'softmax'"),
        ({"weight": 1}, TypeError, "weight"),
    ],
)
def test_bad_arguments_are_named(change, error, message):
    names = "log_probs", "targets", "input_lengths", "target_lengths"
    with pytest.raises(error, match=message):
        ctc_loss(**dict(zip(names, batch(), strict=True)) | change)


def test_the_module_is_pytorchs_and_can_be_stored():
    module = CTCLoss(0, "sum", True, kind="logits")
    assert isinstance(module, torch.nn.CTCLoss)
    logits, *rest = batch()
    expected = ctckit.ctc_loss(logits, *rest, time_major=True).loss.sum()
    for restored in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert restored(logits, *rest).item() == pytest.approx(expected, rel=1e-14)
