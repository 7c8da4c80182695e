"""Runs the manual's samples, and compares what they print with what the page says.

A `text` block that directly follows a sample is its output, in which `...` stands for anything and
all white space is alike. Python and C samples always run, and without such a block they must print
nothing. A shell sample runs only if it has one. The Python samples of a page share their names.

As a program, this checks the C samples against the installation that pkg-config finds.
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
SAMPLE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.DOTALL | re.MULTILINE)
FRAMEWORK = re.compile(r"^(import|from) (ctckit\.)?(torch|jax)\b", re.MULTILINE)


def samples(page, language):
    """The code and the stated output of each."""
    found = SAMPLE.findall(page.read_text("utf-8"))
    return [
        (code, stated) for its, code, stated in found if its == language and (stated or its != "sh")
    ]


def python_pages(with_frameworks):
    codes = {page: "".join(code for code, _ in samples(page, "python")) for page in PAGES}
    return [
        page
        for page, code in codes.items()
        if code and bool(FRAMEWORK.search(code)) == with_frameworks
    ]


def run_python(code, names):
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def run_shell(code, _):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
    return subprocess.check_output(
        ["sh", "-ec", code], cwd=ROOT, env=os.environ | {"PATH": path}, encoding="utf-8"
    )


def run_c(code, _):
    script = "cc -x c - $(pkg-config --cflags --libs ctckit) && ./a.out"
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.check_output(script, shell=True, input=code, cwd=folder, encoding="utf-8")


def check(page, language):
    run = {"python": run_python, "sh": run_shell, "c": run_c}[language]
    names = {}
    for code, stated in samples(page, language):
        printed = run(code, names)
        assert doctest.OutputChecker().check_output(
            stated, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        ), f"in {page.name},\n{code}\nprints\n{printed}\nand the page says\n{stated}"


if __name__ == "__main__":
    assert any(samples(page, "c") for page in PAGES)
    for page in PAGES:
        check(page, "c")
