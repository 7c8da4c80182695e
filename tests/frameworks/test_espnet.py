"""ESPnet's own searches find the same hypotheses with our scorer as with theirs."""

import copy
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import torch
from ctckit.compat.espnet import CTCPrefixScorer

NETS = "espnet2.legacy.nets" if find_spec("espnet2.legacy") else "espnet.nets"
THEIRS = import_module(f"{NETS}.scorers.ctc").CTCPrefixScorer
SEARCHES = {
    "single": import_module(f"{NETS}.beam_search").BeamSearch,
    "batch": import_module(f"{NETS}.batch_beam_search").BatchBeamSearch,
}
# ESPnet's own scorer adds up rows that it has not initialised, and never uses the result.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:espnet.*")

CTC = SimpleNamespace(log_softmax=lambda x: x.log_softmax(-1))


class Bigrams(import_module(f"{NETS}.scorer_interface").BatchScorerInterface):
    """Stands in for an attention decoder."""

    def __init__(self, classes, dtype):
        self.table = torch.randn(classes, classes, dtype=dtype).log_softmax(-1)

    def score(self, y, state, x):
        return self.table[y[-1]], None

    def batch_score(self, ys, states, xs):
        return self.table[ys[:, -1]], None


def utterance(seed, frames, classes, dtype=torch.float32):
    torch.manual_seed(seed)
    x = torch.randn(frames, classes, dtype=dtype)
    path = torch.randint(1, classes - 1, (frames,)) * (torch.rand(frames) < 0.4)
    x[range(frames), path] += 5
    return x


def search_with(scorer, search, decoder, eos, weight=0.5, width=4, pre_beam="full"):
    return SEARCHES[search](
        {"decoder": decoder, "ctc": scorer(CTC, eos)},
        {"decoder": 1 - weight, "ctc": weight},
        beam_size=width,
        vocab_size=len(decoder.table),
        sos=eos,
        eos=eos,
        pre_beam_score_key=pre_beam,
    )


def possible(hypotheses):
    return [it for it in hypotheses if it.score > -1e6]


def assert_same(ours, theirs):
    assert [it.yseq.tolist() for it in ours] == [it.yseq.tolist() for it in theirs] != []
    for our, their in zip(ours, theirs, strict=True):
        torch.testing.assert_close(our.score, their.score, rtol=1e-5, atol=1e-4)
        torch.testing.assert_close(our.scores, their.scores, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("weight", "pre_beam", "eos", "dtype"),
    [
        (0.3, "full", 11, torch.float32),
        (0.7, "full", 0, torch.float32),
        (0.5, None, 11, torch.float64),
        (1.0, None, 11, torch.float32),
    ],
)
def test_the_same_hypotheses(search, weight, pre_beam, eos, dtype):
    torch.manual_seed(0)
    options = search, Bigrams(12, dtype), eos, weight, 4, pre_beam
    ours, theirs = search_with(CTCPrefixScorer, *options), search_with(THEIRS, *options)
    for seed in range(3):
        x = utterance(seed, 20 + seed, 12, dtype)
        assert_same(possible(ours(x)), possible(theirs(x)))


@pytest.mark.parametrize("search", SEARCHES)
def test_a_beam_that_takes_the_blank_and_outgrows_the_frames(search):
    x = utterance(0, 3, 4)
    found = search_with(CTCPrefixScorer, search, Bigrams(4, x.dtype), 3, 1.0, 4)(x, -6)
    assert all(it.score.isfinite() for it in found)
    assert 0 < len(possible(found)) < len(found)
    for hypothesis in possible(copy.deepcopy(found)):
        target = hypothesis.yseq[None, 1:-1]
        assert 0 not in target
        loss = torch.nn.functional.ctc_loss(
            CTC.log_softmax(x)[:, None], target, [3], [target.shape[1]], reduction="sum"
        )
        torch.testing.assert_close(hypothesis.score, -loss)


def test_a_batchs_whole_table_is_theirs():
    x = utterance(1, 15, 9).requires_grad_()
    tables = []
    for scorer in CTCPrefixScorer(CTC, 8), THEIRS(CTC, 8):
        root = scorer.batch_init_state(x)
        _, step = scorer.batch_score_partial([[8]], torch.tensor([[1, 2, 3]]), [root], x)
        states = [scorer.select_state(step, 0, label) for label in (3, 1)]
        ids = torch.tensor([[3, 0, 5], [8, 1, 2]])
        tables.append(scorer.batch_score_partial([[8, 3], [8, 1]], ids, states, x)[0])
    torch.testing.assert_close(*tables)


def test_what_is_not_offered_is_named():
    x = utterance(2, 5, 4)
    scorer = CTCPrefixScorer(CTC, 3)
    root = scorer.init_state(x)
    later = scorer.select_state(scorer.score_partial(None, torch.tensor([1]), root, x)[1], 0)
    with pytest.raises(ValueError, match="different steps"):
        scorer.batch_score_partial(None, None, [root, later], x)
    with pytest.raises(NotImplementedError, match="BatchBeamSearchOnline"):
        scorer.extend_prob(x)
    scorer.init_state(x)
    with pytest.raises(ValueError, match="another scorer"):
        scorer.score_partial(None, torch.tensor([1]), later, x)
