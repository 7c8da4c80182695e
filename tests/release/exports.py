"""Checks that a shared library, of any system, exports the header's functions and nothing else."""

import re
import sys
from pathlib import Path

import lief

HEADER = Path(__file__).resolve().parents[2] / "include" / "ctckit.h"
# From musl's start files, and from zig's linker for macOS.
TOOLCHAIN = {"_init", "_fini", "__dso_handle", "_mh_dylib_header"}


def exported(path):
    library = lief.parse(path)
    if isinstance(library, lief.PE.Binary):
        return {it.name for it in library.get_export().entries}
    names = {it.name for it in library.exported_symbols}
    if isinstance(library, lief.MachO.Binary):
        return {name.removeprefix("_") for name in names}
    return names


if __name__ == "__main__":
    lief.logging.disable()
    public = set(re.findall(r"^CTCK_API [^(]*?(\w+)\(", HEADER.read_text("utf-8"), re.MULTILINE))
    found = exported(sys.argv[1]) - TOOLCHAIN
    if found != public:
        sys.exit(f"{sys.argv[1]} lacks {sorted(public - found)}, and adds {sorted(found - public)}")
