"""The probabilities of prefixes, for a search that another model leads."""

from typing import Any, NoReturn, Self

import numpy as np

from .. import _core
from .._interop.arguments import Kind, count_or_default, integer, kind_code
from .._interop.arrays import Array, as_array, describe, integers
from .._interop.batch import score_array, warn_if_probabilities
from .._interop.labels import label_array
from .._pickles import Public


class _Unchanging(Public):
    """Holds memory of the C library that never changes, so a copy is the object itself."""

    __slots__ = ()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled")


class PrefixState(_Unchanging):
    """A set of prefixes, from `PrefixScorer.root` or `extend`. `len` gives their number.

    It never changes, and takes 32 bytes a frame for each prefix. Only the scorer that made it
    accepts it. It keeps neither that scorer nor an earlier state alive.

    Raises:
        TypeError: If it is called, or pickled.
    """

    __slots__ = ("_count", "_state")
    _count: int
    _state: object

    def __init__(self) -> None:
        raise TypeError("a PrefixState comes from a PrefixScorer's root or extend")

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<PrefixState of {self._count}>"


def _wrapped(capsule: object, count: int) -> PrefixState:
    state = object.__new__(PrefixState)
    state._state, state._count = capsule, count
    return state


def _capsule_of(state: object) -> object:
    if not isinstance(state, PrefixState):
        raise TypeError(f"state has type {type(state).__name__}, and must be a PrefixState")
    return state._state


class PrefixScorer(_Unchanging):
    """Scores prefixes by CTC, for a search that adds a label at a time, as attention decoders do.

    It copies the scores, at 8 bytes each, and never changes, so threads may share it. It cannot be
    pickled. Results are natural logs in float64, within 1e-6·|score| + 1e-4.

    Args:
        scores: One item, [T,C]; any floating type.
        blank: The blank's class. Negative counts from the end.
        kind: "logits", "log_probs" or "probs", as in `ctc_loss`.
        threads: The most threads that it and its methods use. The default is that of `info()`.

    Raises:
        ValueError, TypeError: For a bad argument, or a bad number in a frame.
        MemoryError: If the copy cannot be allocated.

    Example:
        >>> scorer = PrefixScorer([[0.5, 0.3, 0.2], [0.5, 0.1, 0.4]], kind="probs")
        >>> np.exp(scorer.score(scorer.root())).round(2).tolist()
        [[0.0, 0.35, 0.4]]
        >>> state = scorer.extend(scorer.root(), parents=[0, 0], labels=[1, 2])
        >>> np.exp(scorer.final(state)).round(2).tolist()
        [0.23, 0.38]
    """

    def __init__(
        self, scores: Any, *, blank: int = 0, kind: Kind = "logits", threads: int | None = None
    ) -> None:
        values = as_array(scores, "scores")
        if values.ndim != 2:
            raise ValueError(f"scores has the shape {values.shape}, and must be one item, [T,C]")
        values = score_array(values)
        options = {"blank": integer(blank, "blank"), "kind": kind_code(kind)}
        self._classes, self._threads = values.shape[1], count_or_default(threads, "threads")
        self._scorer = _core.prefix_scorer((describe(values),), options, self._threads)
        if kind == "logits":
            warn_if_probabilities(values[None], None, stacklevel=2)

    def root(self) -> PrefixState:
        """Return the set that holds only the empty prefix."""
        return _wrapped(_core.prefix_root(self._scorer), 1)

    def score(self, state: PrefixState, candidates: Any = None) -> Array:
        """Score the prefixes that are one label longer.

        Args:
            state: n prefixes.
            candidates: [n,K]: the next labels to try for each. The default is all C classes.

        Returns:
            [n,K] or [n,C]: ln of the summed probability of all labellings that begin with the
            prefix and the candidate. The blank gets -inf.

        Raises:
            ValueError, TypeError: For a bad shape, type or class, or another scorer's state.
        """
        capsule, given, width = _capsule_of(state), None, self._classes
        if candidates is not None:
            labels = label_array(candidates, "candidates")
            if labels.ndim != 2 or len(labels) != len(state):
                raise ValueError(
                    f"candidates has the shape {labels.shape}, and must be [{len(state)},K]: "
                    "a row for each prefix of state"
                )
            given, width = describe(labels), labels.shape[1]
        scores = np.empty((len(state), width))
        _core.prefix_score(self._scorer, capsule, (given, describe(scores)), self._threads)
        return scores

    def extend(self, state: PrefixState, parents: Any, labels: Any) -> PrefixState:
        """Make a set of longer prefixes. `state` stays as it is.

        Args:
            state: The prefixes to choose from.
            parents: [m]: positions in `state`, in any order and any number of times.
            labels: [m]: classes other than the blank.

        Returns:
            The set in which prefix i is prefix `parents[i]` and then `labels[i]`.

        Raises:
            ValueError, TypeError: For a bad shape, type, position or label, or another scorer's
                state.
            MemoryError: If the set cannot be allocated.
        """
        positions = integers(parents, "parents")
        arrays = describe(positions), describe(label_array(labels, "labels"))
        capsule = _core.prefix_extend(self._scorer, _capsule_of(state), arrays, self._threads)
        return _wrapped(capsule, len(positions))

    def final(self, state: PrefixState) -> Array:
        """Score each prefix as a whole labelling.

        Args:
            state: n prefixes.

        Returns:
            [n]: ln of the probability of the prefix itself, which is minus its `ctc_loss`.

        Raises:
            ValueError, TypeError: For anything but a state of this scorer.
        """
        capsule, scores = _capsule_of(state), np.empty(len(state))
        _core.prefix_final(self._scorer, capsule, (describe(scores),))
        return scores
