"""`ctc_decoder`."""

import math
import os
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np
import torch

from ... import _core
from ..._interop.arguments import at_least_one, real
from ..._interop.arrays import Array
from ..._ops.search import MAX_BEAM_WIDTH, BeamStream, Hypothesis, _search, search_options
from ..._text.files import FilePath
from ..._text.ngram import NgramModel
from .._literal import LiteralDecoder
from ._files import read_lexicon, read_tokens


class CTCHypothesis(NamedTuple):
    """A result of a `CTCDecoder`. Its path has a frame of silence added at each end."""

    tokens: torch.Tensor
    """[L], int64: the path without repeats and blanks."""
    words: list[str]
    """Empty without a lexicon."""
    score: float
    """As `ctc_decoder` defines it."""
    timesteps: torch.Tensor
    """[L], int32: each token's first frame in that path, which is 1 more than in the input."""


class CTCDecoder:
    """A beam search that scores as torchaudio's does. `ctc_decoder` makes one.

    Threads may share it for whole utterances, but not for `decode_step`. It cannot be pickled.
    """

    def __init__(
        self,
        decoder: LiteralDecoder,
        options: "_core.Fields",
        tokens: list[str],
        has_lexicon: bool,
        nbest: int,
        one_labelling: bool,
    ) -> None:
        self.nbest, self.blank = nbest, options["blank"]
        self._decoder, self._options, self._tokens = decoder, options, tokens
        self._has_lexicon, self._one_labelling = has_lexicon, one_labelling
        self._silence: int = options["silence"]
        self._stream: BeamStream | None = None
        self._gains: list[Array] = []
        self._ended: list[CTCHypothesis] = []

    def __call__(
        self, emissions: torch.Tensor, lengths: torch.Tensor | None = None
    ) -> list[list[CTCHypothesis]]:
        """Return up to `nbest` hypotheses for each item, best first.

        Args:
            emissions: [B,T,C], of any floating type. They are not normalised.
            lengths: [B]: the frames of each item.

        Raises:
            RuntimeError: For a wrong number of axes.
            ValueError: If C is not the number of tokens, or for a bad length or number.
        """
        values = self._checked(emissions, 3)
        counts = lengths.cpu().numpy() if isinstance(lengths, torch.Tensor) else lengths
        options = self._decoder.scored(self._options)
        found = _search(values, counts, False, options, self._paths(), torch.get_num_threads())
        ends = [values.shape[1]] * len(values) if counts is None else map(int, counts)
        return [
            self._present(beam, self._gains_in(item[:end]), ended=True)
            for beam, item, end in zip(found, values, ends, strict=True)
        ]

    def decode_begin(self) -> None:
        """Start an utterance that comes in pieces."""
        self._stream, self._gains = self._decoder.stream(self._options), [np.empty(0)]

    def decode_step(self, emissions: torch.Tensor) -> None:
        """Take more frames, [T,C].

        Raises:
            RuntimeError: Before `decode_begin` or after `decode_end`. Otherwise as a call does.
        """
        values = self._checked(emissions, 2)
        self._open_stream().push(values)
        self._gains.append(self._gains_in(values))

    def decode_end(self) -> None:
        """End the utterance.

        Raises:
            RuntimeError: If none has begun.
        """
        found, self._stream = self._open_stream().finish(self._paths()), None
        self._ended = self._present(found, np.concatenate(self._gains), ended=True)

    def get_final_hypothesis(self) -> list[CTCHypothesis]:
        """Return up to `nbest` hypotheses, best first: before `decode_end`, those so far."""
        if self._stream is None:
            return list(self._ended)
        self._gains = [np.concatenate(self._gains)]
        return self._present(self._stream.best(self._paths()), self._gains[0], ended=False)

    def idxs_to_tokens(self, idxs: torch.Tensor) -> list[str]:
        """Return the token of each class in [L].

        Raises:
            ValueError: For a number that is no class.
        """
        labels = idxs.tolist() if isinstance(idxs, torch.Tensor) else list(map(int, idxs))
        if wrong := [label for label in labels if not 0 <= label < len(self._tokens)]:
            raise ValueError(f"idxs holds {wrong[0]}, and there are {len(self._tokens)} tokens")
        return [self._tokens[label] for label in labels]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a CTCDecoder cannot be pickled or copied: call ctc_decoder again")

    def _open_stream(self) -> BeamStream:
        if self._stream is None:
            raise RuntimeError("no utterance has begun: call decode_begin first")
        return self._stream

    def _checked(self, emissions: torch.Tensor, axes: int) -> Array:
        if emissions.ndim != axes:
            wanted = "[B,T,C]" if axes == 3 else "[T,C]"
            raise RuntimeError(
                f"emissions has the shape {list(emissions.shape)}, and must be {wanted}"
            )
        if not emissions.is_floating_point():
            raise ValueError(f"emissions is of {emissions.dtype}, and must be floating")
        if emissions.shape[-1] != len(self._tokens):
            raise ValueError(
                f"emissions has {emissions.shape[-1]} classes, and there are "
                f"{len(self._tokens)} tokens"
            )
        values: Array = emissions.detach().cpu().float().contiguous().numpy()
        return values

    def _paths(self) -> int:
        """Where the same words have several labellings, the whole beam may be needed."""
        width: int = self._options["beam_width"]
        enough = self._one_labelling or (self.nbest == 1 and self._options["best_path"])
        return min(self.nbest, width) if enough else width

    def _gains_in(self, frames: Array) -> Array:
        """Return what silence scores above the blank on each frame."""
        silence = frames[:, self._silence].astype(np.float64) + self._options["silence_score"]
        with np.errstate(invalid="ignore"):
            gains: Array = silence - frames[:, self.blank]
        return gains

    def _present(self, found: list[Hypothesis], gains: Array, ended: bool) -> list[CTCHypothesis]:
        if not self._has_lexicon:
            return [self._hypothesis(it, [], it.score, gains, ended) for it in found]
        merge = max if self._options["best_path"] else np.logaddexp
        read = [self._decoder.transcribe(it, ended) for it in found]
        best: dict[str | bytes, tuple[Hypothesis, list[str], float]] = {}
        for hypothesis, (transcript, cut_short) in zip(found, read, strict=True):
            if ended and cut_short != read[0][1]:  # Those count only if there are no others.
                break
            score = transcript.score if ended else hypothesis.score
            words = [word.text for word in transcript.words]
            key = hypothesis.labels.tobytes() if cut_short else transcript.text
            first, _, earlier = best.get(key, (hypothesis, words, -math.inf))
            best[key] = first, words, float(merge(earlier, score))
        ranked = sorted(best.values(), key=lambda it: -it[2])
        return [self._hypothesis(*it, gains, ended) for it in ranked[: self.nbest]]

    def _hypothesis(
        self, found: Hypothesis, words: list[str], score: float, gains: Array, ended: bool
    ) -> CTCHypothesis:
        assert found.spans is not None
        silence, frames = self._silence, len(gains)
        # The latest label to have begun on each frame, with silence before the first.
        labels = np.concatenate(([silence], found.labels))
        starts = np.concatenate(([0], found.spans[:, 0], [frames]))
        lengths = starts[1:] - starts[:-1]
        latest = labels.repeat(lengths)
        heard = np.arange(frames) < np.concatenate(([0], found.spans[:, 1])).repeat(lengths)
        if self._options["merge_silences"]:
            # The search does not tell silences from blanks there, and the better one was taken.
            heard = np.where(latest == silence, gains > 0, heard)
            heard[starts[1:-1]] = True
        else:
            # A label of silence needs a blank before it, or would be more of the first.
            room = lengths[0] - (len(labels) > 1 and labels[1] == silence)
            heard[: np.concatenate(([0], np.nan_to_num(gains[:room]).cumsum())).argmax()] = True
        path = np.full(frames + 1 + ended, silence)
        path[1 : frames + 1] = np.where(heard, latest, self.blank)
        is_step = path != self.blank
        is_step[1:] &= path[1:] != path[:-1]
        (steps,) = is_step.nonzero()
        tokens, timesteps = path[steps].astype(np.int64), steps.astype(np.int32)
        return CTCHypothesis(torch.from_numpy(tokens), words, score, torch.from_numpy(timesteps))


def ctc_decoder(
    lexicon: FilePath | None,
    tokens: FilePath | Sequence[str],
    lm: FilePath | NgramModel | None = None,
    lm_dict: FilePath | None = None,
    nbest: int = 1,
    beam_size: int = 50,
    beam_size_token: int | None = None,
    beam_threshold: float = 50,
    lm_weight: float = 2,
    word_score: float = 0,
    unk_score: float = -math.inf,
    sil_score: float = 0,
    log_add: bool = False,
    blank_token: str = "-",
    sil_token: str = "|",
    unk_word: str = "<unk>",
) -> CTCDecoder:
    """Make a decoder.

    A score is the emissions on a path + `lm_weight` * log10 P(sentence) + `word_score` for each
    word + `sil_score` for each frame of `sil_token`.

    Args:
        lexicon: A file whose lines are a word and its tokens, or None to search over tokens.
        tokens: One for each class, or a file with a line for each. Tokens on one line share it.
        lm: An ARPA file, a KenLM binary or an `NgramModel`: over words, or without a lexicon over
            tokens.
        lm_dict: Without a lexicon, a file of what the model calls each class. Otherwise unused.
        nbest: The most hypotheses to return.
        beam_size: The room for hypotheses after each frame. At most 65,536 are kept.
        beam_size_token: It is ignored: every token is tried.
        beam_threshold: Drop what is further behind the frame's best.
        lm_weight, word_score, sil_score: As above. `word_score` needs a lexicon.
        unk_score: If finite, first tokens of a spelling that are no word may be read as
            `unk_word`, which earns this in place of `word_score`.
        log_add: Sum a hypothesis's paths, in place of taking the best.
        blank_token, sil_token: The tokens of the blank and of silence.
        unk_word: What `unk_score` writes.

    Raises:
        ValueError: For a bad value, a broken file, or a token that `tokens` lacks.
        NotImplementedError: If `lm` is a model written in Python, a `CTCDecoderLM`.
        OSError: If a file cannot be read.
    """
    if not isinstance(lm, str | os.PathLike | NgramModel | None):
        raise NotImplementedError(
            f"lm is a {type(lm).__name__}. A model class written in Python (CTCDecoderLM) is not "
            "offered: give the path of an ARPA file or a KenLM binary"
        )
    nbest, beam_size = at_least_one(nbest, "nbest"), at_least_one(beam_size, "beam_size")
    names, classes = read_tokens(tokens, "tokens")
    for name, token in ("blank_token", blank_token), ("sil_token", sil_token):
        if token not in classes:
            raise ValueError(f"{name} is {token!r}, which is not among the tokens")
    blank, silence = classes[blank_token], classes[sil_token]
    entries = read_lexicon(lexicon, classes, blank) if lexicon else None
    spellings = [labels for _, labels in entries or ()]
    merges = bool(entries) and not any(_needs_second(silence, it) for it in spellings)
    # The original's beam holds a labelling twice, with a blank at its end and without, and keeps
    # those that can no longer win. Where they can be dropped, half the places find as much.
    recombines = merges and silence != blank and nbest == 1 and not log_add
    options = search_options(
        blank=blank,
        kind="log_probs",
        beam_width=min((beam_size + 1) // 2 if recombines else beam_size, MAX_BEAM_WIDTH),
        beam_threshold=beam_threshold,
        timestamps=True,
    ) | {
        "best_path": not log_add,
        "silence": silence,
        "silence_score": real(sil_score, "sil_score"),
        "merge_silences": merges,
        "recombine": recombines,
    }
    _core.stream_create(options, len(names))  # Refuses bad options now.

    seen = names if entries or lm_dict is None else read_tokens(lm_dict, "lm_dict")[0][: len(names)]
    if len(seen) < len(names):
        raise ValueError(f"lm_dict has {len(seen)} lines, and there are {len(names)} tokens")
    model = lm if isinstance(lm, NgramModel) else NgramModel(lm) if lm else None
    if model and not any(word in model for word, _ in entries or zip(seen, seen, strict=True)):
        subject = "lexicon's words" if entries else "tokens"
        warnings.warn(f"lm knows none of the {subject}: are they in another case?", stacklevel=2)
    has_unknown = real(unk_score, "unk_score") != -math.inf and bool(entries)
    decoder = LiteralDecoder(
        seen,
        blank,
        silence,
        model,
        entries,
        lm_weight=real(lm_weight, "lm_weight") / math.log(10) if model else 0.0,
        word_bonus=real(word_score, "word_score") if entries else 0.0,
        unknown_penalty=0.0,
        optional_delimiter=bool(entries),
        fragment_word=unk_word if has_unknown else None,
        fragment_bonus=float(unk_score) if has_unknown else 0.0,
    )
    one_labelling = not entries or (
        merges
        and not has_unknown
        and all(labels[-1] == silence for labels in spellings)
        and len({word for word, _ in entries}) == len(entries)
    )
    return CTCDecoder(decoder, options, names, bool(entries), nbest, one_labelling)


def _needs_second(silence: int, labels: Sequence[int]) -> bool:
    """Whether a spelling has a silence that may follow another."""
    return labels[0] == silence or (silence in labels[:-1] and (silence,) * 2 in pairwise(labels))
