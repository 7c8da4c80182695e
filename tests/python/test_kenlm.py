"""KenLM's binaries. Those in tests/kenlm are its build_binary's, of the ARPA file beside them."""

import gzip
import itertools
import json
import math
import os
import pickle
import random
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctckit
import numpy as np
import pytest
import reference_ngram as reference
from inputs import DATA, KENLM, needs_data

FILES = {path.stem: path.read_bytes() for path in sorted(KENLM.glob("*.bin"))}
WITH_WORDS = [name for name in FILES if name != "no_words"]
LISTED = reference.parse(reference.read_text(KENLM / "model.arpa"))
SENTENCES = list(reference.random_sentences(random.Random(0), LISTED, 100))
TOKENS = ["<pad>", " ", "a", "b", "é"]
SCORES = np.random.default_rng(0).normal(0, 2, (8, 60, len(TOKENS)))
SCORER_TRAILER = struct.pack("<4siBdd", b"EIRT", 6, 0, 0.93, 1.18) + bytes(99)


@pytest.fixture
def load(tmp_path):
    numbers = itertools.count()

    def load(data):
        path = tmp_path / f"lm{next(numbers) or ''}"  # An earlier model may have its file mapped.
        path.write_bytes(data)
        return ctckit.NgramModel(path)

    return load


def check_scores(model):
    """The weights add without rounding, and the quantisers have a code for each."""
    assert model.order == 4
    for words in [*SENTENCES, [word for part in SENTENCES[:12] for word in part]]:
        assert model.score(words) == reference.score(LISTED, words)
    assert [w in model for w in ("bé", "BÉ", "</s>", "<unk>", "", "a\0")] == [1, 0, 1, 0, 0, 0]


def decode(model, **options):
    decoder = ctckit.Decoder(ctckit.Vocabulary(TOKENS), lm=model, **options)
    return [(it.text, it.score) for it in decoder.decode_batch(SCORES)]


@pytest.mark.parametrize("name", FILES)
def test_scores_and_pickles(load, tmp_path, name):
    model = load(FILES[name])
    (tmp_path / "lm").unlink()
    check_scores(model)
    assert model.__getstate__() == {"version": 2, "kenlm": FILES[name]}
    check_scores(pickle.loads(pickle.dumps(model)))


@pytest.mark.parametrize("name", WITH_WORDS)
def test_words_and_decoding(load, name):
    model, arpa = load(FILES[name]), ctckit.NgramModel(KENLM / "model.arpa")
    assert sorted(model.words()) == sorted(arpa.words())
    for options in {}, {"lexicon": ["a", "ba", "bé", "abba", "ab"]}:
        assert decode(model, **options) == decode(arpa, **options) != decode(None, **options)


def test_a_deepspeech_scorer(load):
    model = load(FILES["no_words"] + SCORER_TRAILER)
    check_scores(model)
    with pytest.raises(ValueError, match="has no word list"):
        model.words()


def test_gzip(load):
    check_scores(load(gzip.compress(FILES["trie"])))


@pytest.mark.posix("mkfifo")
def test_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        pool.submit((tmp_path / "pipe").write_bytes, FILES["no_words"] + bytes(2**20))
        check_scores(ctckit.NgramModel(tmp_path / "pipe"))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_file_is_mapped_while_its_model_lives(load, tmp_path):
    model = load(FILES["probing"])
    assert str(tmp_path / "lm") in Path("/proc/self/maps").read_text()
    del model
    assert str(tmp_path / "lm") not in Path("/proc/self/maps").read_text()


def test_the_command_line(tmp_path):
    np.save(tmp_path / "scores.npy", SCORES)
    (tmp_path / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(TOKENS)}))
    command = [sys.executable, "-m", "ctckit", "decode", "scores.npy", "--vocab", "vocab.json"]
    output = subprocess.check_output([*command, "--lm", KENLM / "trie.bin"], cwd=tmp_path)
    assert output.decode().splitlines() == [text for text, _ in decode(KENLM / "model.arpa")]


def patched(name, place, new):
    return FILES[name][:place] + new + FILES[name][place + len(new) :]


BODY = 112 + 8 * 4
QUANTISER = BODY + 8 + 8 * 12
POINTERS = QUANTISER + 16 * (12 + 2)


@pytest.mark.parametrize(
    ("name", "place", "new", "message"),
    [
        ("trie", 49, b"4", "has format version 4, and only version 5 is read"),
        ("trie", 49, b"51\n", "has format version 51,"),
        ("trie", 34, b"incomplete\n", "is incomplete, as build_binary was interrupted"),
        ("trie", 56, struct.pack(">3f3IQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1), "another byte order"),
        ("trie", 76, struct.pack("<Q", 1), "or is from an old 32-bit KenLM"),
        ("trie", 88, b"\x01", "its header makes no sense"),
        ("trie", 88, b"\x11", "has order 17, past the limit of 16"),
        ("trie", 96, b"\x06", "has type 6"),
        ("trie", 100, b"\x02", "its header makes no sense"),
        ("trie", 104, b"\x00", "has tables of version 0, and only version 1 is read"),
        ("trie", 108, bytes(8), "it claims 0 1-grams"),
        ("trie", 116, struct.pack("<Q", 2**57), f"it claims {2**57} 2-grams"),
        ("trie", 116, struct.pack("<2Q", 2**57 - 1, 2**57 - 1), "it ends in its 2-grams"),
        ("trie", 116, b"\x01", "its word list is broken, or is not where its header implies"),
        ("trie", len(FILES["trie"]) - 30, bytes(30), "its word list is broken"),
        ("trie", BODY, b"\x0c", "its vocabulary does not match its 1-grams"),
        ("probing", 92, struct.pack("<f", math.nan), "have a multiplier of nan"),
        ("probing", 92, struct.pack("<f", 1e30), r"have a multiplier of 1e\+30"),
        ("probing", BODY, b"\x01", "has a vocabulary of version 1"),
        ("probing", BODY + 4, b"\x0e", "its vocabulary does not match its 1-grams"),
        ("quantised_trie", QUANTISER, b"\x01", "has a quantiser of version 1"),
        ("quantised_trie", QUANTISER + 1, b"\x00", "has codes of 0 and 7 bits"),
        ("quantised_trie", QUANTISER + 2, b"\x1a", "has codes of 8 and 26 bits"),
        ("array_trie", POINTERS, b"\x01", "has compressed pointers of version 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_header_gets_its_cause(load, name, place, new, message):
    with pytest.raises(ValueError, match=f"lm: the KenLM binary .*{message}"):
        load(patched(name, place, new))


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_at_any_byte_names_the_section(name):
    model, sections = ctckit.NgramModel(KENLM / "model.arpa"), []
    for end in range(8, len(FILES[name])):
        try:
            model.__setstate__({"version": 2, "kenlm": FILES[name][:end]})
            sections.append("it opened")
        except ValueError as error:
            sections.append(str(error).split("is cut short: it ends in its ")[-1])
    assert list(dict.fromkeys(sections)) == [
        *("header", "vocabulary"),
        *["quantiser"] * ("quantised" in name or name == "no_words"),
        *("1-grams", "2-grams", "3-grams", "4-grams"),
        *["word list"] * (name in WITH_WORDS),
    ]


@pytest.mark.parametrize("name", WITH_WORDS)
def test_damaged_tables_give_finite_scores(load, name):
    """Runs of these also fill hash tables, and put word numbers and pointers out of range."""
    patterns = [struct.pack("<f", x) for x in (math.nan, math.inf, -math.inf, 3e38, 1e30, 5, 0)]
    rng, end, decoded = random.Random(0), FILES[name].rindex(b"<unk>"), 0
    for _ in range(60):
        place = rng.randrange(BODY + 8, end, 4)
        pattern = rng.choice([*patterns, b"\xff" * 4, rng.randbytes(4)])
        try:
            model = load(patched(name, place, (pattern * rng.choice([1, 9, 999]))[: end - place]))
            found = decode(model, beam_width=8)
        except ValueError:
            continue
        decoded += 1
        assert all(math.isfinite(model.score(words)) for words in SENTENCES)
        assert all(math.isfinite(score) for _, score in found)
    assert decoded > 30


def test_hash_tables_without_an_empty_bucket(load):
    start, end = BODY + 8, FILES["probing"].rindex(b"<unk>")
    model = load(patched("probing", start, b"\x01" * (end - start)))
    assert "a" not in model
    assert model.score("a ba a") == pytest.approx(0, abs=1e-30)


@needs_data
def test_published_files(load):
    expected = json.loads((DATA / "kenlm" / "expected.json").read_text("utf-8"))
    for name, about in expected["files"].items():
        content = (DATA / "kenlm" / name).read_bytes()
        model = load(content + SCORER_TRAILER * ("nowords" in name))
        for sentence, score in zip(expected["sentences"], about["scores"], strict=True):
            words = ["<s>", *sentence.split(), "</s>"]
            scores = [model.word_score(words[:i], words[i]) for i in range(1, len(words))]
            assert np.cumsum(scores, dtype=np.float32)[-1] == np.float32(score), name
            assert model.score(sentence) == pytest.approx(score, abs=1e-5)
        if "end" in about:
            with pytest.raises(ValueError, match="it ends in its 4-grams"):
                load(content[: about["end"] - 1])
    older = ctckit.NgramModel(DATA / "kenlm" / "toy_data-lm.binary")
    assert older.score("there was no autopsy period") == pytest.approx(-1.849306, abs=1e-6)
