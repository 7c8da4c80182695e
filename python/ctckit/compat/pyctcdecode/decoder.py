"""pyctcdecode's decoder: its arguments and its folders."""

import functools
import logging
import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from ..._interop.arguments import integer, real
from ..._interop.arrays import Array, as_array
from ..._interop.batch import score_array
from ..._interop.record import check_version
from ..._ops.search import MAX_BEAM_WIDTH
from ..._text.decoder import Decoder
from ..._text.files import FilePath, text_in, write_whole
from ..._text.pretrained import hub_package
from ..._text.pretrained_lm import LM_FOLDER, pyctcdecode_weights
from ..._text.vocabulary import Vocabulary, strings
from ._beams import Beam, WordFrames, beams_of, search
from .alphabet import Alphabet
from .constants import (
    DEFAULT_ALPHA,
    DEFAULT_BEAM_WIDTH,
    DEFAULT_BETA,
    DEFAULT_HOTWORD_WEIGHT,
    DEFAULT_MIN_TOKEN_LOGP,
    DEFAULT_PRUNE_BEAMS,
    DEFAULT_PRUNE_LOGP,
    DEFAULT_SCORE_LM_BOUNDARY,
    DEFAULT_UNK_LOGP_OFFSET,
)
from .language_model import LanguageModel, check_is_ngram_model, load_unigram_set_from_arpa

_FORMAT_VERSION = 1
_NO_STATE = "no state"
"""It takes the place of a model's state. None would be taken back as `lm_start_state`."""

_BUILT: "weakref.WeakValueDictionary[tuple[Any, ...], Decoder]" = weakref.WeakValueDictionary()
"""What was built from a model is shared with copies, and with pickles in a forked worker."""


def _build(alphabet: Alphabet, model: LanguageModel | None) -> Decoder:
    if model is None:
        return Decoder(alphabet._vocabulary())
    build = functools.partial(
        Decoder,
        alphabet._vocabulary(),
        lm=model._kenlm_model,
        unigrams=model._unigram_set or None,
        **pyctcdecode_weights(**model.serializable_attrs),
    )
    try:
        return build()
    except ValueError as error:
        decoder = build(check_lm=False)  # Any other error comes again.
        logging.getLogger("pyctcdecode").warning("For ctckit.Decoder: %s", error)
        return decoder


def _can_spell(vocabulary: Vocabulary, word: str) -> bool:
    try:
        return bool(vocabulary.decode(vocabulary.encode(word)))
    except ValueError:
        return False


class BeamSearchDecoderCTC:
    """A beam search with pyctcdecode's interface. Threads may decode with it at the same time.

    Args:
        alphabet: The labels.
        language_model: Its weights are read at each call.

    Raises:
        ValueError: For a bad weight, or for a binary without its word list that has no unigrams.
        NotImplementedError: For a language model that is written in Python.
    """

    # transformers reads these, `model_container` and `_alphabet`, and knows this class by its name.
    _ALPHABET_SERIALIZED_FILENAME = "alphabet.json"
    _LANGUAGE_MODEL_SERIALIZED_DIRECTORY = LM_FOLDER
    _model_key = b"model"

    def __init__(self, alphabet: Alphabet, language_model: LanguageModel | None = None) -> None:
        if not isinstance(alphabet, Alphabet):
            raise TypeError(f"alphabet is a {type(alphabet).__name__}, and must be an Alphabet")
        if language_model is not None:
            check_is_ngram_model(language_model)
        self._alphabet, self._is_bpe = alphabet, alphabet.is_bpe
        self._idx2vocab = dict(enumerate(alphabet.labels))
        self.model_container = {self._model_key: language_model}
        self._built: dict[tuple[Any, ...], Decoder] = {}
        self._latest: tuple[object, Decoder] | None = None
        self._base()

    @property
    def _language_model(self) -> LanguageModel | None:
        if self._model_key not in self.model_container:
            raise ValueError("this decoder's model was freed by cleanup()")
        return self.model_container[self._model_key]

    def _base(self) -> Decoder:
        """Return the decoder that holds all that is slow to build."""
        key: tuple[Any, ...] = ()
        if (model := self._language_model) is not None:
            key = model._kenlm_model, model._unigrams, bool(model.score_boundary)
        if key not in self._built:
            shared = *key, self._alphabet._labels, self._is_bpe
            self._built[key] = _BUILT[shared] = _BUILT.get(shared) or _build(self._alphabet, model)
        return self._built[key]

    def _decoder(
        self,
        beam_width: int,
        beam_prune_logp: float,
        token_min_logp: float,
        hotwords: Iterable[str] | None,
        hotword_weight: float,
    ) -> Decoder:
        """Return a decoder for one call, which is the last call's if nothing has changed."""
        if isinstance(hotwords, str):
            raise TypeError(f"hotwords is the string {hotwords!r:.60}, and must be a list")
        if not real(beam_prune_logp, "beam_prune_logp") <= 0:
            raise ValueError(f"beam_prune_logp is {beam_prune_logp}, and must be at most 0")
        base, model = self._base(), self._language_model
        phrases = () if hotwords is None else strings(hotwords, "hotwords")
        changes = {
            "beam_width": min(integer(beam_width, "beam_width"), MAX_BEAM_WIDTH),
            "beam_threshold": -beam_prune_logp,
            "min_log_prob": min(real(token_min_logp, "token_min_logp"), 0),
            "hotword_weight": hotword_weight,
        }
        if model is not None:
            changes |= pyctcdecode_weights(**model.serializable_attrs)
            # pyctcdecode ranks a begun unknown word by the bare offset. If its end costs more, the
            # beam fills with words that put that off by running together. Past the threshold,
            # though, the full cost would drop unknown words at once.
            ahead = max(changes["unknown_penalty"], beam_prune_logp)
            changes["partial_word_penalty"] = min(model.unk_score_offset, ahead, 0)
        key, latest = (base, phrases, changes), self._latest
        if latest is None or latest[0] != key:
            words = dict.fromkeys(" ".join(phrases).split())
            spelled = [word for word in words if _can_spell(base.vocabulary, word)]
            self._latest = latest = key, base.replace(hotwords=spelled or None, **changes)
        return latest[1]

    def _item(self, logits: Any, name: str = "logits") -> Array:
        item, classes = as_array(logits, name), len(self._alphabet._labels)
        if item.ndim != 2 or item.shape[1] != classes:
            raise ValueError(
                f"{name} has the shape {item.shape}, and must be [T,{classes}]: a row for each "
                "frame, and a column for each label of the alphabet, the blank included"
            )
        return score_array(item.astype(float) if item.dtype.kind in "biu" else item)

    def decode_beams(
        self,
        logits: Any,
        beam_width: int = DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = DEFAULT_PRUNE_LOGP,
        token_min_logp: float = DEFAULT_MIN_TOKEN_LOGP,
        prune_history: bool = DEFAULT_PRUNE_BEAMS,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = DEFAULT_HOTWORD_WEIGHT,
        lm_start_state: Any = None,
    ) -> list[tuple[str, Any, list[WordFrames], float, float]]:
        """Return the best texts, each once and the best first. There is always one.

        Args:
            logits: [T,C] logits or log-probabilities, or probabilities if the rows add up to 1.
            beam_width: The most prefixes that are kept.
            beam_prune_logp: A prefix is dropped if its score less the best one's is below this.
            token_min_logp: A less likely class is skipped on that frame, unless it is the best.
            prune_history: Ignored.
            hotwords: Words or phrases. A word that the labels cannot spell is skipped.
            hotword_weight: What each of their words earns, in nats.
            lm_start_state: Not offered.

        Returns:
            Tuples of the text, a stand-in for the model's state, the words, the acoustic score and
            the total score. A word is `(text, (first frame, frame after the last))`.

        Raises:
            ValueError, TypeError: For a bad argument or weight, or a NaN among the scores.
            NotImplementedError: For a `lm_start_state` other than None.
        """
        if lm_start_state is not None:
            raise NotImplementedError("lm_start_state is not offered: Decoder.stream keeps context")
        item = self._item(logits)
        decoder = self._decoder(
            beam_width, beam_prune_logp, token_min_logp, hotwords, hotword_weight
        )
        state = None if decoder.lm is None else _NO_STATE
        beams = beams_of(decoder, search(decoder, [item])[0])
        return [(text, state, words, acoustic, total) for text, words, acoustic, total in beams]

    def decode(
        self,
        logits: Any,
        beam_width: int = DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = DEFAULT_PRUNE_LOGP,
        token_min_logp: float = DEFAULT_MIN_TOKEN_LOGP,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = DEFAULT_HOTWORD_WEIGHT,
        lm_start_state: Any = None,
    ) -> str:
        """Return the first text of `decode_beams`, which has the same arguments and errors."""
        limits = beam_width, beam_prune_logp, token_min_logp
        beams = self.decode_beams(logits, *limits, False, hotwords, hotword_weight, lm_start_state)
        return beams[0][0]

    def decode_beams_batch(
        self,
        pool: object,
        logits_list: Iterable[Any],
        beam_width: int = DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = DEFAULT_PRUNE_LOGP,
        token_min_logp: float = DEFAULT_MIN_TOKEN_LOGP,
        prune_history: bool = DEFAULT_PRUNE_BEAMS,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = DEFAULT_HOTWORD_WEIGHT,
    ) -> list[list[Beam]]:
        """Return what `decode_beams` does for each item, but without the state in the tuples.

        Args:
            pool: Ignored. The items are searched on ctckit's own threads.
            logits_list: [T,C] items, of any lengths. The other arguments, and the errors, are
                those of `decode_beams`.
        """
        items = [self._item(it, f"logits_list: item {i}") for i, it in enumerate(logits_list)]
        decoder = self._decoder(
            beam_width, beam_prune_logp, token_min_logp, hotwords, hotword_weight
        )
        return [beams_of(decoder, found) for found in search(decoder, items)]

    def decode_batch(
        self,
        pool: object,
        logits_list: Iterable[Any],
        beam_width: int = DEFAULT_BEAM_WIDTH,
        beam_prune_logp: float = DEFAULT_PRUNE_LOGP,
        token_min_logp: float = DEFAULT_MIN_TOKEN_LOGP,
        hotwords: Iterable[str] | None = None,
        hotword_weight: float = DEFAULT_HOTWORD_WEIGHT,
    ) -> list[str]:
        """Return each item's first text of `decode_beams_batch`, with its arguments and errors."""
        limits = beam_width, beam_prune_logp, token_min_logp
        found = self.decode_beams_batch(pool, logits_list, *limits, False, hotwords, hotword_weight)
        return [beams[0][0] for beams in found]

    def reset_params(
        self,
        alpha: float | None = None,
        beta: float | None = None,
        unk_score_offset: float | None = None,
        lm_score_boundary: bool | None = None,
    ) -> None:
        """Change the language model's weights for all later calls. None keeps a value.

        Raises:
            ValueError: If a weight is no float, or `lm_score_boundary` no bool.
        """
        if (model := self._language_model) is not None:
            model.reset_params(
                alpha=alpha,
                beta=beta,
                unk_score_offset=unk_score_offset,
                score_boundary=lm_score_boundary,
            )

    def cleanup(self) -> None:
        """Let go of the language model now. The decoder cannot be used afterwards."""
        self.model_container, self._built, self._latest = {}, {}, None

    @classmethod
    def clear_class_models(cls) -> None:
        """Do nothing: the class holds no models, as each is freed with its last decoder."""

    def save_to_dir(self, filepath: FilePath) -> None:
        """Write `alphabet.json` into a folder, and `language_model/` if there is a model.

        Raises:
            FileExistsError: If the folder has a `language_model/` already.
            OSError, ValueError: As `LanguageModel.save_to_dir` does. Nothing is written then.
        """
        folder, model = Path(filepath), self._language_model
        if (folder / LM_FOLDER).exists():
            raise FileExistsError(f"{folder / LM_FOLDER} exists: remove it, or save elsewhere")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ctckit-", dir=folder) as hidden:
            if model is not None:
                (draft := Path(hidden, LM_FOLDER)).mkdir()
                model.save_to_dir(draft)
            alphabet = self._alphabet.dumps().encode()
            write_whole(folder / self._ALPHABET_SERIALIZED_FILENAME, alphabet)
            if model is not None:
                draft.rename(folder / LM_FOLDER)

    @classmethod
    def load_from_dir(cls, filepath: FilePath, unigram_encoding: str | None = None) -> Self:
        """Read a folder that `save_to_dir` wrote, here or in pyctcdecode.

        Args:
            filepath: The folder.
            unigram_encoding: That of `language_model/unigrams.txt`. By default, UTF-8.

        Raises:
            ValueError: If it has no `alphabet.json`, if it has other files but no
                `language_model/`, or if a file cannot be understood.
            OSError: If a file cannot be read.
        """
        names = sorted(name for name in os.listdir(filepath) if not name.startswith((".", "__")))
        path = Path(filepath, cls._ALPHABET_SERIALIZED_FILENAME)
        for needed in (path.name, LM_FOLDER) if len(names) > 1 else (path.name,):
            if needed not in names:
                raise ValueError(f"{filepath} lacks {needed}, and holds {names!s:.300}")
        text = text_in(path.read_bytes(), path)
        try:
            alphabet = Alphabet.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}: {error}") from None
        if LM_FOLDER not in names:
            return cls(alphabet)
        return cls(alphabet, LanguageModel.load_from_dir(path.parent / LM_FOLDER, unigram_encoding))

    @classmethod
    def load_from_hf_hub(
        cls, model_id: str, cache_dir: FilePath | None = None, **kwargs: Any
    ) -> Self:
        """Fetch a model's `alphabet.json` and `language_model/`, and call `load_from_dir`.

        Args:
            model_id, cache_dir, kwargs: For `huggingface_hub.snapshot_download`, whose errors it
                raises. The weights' names are left out: transformers passes them on to here.

        Raises:
            ModuleNotFoundError: Without the package huggingface_hub.
        """
        encoding = kwargs.pop("unigram_encoding", None)
        for name in ("alpha", "beta", "unk_score_offset", "score_boundary"):
            kwargs.pop(name, None)
        kwargs.setdefault("allow_patterns", [cls._ALPHABET_SERIALIZED_FILENAME, f"{LM_FOLDER}/*"])
        folder = hub_package(model_id).snapshot_download(model_id, cache_dir=cache_dir, **kwargs)
        return cls.load_from_dir(folder, encoding)

    def __getstate__(self) -> dict[str, Any]:
        fields: dict[str, Any] = vars(self) | {"_built": {}, "_latest": None}
        return {"version": _FORMAT_VERSION, "fields": fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), _FORMAT_VERSION, "This BeamSearchDecoderCTC")
        vars(self).update(state["fields"])


def build_ctcdecoder(
    labels: Iterable[str],
    kenlm_model_path: FilePath | None = None,
    unigrams: Iterable[str] | None = None,
    alpha: float = DEFAULT_ALPHA,
    beta: float = DEFAULT_BETA,
    unk_score_offset: float = DEFAULT_UNK_LOGP_OFFSET,
    lm_score_boundary: bool = DEFAULT_SCORE_LM_BOUNDARY,
) -> BeamSearchDecoderCTC:
    """Make a decoder.

    Args:
        labels: As for `Alphabet.build_alphabet`.
        kenlm_model_path: An ARPA file or a KenLM binary, or None for no language model.
        unigrams: The only words that count as known. By default those are all of the model's, or
            if the path ends in `.arpa`, those that carry a back-off there.
        alpha, beta, unk_score_offset, lm_score_boundary: The weights of `LanguageModel`.

    Raises:
        ValueError, TypeError, OSError: As the three classes do.
    """
    alphabet = Alphabet.build_alphabet(labels)
    if kenlm_model_path is None:
        return BeamSearchDecoderCTC(alphabet)
    if unigrams is None and os.fsdecode(kenlm_model_path).lower().endswith(".arpa"):
        unigrams = load_unigram_set_from_arpa(kenlm_model_path)
    weights = alpha, beta, unk_score_offset, lm_score_boundary
    return BeamSearchDecoderCTC(alphabet, LanguageModel(kenlm_model_path, unigrams, *weights))
