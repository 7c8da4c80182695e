"""From scores to words."""

import contextlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NoReturn

import numpy as np

from .. import _core
from .._interop.arguments import Kind, real
from .._interop.arrays import Array, describe, integers
from .._interop.batch import score_array
from .._interop.record import check_version
from .._ops.search import BeamStream, Hypothesis, _path_count, _search, search_options
from .._pickles import Public
from .files import FilePath, read_lines
from .ngram import NgramModel
from .transcript import Transcript, timed_words
from .vocabulary import Vocabulary, label_ranges, strings

_FORMAT_VERSION = 1
_LM_UNITS = ("word", "token")
"""In the order of `ctck_lm_unit`."""
_TOP_PATHS = 10
_PADDING = -100
_FRAMES_TO_JUDGE_THE_BLANK = 100
_MOST_PADDED = 4
"""The size of a list's items once they are stacked, over their own."""


def unpadded_length(item: Array) -> int:
    """Return the frames of [T,C] scores, less those at the end that Hugging Face pads with."""
    if not item.size or item[-1, 0] != _PADDING:
        return len(item)
    return int(np.flatnonzero((item != _PADDING).any(axis=1)).max(initial=-1)) + 1


def _lexicon_text(lexicon: FilePath | Iterable[str]) -> str:
    if isinstance(lexicon, str | os.PathLike):
        return "\n".join(read_lines(lexicon))
    if isinstance(lexicon, Mapping):
        raise TypeError("lexicon is a dict, and must be a list of words, or a file with spellings")
    words = strings(lexicon, "lexicon")
    for position, word in enumerate(words):
        if len(word.split()) > 1:
            raise ValueError(f"lexicon: position {position} is {word!r}, and must be one word")
    return "\n".join(words)


def _weighed(hotwords: Iterable[str] | Mapping[str, float], weight: float) -> dict[str, float]:
    if isinstance(hotwords, str):
        raise TypeError(f"hotwords is the string {hotwords!r}, and must be a list of phrases")
    phrases = strings(hotwords, "hotwords")
    if isinstance(hotwords, Mapping):
        return {phrase: real(hotwords[phrase], f"hotwords[{phrase!r}]") for phrase in phrases}
    return dict.fromkeys(phrases, weight)


def _lengths(items: Sequence[Array], given: Any) -> list[int]:
    if given is None:
        return [unpadded_length(item) for item in items]
    lengths = np.atleast_1d(integers(given, "input_lengths"))
    if lengths.shape != (len(items),):
        raise ValueError(f"input_lengths has the shape {lengths.shape} for {len(items)} items")
    for number, (item, length) in enumerate(zip(items, lengths, strict=True)):
        if length > len(item):
            raise ValueError(
                f"input_lengths: item {number} has the length {length}, past its {len(item)} frames"
            )
    return list(lengths.tolist())


def _stacked(items: list[Array]) -> Array:
    types = {item.dtype for item in items}
    dtype = (
        types.pop() if len(types) == 1 else np.result_type(*(f"f{t.itemsize}" for t in types), "f")
    )
    batch = np.empty((len(items), max(map(len, items)), items[0].shape[1]), dtype)
    for row, item in zip(batch, items, strict=True):
        row[: len(item)] = item
    return batch


def _batches(items: list[Array]) -> Iterator[tuple[Sequence[int], Array]]:
    """Yield items' numbers and their [B,T,C]. One long item is not to pad many short ones."""
    for number, item in enumerate(items):
        if item.shape[1] != (classes := items[0].shape[1]):
            raise ValueError(
                f"scores: item {number} has {item.shape[1]} classes, and item 0 {classes}"
            )
    groups: list[list[int]] = []
    longest = total = 0
    for number in sorted(range(len(items)), key=lambda number: -len(items[number])):
        total += (frames := len(items[number]))
        if not groups or (len(groups[-1]) + 1) * longest > _MOST_PADDED * total:
            groups.append([])
            longest = total = frames
        groups[-1].append(number)
    for numbers in map(sorted, groups):
        yield numbers, _stacked([items[number] for number in numbers])


@contextlib.contextmanager
def _numbered_as(numbers: Sequence[int]) -> Iterator[None]:
    """Make an error name an item by its number in the caller's list."""
    try:
        yield
    except ValueError as error:
        message = re.sub(r"(?<=item )\d+", lambda it: str(numbers[int(it[0])]), str(error))
        raise ValueError(message) from None


class Decoder(Public):
    """A beam search that gives text and word times. It never changes, so threads may share it.

    In nats, score = acoustic + `lm_weight` * lm + `word_bonus` * words + `unknown_penalty` *
    (characters in words that the model lacks) + hotword weights. Without a language model, it is
    acoustic + hotword weights.

    Args:
        vocabulary: The model's `Vocabulary`.
        lm: An `NgramModel`, or the path of an ARPA file.
        lm_unit: "word", or "token" for a model over characters, pieces or phones.
        lexicon: The only words allowed, or a file whose lines each start with one. Tokens after a
            word spell it.
        hotwords: Phrases that earn `hotword_weight` for each whole match, or a dict of phrase to
            weight.
        beam_width, beam_threshold, kind, merge_repeats: As in `beam_search`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        lm: NgramModel | FilePath | None = None,
        lm_unit: Literal["word", "token"] = "word",
        lm_weight: float = 0.4,
        word_bonus: float = 1.0,
        unknown_penalty: float = -0.75,
        lexicon: FilePath | Iterable[str] | None = None,
        hotwords: Iterable[str] | Mapping[str, float] | None = None,
        hotword_weight: float = 10.0,
        beam_width: int = 100,
        beam_threshold: float = 12.0,
        kind: Kind = "logits",
        merge_repeats: bool = True,
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise TypeError(
                f"vocabulary is a {type(vocabulary).__name__}, and must be a ctckit.Vocabulary"
            )
        if not isinstance(lm, NgramModel | str | os.PathLike | None):
            raise TypeError(f"lm is a {type(lm).__name__}, and must be an NgramModel or a path")
        if lm_unit not in _LM_UNITS:
            raise ValueError(f"lm_unit is {lm_unit!r}, and must be 'word' or 'token'")
        options = search_options(
            kind=kind,
            merge_repeats=merge_repeats,
            beam_width=beam_width,
            beam_threshold=beam_threshold,
        )
        weight = real(hotword_weight, "hotword_weight")
        self._build(
            {
                "vocabulary": vocabulary,
                "lm_unit": lm_unit,
                "lm_weight": real(lm_weight, "lm_weight"),
                "word_bonus": real(word_bonus, "word_bonus"),
                "unknown_penalty": real(unknown_penalty, "unknown_penalty"),
                "hotwords": {} if hotwords is None else _weighed(hotwords, weight),
                "lexicon": None if lexicon is None else _lexicon_text(lexicon),
                "beam_width": options["beam_width"],
                "beam_threshold": options["beam_threshold"],
                "kind": kind,
                "merge_repeats": bool(merge_repeats),
                "lm": lm if isinstance(lm, NgramModel | None) else NgramModel(lm),
            }
        )

    def _build(self, fields: dict[str, Any]) -> None:
        self._fields = fields  # They also keep the vocabulary and the model alive for C.
        self._vocabulary: Vocabulary = fields["vocabulary"]
        beam = {
            name: fields[name] for name in ("kind", "merge_repeats", "beam_width", "beam_threshold")
        }
        options = search_options(blank=self._vocabulary.blank, timestamps=True, **beam)
        _core.stream_create(options, len(self._vocabulary))  # Refuses bad options now.
        lexicon = None if fields["lexicon"] is None else fields["lexicon"].encode()
        self._handle = _core.decoder_create(
            self._vocabulary._handle,
            {
                "lm": None if fields["lm"] is None else fields["lm"]._handle,
                "lm_unit": _LM_UNITS.index(fields["lm_unit"]),
                **{name: fields[name] for name in ("lm_weight", "word_bonus", "unknown_penalty")},
                "lexicon": lexicon,
                "lexicon_bytes": len(lexicon or b""),
            },
            tuple(fields["hotwords"]),
            (describe(np.array(list(fields["hotwords"].values()), np.float64)),),
        )
        self._options: _core.Fields = options | {"scorer": _core.decoder_scorer(self._handle)}

    @property
    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def decode(self, scores: Any) -> Transcript:
        """Return the best transcript of [T,C] scores.

        If no hypothesis survives, its text is empty and its score -inf.
        """
        item = self._vocabulary._one_item(scores)
        (found,) = _search(item, None, False, self._options, 1, 1)
        self._vocabulary._warn_if_blank_is_wrong(item, stacklevel=2)
        return self._best(found)

    def decode_beams(self, scores: Any, top_paths: int = _TOP_PATHS) -> list[Transcript]:
        """Return the best labellings of [T,C] scores, best first. Several may have one text."""
        width = self._options["beam_width"]
        # A narrow beam does not make the default an error.
        paths = _path_count(min(top_paths, width) if top_paths == _TOP_PATHS else top_paths, width)
        item = self._vocabulary._one_item(scores)
        (found,) = _search(item, None, False, self._options, paths, 1)
        self._vocabulary._warn_if_blank_is_wrong(item, stacklevel=2)
        read = [self._transcribe(hypothesis, ended=True) for hypothesis in found]
        return [transcript for transcript, cut_short in read if cut_short == read[0][1]]

    def decode_batch(
        self, scores: Any, input_lengths: Any = None, *, threads: int | None = None
    ) -> list[Transcript]:
        """Return the best transcript of each item of [B,T,C] scores, or of a list of [T,C].

        Without lengths, frames at an item's end that are all -100 are dropped.
        """
        items: Any
        batches: Iterable[tuple[Sequence[int], Array]]
        if isinstance(scores, list | tuple):
            items = [
                self._vocabulary._one_item(x, f"scores: item {i}") for i, x in enumerate(scores)
            ]
            batches = _batches(items)
        else:
            items = score_array(scores)
            if items.ndim != 3:
                raise ValueError(f"scores has the shape {items.shape}, and must be [B,T,C]")
            self._vocabulary._check_classes(items.shape[2])
            batches = [(range(len(items)), items)]
        lengths = _lengths(items, input_lengths)
        found: dict[int, list[Hypothesis]] = {}
        for numbers, batch in batches:
            own = np.array([lengths[number] for number in numbers], np.int64)
            with _numbered_as(numbers):
                beams = _search(batch, own, False, self._options, 1, threads)
            found.update(zip(numbers, beams, strict=True))
        wins = np.zeros(len(self._vocabulary), np.int64)
        for item, length in zip(items, lengths, strict=True):
            wins += self._vocabulary._count_wins(item[:length])
        self._vocabulary._warn_about_wins(wins, stacklevel=2)
        return [self._best(found[number]) for number in range(len(items))]

    def stream(self) -> "DecoderStream":
        """Start a search that takes its frames in pieces."""
        return DecoderStream(self)

    def _best(self, found: list[Hypothesis], ended: bool = True) -> Transcript:
        if found:
            return self._transcribe(found[0], ended)[0]
        nothing = np.empty(0, np.int32), np.empty((0, 2), np.int64), np.empty(0)
        return Transcript("", *nothing, [], -math.inf, -math.inf, 0.0)

    def _transcribe(self, hypothesis: Hypothesis, ended: bool) -> tuple[Transcript, bool]:
        """Also tell whether it stops inside a lexicon's word."""
        labels, spans, confidences = hypothesis.labels, hypothesis.spans, hypothesis.confidences
        assert spans is not None
        assert confidences is not None
        text, texts, ranges, scores, cut_short = _core.decoder_transcribe(
            self._handle, (describe(labels),), hypothesis.score, ended
        )
        words = timed_words(texts, label_ranges(ranges), spans, confidences)
        return Transcript(text, labels, spans, confidences, words, *scores), bool(cut_short)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, "fields": self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This Decoder")
        self._build(state["fields"])


class DecoderStream(Public):
    """A decoder's search that takes frames in pieces, with one result however they are cut.

    It is for one thread at a time, and cannot be pickled.
    """

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._beam = self._open(len(decoder.vocabulary))
        self._started = False
        self._wins: Array | None = np.zeros(len(decoder.vocabulary), np.int64)

    def _open(self, classes: int) -> BeamStream:
        beam = BeamStream.__new__(BeamStream)
        beam._open(self._decoder._options, classes)
        return beam

    def push(self, frames: Any) -> None:
        """Take more frames, [T,C]. If they are refused, nothing changes."""
        vocabulary = self._decoder.vocabulary
        item = vocabulary._one_item(frames, "frames")
        # Scores may omit the last classes, and the first frames tell whether they do.
        if not self._started and item.shape[1] != len(vocabulary):
            beam = self._open(item.shape[1])
            beam.push(item)
            self._beam = beam
        else:
            self._beam.push(item)
        self._started = True
        if self._wins is not None:
            self._wins += vocabulary._count_wins(item)
            if self._wins.sum() >= _FRAMES_TO_JUDGE_THE_BLANK:
                self._judge_the_blank()

    def best(self) -> Transcript:
        """Return the best transcript so far, scored as if the utterance ended here."""
        return self._decoder._best(self._beam.best(), ended=False)

    def finish(self) -> Transcript:
        """Return the best transcript, and start the next utterance. Frame numbers keep counting."""
        self._judge_the_blank()
        return self._decoder._best(self._beam.finish())

    def _judge_the_blank(self) -> None:
        if self._wins is not None and self._wins.any():
            wins, self._wins = self._wins, None
            self._decoder.vocabulary._warn_about_wins(wins, stacklevel=3)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a decoder's stream cannot be pickled or copied")
