"""What a release stored opens, and gives the results that it gave then."""

import json
import pickle
import runpy
from pathlib import Path

import ctckit
import pytest
from inputs import needs_numpy_2_pickles

RELEASES = Path(__file__).parents[1] / "release"
result_of = runpy.run_path(str(RELEASES / "stored.py"))["result_of"]
PLANS = sorted(RELEASES.glob("*/plan.json"))
STORED = [
    pytest.param(path.parent, name, result, id=f"{path.parent.name}-{name}")
    for path in RELEASES.glob("*/results.json")
    for name, result in json.loads(path.read_text("utf-8")).items()
]


def assert_holds(found, expected):
    """A record may have gained fields, and another instruction set rounds in its own way."""
    if isinstance(expected, dict):
        for name in expected:
            assert_holds(found[name], expected[name])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=0, abs=1e-12)
    else:
        assert found == expected


@needs_numpy_2_pickles
@pytest.mark.parametrize(("folder", "name", "expected"), STORED)
def test_a_pickle_gives_its_results(folder, name, expected):
    value = pickle.loads((folder / "objects.pickle").read_bytes())[name]
    assert_holds(result_of(value), expected)
    assert_holds(result_of(pickle.loads(pickle.dumps(value))), expected)


@pytest.mark.parametrize("path", PLANS, ids=lambda path: path.parent.name)
def test_a_plan_gives_its_results(path):
    expected = json.loads(path.with_name("results.json").read_text("utf-8"))["LossPlan"]
    assert_holds(result_of(ctckit.LossPlan.from_json(path.read_text("utf-8"))), expected)


@needs_numpy_2_pickles
def test_the_first_release_stored_every_class_that_can_be_pickled():
    stored = pickle.loads((RELEASES / "8834167" / "objects.pickle").read_bytes())
    missing = set(stored["classes"]) - set(map(type, stored.values()))
    assert missing == {ctckit.BeamStream, ctckit.DecoderStream}
