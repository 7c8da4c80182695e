"""flashlight's lists of tokens and its lexicons, with no guess at any other layout."""

import os
import re
from collections.abc import Iterator, Sequence

from ..._text.files import FilePath, read_lines
from ..._text.vocabulary import strings
from .._literal import Entry

_FIELD = re.compile(r"[^ \t\r\n\f\v]+")


def _fields(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_lines(path), 1):
        if fields := _FIELD.findall(line):
            yield number, fields


def read_tokens(tokens: FilePath | Sequence[str], name: str) -> tuple[list[str], dict[str, int]]:
    """Return each class's first token, and the class of every token."""
    if isinstance(tokens, str | os.PathLike):
        rows = [fields for _, fields in _fields(tokens)]
    else:
        rows = [[token] for token in strings(tokens, name)]
    classes: dict[str, int] = {}
    for label, row in enumerate(rows):
        for token in row:
            if classes.setdefault(token, label) != label:
                raise ValueError(f"{name} has {token!r} twice")
    return [row[0] for row in rows], classes


def read_lexicon(path: FilePath, classes: dict[str, int], blank: int) -> list[Entry]:
    """An entry whose spelling holds the blank is left out, as no labelling has one."""
    entries: dict[Entry, None] = {}
    for number, (word, *spelling) in _fields(path):
        try:
            labels = tuple([classes[token] for token in spelling])
        except KeyError as error:
            raise ValueError(f"{path}: line {number} has {error}, which is no token") from None
        if not labels:
            raise ValueError(f"{path}: line {number} has no tokens after {word!r}")
        if blank not in labels:
            entries[word, labels] = None
    if not entries:
        raise ValueError(f"{path} has no words")
    return list(entries)
