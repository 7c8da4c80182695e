"""What each class means as text."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np

from .. import _core
from .._interop.arguments import integer
from .._interop.arrays import Array, as_array, describe, integers
from .._interop.batch import score_array
from .._interop.record import check_version
from .._ops.classify import argmax
from .._pickles import Public
from .unicode_forms import other_spellings, substitutes
from .vocabulary_files import in_class_order, read_vocabulary

Blank = int | Literal["prepend", "append"] | None

_FORMAT_VERSION = 1
_FILE_NAME = re.compile(r"\.(json|lst|txt|vocab)$", re.IGNORECASE)
_BLANK_CHOICES = (
    '. Pass its class number (blank=0 and blank=-1 are common), or blank="prepend" or '
    'blank="append" if the tokens lack it'
)


def stands_alone(character: str) -> bool:
    """Tell whether a character is Han or kana, and so a word by itself."""
    return _core.stands_alone(character)


def strings(values: Iterable[str], name: str) -> tuple[str, ...]:
    """Return them as C takes them, without a zero character."""
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} is {values!r}, and must be a list of strings")
    found = tuple(values)
    for position, value in enumerate(found):
        if not isinstance(value, str):
            raise TypeError(f"{name}: position {position} is {value!r}, and must be a string")
        if "\0" in value:
            raise ValueError(f"{name}: position {position} is {value!r}, with a zero character")
    return tuple(map(str, found))


def label_ranges(packed: bytearray) -> Array:
    return np.frombuffer(packed, np.int64).reshape(-1, 2)


def _listed(tokens: Iterable[str] | Mapping[str, int]) -> tuple[str, ...]:
    if isinstance(tokens, set | frozenset):
        raise TypeError("tokens is a set, and must be a list in the order of the classes")
    # Another string is an alphabet.
    if isinstance(tokens, os.PathLike) or (isinstance(tokens, str) and _FILE_NAME.search(tokens)):
        raise TypeError(f"tokens is the path {os.fspath(tokens)!r}: use Vocabulary.load")
    if isinstance(tokens, Mapping):
        tokens = in_class_order((t, integer(n, f"tokens[{t!r}]")) for t, n in tokens.items())
    return strings(tokens, "tokens")


def _with_blank(tokens: tuple[str, ...], place: Blank) -> tuple[tuple[str, ...], int]:
    """Add a blank to tokens that lack it."""
    number = {"prepend": 0, "append": -1}.get(place) if isinstance(place, str) else place
    if number is None:
        raise ValueError(f"blank is {place!r}, and must be a class number, 'prepend' or 'append'")
    classes = len(tokens) + 1
    if not -classes <= integer(number, "blank") < classes:
        raise ValueError(f"blank is {number}, and there are {classes} classes")
    number %= classes
    return (*tokens[:number], "<blank>", *tokens[number:]), number


class Vocabulary(Public):
    """The tokens of a model's classes, and how they make words. It never changes.

    Args:
        tokens: A string for each class, or a dict of token to class number.
        blank: A class number, or "prepend" or "append" where the tokens lack it. By default, the
            first of `<blank>`, `<blk>`, `[blank]`, the empty token, `<eps>`, `<pad>` and `[PAD]`.
        word_delimiter: The token between words, or "" if each token is a word. By default, the
            first that applies of SentencePiece's and WordPiece's prefixes, a space, and `|`.
    """

    def __init__(
        self,
        tokens: Iterable[str] | Mapping[str, int],
        *,
        blank: Blank = None,
        word_delimiter: str | None = None,
    ) -> None:
        self._create(_listed(tokens), blank, word_delimiter, bar_is_text=False, optional_last=False)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        blank: Blank = None,
        word_delimiter: str | None = None,
    ) -> Self:
        """Read a vocabulary file.

        `format` is "json", "lines", "ids", "fairseq", "sentencepiece", "deepspeech" or
        "paddleocr". By default it is told from the content, and a plain list is "lines".
        """
        file = read_vocabulary(path, format)
        tokens = strings(file.tokens, os.fspath(path))
        blank = file.blank if blank is None else blank
        if isinstance(file.blank, str):
            tokens, blank = _with_blank(tokens, blank)
        made = cls.__new__(cls)
        made._create(tokens, blank, word_delimiter, file.bar_is_text, file.optional_last)
        return made

    def _create(
        self,
        tokens: tuple[str, ...],
        blank: Blank,
        word_delimiter: str | None,
        bar_is_text: bool,
        optional_last: bool,
    ) -> None:
        if isinstance(blank, str):
            tokens, blank = _with_blank(tokens, blank)
        if not isinstance(word_delimiter, str | None):
            raise TypeError(f"word_delimiter is {word_delimiter!r}, and must be a string")
        number = None if blank is None else integer(blank, "blank")
        self._rules = {
            "word_delimiter": word_delimiter,
            "bar_is_text": bar_is_text,
            "optional_last": optional_last,
        }
        try:
            forms = {"other_spellings": other_spellings(tokens, ()), "substitutes": substitutes()}
            self._handle, info = _core.vocabulary_create(
                tokens, bytes(len(tokens)), {"blank": number, **self._rules, **forms}
            )
        except ValueError as error:
            if str(error).startswith("blank is not given"):
                raise ValueError(f"{error}{_BLANK_CHOICES}") from None
            raise
        self._tokens, self._listed = tokens, list(tokens)
        self._least_classes, self._blank = info["least_classes"], info["blank"]
        self._delimiter = info["delimiter"] if info["delimiter"] >= 0 else None

    @property
    def tokens(self) -> list[str]:
        """The token of each class, the blank's included."""
        return self._listed

    @property
    def blank(self) -> int:
        """The blank's class."""
        return self._blank

    def __len__(self) -> int:
        return len(self._tokens)

    def __repr__(self) -> str:
        return f"<ctckit.Vocabulary of {len(self)} tokens, blank {self.blank}>"

    def decode(self, labels: Any) -> str:
        """Return the text of some labels. Repeats are not merged."""
        return self._split(labels)[0]

    def encode(self, text: str) -> Array:
        """Spell a text with the longest tokens that fit, as int32 labels.

        That may differ from the tokenizer used in training. No delimiter is added at the ends.
        """
        if not isinstance(text, str):
            raise TypeError(f"text is {text!r}, and must be a string")
        return np.frombuffer(_core.spell(self._handle, text, True), np.int32)

    def _split(self, labels: Any) -> tuple[str, list[str], Array]:
        """Return the text, its words, and each one's first label and the label after its last."""
        described = describe(integers(labels, "labels"))
        text, words, ranges, _, _ = _core.vocabulary_decode(self._handle, (described,))
        return text, words, label_ranges(ranges)

    def _spell(self, text: str, starts_word: bool = True) -> list[int] | None:
        """Spell a word, or the rest of one. None if it cannot be spelled."""
        try:
            return memoryview(_core.spell(self._handle, text, starts_word)).cast("i").tolist()
        except ValueError:
            return None

    def _one_item(self, scores: Any, name: str = "scores") -> Array:
        """Return [T,C] scores that have this vocabulary's classes."""
        item = as_array(scores, name)
        if item.ndim != 2:
            raise ValueError(f"{name} has the shape {item.shape}, and must be [T,C]")
        self._check_classes(item.shape[1], name)
        return score_array(item)

    def _delimiter_among(self, classes: int) -> int | None:
        """Return the delimiter's class. If scores omit it, that is an earlier copy's, or None."""
        if self._delimiter is None or self._delimiter < classes:
            return self._delimiter
        first = self._tokens.index(self._tokens[self._delimiter])
        return first if first < classes else None

    def _check_classes(self, classes: int, name: str = "scores") -> None:
        if not self._least_classes <= classes <= len(self):
            needed = "" if self._least_classes == len(self) else f" ({self._least_classes} needed)"
            raise ValueError(
                f"{name} has {classes} classes, and the vocabulary has {len(self)} tokens{needed}"
            )

    def _count_wins(self, scores: Array) -> Array:
        """Return the number of frames of [T,C] scores that each class wins."""
        return np.bincount(argmax(scores, threads=1), minlength=len(self))

    def _warn_about_wins(self, wins: Array, stacklevel: int) -> bool:
        most, frames = int(wins.argmax()), int(wins.sum())
        rivals = [self._blank] if self._delimiter is None else [self._blank, self._delimiter]
        if wins[most] <= 0.4 * frames or wins[most] == wins[rivals].max():
            return False
        warnings.warn(
            f"class {most} ({self._tokens[most]!r}) wins {wins[most] / frames:.0%} of the frames, "
            f"but the blank is class {self._blank}: is the vocabulary's blank right?",
            stacklevel=stacklevel + 1,
        )
        return True

    def _warn_if_blank_is_wrong(self, scores: Array, stacklevel: int) -> bool:
        return self._warn_about_wins(self._count_wins(scores), stacklevel + 1)

    def __getstate__(self) -> dict[str, Any]:
        fields = {"tokens": self._tokens, "blank": self._blank, **self._rules}
        return {"version": _FORMAT_VERSION, "fields": fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This Vocabulary")
        self._create(**state["fields"])
