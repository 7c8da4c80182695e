"""Files of words and of hotwords. C reads a lexicon's lines, as they depend on the tokens."""

import re
from collections.abc import Iterator

from .files import FilePath, read_lines

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# A model's words may hold any other white space than ASCII's.
_UNIGRAM = re.compile(rf"([^ \t]+)(?:[ \t]+{_NUMBER})?")
_WEIGHT = re.compile(r"(?:^|\s):\s*([-+.0-9]\S*)$")


def _entries(path: FilePath) -> Iterator[tuple[int, str]]:
    """Yield the lines that hold something, and their numbers. A BOM parts two joined files."""
    for number, line in enumerate(read_lines(path), 1):
        if "\0" in line:
            raise ValueError(f"{path}: line {number} has a zero character: save it as UTF-8")
        yield from ((number, it.strip(" \t")) for it in line.split("\ufeff") if it.strip())


def read_unigrams(path: FilePath) -> list[str]:
    """Return the words of a file that has one a line, perhaps with a number after it."""
    words = []
    for number, entry in _entries(path):
        if not (found := _UNIGRAM.fullmatch(entry)):
            raise ValueError(f"{path}: line {number} is {entry[:60]!r}, and must be one word")
        words.append(found[1])
    return words


def read_words(path: FilePath) -> list[str]:
    """Return all the words of a file, however many each line has."""
    return [word for _, entry in _entries(path) for word in entry.split()]


def read_hotwords(path: FilePath) -> dict[str, float | None]:
    """Return a file's phrases, each with the weight after its colon, or None."""
    phrases: dict[str, float | None] = {}
    for number, entry in _entries(path):
        phrase, weight = entry.strip(), None
        if found := _WEIGHT.search(phrase):
            phrase, weight = phrase[: found.start()].strip(), found[1]
        if not phrase or (weight and not re.fullmatch(_NUMBER, weight)):
            raise ValueError(
                f"{path}: line {number} is {entry[:60]!r}, and must be a phrase, or a phrase and "
                "its weight, as in 'NEW YORK :3.5'"
            )
        phrases.setdefault(phrase, float(weight) if weight else None)
    return phrases
