"""What mypy knows of results. Nothing here is run: `make lint` checks it with the sources."""

from typing import Any, assert_type

import ctckit
import numpy as np
from ctckit import Alignment, Hypothesis
from numpy.typing import NDArray

item = np.zeros((5, 3), np.float32)
batch = np.zeros((2, 5, 3))


def known_rank(unknown: NDArray[np.float32]) -> None:
    assert_type(ctckit.greedy(item), Hypothesis)
    assert_type(ctckit.greedy(np.zeros((5, 3))), Hypothesis)
    assert_type(ctckit.greedy(batch, [5, 4], blank=-1), list[Hypothesis])
    assert_type(ctckit.greedy(np.zeros((2, 5, 3))), list[Hypothesis])
    assert_type(ctckit.greedy(scores=unknown.reshape(5, 3)), Hypothesis)
    assert_type(ctckit.beam_search(item, beam_width=4), list[Hypothesis])
    assert_type(ctckit.beam_search(batch, top_paths=2), list[list[Hypothesis]])
    assert_type(ctckit.align(item, [1]), Alignment)
    assert_type(ctckit.align(batch, [[1], [2]], memory_limit=2**20), list[Alignment])


def unknown_rank(array: NDArray[np.float32], tensor: object, untyped: Any) -> None:
    assert_type(ctckit.greedy(array), Hypothesis | list[Hypothesis])
    assert_type(ctckit.greedy(tensor), Hypothesis | list[Hypothesis])
    assert_type(ctckit.beam_search(array), list[Hypothesis] | list[list[Hypothesis]])
    assert_type(ctckit.align(array, [1]), Alignment | list[Alignment])
    assert_type(ctckit.greedy(untyped), Any)


def mistakes() -> None:
    """Strict mypy fails on an `ignore` that has nothing to ignore."""
    ctckit.greedy(item, beam_width=4)  # type: ignore[call-overload]
    ctckit.beam_search(item, kind="softmax")  # type: ignore[call-overload]
