"""`decode` and `align` over a manifest of scores. Recordings and Dask are tested elsewhere."""

import json
import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from ctckit.__main__ import main
from ctckit._cli.results import lock
from spoken import LETTERS, peaks

# Windows words the cause itself, in the user's language.
NO_SUCH_FILE = "" if sys.platform == "win32" else "No such file"

DECODE = "decode --manifest corpus/m.jsonl --vocab v.json"
ALIGN = "align --manifest corpus/m.jsonl --vocab v.json"
ITEMS = [
    {"scores_filepath": "hi.npy", "text": "Hi, you!", "speaker": "Zoë\u2028\ud800"},
    {"scores_filepath": "gone.npy", "text": "cat"},
    {"text": "cat", "scores_filepath": "cat.npy", "error": "an earlier run's"},
]


def write(items, path="corpus/m.jsonl"):
    Path(path).write_text("".join(json.dumps(item) + "\n" for item in items))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("corpus")
    Path("v.json").write_text(json.dumps(LETTERS))
    np.save("corpus/hi.npy", peaks("_HII_|_YOU|___"))
    np.save("corpus/cat.npy", peaks("CAT__"))
    write(ITEMS)


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        try:
            code = main(line.split())
        except SystemExit as stop:
            code = stop.code
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("corpus", "single"),
    [
        (DECODE, "decode corpus/hi.npy --vocab v.json --format json"),
        (ALIGN, "align corpus/hi.npy --vocab v.json --text-file t.txt"),
    ],
)
def test_each_object_gets_what_a_single_run_prints(run, corpus, single):
    Path("t.txt").write_text("Hi, you!")
    options = " --frame-seconds 0.5 --kind log_probs"
    printed = run(corpus + options, status=1)
    first, second, third = objects(printed.out)
    assert first.pop("ctckit")["version"] == 1
    assert first == ITEMS[0] | {"result": json.loads(run(single + options).out)}
    assert ("result" in second, "gone.npy: No such file" in second["error"]) == (False, True)
    assert ("error" in third, third["result"]["text"].lower()) == (False, "cat")
    assert "1 of 3 items failed. The first is line 2: " in printed.err


def test_the_decoders_options_reach_a_corpus(run):
    write(ITEMS[:1])
    (line,) = objects(run(DECODE + " --no-merge-repeats --top-paths 3 --beam-threshold 99").out)
    assert (line["result"]["text"], len(line["alternatives"])) == ("HII YOU", 2)


def test_each_kind_of_bad_item_costs_only_itself(run):
    Path("corpus/empty.npy").touch()
    np.save("corpus/nan.npy", peaks("A") * np.nan)
    np.save("corpus/batch.npy", np.stack([peaks("A")] * 2))
    bad = {
        "not a whole .npy file": {"scores_filepath": "empty.npy", "text": "a"},
        "frame 0": {"scores_filepath": "nan.npy", "text": "a"},
        "holds 2 items": {"scores_filepath": "batch.npy", "text": "a"},
        "frames": {"scores_filepath": "cat.npy", "text": "a text that is too long"},
        "no text": {"scores_filepath": "cat.npy"},
        "needs --model": {"audio_filepath": "a.wav", "text": "a"},
        "embedded null": {"scores_filepath": "a\0.npy", "text": "a"},
        "not a JSON object": 7,
    }
    write([*bad.values(), ITEMS[2]])
    *failed, last = objects(run(ALIGN, status=1).out)
    for cause, line in zip(bad, failed, strict=True):
        assert cause in line["error"]
    assert (failed[-1]["line"], last["result"]["text"]) == ("7", "cat")


def test_an_items_warnings_are_in_its_line(run):
    np.save("corpus/probs.npy", peaks("A__") / 12)
    write([{"scores_filepath": f"{name}.npy"} for name in ("cat", "probs", "probs")])
    printed = run(DECODE)
    assert [len(line.get("warnings", ())) for line in objects(printed.out)] == [0, 1, 1]
    assert "2 of 3 have warnings. The first is line 2: scores look like" in printed.err


def test_output_that_is_cut_anywhere_is_completed(run):
    run(DECODE + " -o whole", status=1)
    whole = Path("whole").read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == 10]
    inside_a_letter = whole.index("ë".encode()) + 1
    for cut in [*range(0, len(whole), 41), inside_a_letter, *ends, ends[0] + 1]:
        Path("out").write_bytes(whole[:cut] + b"\0" * (cut % 3))
        assert "1 of 3 items failed" in run(DECODE + " -o out --threads 1", status=1).err
        assert Path("out").read_bytes() == whole


def test_a_killed_run_goes_on_and_repeats_nothing(run):
    np.save("corpus/long.npy", np.tile(peaks("A|___"), (100, 1)))
    for number in range(150):
        os.link("corpus/long.npy", f"corpus/{number}.npy")
    write({"scores_filepath": f"{number}.npy"} for number in range(150))
    run(DECODE + " -o whole")
    with subprocess.Popen([sys.executable, "-m", "ctckit", *DECODE.split(), "-o", "out"]) as other:
        while other.poll() is None and not (os.path.exists("out") and os.path.getsize("out")):
            time.sleep(0.001)
        other.kill()
    done = Path("out").read_bytes().count(b"\n")
    for number in range(done):
        os.unlink(f"corpus/{number}.npy")
    run(DECODE + " -o out")
    assert Path("out").read_bytes() == Path("whole").read_bytes()


def test_a_manifest_may_grow(run):
    write(ITEMS[:1])
    run(DECODE + " -o out")
    write(ITEMS)
    run(DECODE + " -o out", status=1)
    assert Path("out").read_text("utf-8") == run(DECODE, status=1).out


@pytest.mark.parametrize(
    ("line", "change"),
    [
        (ALIGN, None),
        (DECODE + " --beam-width 3", None),
        (DECODE, lambda: write(ITEMS[::-1])),
        (DECODE, lambda: write(ITEMS[:2])),
        (DECODE, lambda: write([ITEMS[0] | {"text": "Hi"}, *ITEMS[1:]])),
        (DECODE, lambda: Path("v.json").write_text(json.dumps(LETTERS).lower())),
        (DECODE.replace("corpus", "copy"), lambda: shutil.copytree("corpus", "copy")),
        (DECODE, lambda: Path("out").write_text("my notes")),
        (DECODE, lambda: shutil.copy("corpus/m.jsonl", "out")),
    ],
)
def test_other_output_is_refused_and_left_alone(run, line, change):
    run(DECODE + " -o out", status=1)
    os.truncate("out", os.path.getsize("out") - 9)
    if change:
        change()
    before = Path("out").read_bytes()
    assert "another command or manifest" in run(line + " -o out", status=1).err
    assert Path("out").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("alphabet.json", {"labels": LETTERS}, {"labels": [it.lower() for it in LETTERS]}),
        ("special_tokens_map.json", {"pad_token": "<pad>"}, {"pad_token": "'"}),
        ("added_tokens.json", {}, {"<x>": len(LETTERS)}),
        ("preprocessor_config.json", {"do_normalize": True}, {"do_normalize": False}),
    ],
)
def test_output_from_a_folder_that_has_since_changed_is_refused(run, name, before, after):
    os.mkdir("model")
    if name != "alphabet.json":
        shutil.copy("v.json", "model/vocab.json")
    line = DECODE.replace("v.json", "model") + " -o out"
    Path("model", name).write_text(json.dumps(before))
    assert "1 of 3 items failed" in run(line, status=1).err
    Path("model", name).write_text(json.dumps(after))
    assert "another command or manifest" in run(line, status=1).err


@pytest.mark.parametrize("changed", [np.s_[:1], np.s_[5_000_000:5_200_000], np.s_[-1:]])
def test_output_from_weights_that_differ_only_in_a_part_is_refused(run, changed):
    os.mkdir("model")
    shutil.copy("v.json", "model/vocab.json")
    line, weights = DECODE.replace("v.json", "model") + " -o out", np.zeros(2**23, np.uint8)
    weights.tofile("model/model.safetensors")
    assert "1 of 3 items failed" in run(line, status=1).err
    weights[changed] = 1
    weights.tofile("model/model.safetensors")
    assert "another command or manifest" in run(line, status=1).err


def test_a_later_version_a_damaged_line_and_a_second_writer_are_refused(run):
    whole = run(DECODE, status=1).out.encode()
    Path("out").write_bytes(whole.replace(b'{"version": 1, "c', b'{"version": 2, "c'))
    assert "a later version" in run(DECODE + " -o out", status=1).err
    Path("out").write_bytes(whole.replace(b'"words"', b"words"))
    assert "line 1, is damaged" in run(DECODE + " -o out", status=1).err
    with open("out", "wb") as held:
        assert lock(held)
        assert Path("out").read_bytes() == b""  # Others may follow its progress.
        assert "another run" in run(DECODE + " -o out", status=1).err


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        (DECODE + " corpus/hi.npy", 2, "no other file"),
        (ALIGN + " --text-file t.txt", 2, "no other file"),
        (ALIGN + " --plot p.png", 2, "--plot"),
        (DECODE + " --format srt", 2, "writes JSON"),
        (DECODE + " --workers 0", 2, "at least 1"),
        (DECODE + " --model m", 2, "not allowed with"),
        (DECODE + " --device cpu", 2, "needs --model"),
        ("decode corpus/hi.npy --vocab v.json --workers 2", 2, "needs --manifest"),
        ("decode --vocab v.json", 2, "name a recording"),
        ("align --vocab v.json corpus/hi.npy", 2, "--text-file"),
        ("decode v.json --vocab v.json", 1, "a recording needs --model"),
        ("decode --vocab v.json --manifest gone", 1, "gone: No such file"),
        (DECODE + " --beam-width 0", 1, "beam_width"),
        (DECODE + " --lm gone.arpa", 1, "gone.arpa: " + NO_SUCH_FILE),
        (DECODE + " --workers 2", 1, "ctckit[dask]"),
        ("decode a.wav --model corpus", 1, "ctckit[audio]"),
    ],
)
def test_a_mistake_gets_one_line_and_no_output(run, monkeypatch, line, status, cause):
    shutil.copy("v.json", "corpus/vocab.json")
    monkeypatch.delitem(sys.modules, "ctckit._cli.cluster", raising=False)
    for package in ("distributed", "av"):
        monkeypatch.setitem(sys.modules, package, None)
    (message,) = run(line + " -o out", status).err.splitlines()
    assert (cause in message, os.path.exists("out")) == (True, False), message


def test_memory_does_not_grow_with_the_manifest(run):
    def peak(lines):
        write([ITEMS[2] | {"notes": "x" * 20_000}] * lines)
        tracemalloc.start()
        run(DECODE + " -o out")
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    few = peak(20)
    assert max(peak(200), peak(210)) < few + 1_000_000


def test_an_item_without_a_hypothesis_keeps_its_place_among_top_paths(run):
    np.save("corpus/hi.npy", peaks("_HI_") / 12)
    np.save("corpus/cat.npy", peaks("CAT__") / 12)
    write([ITEMS[0], ITEMS[2]])
    Path("words.txt").write_text("cat")
    found = objects(run(DECODE + " --kind probs --lexicon words.txt --top-paths 2").out)
    assert [(it["result"]["text"], it["result"]["score"]) for it in found] == [
        ("", None),
        ("CAT", 0),
    ]
