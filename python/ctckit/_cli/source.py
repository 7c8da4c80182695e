"""Where a command's scores come from: .npy files, or a model that hears recordings."""

import os
import tokenize
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._interop.arguments import count_or_default
from .._interop.arrays import Array
from .._interop.batch import score_array
from .._text.batches import unpadded_length
from .._text.pretrained import model_folder
from .._text.pretrained_lm import LM_FOLDER
from .._text.vocabulary import Vocabulary
from ..audio import Model
from .errors import naming
from .manifest import Entry

_MAPPING_PAST_THE_END = 8
"""Windows reports it as a lack of memory."""


class Item(NamedTuple):
    """One recording's scores. `name` is for the output, and `origin` for messages."""

    name: str
    origin: str
    scores: Array
    text: str = ""


def _name(file: str) -> str:
    return os.fsencode(Path(file).stem).decode(errors="replace")


def _mapped(file: str) -> Array:
    try:
        return np.lib.format.open_memmap(file, "r")
    except OSError as error:
        if getattr(error, "winerror", None) == _MAPPING_PAST_THE_END:
            raise ValueError("it is cut short") from None
        raise


def _stored(file: str) -> list[Item]:
    if Path(file).is_fifo():
        raise ValueError(f"{file} is a pipe, and scores must be in a file")
    try:
        stored = _mapped(file)
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        advice = "" if file.lower().endswith(".npy") else " (a recording needs --model)"
        raise ValueError(f"{file} is not a whole .npy file of numbers{advice}: {error}") from None
    with naming(file):
        scores = score_array(stored)
    items = [item[: unpadded_length(item)] for item in (scores if scores.ndim == 3 else [scores])]
    if len(items) == 1:
        return [Item(_name(file), file, items[0])]
    return [Item(f"{_name(file)}-{i}", f"{file}, item {i}", item) for i, item in enumerate(items)]


class Source:
    """It takes its own options out of a command's, and leaves the others."""

    def __init__(self, options: dict[str, Any], *, wants_lm: bool = False) -> None:
        name, device = options.pop("model", None), options.pop("device", None)
        extra = [f"{LM_FOLDER}/*"] if wants_lm and "lm" not in options else []
        self.folder = Path(options.pop("vocab")) if name is None else model_folder(name, extra)
        keys = ("blank", "word_delimiter", "separator", "byte_level", "language")
        own = {key: options.pop(key, None) for key in keys}
        format = options.pop("vocab_format", None)
        self.vocabulary = Vocabulary.load(self.folder, format=format, **own)
        self._kind = options.get("kind", "logits")
        self.model = None if name is None else Model(name, language=own["language"], device=device)
        if self.model and (threads := count_or_default(options.get("threads"), "threads")):
            import torch

            torch.set_num_threads(threads)
        usual = self.model.frame_seconds if self.model else 0.02
        self.frame_seconds: float = options.pop("frame_seconds", usual)

    def _heard(self, file: str, **arguments: Any) -> Item:
        if self.model is None:
            raise ValueError(f"{file} is a recording, which needs --model in the place of --vocab")
        if self._kind != "logits":
            raise ValueError(f"--kind is {self._kind}, and a model makes logits of {file}")
        with naming(file):
            return Item(_name(file), file, self.model.scores(file, **arguments))

    def items(self, file: str) -> list[Item]:
        """With a model, any file but a .npy file is a recording."""
        if self.model and not file.lower().endswith(".npy"):
            return [self._heard(file)]
        return _stored(file)

    def only_item(self, file: str, why: str) -> Item:
        if len(items := self.items(file)) != 1:
            raise ValueError(f"{why} takes one recording, and {file} has {len(items)}")
        return items[0]

    def item_of(self, entry: Entry) -> Item:
        """Return a manifest's item, without its text. A corpus has no use for a damaged one."""
        file, holds_scores = entry.file()
        if not holds_scores:
            offset, duration = entry.span()
            return self._heard(file, offset=offset, duration=duration, strict=True)
        if len(items := _stored(file)) != 1:
            raise ValueError(f"{file} holds {len(items)} items, and must hold one, [T,C]")
        return items[0]
