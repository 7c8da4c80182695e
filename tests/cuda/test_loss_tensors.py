"""What is particular to the loss on CUDA tensors."""

import pickle

import ctckit
import numpy as np
import pytest
import torch
from ctckit import Status
from inputs import random_batch, same_bits
from on_device import ON_HOST, cuda, to_numpy
from reference import assert_right

FRAMES, LABELS = [30, 0, 17], [9, 0, 4]


@pytest.fixture
def batch():
    scores, targets = random_batch(0, 3, 30, 12, 9)
    return scores, targets, ctckit.ctc_loss(scores, targets, FRAMES, LABELS)


def test_results_are_tensors_on_the_device(batch):
    scores, targets, expected = batch
    given = cuda(scores).requires_grad_()
    result = ctckit.ctc_loss(given, *map(cuda, (targets, FRAMES, LABELS)))
    assert all(part.is_cuda and not part.requires_grad for part in vars(result).values())
    assert same_bits(to_numpy(result), expected)
    one = ctckit.ctc_loss(given[2], cuda(targets[2]), cuda(17), 4)
    assert (one.loss.shape, one.status.shape, one.status.is_cuda) == ((), (), True)
    assert one.loss.item() == expected.loss[2]


def test_views_and_out(batch):
    scores, targets, expected = batch
    arguments = targets, FRAMES, LABELS
    spaced = cuda(np.zeros((3, 61, 15), np.float32))[:, 1::2, 2:-1]
    spaced[...] = cuda(scores)
    transposed = cuda(scores.swapaxes(1, 2).copy()).transpose(1, 2)
    for view in (spaced, transposed):
        assert same_bits(to_numpy(ctckit.ctc_loss(view, *arguments)), expected)
        assert ctckit.ctc_loss(cuda(scores), *arguments, out=view).grad is view
        assert to_numpy(view).tobytes() == expected.grad.tobytes()
    both = cuda(np.concatenate([scores, scores[:1]]))
    assert same_bits(to_numpy(ctckit.ctc_loss(both[:3], *arguments, out=both[1:])), expected)


def test_a_bad_label_is_refused_on_the_host_and_reported_on_the_device(batch):
    scores, targets, expected = batch
    targets[2, 1] = 12
    with pytest.raises(ValueError, match="item 2, position 1 is 12"):
        ctckit.ctc_loss(cuda(scores), targets, FRAMES, LABELS)
    result = to_numpy(ctckit.ctc_loss(cuda(scores), cuda(targets), FRAMES, LABELS))
    assert result.status.tolist() == [Status.OK, Status.OK, Status.BAD_ARGUMENT]
    expected.loss[2] = expected.grad[2, :17] = np.nan
    np.testing.assert_array_equal(result.loss, expected.loss)
    np.testing.assert_array_equal(result.grad, expected.grad)


def test_devices_that_do_not_go_together(batch):
    scores, targets, _ = batch
    with pytest.raises(TypeError, match="same device"):
        ctckit.ctc_loss(cuda(scores), targets, out=scores)
    with pytest.raises(TypeError, match="same device"):
        ctckit.ctc_loss(torch.from_numpy(scores), targets, out=cuda(scores))
    with pytest.raises(TypeError, match="targets has type float32"):
        ctckit.ctc_loss(cuda(scores), cuda(targets.astype(np.float32) + 0.5))


def test_a_function_of_the_cpu_copies_a_tensor(batch):
    scores, targets, _ = batch
    found = ctckit.align(cuda(scores[0]), cuda(targets[0]))
    assert found.path.tolist() == ctckit.align(scores[0], targets[0]).path.tolist()


def test_a_stored_plan_with_segments(batch):
    scores, targets, expected = batch
    whole = ctckit.plan_ctc_loss(3, 300, 9, 12, device="cuda")
    plan = ctckit.plan_ctc_loss(
        3, 300, 9, 12, device="cuda", memory_limit=whole.workspace_bytes // 6
    )
    stored = pickle.loads(pickle.dumps(plan))
    assert same_bits(ctckit.ctc_loss(scores, targets, FRAMES, LABELS, plan=stored), expected)


def test_more_labels_than_one_block_can_sort_in_shared_memory():
    scores, targets = random_batch(1, 1, 2200, 50, 2100)
    result = ctckit.ctc_loss(scores[0], targets[0])
    assert_right(result.loss, result.grad, scores[0], targets[0])


def test_many_flat_targets():
    scores, targets = random_batch(2, 600, 4, 5, 2)
    lengths = np.arange(600) % 3
    flat = targets[np.arange(2) < lengths[:, None]]
    result = to_numpy(ctckit.ctc_loss(cuda(scores), cuda(flat), None, cuda(lengths)))
    assert same_bits(result, ctckit.ctc_loss(scores, targets, None, lengths))


@pytest.mark.parametrize("place", [cuda, np.asarray], ids=["device", "host"])
def test_flat_targets_are_sized_by_their_lengths_outside_a_graph(batch, monkeypatch, place):
    scores, targets, expected = batch
    flat = targets[np.arange(9) < np.array(LABELS)[:, None]]
    plan = ctckit.plan_ctc_loss(3, 30, 9, 12, device="cuda")

    def call(lengths=LABELS, **options):
        return to_numpy(
            ctckit.ctc_loss(cuda(scores), place(flat), FRAMES, cuda(lengths), **options)
        )

    assert same_bits(call(plan=plan), expected)
    assert call([9, 0, 3]).status.tolist() == [Status.BAD_ARGUMENT] * 3
    assert call([9, -1, 4]).status.tolist() == [Status.OK, Status.BAD_ARGUMENT, Status.OK]
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
        assert same_bits(call(), expected)
        with pytest.raises(ValueError, match="at most 9 labels, and the call has 13"):
            call(plan=plan)
    flat[-1] = 12
    assert call(plan=plan).status.tolist() == [Status.OK, Status.OK, Status.BAD_ARGUMENT]


@pytest.mark.skipif(ON_HOST, reason="it needs 9 GiB on a GPU")
def test_offsets_past_2_to_the_32_elements():
    scores, targets = random_batch(2, 2, 3, 6, 2, np.float16)
    memory = torch.empty(2**32 + 100, dtype=torch.float16, device="cuda")
    wide = memory.as_strided(scores.shape, (2**32 + 8, 8, 1))
    wide[...] = cuda(scores)
    result = to_numpy(ctckit.ctc_loss(wide, targets, out=wide))
    assert same_bits(result, ctckit.ctc_loss(scores, targets))
