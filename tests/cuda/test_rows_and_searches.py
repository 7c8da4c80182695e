"""What is particular to classifying and searching CUDA tensors. Run with `-p on_device`."""

import ctckit
import numpy as np
import pytest
import torch
from on_device import cuda, to_numpy

SCORES = np.random.default_rng(0).standard_normal((3, 20, 40)).astype(np.float32)
LABELS = np.where(np.arange(20) % 2, SCORES.argmax(axis=-1), 3)


def on_cpu(name):
    return getattr(ctckit, name).__wrapped__


def test_results_stay_on_the_device():
    scores, labels = cuda(SCORES), cuda(LABELS)
    result = ctckit.cross_entropy(scores, labels, ignore_label=3)
    expected = on_cpu("cross_entropy")(SCORES, LABELS, ignore_label=3)
    for name, found in vars(result).items():
        assert found.is_cuda
        np.testing.assert_allclose(to_numpy(found), getattr(expected, name), rtol=2e-6, atol=1e-6)
    for name, arguments in (("topk", [4]), ("min_and_argmin", []), ("accuracy", [labels])):
        found = getattr(ctckit, name)(scores, *arguments)
        assert all(part.is_cuda for part in found)
        np.testing.assert_equal(to_numpy(found), on_cpu(name)(SCORES, *arguments))


def test_views_are_read_and_written():
    expected = on_cpu("sum_squared_loss")(SCORES, LABELS).grad
    swapped = cuda(SCORES.swapaxes(0, 1).copy()).transpose(0, 1)
    columns = cuda(SCORES.swapaxes(1, 2).copy()).transpose(1, 2)
    unaligned = cuda(np.pad(SCORES, ((0, 0), (0, 0), (1, 2))))[..., 1:-2]
    for view in (swapped, columns, unaligned):
        assert (to_numpy(ctckit.argmax(view)) == SCORES.argmax(axis=-1)).all()
        assert ctckit.sum_squared_loss(view, LABELS, out=view).grad is view
        assert (to_numpy(view) == expected).all()


def test_a_bad_label_on_the_device_makes_its_row_nan():
    labels = cuda(np.array([40, 0, -2], np.int16))
    result = to_numpy(ctckit.cross_entropy(cuda(SCORES[:, 0]), labels))
    assert np.isnan(result.loss).tolist() == [True, False, True]
    assert (np.isnan(result.grad).T == [True, False, True]).all()
    assert to_numpy(ctckit.accuracy(cuda(SCORES[:, 0]), labels, k=40)) == (1, 3)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint32, np.uint64])
def test_all_ones_is_the_ignored_label_on_the_device(dtype):
    labels = np.array([-1, 3, 5]).astype(dtype)
    result = to_numpy(ctckit.cross_entropy(cuda(SCORES[:, 0]), cuda(labels)))
    assert (result.loss[0], result.counted) == (0, 2)


def test_scales_may_be_tensors():
    p, how = np.exp(SCORES), {"kind": "probs", "softmax_grad": True}
    scales = {"grad_scale": cuda(np.array(8.0)), "input_scale": cuda(np.full((1, 1), 2, "f2"))}
    found = to_numpy(ctckit.cross_entropy(cuda(p), LABELS, **scales, **how))
    expected = ctckit.cross_entropy(p, LABELS, grad_scale=8, input_scale=2, **how)
    assert (found.loss == expected.loss).all()
    assert (found.grad == expected.grad).all()
    unusable = ctckit.cross_entropy(cuda(p), LABELS, input_scale=cuda(np.zeros(1)), **how)
    assert torch.isnan(unusable.loss).all()
    with pytest.raises(ValueError, match=r"grad_scale has the shape \(2,\)"):
        ctckit.cross_entropy(cuda(p), LABELS, grad_scale=cuda(np.ones(2)))


@pytest.mark.parametrize("name", ["greedy", "beam_search"])
def test_lengths_on_the_device(name):
    search, scores = getattr(ctckit, name), SCORES.copy()
    scores[0, 7:] = scores[1] = np.nan

    def labels_of(found):
        return [(item if name == "greedy" else item[0]).labels.tolist() for item in found]

    found = search(cuda(scores), cuda(np.array([7, 0, 20], np.uint8)))
    assert labels_of(found) == labels_of(on_cpu(name)(scores, [7, 0, 20]))
    with pytest.raises(ValueError, match="item 1, frame 0 holds NaN"):
        search(cuda(scores), cuda(np.array([7, 1, 20])))
    with pytest.raises(ValueError, match="item 2 has the length 21, outside 0 to the 20 frames"):
        search(cuda(scores), cuda(np.array([7, 1, 21])))


def test_probabilities_given_as_logits_get_a_warning():
    scores = np.stack([SCORES[0], np.full((20, 40), 1 / 40, np.float32)])
    with pytest.warns(UserWarning, match='kind="probs"'):
        ctckit.greedy(cuda(scores), cuda(np.array([3, 9])))
