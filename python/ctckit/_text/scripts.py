"""Characters in subtitles: their width, and where a line may part them."""

import functools
import itertools
import re
import unicodedata

_MARKS = ("Mn", "Mc", "Me")

SENTENCE_END = re.compile(
    r"[.!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964\u0965\u104b\u1362\u17d4]\W*$"
)
"""Search only the last few characters of a text with it."""

UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
"""Thai, Lao, Burmese and Khmer, in which one "word" may be a whole sentence."""

LEADING_VOWELS = "เแโใไເແໂໃໄ"
"""Written before their consonant, so a syllable surely starts there."""

# Vowels that need a final consonant, the signs that stack the next consonant, and joiners.
_HOLD_NEXT = LEADING_VOWELS + "\u0e31\u0eb1\u0ebb\u17d2\u1039\u200c\u200d\u2060"
# Vowels and signs that follow their consonant, though they are not combining marks.
_FOLLOWERS = "ะาำๅๆฯະາຳຽໆຯៗ"
# A consonant with one of these is silent or final, and so ends the syllable before it.
_KILLERS = ("\u0e4c", "\u0ecc", "\u17cb", "\u17cd", "\u103a")


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


@functools.lru_cache(4096)
def _width(character: str) -> int:
    # Hangul's vowels and finals, if they are not composed, share their initial's cell.
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 0
    return 1 + (unicodedata.east_asian_width(character) in "WF")


def columns(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_width, text))


def is_wide(character: str) -> bool:
    return _width(character) == 2


def is_letter(character: str) -> bool:
    """Digits and combining marks count."""
    return character.isalnum() or unicodedata.category(character) in _MARKS


@functools.lru_cache(4096)
def letters(text: str) -> int:
    """Count in a way that is the same for every Unicode form."""
    return sum(map(is_letter, unicodedata.normalize("NFKD", text)))


def is_dash(text: str) -> bool:
    return bool(text) and all(unicodedata.category(character) == "Pd" for character in text)


def is_opening(character: str) -> bool:
    return character in "¿¡" or unicodedata.category(character) in ("Ps", "Pi")


def may_part(text: str, place: int) -> bool:
    """Whether a line may end before this place in a text of an unspaced script."""
    before, this = text[place - 1], text[place]
    return (
        (is_opening(this) or unicodedata.category(this) in ("Lo", "Ll", "Lu", "Nd"))
        and this not in _FOLLOWERS
        and before not in _HOLD_NEXT + "."
        and not is_opening(before)
        and (place > 1 or is_letter(before))
        and not (this.isdigit() and (before.isdigit() or before in ",:"))
        and bool(UNSPACED.search(before + this) or before == "\u200b")
        and not text.startswith(_KILLERS, place + 1)
    )


def clusters(word: str) -> list[str]:
    """Split a word of an unspaced script into the runs that must stay on one line."""
    cuts = [0, *(i for i in range(1, len(word)) if may_part(word, i)), len(word)]
    return [word[start:end] for start, end in itertools.pairwise(cuts)]
