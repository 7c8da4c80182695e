"""A decoder's arguments as one record, which its attributes, its pickle and C all read."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np

from .. import _core
from .._interop.arguments import real
from .._interop.arrays import describe
from .._ops.search import search_options
from .files import FilePath, read_lines
from .ngram import NgramModel
from .vocabulary import Vocabulary, strings

Arguments = dict[str, Any]
"""By name, and with files read: `lm` is a model, and `lexicon` a text, which came from the file at
`lexicon_path` if that is set. `hotwords` maps a phrase to its own weight or to None."""

LmUnit = Literal["word", "token"]
"""In the order of `ctck_lm_unit`."""

_WEIGHTS = ("lm_weight", "word_bonus", "unknown_penalty")
_HOTWORDS = ("hotwords", "hotword_weight")
_INDEX = ("lm", "lm_unit", "lexicon")
"""A change in one of these builds the decoder afresh."""
_SEARCH = frozenset(inspect.signature(search_options).parameters)


def _text_of_words(words: FilePath | Iterable[str], name: str) -> Arguments:
    if isinstance(words, str | os.PathLike):
        return {name: "\n".join(read_lines(words)), f"{name}_path": os.fspath(words)}
    if isinstance(words, Mapping):
        raise TypeError(f"{name} is a dict, and must be a list of words, or a file")
    listed = strings(words, name)
    for position, word in enumerate(listed):
        if len(word.split()) > 1:
            raise ValueError(f"{name}: position {position} is {word!r}, and must be one word")
    return {name: "\n".join(listed), f"{name}_path": None}


def _phrases(hotwords: Iterable[str] | Mapping[str, float]) -> Mapping[str, float | None]:
    if isinstance(hotwords, str):
        raise TypeError(f"hotwords is the string {hotwords!r}, and must be a list of phrases")
    phrases = strings(hotwords, "hotwords")
    if isinstance(hotwords, Mapping):
        return {phrase: real(hotwords[phrase], f"hotwords[{phrase!r}]") for phrase in phrases}
    return dict.fromkeys(phrases)


def checked(given: Mapping[str, Any]) -> Arguments:
    """Check some of a decoder's arguments, and read their files."""
    found = dict(given)
    search_options(**{name: given[name] for name in _SEARCH & given.keys()})
    for name, value in given.items():
        if name == "vocabulary" and not isinstance(value, Vocabulary):
            raise TypeError(
                f"vocabulary is a {type(value).__name__}, and must be a ctckit.Vocabulary"
            )
        if name == "lm" and not isinstance(value, NgramModel | str | os.PathLike | None):
            raise TypeError(f"lm is a {type(value).__name__}, and must be an NgramModel or a path")
        if name == "lm_unit" and value not in get_args(LmUnit):
            raise ValueError(f"lm_unit is {value!r}, and must be 'word' or 'token'")
        if name in (*_WEIGHTS, "hotword_weight", "beam_threshold"):
            found[name] = real(value, name)
        elif name == "beam_width":
            found[name] = int(value)
        elif name == "merge_repeats":
            found[name] = bool(value)
        elif name == "hotwords" and value is not None:
            found[name] = _phrases(value)
        elif name == "lexicon" and value is not None:
            found |= _text_of_words(value, name)
    if isinstance(given.get("lm"), str | os.PathLike):  # It is slow, so it comes last.
        found["lm"] = NgramModel(given["lm"])
    return found


def _weighted(arguments: Arguments) -> dict[str, float]:
    phrases, weight = arguments["hotwords"] or {}, arguments["hotword_weight"]
    return {phrase: weight if own is None else own for phrase, own in phrases.items()}


def shown(arguments: Arguments, name: str) -> Any:
    """Return an argument in a form that `Decoder` takes. A list or a dict is a copy."""
    value = arguments[name]
    if name == "hotwords" and value is not None:
        return list(value) if set(value.values()) <= {None} else _weighted(arguments)
    if name == "lexicon" and value is not None:
        return arguments.get(f"{name}_path") or value.splitlines()
    return value


def search_of(arguments: Arguments) -> "_core.Fields":
    """Return the `ctck_search_options`, but for the scorer."""
    vocabulary = arguments["vocabulary"]
    own = {name: arguments[name] for name in _SEARCH & arguments.keys()}
    options = search_options(blank=vocabulary.blank, timestamps=True, **own)
    _core.stream_create(options, len(vocabulary))  # Refuses bad options now.
    return options


def _make(source: object, arguments: Arguments, index: "_core.Fields", hotwords: bool) -> object:
    options = index | {name: arguments[name] for name in _WEIGHTS}
    if not hotwords:
        return _core.decoder_create(source, options, None, (None,))
    weighted = _weighted(arguments)
    weights = np.array(list(weighted.values()), np.float64)
    return _core.decoder_create(source, options, tuple(weighted), (describe(weights),))


def create(arguments: Arguments) -> object:
    """Return a `ctck_decoder`."""
    lexicon = None if arguments["lexicon"] is None else arguments["lexicon"].encode()
    index = {
        "lm": None if arguments["lm"] is None else arguments["lm"]._handle,
        "lm_unit": get_args(LmUnit).index(arguments["lm_unit"]),
        "lexicon": lexicon,
        "lexicon_bytes": len(lexicon or b""),
    }
    return _make(arguments["vocabulary"]._handle, arguments, index, hotwords=True)


def derive(arguments: Arguments, before: Arguments, base: object) -> object:
    """Return a `ctck_decoder` that shares what it can with one that was made from `before`."""
    if any(arguments[name] != before[name] for name in _INDEX):
        return create(arguments)
    hotwords = any(arguments[name] is not before[name] for name in _HOTWORDS)
    return _make(base, arguments, {}, hotwords)
