"""Running a `Decoder` on pyctcdecode's input, and presenting its hypotheses as beams."""

import math
from collections.abc import Sequence

import numpy as np

from ..._interop.arguments import kind_code
from ..._interop.arrays import Array
from ..._text.batches import batches_of, numbered_as
from ..._text.decoder import Decoder
from ..._text.transcript import Transcript

WordFrames = tuple[str, tuple[int, int]]
Beam = tuple[str, list[WordFrames], float, float]
"""The text, its words, the acoustic score and the total."""

_SUM_TOLERANCE = 0.01
"""Probabilities of 16 bits add up to 1 within this."""


def _kind_of(item: Array) -> int:
    are_probabilities = (
        len(item)
        and 0 <= item[0, 0] <= 1
        and item.min() >= 0
        and abs(item.sum(dtype=np.float64) / len(item) - 1) <= _SUM_TOLERANCE
    )
    return kind_code("probs" if are_probabilities else "logits")


def search(decoder: Decoder, items: Sequence[Array]) -> list[list[Transcript]]:
    """Return the whole last beam of each [T,C] item."""
    kinds, found = list(map(_kind_of, items)), dict[int, list[Transcript]]()
    for kind in set(kinds):
        options = {**decoder._options, "kind": kind}
        # Prefixes that differ only in how many delimiters part their words then share a place.
        if (delimiter := decoder.vocabulary._delimiter_among(items[0].shape[1])) is not None:
            options |= {"silence": delimiter, "merge_silences": True}
        if len(items) == 1:
            return decoder._search(items[0][None], None, decoder.beam_width, 1, options)
        alike = [number for number in range(len(items)) if kinds[number] == kind]
        for places, batch in batches_of([items[number] for number in alike]):
            numbers = [alike[place] for place in places]
            lengths = np.array([len(items[number]) for number in numbers], np.int64)
            with numbered_as(numbers):
                beams = decoder._search(batch, lengths, decoder.beam_width, None, options)
            found.update(zip(numbers, beams, strict=True))
    return [found[number] for number in range(len(items))]


def beams_of(decoder: Decoder, hypotheses: list[Transcript]) -> list[Beam]:
    """Sum the hypotheses of each text, which gets the frames of its best one."""
    by_text: dict[str, Beam] = {}
    for it in hypotheses:
        if it.text in by_text:
            _, words, acoustic, total = by_text[it.text]
            gain = math.log1p(math.exp(it.score - total))
            by_text[it.text] = it.text, words, acoustic + gain, total + gain
        else:
            words = [(word.text, (word.start, word.end)) for word in it.words]
            by_text[it.text] = it.text, words, it.acoustic_score, it.score
    beams = sorted(by_text.values(), key=lambda beam: -beam[3])
    if not beams:
        return [("", [], -math.inf, -math.inf)]
    least = beams[0][3] - decoder.beam_threshold
    return [beam for beam in beams if beam[3] >= least]
