"""ctckit, pyctcdecode and flashlight-text with a word model, each at width 100, behind one call.

All three work out word times, and every other setting that is not a weight is its default.
"""

import logging
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import ctckit
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from measure import Array
from speech import TOKENS, model_path

WIDTH = 100
DELIMITER = TOKENS.index("|")

Decode = Callable[[Array], list[str]]


@cache
def words_in(model: str) -> list[str]:
    """The words of a model that the tokens can spell."""
    unigrams = model_path(model).read_text("utf-8").split("\\1-grams:")[1].split("\\2-grams:")[0]
    return re.findall(r"^\S+\t([a-z']+)(?:\t|$)", unigrams, re.MULTILINE)


def with_greedy(scores: Array) -> list[str]:
    labels = ctckit.greedy(scores.reshape(len(scores), -1)).labels  # Of a rank that mypy knows.
    return "".join(TOKENS[label] for label in labels).replace("|", " ").split()


@cache
def ctckit_model(model: str) -> ctckit.NgramModel:
    return ctckit.NgramModel(model_path(model))


def with_ctckit(model: str | None, **settings: Any) -> Decode:
    decoder = ctckit.Decoder(
        ctckit.Vocabulary(TOKENS),
        lm=ctckit_model(model) if model else None,
        beam_width=WIDTH,
        **settings,
    )
    return lambda scores: [word.text for word in decoder.decode(scores).words]


@cache
def pyctcdecode_decoder(model: str) -> Any:
    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)
    from pyctcdecode import build_ctcdecoder

    # Left to find the words itself, it would miss those that have no back-off.
    return build_ctcdecoder(TOKENS, str(model_path(model)), words_in(model))


def with_pyctcdecode(
    model: str, alpha: float = 0.5, beta: float = 1.5, unk_score_offset: float = -10
) -> Decode:
    decoder = pyctcdecode_decoder(model)

    def decode(scores: Array) -> list[str]:
        decoder.reset_params(float(alpha), float(beta), float(unk_score_offset))
        # Its `decode` prunes the history too, but returns no times.
        _, _, words, *_ = decoder.decode_beams(scores, beam_width=WIDTH, prune_history=True)[0]
        return [word for word, _ in words]

    return decode


@cache
def flashlight_parts(model: str) -> tuple[Any, Any]:
    """Its model and lexicon trie, built as torchaudio's wrapper builds them."""
    lm = KenLM(str(model_path(model)), Dictionary([*words_in(model), "<unk>"]))
    trie, start = flashlight.Trie(len(TOKENS), DELIMITER), lm.start(False)
    for i, word in enumerate(words_in(model)):
        trie.insert([*map(TOKENS.index, word), DELIMITER], i, lm.score(start, i)[1])
    trie.smear(flashlight.SmearingMode.MAX)
    return lm, trie


def with_flashlight(
    model: str, lm_weight: float = 2, word_score: float = 0, log_add: bool = False
) -> Decode:
    """The defaults are those of torchaudio's wrapper. A result has a token for each frame."""
    options = flashlight.LexiconDecoderOptions(
        beam_size=WIDTH,
        beam_size_token=len(TOKENS),
        beam_threshold=50,
        lm_weight=lm_weight,
        word_score=word_score,
        unk_score=-math.inf,
        sil_score=0,
        log_add=log_add,
        criterion_type=flashlight.CriterionType.CTC,
    )
    words, (lm, trie) = words_in(model), flashlight_parts(model)
    decoder = flashlight.LexiconDecoder(options, trie, lm, DELIMITER, 0, len(words), [], False)

    def decode(scores: Array) -> list[str]:
        best = decoder.decode(scores.ctypes.data, *scores.shape)[0]
        return [words[i] for i in best.words if i >= 0]

    return decode
