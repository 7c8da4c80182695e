"""Choosing a decoder's weights by its errors on known transcripts."""

import math
import unicodedata
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._interop.arrays import Array
from .._interop.record import Record
from .decoder import Decoder
from .error_rate import ErrorRate, Unit, check_unit, error_rate, texts_of
from .surface import minimise, trial_count

_STEPS = {"lm_weight": 0.4, "word_bonus": 1.2, "unknown_penalty": 0.4, "blank_penalty": 0.8}
"""Changes of like effect. That of `lm_weight` is in the logarithm of itself plus `_LM_OFFSET`."""
_LM_OFFSET = 0.2
_MOST_WEIGHT = 1e6
_CHARACTERS_PER_WORD = 5
_TURKISH = str.maketrans("I\u0130", "\u0131i")


@dataclass(frozen=True)
class TuneResult(Record):
    """What `tune` found. Both rates are on the data that it was given."""

    decoder: Decoder
    """The decoder with the chosen weights."""
    before: ErrorRate
    """The error rate with the weights that it had."""
    after: ErrorRate
    """The error rate with the chosen ones."""


def tuned_weights(decoder: Decoder) -> list[str]:
    """Return the names of those that have an effect."""
    return ["blank_penalty"] if decoder.lm is None else list(_STEPS)


def _moved(decoder: Decoder, name: str, steps: float) -> float:
    """Return a weight some steps from the decoder's own, in few digits."""
    own: float = getattr(decoder, name)
    step, least, most = _STEPS[name], -_MOST_WEIGHT, _MOST_WEIGHT
    if name == "unknown_penalty":
        step *= _CHARACTERS_PER_WORD if decoder.unknown_unit == "word" else 1
        most = max(own, 0.0)
    if name == "lm_weight":
        weight, least = (own + _LM_OFFSET) * math.exp(step * steps) - _LM_OFFSET, 0.0
    else:
        weight = own + max(step, abs(own) / 4) * steps
    return min(max(round(weight, 2) + 0.0, least), most)  # The sum has no negative zero.


def _folded(*texts: str) -> list[str]:
    """Return them in one letter case and Unicode form. If one is Turkish, all are."""
    forms = [unicodedata.normalize("NFC", text) for text in texts]
    if any("\u0130" in form or "\u0131" in form for form in forms):
        forms = [form.translate(_TURKISH) for form in forms]
    return [unicodedata.normalize("NFC", form.casefold()) for form in forms]


def _warn_if_unfit(
    decoder: Decoder, references: list[str], found: list[str], rate: ErrorRate, unit: Unit
) -> None:
    written = set("".join([*decoder.vocabulary.tokens, *found]))
    words = " ".join(references).split()
    marks = {it for it in set("".join(words)) - written if unicodedata.category(it)[0] == "P"}
    marked = [word for word in words if not marks.isdisjoint(word)]
    if len(marked) > 0.02 * len(words):
        warnings.warn(
            f"{len(marked)} of the references' {len(words)} words have punctuation that the "
            f"vocabulary lacks, as {marked[0][:60]!r} has, and it counts as errors",
            stacklevel=3,
        )
    elif rate >= 0.9 and len(references) >= 10:
        warnings.warn(
            f"the tuned {unit} error rate is {rate:.0%}: are the references those of the scores?"
            + (' For a script without spaces, pass unit="character"' if unit == "word" else ""),
            stacklevel=3,
        )


def tune(
    decoder: Decoder,
    scores: Any,
    references: Iterable[str],
    *,
    unit: Unit = "word",
    threads: int | None = None,
) -> TuneResult:
    """Choose `lm_weight`, `word_bonus`, `unknown_penalty` and `blank_penalty` for fewer errors.

    It decodes the scores about 80 times, and shows its progress on a terminal. Without a language
    model only `blank_penalty` counts, which takes about 20. The same input gives the same result.
    The fewer the words, the nearer it stays to the decoder's own weights, and if nothing that it
    trusts has fewer errors, it returns that decoder.

    Args:
        decoder: Where to start. Its other arguments are kept.
        scores: A list of [T,C], or [B,T,C], as `Decoder.decode_batch` takes them.
        references: Each item's true text. Letter case and Unicode forms are ignored.
        unit: As in `error_rate`.
        threads: The most to use. By default, as in `info()`.

    Raises:
        ValueError: If scores and references differ in number, if the references are all empty, or
            as `decode_batch` does.
        TypeError: For an argument of the wrong type.
    """
    from tqdm import tqdm

    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder is a {type(decoder).__name__}, and must be a ctckit.Decoder")
    check_unit(unit)
    true = texts_of(references, "references")
    if not hasattr(scores, "shape"):
        scores = list(scores)
    elif len(scores.shape) != 3:
        raise ValueError(f"scores has the shape {tuple(scores.shape)}, and must be a list of [T,C]")
    if len(scores) != len(true):
        raise ValueError(f"there are {len(scores)} items of scores, but {len(true)} references")
    if not any(map(str.strip, true)):
        raise ValueError("the references have no words to tune on")

    def decoded(candidate: Decoder) -> list[str]:
        return [found.text for found in candidate.decode_batch(scores, threads=threads)]

    def rate_of(found: list[str]) -> ErrorRate:
        return error_rate(*zip(*map(_folded, true, found), strict=True), unit=unit)

    def decoder_at(point: Array) -> Decoder:
        steps = zip(names, point.tolist(), strict=True)
        return decoder.replace(**{name: _moved(decoder, name, step) for name, step in steps})

    def errors_at(point: Array) -> int:
        rate = rates[point.tobytes()] = rate_of(decoded(decoder_at(point)))
        progress.update()
        return rate.errors

    names, rates = tuned_weights(decoder), dict[bytes, ErrorRate]()
    total = 1 + trial_count(len(names))
    with tqdm(total=total, desc="tuning", unit="trial", disable=None, leave=False) as progress:
        before = rate_of(first := decoded(decoder))
        progress.update()
        # A move must save this many errors for its square. Held-out words set the figures.
        words = before.count / (1 if unit == "word" else _CHARACTERS_PER_WORD)
        best = minimise(errors_at, len(names), pull=0.5 + 50 / max(words, 100))
    after = rates[best.tobytes()]
    _warn_if_unfit(decoder, true, first, min(before, after), unit)
    if after.errors >= before.errors:
        return TuneResult(decoder, before, before)
    return TuneResult(decoder_at(best), before, after)
