"""The language model in a Hugging Face model's folder, as pyctcdecode saves it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .files import read_json
from .word_files import read_unigrams

LM_FOLDER = "language_model"
WEIGHTS_FILE = "attrs.json"
UNIGRAMS_FILE = "unigrams.txt"
_MODEL_SUFFIXES = (".arpa", ".bin", ".binary", ".gz")
TOKEN_MIN_LOGP = -5.0
"""pyctcdecode's default. Weights that were tuned with it make more errors without it."""


def pyctcdecode_weights(
    alpha: float, beta: float, unk_score_offset: float, score_boundary: bool
) -> dict[str, Any]:
    """Return the arguments with which a `Decoder` scores as pyctcdecode does with these."""
    return {
        "lm_weight": alpha,
        "word_bonus": beta,
        "unknown_penalty": alpha * math.log(10) * unk_score_offset,
        "unknown_unit": "word",
        "sentence_boundaries": score_boundary,
    }


def saved_weights(path: Path) -> tuple[float, float, float, bool]:
    """Return the arguments of `pyctcdecode_weights` that a file holds."""
    saved = read_json(path)
    numbers = ("alpha", "beta", "unk_score_offset")
    for name in numbers:
        if type(saved.get(name)) not in (int, float):
            raise ValueError(f"{path}: {name} is {saved.get(name)!r}, and must be a number")
    if not isinstance(bounded := saved.get("score_boundary"), bool):
        raise ValueError(f"{path}: score_boundary is {bounded!r}, and must be true or false")
    alpha, beta, offset = (saved[name] for name in numbers)
    return alpha, beta, offset, bounded


def model_file(folder: Path, advice: str = "") -> Path:
    """Return the one language model in a folder."""
    names = sorted(it.name for it in folder.iterdir() if not it.name.startswith("."))
    models = [name for name in names if name.lower().endswith(_MODEL_SUFFIXES)]
    if len(models) != 1:
        raise ValueError(
            f"{folder} must hold one ARPA file or KenLM binary, and holds {names}{advice}"
        )
    return folder / models[0]


def with_folders_lm(folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a decoder's arguments, with the folder's model unless they name their own `lm`."""
    folder /= LM_FOLDER
    if "lm" in given or not folder.is_dir():
        return dict(given)
    found: dict[str, Any] = {"lm": model_file(folder, ": name one as lm, or pass lm=None")}
    if (weights := folder / WEIGHTS_FILE).exists():
        found |= pyctcdecode_weights(*saved_weights(weights)) | {"min_log_prob": TOKEN_MIN_LOGP}
        if given.get("unknown_unit", "word") != "word":
            del found["unknown_penalty"]  # It is a whole word's.
    unigrams = folder / UNIGRAMS_FILE
    wanted = "unigrams" not in given and given.get("lm_unit", "word") == "word"
    # The file is empty where pyctcdecode had none.
    if wanted and unigrams.exists() and read_unigrams(unigrams):
        found["unigrams"] = unigrams
    return found | dict(given)
