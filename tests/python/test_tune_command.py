import json
from pathlib import Path

import numpy as np
import pytest
from ctckit.__main__ import main
from reference_text import write_arpa
from spoken import LETTERS, peaks

TUNE = "tune --manifest corpus/m.jsonl --vocab v.json --beam-width 4"
GOOD = {"scores_filepath": "cat.npy", "text": "a cat"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.json").write_text(json.dumps(LETTERS))
    write_arpa(Path("lm"), {"a": -1, "ca": -6.5, "cat": -6.5})
    Path("corpus").mkdir()
    scores = peaks("A_|CATS_")
    scores[6, [0, LETTERS.index("S")]] = 11, 12
    np.save("corpus/cats.npy", scores)
    scores = peaks("A_|CAT__")
    scores[5, 0] = 13
    np.save("corpus/cat.npy", scores)
    np.save("corpus/nan.npy", scores * np.nan)
    np.save("corpus/narrow.npy", scores[:, :5])


@pytest.fixture
def run(capsys):
    def run(line, entries=(), status=0):
        Path("corpus/m.jsonl").write_text("".join(f"{json.dumps(it)}\n" for it in entries))
        assert main(line.split()) == status
        return capsys.readouterr()[status].splitlines()

    return run


@pytest.mark.parametrize(("more", "weights"), [("", 1), ("--lm lm --lm-weight 0.1", 4)])
def test_the_options_that_it_prints_mend_decode(run, more, weights):
    options, *rates = run(f"{TUNE} {more}", [GOOD] * 12)
    assert len(options.split()) == 2 * weights
    decode = f"decode corpus/cat.npy --vocab v.json {more}"
    assert run(decode) != ["A CAT"] == run(f"{decode} {options}")
    assert rates == [
        "before: 50.00% (12 errors in 24 words)",
        "after: 0.00% (0 errors in 24 words)",
    ]


@pytest.mark.posix("setrlimit")
def test_characters_of_more_files_than_may_be_open(run):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        lines = run(f"{TUNE} --unit character", [GOOD] * 110)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert lines[1] == "before: 20.00% (110 errors in 550 characters)"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"scores_filepath": "cat.npy"}, "has no text"),
        (GOOD | {"scores_filepath": "none.npy"}, "No such file"),
        (GOOD | {"scores_filepath": "nan.npy"}, "holds NaN"),
        (GOOD | {"scores_filepath": "narrow.npy"}, "has 5 classes"),
        ({"audio_filepath": "a.wav", "text": "a"}, "needs --model"),
    ],
)
def test_a_bad_line_is_named(run, entry, cause):
    (message,) = run(TUNE, [GOOD, entry], status=1)
    assert "m.jsonl, line 2: " in message
    assert cause in message


def test_an_empty_manifest(run):
    assert "no words" in run(TUNE, status=1)[-1]


def test_decode_takes_a_file_of_extra_words(run):
    Path("names").write_text("Cats\n")
    decode = "decode corpus/cats.npy --vocab v.json --lm lm"
    assert (run(decode), run(f"{decode} --extra-words names")) == (["A CAT"], ["A CATS"])
