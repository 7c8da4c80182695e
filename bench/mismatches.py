"""Recordings with texts that do not match them, and where each word truly is."""

import re
from typing import NamedTuple

import ctckit
import numpy as np
from measure import Array
from speech import Clip, novel, words_of

UNSPOKEN = (-1, -1)


class Line(NamedTuple):
    text: str
    frames: tuple[int, int]
    """Those of its clip, or UNSPOKEN."""


def lines_of(clips: list[Clip]) -> list[Line]:
    ends = np.cumsum([len(clip.scores) for clip in clips]).tolist()
    return [Line(it.text, (end - len(it.scores), end)) for it, end in zip(clips, ends, strict=True)]


def text_of(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def foreign_lines() -> list[Line]:
    """Sentences of novels that no recording holds."""
    sentences = map(words_of, re.split("[.!?]", novel()))
    return [Line(" ".join(words), UNSPOKEN) for words in sentences if 5 <= len(words) <= 40]


def spoiled(lines: list[Line], foreign: list[Line], share: float, seed: int) -> list[Line]:
    """Remove a share of the lines and add as many, some at the start and the end."""
    rng = np.random.default_rng(seed)
    count = round(share * len(lines))
    removed = set(rng.choice(len(lines), count, replace=False).tolist())
    kept = [line for i, line in enumerate(lines) if i not in removed]
    places = [0, len(kept), *rng.integers(len(kept), size=max(count - 2, 0)).tolist()]
    for place in sorted(places, reverse=True):
        kept.insert(place, foreign[rng.integers(len(foreign))])
    return kept


def in_a_book(lines: list[Line], foreign: list[Line], words: int = 150_000) -> list[Line]:
    lengths = np.cumsum([len(line.text.split()) for line in foreign])
    count = int(np.searchsorted(lengths, words - len(text_of(lines).split())))
    return foreign[: count // 2] + lines + foreign[count // 2 : count]


def tally(found: ctckit.Transcript, lines: list[Line]) -> Array:
    """Count the spoken words in their clip, all spoken, the unspoken flagged, and all unspoken."""
    counts = np.zeros(4, int)
    places = [line.frames for line in lines for _ in line.text.split()]
    for word, frames in zip(found.words, places, strict=True):
        if frames == UNSPOKEN:
            counts[2:] += not word.spoken, 1
        else:
            counts[:2] += word.spoken and frames[0] <= word.start and word.end <= frames[1], 1
    return counts
