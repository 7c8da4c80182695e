"""Each public name has its source and a docstring, and its pickle names no private module."""

import abc
import copy
import doctest
import inspect
import io
import math
import pickle
import runpy
from pathlib import Path

import ctckit
import docstrings
import numpy as np
import pytest

STORED = runpy.run_path(str(Path(__file__).parents[1] / "release" / "stored.py"))
NAMES = {name: getattr(ctckit, name) for name in ctckit.__all__ if not name.isupper()}
METHODS = {
    f"{name}.{key}": getattr(kind, key)
    for name, kind in NAMES.items()
    if inspect.isclass(kind)
    for key in vars(kind)
    if not key.startswith("_") and inspect.isroutine(getattr(kind, key))
}
EVERYTHING = NAMES | METHODS


def reopened(value, protocol=pickle.HIGHEST_PROTOCOL):
    class Strict(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("ctckit."), f"the pickle names {module}.{name}"
            return super().find_class(module, name)

    return Strict(io.BytesIO(pickle.dumps(value, protocol))).load()


@pytest.mark.parametrize("name", EVERYTHING)
def test_a_name_has_its_source_and_pickles_as_itself(name):
    value = EVERYTHING[name]
    word = "class" if inspect.isclass(value) else "def"
    assert f"{word} {value.__name__}" in inspect.getsource(value)
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert reopened(value, protocol) == value


def test_each_name_has_a_docstring():
    assert list(docstrings.missing(ctckit)) == []


def test_the_examples_in_the_docstrings_hold():
    runner, scope = doctest.DocTestRunner(), vars(ctckit) | {"math": math, "np": np}
    for name, value in EVERYTHING.items():
        runner.run(doctest.DocTestParser().get_doctest(value.__doc__, scope, name, None, 0))
    assert runner.tries > runner.failures == 0


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_instances_and_bound_methods_name_only_the_package(protocol, tmp_path):
    for value in STORED["objects"](tmp_path).values():
        assert STORED["result_of"](reopened(value, protocol)) == STORED["result_of"](value)


class Vocabulary(ctckit.Vocabulary, abc.ABC):
    pass


def test_a_subclass_stays_itself_even_with_its_bases_name():
    own = Vocabulary(["<blank>", "a"])
    assert type(reopened(own)) is type(copy.deepcopy(own)) is Vocabulary
