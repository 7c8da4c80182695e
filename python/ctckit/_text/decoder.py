"""From scores to words."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Generic, Never, Self, TypeVar, cast, overload

import numpy as np

from .. import _core
from .._interop.arguments import Kind, at_least_one, count_or_default, kind_code
from .._interop.arrays import Array, describe
from .._interop.batch import length_array, score_array, warn_if_probabilities
from .._interop.record import check_version
from .._pickles import Public
from .batches import batches_of, lengths_of, numbered_as
from .decoder_arguments import (
    Arguments,
    Confidence,
    Hotwords,
    LmUnit,
    UnknownUnit,
    checked,
    create,
    derive,
    report_skipped_entries,
    report_skipped_extra_words,
    search_of,
    shown,
)
from .files import FilePath
from .ngram import NgramModel
from .pretrained import model_folder
from .pretrained_lm import LM_FOLDER, with_folders_lm
from .stream import DecoderStream
from .transcript import Transcript, transcript_from
from .vocabulary import Vocabulary

_FORMAT_VERSION = 2
"""Version 1 lacks the arguments from `unigrams` on."""
_T = TypeVar("_T")


class _Argument(Generic[_T]):
    """One of a decoder's arguments, as a read-only attribute."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, decoder: "Decoder | None", owner: type | None = None) -> _T:
        if decoder is None or self._name in vars(decoder):
            return cast(_T, self if decoder is None else vars(decoder)[self._name])
        return cast(_T, shown(decoder._arguments, self._name, decoder._handle))

    def __set__(self, decoder: "Decoder", value: Never) -> None:
        if type(decoder) is Decoder:
            raise AttributeError(f"a Decoder never changes: use replace({self._name}=...)")
        vars(decoder)[self._name] = value  # A subclass may have an attribute of its own so named.


class Decoder(Public):
    """A beam search that gives text and word times. It never changes, so threads may share it.

    In nats, score = acoustic + `lm_weight` * lm + `word_bonus` * words + `unknown_penalty` *
    (characters in words that the model lacks) + hotword weights. Without a language model, it is
    acoustic + hotword weights.

    Each argument is also a read-only attribute, and `replace` changes them cheaply.

    Args:
        vocabulary: The model's `Vocabulary`.
        lm: An `NgramModel`, or the path of its file.
        lm_unit: "word"; "token" for a model over characters, pieces or phones; or "nemo" for one
            over pieces that writes class i as the character i + 100.
        lm_weight, word_bonus, unknown_penalty: As above. Each is at most 1e6 in size.
        lexicon: The only words allowed, or a file whose lines each start with one. Tokens after a
            word spell it. Entries that cannot be used are skipped, with a warning.
        hotwords: Phrases that earn `hotword_weight` for each whole match, a dict of phrase to
            weight, or a file of a phrase a line, which may end in a weight such as ` :3.5`.
        beam_width, beam_threshold, kind, merge_repeats: As in `beam_search`.
        unigrams: The only words that count as known to the model, or a file of them. A KenLM binary
            without its word list needs them or a lexicon.
        check_lm: False takes a model that seems not to fit the vocabulary.
        unknown_unit: "word" charges an unknown word as pyctcdecode does: `unknown_penalty` once,
            and the model's own score, even where that is below log10 -7.
        sentence_boundaries: False shows the model neither `<s>` nor `</s>`.
        min_log_prob: A class that is less likely on a frame counts as impossible there, unless it
            is the best. It is pyctcdecode's `token_min_logp`. With a lexicon it has no effect.
        blank_penalty: Nats that are taken from the blank on every frame, as a part of the acoustic
            score. It counters a model that leaves out labels. Confidences do not have it.
        extra_words: Names and terms that the model lacks, or a file of them. They pay no
            `unknown_penalty`, and a lexicon allows them. Unlike hotwords they earn nothing. Those
            that cannot be spelled are skipped, with a warning.
        partial_word_penalty: Below 0, it ranks a begun word that starts no known one, as
            pyctcdecode's `unk_score_offset` does, in place of the look-ahead. No score has it.
        confidence: With "labels", a word's is the mean of its labels'. With "beam" it is that times
            the share of the beam that has the word there, which spots wrong words better.

    Raises:
        ValueError: For a bad value, a broken file, a hotword that cannot be spelled, or a model or
            a lexicon that does not fit the vocabulary.
        TypeError: For an argument of the wrong type.
        OSError: If a file cannot be read.
    """

    vocabulary = _Argument[Vocabulary]()
    lm = _Argument[NgramModel | None]()
    lm_unit = _Argument[LmUnit]()
    lm_weight = _Argument[float]()
    word_bonus = _Argument[float]()
    unknown_penalty = _Argument[float]()
    lexicon = _Argument[str | list[str] | None]()
    hotwords = _Argument[list[str] | dict[str, float] | None]()
    hotword_weight = _Argument[float]()
    beam_width = _Argument[int]()
    beam_threshold = _Argument[float]()
    kind = _Argument[Kind]()
    merge_repeats = _Argument[bool]()
    unigrams = _Argument[str | list[str] | None]()
    check_lm = _Argument[bool]()
    unknown_unit = _Argument[UnknownUnit]()
    sentence_boundaries = _Argument[bool]()
    min_log_prob = _Argument[float]()
    blank_penalty = _Argument[float]()
    extra_words = _Argument[str | list[str] | None]()
    partial_word_penalty = _Argument[float]()
    confidence = _Argument[Confidence]()

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        lm: NgramModel | FilePath | None = None,
        lm_unit: LmUnit = "word",
        lm_weight: float = 0.4,
        word_bonus: float = 1.0,
        unknown_penalty: float = -0.75,
        lexicon: FilePath | Iterable[str] | None = None,
        hotwords: Hotwords | None = None,
        hotword_weight: float = 10.0,
        beam_width: int = 100,
        beam_threshold: float = 12.0,
        kind: Kind = "logits",
        merge_repeats: bool = True,
        unigrams: FilePath | Iterable[str] | None = None,
        check_lm: bool = True,
        unknown_unit: UnknownUnit = "character",
        sentence_boundaries: bool = True,
        min_log_prob: float = -math.inf,
        blank_penalty: float = 0.0,
        extra_words: FilePath | Iterable[str] | None = None,
        partial_word_penalty: float = 0.0,
        confidence: Confidence = "labels",
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self"}
        self._build(checked(given))
        report_skipped_entries(self._arguments, self._handle)
        report_skipped_extra_words(self._arguments, self._handle)

    @classmethod
    def from_pretrained(
        cls, name_or_folder: FilePath, *, language: str | None = None, **arguments: Any
    ) -> Self:
        """Make the decoder of a Hugging Face model, with its `language_model/` if it has one.

        That folder's weights are converted, so that they mean what they do in pyctcdecode.

        Args:
            name_or_folder, language: As in `Vocabulary.from_pretrained`.
            arguments: Any of `Decoder`'s, which override the folder's. With `lm`, even None, the
                folder's model, unigrams and weights are all left out.

        Raises:
            ValueError: If the files cannot be understood. Otherwise it raises what
                `Vocabulary.from_pretrained` and `Decoder` do.
        """
        folder = model_folder(name_or_folder, () if "lm" in arguments else [f"{LM_FOLDER}/*"])
        vocabulary = Vocabulary.from_pretrained(folder, language=language)
        return cls(vocabulary, **with_folders_lm(folder, arguments))

    def _build(self, arguments: Arguments, base: "Decoder | None" = None) -> None:
        self._arguments = arguments  # They also keep the vocabulary and the model alive for C.
        self._vocabulary: Vocabulary = arguments["vocabulary"]
        options = search_of(arguments)
        self._handle: object = (
            create(arguments) if base is None else derive(arguments, base._arguments, base._handle)
        )
        self._options = options | {"scorer": _core.decoder_scorer(self._handle)}

    def replace(self, **changes: Any) -> Self:
        """Return a decoder with some other arguments, and leave this one as it is.

        The two share what was built from the model and the lexicon, unless one of those changes.
        So new weights cost only a pass over the vocabulary, and new hotwords their own size too.

        Args:
            changes: Any arguments of `Decoder` but the vocabulary.

        Raises:
            TypeError: For another name. Otherwise it raises what `Decoder` does.
        """
        if unknown := sorted(changes.keys() - _DEFAULTS.keys()):
            raise TypeError(f"replace cannot change {unknown[0]!r}, but {', '.join(_DEFAULTS)}")
        made = type(self).__new__(type(self))
        vars(made).update(vars(self))
        made._build(self._arguments | checked(changes), self)
        if "lexicon" in changes:
            report_skipped_entries(made._arguments, made._handle)
        if "extra_words" in changes:
            report_skipped_extra_words(made._arguments, made._handle)
        return made

    def decode(self, scores: Any) -> Transcript:
        """Return the best transcript of [T,C] scores.

        Trailing frames that are all -100 are Hugging Face's padding, and are dropped. If no
        hypothesis survives, its text is empty and its score -inf.

        Raises:
            ValueError: If C is not the vocabulary's size, or a frame holds a bad number.
        """
        item = self._vocabulary._unpadded_item(scores)
        (found,) = self._search(item[None], None, 1, 1)
        self._vocabulary._warn_if_blank_is_wrong(item, stacklevel=2)
        return _best(found)

    def decode_beams(self, scores: Any, top_paths: int = 10) -> list[Transcript]:
        """Return up to `top_paths` labellings of [T,C] scores, best first.

        There are no more than the beam holds, and several may have one text.

        Raises:
            ValueError: As `decode` does, or if `top_paths` is below 1.
        """
        item = self._vocabulary._unpadded_item(scores)
        (found,) = self._search(item[None], None, self._path_count(top_paths), 1)
        self._vocabulary._warn_if_blank_is_wrong(item, stacklevel=2)
        return found

    @overload
    def decode_batch(
        self,
        scores: Any,
        input_lengths: Any = None,
        *,
        top_paths: None = None,
        threads: int | None = None,
    ) -> list[Transcript]: ...
    @overload
    def decode_batch(
        self, scores: Any, input_lengths: Any = None, *, top_paths: int, threads: int | None = None
    ) -> list[list[Transcript]]: ...
    def decode_batch(
        self,
        scores: Any,
        input_lengths: Any = None,
        *,
        top_paths: int | None = None,
        threads: int | None = None,
    ) -> list[Transcript] | list[list[Transcript]]:
        """Decode several items, on threads.

        Args:
            scores: [B,T,C], or a list of [T,C].
            input_lengths: [B]. Without it, frames at an item's end that are all -100 are dropped.
            top_paths: Give each item a list, as `decode_beams` does, and not one transcript.
            threads: The most to use. By default, as in `info()`.

        Raises:
            ValueError: As `decode_beams` does, or for a bad length. The message names the item.
        """
        paths = 1 if top_paths is None else self._path_count(top_paths)
        items: Any
        batches: Iterable[tuple[Sequence[int], Array]]
        if isinstance(scores, list | tuple):
            items = [
                self._vocabulary._one_item(x, f"scores: item {i}") for i, x in enumerate(scores)
            ]
            batches = batches_of(items)
        else:
            items = score_array(scores)
            if items.ndim != 3:
                raise ValueError(f"scores has the shape {items.shape}, and must be [B,T,C]")
            self._vocabulary._check_classes(items.shape[2])
            batches = [(range(len(items)), items)]
        lengths = lengths_of(items, input_lengths)
        found: dict[int, list[Transcript]] = {}
        for numbers, batch in batches:
            own = np.array([lengths[number] for number in numbers], np.int64)
            with numbered_as(numbers):
                beams = self._search(batch, own, paths, threads)
            found.update(zip(numbers, beams, strict=True))
        wins = np.zeros(len(self._vocabulary), np.int64)
        for item, length in zip(items, lengths, strict=True):
            wins += self._vocabulary._count_wins(item[:length])
        self._vocabulary._warn_about_wins(wins, stacklevel=2)
        ordered = [found[number] for number in range(len(items))]
        return list(map(_best, ordered)) if top_paths is None else ordered

    def stream(self, max_delay: int | None = None) -> DecoderStream:
        """Start a search that takes its frames in pieces.

        Args:
            max_delay: In frames. At a `commit`, a word of the best hypothesis that ended longer
                ago is final, and the hypotheses that lack it are dropped. Without it, the words are
                those of `decode`, but one may stay open for minutes.

        Raises:
            ValueError, TypeError: If `max_delay` is negative, or no integer.
        """
        return DecoderStream(self, max_delay)

    def _path_count(self, top_paths: int) -> int:
        return min(at_least_one(top_paths, "top_paths"), int(self._arguments["beam_width"]))

    def _search(
        self,
        batch: Array,
        input_lengths: Array | None,
        paths: int,
        threads: int | None,
        options: "_core.Fields | None" = None,
    ) -> list[list[Transcript]]:
        options = options or self._options
        lengths = length_array(input_lengths, "input_lengths")
        workers = count_or_default(threads, "threads")
        found = _core.decode(self._handle, (describe(batch), lengths), options, paths, workers)
        if options["kind"] == kind_code("logits"):
            warn_if_probabilities(batch, lengths, stacklevel=3)
        return [[transcript_from(it, self._vocabulary._tokens) for it in item] for item in found]

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _FORMAT_VERSION, "fields": self._arguments}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This Decoder")
        self._build(_DEFAULTS | state["fields"])


_DEFAULTS: Arguments = Decoder.__init__.__kwdefaults__ or {}


def _best(found: list[Transcript]) -> Transcript:
    if found:
        return found[0]
    nothing = np.empty(0, np.int32), np.empty((0, 2), np.int64), np.empty(0)
    return Transcript("", *nothing, [], -math.inf, -math.inf, 0.0)
