"""A model's folder, with the language model that pyctcdecode saves in it."""

import json
import math
import string

import numpy as np
import pytest
from ctckit import Decoder
from ctckit.__main__ import main
from reference_text import spoken, write_arpa

TOKENS = ["<pad>", "<unk>", "|", *string.ascii_lowercase]
ATTRS = {"alpha": 0.3, "beta": 2, "unk_score_offset": -4.0, "score_boundary": False}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vocab.json").write_text(json.dumps({it: i for i, it in enumerate(TOKENS)}))
    (lm := tmp_path / "language_model").mkdir()
    write_arpa(lm / "1gram.arpa", {"the": -1, "cat": -2, "sat": -3})
    (lm / "attrs.json").write_text(json.dumps(ATTRS))
    (lm / "unigrams.txt").write_text("cat\nthe\n")
    (lm / "._1gram.arpa").write_text("What macOS leaves")
    return tmp_path


def test_the_weights_mean_what_they_do_in_pyctcdecode(folder):
    decoder = Decoder.from_pretrained(folder)
    scores = spoken(decoder.vocabulary, "the cot sat quux", "the cat sat quux")
    found = decoder.decode(scores)
    assert found.text == "the cat sat quux"
    log10 = -1 - 2 - (3 + 4) - (9 + 4)
    assert found.score - found.acoustic_score == pytest.approx(0.3 * math.log(10) * log10 + 2 * 4)
    (folder / "language_model/unigrams.txt").write_text("")
    without = Decoder.from_pretrained(str(folder)).decode(scores)
    assert without.score - found.score == pytest.approx(0.3 * math.log(10) * 4)


def test_arguments_override_the_folders(folder):
    decoder = Decoder.from_pretrained(folder, word_bonus=0, unknown_unit="character")
    assert (decoder.lm_weight, decoder.word_bonus, decoder.unknown_penalty) == (0.3, 0, -0.75)
    for lm in (None, folder / "language_model/1gram.arpa"):
        decoder = Decoder.from_pretrained(folder, lm=lm)
        assert (decoder.lm is None, decoder.unigrams, decoder.lm_weight) == (lm is None, None, 0.4)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("2gram.bin", "", "must hold one.*2gram.bin.*lm=None"),
        ("attrs.json", json.dumps(ATTRS | {"alpha": "1"}), "alpha is '1'"),
        ("attrs.json", json.dumps(ATTRS | {"score_boundary": None}), "score_boundary is None"),
        ("attrs.json", "{", "attrs.json is not valid JSON"),
    ],
)
def test_a_broken_folder_is_refused(folder, name, content, message):
    (folder / "language_model" / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        Decoder.from_pretrained(folder)


@pytest.fixture
def run(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(scores, line, *more):
        np.save("scores.npy", scores)
        assert main(["decode", "scores.npy", "--format", "json", *line.split(), *more]) == 0
        return json.loads(capfd.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("", {}),
        ("--no-lm", {"lm": None}),
        ("--unigrams words --no-check-lm", {"unigrams": ["sat"]}),
        ("--lm-unit nemo --no-check-lm", {"lm_unit": "nemo", "check_lm": False}),
        (
            "--lm language_model/1gram.arpa --unknown-unit word --no-sentence-boundaries",
            {"lm": "language_model/1gram.arpa", "unknown_unit": "word", "sentence_boundaries": 0},
        ),
        (
            "--hotwords the --hotwords-file phrases --hotword-weight 2",
            {"hotwords": {"the": 2, "cot sat": 3.5, "quux": 2}},
        ),
    ],
)
def test_the_command_takes_a_folder_and_the_decoders_arguments(folder, run, line, arguments):
    (folder / "words").write_text("sat\n")
    (folder / "phrases").write_text("COT SAT :3.5\nquux\n")
    decoder = Decoder.from_pretrained(folder, **arguments)
    scores = spoken(decoder.vocabulary, "the cot sat quux", "the cat sat quux")
    found, wanted = run(scores, f"--vocab . {line}"), decoder.decode(scores)
    assert (found["text"], found["score"]) == (wanted.text, pytest.approx(wanted.score, abs=1e-4))


def test_the_command_takes_the_vocabularys_arguments(tmp_path, run):
    languages = {"eng": ["<pad>", "h", "i"], "fra": ["<pad>", "\xc3", "\xa9"]}
    nested = {name: dict(map(reversed, enumerate(tokens))) for name, tokens in languages.items()}
    (tmp_path / "mms.json").write_text(json.dumps(nested))
    scores = 9.0 * np.eye(3)[[1, 0, 0, 2, 0]]
    assert run(scores, "--vocab mms.json --language eng --separator", " ")["text"] == "h i"
    assert run(scores, "--vocab mms.json --language fra --byte-level gpt2")["text"] == "é"


def test_a_clear_word_outside_a_lexicon_does_not_empty_the_text(folder):
    decoder, lexicon = Decoder.from_pretrained(folder), ["the", "cat", "sat"]
    scores = 12 * np.eye(len(TOKENS))[[TOKENS.index(it) for it in "the|cot|sat"]]
    assert decoder.decode(scores).text == "the cot sat"
    assert decoder.replace(lexicon=lexicon).decode(scores).text == "the cat sat"
    assert Decoder.from_pretrained(folder, lexicon=lexicon).decode(scores).text == "the cat sat"
