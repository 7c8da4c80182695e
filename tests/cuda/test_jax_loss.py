"""ctckit.jax on a GPU. Without one, XLA's CPU runtime calls the CUDA handler, on fibres."""

import ctypes
import functools
import os

import ctckit
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch shares the GPU.
jax = pytest.importorskip("jax")

from ctckit import _core  # noqa: E402
from ctckit._interop import backend  # noqa: E402
from ctckit.jax import _calls as _jax_calls  # noqa: E402
from ctckit.jax import _host, ctc_loss  # noqa: E402

ON_HOST = os.environ.get("CTCKIT_TESTS_ON_FIBRES") == "1"
pytestmark = pytest.mark.skipif(
    not ON_HOST and jax.default_backend() != "gpu", reason="this jaxlib has no CUDA"
)

Handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
FRAME_API, API_GET_STREAM = 2, 10  # In words.


@Handler
def give_the_null_stream(request):
    return None


@Handler
def handler_with_a_stream(address):
    """The CPU's runtime has no stream to give, so call the handler with an interface that does."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    handler = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(_core.xla_targets()["CUDA"], None)
    frame = (ctypes.c_void_p * (FRAME_API + 1)).from_address(address)
    real = frame[FRAME_API]
    words = ctypes.c_void_p * (API_GET_STREAM + 1)
    api = words.from_buffer_copy(words.from_address(real)) if real else words()
    api[API_GET_STREAM] = ctypes.cast(give_the_null_stream, ctypes.c_void_p)
    frame[FRAME_API] = ctypes.addressof(api)
    error = Handler(handler)(address)
    frame[FRAME_API] = real
    return error


@functools.cache
def register_the_handler():
    capsule = jax.ffi.pycapsule(handler_with_a_stream)
    jax.ffi.register_ffi_target("ctckit_on_fibres", capsule, platform="cpu")


@pytest.fixture(scope="module", autouse=True)
def route():
    with pytest.MonkeyPatch.context() as patch:
        if ON_HOST:
            register_the_handler()
            patch.setattr(_jax_calls, "TARGET", "ctckit_on_fibres")
            patch.setattr(_jax_calls, "_on_cpu", _jax_calls._on_cuda)
            patch.setattr(_host, "_gpus", lambda: [0])
        jax.clear_caches()
        yield
    jax.clear_caches()


def batch(dtype=np.float32):
    rng = np.random.default_rng(0)
    padded = np.arange(12) >= np.array([[12], [9], [0], [8]])
    padded[1], padded[3] = padded[1, ::-1], rng.permutation(padded[3])
    logits = np.where(padded[..., None], np.nan, rng.standard_normal((4, 12, 6))).astype(dtype)
    return (
        logits,
        padded,
        rng.integers(1, 6, (4, 3)),
        np.arange(3) >= np.array([[3], [2], [1], [0]]),
    )


@jax.jit
def step(logits, *rest):
    loss, pull_back = jax.vjp(lambda x: ctc_loss(x, *rest), logits)
    return loss, pull_back(jax.numpy.full_like(loss, 2))[0]


def on_the_cpu(logits, padded, labels, unused, **options):
    losses, grad = [], np.zeros(logits.shape)
    for item, valid in enumerate(~padded):
        frames = logits[item, valid].astype(np.float64)
        result = ctckit._ops.loss.ctc_loss(frames, labels[item, ~unused[item]], **options)
        losses.append(result.loss)
        grad[item, valid] = 2 * result.grad
    return losses, grad


@pytest.mark.parametrize(("dtype", "atol"), [(np.float32, 4e-5), (np.float16, 1e-3)])
def test_padded_frames_anywhere(dtype, atol):
    arguments = batch(dtype)
    expected = on_the_cpu(*arguments)
    loss, grad = step(*arguments)
    assert grad.dtype == dtype
    assert_allclose(loss, expected[0], rtol=2e-6)
    assert_allclose(grad, expected[1], rtol=0, atol=atol)
    assert_array_equal(ctc_loss(*arguments), loss)


def test_vmap_and_a_bad_label():
    logits, padded, labels, unused = batch()
    loss, grad = map(np.array, step(logits, padded, labels, unused))
    both = np.stack([labels, labels])
    both[1, 1, 0] = 6
    losses, grads = jax.vmap(step, (None, None, 0, None))(logits, padded, both, unused)
    assert_array_equal(losses[0], loss)
    assert_array_equal(grads[0], grad)
    loss[1], grad[1, ~padded[1]] = np.nan, np.nan
    assert_array_equal(losses[1], loss)
    assert_array_equal(grads[1], grad)


@pytest.mark.parametrize("shape", [(0, 5), (2, 0)])
def test_nothing_on_an_axis(shape):
    labels = np.zeros((shape[0], 0), int)
    loss, grad = step(np.zeros((*shape, 3), np.float32), np.zeros(shape), labels, labels)
    assert (loss.tolist(), grad.shape) == ([0] * shape[0], (*shape, 3))


def test_a_shard_on_each_device():
    shard_map = getattr(jax, "shard_map", None) or pytest.skip("jax.shard_map is newer")
    by_item = jax.sharding.PartitionSpec("items")
    mesh = jax.sharding.Mesh(jax.devices(), "items")
    arguments = [np.concatenate([array] * mesh.size) for array in batch()]
    sharded = shard_map(step, mesh=mesh, in_specs=by_item, out_specs=by_item)
    for actual, expected in zip(jax.jit(sharded)(*arguments), step(*arguments), strict=True):
        assert_array_equal(actual, expected)


@pytest.fixture
def allowed(monkeypatch):
    monkeypatch.delenv("CTCKIT_CUDA")
    monkeypatch.setattr(backend, "_warned", set())
    yield
    jax.clear_caches()


def step_with(option):
    return jax.jit(jax.value_and_grad(lambda *given: ctc_loss(*given, **option)[:2].sum()))


@pytest.mark.parametrize("option", [{"merge_repeats": False}, {"delay_penalty": 0.05}], ids=str)
def test_the_cpu_takes_over_for_an_option(allowed, option):
    arguments = batch()
    with pytest.warns(RuntimeWarning, match=f"CPU.*lacks {next(iter(option))}") as caught:
        results = [jax.block_until_ready(step_with(option)(*arguments)) for _ in range(2)]
    assert len(caught) == 1
    losses, grad = on_the_cpu(*arguments, **option)
    assert_allclose(results[1][0], sum(losses[:2]), rtol=2e-6)
    assert_allclose(results[1][1][:2], grad[:2] / 2, rtol=0, atol=2e-5)


def test_the_cpu_takes_over_without_the_back_end(allowed, monkeypatch):
    logits, padded, labels, unused = batch(jax.numpy.bfloat16)
    both = np.stack([labels, labels])
    both[1, 1, 0] = 6
    mapped = jax.vmap(step, (None, None, 0, None))
    expected = jax.block_until_ready(mapped(logits, padded, both, unused))
    jax.clear_caches()
    monkeypatch.setattr(_host, "device_obstacle", lambda device: "it is gone")
    with pytest.warns(RuntimeWarning, match="it is gone"):
        found = jax.block_until_ready(mapped(logits, padded, both, unused))
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.devices()) == (theirs.dtype, theirs.devices())
        assert_allclose(ours.astype("f4"), theirs.astype("f4"), rtol=2**-7, atol=1e-5)


def test_the_cpu_may_be_forbidden():
    with pytest.raises(Exception, match=r"CTCKIT_CUDA is require.*delay_penalty"):
        jax.block_until_ready(ctc_loss(*batch(), delay_penalty=0.1))
