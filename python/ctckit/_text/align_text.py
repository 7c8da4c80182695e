"""The alignment and the loss of a written text."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from .._interop.arguments import Kind
from .._interop.arrays import Array
from .._interop.batch import warn_if_probabilities
from .._ops.align import WILDCARD, Alignment, best_paths
from .._ops.classify import argmax
from .._ops.loss import ctc_loss
from .._ops.search import greedy
from .._ops.status import Status
from .transcript import Transcript, Word
from .vocabulary import Vocabulary
from .written_text import SpelledText, spell_text


class _Reading(NamedTuple):
    """A text's labels, perhaps with a delimiter at either end, and their best path."""

    spelled: SpelledText
    offset: int
    """Where the text's own labels start."""
    labels: Array
    found: Alignment


def _checked(scores: Any, text: str, vocabulary: Vocabulary) -> tuple[Array, SpelledText]:
    if not isinstance(text, str):
        raise TypeError(f"text is a {type(text).__name__}, and must be a str")
    if not isinstance(vocabulary, Vocabulary):
        raise TypeError(f"vocabulary is a {type(vocabulary).__name__}, and must be a Vocabulary")
    values = vocabulary._one_item(scores)
    return values, spell_text(text, vocabulary, vocabulary._delimiter_among(values.shape[1]))


def _repeated(scores: Array, count: int) -> Array:
    return np.broadcast_to(scores, (count, *scores.shape))


def _unheard_dashes(scores: Array, reading: _Reading, delimiter: int | None) -> list[int]:
    """Return the places of the delimiters inside words that win none of their frames."""
    spelled, offset, _, found = reading
    dashes = [i for word in spelled.ranges for i in range(*word) if spelled.labels[i] == delimiter]
    if found.status != Status.OK:
        return dashes
    frames = {place: slice(*found.spans[offset + place]) for place in dashes}
    return [place for place in dashes if delimiter not in argmax(scores[frames[place]], threads=1)]


def _readings(
    scores: Array, spelled: SpelledText, vocabulary: Vocabulary, kind: Kind, threads: int | None
) -> list[_Reading]:
    """Align a text with and without a delimiter at each end. The likeliest reading comes first."""
    delimiter = vocabulary._delimiter_among(scores.shape[1])
    ends = [()] if delimiter is None else [(), (delimiter,)]

    def aligned(text: SpelledText) -> list[_Reading]:
        offsets = {
            (*before, *text.labels, *after): len(before) for before in ends for after in ends
        }
        targets = [np.array(labels, np.int32) for labels in offsets]
        batch = _repeated(scores, len(targets))
        paths = best_paths(batch, targets, vocabulary.blank, kind, threads=threads)
        each = (_Reading(text, *it) for it in zip(offsets.values(), targets, paths, strict=True))
        return sorted(each, key=lambda reading: -reading.found.score)

    readings = aligned(spelled)
    if kind == "logits":
        warn_if_probabilities(scores[None], None, stacklevel=3)
    vocabulary._warn_if_blank_is_wrong(scores, stacklevel=3)
    unheard = _unheard_dashes(scores, readings[0], delimiter)
    return aligned(spelled.without(unheard)) if unheard else readings


def _shares(heard: Array, weights: list[int]) -> Array:
    """Deal [n,2] spans out by weight, one or more each, and return each share's span."""
    count = len(weights)
    places = np.arange(count + 1)
    ideal = np.rint(np.cumsum([0, *weights]) * len(heard) / sum(weights)).astype(np.int64)
    cuts = np.minimum(np.maximum.accumulate(ideal - places), len(heard) - count) + places
    return np.stack([heard[cuts[:-1], 0], heard[cuts[1:] - 1, 1]], axis=1)


def _time_wildcards(
    found: Alignment,
    labels: Array,
    weights: Array,
    scores: Array,
    vocabulary: Vocabulary,
    kind: Kind,
) -> None:
    """Move each run of wildcards onto the words that its frames hold.

    A wildcard ties with whatever the model emits, so the best path lets it take the tail of the
    label before it, and any delimiters. Moving those bounds leaves the path's classes as they are.
    """

    def place(index: int, start: int, end: int) -> None:
        (alone,) = best_paths(scores[start:end], labels[index : index + 1], blank, kind)
        found.spans[index], found.confidences[index] = alone.spans[0] + start, alone.confidences[0]

    blank = vocabulary.blank
    runs = np.flatnonzero(np.diff(labels == WILDCARD, prepend=False, append=False)).reshape(-1, 2)
    for first, after in runs.tolist():
        count, start, end = after - first, found.spans[first, 0], found.spans[after - 1, 1]
        if first:
            tail = found.spans[first - 1, 1]
            while tail < end - count and found.path[tail] == labels[first - 1]:
                tail += 1
            place(first - 1, found.spans[first - 1, 0], tail)
            start = max(start, tail)
        best: Any = greedy(scores[start:end], blank=blank, kind="log_probs")  # Kinds rank alike.
        ranges = vocabulary._split(best.labels)[2]
        words = np.stack([best.spans[ranges[:, 0], 0], best.spans[ranges[:, 1] - 1, 1]], axis=1)
        letters = best.spans[best.labels != vocabulary._delimiter_among(scores.shape[1])]
        frames = np.arange(end - start)[:, None] + np.array([0, 1])
        heard = next(spans for spans in (words, letters, frames) if len(spans) >= count)
        for index, share in enumerate(_shares(heard, weights[first:after].tolist()), first):
            place(index, *(share + start))


def _words(
    spelled: SpelledText, offset: int, found: Alignment, vocabulary: Vocabulary
) -> list[Word]:
    words: list[Word] = []
    for text, (first, after) in zip(spelled.words, spelled.ranges, strict=True):
        if after - first > 1 and (label := spelled.labels[first]) != WILDCARD:
            first += vocabulary._tokens[label] == "▁"  # On its own, it is a delimiter.
        if after > first:
            own = slice(offset + first, offset + after)
            start, end = found.spans[own][[0, -1], [0, 1]].tolist()
            words.append(Word(text, start, end, float(found.confidences[own].mean())))
        else:
            opening = int(found.spans[offset, 0]) if spelled.labels else 0
            frame = words[-1].end if words else opening
            words.append(Word(text, frame, frame, 1.0))
    return words


def _misfit(labels: list[int], frames: int) -> str:
    least = len(labels) + sum(a == b != WILDCARD for a, b in itertools.pairwise(labels))
    if least > frames:
        return f"the text needs {least} frames, and scores has {frames}"
    return "the text cannot fit: every path for it crosses a probability of 0"


def align_text(
    scores: Any,
    text: str,
    vocabulary: Vocabulary,
    *,
    kind: Kind = "logits",
    threads: int | None = None,
) -> Transcript:
    """Find the times of a text's words in [T,C] scores.

    The words are split at white space, Han and kana, and keep their spelling. Punctuation that the
    vocabulary lacks takes no frames, though a dash allows a delimiter. Anything else that it
    cannot spell is a `WILDCARD`.

    Raises:
        ValueError: If the text cannot fit the frames, or they hold a bad number.
    """
    values, spelled = _checked(scores, text, vocabulary)
    spelled, offset, labels, found = _readings(values, spelled, vocabulary, kind, threads)[0]
    if found.status != Status.OK:
        raise ValueError(_misfit(spelled.labels, len(values)))

    # A longer word is likely to take longer to say.
    lengths = np.ones(len(labels), np.int64)
    for word, (first, after) in zip(spelled.words, spelled.ranges, strict=True):
        lengths[offset + first : offset + after] = len(word)
    _time_wildcards(found, labels, lengths, values, vocabulary, kind)
    return Transcript(
        text=spelled.text,
        labels=labels,
        spans=found.spans,
        confidences=found.confidences,
        words=_words(spelled, offset, found, vocabulary),
        score=found.score,
        acoustic_score=found.score,
        lm_score=0.0,
    )


def text_loss(
    scores: Any,
    text: str,
    vocabulary: Vocabulary,
    *,
    kind: Kind = "logits",
    threads: int | None = None,
) -> float:
    """Return -ln of a text's probability, with or without a delimiter at each end."""
    values, spelled = _checked(scores, text, vocabulary)
    for word, (first, after) in zip(spelled.words, spelled.ranges, strict=True):
        if WILDCARD in spelled.labels[first:after]:
            raise ValueError(f"the vocabulary cannot spell {word!r}, and a loss takes no wildcard")
    targets = [reading.labels for reading in _readings(values, spelled, vocabulary, kind, threads)]
    batch = _repeated(values, len(targets))
    found = ctc_loss(batch, targets, blank=vocabulary.blank, kind=kind, grad=False, threads=threads)
    total = -float(np.logaddexp.reduce(-found.loss.astype(np.float64)))
    return max(0.0, total) if kind == "logits" else total
