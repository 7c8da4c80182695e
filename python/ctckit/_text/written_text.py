"""Text as people write it, turned into words and labels."""

import functools
import itertools
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from .._ops.align import WILDCARD
from .vocabulary import Vocabulary, stands_alone

_SPOKEN = "&%@§"
"""Unicode calls these punctuation, but they are read aloud."""
_SILENT = "<>|~^`"
"""And these symbols are not."""

_INNER_APOSTROPHE = re.compile(r"(?<=\w)[\u2018\u2019\u02bc](?=\w)")
_CLOSING_QUOTE = re.compile(r"\u2019(?!\w)")


class SpelledText(NamedTuple):
    text: str
    """With single spaces."""
    words: list[str]
    labels: list[int]
    """With no delimiter at the ends, nor between two wildcards, where it could match anywhere."""
    ranges: list[tuple[int, int]]
    """Each word's first label and the one after its last. Bare punctuation has none."""

    def without(self, places: list[int]) -> "SpelledText":
        """Leave out the labels at these places, which are sorted."""
        gone = set(places)
        labels = [label for place, label in enumerate(self.labels) if place not in gone]
        ranges = [(a - bisect_left(places, a), b - bisect_left(places, b)) for a, b in self.ranges]
        return self._replace(labels=labels, ranges=ranges)


def _is_punctuation(character: str) -> bool:
    if character in _SPOKEN or character in _SILENT:
        return character in _SILENT
    return unicodedata.category(character).startswith(("P", "Cc", "Cf"))


def _is_dash(character: str) -> bool:
    return unicodedata.category(character) == "Pd" or character == "/"


def _split_at_han(chunk: str) -> list[str]:
    """Split text without spaces. Punctuation stays with the word that it opens or follows."""
    if chunk.isascii():
        return [chunk]
    words: list[str] = []
    pending, alone = "", False
    for character in chunk:
        category = unicodedata.category(character)
        if category.startswith("M") or _is_punctuation(character):
            if pending or not words or category in ("Ps", "Pi"):
                pending += character
            else:
                words[-1] += character
            continue
        if not words or alone or stands_alone(character):
            words.append("")
        words[-1] += pending + character
        pending, alone = "", stands_alone(character)
    return [*words[:-1], "".join(words[-1:]) + pending]


def _spell_part(vocabulary: Vocabulary, part: str, starts_word: bool) -> list[int] | None:
    forms = dict.fromkeys([part, *(unicodedata.normalize(n, part) for n in ("NFC", "NFKC", "NFD"))])
    for form, starts in itertools.product(forms, (starts_word, not starts_word)):
        if (labels := vocabulary._spell(form, starts)) is not None:
            return labels
    return None


def _parts(vocabulary: Vocabulary, word: str) -> Iterator[str]:
    """Leave out the punctuation that the vocabulary lacks. A dash then parts what it joined."""
    part = ""
    for character in word:
        if not _is_punctuation(character) or _spell_part(vocabulary, character, False):
            part += character
        elif _is_dash(character):
            yield part
            part = ""
    yield part


def _spell_word(
    vocabulary: Vocabulary, delimiter: int | None, word: str, after_space: bool
) -> list[int]:
    starts_word = after_space or not any(map(stands_alone, word))
    # The speller would take a closing quotation mark for an apostrophe.
    if "\u2019" in word and vocabulary._spell("\u2019", False) == vocabulary._spell("'", False):
        word = _CLOSING_QUOTE.sub("", word)
    if (whole := _spell_part(vocabulary, word, starts_word)) is not None:
        return whole
    labels: list[int] = []
    for part in filter(None, _parts(vocabulary, _INNER_APOSTROPHE.sub("'", word))):
        spelled = _spell_part(vocabulary, part, starts_word) or [WILDCARD]
        if not labels[-1:] == spelled == [WILDCARD]:
            labels += [delimiter, *spelled] if labels and delimiter is not None else spelled
    return labels


def spell_text(text: str, vocabulary: Vocabulary, delimiter: int | None) -> SpelledText:
    """Split a text into words, and spell each, with a wildcard for what cannot be spelled.

    A delimiter inside a word stands for a dash that the vocabulary lacks.
    """
    spell = functools.cache(functools.partial(_spell_word, vocabulary, delimiter))
    chunks = text.removeprefix("\ufeff").split()
    found = SpelledText(" ".join(chunks), [], [], [])
    labels = found.labels
    for chunk in chunks:
        after_space = True
        for word in _split_at_han(chunk):
            spelled = spell(word, after_space)
            if spelled and after_space:
                if labels and delimiter is not None and not labels[-1] == spelled[0] == WILDCARD:
                    labels.append(delimiter)
                after_space = False
            found.words.append(word)
            found.ranges.append((len(labels), len(labels) + len(spelled)))
            labels += spelled
    return found
