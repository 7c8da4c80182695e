"""Vocabulary files, as each toolkit writes them."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from .._interop.arrays import MAX_CLASSES
from .files import FilePath, read_lines


class VocabularyFile(NamedTuple):
    tokens: list[str]
    """In the order of the classes, without a blank that the file lacks."""
    blank: int | Literal["prepend", "append"] | None = None
    """What the format implies."""
    optional_last: bool = False
    """Whether scores may omit the last token."""
    bar_is_text: bool = False
    """Whether `|` is a character like any other."""


_NUMBERED = re.compile(r"(.*)[ \t]([0-9]{1,18})(?: #fairseq:overwrite)?[ \t]*")
_SCORED = re.compile(r"(.+)\t(-?(?:[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?|inf))[ \t]*")
_JSON_START = re.compile(r'^ *[\[{]\s*"(?:[^"\\\n]|\\.)*"', re.MULTILINE)
_COLUMNS = re.compile(r".[\t ,;].")
_DEEPSPEECH_MARK = re.compile(r"\\#$|# +\S")


def _rows(lines: list[str], pattern: re.Pattern[str], form: str) -> Iterator[tuple[str, str]]:
    """Yield the two columns of a table. A token that seems to be missing is a space."""
    for number, line in enumerate(lines, 1):
        if row := pattern.fullmatch(line):
            yield row[1].strip(" \t") or " ", row[2]
        elif line.strip(" \t"):
            raise ValueError(f"line {number} is {line[:60]!r}, and must be {form}")


def in_class_order(numbered: Iterable[tuple[str, Any]]) -> list[str]:
    tokens: dict[int, str] = {}
    for token, number in numbered:
        if type(number) is not int or number < 0:
            raise ValueError(f"the token {token!r} does not map to a class number")
        if number in tokens:
            raise ValueError(f"{tokens[number]!r} and {token!r} both have the number {number}")
        tokens[number] = token
    try:
        return [tokens[number] for number in range(len(tokens))]
    except KeyError as gap:
        raise ValueError(f"no token has the number {gap}; they must count up from 0") from None


def _json(lines: list[str]) -> VocabularyFile:
    try:
        # Pairs, as a dict would lose a token that occurs twice.
        value = json.loads("\n".join(lines), object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}") from None
    if isinstance(value, tuple):
        return VocabularyFile(in_class_order(value))
    if not isinstance(value, list) or not all(isinstance(token, str) for token in value):
        raise ValueError("the JSON must be a list of tokens, or map each token to its number")
    return VocabularyFile(value)


def _ids(lines: list[str]) -> VocabularyFile:
    rows = _rows(lines, _NUMBERED, "a token and its number")
    return VocabularyFile(in_class_order((token, int(number)) for token, number in rows))


def _fairseq(lines: list[str]) -> VocabularyFile:
    tokens = [token for token, _ in _rows(lines, _NUMBERED, "a token and its count")]
    return VocabularyFile(["<s>", "<pad>", "</s>", "<unk>", *tokens], blank=0)


def _sentencepiece(lines: list[str]) -> VocabularyFile:
    rows = _rows(lines, _SCORED, "a piece, a tab and a score")
    return VocabularyFile([piece for piece, _ in rows])


def _deepspeech(lines: list[str]) -> VocabularyFile:
    tokens = ["#" if line == r"\#" else line for line in lines if not line.startswith("#")]
    return VocabularyFile(tokens, blank="append")


def _paddleocr(lines: list[str]) -> VocabularyFile:
    # PaddleOCR adds its space even to a list that has one, unless `use_space_char` is off.
    return VocabularyFile([*lines, " "], blank="prepend", optional_last=True, bar_is_text=True)


FORMATS: dict[str, Callable[[list[str]], VocabularyFile]] = {
    "json": _json,
    "lines": VocabularyFile,
    "ids": _ids,
    "fairseq": _fairseq,
    "sentencepiece": _sentencepiece,
    "deepspeech": _deepspeech,
    "paddleocr": _paddleocr,
}


def _are_class_numbers(numbers: list[int]) -> bool:
    """Tell class numbers, even with a gap or a repeat, from counts, which are large or sorted."""
    if sorted(numbers) == list(range(len(numbers))):
        return True
    return max(numbers) < 2 * len(numbers) and numbers != sorted(numbers, reverse=True)


def _format_of(lines: list[str]) -> str:
    """Most lines decide, so that a table with a broken line is refused, and not read as a list."""
    if _JSON_START.search("\n".join(lines)) or (len(lines) == 1 and lines[0][0] in "[{"):
        return "json"
    half = sum(1 for line in lines if line.strip()) / 2
    scores = [row[2] for row in map(_SCORED.fullmatch, lines) if row]
    if len(scores) > half and (set(scores) == {"0"} or not all(map(str.isdigit, scores))):
        return "sentencepiece"
    numbers = [int(row[2]) for row in map(_NUMBERED.fullmatch, lines) if row]
    if len(numbers) > half:
        return "ids" if _are_class_numbers(numbers) else "fairseq"
    return "deepspeech" if any(map(_DEEPSPEECH_MARK.match, lines)) else "lines"


def _check_plain_list(tokens: list[str]) -> None:
    rows = [token for token in tokens if _COLUMNS.search(token)]
    if len(rows) > len(tokens) / 2:
        raise ValueError(
            f"most lines have columns, as {rows[0][:60]!r} has: a table must have the token "
            "first, then a space or a tab, and a plain number. If it is none, name the format"
        )
    for token in tokens:
        if len(token) > 1 and token[-1] in " \t":
            raise ValueError(
                f"the token {token[:60]!r} ends in white space: remove it, or name the format"
            )


def read_vocabulary(path: FilePath, format: str | None) -> VocabularyFile:
    """Read a file in one of `FORMATS`, which by default is told from its content."""
    if format is not None and (not isinstance(format, str) or format not in FORMATS):
        raise ValueError(f"format is {format!r}, and must be one of {', '.join(FORMATS)}")
    lines = list(itertools.islice(read_lines(path), MAX_CLASSES + 1))
    if len(lines) > MAX_CLASSES:
        raise ValueError(f"{path} is past the limit of {MAX_CLASSES} lines")
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise ValueError(f"{path} is empty")
    chosen = format or _format_of(lines)
    try:
        found = FORMATS[chosen](lines)
        if format is None and chosen in ("lines", "deepspeech"):
            _check_plain_list(found.tokens)
    except ValueError as error:
        raise ValueError(f"{path}, read in the format {chosen!r}: {error}") from None
    return found
