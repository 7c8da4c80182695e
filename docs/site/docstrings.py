"""Turns the docstrings, which are written for `help()`, into what Griffe's parser expects."""

import re
from typing import Any

import griffe

SHARED_ENTRY = re.compile(r"^    (\w+(?:, \w+)+):(.*(?:\n {8}.*)*)", re.MULTILINE)
CODE_OR_SHAPE = re.compile(r"(`[^`]*`)|(\[[\w.,]+\])")


def rewritten(docstring: str) -> str:
    prose, has_example, example = docstring.partition("\nExample:\n")
    # "blank, kind: As in `ctc_loss`." becomes an entry for each name.
    prose = SHARED_ENTRY.sub(
        lambda entry: "\n".join(f"    {name}:{entry[2]}" for name in entry[1].split(", ")), prose
    )
    # Markdown would take a shape such as [B,T,C] for a link.
    prose = CODE_OR_SHAPE.sub(lambda it: it[1] or f"`{it[2]}`", prose)
    return f"{prose}\nExamples:\n{example}" if has_example else prose


class Rewrite(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = rewritten(obj.docstring.value)
