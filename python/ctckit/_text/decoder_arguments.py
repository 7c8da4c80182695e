"""A decoder's arguments as one record, which its attributes, its pickle and C all read."""

import inspect
import math
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np

from .. import _core
from .._interop.arguments import real
from .._interop.arrays import describe
from .._ops.search import NEARLY_ZERO, search_options
from .files import FilePath, read_lines
from .ngram import NgramModel
from .vocabulary import check_vocabulary, strings
from .word_files import read_hotwords, read_unigrams, read_words

Arguments = dict[str, Any]
"""By name, and with files read: `lm` is a model, and `lexicon` a text, which came from the file at
`lexicon_path` if that is set. So are `unigrams` and `extra_words`. `hotwords` maps a phrase to its
weight or None."""

LmUnit = Literal["word", "token", "nemo"]
Hotwords = FilePath | Iterable[str] | Mapping[str, float]
UnknownUnit = Literal["character", "word"]
Confidence = Literal["labels", "beam"]
_UNITS = {"lm_unit": get_args(LmUnit), "unknown_unit": get_args(UnknownUnit)}
_CHOICES = _UNITS | {"confidence": get_args(Confidence)}
"""In the order of C's enumerations."""

_WEIGHTS = ("lm_weight", "word_bonus", "unknown_penalty", "partial_word_penalty")
_HOTWORDS = ("hotwords", "hotword_weight")
_WORD_LISTS = {"lexicon": read_lines, "unigrams": read_unigrams, "extra_words": read_words}
"""With the readers of their files."""
_INDEX = ("lm", *_UNITS, *_WORD_LISTS, "check_lm", "sentence_boundaries")
"""A change in one of these builds the decoder afresh."""
_SEARCH = frozenset(inspect.signature(search_options).parameters)


def _text_of_words(words: FilePath | Iterable[str], name: str) -> Arguments:
    is_lexicon = name == "lexicon"
    if isinstance(words, str | os.PathLike):
        return {name: "\n".join(_WORD_LISTS[name](words)), f"{name}_path": os.fspath(words)}
    if isinstance(words, Mapping):
        raise TypeError(f"{name} is a dict, and must be a list of words, or a file")
    listed = strings(words, name)
    if name == "extra_words":  # A name may be several words.
        listed = tuple(" ".join(listed).split())
    for position, word in enumerate(listed):
        if len((word if is_lexicon else _bytes_of(word)).split()) > 1:
            raise ValueError(f"{name}: position {position} is {word!r}, and must be one word")
    return {name: "\n".join(listed), f"{name}_path": None}


def _bytes_of(words: str) -> bytes:
    """`NgramModel.words` names bytes that are not UTF-8 with surrogates."""
    return words.encode(errors="surrogateescape")


def _phrases(hotwords: Hotwords) -> Mapping[str, float | None]:
    if isinstance(hotwords, str) and not os.path.exists(hotwords):
        raise TypeError(
            f"hotwords is the string {hotwords!r}, and must be a list of phrases, or name a file"
        )
    if isinstance(hotwords, str | os.PathLike):
        return read_hotwords(hotwords)
    phrases = strings(hotwords, "hotwords")
    if isinstance(hotwords, Mapping):
        return {phrase: real(hotwords[phrase], f"hotwords[{phrase!r}]") for phrase in phrases}
    return dict.fromkeys(phrases)


def checked(given: Mapping[str, Any]) -> Arguments:
    """Check some of a decoder's arguments, and read their files."""
    found = dict(given)
    search_options(**{name: given[name] for name in _SEARCH & given.keys()})
    for name, value in given.items():
        if name == "vocabulary":
            check_vocabulary(value)
        if name == "lm" and not isinstance(value, NgramModel | str | os.PathLike | None):
            raise TypeError(f"lm is a {type(value).__name__}, and must be an NgramModel or a path")
        if name in _CHOICES and value not in _CHOICES[name]:
            choices = " or ".join(map(repr, _CHOICES[name]))
            raise ValueError(f"{name} is {value!r}, and must be {choices}")
        if name in (*_WEIGHTS, "hotword_weight", "beam_threshold", "min_log_prob", "blank_penalty"):
            found[name] = real(value, name)
        elif name == "beam_width":
            found[name] = int(value)
        elif name in ("merge_repeats", "check_lm", "sentence_boundaries"):
            found[name] = bool(value)
        elif name == "hotwords" and value is not None:
            found[name] = _phrases(value)
        elif name in _WORD_LISTS and value is not None:
            found |= _text_of_words(value, name)
    if isinstance(given.get("lm"), str | os.PathLike):  # It is slow, so it comes last.
        found["lm"] = NgramModel(given["lm"])
    return found


def _weighted(arguments: Arguments) -> dict[str, float]:
    phrases, weight = arguments["hotwords"] or {}, arguments["hotword_weight"]
    return {phrase: weight if own is None else own for phrase, own in phrases.items()}


def shown(arguments: Arguments, name: str, decoder: object) -> Any:
    """Return an argument in a form that `Decoder` takes. A list or a dict is a copy."""
    value = arguments[name]
    if name == "lm_unit":  # A lexicon may imply another.
        return _CHOICES[name][_core.decoder_info(decoder)[name]]
    if name == "hotwords" and value is not None:
        return list(value) if set(value.values()) <= {None} else _weighted(arguments)
    if name in _WORD_LISTS and value is not None:
        return arguments.get(f"{name}_path") or (value.split("\n") if value else [])
    return value


def search_of(arguments: Arguments) -> "_core.Fields":
    """Return the `ctck_search_options`, but for the scorer."""
    vocabulary = arguments["vocabulary"]
    own = {name: arguments[name] for name in _SEARCH & arguments.keys()}
    options = search_options(blank=vocabulary.blank, timestamps=True, **own) | {
        "blank_penalty": arguments["blank_penalty"],
        "min_log_prob": arguments["min_log_prob"] or -NEARLY_ZERO,
    }
    _core.stream_create(options, len(vocabulary))  # Refuses bad options now.
    if arguments["lexicon"] is not None:  # One clear word outside it would end every hypothesis.
        return {**options, "min_log_prob": -math.inf}
    return options


def _make(source: object, arguments: Arguments, index: "_core.Fields", hotwords: bool) -> object:
    confidence = 1 + _CHOICES["confidence"].index(arguments["confidence"])
    options = index | {name: arguments[name] for name in _WEIGHTS} | {"confidence": confidence}
    if not hotwords:
        return _core.decoder_create(source, options, None, (None,))
    weighted = _weighted(arguments)
    weights = np.array(list(weighted.values()), np.float64)
    return _core.decoder_create(source, options, tuple(weighted), (describe(weights),))


def report_skipped_entries(arguments: Arguments, decoder: object) -> None:
    """Tell the caller of a `Decoder`'s method what its `ctck_decoder` left out of the lexicon."""
    info = _core.decoder_info(decoder)
    if not (number := info["first_skipped_line"]):
        return
    line = re.split("\r\n?|\n", arguments["lexicon"], maxsplit=number)[number - 1]
    path, skipped = arguments.get("lexicon_path"), info["skipped_entries"]
    place = f"on line {number}" if path else f"at position {number - 1}"
    message = (
        f"{path or 'lexicon'}: {skipped} of {info['lexicon_entries']} entries cannot be used, the "
        f"first {place}, {line[:60]!r}. An entry is one word that the vocabulary can spell"
    ) + (", or a word and its tokens, on a line of its own" if path else "")
    # A list has no layout that could be wrong.
    if path and 2 * skipped > info["lexicon_entries"]:
        raise ValueError(message)
    warnings.warn(message, stacklevel=3)


def report_skipped_extra_words(arguments: Arguments, decoder: object) -> None:
    """Tell the same caller which of them can never be written."""
    info = _core.decoder_info(decoder)
    if skipped := info["skipped_extra_words"]:
        words = arguments["extra_words"].split("\n")
        warnings.warn(
            f"{arguments['extra_words_path'] or 'extra_words'}: the vocabulary cannot spell "
            f"{skipped} of {len(words)} words, the first "
            f"{words[info['first_skipped_extra_word'] - 1][:60]!r}",
            stacklevel=3,
        )


def create(arguments: Arguments) -> object:
    """Return a `ctck_decoder`."""
    index = {
        "lm": None if arguments["lm"] is None else arguments["lm"]._handle,
        "skip_lm_check": not arguments["check_lm"],
        "no_sentence_boundaries": not arguments["sentence_boundaries"],
        **{name: choices.index(arguments[name]) for name, choices in _UNITS.items()},
    }
    for name in _WORD_LISTS:
        if arguments[name] is not None:
            text = _bytes_of(arguments[name])
            index |= {name: text, f"{name}_bytes": len(text)}
    return _make(arguments["vocabulary"]._handle, arguments, index, hotwords=True)


def derive(arguments: Arguments, before: Arguments, base: object) -> object:
    """Return a `ctck_decoder` that shares what it can with one that was made from `before`."""
    if any(arguments[name] != before[name] for name in _INDEX):
        return create(arguments)
    hotwords = any(arguments[name] is not before[name] for name in _HOTWORDS)
    return _make(base, arguments, {}, hotwords)
