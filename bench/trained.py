"""A trained model's scores with their true texts: wav2vec2's, for 32 clips of LJ Speech."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from measure import Array
from speech import clips_of, vocabulary


class Batch(NamedTuple):
    """The first four arguments of `ctckit.ctc_loss` and `ctckit.align`."""

    scores: Array
    targets: Array
    input_lengths: Array
    target_lengths: Array


@cache
def clips() -> list[tuple[Array, Array]]:
    """Return each clip's scores and labels."""
    tokens, found = vocabulary().tokens, []
    for scores, text in clips_of():
        letters = "|".join(re.findall("[A-Z']+", text.upper())) + "|"
        found.append((scores, np.array([tokens.index(it) for it in letters], np.int32)))
    return found


def batch_of(items: Sequence[tuple[Array, Array]]) -> Batch:
    frames, labels = (np.array([len(item[part]) for item in items]) for part in (0, 1))
    scores = np.zeros((len(items), frames.max(), items[0][0].shape[1]), np.float32)
    targets = np.ones((len(items), labels.max()), np.int32)
    for index, item in enumerate(items):
        scores[index, : frames[index]], targets[index, : labels[index]] = item
    return Batch(scores, targets, frames, labels)


def joined(items: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    return np.concatenate([it[0] for it in items]), np.concatenate([it[1] for it in items])


def pairs() -> Batch:
    """Return 16 items of two clips each, which last 14 seconds on average."""
    return batch_of([joined(clips()[first : first + 2]) for first in range(0, 32, 2)])


def all_clips(times: int = 1) -> Batch:
    """Return one item of 3.7 minutes, repeated. 16 times make an hour."""
    scores, labels = joined(clips() * times)
    return Batch(scores[None], labels[None], np.array([len(scores)]), np.array([len(labels)]))
