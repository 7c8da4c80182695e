"""The decoders of parlance's ctcdecode. It needs PyTorch."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from .._interop.arguments import at_least_one, integer, real
from .._interop.arrays import Array
from .._ops.search import BeamStream, Hypothesis, search_options
from .._text.files import FilePath
from .._text.ngram import NgramModel
from .._text.vocabulary import strings
from ._literal import LiteralDecoder

__all__ = ["CTCBeamDecoder", "DecoderState", "OnlineCTCBeamDecoder"]

_SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
_UNKNOWN = -1000.0
"""ln P of what the model lacks."""


class _Decoder:
    """What the two decoders share."""

    def __init__(
        self,
        labels: str | Sequence[str],
        model_path: FilePath | None = None,
        alpha: float = 0,
        beta: float = 0,
        cutoff_top_n: int = 40,
        cutoff_prob: float = 1.0,
        beam_width: int = 100,
        num_processes: int = 4,
        blank_id: int = 0,
        log_probs_input: bool = False,
    ) -> None:
        self.cutoff_top_n = cutoff_top_n
        self._labels = strings(labels, "labels")
        if not 0 <= integer(blank_id, "blank_id") < len(self._labels):
            raise ValueError(f"blank_id is {blank_id}, and there are {len(self._labels)} labels")
        self._threads = at_least_one(num_processes, "num_processes")
        self._options = search_options(
            blank=blank_id,
            kind="log_probs" if log_probs_input else "probs",
            beam_width=beam_width,
            timestamps=True,
        )
        self._lm = NgramModel(model_path) if model_path else None
        words = [it for it in self._lm.words() if it not in _SPECIAL_WORDS] if self._lm else []
        self._by_label = all(len(word) == 1 for word in words)
        entries = None if self._by_label else self._spelled(words, os.fspath(model_path or ""))
        self._dictionary_size = len(entries or ())
        self._decoder = LiteralDecoder(self._labels, int(blank_id), None, self._lm, entries)
        self._alpha = self._beta = 0.0
        self.reset_params(alpha, beta)

    def _spelled(self, words: list[str], path: str) -> list[tuple[str, list[int]]]:
        classes = {it: n for n, it in enumerate(self._labels) if n != self._options["blank"]}
        if " " not in classes:
            raise ValueError(f"{path} is a model over words, and no label is a space")
        usable = (word for word in words if classes.keys() >= set(word))
        if entries := [(word, [classes[it] for it in word + " "]) for word in usable]:
            return entries
        raise ValueError(
            f"the labels can spell no word of {path}, such as {words[-1]!r}: is it in another case?"
        )

    def reset_params(self, alpha: float, beta: float) -> None:
        """Change the weights, for utterances that begin from now on.

        Raises:
            ValueError: If `alpha` is not from 0 to 1000, or `beta` is past 1e6 in size.
        """
        if self._lm is None:
            return
        alpha, beta = real(alpha, "alpha"), real(beta, "beta")
        if not (0 <= alpha <= 1000 and abs(beta) <= 1e6):
            raise ValueError(
                f"alpha is {alpha} and beta {beta}, and must be from 0 to 1000 and from -1e6 to 1e6"
            )
        # The penalty comes on top of the model's own score for <unk>.
        unknown = _UNKNOWN - math.log(10) * self._lm.word_score((), "<unk>")
        self._decoder = self._decoder.reweighted(
            lm_weight=alpha, word_bonus=beta, unknown_penalty=alpha * min(unknown, 0)
        )
        self._alpha, self._beta = alpha, beta

    def character_based(self) -> bool | None:
        """Return whether each of the model's words is one character, or None without a model."""
        return None if self._lm is None else self._by_label

    def max_order(self) -> int | None:
        """Return the model's order, or None without a model."""
        return None if self._lm is None else self._lm.order

    def dict_size(self) -> int | None:
        """Return the number of words allowed: 0 if `character_based`, and None without a model."""
        return None if self._lm is None else self._dictionary_size

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

    def _items(self, probs: Tensor, seq_lens: Any) -> list[Array]:
        if probs.ndim != 3 or probs.shape[2] != len(self._labels):
            raise ValueError(
                f"probs has the shape {list(probs.shape)}, and must be [B,T,{len(self._labels)}]"
            )
        values = probs.detach().cpu().float().contiguous().numpy()
        if seq_lens is None:
            return list(values)
        lengths = torch.as_tensor(seq_lens).int().flatten().tolist()
        if len(lengths) != len(values) or min(lengths, default=0) < 0:
            raise ValueError(f"seq_lens must have a length of 0 or more for {len(values)} items")
        return [item[:length] for item, length in zip(values, lengths, strict=True)]

    def _search(
        self, items: list[Array], states: Sequence["DecoderState"], ends: Sequence[bool]
    ) -> list[list[Hypothesis]]:
        def search(number: int) -> list[Hypothesis]:
            try:
                return states[number]._take(items[number], ends[number])
            except ValueError as error:
                raise ValueError(f"probs: item {number}: {error}") from None

        if min(self._threads, len(items)) < 2:
            return list(map(search, range(len(items))))
        pool = ThreadPoolExecutor(self._threads)
        try:
            return list(pool.map(search, range(len(items))))
        finally:
            pool.shutdown(cancel_futures=True)

    def _tensors(
        self, found: list[list[Hypothesis]], beams: int, room: int
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        labels, timesteps = (np.zeros((len(found), beams, room), np.int32) for _ in range(2))
        scores = np.full((len(found), self._options["beam_width"]), np.inf, np.float32)
        lengths = np.zeros(scores.shape, np.int32)
        for item, beam in enumerate(found):
            for place, hypothesis in enumerate(beam):
                assert hypothesis.spans is not None
                lengths[item, place] = length = len(hypothesis.labels)
                labels[item, place, :length] = hypothesis.labels
                timesteps[item, place, :length] = hypothesis.spans[:, 0]
                scores[item, place] = -hypothesis.score
        first, second, third, fourth = map(torch.from_numpy, (labels, scores, timesteps, lengths))
        return first, second, third, fourth


class CTCBeamDecoder(_Decoder):
    """A beam search that scores as ctcdecode's does.

    It adds `alpha` * ln P + `beta` for each word, at its space. A model over words allows only its
    own, of which the last may be unfinished. One whose words are all single characters scores each
    label.

    Args:
        labels: A string for each class, or one string of a character for each.
        model_path: An ARPA file or a KenLM binary.
        alpha, beta: As above.
        cutoff_top_n, cutoff_prob: They are ignored: every class is tried.
        beam_width: The hypotheses that are kept after each frame, and returned.
        num_processes: The most threads to use, each for whole items.
        blank_id: The blank's class.
        log_probs_input: Whether the input is logs of probabilities. It is never normalised.

    Raises:
        ValueError: For a bad value, a broken model, or one of whose words the labels spell none.
        OSError: If the model cannot be read.
    """

    def decode(self, probs: Tensor, seq_lens: Any = None) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Decode a batch.

        Args:
            probs: [B,T,C], of any floating type and on any device.
            seq_lens: [B]: the frames of each item. One above T counts as T.

        Returns:
            Labels, int32 [B,beam_width,T]; scores, float32 [B,beam_width]; each label's first
            frame, int32 [B,beam_width,T]; and lengths, int32 [B,beam_width]. The best beam is
            first. A score is in negated nats, less `alpha` * ln P(sentence) and `beta` for each
            label, so with a model the scores need not be in order. A beam that is missing has the
            length 0 and the score inf.

        Raises:
            ValueError: For a bad shape, length or number.
        """
        items = self._items(probs, seq_lens)
        found = self._search(items, [DecoderState(self) for _ in items], [True] * len(items))
        return self._tensors(found, self._options["beam_width"], probs.shape[1])


class OnlineCTCBeamDecoder(_Decoder):
    """A `CTCBeamDecoder` that takes its frames in pieces. It has the same arguments and errors."""

    def decode(
        self,
        probs: Tensor,
        states: Sequence["DecoderState"],
        is_eos_s: Sequence[bool],
        seq_lens: Any = None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Take more frames for each item.

        Args:
            probs, seq_lens: As in `CTCBeamDecoder.decode`.
            states: A `DecoderState` for each item. Frame numbers run on from its earlier calls.
            is_eos_s: For each item, whether to return its beams. Its state may still go on.

        Returns:
            As `CTCBeamDecoder.decode` does, but labels and frames are only as large as the most
            beams and the longest one need.

        Raises:
            ValueError: For a bad shape, length or number, or if two items have one state.
        """
        items = self._items(probs, seq_lens)
        if not len(items) == len(states) == len(set(states)) == len(is_eos_s):
            raise ValueError(
                f"each of the {len(items)} items needs a state of its own, and a value in is_eos_s"
            )
        found = self._search(items, states, list(map(bool, is_eos_s)))
        longest = max((len(it.labels) for beam in found for it in beam), default=0)
        return self._tensors(found, max(map(len, found), default=0), longest)


class DecoderState:
    """The search of one utterance, for an `OnlineCTCBeamDecoder`.

    Args:
        decoder: That decoder. The state keeps the weights that it has now.
    """

    def __init__(self, decoder: CTCBeamDecoder | OnlineCTCBeamDecoder) -> None:
        self._owner, self._decoder = decoder, decoder._decoder
        self._alpha, self._beta = decoder._alpha, decoder._beta
        self._stream: BeamStream | None = None

    def _take(self, frames: Array, ends: bool) -> list[Hypothesis]:
        options = self._owner._options
        self._stream = self._stream or self._decoder.stream(options)
        self._stream.push(frames)
        found = self._stream.best(options["beam_width"]) if ends else []
        for hypothesis in found if self._owner._lm else ():
            hypothesis.score = self._reported_score(hypothesis)
        return found

    def _reported_score(self, found: Hypothesis) -> float:
        """With its last word scored, and the sentence and a `beta` for each label taken out."""
        owner, lm = self._owner, self._owner._lm
        assert lm is not None
        words = [owner._labels[label] for label in found.labels.tolist()]
        words = words if owner._by_label else "".join(words).split(" ")
        words = [word for word in words if word]
        context = words[max(len(words) - lm.order + 1, 0) :]
        known = all(word in lm for word in context)
        end = math.log(10) * lm.word_score(["<s>", *context], "</s>") if known else _UNKNOWN
        acoustic = self._decoder.transcribe(found, ended=False)[0].acoustic_score
        return acoustic + self._beta * (len(words) - len(found.labels)) - self._alpha * end
