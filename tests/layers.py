"""Includes point one way: up the first table of docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
LAYERS = re.findall(r"^\| `src/([\w/]+)/`", TABLE, re.MULTILINE)


def layer_of(path):
    return next((it for it in LAYERS if path.is_relative_to(ROOT / "src" / it)), None)


def faults():
    for path in ROOT.glob("src/*/**/*.[ch]"):
        own = layer_of(path)
        allowed = LAYERS[: LAYERS.index(own) + 1] if own else []
        for folder in re.findall(r'#include "([\w/]+)/', path.read_text("utf-8")):
            if layer_of(ROOT / "src" / folder) not in [*allowed, "base", "simd", "os"]:
                yield f"{path.relative_to(ROOT)} includes {folder}/, which is not above it"


sys.exit("\n".join(faults()) or None)
