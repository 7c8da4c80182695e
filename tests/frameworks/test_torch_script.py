"""Scripted losses give what the eager ones give, from PyTorch's own operators."""

import io
from functools import partial

import pytest
import torch
from ctckit.torch import CTCLoss, cross_entropy
from torch.testing import assert_close
from torch_inputs import batch, rows, with_gradient

each_reduction = pytest.mark.parametrize("reduction", ["none", "mean", "sum"])


def assert_same(modules, scores, *rest):
    assert_close(*(with_gradient(lambda x, f=f: f(x, *rest), scores) for f in modules))


class Head(torch.nn.Module):
    def __init__(self, loss):
        super().__init__()
        self.loss = loss

    def forward(self, logits, targets, frames, labels):
        return self.loss(logits.log_softmax(2), targets, frames, labels)


@pytest.mark.filterwarnings("ignore:`torch.jit.(save|load):DeprecationWarning")
def test_a_model_that_holds_the_loss_is_stored_without_our_operators():
    stored = io.BytesIO()
    torch.jit.save(torch.jit.script(Head(CTCLoss(reduction="sum"))), stored)
    loaded = torch.jit.load(io.BytesIO(stored.getvalue()))
    assert "aten::ctc_loss" in str(loaded.inlined_graph)
    assert "ctckit::" not in str(loaded.inlined_graph)
    assert_same((loaded, Head(torch.nn.CTCLoss(reduction="sum"))), *batch())


@each_reduction
@pytest.mark.parametrize("zero_infinity", [False, True])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_forbidden_classes_padding_and_an_infeasible_item(kind, zero_infinity, reduction):
    scores, targets, frames, labels = batch()
    frames[1], targets[3, 2:] = 2, -100
    scores[3, 0, 2], scores[7:, 3] = -torch.inf, torch.nan
    scores = scores.exp() if kind == "probs" else scores
    module = CTCLoss(0, reduction, zero_infinity, kind=kind)
    assert_same((torch.jit.script(module), module), scores, targets, frames, labels)


@each_reduction
def test_forms(reduction):
    logits, targets, frames, labels = batch()
    module = CTCLoss(-1, reduction)
    both, targets = (torch.jit.script(module), module), targets - 1
    flat = targets[torch.arange(4) < labels[:, None]]
    assert_same(both, logits, flat.int(), frames.int(), labels.int())
    assert_same(both, logits, targets.float(), frames, labels)
    assert_same(both, logits[:, 0], targets[0, :3], frames[0], labels[0])
    assert_same(both, logits.bfloat16(), targets, frames, labels)


@pytest.mark.parametrize("label", [0, 6, -1, 1.5])
def test_a_bad_label_is_refused(label):
    logits, targets, *lengths = batch()
    targets = targets.to(type(label))
    targets[1, 2] = label
    with pytest.raises(torch.jit.Error, match="not a class, or is the blank"):
        torch.jit.script(CTCLoss())(logits, targets, *lengths)


def summed_cross_entropy(logits, target):
    return cross_entropy(logits, target, reduction="sum")


def test_fractions_are_not_cut_off():
    logits, targets, frames, labels = batch()
    with pytest.raises(torch.jit.Error, match="must be of an integer type"):
        torch.jit.script(CTCLoss())(logits, targets, frames - 0.5, labels)
    with pytest.raises(torch.jit.Error, match="integer class numbers"):
        torch.jit.script(summed_cross_entropy)(logits[0], labels + 0.5)


def test_cross_entropy():
    theirs = partial(torch.nn.functional.cross_entropy, reduction="sum")
    assert_same((torch.jit.script(summed_cross_entropy), theirs), *rows())
