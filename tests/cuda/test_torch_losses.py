"""ctckit.torch on CUDA tensors gives what it gives on the CPU, and never waits for the device."""

import pytest
import torch
from ctckit.torch import _autograd as _torch_autograd
from ctckit.torch import cross_entropy, ctc_loss
from on_device import ON_HOST, PosingTensor, cuda
from torch.testing import assert_close

needs_a_gpu = pytest.mark.skipif(ON_HOST, reason="needs a GPU")
each_reduction = pytest.mark.parametrize("reduction", ["none", "mean", "sum"])


@pytest.fixture(autouse=True)
def pose(monkeypatch):
    """A tensor that poses stops doing so inside the dispatcher, so take the eager route."""
    if ON_HOST:
        monkeypatch.setattr(_torch_autograd, "_is_plain", lambda tensor: True)


def batch(dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(3, 12, 6, generator=generator).to(dtype)
    targets = torch.randint(1, 6, (3, 4), generator=generator)
    return logits, targets, torch.tensor([12, 9, 10]), torch.tensor([3, 4, 0])


def ctc(logits, *rest, **options):
    return ctc_loss(logits.transpose(0, 1), *rest, kind="logits", **options)


def first_frames(logits, targets, *_, **options):
    return cross_entropy(logits[:, 0], targets[:, 0], ignore_index=5, **options)


each_loss = pytest.mark.parametrize("loss", [ctc, first_frames])


def step(loss, logits, *rest, **options):
    logits = logits.detach().requires_grad_()
    value = loss(logits, *rest, **options)
    scaled = (1.3 * value).sum()
    if isinstance(scaled, PosingTensor):  # Otherwise none would pose during the backward pass.
        scaled = scaled.as_subclass(torch.Tensor)
    scaled.backward()
    return value.detach(), logits.grad


def on_host(result):
    return [tensor.cpu() for tensor in result]


@each_loss
@each_reduction
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
@pytest.mark.parametrize("place", [cuda, torch.as_tensor], ids=["device", "host"])
def test_as_on_the_cpu(loss, reduction, dtype, place):
    logits, *rest = batch(dtype)
    result = step(loss, cuda(logits), *map(place, rest), reduction=reduction)
    assert result[0].is_cuda
    assert_close(on_host(result), list(step(loss, logits, *rest, reduction=reduction)))


def test_an_infinite_scale_leaves_padded_frames_at_0():
    logits, *rest = batch()
    grad = step(lambda *given: torch.inf * ctc(*given), cuda(logits), *rest)[1].cpu()
    assert torch.equal((grad == 0).all(2), torch.arange(12) >= rest[1][:, None])


def test_tuples_flat_targets_and_one_item():
    logits, targets, *_ = batch()
    for scores, *rest in (
        (logits.transpose(0, 1), targets.ravel(), (12, 9, 10), (4, 4, 4)),
        (logits[0], targets[0], (12,), (4,)),
    ):
        assert_close(
            on_host(step(ctc_loss, cuda(scores), *rest)), list(step(ctc_loss, scores, *rest))
        )


@each_loss
def test_a_bad_label_on_the_device_makes_its_item_nan(loss):
    logits, targets, *lengths = batch()
    targets[1, 0] = 6
    value, grad = on_host(step(loss, *map(cuda, (logits, targets, *lengths)), reduction="none"))
    assert value.isnan().tolist() == grad[:, 0, 0].isnan().tolist() == [False, True, False]
    with pytest.raises(ValueError, match=" is 6"):
        loss(cuda(logits), targets, *lengths)


@needs_a_gpu
@each_loss
@each_reduction
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
def test_nothing_waits_for_the_device(loss, reduction):
    logits, *rest = batch()
    calls = [(cuda(logits), *map(place, rest)) for place in (cuda, torch.as_tensor)]
    torch.cuda.set_sync_debug_mode("error")
    try:
        results = [step(loss, *arguments, reduction=reduction) for arguments in calls]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert_close(*results)


@needs_a_gpu
@each_loss
def test_a_side_stream_and_a_graph(loss):
    logits, *rest = map(cuda, batch())
    expected = step(loss, 2 * logits, *rest)
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**8)  # Work on any other stream would come too early.
        on_the_side = step(loss, 2 * logits, *rest)
    stream.synchronize()
    assert_close(on_the_side, expected, rtol=0, atol=0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = step(loss, logits, *rest)
    logits *= 2
    graph.replay()
    assert_close(captured, expected, rtol=0, atol=0)


@needs_a_gpu
@each_loss
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_compiled_and_under_autocast(loss):
    arguments = list(map(cuda, batch(torch.float16)))
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    with torch.autocast("cuda"):
        result = step(compiled, *arguments)
    assert_close(result, step(loss, *arguments))


def test_a_mean_in_a_graph_refuses_lengths_on_the_host(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    logits, *rest = batch()
    with pytest.raises(ValueError, match="needs target_lengths on the device"):
        ctc(cuda(logits), *rest)
