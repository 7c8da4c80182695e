"""Vocabulary files, as each toolkit writes them."""

import codecs
import collections
import contextlib
import io
import itertools
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence

from .._interop.arrays import MAX_CLASSES
from .files import FilePath, lines_in, text_in
from .pretrained import read_folder
from .token_list import TokenList, in_class_order
from .tokenizer_files import check_no_language, from_json, from_sentencepiece_model, parse_json

_JSON_OBJECT = re.compile(rb'\s*\{\s*"(?:[^"\\\r\n]|\\.)*"\s*:')
_SENTENCEPIECE_MODEL = re.compile(rb"\n.\n[\x01-\x40].{1,64}\x15", re.DOTALL)
"""A protocol buffer that starts with a piece and its score."""
_NUMBERED = re.compile(r"(.*)[ \t]([0-9]{1,18})(?: #fairseq:overwrite)?[ \t]*")
_SCORED = re.compile(r"(.+)\t(-?(?:[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?|inf))[ \t]*")
_JSON_START = re.compile(r'^ *[\[{]\s*"(?:[^"\\\n]|\\.)*"', re.MULTILINE)
_COLUMNS = re.compile(r".[\t ,;].")
_FIELD = re.compile(r"[^ \t]+")
_DEEPSPEECH_COMMENT = re.compile(r"\\#$|# +\S")


def _rows(lines: list[str], pattern: re.Pattern[str], form: str) -> Iterator[tuple[str, str]]:
    """Yield the two columns of a table. A token that seems to be missing is a space."""
    for number, line in enumerate(lines, 1):
        if row := pattern.fullmatch(line):
            yield row[1].strip(" \t") or " ", row[2]
        elif line.strip(" \t"):
            raise ValueError(f"line {number} is {line[:60]!r}, and must be {form}")


def _json(lines: list[str]) -> TokenList:
    return from_json(parse_json("\n".join(lines)), None)


def _lines(lines: list[str]) -> TokenList:
    return TokenList(tuple(lines))


def _flashlight(lines: list[str]) -> TokenList:
    rows = [_FIELD.findall(line) or [line] for line in lines]
    counts = collections.Counter(field for row in rows for field in set(row))
    if twice := [field for row in rows if len(row) > 1 for field in row if counts[field] > 1]:
        raise ValueError(
            f"a line with columns must hold the spellings of one class, and {twice[0][:60]!r} is "
            'on two lines. If tokens hold spaces, name the format "lines"'
        )
    aliases = tuple((token, alias) for token, *others in rows for alias in others)
    return TokenList(tuple(row[0] for row in rows), aliases=aliases)


def _ids(lines: list[str]) -> TokenList:
    rows = _rows(lines, _NUMBERED, "a token and its number")
    return TokenList(in_class_order((token, int(number)) for token, number in rows))


def _fairseq(lines: list[str]) -> TokenList:
    tokens = [token for token, _ in _rows(lines, _NUMBERED, "a token and its count")]
    return TokenList(("<s>", "<pad>", "</s>", "<unk>", *tokens), blank=0)


def _sentencepiece(lines: list[str]) -> TokenList:
    rows = _rows(lines, _SCORED, "a piece, a tab and a score")
    return TokenList(tuple(piece for piece, _ in rows))


def _deepspeech(lines: list[str]) -> TokenList:
    tokens = ["#" if line == r"\#" else line for line in lines if not line.startswith("#")]
    return TokenList(tuple(tokens), blank="append")


def _paddleocr(lines: list[str]) -> TokenList:
    # PaddleOCR adds its space even to a list that has one, unless `use_space_char` is off.
    return TokenList((*lines, " "), blank="prepend", optional_last=True, bar_is_text=True)


FORMATS: dict[str, Callable[[list[str]], TokenList]] = {
    "json": _json,
    "lines": _lines,
    "ids": _ids,
    "fairseq": _fairseq,
    "sentencepiece": _sentencepiece,
    "deepspeech": _deepspeech,
    "paddleocr": _paddleocr,
    "flashlight": _flashlight,
}


def _are_class_numbers(numbers: list[int]) -> bool:
    """Tell class numbers, even with a gap or a repeat, from counts, which are large or sorted."""
    if sorted(numbers) == list(range(len(numbers))):
        return True
    return max(numbers) < 2 * len(numbers) and numbers != sorted(numbers, reverse=True)


def _are_spellings(line: str) -> bool:
    """Tell columns like `e E` or `| <space>` from a token with a space, or a row of a table."""
    fields = _FIELD.findall(line)
    if any(map(str.isdigit, fields)):
        return False
    plain = {it.casefold() for it in fields if not (it.startswith("<") and it.endswith(">"))}
    return len(plain) < 2 or all(len(it) == 1 for it in plain)


def _with_columns(lines: list[str]) -> list[str]:
    return [line for line in lines if len(_FIELD.findall(line)) > 1]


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
    if any(map(_DEEPSPEECH_COMMENT.match, lines)):
        return "deepspeech"
    rows = _with_columns(lines)
    return "flashlight" if rows and len(lines) > 1 and all(map(_are_spellings, rows)) else "lines"


def _check_plain_list(tokens: Sequence[str]) -> None:
    rows = [token for token in tokens if _COLUMNS.search(token)]
    if len(rows) > len(tokens) / 2:
        raise ValueError(
            f"most lines have columns, as {rows[0][:60]!r} has: a table must have the token "
            "first, then a space or a tab, and a plain number. If it is none, name the format: "
            '"flashlight" if they are the spellings of a class, or "lines"'
        )
    for token in tokens:
        if len(token) > 1 and token[-1] in " \t":
            raise ValueError(
                f"the token {token[:60]!r} ends in white space: remove it, or name the format"
            )


@contextlib.contextmanager
def _reading(path: FilePath, format: str | None) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        how = f", read in the format {format!r}" if format else ""
        raise ValueError(f"{path}{how}: {error}") from None


def _read_table(file: io.TextIOWrapper, path: FilePath, format: str | None) -> TokenList:
    lines = list(itertools.islice(lines_in(file, path), MAX_CLASSES + 1))
    if len(lines) > MAX_CLASSES:
        raise ValueError(f"{path} is past the limit of {MAX_CLASSES} lines")
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise ValueError(f"{path} is empty")
    chosen = format or _format_of(lines)
    with _reading(path, chosen):
        found = FORMATS[chosen](lines)
        if format is None and chosen in ("lines", "deepspeech", "flashlight"):
            _check_plain_list(found.tokens)
    if format is None and chosen == "lines" and (rows := _with_columns(lines)):
        warnings.warn(
            f"{path} has the line {rows[0][:60]!r}, which is read as one token. Pass "
            'format="lines" if it is, or format="flashlight" if it holds the spellings of a class',
            stacklevel=4,
        )
    return found


def read_vocabulary(path: FilePath, format: str | None, language: str | None = None) -> TokenList:
    """Read a model's folder, or a file in one of `FORMATS`, by default told from its content."""
    if format is not None and (not isinstance(format, str) or format not in FORMATS):
        raise ValueError(f"format is {format!r}, and must be one of {', '.join(FORMATS)}")
    if not isinstance(language, str | None):
        raise TypeError(f"language is {language!r}, and must be a string")
    if os.path.isdir(os.fspath(path)):
        if format is not None:
            raise ValueError(f"format is {format!r}, and {path} is a folder, which takes none")
        return read_folder(path, language)
    with open(os.fspath(path), "rb") as file:  # Only once, as it may be a pipe.
        start = file.peek().removeprefix(codecs.BOM_UTF8)
        if format in (None, "json") and _JSON_OBJECT.match(start):
            text = text_in(file.read(), path)
            with _reading(path, "json"):
                return from_json(parse_json(text), language)
        if format in (None, "sentencepiece") and _SENTENCEPIECE_MODEL.match(start):
            with _reading(path, "sentencepiece"):
                found = from_sentencepiece_model(file.read())
        elif b"\0" in start:
            raise ValueError(
                f"{path} has a zero byte, so it is not UTF-8 text: save it as UTF-8 or, if it is "
                "an archive such as a .nemo, pass the vocabulary's file from inside it"
            )
        else:
            with io.TextIOWrapper(file, "utf-8-sig") as text_file:
                found = _read_table(text_file, path, format)
    with _reading(path, None):
        check_no_language(language)
    return found
