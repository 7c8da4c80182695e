import json
from pathlib import Path

import numpy as np
import pytest
from spoken import peaks
from test_command_line import files, run  # noqa: F401

# ruff: noqa: F811

FIND = "find hi.npy kat.npy --vocab v.json"


def test_a_row_for_each_match(run):
    assert run(f"{FIND} --phrases you cat yo", "Hi,\tyou") == (
        "hi\t0.02\t0.20\t1.000\tHi, you\nhi\t0.14\t0.20\t1.000\tyou\nkat\t0.00\t0.06\t0.846\tcat\n"
    )
    assert run(f"{FIND} --phrases cat --threshold 0.9") == ""


def test_json_has_a_line_for_each_item(run):
    np.save("batch.npy", np.stack([peaks("A|B"), peaks("___")]))
    lines = run("find batch.npy --vocab v.json --phrases b --format json --frame-seconds 0.5")
    match = {"text": "b", "start": 1, "end": 1.5, "confidence": 1}
    assert list(map(json.loads, lines.splitlines())) == [
        {"version": 1, "name": "batch-0", "matches": [match]},
        {"version": 1, "name": "batch-1", "matches": []},
    ]


def test_a_file_of_phrases_adds_to_the_arguments(run):
    Path("p.txt").write_bytes("\ufeffyou \r\n\r\ncat :3\r\n\r\n".encode())
    assert run(f"{FIND} --phrases hi --phrases-file p.txt") == run(f"{FIND} --phrases hi you cat")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 2, "--phrases or --phrases-file is required"),
        ("--phrases-file empty.txt", 1, "empty.txt holds no phrase"),
        ("--phrases-file missing.txt", 1, "missing.txt"),
        ("--phrases r2d2", 1, 'error: the phrase "r2d2" has "2"'),
        ("--phrases a --threshold 50", 1, "error: threshold is 50"),
    ],
)
def test_errors(run, options, status, message):
    Path("empty.txt").write_text("\n")
    assert message in run(f"{FIND} {options}", status=status)
