"""Labels that come as floats, as Keras passes them."""

import ctckit
import ml_dtypes
import numpy as np
import pytest

SCORES = np.random.default_rng(0).normal(size=(2, 6, 4)).astype(np.float32)
LABELS = np.array([[1, 2], [3, 3]])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("form", [np.asarray, list, np.ndarray.tolist])
def test_whole_floats_serve_as_integers_do(dtype, form):
    floats = form(LABELS.astype(dtype))
    found, expected = ctckit.ctc_loss(SCORES, floats), ctckit.ctc_loss(SCORES, LABELS)
    np.testing.assert_array_equal(found.loss, expected.loss)
    assert ctckit.align(SCORES[0], floats[0]).score == ctckit.align(SCORES[0], LABELS[0]).score


@pytest.mark.parametrize("label", [1.5, np.nan, np.inf, 1e30])
@pytest.mark.parametrize("call", [ctckit.ctc_loss, ctckit.align])
def test_other_floats_are_refused(call, label):
    with pytest.raises(TypeError, match="position 1 is"):
        call(SCORES[0], [1.0, label])
