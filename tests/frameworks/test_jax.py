"""ctckit.jax.ctc_loss beside optax's, and under JAX's transformations."""

import re
import sys
from functools import partial

import ctckit
import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from ctckit.jax import ctc_loss
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from numpy.testing import assert_allclose, assert_array_equal

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map

jax.config.update("jax_num_cpu_devices", 2)

FRAMES, LABELS = np.array([12, 9, 10, 8]), np.array([3, 4, 0, 2])
WEIGHTS = np.array([1, 0.5, -2, 3], np.float32)


def batch(seed=0):
    rng = np.random.default_rng(seed)
    return [
        rng.standard_normal((4, 12, 6), np.float32),
        np.float32(np.arange(12) >= FRAMES[:, None]),
        rng.integers(1, 6, (4, 4), np.int32),
        np.float32(np.arange(4) >= LABELS[:, None]),
    ]


def with_gradient(function, logits, *rest, **options):
    """Return the losses, and the gradient of their sum by WEIGHTS."""
    loss, pull_back = jax.vjp(lambda x: function(x, *rest, **options), logits)
    return loss, pull_back(WEIGHTS.astype(loss.dtype))[0]


ours = jax.jit(partial(with_gradient, ctc_loss), static_argnames=["blank_id", "zero_infinity"])
theirs = jax.jit(partial(with_gradient, optax.ctc_loss), static_argnames="blank_id")


def assert_same(actual, expected, atol=0.0):
    for a, b in zip(actual, expected, strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        assert_allclose(np.float64(a), np.float64(b), rtol=0, atol=atol, equal_nan=True)


@pytest.fixture
def x64():
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", False)


@pytest.mark.parametrize("layout", ["right", "left", "anywhere"])
def test_as_optax(layout):
    arguments = batch()
    if layout == "left":
        arguments[1] = arguments[1][:, ::-1]
    elif layout == "anywhere":
        arguments[1] = np.random.default_rng(0).permuted(arguments[1], axis=1)
    result = ours(*arguments)
    assert_same(result, theirs(*arguments), 2e-5)
    assert_same(with_gradient(ctc_loss, *arguments, log_epsilon=-1e5), result)
    assert_array_equal(ctc_loss(*arguments), result[0])
    arguments[0][arguments[1] == 1] = np.nan
    arguments[2][arguments[3] == 1] = -100
    assert_same(ours(*arguments), result)


def test_every_pattern_of_padded_frames():
    padded = np.arange(256)[:, None] >> np.arange(8) & 1 == 1
    logits = np.random.default_rng(0).standard_normal((256, 8, 3), np.float32)
    labels = np.ones((256, 1), np.int32)
    grad = jax.grad(lambda x: ctc_loss(x, padded, labels, 0 * labels).sum())(logits.astype("f2"))
    for item, valid in enumerate(~padded):
        expected = np.zeros((8, 3), np.float16)
        expected[valid] = ctckit.ctc_loss(logits[item, valid].astype("f2"), [1]).grad
        assert_array_equal(grad[item], expected)


def test_another_blank_and_other_types_of_labels_and_paddings():
    logits, padded, labels, unused = batch()
    expected = ours(logits, padded, labels - 1, unused, blank_id=5)
    assert_same(expected, theirs(logits, padded, labels - 1, unused, blank_id=5), 2e-5)
    for label_type, padding_type in [("u1", bool), ("i8", "i4"), ("u8", "f8")]:
        rest = padded.astype(padding_type), (labels - 1).astype(label_type), unused.tolist()
        assert_array_equal(ctc_loss(logits, *rest, blank_id=-1), expected[0])


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16, jnp.float32, jnp.float64])
def test_the_bits_of_the_plain_call_scaled_and_then_rounded(dtype, x64):
    logits, padded, labels, unused = batch()
    logits = logits.astype(dtype)
    real = np.float64 if dtype == jnp.float64 else np.float32
    plain = ctckit.ctc_loss(logits, labels, FRAMES, LABELS, out_dtype=real)
    expected = plain.loss, (plain.grad * WEIGHTS[:, None, None]).astype(dtype)
    assert_same(ours(logits, padded, labels.astype(np.int64), unused), expected)


@pytest.mark.parametrize("shape", [(0, 5, 2), (2, 0, 0), (2, 5, 0)])
def test_nothing_on_an_axis(shape):
    items, frames, labels = shape
    rest = np.zeros((items, frames)), np.ones((items, labels), int), np.zeros((items, labels))
    logits = jnp.zeros((items, frames, 3))
    assert_allclose(ctc_loss(logits, *rest), np.full(items, frames * np.log(3)), rtol=1e-6)
    assert jax.grad(lambda x: ctc_loss(x, *rest).sum())(logits).shape == logits.shape


@pytest.mark.parametrize("zero_infinity", [False, True])
def test_an_infeasible_item_has_no_gradient_and_leaves_the_others(zero_infinity):
    arguments = batch()
    loss, grad = map(np.array, ours(*arguments))
    loss[1], grad[1] = 0 if zero_infinity else np.inf, 0
    arguments[1][1, 3:] = 1
    assert_same(ours(*arguments, zero_infinity=zero_infinity), (loss, grad))

    def focal(x):
        each = ctc_loss(x, *arguments[1:], zero_infinity=zero_infinity)
        return (jnp.sqrt(1 - jnp.exp(-each)) * each).sum()

    assert not jax.grad(focal)(arguments[0])[1].any()


@pytest.mark.parametrize(
    ("index", "value", "name"),
    [
        *((2, label, "labels") for label in (6, -1, 0)),
        (3, 1.0, "label_paddings"),
        (3, 0.5, "label_paddings"),
        (1, 0.5, "logit_paddings"),
    ],
)
def test_a_bad_entry_is_refused_or_under_jit_makes_its_item_nan(index, value, name):
    logits, *rest = arguments = batch()
    loss, grad = map(np.array, ours(*arguments))
    loss[1], grad[1, : FRAMES[1]] = np.nan, np.nan
    arguments[index][1, 2] = value
    assert_same(ours(*arguments), (loss, grad))
    assert_same(ours(*arguments, zero_infinity=True), (loss, grad))
    assert_array_equal(jax.jit(lambda x: ctc_loss(x, *rest))(logits), loss)
    for call in (ctc_loss, partial(with_gradient, ctc_loss)):
        with pytest.raises(ValueError, match=f"{name}: item 1, position 2 is {value},"):
            call(*arguments)


def test_a_label_past_32_bits_does_not_wrap(request):
    arguments = batch()
    arguments[2] = arguments[2].astype(np.int64)
    arguments[2][1, 2] = 2**32 + 1
    with pytest.raises(ValueError, match="item 1, position 2 is 4294967297,"):
        ctc_loss(*arguments)
    request.getfixturevalue("x64")
    assert_array_equal(np.isnan(ours(*arguments)[0]), [False, True, False, False])


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"labels": np.ones((4, 4), bool)}, TypeError, "labels has type bool"),
        ({"logits": np.ones((4, 12, 6), np.int32)}, TypeError, "logits has type int32"),
        ({"logits": np.ones((12, 6))}, ValueError, r"logits has the shape \(12, 6\)"),
        ({"labels": np.ones((3, 4), int)}, ValueError, r"labels has the shape \(3, 4\)"),
        ({"logit_paddings": np.ones((4, 11))}, ValueError, "logit_paddings has the shape"),
        ({"label_paddings": np.ones((4, 5))}, ValueError, "label_paddings has the shape"),
        ({"labels": [[1], [1, 2]]}, ValueError, "labels is not an array"),
        ({"blank_id": 6}, ValueError, "blank_id is 6"),
        ({"blank": 0}, TypeError, "'blank'"),
    ],
)
def test_bad_arguments_are_named(change, error, message):
    names = "logits", "logit_paddings", "labels", "label_paddings"
    with pytest.raises(error, match=message):
        ctc_loss(**dict(zip(names, batch(), strict=True)) | change)


SECOND = {
    "jvp": lambda f, x: jax.jvp(f, (x,), (x[::-1],))[1],
    "hessian": lambda f, x: jax.hessian(f)(x),
    "reverse twice": lambda f, x: jax.grad(lambda y: (jax.grad(f)(y) ** 2).sum())(x),
    "forward twice": lambda f, x: jax.jacfwd(jax.jacfwd(f))(x),
    "vmap": lambda f, x: jax.vmap(lambda y: jax.jvp(jax.grad(f), (y,), (x,)))(jnp.stack([x, -x])),
}


@pytest.mark.parametrize("way", SECOND)
def test_forward_mode_and_second_derivatives(way):
    logits = np.random.default_rng(0).standard_normal((2, 6, 3), np.float32)
    paddings = np.array([[0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 1, 1]], np.float32)
    rest = paddings, np.array([[1, 1], [2, 0]]), np.array([[0.0, 0], [0, 1]])
    found, expected = (
        jax.jit(partial(SECOND[way], lambda x, f=f: (f(x, *rest) ** 2).sum()))(logits)
        for f in (ctc_loss, optax.ctc_loss)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=2e-5)


def test_a_third_derivative_is_an_error():
    logits, *rest = batch()
    with pytest.raises(NotImplementedError, match="third derivative"):
        jax.jvp(jax.hessian(lambda x: ctc_loss(x, *rest).sum()), (logits,), (logits,))


def test_vmap():
    batches = [batch(seed) for seed in range(3)]
    batches[1][1] = batches[1][1][:, ::-1]
    batches[2][2][0, 0] = 99
    stacked = [np.stack(arrays) for arrays in zip(*batches, strict=True)]
    expected = [np.stack(arrays) for arrays in zip(*(ours(*b) for b in batches), strict=True)]
    assert_same(jax.vmap(ours)(*stacked), expected)
    assert_same(with_gradient_of_rows(*batches[0]), ours(*batches[0]))
    twice = jax.vmap(jax.vmap(ours))(*(np.stack([array, array]) for array in stacked))
    assert_same([array[1] for array in twice], expected)
    logits_alone = jax.vmap(ours, (3, None, None, None))(
        np.stack([batches[0][0]] * 2, axis=3), *batches[0][1:]
    )
    assert_same([array[1] for array in logits_alone], ours(*batches[0]))


def with_gradient_of_rows(*arguments):
    """Differentiate through vmap, with each item a batch of its own."""
    one = jax.vmap(lambda *item: ctc_loss(*(array[None] for array in item))[0])
    return with_gradient(one, *arguments)


def test_checkpoint_scan_and_jacobians():
    arguments = batch()
    expected = ours(*arguments)
    assert_same(with_gradient(jax.checkpoint(ctc_loss), *arguments), expected)

    def scanned(*given):
        return jax.lax.map(lambda item: ctc_loss(*(array[None] for array in item))[0], given)

    assert_same(with_gradient(scanned, *arguments), expected)
    assert_same([np.tensordot(WEIGHTS, jax.jacrev(ctc_loss)(*arguments), 1)], expected[1:])


def test_shard_map_and_sharded_input():
    mesh, by_item = Mesh(jax.devices(), "items"), PartitionSpec("items")
    assert mesh.size == 2
    expected = ours(*batch())
    arguments = jax.device_put(batch(), NamedSharding(mesh, by_item))
    sharded = shard_map(ctc_loss, mesh=mesh, in_specs=by_item, out_specs=by_item)
    step = jax.jit(partial(with_gradient, sharded))
    assert_same(step(*arguments), expected)
    assert "all-gather" not in step.lower(*arguments).compile().as_text()
    assert_same(with_gradient(sharded, *arguments), expected)
    assert_same(ours(*arguments), expected)


@pytest.mark.parametrize("split", [{0}, {2, 3}], ids=["logits", "labels"])
def test_shard_map_with_some_arguments_replicated(split):
    by_item = PartitionSpec("items")
    specs = tuple(by_item if i in split else PartitionSpec() for i in range(4))
    sharded = shard_map(
        lambda *given: jax.lax.psum(ctc_loss(*given), "items"),
        mesh=Mesh(jax.devices(), "items"),
        in_specs=specs,
        out_specs=PartitionSpec(),
    )

    def unsharded(*given):
        halves = [np.split(np.arange(8), 2) if i in split else [slice(None)] * 2 for i in range(4)]
        return sum(ctc_loss(*(a[h[k]] for a, h in zip(given, halves, strict=True))) for k in (0, 1))

    pairs = enumerate(zip(batch(0), batch(1), strict=True))
    arguments = [np.concatenate(pair) if i in split else pair[0] for i, pair in pairs]
    result = jax.jit(partial(with_gradient, sharded))(*arguments)
    assert_same(result, with_gradient(unsharded, *arguments), 1e-6)


def test_symbolic_shapes():
    forms = jax.export.symbolic_args_specs(batch(), ["b, t, _", "b, t", "b, n", "b, n"])
    step = jax.jit(jax.grad(lambda *given: ctc_loss(*given).sum()))
    checks = [jax.export.DisabledSafetyCheck.custom_call("ctckit_ctc_loss")]
    exported = jax.export.export(step, disabled_checks=checks)(*forms)
    assert_array_equal(exported.call(*batch()), step(*batch()))


def test_jaxs_strictest_settings():
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        result = with_gradient(ctc_loss, *batch())
    assert_same(result, ours(*batch()))


@pytest.mark.parametrize("jit", [False, True])
def test_debug_nans_stops_at_true_ones_only(jit):
    arguments = batch()
    arguments[1][1, 3:] = 1  # Infeasible.
    expected = ours(*arguments)
    with jax.disable_jit(not jit), jax.debug_nans():
        assert_same(with_gradient(ctc_loss, *arguments), expected)
        assert_array_equal(ctc_loss(*arguments), expected[0])
        arguments[0][0, 0, 0] = np.nan
        with pytest.raises(FloatingPointError):
            ctc_loss(*arguments)


def test_an_infinite_scale_leaves_padded_frames_at_0():
    logits, *rest = batch()
    grad = jax.grad(lambda x: np.inf * ctc_loss(x, *rest).sum())(logits)
    assert_array_equal((grad == 0).all(axis=2), rest[0] == 1)


def test_the_handler_runs_and_not_a_callback(monkeypatch):
    arguments = batch()
    program = ours.lower(*arguments).compile().as_text()
    assert program.count("custom_call_target=") == 1
    assert 'custom_call_target="ctckit_ctc_loss"' in program
    assert "API_VERSION_TYPED_FFI" in program
    assert not re.search(r"f32\[4,12,6\]\S* (select|copy)\(", program)
    monkeypatch.delattr(sys.modules["ctckit._core"], "ctc_loss")
    assert np.isfinite(ours(*arguments)[0]).all()


def test_no_gradient_is_computed_for_the_loss_alone():
    program = jax.jit(ctc_loss).lower(*batch()).compile().as_text()
    (results,) = re.findall(r"= (.*) custom-call\(", program)
    assert re.findall(r"f32\[(.*?)\]", results) == ["4"]


def test_a_failure_in_the_handler_is_raised_with_its_message():
    logits, padded, labels, _ = batch()
    call = jax.ffi.ffi_call("ctckit_ctc_loss", jax.ShapeDtypeStruct((4,), np.float32))
    options = dict.fromkeys(["blank", "zero_infinity", "grad"], np.int64(0))
    with pytest.raises(Exception, match="target_lengths: item 1 has the length 8"):
        call(logits, labels, FRAMES, LABELS * [1, 2, 1, 1], padded == 1, **options)[0].item()
    with pytest.raises(Exception, match="the attribute blanc is unknown"):
        call(logits, labels, FRAMES, LABELS, padded == 1, blanc=np.int64(0))[0].item()


def test_for_a_gpu_it_lowers_to_a_call_with_the_plans_workspace():
    program = ours.trace(*batch()).lower(lowering_platforms=("cuda",)).as_text()
    size = ctckit.plan_ctc_loss(4, 12, 4, 6, device="cuda").workspace_bytes
    assert re.search(rf"@ctckit_ctc_loss\(.*tensor<{size}xui8>\)", program)
