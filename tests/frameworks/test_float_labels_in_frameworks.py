"""Labels that come as floats, as Keras passes them."""

import ctckit.jax
import ctckit.torch
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

SCORES = np.random.default_rng(0).normal(size=(2, 6, 4)).astype(np.float32)
LABELS = np.array([[1, 2], [3, 3]])


def jax_loss(labels):
    return ctckit.jax.ctc_loss(SCORES, np.zeros((2, 6)), labels, np.zeros((2, 2)))


def test_pytorch_takes_them_as_its_own_loss_does():
    log_probs = torch.from_numpy(SCORES).log_softmax(2).transpose(0, 1)
    arguments = log_probs, torch.from_numpy(LABELS).float(), [6, 6], [2, 2]
    expected = torch.nn.functional.ctc_loss(*arguments)
    torch.testing.assert_close(ctckit.torch.ctc_loss(*arguments), expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float16, jnp.bfloat16])
def test_jax_takes_them_as_integers(dtype):
    for loss in (jax_loss, jax.jit(jax_loss)):
        np.testing.assert_array_equal(loss(LABELS.astype(dtype)), jax_loss(LABELS))


@pytest.mark.parametrize("label", [1.5, -0.5, np.nan, np.inf, 2.0**32 + 1])
def test_jax_refuses_other_floats(label):
    labels = np.array([[1, 2], [3, label]])
    with pytest.raises(ValueError, match="labels"):
        jax_loss(labels)
    assert np.isnan(jax.jit(jax_loss)(labels)).tolist() == [False, True]
