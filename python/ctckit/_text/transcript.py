"""Text with times."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._interop.arrays import Array
from .._interop.record import Record


@dataclass
class Word(Record):
    """A word and its frames, without the delimiters around it."""

    text: str
    start: int
    end: int
    """The frame after its last."""
    confidence: float
    """The mean of its labels' confidences."""


@dataclass(eq=False)
class Transcript(Record):
    """A text that was decoded or aligned. Its scores are natural logs."""

    text: str
    labels: Array
    """int32."""
    spans: Array
    """[n,2]: each label's first frame, and the frame after its last."""
    confidences: Array
    """Each label's mean probability over its span."""
    words: list[Word]
    score: float
    """The acoustic score, with the weighted language model and the bonuses."""
    acoustic_score: float
    lm_score: float
    """Not weighted. 0 without a language model."""


def transcript_from(timed: "_core.Timed") -> Transcript:
    text, labels, spans, confidences, words, scores, _ = timed
    return Transcript(
        text,
        np.frombuffer(labels, np.int32),
        np.frombuffer(spans, np.int64).reshape(-1, 2),
        np.frombuffer(confidences),
        [Word(*word) for word in words],
        *scores,
    )
