"""The losses inside PyTorch's machinery: compilers, mixed precision, threads and processes."""

import time
from functools import partial

import pytest
import torch
from ctckit import _core
from ctckit.torch import CTCLoss, cross_entropy, ctc_loss
from torch.testing import assert_close
from torch_inputs import batch, rows, with_gradient


def losses(dtype):
    """Return each loss as a function of its scores alone, with those scores."""
    logits, *rest = batch()
    row_logits, target = rows(dtype)
    return {
        "ctc": (lambda x: ctc_loss(x, *rest, kind="logits"), logits.to(dtype)),
        "cross entropy": (partial(cross_entropy, target=target), row_logits),
    }


each_loss = pytest.mark.parametrize("name", ["ctc", "cross entropy"])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_opcheck(dtype):
    operators, check = torch.ops.ctckit, torch.library.opcheck
    logits, *rest = batch(dtype)
    by_item = logits.transpose(0, 1)
    check(operators.ctc_loss, (by_item, *rest, 0, "log_probs", False, True, False))
    check(operators.ctc_loss, (logits.requires_grad_(), *rest, 0, "logits", True, False, True))
    logits, target = rows(dtype)
    for reduction in ("none", "mean"):
        scale = torch.ones(7 if reduction == "none" else ())
        check(operators.cross_entropy_backward, (logits, target, -100, scale))
        check(operators.cross_entropy, (logits.clone().requires_grad_(), target, -100, reduction))


@pytest.mark.parametrize(
    ("backend", "form"), [("inductor", torch.tensor), ("aot_eager", tuple), ("eager", list)]
)
def test_one_compiled_graph_serves_changing_lengths(backend, form):
    module = CTCLoss(zero_infinity=True)

    def loss(logits, targets, frames, labels):
        ctc = module(logits.log_softmax(2).transpose(0, 1), targets, frames, labels)
        return ctc + cross_entropy(logits[:, 0], targets[:, 0])

    torch.compiler.reset()
    torch.manual_seed(0)
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend=backend)
    for step, (frames, labels) in enumerate([(20, 5), (31, 8), (17, 11), (40, 7)]):
        lengths = [frames - 1, frames - 2, 12], [labels - 1, labels - 2, 2]
        logits = torch.randn(3, frames, 6)
        rest = torch.randint(1, 6, (3, labels)), *map(form, lengths)
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            ours, eager = (
                with_gradient(lambda x, call=call, rest=rest: call(x, *rest), logits)
                for call in (compiled, loss)
            )
        assert_close(ours, eager)


@each_loss
def test_compiled_without_a_gradient(name):
    loss, scores = losses(torch.float32)[name]
    with torch.inference_mode():
        assert_close(torch.compile(loss, fullgraph=True, backend="aot_eager")(scores), loss(scores))


@each_loss
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast(name, dtype):
    loss, scores = losses(dtype)[name]
    with torch.autocast("cpu", dtype):
        value, grad = with_gradient(lambda x: loss(x @ torch.eye(x.shape[-1])), scores.float())
    expected, expected_grad = with_gradient(loss, scores)
    assert_close((value, grad), (expected, expected_grad.float()), rtol=0, atol=0)


@each_loss
def test_a_scaler_saves_small_gradients_and_notices_large_ones(name):
    loss, scores = losses(torch.float16)[name]
    scores[..., 5 if name == "ctc" else 4] -= 18
    exact = scores.double().requires_grad_()
    loss(exact).backward()
    small = (exact.grad.abs() > 2**-31) & (exact.grad.abs() < 2**-26)
    assert small.any()

    def step(scale):
        weights = torch.nn.Parameter(scores.float())
        optimizer = torch.optim.SGD([weights], lr=1)
        scaler = torch.amp.GradScaler("cpu", init_scale=scale)
        scaler.scale(loss(weights.half())).backward()
        scaler.step(optimizer)
        scaler.update()
        return weights.grad, scaler.get_scale()

    grad, scale = step(2.0**17)
    assert scale == 2**17
    assert_close(grad[small].double(), exact.grad[small], rtol=2**-10, atol=0)
    assert step(2.0**30)[1] == 2**29


@each_loss
def test_modes(name):
    loss, scores = losses(torch.float32)[name]
    expected = with_gradient(loss, scores)
    with torch.inference_mode():
        assert loss(scores.clone()) == expected[0]
    assert not loss(scores).requires_grad
    assert loss(scores.to("meta")).shape == ()
    torch.use_deterministic_algorithms(True)
    try:
        assert_close(with_gradient(loss, scores), expected, rtol=0, atol=0)
    finally:
        torch.use_deterministic_algorithms(False)


def test_buffers_can_be_resized_for_the_next_batch():
    logits, targets, frames, labels = buffers = batch()
    with_gradient(lambda x: ctc_loss(x, targets, frames, labels), logits)
    with_gradient(partial(cross_entropy, target=labels), logits[0])
    assert all(buffer.resize_(1000).shape == (1000,) for buffer in buffers)


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_follow_pytorchs(threads, set_threads, monkeypatch):
    asked = []

    def spy(real, position, *arguments):
        asked.append(arguments[position])
        return real(*arguments)

    monkeypatch.setattr(_core, "ctc_loss", partial(spy, _core.ctc_loss, 2))
    monkeypatch.setattr(_core, "class_loss", partial(spy, _core.class_loss, 3))
    monkeypatch.setattr(
        _core, "reduced_cross_entropy", partial(spy, _core.reduced_cross_entropy, -1)
    )
    set_threads(threads)
    for loss, scores in *losses(torch.float64).values(), losses(torch.float32)["cross entropy"]:
        with_gradient(loss, scores)
    assert asked == [torch.get_num_threads()] * 4


def large_loss(index):
    """Return a loss and gradient that are worth several threads."""
    torch.set_num_threads(2)
    logits = torch.randn(400, 8, 8, generator=torch.Generator().manual_seed(index))
    targets = 1 + torch.arange(800).reshape(8, 100) % 7
    return with_gradient(lambda x: ctc_loss(x, targets, (400,) * 8, (100,) * 8), logits)


def test_no_thread_is_left_spinning(set_threads):
    time.sleep(0.5)  # PyTorch's own spin for up to 0.2 s. The call below is too small to wake them.
    large_loss(0)
    before = time.process_time()
    time.sleep(0.05)
    assert time.process_time() - before < 0.005


class Losses(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return large_loss(index)


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
def test_in_a_forked_worker_after_the_pool_has_started(set_threads):
    expected = [large_loss(index) for index in range(4)]
    loader = torch.utils.data.DataLoader(
        Losses(), batch_size=None, num_workers=2, multiprocessing_context="fork", timeout=60
    )
    assert_close(list(loader), expected, rtol=0, atol=0)
