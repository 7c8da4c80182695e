"""The check of the source's layers finds each kind of fault."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(str(Path(__file__).parents[1] / "layers.py"))["faults"]

SOUND = {
    "docs/architecture.md": "| `src/os/` |\n| `src/low/` |\n| `src/high/` |\n",
    "include/ctckit.h": "",
    "src/os/clock.h": "#include <time.h>",
    "src/low/a.h": '#include "os/clock.h"\n#include <math.h> /* Not getenv(). */',
    "src/low/a.c": '#include "low/a.h"',
    "src/low/b.h": '#include "low/a.h"',
    "src/high/c.h": '#include "ctckit.h"',
    "python/ext/module.c": '#include "ctckit.h"\n#include <pthread.h>',
}


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("src/low/a.c", '#include "high/c.h"', "later folder"),
        ("src/low/a.c", '#include "../high/c.h"', "later folder"),
        ("src/low/a.c", '#include "low/b.h"', "circle"),
        ("src/low/a.c", "#include <unistd.h>", "uses unistd.h"),
        ("src/low/a.c", 'char *home = getenv("HOME");', "uses getenv"),
        ("src/new/d.c", "", "the table lacks"),
        ("python/ext/module.c", '#include "os/clock.h"', "not public"),
    ],
)
def test_one_wrong_line_is_the_one_fault(tmp_path, file, line, fault):
    for name, text in {**SOUND, file: f"{SOUND.get(file, '')}\n{line}"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    [found] = faults(tmp_path.resolve())
    assert fault in found
