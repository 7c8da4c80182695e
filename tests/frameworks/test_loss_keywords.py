"""`merge_repeats` and `delay_penalty` reach the loss through each framework."""

import ctckit
import ctckit.jax
import ctckit.torch
import jax
import numpy as np
import pytest
import torch
from reference import by_enumeration

OPTIONS = {"merge_repeats": False, "delay_penalty": 0.4}
LOGITS, TARGET = np.random.default_rng(0).standard_normal((6, 3), np.float32), [1, 1, 2]


def check(loss, gradient):
    expected, posteriors = by_enumeration(LOGITS, TARGET, **OPTIONS)
    assert float(loss) == pytest.approx(expected, abs=1e-5)
    softmax = np.asarray(jax.nn.softmax(LOGITS))
    np.testing.assert_allclose(gradient, softmax - posteriors, rtol=0, atol=1e-6)


@pytest.mark.parametrize("compiled", [False, True])
def test_pytorch(compiled):
    module = ctckit.torch.CTCLoss(reduction="sum", kind="logits", **OPTIONS)
    call = torch.compile(module, backend="aot_eager", fullgraph=True) if compiled else module
    logits = torch.tensor(LOGITS, requires_grad=True)
    loss = call(logits, torch.tensor(TARGET), torch.tensor([6]), torch.tensor([3]))
    check(loss.detach(), torch.autograd.grad(loss, logits)[0])


@pytest.mark.filterwarnings("ignore:.*torch.jit.script:DeprecationWarning")
def test_a_scripted_module_refuses_them():
    module = torch.jit.script(ctckit.torch.CTCLoss(**OPTIONS))
    with pytest.raises(torch.jit.Error, match="delay_penalty"):
        module(torch.tensor(LOGITS), torch.tensor(TARGET), torch.tensor([6]), torch.tensor([3]))


def test_jax_counts_only_valid_frames():
    def loss(logits):
        spread = jax.numpy.insert(logits, 2, 0, axis=0)[None]
        paddings = np.arange(7)[None] == 2
        return ctckit.jax.ctc_loss(spread, paddings, [TARGET], [[0, 0, 0]], **OPTIONS)[0]

    check(*jax.jit(jax.value_and_grad(loss))(LOGITS))
