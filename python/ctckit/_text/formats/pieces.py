"""A transcript's spoken words as pieces that take time, each with its punctuation."""

import bisect
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._interop.arrays import Array
from ..scripts import (
    SENTENCE_END,
    UNSPACED,
    clusters,
    is_dash,
    is_opening,
    is_wide,
    letters,
    may_part,
    one_line,
)
from ..transcript import Transcript, Word

_SPACES = re.compile(r"\s*")
_LETTER = re.compile(r"[^\W_]")
_CLOSING = ".,;:!?)]}\u2026\u00bb\u203a\u201d\u2019"


class Piece(NamedTuple):
    """What no format parts: a word, or in a script without spaces a few characters."""

    space: str
    """What parts it from the piece before."""
    text: str
    start: int
    end: int
    line: int
    """Its place in `Transcript.lines`."""
    starts_word: bool = True
    after_sentence: bool = False
    """A sentence ends among the unspoken words before it."""


def joined(pieces: list[Piece]) -> str:
    return "".join(piece.space + piece.text for piece in pieces)[len(pieces[0].space) :]


def _spaces(transcript: Transcript) -> Iterator[str]:
    """What stands before each word. A user who edits the words may have left the text as it was."""
    position, before = 0, " "
    for word in transcript.words:
        place = next(_SPACES.finditer(transcript.text, position)).end()
        if transcript.text.startswith(word.text, place):
            yield " " * (place > position)
            position = place + len(word.text)
        else:
            yield "" if is_wide(before) and is_wide(word.text[:1] or " ") else " "
        before = word.text[-1:] or " "


def line_numbers(transcript: Transcript) -> list[int] | None:
    """Return each word's line, or None if the lines do not hold these words."""
    lines, words = (
        [0, *itertools.accumulate(len("".join(item.text.split())) for item in items)]
        for items in (transcript.lines, transcript.words)
    )
    if lines[-1] != words[-1] or not set(lines) <= set(words):
        return None
    return [bisect.bisect(lines, place) - 1 for place in words[:-1]]


def _leads(words: list[Word], lines: list[int], by_line: bool) -> Iterator[bool]:
    """For each word: is it punctuation that belongs to the word after it?"""
    said = [bool(_LETTER.search(word.text)) for word in words]
    last_in_line = {line: i for i, line in enumerate(lines) if said[i]}
    last = max(last_in_line.values(), default=-1)
    leads = quoted = False
    for i, word in enumerate(words):
        if said[i] or i > (last_in_line.get(lines[i], -1) if by_line else last):
            leads = False
        elif word.text == '"':
            leads = not quoted
        elif any(map(is_opening, word.text[-1:])):
            leads = True
        elif not leads and i < last_in_line.get(lines[i], -1):
            before = " ".join(it.text[-8:] for it in words[max(i - 2, 0) : i])
            leads = (i == 0 or lines[i - 1] != lines[i]) and word.text[:1] not in _CLOSING
            leads |= is_dash(word.text) and bool(SENTENCE_END.search(before))
        quoted ^= word.text.count('"') % 2 == 1
        yield leads


def _groups(words: list[Word], lines: list[int], reach: float, by_line: bool) -> Iterator[range]:
    """Join punctuation to its word, if it has no frames or lies less than `reach` frames away."""
    leads = list(_leads(words, lines, by_line))
    bare = [word.spoken and word.start == word.end for word in words]
    first, only_bare = 0, True
    for i, (before, word) in enumerate(itertools.pairwise(words), 1):
        only_bare &= bare[i - 1]
        near = before.spoken and word.spoken and word.start - before.end < reach
        if leads[i - 1]:
            joins = bare[i - 1] or near
        else:
            closes = is_dash(word.text) or not word.text.strip(_CLOSING + '"')
            joins = not leads[i] and (bare[i] or (near and closes))
        if not (joins or only_bare) or (by_line and lines[i - 1] != lines[i]):
            yield range(first, i)
            first, only_bare = i, True
    if words:
        yield range(first, len(words))


def whole_words(
    transcript: Transcript, reach: float = -math.inf, by_line: bool = False
) -> list[Piece]:
    """Return the spoken words. Punctuation goes with its word, and so may be left out with it.

    With `by_line` it stays in its line, and a line that is not spoken is left out.
    """
    words, spaces = transcript.words, list(_spaces(transcript))
    lines = line_numbers(transcript) or [0] * len(words)
    found: list[Piece] = []
    space, after_sentence = "", False
    for group in _groups(words, lines, reach, by_line):
        space = space or spaces[group[0]]
        kept = [i for i in group if words[i].spoken]
        timed = [i for i in kept if words[i].start < words[i].end]
        text = "".join(spaces[i] * (i > kept[0]) + one_line(words[i].text) for i in kept)
        if not timed and (by_line or len(kept) < len(group)):
            after_sentence |= any(SENTENCE_END.search(words[i].text[-8:]) for i in group)
        elif text.strip():
            first, last = (timed or kept)[0], (timed or kept)[-1]
            start, end = words[first].start, words[last].end
            found.append(Piece(space, text, start, end, lines[first], True, after_sentence))
            space, after_sentence = "", False
    return found


def _cut(word: Piece, transcript: Transcript, starts: Array) -> Iterator[Piece]:
    """Deal a word's letters out to its labels, and part it where each side then has frames."""
    texts = clusters(word.text)
    if len(texts) == 1:
        yield word
        return
    first, end = np.searchsorted(starts, [word.start, word.end])
    spans, tokens = transcript.spans[first:end], transcript._tokens
    labels = transcript.labels[first:end].tolist()
    weights = np.array([letters(tokens[label]) if label in tokens else 1 for label in labels])
    spans, weights = spans[weights > 0], weights[weights > 0]
    if not len(spans):
        spans, weights = np.array([[word.start, word.end]]), np.ones(1)
    so_far = np.cumsum([letters(text) for text in texts])
    bounds = np.concatenate([[0], np.cumsum(weights)])
    places = so_far[:-1] * bounds[-1] / max(so_far[-1], 1)

    def frames(label: Array) -> list[int]:
        label = np.clip(label - 1, 0, len(spans) - 1)
        share = (places - bounds[label]) / weights[label]
        return list(map(round, (spans[label, 0] + share * np.diff(spans[label])[:, 0]).tolist()))

    ends = frames(np.searchsorted(bounds, places, "left"))
    begins = frames(np.searchsorted(bounds, places, "right"))
    piece, taken = word, 0
    for count, (stop, start) in enumerate(zip(ends, begins, strict=True), 1):
        if piece.start < stop and start < word.end:
            yield piece._replace(text="".join(texts[taken:count]), end=stop)
            piece, taken = Piece("", "", start, word.end, word.line, starts_word=False), count
    yield piece._replace(text="".join(texts[taken:]))


def smallest_pieces(transcript: Transcript, reach: float, by_line: bool) -> list[Piece]:
    """As `whole_words`, but a script without spaces comes as its clusters of characters."""
    words, starts = whole_words(transcript, reach, by_line), transcript.spans[:, 0].copy()
    found: list[Piece] = []
    for i, word in enumerate(words):
        if not UNSPACED.search(word.text):
            found.append(word)
            continue
        first, *rest = _cut(word, transcript, starts)
        # Without a delimiter, a decoder makes a word of each token, even of a lone tone mark.
        if found and not word.space:
            before, after = found[-1], "".join(it.text[:1] for it in words[i + 1 : i + 2])
            if not may_part(before.text[-2:] + word.text + after, len(before.text[-2:])):
                first = found.pop()._replace(text=before.text + first.text, end=first.end)
        found += [first, *rest]
    return found
