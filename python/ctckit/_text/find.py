"""Keyword search."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._interop.arguments import Kind, count_or_default, kind_code, real
from .._interop.arrays import describe
from .._interop.batch import warn_if_probabilities
from .._interop.record import Record
from .vocabulary import Vocabulary, check_vocabulary, strings

_MATCH = struct.Struct("=qqqd")  # A ctck_match.


@dataclass
class Match(Record):
    """A place where a phrase is said."""

    text: str
    """The phrase, as it was given."""
    start: int
    """The first frame of its first label."""
    end: int
    """The frame after its last."""
    confidence: float
    """From 0 to 1. It is 1 where the frames' best classes spell the phrase."""


def find(
    scores: Any,
    phrases: Iterable[str],
    vocabulary: Vocabulary,
    *,
    threshold: float = 0.5,
    kind: Kind = "logits",
    threads: int | None = None,
) -> list[Match]:
    """Find where words and phrases are said, without a language model or a transcript.

    A match's confidence is exp(-r / labels), where r is how many nats the best path that spells the
    phrase there, as whole words, lies below the frames' best classes.

    Args:
        scores: One item, [T,C], of any floating type. Trailing frames that are all -100 are
            Hugging Face's padding, and are dropped.
        phrases: Words or phrases, in any letter case and Unicode form. One that is given twice
            counts once.
        vocabulary: The tokens of the C classes.
        threshold: The least confidence of a match, above 0 and at most 1.
        kind: "logits", "log_probs" or "probs".
        threads: The most threads to use. It does not change the result.

    Returns:
        The matches by start, and then in the order of `phrases`. Of one phrase's that overlap, it
        has only the best.

    Raises:
        ValueError: If a phrase cannot be spelled or has no word, the threshold is out of range, the
            scores hold a bad number, or their classes are not the vocabulary's.
        TypeError: For an argument of the wrong type.

    Example:
        >>> scores = [[0.0, 0, 9], [0, 9, 0], [0, 0, 9], [9, 0, 0], [0, 0, 9], [9, 0, 0], [9, 0, 0]]
        >>> find(scores, ["A"], Vocabulary(["<blank>", " ", "a"]))
        [Match(text='A', start=0, end=1, confidence=1.0)]
    """
    if isinstance(phrases, str | bytes):
        raise TypeError(f"phrases is {phrases!r:.60}, and must be a list of strings")
    check_vocabulary(vocabulary)
    if (least := real(threshold, "threshold")) == 0:  # To C, that asks for the default.
        raise ValueError("threshold is 0, and must be above 0 and at most 1")
    texts = tuple(dict.fromkeys(strings(phrases, "phrases")))
    values = vocabulary._unpadded_item(scores)
    packed = _core.find(
        vocabulary._handle,
        (describe(values),),
        texts,
        {"kind": kind_code(kind), "threshold": least},
        count_or_default(threads, "threads"),
    )
    if kind == "logits":
        warn_if_probabilities(values[None], None, stacklevel=2)
    vocabulary._warn_if_blank_is_wrong(values, stacklevel=2)
    return [Match(texts[phrase], *rest) for phrase, *rest in _MATCH.iter_unpack(packed)]
