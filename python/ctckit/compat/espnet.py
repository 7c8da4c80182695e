"""ESPnet's `CTCPrefixScorer`, for its `BeamSearch` and `BatchBeamSearch`."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from .._interop.arrays import Array
from .._ops.prefix import PrefixScorer, PrefixState

try:
    import torch

    try:
        from espnet2.legacy.nets.scorer_interface import BatchPartialScorerInterface
    except ModuleNotFoundError:  # Its place up to version 202511.
        from espnet.nets.scorer_interface import BatchPartialScorerInterface
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"ctckit.compat.espnet needs ESPnet and PyTorch ({error}): pip install espnet",
        name=error.name,
    ) from error

__all__ = ["CTCPrefixScorer"]

_BLANK = 0

# ESPnet's searches subtract and weigh scores, so they need a finite one for "impossible".
_LOG_ZERO = -1e10


@dataclass(eq=False)
class _Step:
    """The n prefixes that one call scored."""

    prefixes: PrefixState
    candidates: Array
    """[n,K]."""
    scores: Array
    """[n,K], of the prefix with the candidate."""


@dataclass(eq=False)
class _Choice:
    """A hypothesis: a step's prefix and one more label, or without a step the empty prefix.

    Its recursion runs when it is next scored, so a choice that the search drops costs nothing.
    """

    step: _Step | None = None
    row: int = 0
    label: int = _BLANK


class CTCPrefixScorer(BatchPartialScorerInterface):  # type: ignore[misc]
    """Scores the hypotheses of ESPnet's searches with `ctckit.PrefixScorer`, on the CPU.

    It serves one utterance at a time, with as many threads as PyTorch may use.

    Args:
        ctc: A module whose `log_softmax` turns encoder output [1,T,D] into [1,T,C]. Class 0 is the
            blank.
        eos: The class that ends a hypothesis.
    """

    def __init__(self, ctc: Any, eos: int) -> None:
        self.ctc, self.eos = ctc, eos
        self.impl: PrefixScorer | None = None

    def init_state(self, x: Any) -> Any:
        """Start an utterance.

        Args:
            x: [T,D]: the encoder's output.

        Returns:
            The state of the empty hypothesis.

        Raises:
            ValueError: If the CTC module gives NaN or +inf.
        """
        scores = self.ctc.log_softmax(x[None])[0].detach().cpu()
        self.impl = PrefixScorer(scores, blank=_BLANK, threads=torch.get_num_threads())
        self._classes = scores.shape[1]
        return _Choice()

    def batch_init_state(self, x: Any) -> Any:
        """The same as `init_state`."""
        return self.init_state(x)

    def select_state(self, state: Any, i: Any, new_id: Any = None) -> Any:
        """Return the state of one hypothesis.

        Args:
            state: What a scoring method returned, or a list of hypotheses' states.
            i: A position: among the candidates of `score_partial`, among the hypotheses of
                `batch_score_partial`, or in the list.
            new_id: After `batch_score_partial`, the class that the hypothesis takes.
        """
        if not isinstance(state, _Step):
            return None if state is None else state[i]
        if new_id is None:
            return _Choice(state, 0, int(state.candidates[0, int(i)]))
        return _Choice(state, int(i), int(new_id))

    def score_partial(self, y: Any, ids: Any, state: Any, x: Any) -> tuple[Any, Any]:
        """Score one hypothesis's candidates.

        Args:
            y: Its labels. They are not read, as the state stands for them.
            ids: [K]: the candidates.
            state: Its state.
            x: The encoder's output, whose type and device the result takes.

        Returns:
            [K]: what each candidate adds to the log-probability; and a state for `select_state`.

        Raises:
            ValueError: For a class that is out of range, or a state of another utterance.
        """
        step, before = self._score([state], ids.cpu().numpy()[None])
        return torch.from_numpy(step.scores[0] - before[0]).to(x.dtype).to(x.device), step

    def batch_score_partial(self, y: Any, ids: Any, state: Any, x: Any) -> tuple[Any, Any]:
        """Score the candidates of n hypotheses.

        Args:
            y, x: As in `score_partial`.
            ids: [n,K]: the candidates, beside `eos`, which is always one. None: every class.
            state: A list of n states that were selected from one step.

        Returns:
            [n,C]: what each class adds to the log-probability, which is about -1e10 unless it is a
            candidate; and a state for `select_state`.

        Raises:
            ValueError: For a class that is out of range, or states of several steps or of another
                utterance.
        """
        if ids is None:
            candidates = np.broadcast_to(np.arange(self._classes), (len(state), self._classes))
        else:
            candidates = np.hstack([ids.cpu().numpy(), np.full((len(ids), 1), self.eos)])
        step, before = self._score(state, candidates)
        added = np.empty((len(state), self._classes), "f8" if x.dtype == torch.float64 else "f4")
        added[:] = (_LOG_ZERO - before).astype(added.dtype)
        np.put_along_axis(added, candidates, step.scores - before, axis=1)
        return torch.from_numpy(added).to(x.device, x.dtype), step

    def _score(self, choices: list[_Choice], candidates: Array) -> tuple[_Step, Array]:
        """Also return the hypotheses' own scores, [n,1]."""
        assert self.impl is not None
        earlier = choices[0].step
        if any(choice.step is not earlier for choice in choices):
            raise ValueError("state holds hypotheses of different steps, which cannot be a batch")
        if earlier is None:
            prefixes, before = self.impl.root(), np.zeros((len(choices), 1))
        else:
            rows, labels = np.array([(choice.row, choice.label) for choice in choices]).T
            chosen = earlier.candidates[rows] == labels[:, None]
            before = np.where(chosen, earlier.scores[rows], _LOG_ZERO).max(axis=1, keepdims=True)
            # A beam with room to spare takes even the blank. Any label can stand in for it, as an
            # impossible hypothesis stays so.
            prefixes = self.impl.extend(earlier.prefixes, rows, np.maximum(labels, _BLANK + 1))
        scores = self.impl.score(prefixes, candidates)
        scores = np.where(candidates == self.eos, self.impl.final(prefixes)[:, None], scores)
        scores = np.where(before > _LOG_ZERO, np.maximum(scores, _LOG_ZERO), _LOG_ZERO)
        return _Step(prefixes, candidates, scores), before

    def extend_prob(self, x: Any) -> NoReturn:
        """Raise `NotImplementedError`, as the blockwise searches are not served."""
        raise NotImplementedError(
            "extend_prob, which BatchBeamSearchOnline and BatchBeamSearchOnlineSim call, is not "
            "offered: use ESPnet's own CTCPrefixScorer with those searches"
        )
