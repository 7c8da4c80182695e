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

_FORMAT_VERSION = 1
_GZIP = b"\x1f\x8b"


class NgramModel(Public):
    """A back-off language model of order 1 to 16, from an ARPA file that is plain or gzip.

    Scores are log10, as KenLM's. A word that the model lacks counts as `<unk>`. Words are a
    sequence, or one string to split at ASCII white space. A pickle holds the whole model.

    Raises:
        OSError: If the file cannot be read.
        ValueError: If it is broken. The message gives the line and the cause.
    """

    __slots__ = ("_handle",)

    def __init__(self, path: str | os.PathLike[str]) -> None:
        name = os.fsdecode(path)
        with open(name, "rb") as file:
            packed = file.peek().startswith(_GZIP)
            try:
                self._handle = _core.ngram_read(
                    (gzip.GzipFile(fileobj=file) if packed else file).read
                )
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

    def word_score(self, context: str | Iterable[str], word: str) -> float:
        """Return the log10 probability of a word after others, oldest first.

        At the start of a sentence, the context begins with `"<s>"`.
        """
        before = _encode_all(context, "context")
        return _core.ngram_score(self._handle, [*before, _encode(word, "word")], len(before))

    def score(self, words: str | Iterable[str], bos: bool = True, eos: bool = True) -> float:
        """Return the log10 probability of words that start (`bos`) and end (`eos`) a sentence."""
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
        text = io.BytesIO()
        _core.ngram_write(self._handle, text.write)
        return {"version": _FORMAT_VERSION, "arpa": text.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This NgramModel")
        self._handle = _core.ngram_read(io.BytesIO(state["arpa"]).read)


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
