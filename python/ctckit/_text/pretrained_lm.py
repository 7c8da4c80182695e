"""The language model in a Hugging Face model's folder, as pyctcdecode saves it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .files import read_json
from .word_files import read_unigrams

LM_FOLDER = "language_model"
_MODEL_SUFFIXES = (".arpa", ".bin", ".binary", ".gz")
_TOKEN_MIN_LOGP = -5.0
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


def _weights(path: Path) -> dict[str, Any]:
    saved = read_json(path)
    numbers = ("alpha", "beta", "unk_score_offset")
    for name in numbers:
        if type(saved.get(name)) not in (int, float):
            raise ValueError(f"{path}: {name} is {saved.get(name)!r}, and must be a number")
    if not isinstance(bounded := saved.get("score_boundary"), bool):
        raise ValueError(f"{path}: score_boundary is {bounded!r}, and must be true or false")
    alpha, beta, offset = (saved[name] for name in numbers)
    return pyctcdecode_weights(alpha, beta, offset, bounded)


def with_folders_lm(folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a decoder's arguments, with the folder's model unless they name their own `lm`."""
    folder /= LM_FOLDER
    if "lm" in given or not folder.is_dir():
        return dict(given)
    names = sorted(it.name for it in folder.iterdir() if not it.name.startswith("."))
    models = [name for name in names if name.endswith(_MODEL_SUFFIXES)]
    if len(models) != 1:
        raise ValueError(
            f"{folder} must hold one ARPA file or KenLM binary, and holds {names}: name one as lm, "
            "or pass lm=None"
        )
    found: dict[str, Any] = {"lm": folder / models[0]}
    if "attrs.json" in names:
        found |= _weights(folder / "attrs.json") | {"min_log_prob": _TOKEN_MIN_LOGP}
        if given.get("unknown_unit", "word") != "word":
            del found["unknown_penalty"]  # It is a whole word's.
    unigrams = folder / "unigrams.txt"
    wanted = "unigrams" not in given and given.get("lm_unit", "word") == "word"
    # The file is empty where pyctcdecode had none.
    if wanted and unigrams.name in names and read_unigrams(unigrams):
        found["unigrams"] = unigrams
    return found | dict(given)
