"""Text with times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from .. import _core
from .._interop.arrays import Array
from .._interop.record import Record
from .scripts import UNSPACED


@dataclass
class Word(Record):
    """A word and its frames, without the delimiters around it."""

    text: str
    """The word as it is written, with its punctuation."""
    start: int
    """Its first frame."""
    end: int
    """The frame after its last."""
    confidence: float
    """The mean of its labels' confidences, which `Decoder(confidence="beam")` weighs."""
    spoken: bool = True
    """False if the alignment passed over it. Then `start` equals `end`, and `confidence` is 0."""


@dataclass
class Line(Record):
    """A line of an aligned text, and the frames of its words."""

    text: str
    """Its words, with single spaces."""
    start: int
    """Its first frame."""
    end: int
    """The frame after its last."""
    confidence: float
    """That of its worst stretch. Under 0.1, a word is probably wrong, missing or added."""
    spoken: bool = True
    """False if none of its words has a frame. Then `start` equals `end`, and `confidence` is 0."""


@dataclass
class Gap(Record):
    """Speech that an aligned text lacks."""

    text: str
    """What the model's best classes spell there."""
    start: int
    """Its first frame."""
    end: int
    """The frame after its last."""
    confidence: float
    """The mean of its labels' confidences."""


@dataclass(eq=False)
class Transcript(Record):
    """A text that was decoded or aligned. Its scores are natural logs."""

    text: str
    """The whole text."""
    labels: Array
    """[n]: the classes that spell the text, int32."""
    spans: Array
    """[n,2]: each label's first frame, and the frame after its last."""
    confidences: Array
    """Each label's mean probability over its span."""
    words: list[Word]
    """The text's words, in order, with their frames."""
    score: float
    """The acoustic score, with the weighted language model and the bonuses."""
    acoustic_score: float
    """The part of `score` that comes from the frames."""
    lm_score: float
    """The language model's score, not weighted. It is 0 without a model."""
    lines: list[Line] = field(default_factory=list)
    """The lines of an aligned text that are not empty. A decoded text has none."""
    gaps: list[Gap] = field(default_factory=list)
    """The speech that the alignment passed over."""
    gaps_allowed: bool = False
    """Whether the alignment was free to pass over speech and words."""
    _tokens = cast(Mapping[int, str], MappingProxyType({}))
    """The labels' tokens, if the text has a script whose subtitles are cut inside its words.
    It is no field, as programs pass a transcript's fields back to its constructor."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.lines, self.gaps = [], []  # The first release's pickles lack them.
        super().__setstate__(state)


def transcript_from(timed: "_core.Timed", tokens: Sequence[str]) -> Transcript:
    text, labels, spans, confidences, words, lines, scores, _ = timed
    found = Transcript(
        text,
        np.frombuffer(labels, np.int32),
        np.frombuffer(spans, np.int64).reshape(-1, 2),
        np.frombuffer(confidences),
        [Word(*word) for word in words],
        *scores,
        lines=[Line(*line) for line in lines],
    )
    if not text.isascii() and UNSPACED.search(text):
        found._tokens = {label: tokens[label] for label in set(found.labels.tolist()) if label >= 0}
    return found
