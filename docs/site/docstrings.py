"""Turns the docstrings, which are written for `help()`, into what Griffe's parser expects."""

# mypy: allow-subclassing-any

import re
from typing import Any

import griffe

SHARED_ENTRY = re.compile(r"^    ([a-z]\w*(?:, \w+)+):(.*(?:\n {8}.*)*)", re.MULTILINE)
CODE_OR_SHAPE = re.compile(r"(`[^`]*`)|(\[[\w.,]+\])")
REFERRAL = re.compile(r"(?<=[Aa]s in )`(ctckit\.)?([\w.]+)`")


def rewritten(docstring: str, is_top_level: bool) -> str:
    prose, has_example, example = docstring.partition("\nExample:\n")
    # "blank, kind: As in `ctc_loss`." becomes an entry for each name.
    prose = SHARED_ENTRY.sub(
        lambda entry: "\n".join(f"    {name}:{entry[2]}" for name in entry[1].split(", ")), prose
    )
    # "ValueError, TypeError: ..." stays one entry, as its causes are not each true of both.
    prose = re.sub(r"(?<=Error), (?=\w+Error[,:])", " | ", prose)
    # Markdown would take a shape such as [B,T,C] for a link.
    prose = CODE_OR_SHAPE.sub(lambda it: it[1] or f"`{it[2]}`", prose)
    # In another module, a bare name may be that module's own.
    prose = REFERRAL.sub(
        lambda it: f"[{it[0]}][ctckit.{it[2]}]" if it[1] or is_top_level else it[0], prose
    )
    return f"{prose}\nExamples:\n{example}" if has_example else prose


class Rewrite(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = rewritten(obj.docstring.value, obj.path.startswith("ctckit._"))
