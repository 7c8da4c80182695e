"""Scores beside KenLM's, word by word. `make check-kenlm` builds its tools and runs this."""

import random
import subprocess

import ctckit
import numpy as np
import pytest
import reference_ngram as reference
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from inputs import DATA, KENLM, ROOT, needs_data

TYPES = {
    "probing": "-p 1.7 probing",
    "rest_probing": "probing",
    "trie": "trie",
    "quantised_trie": "-q 8 -b 7 trie",
    "array_trie": "-a 255 trie",
    "quantised_array_trie": "-q 7 -b 8 -a 3 trie",
    "no_words": "-v -q 8 -b 8 -a 255 trie",
}


def build_binary(arpa, kind, folder):
    options = TYPES[kind].split()
    if kind == "rest_probing":
        listed, lower = reference.parse(arpa.read_text("utf-8")), []
        for order in range(1, max(map(len, listed))):
            lower.append(folder / f"{order}.arpa")
            shorter = {key: (p, b * (len(key) < order)) for key, (p, b) in listed.items()}
            lower[-1].write_text(reference.write(shorter, order), "utf-8")
        options = ["-r", " ".join(map(str, lower)), *options]
    command = [ROOT / "build/kenlm/plain_build_binary", "-S", "10M", *options, arpa, folder / kind]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder / kind


def compare(path, listed, original=None, sentences=2000, tolerance=2e-5):
    words = [ngram[0] for ngram in listed if len(ngram) == 1] + ["not-a-word"]
    numbers = {word: i for i, word in enumerate(words)}
    ours, theirs = ctckit.NgramModel(original or path), KenLM(str(path), Dictionary(words))
    for i, sentence in enumerate(reference.random_sentences(random.Random(0), listed, sentences)):
        context, state = ["<s>"] * (i % 2), theirs.start(not i % 2)
        for word in sentence:
            state, score = theirs.score(state, numbers[word])
            assert abs(ours.word_score(context, word) - score) <= tolerance, sentence
            context.append(word)


@pytest.mark.parametrize("order", range(2, 7))
def test_random_models(tmp_path, order):
    listed = reference.random_model(random.Random(order), order, words=20, ngrams=500, listed=1)
    (tmp_path / "lm").write_text(reference.write(listed, order))
    compare(tmp_path / "lm", listed)


@pytest.mark.parametrize("path", sorted(DATA.glob("lm/*.arpa*")), ids=lambda path: path.name)
def test_real_models(tmp_path, path):
    text = reference.read_text(path)
    listed = reference.parse(text)
    if path.name.startswith("sphinx"):  # KenLM takes neither their preamble nor their spacing.
        text = reference.write(listed, 3)
    (tmp_path / "lm").write_text(text, "utf-8")
    compare(tmp_path / "lm", listed, path)


def random_arpa(folder, order, words, ngrams):
    rng = random.Random(order)
    listed = reference.pruned(rng, reference.random_model(rng, order, words, ngrams, 1), order)
    (folder / "lm").write_text(reference.write(listed, order))
    return folder / "lm", listed


def noisy_scores(tokens, sentences):
    rng = np.random.default_rng(0)
    for words in sentences:
        labels = [tokens.index(c) for c in " ".join(w for w in words if w[0] == "w")]
        path = np.array([it for label in labels for it in (label, 0)] + [0])
        yield rng.normal(0, 1.5, (len(path), len(tokens))) + 5 * np.eye(len(tokens))[path]


@pytest.mark.parametrize("order", range(2, 7))
def test_binaries_score_as_in_kenlm_and_decode_as_their_arpa_file(tmp_path, order):
    arpa, listed = random_arpa(tmp_path, order, words=300, ngrams=20_000 // order**2)
    tokens = ["<pad>", *" w0123456789"]
    vocabulary = ctckit.Vocabulary(tokens)
    items = list(noisy_scores(tokens, reference.random_sentences(random.Random(1), listed, 40)))
    expected = ctckit.Decoder(vocabulary, lm=arpa).decode_batch(items)
    without = ctckit.Decoder(vocabulary).decode_batch(items)
    assert sum(a.text != b.text for a, b in zip(without, expected, strict=True)) > 10
    for kind in list(TYPES)[:-1]:
        path = build_binary(arpa, kind, tmp_path)
        compare(path, listed, sentences=500, tolerance=0)
        found = ctckit.Decoder(vocabulary, lm=path).decode_batch(items)
        same = [(a, b) for a, b in zip(found, expected, strict=True) if a.text == b.text]
        least, error = (38, 0.05) if "quantised" in kind else (40, 0)
        assert len(same) >= least, kind
        for a, b in same:
            assert abs(a.lm_score - b.lm_score) <= error * (len(a.text.split()) + 1), kind


@needs_data
@pytest.mark.parametrize("name", ["mfa_test_3gram.arpa", "kenlm_test_nounk.arpa"])
@pytest.mark.parametrize("kind", ["probing", "quantised_array_trie"])
def test_binaries_of_real_models(tmp_path, name, kind):
    listed = reference.parse(reference.read_text(DATA / "lm" / name))
    path = build_binary(DATA / "lm" / name, kind, tmp_path)
    compare(path, listed, sentences=500, tolerance=0)
    assert sorted(ctckit.NgramModel(path).words()) == sorted(k[0] for k in listed if len(k) == 1)


@pytest.mark.parametrize("kind", ["probing", "array_trie"])
@pytest.mark.parametrize(("order", "words"), [(9, 2**15), (16, 255)])
def test_the_longest_states(tmp_path, kind, order, words):
    """They fill 128 bits, and 120. The library to compare with stops at order 6."""
    arpa, listed = random_arpa(tmp_path, order, words - 3, ngrams=30)
    model = ctckit.NgramModel(build_binary(arpa, kind, tmp_path))
    for sentence in reference.random_sentences(random.Random(0), listed, 200):
        assert model.score(sentence * 3) == reference.score(listed, sentence * 3)


def test_too_many_words_for_the_order(tmp_path):
    arpa, _ = random_arpa(tmp_path, 16, 256 - 3, ngrams=3)
    with pytest.raises(ValueError, match="256 words, past the limit of 255 for order 16"):
        ctckit.NgramModel(build_binary(arpa, "trie", tmp_path))


@pytest.mark.parametrize("kind", TYPES)
def test_the_small_binaries_are_what_kenlm_makes(tmp_path, kind):
    folder = KENLM
    made = build_binary(folder / "model.arpa", kind, tmp_path)
    assert made.read_bytes() == (folder / f"{kind}.bin").read_bytes()
