"""What each class means as text."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self, get_args

import numpy as np

from .. import _core
from .._interop.arguments import integer
from .._interop.arrays import Array, as_array, describe
from .._interop.batch import score_array
from .._interop.labels import label_array
from .._interop.record import check_version
from .._ops.classify import argmax
from .._pickles import Public
from .batches import unpadded_length
from .files import FilePath
from .pretrained import model_folder
from .token_list import Blank, ByteLevel, TokenList, in_class_order
from .unicode_forms import other_spellings, substitutes
from .vocabulary_files import read_vocabulary
from .watched_list import WatchedList

BYTE_LEVELS = get_args(ByteLevel)
"""In the order of `ctck_byte_level`, from 1."""

_FORMAT_VERSION = 2
_IGNORED_LABEL = -100
"""What Hugging Face pads labels with."""
_FILE_NAME = re.compile(r"\.(json|lst|model|txt|vocab)$", re.IGNORECASE)
_STAND_INS = {
    "gpt2": re.compile("^\u0120."),
    "icefall": re.compile("[\u0169-\u019d][\u0121-\u0164]"),
}
"""A space that starts a piece, and the first two bytes of a character, in each table."""
_BLANK_CHOICES = (
    '. Pass its class number (blank=0 and blank=-1 are common), or blank="prepend" or '
    'blank="append" if the tokens lack it'
)


def strings(values: Iterable[str], name: str) -> tuple[str, ...]:
    """Return them as C takes them, without a zero character."""
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} is {values!r}, and must be a list of strings")
    found = tuple(values)
    for position, value in enumerate(found):
        if not isinstance(value, str):
            raise TypeError(f"{name}: position {position} is {value!r}, and must be a string")
        if "\0" in value:
            raise ValueError(f"{name}: position {position} is {value!r:.60}, with a zero character")
    return tuple(map(str, found))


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


def _warn_of_stand_ins(tokens: tuple[str, ...], path: FilePath) -> None:
    for name, pattern in _STAND_INS.items():
        found = list(filter(pattern.search, tokens))
        if len(found) > max(20, len(tokens) / 10):
            warnings.warn(
                f"{path} has many tokens like {found[0]!r}, whose characters seem to stand for "
                f'bytes: does it need byte_level="{name}"?',
                stacklevel=3,
            )


class Vocabulary(Public):
    """The tokens of a model's classes, and how they make words. It never changes.

    Tokens like `<unk>` and `[PAD]` are special, and write nothing. Text matches the tokens in any
    Unicode form, and in the other letter case where they lack its own.

    Args:
        tokens: A string for each class, or a dict of token to class number.
        blank: A class number, or "prepend" or "append" where the tokens lack it. By default, the
            first of `<blank>`, `<blk>`, `[blank]`, the empty token, `<eps>`, `<pad>`, `[PAD]` and
            `<ctc>`.
        word_delimiter: The token between words, or "" if each token is a word. By default, the
            first that applies of SentencePiece's and WordPiece's prefixes, a space, and `|`.
        separator: Written between tokens where no space is, as phones need.
        byte_level: "gpt2" or "icefall" if the tokens' characters stand for bytes, by that table.

    Raises:
        ValueError: If no blank is given or found, if no token is `word_delimiter`, or if a token
            is not in the table of `byte_level`.
        TypeError: If `tokens` is a set or a path, or an argument has another wrong type.
    """

    def __init__(
        self,
        tokens: Iterable[str] | Mapping[str, int],
        *,
        blank: Blank = None,
        word_delimiter: str | None = None,
        separator: str = "",
        byte_level: ByteLevel | None = None,
    ) -> None:
        self._create(TokenList(_listed(tokens), blank, word_delimiter, separator, byte_level))

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        format: str | None = None,
        blank: Blank = None,
        word_delimiter: str | None = None,
        separator: str | None = None,
        byte_level: ByteLevel | None = None,
        language: str | None = None,
    ) -> Self:
        """Read a vocabulary file, or a Hugging Face model's folder.

        Args:
            path: The file or the folder.
            format: "json", "lines", "ids", "fairseq", "sentencepiece", "deepspeech", "paddleocr"
                or "flashlight". By default it is told from the content; a plain list is "lines".
            blank, word_delimiter, separator, byte_level: As in `Vocabulary`. Each overrides what
                the file implies.
            language: Which vocabulary to take from a file with one for each language, as MMS has.

        Raises:
            OSError: If the file cannot be read.
            ValueError: If it cannot be understood. The message names the cause.
            ModuleNotFoundError: For a SentencePiece model, without the package sentencepiece.
        """
        found = read_vocabulary(path, format, language)
        tokens = strings(found.tokens, os.fspath(path))
        blank = found.blank if blank is None else blank
        if isinstance(found.blank, str):
            tokens, blank = _with_blank(tokens, blank)
        found = found._replace(
            tokens=tokens,
            blank=blank,
            word_delimiter=found.word_delimiter if word_delimiter is None else word_delimiter,
            separator=found.separator if separator is None else separator,
            byte_level=found.byte_level if byte_level is None else byte_level,
        )
        if found.byte_level is None:
            _warn_of_stand_ins(tokens, path)
        return cls._of(found)

    @classmethod
    def from_pretrained(
        cls, name_or_folder: FilePath, *, language: str | None = None, blank: Blank = None
    ) -> Self:
        """Read the tokenizer of a Hugging Face model, so that labels give the tokenizer's text.

        Args:
            name_or_folder: A folder, or a name such as "facebook/wav2vec2-base-960h". For a name,
                huggingface_hub fetches the tokenizer's files, and not the weights.
            language: For a model with a vocabulary for each language. By default, the one that it
                was saved with.
            blank: As in `Vocabulary`. By default, the pad token.

        Raises:
            OSError: If there is no such folder, and no such model can be fetched.
            ValueError: If the files cannot be understood. The message names the cause.
            ModuleNotFoundError: For a name, without the package huggingface_hub.
        """
        return cls.load(model_folder(name_or_folder), language=language, blank=blank)

    @classmethod
    def _of(cls, given: TokenList) -> Self:
        made = cls.__new__(cls)
        made._create(given)
        return made

    def _create(self, given: TokenList) -> None:
        tokens, blank = given.tokens, given.blank
        if isinstance(blank, str):
            tokens, blank = _with_blank(tokens, blank)
        if not isinstance(given.word_delimiter, str | None):
            raise TypeError(f"word_delimiter is {given.word_delimiter!r}, and must be a string")
        if not isinstance(given.separator, str):
            raise TypeError(f"separator is {given.separator!r}, and must be a string")
        if given.byte_level not in (None, *BYTE_LEVELS):
            raise ValueError(f"byte_level is {given.byte_level!r}, and must be 'gpt2' or 'icefall'")
        options = {
            "blank": None if blank is None else integer(blank, "blank"),
            "word_delimiter": given.word_delimiter,
            "bar_is_text": given.bar_is_text,
            "optional_last": given.optional_last,
            "separator": given.separator,
            "byte_level": (None, *BYTE_LEVELS).index(given.byte_level),
            "other_spellings": other_spellings(tokens, given.aliases),
            "substitutes": substitutes(),
            "verbatim": given.verbatim,
        }
        special = bytes(map(set(given.special).__contains__, tokens))
        try:
            self._handle, info = _core.vocabulary_create(tokens, special, options)
        except ValueError as error:
            if str(error).startswith("blank is not given"):
                raise ValueError(f"{error}{_BLANK_CHOICES}") from None
            raise
        self._tokens, self._listed = tokens, WatchedList(tokens)
        self._least_classes, self._blank = info["least_classes"], info["blank"]
        self._delimiter = info["delimiter"] if info["delimiter"] >= 0 else None
        self._given = given._replace(tokens=tokens, blank=self._blank)

    @property
    def tokens(self) -> list[str]:
        """The token of each class, the blank's included. A change to the list changes only that."""
        if self._listed.changed:
            self._listed = WatchedList(self._tokens)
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
        """Return the text of some labels. Repeats are not merged.

        Args:
            labels: [L] class numbers. Any that is -100, Hugging Face's padding, is skipped.

        Raises:
            ValueError: If a label is no class, or the labels have another number of axes.
            TypeError: If they are not whole numbers.
        """
        array = label_array(labels, "labels")
        if array.dtype.kind == "i":  # The blank writes nothing, and errors keep their positions.
            array = np.where(array == _IGNORED_LABEL, self._blank, array.astype(np.int64))
        return _core.vocabulary_decode(self._handle, (describe(array),))

    def encode(self, text: str) -> Array:
        """Spell a text with the longest tokens that fit, as [L] int32 labels.

        That may differ from the tokenizer used in training. No delimiter is added at the ends.

        Raises:
            ValueError: If the tokens cannot spell it. The message names the character.
        """
        if not isinstance(text, str):
            raise TypeError(f"text is {text!r}, and must be a string")
        return np.frombuffer(_core.vocabulary_encode(self._handle, text), np.int32)

    def _one_item(self, scores: Any, name: str = "scores") -> Array:
        """Return [T,C] scores that have this vocabulary's classes."""
        item = as_array(scores, name)
        if item.ndim != 2:
            raise ValueError(f"{name} has the shape {item.shape}, and must be [T,C]")
        self._check_classes(item.shape[1], name)
        return score_array(item)

    def _unpadded_item(self, scores: Any) -> Array:
        """The same without Hugging Face's padding, on which any labels are as likely as none."""
        item = self._one_item(scores)
        return item[: unpadded_length(item)]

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

    def _warn_about_wins(self, wins: Array, stacklevel: int) -> None:
        most, frames = int(wins.argmax()), int(wins.sum())
        rivals = [self._blank] if self._delimiter is None else [self._blank, self._delimiter]
        if wins[most] <= 0.4 * frames or wins[most] == wins[rivals].max():
            return
        warnings.warn(
            f"class {most} ({self._tokens[most]!r}) wins {wins[most] / frames:.0%} of the frames, "
            f"but the blank is class {self._blank}: is the vocabulary's blank right?",
            stacklevel=stacklevel + 1,
        )

    def _warn_if_blank_is_wrong(self, scores: Array, stacklevel: int) -> None:
        self._warn_about_wins(self._count_wins(scores), stacklevel + 1)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, "fields": self._given._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This Vocabulary")
        self._create(TokenList(**state["fields"]))


def check_vocabulary(value: object) -> None:
    if not isinstance(value, Vocabulary):
        raise TypeError(f"vocabulary is a {type(value).__name__}, and must be a Vocabulary")
