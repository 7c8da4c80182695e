"""The other ways to write a character, from Unicode's data, as C's vocabulary takes them.

A line is a text and then its other spellings, the best first. C takes the first that the tokens can
write. Of two lines for one text, the earlier counts.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from unicodedata import is_normalized, normalize

import numpy as np

_SYLLABLES = range(0xAC00, 0xD7A4)
_HANGUL = re.compile("[\u1100-\u11ff\uac00-\ud7a3]")
_BLOCK = 64
_CAPITAL_SHARP_S = "SS \u1e9e SS"
"""Text in capitals does not tell a sharp s from two others."""


@functools.cache
def _changing() -> str:
    """Return the characters but Hangul's that decompose or fold, with some of their neighbours."""
    codes = np.r_[0xA0 : _SYLLABLES.start, 0xF900:0x2FA20].astype("<u4")
    text = codes.tobytes().decode("utf-32-le")
    blocks = (text[start : start + _BLOCK] for start in range(0, len(text), _BLOCK))
    kept = (it for it in blocks if not is_normalized("NFKD", it) or it.casefold() != it)
    return "".join("".join(kept).split())


def _forms(character: str) -> list[str]:
    """Return the composed form, the decomposed one, and then those that are partly composed."""
    whole = normalize("NFD", character)
    forms = [normalize("NFC", whole), whole]
    for marks in itertools.permutations(whole[1:]) if len(whole) > 2 else ():
        text = whole[0] + "".join(marks)
        if normalize("NFD", text) == whole:
            forms += (normalize("NFC", text[:cut]) + text[cut:] for cut in range(1, len(text)))
    return list(dict.fromkeys(forms))


def _lines(characters: Iterable[str]) -> Iterator[str]:
    """Each ends in the decomposed form, which C takes where the tokens can write none."""
    for character in characters:
        forms, decomposed = _forms(character), normalize("NFD", character)
        for given in forms if character in forms else [character]:
            others = [form for form in forms if form != given]
            yield " ".join([given, *others, *[decomposed] * (others[-1] != decomposed)])


@functools.cache
def _canonical_lines() -> str:
    return "\n".join(_lines(it for it in _changing() if not is_normalized("NFD", it)))


@functools.cache
def _hangul_lines() -> str:
    return "\n".join(_lines(map(chr, _SYLLABLES)))


def other_spellings(tokens: Iterable[str], aliases: Iterable[tuple[str, str]]) -> str:
    """Return the lines of equal texts for some tokens, given pairs of a token and an alias."""
    characters = "".join(sorted(set("".join(tokens))))
    lines = [
        f"{form} {token}"
        for token, alias in aliases
        for form in (alias, normalize("NFC", alias), normalize("NFD", alias))
    ]
    # No normal form has some characters, such as U+0958, so they count only where tokens hold them.
    for own in "".join(characters.split()):
        if not is_normalized("NFC", own):
            forms = _forms(own)
            lines += (" ".join([given, own, *forms, normalize("NFD", own)]) for given in forms)
    lines += [_CAPITAL_SHARP_S, _canonical_lines()]
    if _HANGUL.search(characters):
        lines.append(_hangul_lines())
    return "\n".join(lines)


@functools.cache
def substitutes() -> str:
    """Return the lines of letters that stand in for a ligature, a sharp s and the like."""
    lines = []
    # Half-width kana have their voicing marks apart, where others compose with them.
    voiced = (chr(kana) + mark for kana in range(0xFF66, 0xFF9E) for mark in "\uff9e\uff9f")
    for character in itertools.chain(_changing(), voiced):
        plain = normalize("NFKC", character)
        if plain == character and character.casefold() != character.lower():
            plain = character.casefold()
        if plain != normalize("NFC", character) and plain.split() == [plain]:
            lines.append(" ".join(dict.fromkeys([character, plain, normalize("NFD", plain)])))
    return "\n".join(lines)
