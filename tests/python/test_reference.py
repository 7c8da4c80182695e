import numpy as np
import pytest
from inputs import as_kind, random_target
from reference import by_enumeration, loss_and_posteriors


@pytest.mark.parametrize("seed", range(60))
def test_reference_equals_the_sum_over_all_paths(seed):
    rng = np.random.default_rng(seed)
    frames, classes, blank = rng.integers(1, 7), 3, rng.integers(3)
    kind = ["logits", "log_probs", "probs"][seed % 3]
    logits = 2 * rng.standard_normal((frames, classes))
    logits[rng.integers(frames), rng.integers(classes)] = -np.inf
    scores = as_kind(logits, kind) * (1 if kind == "logits" else 1.3)
    target = random_target(rng, rng.integers(0, 4), classes, blank)
    loss, posteriors = loss_and_posteriors(scores, target, blank, kind)
    true_loss, true_posteriors = by_enumeration(scores, target, blank, kind)
    assert loss == pytest.approx(true_loss, abs=1e-12)
    np.testing.assert_allclose(posteriors, true_posteriors, atol=1e-13)
