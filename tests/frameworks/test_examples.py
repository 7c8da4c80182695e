"""The digits example, and the samples and docstrings that need a framework."""

import doctest
import runpy
import subprocess
import sys

import ctckit.jax
import ctckit.torch
import docstrings
import pytest
import samples
import torch


def test_either_loss_learns_to_read_digits(tmp_path):
    digits = runpy.run_path(str(samples.ROOT / "examples" / "digits.py"))
    assert digits["edit_distance"](list("kitten"), list("sitting")) == 3
    runs = {name: digits["train"](name, 400) for name in ("ctckit", "PyTorch")}
    ours, theirs = runs.values()
    assert ours.losses[:20] == pytest.approx(theirs.losses[:20], rel=1e-3)
    assert max(ours.error_rate, theirs.error_rate) < 0.1
    assert ours.error_rate == pytest.approx(theirs.error_rate, abs=0.02)
    digits["plot"](runs, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", samples.python_pages(with_frameworks=True), ids=lambda it: it.name)
def test_samples_print_what_the_page_says(page, monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "ctc_loss", torch.nn.functional.ctc_loss)
    samples.check(page, "python")


@pytest.mark.parametrize("module", [ctckit.torch, ctckit.jax], ids=lambda it: it.__name__)
def test_each_name_has_a_docstring_whose_example_holds(module):
    assert list(docstrings.missing(module)) == []
    failed, tried = doctest.testmod(module)
    assert tried > failed == 0


def test_the_package_imports_neither_framework():
    code = "import sys, ctckit; print({'torch', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
