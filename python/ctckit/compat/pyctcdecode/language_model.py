"""An n-gram model with its known words and its weights."""

import itertools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from ..._text.files import FilePath
from ..._text.pretrained_lm import UNIGRAMS_FILE, WEIGHTS_FILE, model_file, saved_weights
from ._kenlm import Model
from .constants import (
    DEFAULT_ALPHA,
    DEFAULT_BETA,
    DEFAULT_SCORE_LM_BOUNDARY,
    DEFAULT_UNK_LOGP_OFFSET,
)

_WEIGHT_TYPES = {"alpha": float, "beta": float, "unk_score_offset": float, "score_boundary": bool}
_CLASSES_NOT_OFFERED = ("AbstractLanguageModel", "HotwordScorer", "MultiLanguageModel")
_METHODS_NOT_OFFERED = ("get_start_state", "score", "score_partial_token")
_NO_PYTHON_MODELS = "ctckit's search is in C, and asks one n-gram model, from a file"


def load_unigram_set_from_arpa(arpa_path: FilePath) -> set[str]:
    """Return those 1-grams of a plain ARPA file that carry a back-off.

    Raises:
        OSError: If the file cannot be read.
    """
    with open(arpa_path, encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = (line.strip(" \t\n") for line in file)
        "\\1-grams:" in lines  # noqa: B015 (This reads up to it.)
        section = itertools.takewhile(lambda line: not line.startswith("\\"), lines)
        return {row[1] for row in map(re.compile("[ \t]+").split, section) if len(row) == 3}


class LanguageModel:
    """An n-gram model for a `BeamSearchDecoderCTC`. The weights are attributes, which may be set.

    In nats, a word adds `alpha` * ln 10 * (log10 P + `unk_score_offset` if unknown) + `beta`.

    Args:
        kenlm_model: A `kenlm.Model`, whose file is read again, or any path that `NgramModel` takes.
        unigrams: The only words that count as known. If the model has none of them, all of its own.
        alpha, beta, unk_score_offset: As above.
        score_boundary: Whether the model sees `<s>` and `</s>`.

    Raises:
        OSError, ValueError: As `NgramModel` does.
        TypeError: For an argument of the wrong type.
    """

    def __init__(
        self,
        kenlm_model: Any,
        unigrams: Iterable[str] | None = None,
        alpha: float = DEFAULT_ALPHA,
        beta: float = DEFAULT_BETA,
        unk_score_offset: float = DEFAULT_UNK_LOGP_OFFSET,
        score_boundary: bool = DEFAULT_SCORE_LM_BOUNDARY,
    ) -> None:
        path = getattr(kenlm_model, "path", kenlm_model)
        if not isinstance(path, str | bytes | os.PathLike):
            raise TypeError(
                f"kenlm_model is a {type(path).__name__}, and must be a kenlm.Model or a path"
            )
        if isinstance(unigrams, str | os.PathLike):
            raise TypeError(f"unigrams is {unigrams!r:.60}, and must be a list of words")
        self._kenlm_model = kenlm_model if isinstance(kenlm_model, Model) else Model(path)
        known = filter(self._kenlm_model.__contains__, () if unigrams is None else unigrams)
        # As one string, they cost little to pickle for each task of a pool.
        self._unigrams = "".join(f"{word}\n" for word in sorted(set(known)))
        self.alpha = alpha
        self.beta = beta
        self.unk_score_offset = unk_score_offset
        self.score_boundary = score_boundary

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return self._kenlm_model.order

    @property
    def serializable_attrs(self) -> dict[str, Any]:
        """The four weights, as `attrs.json` holds them."""
        return {name: kind(getattr(self, name)) for name, kind in _WEIGHT_TYPES.items()}

    @property
    def _unigram_set(self) -> set[str]:
        return set(self._unigrams.split("\n")[:-1])

    def reset_params(self, **params: Any) -> None:
        """Set any of `alpha`, `beta`, `unk_score_offset` and `score_boundary` that is not None.

        Raises:
            ValueError: If a weight is no float, or `score_boundary` no bool. Nothing changes then.
        """
        given = {name: params[name] for name in _WEIGHT_TYPES if params.get(name) is not None}
        for name, value in given.items():
            if not isinstance(value, kind := _WEIGHT_TYPES[name]):
                raise ValueError(f"{name} is {value!r}, and must be a {kind.__name__}")
        vars(self).update(given)

    def save_to_dir(self, filepath: FilePath, unigram_encoding: str | None = None) -> None:
        """Write a copy of the model's file, `unigrams.txt` and `attrs.json` into a folder.

        Args:
            filepath: The folder, which must exist.
            unigram_encoding: That of `unigrams.txt`. By default, UTF-8.

        Raises:
            OSError: If the model's file is gone, or the folder has its copy already.
            ValueError: If that file has changed, or the encoding cannot hold a word.
        """
        folder, weights = Path(filepath), json.dumps(self.serializable_attrs)
        unigrams = self._unigrams.encode(unigram_encoding or "utf-8", "surrogateescape")
        self._kenlm_model._copy_into(folder)
        (folder / UNIGRAMS_FILE).write_bytes(unigrams)
        (folder / WEIGHTS_FILE).write_text(weights, "utf-8")

    @classmethod
    def load_from_dir(cls, filepath: FilePath, unigram_encoding: str | None = None) -> Self:
        """Read a folder that `save_to_dir` wrote, here or in pyctcdecode, with the same arguments.

        Raises:
            OSError: If a file is missing.
            ValueError: If one cannot be understood.
        """
        folder = Path(filepath)
        weights = saved_weights(folder / WEIGHTS_FILE)
        try:
            text = (folder / UNIGRAMS_FILE).read_text(unigram_encoding or "utf-8")
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{folder / UNIGRAMS_FILE} is not {error.encoding} text: pass its unigram_encoding"
            ) from None
        return cls(model_file(folder), re.findall("[^ \t\n\ufeff]+", text), *weights)

    def __getattr__(self, name: str) -> Any:
        why = f": {_NO_PYTHON_MODELS}" if name in _METHODS_NOT_OFFERED else ""
        raise AttributeError(f"{type(self).__name__} does not offer {name}{why}")


def check_is_ngram_model(model: object) -> None:
    """Refuse a model that scores in Python, as its methods would never be called."""
    if not isinstance(model, LanguageModel) or any(hasattr(model, m) for m in _METHODS_NOT_OFFERED):
        raise NotImplementedError(
            f"language_model is a {type(model).__module__}.{type(model).__name__}, and a model "
            f"class written in Python is not offered: {_NO_PYTHON_MODELS}"
        )


def __getattr__(name: str) -> Any:
    if name in _CLASSES_NOT_OFFERED:  # An import would hide the message of an AttributeError.
        raise ImportError(f"{name} is not offered: {_NO_PYTHON_MODELS}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
