"""What to warn of when a text does not match its scores."""

from bisect import bisect_right

from .._ops.align import WILDCARD
from .transcript import Transcript

_FEW_CHARACTERS = 9
"""A text with no more than these in wildcards, such as a price, is too short to warn of."""

_SHOWN_WORDS = 6


def _is_mostly_wildcards(found: Transcript) -> bool:
    starts = found.spans[found.labels == WILDCARD, 0].tolist()
    if not starts:
        return False
    timed = [word for word in found.words if word.start < word.end]
    places = {bisect_right(timed, start, key=lambda word: word.start) - 1 for start in starts}
    unknown = sum(len(timed[place].text) for place in places)
    return unknown > max(sum(len(word.text) for word in timed) / 2, _FEW_CHARACTERS)


def _words_near(found: Transcript, start: int, end: int) -> str:
    first = min(bisect_right(found.words, start, key=lambda word: word.end), len(found.words) - 1)
    last = max(bisect_right(found.words, end, key=lambda word: word.start), first + 1)
    words = [word.text for word in found.words[first:last]]
    if len(words) > 2 * _SHOWN_WORDS:
        words[_SHOWN_WORDS:-_SHOWN_WORDS] = ["..."]
    return " ".join(words)


def complaint_about(found: Transcript, start: int, end: int) -> str | None:
    """Return a warning's message, if any is due. The frames are those that fit badly, or none."""
    if _is_mostly_wildcards(found):
        return (
            "the vocabulary cannot spell most of the text, so the words' times are guesses; write "
            "numbers out, and use the model's script"
        )
    if found.words and start < end:
        return (
            f"the text fits the scores badly, and worst on frames {start} to {end}, at "
            f"{_words_near(found, start, end)!r}; if the text lacks some of the speech, or has "
            "words that are not spoken, use gaps=True (--gaps on the command line)"
        )
    if found.words and not any(word.spoken for word in found.words):
        return (
            "no part of the text was found in the scores; it may be another recording's, or in a "
            "script that the vocabulary cannot spell"
        )
    return None
