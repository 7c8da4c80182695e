"""`ctckit.compat.torchaudio.forced_align` against that of PyPI's torchaudio."""

import numpy as np
import pytest
import torch
from ctckit.compat import torchaudio as ours
from torchaudio import functional as theirs

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")


@pytest.mark.parametrize("labels", [torch.int32, torch.int64])
@pytest.mark.parametrize("floats", [torch.float32, torch.float64])
def test_paths_and_scores_are_equal(floats, labels):
    rng = np.random.default_rng(0)
    for _ in range(100):
        classes, count = rng.integers(2, 40), rng.integers(1, 60)
        blank = int(rng.integers(classes))
        target = rng.choice(np.delete(np.arange(classes), blank), count)
        frames = count + (target[1:] == target[:-1]).sum() + rng.choice([0, 1, 20, 200])
        log_probs = torch.from_numpy(rng.normal(0, 3, (1, frames, classes))).to(floats)
        arguments = log_probs, torch.from_numpy(target)[None].to(labels), None, None, blank
        found, expected = ours.forced_align(*arguments), theirs.forced_align(*arguments)
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("target", "error"), [([0], ValueError), ([4], ValueError), ([1, 1, 2], RuntimeError)]
)
def test_errors_are_of_one_type(target, error):
    for module in ours, theirs:
        with pytest.raises(error):
            module.forced_align(torch.zeros(1, 3, 4), torch.tensor([target]))
