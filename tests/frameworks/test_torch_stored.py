"""A module that a release pickled, as `torch.save` of a whole model does, still gives its loss."""

import pickle
from pathlib import Path

import pytest
import torch

PICKLES = sorted((Path(__file__).parents[1] / "release").glob("*/torch.pickle"))


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.parent.name)
def test_a_pickled_module_keeps_its_options(path):
    logits = torch.randn(12, 2, 6, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    rest = torch.tensor([[0, 1, 5], [2, 2, 2]]), (12, 3), (3, 3)
    expected = torch.nn.CTCLoss(4, "sum", True)(logits.log_softmax(2), *rest)
    torch.testing.assert_close(pickle.loads(path.read_bytes())(logits, *rest), expected)
