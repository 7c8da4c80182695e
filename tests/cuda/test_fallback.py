"""A call that the back end cannot serve runs on the CPU, and gives what the back end would."""

import os
import re
import subprocess
import sys

import ctckit
import ctckit.torch
import numpy as np
import pytest
import torch
from ctckit._interop import backend
from ctckit.torch import _autograd
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import random_batch, same_bits
from numpy.testing import assert_allclose
from on_device import ON_HOST, PosingTensor, cuda, to_numpy
from test_torch_losses import batch, ctc, first_frames, on_host, step

SCORES, TARGETS = random_batch(0, 3, 12, 6, 4)
OPTIONS = [{"merge_repeats": False}, {"delay_penalty": 0.05}]
either_option = pytest.mark.parametrize("option", OPTIONS, ids=["repeats", "delay"])


@pytest.fixture
def allowed(monkeypatch):
    monkeypatch.delenv("CTCKIT_CUDA")
    monkeypatch.setattr(backend, "_warned", set())


def without_the_back_end(call):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CTCKIT_CUDA")
        patch.setattr(backend, "_warned", set())
        patch.setattr(backend, "device_obstacle", lambda device: "it is gone")
        with pytest.warns(RuntimeWarning, match="it is gone"):
            return outcome(call)


def outcome(call):
    try:
        result = to_numpy(call())
    except (ValueError, TypeError) as error:
        return repr(error)
    return result if isinstance(result, tuple) else tuple(vars(result).values())


def assert_as_the_back_end(call):
    found, expected = without_the_back_end(call), outcome(call)
    if isinstance(found, str) or isinstance(expected, str):
        assert found == expected
        return
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        atol = 1e-2 if ours.itemsize == 2 else 2e-5
        assert_allclose(ours.astype(float), theirs.astype(float), rtol=2e-5, atol=atol)


@either_option
def test_an_option_that_the_kernels_lack_warns_once(allowed, option):
    expected = ctckit.ctc_loss.__wrapped__(SCORES, TARGETS, **option)
    scores = cuda(SCORES)
    with pytest.warns(RuntimeWarning, match=f"CPU.*lacks {next(iter(option))}.*leave") as caught:
        results = [ctckit.ctc_loss(scores, cuda(TARGETS), **option) for _ in range(2)]
    assert len(caught) == 1
    assert same_bits(to_numpy(results[1]), expected)
    plan = ctckit.plan_ctc_loss(3, 12, 4, 6, device="cuda")
    assert ctckit.ctc_loss(scores, TARGETS, out=scores, plan=plan, **option).grad is scores
    assert to_numpy(scores).tobytes() == expected.grad.tobytes()


def test_a_beam_past_the_limit(allowed):
    with pytest.warns(RuntimeWarning, match="beam_width is 257, past the limit of 256.*narrow"):
        found = ctckit.beam_search(cuda(SCORES[0]), beam_width=257, top_paths=257)
    expected = ctckit.beam_search.__wrapped__(SCORES[0], beam_width=257, top_paths=257)
    assert [it.score for it in found] == [it.score for it in expected]


@pytest.mark.skipif(not ON_HOST, reason="only fibres have these chips")
@pytest.mark.parametrize(("device", "cause"), [(1, "limit of 176"), (2, "capability is 7.0")])
def test_an_older_chip(allowed, monkeypatch, device, cause):
    monkeypatch.setattr(PosingTensor, "get_device", lambda tensor: device)
    with pytest.warns(RuntimeWarning, match=cause):
        found = ctckit.beam_search(cuda(SCORES[0]), beam_width=177)
    assert found[0].score == ctckit.beam_search.__wrapped__(SCORES[0], beam_width=177)[0].score


@pytest.mark.parametrize("forbidder", ["CTCKIT_CUDA is require", "a CUDA graph"])
def test_where_the_cpu_is_forbidden(monkeypatch, forbidder):
    if "graph" in forbidder:
        monkeypatch.delenv("CTCKIT_CUDA")
        monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    out = cuda(np.ones_like(SCORES))
    with pytest.raises(RuntimeError, match=f"{forbidder}.*delay_penalty"):
        ctckit.ctc_loss(cuda(SCORES), TARGETS, delay_penalty=0.1, out=out)
    assert (to_numpy(out) == 1).all()
    with pytest.raises(RuntimeError, match=f"{forbidder}.*beam_width"):
        ctckit.beam_search(cuda(SCORES), beam_width=257)


@settings(max_examples=120)
@given(st.data(), st.booleans(), st.booleans(), st.sampled_from([np.int8, np.int64, np.uint64]))
def test_bad_labels_and_lengths_on_either_side(data, flat, time_major, dtype):
    def spoilt(values, faults):
        values = np.array(values)
        if values.size and data.draw(st.integers(0, 2)) == 0:
            values.flat[data.draw(st.integers(0, values.size - 1))] = data.draw(faults)
        return data.draw(st.sampled_from([cuda, cuda, np.asarray]))(values.astype(dtype))

    counts = np.array([4, 0, 2])
    targets = TARGETS[np.arange(4) < counts[:, None]] if flat else TARGETS
    arguments = (
        spoilt(targets, st.sampled_from([-1, 0, 6])),
        spoilt([12, 5, 9], st.sampled_from([-1, 13, 1])),
        spoilt(counts, st.sampled_from([-1, 1, 5, 7])),
    )
    scores = cuda(SCORES.swapaxes(0, 1) if time_major else SCORES)
    assert_as_the_back_end(lambda: ctckit.ctc_loss(scores, *arguments, time_major=time_major))


@pytest.mark.parametrize("place", [cuda, np.asarray], ids=["device", "host"])
@pytest.mark.parametrize("dtype", [np.int8, np.uint32])
@pytest.mark.parametrize("second", [2, 6])
def test_classification(place, dtype, second):
    scores, labels = cuda(SCORES[0, :4]), place(np.array([5, second, -1, 0]).astype(dtype))
    assert_as_the_back_end(lambda: ctckit.cross_entropy(scores.bfloat16(), labels))
    assert_as_the_back_end(lambda: ctckit.sum_squared_loss(scores, labels))
    assert_as_the_back_end(lambda: ctckit.accuracy(scores, labels, k=3))


@pytest.mark.parametrize("name", ["grad_scale", "input_scale"])
@pytest.mark.parametrize("scale", [0.0, 2.5, np.inf, np.nan])
def test_scales_on_the_device(name, scale):
    scores, how = cuda(np.exp(SCORES[0, :3])), {name: cuda(np.float32([scale])), "kind": "probs"}
    assert_as_the_back_end(lambda: ctckit.cross_entropy(scores, [1, -1, 2], **how))


@pytest.mark.parametrize("dtype", [np.float16, np.int8, np.int64, np.bool_])
def test_selections(dtype):
    x = cuda((3 * SCORES).astype(dtype)).transpose(1, 2)
    assert_as_the_back_end(lambda: ctckit.topk(x, 3))
    assert_as_the_back_end(lambda: ctckit.min_and_argmin(x))


@pytest.mark.parametrize(("loss", "option"), [(ctc, it) for it in OPTIONS] + [(first_frames, {})])
def test_a_step_in_pytorch(allowed, monkeypatch, loss, option):
    if ON_HOST:
        monkeypatch.setattr(_autograd, "_is_plain", lambda tensor: True)
    if not option:
        monkeypatch.setattr(backend, "device_obstacle", lambda device: "it is gone")
    with pytest.warns(RuntimeWarning, match="CPU") as caught:
        found = step(loss, *map(cuda, batch(torch.bfloat16)), **option)
    assert len(caught) == 1
    assert found[0].is_cuda
    torch.testing.assert_close(on_host(found), list(step(loss, *batch(torch.bfloat16), **option)))


def test_a_back_end_that_is_not_built():
    code = (
        "import ctckit, os; from on_device import cuda; del os.environ['CTCKIT_CUDA']; "
        "x = cuda([[0.0, 1.0]]); "
        "print(ctckit.ctc_loss(x, [1]).loss.is_cuda, ctckit.argmax(x).item(), "
        "ctckit.greedy(x).labels)"
    )
    paths = os.pathsep.join(sys.path)
    environment = os.environ | {"CTCKIT_CUDA_LIBRARY": "absent.so", "PYTHONPATH": paths}
    command = sys.executable, "-W", "always::RuntimeWarning", "-c", code
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.stdout == "True 1 [1]\n", run.stderr
    assert len(re.findall("RuntimeWarning: .*CPU.*no CUDA back end.*nvcc", run.stderr)) == 1
