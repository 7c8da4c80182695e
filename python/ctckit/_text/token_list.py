"""What a file or a folder says about a vocabulary."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Blank = int | Literal["prepend", "append"] | None
ByteLevel = Literal["gpt2", "icefall"]


class TokenList(NamedTuple):
    """Its fields are also those of a vocabulary's pickle, so a new one needs a default."""

    tokens: tuple[str, ...]
    """In the order of the classes, without a blank that is yet to be prepended or appended."""
    blank: Blank = None
    word_delimiter: str | None = None
    separator: str = ""
    byte_level: ByteLevel | None = None
    optional_last: bool = False
    """Whether scores may omit the last token."""
    bar_is_text: bool = False
    """Whether `|` is a character like any other."""
    special: tuple[str, ...] = ()
    """Tokens that write nothing, however they look. Scores may omit those at the end."""
    aliases: tuple[tuple[str, str], ...] = ()
    """Pairs of a token and another spelling of it."""
    verbatim: bool = False
    """Whether each token writes itself, and a word is whatever lies between delimiters."""


def in_class_order(numbered: Iterable[tuple[str, Any]]) -> tuple[str, ...]:
    tokens: dict[int, str] = {}
    for token, number in numbered:
        if type(number) is not int or number < 0:
            raise ValueError(
                f"the token {token!r} does not map to a class number, but to {number!r:.60}"
            )
        if number in tokens:
            raise ValueError(f"{tokens[number]!r} and {token!r} both have the number {number}")
        tokens[number] = token
    try:
        return tuple(tokens[number] for number in range(len(tokens)))
    except KeyError as gap:
        raise ValueError(f"no token has the number {gap}; they must count up from 0") from None
