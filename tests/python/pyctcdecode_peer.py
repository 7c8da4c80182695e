"""`ctckit.compat.pyctcdecode` against the real one. `make check-pyctcdecode` installs that."""

import gzip
import inspect
import itertools
import random

import kenlm
import numpy as np
import pyctcdecode
import pytest
from ctckit.compat import pyctcdecode as compat
from inputs import DATA, KENLM, clips, needs_data

LETTERS = ["<pad>", "<noise>", "<unk>", "|", *"abé,"]
PIECES = ["[PAD]", "a", "ba", "##b", "##a", "##é", "##ba"]
WORDS = ["a", "ba", "bé", "abba", "babab", "bababa", "abababa", "abbaabba"]
WIDE = {"beam_width": 5000, "beam_prune_logp": -1000.0, "token_min_logp": -4.0}


def assert_same_beams(ours, theirs, classes, **arguments):
    """The last frame is a letter, as pyctcdecode scores an empty word after a last delimiter."""
    for seed in range(3):
        logits = 2 * np.random.default_rng(seed).standard_normal((5, classes))
        logits[-1, 5] = 20
        found, wanted = (it.decode_beams(logits, **WIDE, **arguments) for it in (ours, theirs))
        assert found[0][0] == wanted[0][0]
        found, wanted = ({beam[0]: beam[3:] for beam in beams} for beams in (found, wanted))
        assert found.keys() == wanted.keys()
        np.testing.assert_allclose([found[it] for it in wanted], list(wanted.values()), atol=1e-4)


def test_arguments_and_defaults_are_the_same():
    def parameters(function):
        return [(it.name, it.default) for it in inspect.signature(function).parameters.values()]

    assert parameters(compat.build_ctcdecoder) == parameters(pyctcdecode.build_ctcdecoder)
    for name in "Alphabet", "LanguageModel", "BeamSearchDecoderCTC":
        ours, theirs = getattr(compat, name), getattr(pyctcdecode, name)
        for method, function in inspect.getmembers(ours, inspect.isroutine):
            if method == "__init__" or not method.startswith("_"):
                assert parameters(function) == parameters(getattr(theirs, method))


def test_labels_are_rewritten_alike():
    pool = [*" |_a▁⁇", "", "ab", "<pad>", "[PAD]", "<UNK>", "[unk]", "<s>", "▁a", "##b", "##", "[]"]
    rng = random.Random(0)
    for _ in range(3000):
        labels, found = rng.choices(pool, k=rng.randint(1, 5)), []
        for library in compat, pyctcdecode:
            try:
                found.append(library.Alphabet.build_alphabet(labels).dumps())
            except ValueError:
                found.append(None)
        assert found[0] == found[1], labels


@pytest.mark.parametrize("labels", [LETTERS, PIECES], ids=["letters", "pieces"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (None, {}),
        ("model.arpa", {}),
        ("probing.bin", {"alpha": 0.8, "beta": -1.0, "lm_score_boundary": False}),
        ("no_words.bin", {"unigrams": WORDS, "unk_score_offset": -2.0}),
    ],
)
def test_scores_are_the_same_and_folders_open_both_ways(tmp_path, labels, name, arguments):
    for saver, loader in itertools.permutations((compat, pyctcdecode)):
        saved = saver.build_ctcdecoder(labels, name and str(KENLM / name), **arguments)
        (folder := tmp_path / saver.__name__).mkdir()
        saved.save_to_dir(str(folder))
        loaded = loader.BeamSearchDecoderCTC.load_from_dir(str(folder), "utf-8")
        assert_same_beams(saved, loaded, len(labels), hotwords=["ba bé", "a-1"], hotword_weight=3.0)
    ours, theirs = (
        {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*.*")}
        for folder in (tmp_path / library.__name__ for library in (compat, pyctcdecode))
    )
    assert ours == theirs


def test_a_real_kenlm_model_is_taken():
    ours, theirs = (
        library.BeamSearchDecoderCTC(
            library.Alphabet.build_alphabet(LETTERS),
            library.LanguageModel(kenlm.Model(str(KENLM / "trie.bin")), ["ba"], 0.3),
        )
        for library in (compat, pyctcdecode)
    )
    assert_same_beams(ours, theirs, len(LETTERS))


@needs_data
def test_real_speech_keeps_its_unknown_words_whole(tmp_path):
    """Joshua's model lacks many of these words, and they must not be split into known ones."""
    path = tmp_path / "joshua.arpa"
    path.write_bytes(gzip.decompress((DATA / "lm" / "joshua_english_5gram.arpa.gz").read_bytes()))
    labels = ["<pad>", "<s>", "</s>", "<unk>", *"|etaonihsrdlumwcfgypbvk'xjqz"]
    ours, theirs = (it.build_ctcdecoder(labels, str(path)) for it in (compat, pyctcdecode))
    _, items, _ = clips("words/real_clean")
    pairs = [(ours.decode_beams(it)[0], theirs.decode_beams(it)[0]) for it in items]
    same = [(found[2], wanted[2]) for found, wanted in pairs if found[0] == wanted[0]]
    apart = [np.subtract(a[1], b[1]) for pair in same for a, b in zip(*pair, strict=True)]
    assert len(same) >= 0.9 * len(items)
    assert np.mean(np.abs(apart).max(1) <= 1) >= 0.95
