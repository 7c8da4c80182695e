"""N-gram language models."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable
from typing import Any, Self

from .. import _core
from .._interop.record import check_version
from .._pickles import Public

_FORMAT_VERSION = 2
"""Version 1 holds ARPA text, and a model that is read from such text still writes that version."""
_GZIP = b"\x1f\x8b"


class NgramModel(Public):
    """A back-off n-gram language model, of order 1 to 16.

    Scores are log10, as KenLM's. A word that the model lacks counts as `<unk>`. A pickle holds the
    whole model, and needs no file.

    Args:
        path: An ARPA file, a KenLM binary of any type, or a DeepSpeech `.scorer`, plain or gzip.
            The content tells which. A plain binary is mapped, so that processes share one copy,
            and must not be overwritten while the model lives.

    Raises:
        OSError: If the file cannot be opened.
        ValueError: If it is broken. The message gives the cause, and for ARPA text the line.
    """

    __slots__ = ("_handle",)

    def __init__(self, path: str | os.PathLike[str]) -> None:
        name = os.fsdecode(path)
        with open(name, "rb") as file:
            packed = file.peek().startswith(_GZIP)
            try:
                if packed:
                    self._handle = _core.ngram_read(gzip.GzipFile(fileobj=file).read)
                elif os.path.isfile(name):
                    self._handle = _core.ngram_load(os.fsencode(name))
                else:  # A pipe has lost the bytes that were peeked at.
                    self._handle = _core.ngram_read(file.read)
            except EOFError:
                raise ValueError(f"{name}: the gzip data is cut short") from None
            except (gzip.BadGzipFile, zlib.error) as error:
                raise ValueError(f"{name}: the gzip data is broken: {error}") from None
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return _core.ngram_order(self._handle)

    def words(self) -> list[str]:
        """Return the model's words in the file's order, with `<unk>`, `<s>` and `</s>`.

        Raises:
            ValueError: If the model is a binary that was built without its word list.
        """
        words = _core.ngram_words(self._handle)
        if not words:
            raise ValueError(
                "this KenLM binary has no word list, as when it is a DeepSpeech .scorer or was "
                "built with -v: it can score words, but cannot list them"
            )
        return words

    def word_score(self, context: str | Iterable[str], word: str) -> float:
        """Return the log10 probability of a word after others.

        Args:
            context: The words before it, oldest first, as for `score`. At the start of a sentence,
                the first is `"<s>"`.
            word: The word to score.

        Raises:
            TypeError: If a word is not a string.
        """
        before = _encode_all(context, "context")
        return _core.ngram_score(self._handle, [*before, _encode(word, "word")], len(before))

    def score(self, words: str | Iterable[str], bos: bool = True, eos: bool = True) -> float:
        """Return the log10 probability of a run of words.

        Args:
            words: A sequence of words, or one string to split at ASCII white space.
            bos: Whether they start a sentence, and so follow `<s>`.
            eos: Whether they end it, so that `</s>` is scored after them.

        Raises:
            TypeError: If a word is not a string.
        """
        before, after = [b"<s>"] if bos else [], [b"</s>"] if eos else []
        sentence = before + _encode_all(words, "words") + after
        return _core.ngram_score(self._handle, sentence, len(before))

    def __contains__(self, word: object) -> bool:
        """Whether the model scores this word as itself, and not as `<unk>`."""
        return isinstance(word, str) and _core.ngram_knows(self._handle, _encode(word, "word"))

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        file = io.BytesIO()
        _core.ngram_write(self._handle, file.write)
        content = file.getvalue()
        if content.startswith(b"\\data\\"):
            return {"version": 1, "arpa": content}
        return {"version": _FORMAT_VERSION, "kenlm": content}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This NgramModel")
        self._handle = _core.ngram_load_memory(state["arpa" if state["version"] == 1 else "kenlm"])


def _encode(word: object, name: str) -> bytes:
    if not isinstance(word, str):
        raise TypeError(f"{name} is {word!r}, and must be a string")
    return word.encode("utf-8", "surrogateescape")


def _encode_all(words: str | Iterable[str], name: str) -> list[bytes]:
    if isinstance(words, str):
        return _encode(words, name).split()
    if isinstance(words, bytes) or not isinstance(words, Iterable):
        raise TypeError(f"{name} is {words!r}, and must be a string or a sequence of strings")
    return [_encode(word, f"{name}[{i}]") for i, word in enumerate(words)]
