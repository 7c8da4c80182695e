"""How badly it reads if a line or a cue ends between two pieces."""

import itertools
import math
import re

from ..scripts import LEADING_VOWELS, SENTENCE_END, UNSPACED, is_dash, is_opening, is_wide
from .pieces import Piece
from .word_lists import COUNTERS, LEADERS, TITLES, TRAILERS, language_of

NEEDED = -math.inf
"""The cost of a break that must be made: between sentences, and at a long pause."""

LONG_PAUSE_SECONDS = 1.0
# The pause that halves a break's cost. The letters of an unspaced script lie closer than words.
_HALVING_SECONDS, _UNSPACED_HALVING_SECONDS = 0.25, 0.12

# The cost of a place. A pause there lowers it.
_CLAUSE, _COMMA = 0.0, 1.0
_BEFORE_PHRASE, _BEFORE_SMALL_WORD, _PLAIN, _INSIDE_WORD = 5.0, 7.5, 12.0, 24.0
_BETWEEN_SYLLABLES, _UNKNOWN = 30.0, 40.0  # In Thai and the like, only a pause shows a word's end.
_STRANDED = 4.0  # More, for parting one word from the rest of its clause or of a name.
# What is added after a word that leans on the next, whatever the pause.
_AUXILIARY, _LINK, _DETERMINER, _NAME = 4.0, 14.0, 18.0, 60.0

_CLAUSE_END = re.compile(r"[;:\u2013\u2014\uff1b\uff1a\u061b]\W*$|(\s|-)-$")
_COMMA_END = re.compile(r"[,)\]\u00bb\u201d\"\u3001\uff0c\u300d\u300f\uff09\u060c\u104a]\W*$")
_CORE = re.compile(r"\w(?:.*\w)?")
_INITIAL = re.compile(r"[^\W\d]\.")
_DOTTED = re.compile(r"(\w{1,2}\.)+\w")
_NO_LINE_START = "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮー々ゝゞヽヾ"


def _core(piece: Piece) -> str:
    """Its text without the punctuation around it."""
    found = _CORE.search(piece.text)
    return found[0] if found else ""


def _at_punctuation(before: Piece, after: Piece) -> float | None:
    if _CLAUSE_END.search(before.text[-8:]):
        return _CLAUSE
    return _COMMA if _COMMA_END.search(before.text[-8:]) or is_opening(after.text[0]) else None


def _without_space(before: str, after: str) -> float:
    if UNSPACED.match(before) or UNSPACED.match(after) or before == "\u200b":
        if before == "\u200b":  # Writers of Khmer and Thai mark words with it.
            return _BEFORE_PHRASE
        return _BETWEEN_SYLLABLES if after in LEADING_VOWELS or before in "ะำๆະຳໆៗ" else _UNKNOWN
    if after in _NO_LINE_START:
        return _NAME
    # Hiragana mostly ends a phrase, and a run of katakana is one word.
    hiragana = ["\u3041" <= character <= "\u309f" for character in (before, after)]
    if hiragana[1] or all("\u30a1" <= character <= "\u30ff" for character in (before, after)):
        return _INSIDE_WORD
    return _BEFORE_PHRASE if hiragana[0] or before in "的了" else _PLAIN


class _Costs:
    """Each method judges the break between piece i and the next."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces, self.words = pieces, [_core(piece) for piece in pieces]
        self.language = language_of(map(str.lower, self.words))
        self.has_capitals = any(word[:1].isupper() for word in self.words)
        self.punctuation = [_at_punctuation(*pair) for pair in itertools.pairwise(pieces)]

    def _is_title(self, word: str) -> bool:
        return word.lower() in TITLES and not (self.has_capitals and word.islower())

    def _abbreviation(self, i: int, cost_before: float) -> float | None:
        """Return the cost if the piece's full stop may be an abbreviation's."""
        word, following = self.words[i : i + 2]
        if not self.pieces[i].text.endswith(word + ".") or is_dash(self.pieces[i + 1].text[0]):
            return None
        lower = word.lower()
        initial = len(word) == 1 and (word.isupper() or (word.islower() and cost_before >= _NAME))
        number = word.isdigit() and len(word) <= 2
        if (
            self._is_title(word)
            or lower in LEADERS
            or (lower in COUNTERS and following[:1].isdigit())
            or ((initial or number) and cost_before == NEEDED)
            or (initial and _INITIAL.match(self.pieces[i + 1].text))
        ):
            return _NAME
        if UNSPACED.search(word):  # These scripts have full stops only in abbreviations.
            return _PLAIN
        if word == "I" and cost_before < _NAME:
            return None
        if not (initial or number or lower in TRAILERS or _DOTTED.fullmatch(word)):
            return None
        if following[:1].isupper() and any(following.lower() in it for it in self.language):
            return NEEDED
        return _NAME / 2 if initial and following[:1].isupper() else _BEFORE_PHRASE

    def _between_words(self, i: int) -> float:
        before, after = self.pieces[i].text[-1], self.pieces[i + 1].text[0]
        if not self.pieces[i + 1].space:
            return _without_space(before, after)
        if UNSPACED.match(before) or (is_wide(before) and is_wide(after)):
            return _BEFORE_PHRASE / 2
        following = self.words[i + 1].lower()
        # "Of" ties two nouns together more than it starts a phrase.
        if following in self.language.links and following != "of":
            cost = _BEFORE_PHRASE
        else:
            cost = _BEFORE_SMALL_WORD if any(following in it for it in self.language) else _PLAIN
        beside = self.punctuation[max(i - 1, 0) : i + 2]
        in_name = self.words[i].istitle() and self.words[i + 1].istitle()
        return cost + _STRANDED * (in_name or any(it is not None for it in beside))

    def _leaning(self, i: int) -> float:
        word, costs = self.words[i], (_DETERMINER, _LINK, _AUXILIARY)
        if self._is_title(word):
            return _NAME
        return next(
            (it for it, own in zip(costs, self.language, strict=True) if word.lower() in own), 0
        )

    def after(self, i: int, cost_before: float, frame_seconds: float) -> float:
        before, after = self.pieces[i : i + 2]
        pause = max(after.start - before.end, 0) * frame_seconds
        goes_on = self.has_capitals and self.words[i + 1][:1].islower()
        new_speaker = after.line != before.line and is_dash(after.text[0])
        cost = self._abbreviation(i, cost_before)
        if after.after_sentence or new_speaker or (pause >= LONG_PAUSE_SECONDS and cost != _NAME):
            return NEEDED
        if cost is not None:
            return cost
        if SENTENCE_END.search(before.text[-8:]):
            return _COMMA if goes_on else NEEDED
        halving = _UNSPACED_HALVING_SECONDS if UNSPACED.match(after.text) else _HALVING_SECONDS
        share = 1 / (1 + (pause / halving) ** 2)
        cost = self.punctuation[i]
        cost = (self._between_words(i) if cost is None else cost) * share
        return cost + (self._leaning(i) if before.text.endswith(self.words[i]) else 0)


def break_costs(pieces: list[Piece], frame_seconds: float) -> list[float]:
    """Return the cost of a break before each piece, and after the last."""
    judge, costs = _Costs(pieces), [NEEDED]
    for i in range(len(pieces) - 1):
        costs.append(judge.after(i, costs[-1], frame_seconds))
    return [*costs, NEEDED]
