"""Folders that transformers and pyctcdecode save decode as they do there."""

import gzip
import json
import re

import numpy as np
import pyctcdecode
import pytest
import transformers
from ctckit import Decoder, NgramModel, Vocabulary, error_rate
from inputs import DATA, KENLM, clips, needs_data
from spoken import EXAMPLES

MODEL = "facebook/wav2vec2-base-960h"


def saved(folder, tokens, lm, unigrams, **weights):
    """Save a processor, and return it as transformers loads it."""
    (folder / "tokens.json").write_text(json.dumps({it: i for i, it in enumerate(tokens)}))
    processor = transformers.Wav2Vec2ProcessorWithLM(
        transformers.Wav2Vec2FeatureExtractor(),
        transformers.Wav2Vec2CTCTokenizer(str(folder / "tokens.json")),
        pyctcdecode.build_ctcdecoder(tokens, str(lm), unigrams, **weights),
    )
    processor.save_pretrained(folder / "model")
    return transformers.Wav2Vec2ProcessorWithLM.from_pretrained(folder / "model")


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("name", ["model.arpa", "probing.bin", "trie.bin", "no_words.bin"])
def test_the_scores_are_pyctcdecodes(tmp_path, name, bounded):
    tokens, lm = ["<pad>", "<s>", "</s>", "<unk>", "|", *"abé"], KENLM / name
    words = [it for it in NgramModel(lm.with_name("model.arpa")).words() if set(it) <= set("abé")]
    unigrams = words if name == "no_words.bin" else words[::2]
    weights = {"alpha": 0.7, "beta": 0.5, "unk_score_offset": -3.0, "lm_score_boundary": bounded}
    theirs = saved(tmp_path, tokens, lm, unigrams, **weights)
    ours = Decoder.from_pretrained(tmp_path / "model")
    rng = np.random.default_rng(0)
    for _ in range(20):
        text = " ".join(rng.choice([*words, "ababab", "bbbbbbbbb"], 5))
        labels = [it for label in ours.vocabulary.encode(text) for it in (label, 0, 0)]
        scores = 30 * np.eye(len(tokens), dtype=np.float32)[labels]
        found, wanted = ours.decode(scores), theirs.decode(scores)
        assert found.text == wanted.text == text
        assert found.score == pytest.approx(wanted.lm_score, abs=1e-4)


@needs_data
@pytest.mark.parametrize(
    ("name", "case"),
    [("words/austen_3gram.arpa.gz", str.upper), ("lm/joshua_english_5gram.arpa.gz", str.lower)],
)
def test_real_speech_has_no_more_errors_than_in_pyctcdecode(tmp_path, name, case):
    lm = tmp_path / "lm.arpa"
    lm.write_bytes(gzip.decompress((DATA / name).read_bytes()))
    tokens = [it if "<" in it else case(it) for it in Vocabulary.from_pretrained(MODEL).tokens]
    theirs = saved(tmp_path, tokens, lm, NgramModel(lm).words())
    ours = Decoder.from_pretrained(tmp_path / "model")
    _, items, lines = clips()
    texts = [" ".join(re.findall(r"\w+(?:'\w+)*", case(it))) for it in lines]

    def errors(decoder):
        return error_rate(texts, [decoder.decode(item).text for item in items]).errors

    assert errors(ours) <= errors(theirs)


def test_a_model_opens_by_its_name():
    found = Decoder.from_pretrained(MODEL).decode(np.load(EXAMPLES / "data" / "utterance.npy"))
    assert found.text.startswith("UNLESS TO BE RATHER COLD HEARTED AND RATHER SELFISH")
