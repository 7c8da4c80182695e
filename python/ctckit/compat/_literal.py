"""The literal decoder, which torchaudio's and ctcdecode's interfaces share."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from .. import _core
from .._interop.arrays import describe
from .._ops.search import BeamStream, Hypothesis
from .._text.ngram import NgramModel
from .._text.transcript import Transcript, transcript_from
from .._text.vocabulary import Vocabulary

Entry = tuple[str, Sequence[int]]
"""A word, and the labels that spell it."""


class LiteralDecoder:
    """A `ctck_decoder` with `literal` set, and what it refers to. `options` are its other fields.

    Without `entries`, the model scores `tokens`.
    """

    def __init__(
        self,
        tokens: Sequence[str],
        blank: int,
        delimiter: int | None,
        lm: NgramModel | None,
        entries: Iterable[Entry] | None,
        **options: Any,
    ) -> None:
        self._lm = lm
        if entries is None:
            self._vocabulary = Vocabulary(tokens, blank=blank, word_delimiter="")
        else:
            # A token may be white space, so the lexicon calls each by its number.
            names = [str(label) for label in range(len(tokens))]
            between = "" if delimiter in (None, blank) else str(delimiter)
            self._vocabulary = Vocabulary(names, blank=blank, word_delimiter=between)
            lines = (" ".join([word, *[names[it] for it in labels]]) for word, labels in entries)
            options["lexicon"] = "\n".join(lines)
        options |= {"literal": True, "lm": None if lm is None else lm._handle}
        self._handle = _core.decoder_create(self._vocabulary._handle, options, None, (None,))

    def reweighted(self, **weights: float) -> Self:
        made = type(self).__new__(type(self))
        vars(made).update(vars(self))
        made._handle = _core.decoder_create(self._handle, weights, None, (None,))
        return made

    def scored(self, options: "_core.Fields") -> "_core.Fields":
        """Return a search's options with the scorer, which lives as long as this does."""
        return options | {"scorer": _core.decoder_scorer(self._handle)}

    def stream(self, options: "_core.Fields") -> BeamStream:
        stream = BeamStream.__new__(BeamStream)
        stream._open(self.scored(options), len(self._vocabulary))
        return stream

    def transcribe(self, found: Hypothesis, ended: bool) -> tuple[Transcript, bool]:
        """Also tell whether it stops inside a word."""
        assert found.spans is not None
        assert found.confidences is not None
        arrays = tuple(map(describe, (found.labels, found.spans, found.confidences)))
        timed = _core.decoder_transcribe(self._handle, arrays, found.score, ended)
        return transcript_from(timed, self._vocabulary._tokens), bool(timed[-1])
