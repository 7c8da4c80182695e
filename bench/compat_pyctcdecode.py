"""`ctckit.compat.pyctcdecode` beside pyctcdecode, with the same arguments: errors, frames, speed.

pyctcdecode's words are kept in build/speech, as they take some minutes to make.
"""

import json
import logging
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyctcdecode
from ctckit.compat import pyctcdecode as compat
from measure import Array, figure, print_header, print_machine, print_row, with_interval
from rapidfuzz.distance import Levenshtein
from speech import CACHE, TOKENS, Utterance, model_path, word_set

MODELS = ("without-persuasion", "joshua", "mfa", "librispeech")
PARTS = ("test", "real_clean", "real_noisy")
Words = list[tuple[str, tuple[int, int]]]

SETTINGS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "defaults": ({}, {}),
    "heavy": (
        {"alpha": 0.8, "beta": 3.0, "unk_score_offset": -4.0},
        {"beam_width": 25, "token_min_logp": -7.0},
    ),
    "hotwords": ({"alpha": 0.3, "beta": 0.5, "lm_score_boundary": False}, {"hotword_weight": 12.0}),
}
"""The arguments for building and for decoding."""


def longest_words(items: list[Utterance]) -> list[list[str]]:
    """Hotwords for each item: its own longest word, and those of the four before it."""
    longest = [max(item.words, key=len) for item in items]
    return [[longest[i - back] for back in range(5)] for i in range(len(items))]


def words_found(library: Any, model: str, setting: str) -> list[Words]:
    path = CACHE / f"pyctcdecode-{model}-{setting}.json"
    if library is pyctcdecode and path.exists():
        return list(json.loads(path.read_text()))
    weights, arguments = SETTINGS[setting]
    decoder = library.build_ctcdecoder(TOKENS, str(model_path(model)), **weights)
    items, found = [item for part in PARTS for item in word_set(part)], []
    for item, hotwords in zip(items, longest_words(items), strict=True):
        given = hotwords if setting == "hotwords" else None
        found.append(decoder.decode_beams(item.scores, hotwords=given, **arguments)[0][2])
    decoder.cleanup()
    if library is pyctcdecode:
        path.write_text(json.dumps(found))
    return found


def compare(model: str, setting: str) -> None:
    truths = [item.words for part in PARTS for item in word_set(part)]
    ours, theirs = (words_found(library, model, setting) for library in (compat, pyctcdecode))
    errors, counts = np.zeros((2, len(truths)), int), Counter[str]()
    for i, (truth, *both) in enumerate(zip(truths, ours, theirs, strict=True)):
        texts = [[word for word, _ in words] for words in both]
        errors[:, i] = [Levenshtein.distance(text, truth) for text in texts]
        if texts[0] == texts[1]:
            apart = [np.abs(np.subtract(a[1], b[1])).max() for a, b in zip(*both, strict=True)]
            counts.update(same=1, words=len(apart), near=sum(it <= 1 for it in apart))
    print_row(
        *(model, setting, *errors.sum(1)),
        with_interval(errors[0] - errors[1]),
        f"{counts['same'] / len(truths):.0%}",
        f"{counts['near'] / counts['words']:.1%}",
    )


def with_new_weights(decoder: Any, scores: Array, number: int, _: list[str]) -> object:
    """As transformers calls it, with a weight that is never the last call's."""
    decoder.reset_params(alpha=0.5 + number % 2 * 1e-6, beta=1.5, unk_score_offset=-10.0)
    return decoder.decode_beams(scores)


CALLS: dict[str, Callable[[Any, Array, int, list[str]], object]] = {
    "decode": lambda decoder, scores, *_: decoder.decode(scores),
    "decode_beams": lambda decoder, scores, *_: decoder.decode_beams(scores),
    "decode_beams, new weights": with_new_weights,
    "decode, new hotwords": lambda decoder, scores, _, hot: decoder.decode(scores, hotwords=hot),
    "decode_beams, new hotwords": lambda it, scores, _, hot: it.decode_beams(scores, hotwords=hot),
}


def speed(rounds: int = 2) -> None:
    """The two take turns on each item, and the least processor time of each counts."""
    print_header(
        "With the 3-gram, on one thread: ctckit's µs a frame, and pyctcdecode's time over it",
        *("call", *PARTS),
    )
    decoders = [
        it.build_ctcdecoder(TOKENS, str(model_path(MODELS[0]))) for it in (compat, pyctcdecode)
    ]
    for name, call in CALLS.items():
        cells = []
        for part in PARTS:
            items = word_set(part)[:: len(word_set(part)) // 16]
            hotwords, times = longest_words(items), np.empty((rounds, 2, len(items)))
            for turn, side, i in np.ndindex(times.shape):
                start = time.thread_time()
                call(decoders[side], items[i].scores, i, hotwords[i])
                times[turn, side, i] = time.thread_time() - start
            ours, theirs = times.min(0).sum(1)
            frames = sum(len(item.scores) for item in items)
            cells.append(f"{figure(1e6 * ours / frames)}, {figure(theirs / ours)}")
        print_row(name, *cells)


def errors() -> None:
    print_header(
        f"Word errors in {sum(len(item.words) for it in PARTS for item in word_set(it)):,} words",
        *("model", "setting", "ctckit", "pyctcdecode", "difference, with its 95% interval"),
        *("same text", "their words within a frame"),
    )
    for model in MODELS:
        for setting in SETTINGS:
            compare(model, setting)


if __name__ == "__main__":
    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)
    print_machine()
    for table in (speed, errors):
        if table.__name__ in sys.argv or not sys.argv[1:]:
            table()
