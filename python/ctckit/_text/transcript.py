"""Text with times."""

from collections.abc import Sequence
from dataclasses import dataclass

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


def timed_words(
    texts: Sequence[str], ranges: Array, spans: Array, confidences: Array
) -> list[Word]:
    """Make words, given each one's first label and the label after its last."""
    frames, shares = spans.tolist(), confidences.tolist()
    return [
        Word(text, frames[first][0], frames[end - 1][1], sum(shares[first:end]) / (end - first))
        for text, (first, end) in zip(texts, ranges.tolist(), strict=True)
    ]
