"""The alignment and the loss of a written text."""

import re
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from .. import _core
from .._interop.arguments import Kind, count_or_default, kind_code
from .._interop.arrays import describe
from .._interop.batch import warn_if_probabilities
from .misfit import complaint_about
from .transcript import Gap, Transcript, transcript_from
from .vocabulary import Vocabulary, check_vocabulary

_Result = TypeVar("_Result")

_NOT_FOR_C = re.compile("[\0\ud800-\udfff]")


def _stand_in(found: re.Match[str]) -> str:
    """Return another control character for a zero, and one that is no letter for a surrogate."""
    return "\1" if found[0] == "\0" else "\ufffd"


def _run(
    function: Callable[..., _Result],
    scores: Any,
    text: str,
    vocabulary: Vocabulary,
    kind: Kind,
    threads: int | None,
    gaps: bool = False,
) -> _Result:
    if not isinstance(text, str):
        raise TypeError(f"text is a {type(text).__name__}, and must be a str")
    check_vocabulary(vocabulary)
    values = vocabulary._unpadded_item(scores)
    result = function(
        vocabulary._handle,
        (describe(values),),
        _NOT_FOR_C.sub(_stand_in, text),
        {"kind": kind_code(kind), "gaps": bool(gaps)},
        count_or_default(threads, "threads"),
    )
    if kind == "logits":
        warn_if_probabilities(values[None], None, stacklevel=3)
    vocabulary._warn_if_blank_is_wrong(values, stacklevel=3)
    return result


def align_text(
    scores: Any,
    text: str,
    vocabulary: Vocabulary,
    *,
    gaps: bool = False,
    kind: Kind = "logits",
    threads: int | None = None,
) -> Transcript:
    """Find the times of a written text's words.

    Punctuation and combining marks that the vocabulary lacks take no frames, though a dash allows a
    delimiter. Anything else that it cannot spell is a `WILDCARD`.

    Args:
        scores: One item, [T,C], of any floating type. Trailing frames that are all -100 are
            Hugging Face's padding, and are dropped.
        text: What is said, as people write it, in any letter case and Unicode form.
        vocabulary: The tokens of the C classes.
        gaps: Whether the path may pass over speech that the text lacks, and over words that are not
            spoken. The recording may then be any part of the text, or the text of the recording.
        kind: "logits", "log_probs" or "probs".
        threads: The most threads to use. One item is aligned by one.

    Returns:
        A `Transcript` whose words are the text's, in its own spelling. They are split at white
        space, Han and kana, as a `Decoder` splits them. Its `lines` are the text's too, and its
        score is that of the best path. With `gaps`, a word that was passed over is not `spoken`,
        and `Transcript.gaps` has the speech that was.

    Warns:
        UserWarning: If the text is mostly wildcards, if without `gaps` a stretch of it fits badly,
            or if with `gaps` none of it is spoken.

    Raises:
        ValueError: If the text cannot fit the frames, or they hold a bad number, or their classes
            are not the vocabulary's.
        TypeError: For an argument of the wrong type.

    Example:
        >>> scores = [[0.0, 0, 9], [9, 0, 0], [0, 9, 0], [0, 0, 9], [9, 0, 0]]
        >>> found = align_text(scores, "A, a!", Vocabulary(["<blank>", " ", "a"]))
        >>> [(word.text, word.start, word.end) for word in found.words]
        [('A,', 0, 1), ('a!', 3, 4)]
    """
    timed, passed, misfit = _run(_core.align_text, scores, text, vocabulary, kind, threads, gaps)
    found = transcript_from(timed, vocabulary._tokens)
    found.gaps, found.gaps_allowed = [Gap(*gap) for gap in passed], bool(gaps)
    if _NOT_FOR_C.search(text):
        found.text = " ".join(text.removeprefix("\ufeff").split())
        characters = iter(found.text.replace(" ", ""))
        for word in found.words:
            word.text = "".join(next(characters) for _ in word.text)
        written = filter(str.strip, text.removeprefix("\ufeff").splitlines())
        for line, own in zip(found.lines, written, strict=True):
            line.text = " ".join(own.split())
    if complaint := complaint_about(found, *misfit):
        warnings.warn(complaint, stacklevel=2)
    return found


def text_loss(
    scores: Any,
    text: str,
    vocabulary: Vocabulary,
    *,
    kind: Kind = "logits",
    threads: int | None = None,
) -> float:
    """Return -ln of a text's probability, with or without a delimiter at each end."""
    return _run(_core.text_loss, scores, text, vocabulary, kind, threads)
