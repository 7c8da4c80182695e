import copy
import json
import pickle

import jiwer
import numpy as np
import pytest
from ctckit import error_rate

WORDS = ["a", "A", "b", "ab", "é", "e\u0301", "中", "a,", "", " "]


@pytest.mark.parametrize("unit", ["word", "character"])
def test_the_total_is_jiwers(unit):
    rng = np.random.default_rng(0)
    process = jiwer.process_words if unit == "word" else jiwer.process_characters
    for _ in range(400):
        items, longest = rng.integers(1, 4), rng.choice([1, 3, 12, 200])
        true, found = (
            [" ".join(rng.choice(WORDS, rng.integers(longest))) for _ in range(items)] for _ in "tf"
        )
        ours, theirs = error_rate(true, found, unit=unit), process(true, found)
        assert ours.errors == theirs.substitutions + theirs.deletions + theirs.insertions
        assert ours.count == theirs.hits + theirs.substitutions + theirs.deletions
        assert ours.insertions - ours.deletions == theirs.insertions - theirs.deletions
        assert ours.rate == (theirs.wer if unit == "word" else theirs.cer)


def test_each_kind_of_error():
    found = error_rate("one two three four five six", "One two\tfour\nfive six seven eight")
    assert (found.substitutions, found.deletions, found.insertions, found.count) == (1, 1, 2, 6)
    assert (error_rate([], []).rate, error_rate("", "a b").rate) == (0, 2)
    assert error_rate(iter(["a b"]), np.array(["a c"]), unit="character").rate == 1 / 3


def test_it_is_a_float_that_keeps_its_counts():
    found = error_rate("a b c d", "a b c")
    assert (found, f"{found:.0%}", json.dumps(found)) == (0.25, "25%", "0.25")
    assert str(found) == "ErrorRate(rate=0.25, substitutions=0, deletions=1, insertions=0, count=4)"
    copies = [pickle.loads(pickle.dumps(found, protocol)) for protocol in (0, 2, 5)]
    assert {(it, repr(it)) for it in [*copies, copy.deepcopy(found)]} == {(0.25, repr(found))}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((["a", "b"], ["a"]), ValueError, "2 references, but 1 hypotheses"),
        (("a b", ["a", "b"]), ValueError, "1 references, but 2 hypotheses"),
        (([["a"]], ["a"]), TypeError, "references: position 0 is a list"),
        ((["a"], {"a"}), TypeError, "hypotheses is a set"),
        ((b"a", "a"), TypeError, "references is a bytes"),
        (("a", None), TypeError, "hypotheses is a NoneType"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        error_rate(*arguments)


def test_a_bad_unit():
    with pytest.raises(ValueError, match="unit is 'char'"):
        error_rate("a", "a", unit="char")
