"""The lines of an aligned text."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from ctckit import Decoder, Line, Vocabulary, align_text
from inputs import needs_numpy_2_pickles
from spoken import LETTERS, peaks

VOCABULARY = Vocabulary(LETTERS)


def lines(path, text):
    return align_text(peaks(path), text, VOCABULARY).lines


@pytest.mark.parametrize("end", ["\r\n", "\n \n\n", *"\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"])
def test_lines_have_their_own_text_and_times(end):
    text = end.join(["\ufeff", " A\x1f \tb, ", "- c", "* * *", "d", ""])
    assert lines("_A|B|__C|_D_", text) == [
        Line("A b,", 1, 4, 1),
        Line("- c", 7, 8, 1),
        Line("* * *", 8, 8, 0, spoken=False),
        Line("d", 10, 11, 1),
    ]


def test_odd_texts():
    assert lines("__", " \n") == []
    assert Decoder(VOCABULARY).decode(peaks("_A_")).lines == []
    assert [line.text for line in lines("A|B", "a\0\n\nb\ud800")] == ["a\0", "b\ud800"]
    assert [line.text for line in lines("A_B|C", "你好\n吗")] == ["你好", "吗"]


@pytest.mark.parametrize(
    ("text", "wrong_frames"),
    [
        ("a b\nc d", [0, 0]),
        ("a x\nc d", [1, 0]),
        ("a\nc d", [1, 0]),
        ("b\nc d", [1, 0]),
        ("a b\nc", [0, 1]),
    ],
)
def test_a_fault_costs_only_its_own_line(text, wrong_frames):
    """A wrong frame is 12 nats below the best class, and a stretch is 12 frames."""
    found = [line.confidence for line in lines("A|B|________C|D", text)]
    assert found == pytest.approx([math.exp(-count) for count in wrong_frames])


@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_confidence_is_that_of_the_worst_stretch(kind, dtype):
    rng = np.random.default_rng(1)
    logits = peaks("".join(rng.choice([*"ABC|____"], 300))) / 3 + rng.normal(size=(300, 29))
    log_probs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
    scores = {"logits": logits, "log_probs": log_probs, "probs": np.exp(log_probs)}[kind]
    scores = scores.astype(dtype)
    found = align_text(scores, "abc cab\nbac a b c ab\nca" + " cb" * 9, VOCABULARY, kind=kind)

    logs = np.log(scores.astype(float)) if kind == "probs" else scores.astype(float)
    path = np.zeros(300, int)
    for label, (start, end) in zip(found.labels, found.spans, strict=True):
        path[start:end] = label
    regret = logs.max(1) - logs[range(300), path]
    counted = (path != 0) | (logs.argmax(1) != 0)
    a, b, c = found.lines
    cuts = [0, (a.end + b.start) // 2, (b.end + c.start) // 2, 300]
    for line, start, end in zip(found.lines, cuts, cuts[1:], strict=False):
        worst = np.convolve(regret[start:end][counted[start:end]], np.ones(12)).max()
        assert line.confidence == pytest.approx(math.exp(-worst / 12))


@needs_numpy_2_pickles
def test_pickles():
    found = align_text(peaks("A|B"), "a\nb", VOCABULARY)
    assert pickle.loads(pickle.dumps(found)).lines == found.lines
    stored = Path(__file__).parents[1] / "release" / "8834167" / "objects.pickle"
    old = pickle.loads(stored.read_bytes())["Transcript"]
    assert (old.lines, old.gaps, old.gaps_allowed, old.words[0].spoken) == ([], [], False, True)


def test_a_wildcard_that_is_not_heard_spoils_its_line():
    assert [line.confidence for line in lines("A|___|B|C|D|E", "a 12 b\nc 12 e")] == [0, 1]
