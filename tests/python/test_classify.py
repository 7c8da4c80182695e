import pickle

import ctckit
import ml_dtypes
import numpy as np
import pytest
from inputs import as_kind
from reference import log_probabilities

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
INTEGERS = [np.int32, np.uint32, np.int64, np.uint64, np.bool_, np.uint8, np.int8, np.int16]
KINDS = ["logits", "log_probs", "probs", "squared"]


@pytest.fixture
def lengths(pytestconfig):
    """Every length to past four of the widest vectors, and then each way of taking a row."""
    if getattr(pytestconfig.pluginmanager.get_plugin("on_device"), "ON_HOST", False):
        return [1, 5, 32, 33, 700]  # Fibres are slow. The C tests take every length on them.
    return [*range(1, 70), 127, 128, 129, 130, 143, 257, 700, 4099]


def awkward(rng, shape, dtype):
    """Return values with ties, and with the type's extremes in some rows."""
    if dtype is np.bool_:
        return rng.random(shape) < rng.choice([0.02, 0.5, 0.98], (shape[0], 1))
    if dtype in FLOATS:
        info = ml_dtypes.finfo(dtype)
        special = [
            np.nan,
            -np.nan,
            np.inf,
            -np.inf,
            0.0,
            -0.0,
            info.max,
            info.min,
            info.smallest_subnormal,
        ]
        x = rng.standard_normal(shape)
        x = np.where(rng.random((shape[0], 1)) < 0.5, x, np.round(x)).astype(dtype)
    else:
        info = np.iinfo(dtype)
        special = [info.min, info.min + 1, info.max, info.max - 1, 0]
        x = rng.integers(info.min, info.max, shape, dtype) >> rng.integers(
            0, info.bits, (shape[0], 1), dtype
        )
    special = np.array(special, dtype)
    chosen = rng.random(shape) < rng.choice([0, 0, 0.02, 0.5], (shape[0], 1))
    x = np.where(chosen, special[rng.integers(len(special), size=shape)], x)
    x[0] = special[rng.integers(len(special))]
    return x


def widened(x):
    return x.astype(np.float64) if x.dtype.type in FLOATS else x


def order_of(x, largest):
    """NumPy sorts NaN last, and a stable sort keeps equal values in their order."""
    if not largest:
        return np.argsort(widened(x), axis=-1, kind="stable")
    return x.shape[-1] - 1 - np.argsort(widened(x)[..., ::-1], axis=-1, kind="stable")[..., ::-1]


def check_selections(rng, x, ks, threads=None):
    for find, both, name in (
        (ctckit.argmax, ctckit.max_and_argmax, "argmax"),
        (ctckit.argmin, ctckit.min_and_argmin, "argmin"),
    ):
        expected = getattr(widened(x), name)(axis=-1)
        values, indices = both(x, threads=threads)
        assert find(x, threads=threads).tolist() == indices.tolist() == expected.tolist()
        assert values.tobytes() == x[np.arange(len(x)), expected].tobytes()
    labels = rng.integers(-1, x.shape[1], len(x))
    for largest in (False, True):
        order = order_of(x, largest)
        for k in ks:
            values, indices = ctckit.topk(x, k, largest=largest, threads=threads)
            assert (indices.dtype, values.dtype) == (np.int64, x.dtype)
            np.testing.assert_array_equal(indices, order[:, :k])
            assert values.tobytes() == np.take_along_axis(x, indices, 1).tobytes()
            unsorted = ctckit.topk(x, k, largest=largest, sorted=False, threads=threads)[1]
            assert (np.sort(unsorted) == np.sort(indices)).all()
            if largest:
                expected = (indices == labels[:, None]).sum(), (labels >= 0).sum()
                assert ctckit.accuracy(x, labels, k=k, threads=threads) == expected


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_selections_equal_numpy(dtype, lengths):
    rng = np.random.default_rng(0)
    for classes in lengths:
        ks = (
            range(classes + 1)
            if classes < 20
            else {0, 1, 2, 5, classes // 33, classes // 2, classes}
        )
        check_selections(rng, awkward(rng, (19, classes), dtype), ks)


@pytest.mark.large
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64])
@pytest.mark.parametrize("threads", [1, 3])
def test_selections_from_long_rows_and_from_many(dtype, threads):
    rng = np.random.default_rng(1)
    x = awkward(rng, (3, 300_007), dtype)
    x[1] = np.sort(x[1])
    check_selections(rng, x, [1, 100, 70_000], threads)
    check_selections(rng, awkward(rng, (50_001, 10), dtype), [3], threads)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 3.0])
@pytest.mark.parametrize("classes", [7, 5000])
def test_a_row_of_one_value_gives_distinct_indices(value, classes):
    for largest in (True, False):
        assert ctckit.topk(np.full(classes, value), 5, largest=largest)[1].tolist() == [
            0,
            1,
            2,
            3,
            4,
        ]


def loss_of(kind, scores, labels, **options):
    if kind == "squared":
        return ctckit.sum_squared_loss(scores, labels, **options)
    return ctckit.cross_entropy(scores, labels, kind=kind, **options)


def plain_loss(kind, scores, labels, softmax_grad=False, grad_scale=1, input_scale=1):
    x = scores.astype(np.float64)
    h = np.arange(x.shape[1]) == labels[:, None]
    if kind == "squared":
        loss, grad = ((x - h) ** 2).sum(axis=1) / 2, x - h
    elif kind == "probs":
        raised = x + (
            2.0**-24 if scores.dtype == np.float16 else float(ml_dtypes.finfo(scores.dtype).tiny)
        )
        loss = np.log(input_scale) - np.log((raised * h).sum(axis=1) + (labels < 0))
        grad = x / input_scale - h if softmax_grad else -1 * h / raised
    else:
        log_p = log_probabilities(x, kind).astype(np.float64)
        loss = -np.where(h, log_p, 0).sum(axis=1)
        grad = np.exp(log_p) * (softmax_grad or kind == "logits") - h
    counted = labels >= 0
    return loss * counted, grad * grad_scale * counted[:, None]


def check_loss(kind, scores, labels, threads=None, **options):
    result = loss_of(kind, scores, labels, threads=threads, **options)
    loss, grad = plain_loss(kind, scores, labels, **options)
    bound = 1e-13 if scores.itemsize == 8 else 1e-6
    np.testing.assert_allclose(result.loss, loss, rtol=bound, atol=bound)
    assert result.grad.dtype == scores.dtype
    with np.errstate(over="ignore"):
        rounded = grad.astype(scores.dtype).astype(np.float64)
    last_place = float(ml_dtypes.finfo(scores.dtype).eps)
    np.testing.assert_allclose(
        result.grad.astype(np.float64), rounded, rtol=bound + last_place, atol=bound
    )
    assert (result.correct, result.counted) == (
        (widened(scores).argmax(axis=1) == labels).sum(),
        (labels >= 0).sum(),
    )
    alone = loss_of(kind, scores, labels, grad=False, threads=1, **options)
    assert (alone.loss.tobytes(), alone.grad, alone.correct) == (
        result.loss.tobytes(),
        None,
        result.correct,
    )
    copy = scores.copy()
    assert (
        loss_of(kind, copy, labels, out=copy, threads=2, **options).grad.tobytes()
        == result.grad.tobytes()
    )


def random_rows(rng, kind, dtype, rows, classes):
    logits = rng.standard_normal((rows, classes)) * rng.choice([1, 10], (rows, 1))
    logits[::3] = np.round(logits[::3])
    if kind != "squared" and classes > 1:
        logits[1::4, : classes // 2] = -np.inf
    labels = np.where(
        rng.random(rows) < 0.5, logits.argmax(axis=1), rng.integers(-1, classes, rows)
    )
    return as_kind(logits, "logits" if kind == "squared" else kind).astype(dtype), labels


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_losses_equal_numpy(kind, dtype, lengths):
    rng = np.random.default_rng(2)
    for classes in lengths:
        scores, labels = random_rows(rng, kind, dtype, 19, classes)
        check_loss(kind, scores, labels)
        if kind != "squared":
            times = 64 if kind == "probs" else 1
            options = {
                "softmax_grad": classes % 3 > 0,
                "grad_scale": [0, -0.5][classes % 5 > 0],
                "input_scale": times,
            }
            check_loss(kind, scores * dtype(times), labels, **options)


@pytest.mark.large
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(6, 256_000), (2, 1_000_003), (3, 131_071), (30_001, 10)])
def test_losses_of_long_rows_and_of_many(kind, shape):
    check_loss(kind, *random_rows(np.random.default_rng(3), kind, np.float32, *shape), threads=3)


@pytest.mark.parametrize("classes", [128, 5000, 256_000])
def test_equal_logits_beside_a_confident_one(classes):
    scores = np.full((24, classes), -0.37, np.float32)
    scores[:, 5] = np.arange(24) * 1.3
    check_loss("logits", scores, np.arange(24) % 2 + 5)
    loss = ctckit.cross_entropy(scores[-1], 5).loss
    assert loss == pytest.approx((classes - 1) * np.exp(-0.37 - 23 * 1.3), rel=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("classes", [5, 140])
def test_gradients_equal_finite_differences(kind, classes):
    row, steps = np.random.default_rng(4).uniform(0.2, 2, classes), 1e-6 * np.eye(classes)
    above, below = (loss_of(kind, row + sign * steps, [3] * classes).loss for sign in (1, -1))
    np.testing.assert_allclose(loss_of(kind, row, 3).grad, (above - below) / 2e-6, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [3, 40, 141, 140_000])
def test_a_bad_number_makes_its_own_row_nan(kind, dtype, classes):
    scores = np.full((7, classes), 0.25, dtype)
    scores[1, -1] = scores[2, 0] = scores[5, 1] = np.nan
    scores[3, 1] = scores[1, 0] = np.inf
    scores[4] = {"logits": -np.inf, "probs": -1}.get(kind, np.nan)
    labels = np.array([0, classes - 1, 1, 1, 0, -1, 2])
    result = loss_of(kind, scores, labels)
    bad = [False, True, True, True, True, False, False]
    assert np.isnan(result.loss).tolist() == bad
    assert (bad == np.isnan(result.grad.astype(np.float32)).T).all()
    assert (result.loss[5], result.grad[5].any()) == (0, False)
    assert (result.correct, result.counted) == (4, 6)


def test_leading_axes_are_kept():
    rng = np.random.default_rng(5)
    scores, labels = rng.standard_normal((3, 4, 6), np.float32), rng.integers(6, size=(3, 4))
    flat = ctckit.cross_entropy(scores.reshape(12, 6), labels.ravel())
    unmergeable = np.zeros((4, 3, 6), np.float32).swapaxes(0, 1)
    for given, out in (
        (scores, None),
        (scores, unmergeable),
        (np.asfortranarray(scores), np.empty_like(scores)),
    ):
        result = ctckit.cross_entropy(given, labels, out=out)
        assert out is None or result.grad is out
        assert (result.loss == flat.loss.reshape(3, 4)).all()
        assert (result.grad == flat.grad.reshape(3, 4, 6)).all()
    assert (ctckit.argmax(scores) == scores.argmax(axis=-1)).all()
    assert ctckit.topk(scores, 2)[1].shape == (3, 4, 2)
    assert ctckit.argmax([1, 5, 2]).shape == ctckit.cross_entropy(scores[0, 0], 1).loss.shape == ()
    empty = ctckit.cross_entropy(scores[:0], labels[:0])
    assert (empty.loss.shape, empty.counted, ctckit.argmax(scores[:, :0]).shape) == (
        (0, 4),
        0,
        (3, 0),
    )
    assert (pickle.loads(pickle.dumps(flat)).grad == flat.grad).all()


@pytest.mark.parametrize(
    ("labels", "ignored"),
    [
        (np.array([2**32 - 1, 1], np.uint32), -1),
        (np.array([2**64 - 1, 1], np.uint64), -1),
        ([0, 1], 0),
        ([-100, 1], -100),
    ],
)
def test_ignore_label(labels, ignored):
    scores = np.array([[np.nan, 0], [0, 1]])
    result = ctckit.cross_entropy(scores, labels, ignore_label=ignored)
    assert (result.loss[0], result.correct, result.counted) == (0, 1, 1)
    assert ctckit.accuracy(scores, labels, ignore_label=ignored) == (1, 1)


def test_offsets_past_2_to_the_32_elements(sparse):
    x = np.random.default_rng(6).standard_normal((3, 200)).astype(np.float16)
    wide = np.ndarray(x.shape, x.dtype, sparse, strides=(2**33 + 64, 2))
    wide[...] = x
    assert (ctckit.topk(wide, 3)[1] == order_of(x, True)[:, :3]).all()
    assert (
        ctckit.cross_entropy(wide, [1, 2, 3], out=wide).grad
        == ctckit.cross_entropy(x, [1, 2, 3]).grad
    ).all()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"labels": [0, 3]}, ValueError, "labels: row 1 is 3"),
        ({"labels": [-2, 0]}, ValueError, "labels: row 0 is -2"),
        ({"labels": [0, 2**32 + 1]}, ValueError, "row 1 is 4294967297"),
        ({"labels": [0, -1], "ignore_label": -100}, ValueError, "row 1 is -1"),
        ({"labels": [0]}, ValueError, r"labels has the shape \(1,\)"),
        ({"labels": [0.0, 1.0]}, TypeError, "labels has type float64"),
        ({"scores": np.zeros((2, 3), "i8")}, TypeError, "scores has type int64"),
        ({"scores": np.zeros((2, 4))}, ValueError, "out has the shape"),
        ({"scores": 1.0}, ValueError, "scores is a scalar"),
        ({"grad_scale": np.ones(2)}, TypeError, "grad_scale is array"),
        ({"grad_scale": np.inf}, ValueError, "grad_scale is inf"),
        (
            {"scores": np.zeros((2, 3), np.float32), "out": None, "grad_scale": 1e39},
            ValueError,
            "grad_scale is 1e.39, past the range of float32",
        ),
        ({"input_scale": 0, "kind": "probs"}, ValueError, "input_scale is -?0"),
        ({"input_scale": 2}, ValueError, "probabilities alone"),
    ],
)
def test_bad_arguments_are_named_before_anything_is_written(change, error, message):
    out = np.full((2, 3), 7.0)
    with pytest.raises(error, match=message):
        ctckit.cross_entropy(**{"scores": np.zeros((2, 3)), "labels": [0, 1], "out": out} | change)
    assert (out == 7).all()


def test_bad_selections():
    for k in (-1, 4):
        with pytest.raises(ValueError, match=f"k is {k}"):
            ctckit.topk(np.zeros((2, 3)), k)
        with pytest.raises(ValueError, match=f"k is {k}"):
            ctckit.accuracy(np.zeros((2, 3)), [0, 0], k=k)
    with pytest.raises(ValueError, match="classes is 0"):
        ctckit.argmax(np.zeros((2, 0)))
    with pytest.raises(TypeError, match="x has type complex"):
        ctckit.argmax(np.zeros(2, complex))
