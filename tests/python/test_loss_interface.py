"""Every form of argument, each status, and the errors."""

import pickle
import re

import ctckit
import ml_dtypes
import numpy as np
import pytest
from ctckit import Status
from inputs import as_kind, random_batch, same_bits
from reference import assert_right

FRAMES, LABELS = [40, 0, 17, 33], [9, 0, 4, 0]


@pytest.fixture(params=[3, 12, 140], ids="C{}".format)
def batch(request):
    scores, targets = random_batch(0, 4, 40, request.param, 9)
    return scores, targets, ctckit.ctc_loss(scores, targets, FRAMES, LABELS)


def test_items_follow_their_lengths(batch):
    scores, targets, result = batch
    assert (result.loss.dtype, result.grad.dtype) == (np.float32, np.float32)
    assert result.status.tolist() == [Status.OK] * 4
    for i, (frames, labels) in enumerate(zip(FRAMES, LABELS, strict=True)):
        assert_right(
            result.loss[i], result.grad[i, :frames], scores[i, :frames], targets[i, :labels]
        )
        assert not result.grad[i, frames:].any()


def test_padding_is_never_read(batch):
    scores, targets, clean = batch
    for i in range(4):
        scores[i, FRAMES[i] :] = np.nan
        targets[i, LABELS[i] :] = -100
    assert same_bits(ctckit.ctc_loss(scores, targets, FRAMES, LABELS), clean)


def test_every_form_of_targets(batch):
    scores, targets, expected = batch
    rows = [row[:length] for row, length in zip(targets, LABELS, strict=True)]
    forms = [
        (rows, None),
        ([row.tolist() for row in rows], None),
        (np.array(rows, dtype=object), None),
        ((rows[0].astype(np.uint64), (), rows[2].astype(np.int16), []), LABELS),
        (targets.tolist(), tuple(LABELS)),
        (np.concatenate(rows), LABELS),
        (np.concatenate(rows).tolist(), np.array(LABELS, np.uint8)),
        (np.asfortranarray(targets), np.array(LABELS[::-1])[::-1]),
        *((targets.astype(dtype), LABELS) for dtype in ("u1", "i2", "u2", "i4", ">i4", "u4", "u8")),
    ]
    for form, lengths in forms:
        assert same_bits(ctckit.ctc_loss(scores, form, FRAMES, lengths), expected)


class OnlyDLPack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


@pytest.mark.cpu_only
def test_dlpack(batch):
    scores, targets, expected = batch
    assert same_bits(ctckit.ctc_loss(OnlyDLPack(scores), targets, FRAMES, LABELS), expected)


def test_every_layout_of_scores(batch):
    scores, targets, expected = batch
    spaced = np.zeros((8, 120, scores.shape[2] + 5), np.float32)[::-2, ::3, 2:-3]
    spaced[...] = scores
    unaligned = np.frombuffer(b"x" + scores.tobytes(), np.float32, offset=1).reshape(scores.shape)
    for form in (spaced, np.asfortranarray(scores), unaligned, scores.astype(">f4")):
        assert same_bits(ctckit.ctc_loss(form, targets, FRAMES, LABELS), expected)
    by_time = ctckit.ctc_loss(
        scores.swapaxes(0, 1).copy(), targets, FRAMES, LABELS, time_major=True
    )
    assert by_time.grad.swapaxes(0, 1).tobytes() == expected.grad.tobytes()
    repeated = ctckit.ctc_loss(np.broadcast_to(scores[0], scores.shape), targets[[0] * 4])
    assert (repeated.grad == expected.grad[0]).all()


def test_one_item_has_no_batch_axis(batch):
    scores, targets, expected = batch
    result = ctckit.ctc_loss(scores[2], targets[2], FRAMES[2], LABELS[2], time_major=True)
    assert result.loss.shape == ()
    assert result.status == Status.OK
    assert result.loss == expected.loss[2]
    assert result.grad.tobytes() == expected.grad[2].tobytes()


def test_any_class_can_be_the_blank(batch):
    scores, targets, expected = batch
    result = ctckit.ctc_loss(np.roll(scores, -1, axis=2), targets - 1, FRAMES, LABELS, blank=-1)
    np.testing.assert_allclose(np.roll(result.grad, 1, axis=2), expected.grad, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_out_and_in_place(batch, dtype, kind):
    scores, targets = as_kind(batch[0], kind).astype(dtype), batch[1]
    before = scores.tobytes()
    expected = ctckit.ctc_loss(scores, targets, FRAMES, LABELS, kind=kind)
    assert scores.tobytes() == before
    for out in (np.ones_like(scores), np.ones_like(scores, order="F"), scores):
        result = ctckit.ctc_loss(scores, targets, FRAMES, LABELS, kind=kind, out=out)
        assert result.grad is out
        assert same_bits(result, expected)


def test_out_that_partly_overlaps_the_scores(batch):
    scores, targets, expected = batch
    assert same_bits(ctckit.ctc_loss(scores, targets, FRAMES, LABELS, out=scores[::-1]), expected)


@pytest.mark.parametrize("out_dtype", ["float16", "bfloat16", np.float32, np.dtype("float64")])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_out_dtype(batch, dtype, out_dtype):
    scores, targets = batch[0].astype(dtype), batch[1]
    grad = ctckit.ctc_loss(scores, targets, out_dtype=out_dtype).grad
    native = ctckit.ctc_loss(scores, targets).grad
    by_way_of = np.float64 if grad.itemsize == 8 else np.float32
    assert grad.tobytes() == native.astype(by_way_of).astype(out_dtype).tobytes()


def test_empty_things():
    nothing = ctckit.ctc_loss(np.zeros((0, 5, 3), np.float32), [])
    assert (nothing.loss.shape, nothing.grad.shape, nothing.status.shape) == ((0,), (0, 5, 3), (0,))
    no_frames = ctckit.ctc_loss(np.zeros((2, 0, 3)), [[], [1]])
    assert no_frames.loss.tolist() == [0, np.inf]
    assert no_frames.status.tolist() == [Status.OK, Status.INFEASIBLE]
    only_blank = ctckit.ctc_loss(np.ones((4, 1), np.float32), [])
    assert (only_blank.loss, only_blank.grad.any()) == (0, False)


@pytest.mark.parametrize("zero_infinity", [False, True])
@pytest.mark.parametrize("cause", ["too few frames", "forbidden"])
def test_an_infeasible_item_leaves_the_others_alone(batch, cause, zero_infinity):
    scores, targets, expected = batch
    targets[2] = 1
    if cause == "forbidden":
        scores[2, :, 1] = -np.inf
    frames = [40, 0, 17 if cause == "forbidden" else 2, 33]
    result = ctckit.ctc_loss(scores, targets, frames, [9, 0, 2, 0], zero_infinity=zero_infinity)
    assert result.status.tolist() == [Status.OK, Status.OK, Status.INFEASIBLE, Status.OK]
    expected.loss[2], expected.grad[2] = 0 if zero_infinity else np.inf, 0
    assert same_bits(result, expected)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("classes", [3, 19, pytest.param(141, marks=pytest.mark.large)])
def test_a_bad_number_is_found_in_every_place(dtype, kind, classes):
    clean = as_kind(random_batch(1, 1, 19, classes, 0)[0][0], kind).astype(dtype)
    places = [(c % 19, c) for c in range(classes)] + [(t, t % classes) for t in range(19)]
    bad = [(place, value) for place in places for value in (np.nan, np.inf)]
    if kind == "probs":
        bad += [(place, -1e-3) for place in places]
    if kind == "logits":
        bad += [(t, -np.inf) for t in range(19)]
    scores = np.zeros((len(bad) + 1, 21, classes), dtype)
    scores[:, :19] = clean
    for item, (place, value) in enumerate(bad):
        scores[item][place] = value
    for target in ([1, 2], [1] * 19):
        arguments = scores, [target] * len(scores), [19] * len(scores)
        result = ctckit.ctc_loss(*arguments, kind=kind, zero_infinity=True)
        assert (result.status[:-1] == Status.BAD_NUMBER).all()
        assert np.isnan(result.loss[:-1]).all()
        assert np.isnan(result.grad[:-1, :19].astype(np.float32)).all()
        assert not result.grad[:, 19:].any()
        alone = ctckit.ctc_loss(clean, target, kind=kind, zero_infinity=True)
        assert result.grad[-1, :19].tobytes() == alone.grad.tobytes()
        assert (ctckit.ctc_loss(*arguments, kind=kind, grad=False).status == result.status).all()


@pytest.mark.cpu_only
def test_offsets_past_2_to_the_32_elements(sparse):
    scores, targets = random_batch(2, 2, 3, 6, 2, np.float16)
    wide = np.ndarray(scores.shape, np.float16, sparse, strides=(2**33 + 64, 2**33 + 2**31, 2))
    wide[...] = scores
    assert same_bits(ctckit.ctc_loss(wide, targets, out=wide), ctckit.ctc_loss(scores, targets))


def huge(*shape):
    return np.broadcast_to(np.float32(0), shape)


BAD_ARGUMENTS = [
    *(
        (
            {"targets": [[1, 2], [1, label]]},
            ValueError,
            rf"targets: item 1, position 1 is {label}\b",
        )
        for label in (4, -1, 0, 2**32 + 1, 2**63, 2**70)
    ),
    (
        {"targets": np.array([[1, 2**64 - 1]] * 2, np.uint64)},
        ValueError,
        f"item 0, position 1 is {2**64 - 1}",
    ),
    ({"targets": [1, 2, 9], "target_lengths": [1, 2]}, ValueError, "item 1, position 1 is 9"),
    ({"targets": np.full((2, 2), 1.5)}, TypeError, "targets has type float64, and position 0"),
    ({"targets": [[1.0], [np.nan]]}, TypeError, "targets: item 1 has type float64"),
    ({"targets": np.ones((2, 2), bool)}, TypeError, "targets has type bool"),
    ({"targets": ["ab", "c"]}, TypeError, "targets: item 0 has type"),
    ({"targets": None}, TypeError, "targets has type object"),
    ({"targets": [[1]]}, ValueError, "targets has 1 items, and scores has 2"),
    ({"targets": np.ones((3, 1), int)}, ValueError, "targets has 3 items, and scores has 2"),
    ({"targets": np.ones((2, 1, 1), int)}, ValueError, "targets has 3 axes"),
    ({"targets": [1, 2]}, ValueError, "need target_lengths"),
    ({"targets": [1, 2, 3], "target_lengths": [1, 1]}, ValueError, "add up to 2.*has 3"),
    ({"target_lengths": [1, 3]}, ValueError, "target_lengths: item 1 has the length 3"),
    ({"targets": [[1], [1, 2]], "target_lengths": [2, 2]}, ValueError, "item 0 has the length 2"),
    ({"input_lengths": [5, 6]}, ValueError, "input_lengths: item 1 has the length 6"),
    ({"input_lengths": [-1, 5]}, ValueError, "input_lengths: item 0 has the length -1"),
    ({"input_lengths": [5]}, ValueError, "input_lengths has 1 entries for 2 items"),
    ({"input_lengths": [5.0, 5.0]}, TypeError, "input_lengths has type float64"),
    ({"blank": 4}, ValueError, "blank is 4"),
    ({"blank": -5}, ValueError, "blank is -5"),
    ({"blank": 2**80}, ValueError, "blank is"),
    ({"blank": 1.0}, TypeError, "blank is 1.0"),
    ({"kind": "softmax"}, ValueError, "kind is 'softmax'"),
    ({"threads": 0}, ValueError, "threads is 0"),
    ({"threads": 10**6}, ValueError, "limit of 1024"),
    ({"plan": {}}, TypeError, "plan is a dict"),
    ({"grad": False}, ValueError, "out is given"),
    ({"out_dtype": "int32"}, TypeError, "out_dtype is int32"),
    ({"out": np.zeros((2, 5, 4))}, TypeError, "out has type float64"),
    ({"out": np.zeros((2, 5, 3), np.float32)}, ValueError, r"out has the shape \(2, 5, 3\)"),
    ({"out": huge(2, 5, 4)}, ValueError, "out is read-only"),
    ({"out": []}, TypeError, "out is a list"),
    pytest.param(
        {"out": np.lib.stride_tricks.as_strided(np.zeros(20, np.float32), (2, 5, 4), (0, 16, 4))},
        ValueError,
        "overlaps itself",
        marks=pytest.mark.cpu_only,
    ),
    ({"scores": np.zeros((2, 5, 4), "i8")}, TypeError, "scores has type int64"),
    ({"scores": np.zeros((2, 5, 4), complex)}, TypeError, "scores has type complex128"),
    ({"scores": np.zeros(4)}, ValueError, r"scores has the shape \(4,\)"),
    ({"scores": [[1.0], [1.0, 2.0]]}, ValueError, "scores is not an array"),
    ({"scores": np.zeros((2, 5, 0)), "out": None}, ValueError, "classes in scores is 0"),
    ({"scores": huge(2, 5000, 2**24 + 1), "out": None}, ValueError, "limit of 16777216"),
    ({"scores": huge(2, 2**31, 4000), "out": None}, ValueError, "limit of 2147483647"),
]


@pytest.mark.parametrize(("change", "error", "message"), BAD_ARGUMENTS)
def test_bad_arguments_are_named_before_anything_is_written(change, error, message):
    out = np.full((2, 5, 4), 7, np.float32)
    arguments = {"scores": np.zeros_like(out), "targets": np.ones((2, 2), int), "out": out}
    with pytest.raises(error, match=message):
        ctckit.ctc_loss(**arguments | change)
    assert (out == 7).all()


@pytest.mark.cpu_only
def test_results_can_be_pickled(batch):
    scores, targets, result = batch
    assert same_bits(pickle.loads(pickle.dumps(result)), result)
    assert pickle.loads(pickle.dumps(ctckit.ctc_loss(scores[0], targets[0]))).status is Status.OK
    assert not re.search(rb"ctckit\._", pickle.dumps(ctckit.ctc_loss(scores[0], targets[0])))
    with pytest.raises(ValueError, match="format version 2"):
        result.__setstate__({"version": 2})


def test_zero_infinity_covers_a_loss_that_overflows():
    scores = np.zeros((4, 3), np.float32)
    scores[:, 1:] = np.finfo(np.float32).min
    result = ctckit.ctc_loss(scores, [1, 2], zero_infinity=True)
    assert (result.loss, result.grad.any()) == (0, False)
