"""Holds the Python interface, and C's constants and fields, to their record, a fact on each line.

With --record it adds what is new. It never drops a line, as programs rely on each.
"""

import argparse
import dataclasses
import enum
import inspect
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import ctckit
import ctckit.compat.ctcdecode
import ctckit.compat.pyctcdecode
import ctckit.compat.torchaudio
import ctckit.jax
import ctckit.torch
import torch
from ctckit._cli.options import parser

RECORD = Path(__file__).with_name("interface.txt")
ROOT = Path(__file__).parents[2]


def of_function(name, function):
    parameters = inspect.signature(function).parameters.values()
    yield f"{name} requires ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for position, p in enumerate(parameters):
        place = "keyword" if p.kind is p.KEYWORD_ONLY else f"argument {position}"
        yield f"{name} {place} {p.name}" + ("" if p.default is p.empty else f"={p.default!r}")


def of_class(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in kind)
        return
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{f.name}" for f in dataclasses.fields(kind) if f.name[0] != "_")
        members = {key: value for key, value in vars(kind).items() if key != "__init__"}
    else:
        members = vars(kind)
    for key, member in members.items():
        if key.startswith("_") and key not in ("__init__", "__len__"):
            continue
        if callable(member) or isinstance(member, classmethod):
            yield from of_function(f"{name}.{key}", getattr(kind, key))
        else:
            yield f"{name}.{key}"


def of_module(module):
    for key in module.__all__:
        name, value = f"{module.__name__}.{key}", getattr(module, key)
        if inspect.isclass(value):
            yield from of_class(name, value)
        elif callable(value):
            yield from of_function(name, value)
        else:
            yield f"{name} = {value!r}"


def of_command(command):
    for action in command._actions:
        if action.nargs == argparse.PARSER:
            for inner in action.choices.values():
                yield from of_command(inner)
            continue
        for option in action.option_strings or [action.dest]:
            yield f"{command.prog} {option}" + " (required)" * action.required
            yield from (f"{command.prog} {option} {choice}" for choice in action.choices or ())


def of_torch_operators():
    """Exported and scripted models name these. An argument may be added, with a default."""
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("ctckit::"):
            schema = torch._C._get_schema(name, "")
            required = (it.name for it in schema.arguments if not it.has_default_value())
            yield f"{name} requires ({', '.join(required)})"
            yield f"{name} returns ({', '.join(str(it.type) for it in schema.returns)})"
            for position, it in enumerate(schema.arguments):
                default = f"={it.default_value!r}" * it.has_default_value()
                yield f"{name} argument {position} {it.real_type} {it.name}{default}"


def of_header():
    """abidiff sees neither macros nor the enums that travel as plain integers."""
    text = (ROOT / "include" / "ctckit.h").read_text("utf-8")
    for name, value in re.findall(r"\b(CTCK_[A-Z0-9_]+)(?: = | \(?)(-?\d+)\b", text):
        yield f"{name} = {value}"


def of_structs():
    """To let a struct grow, abidiff also overlooks a field that changes its name or type."""
    abi = ElementTree.parse(ROOT / "build" / "abi" / "libctckit.abi")
    types = {node.get("id"): node for node in abi.iterfind(".//*[@id]")}

    def type_of(user):
        node = types[user.get("type-id")]
        if node.tag == "function-type":
            *arguments, result = map(type_of, node)
            return f"{result}({', '.join(arguments)})"
        return node.get("name") or type_of(node) + "*" * (node.tag == "pointer-type-def")

    for struct in abi.iter("class-decl"):
        for member in struct.iter("data-member"):
            field, offset = member[0], int(member.get("layout-offset-in-bits")) // 8
            yield f"{struct.get('name')}.{field.get('name')} at {offset}: {type_of(field)}"


def main():
    now = {*of_header(), *of_structs(), *of_command(parser()), *of_torch_operators()}
    compat = ctckit.compat  # Its module for ESPnet cannot be imported without that.
    drop_ins = compat.ctcdecode, compat.pyctcdecode, compat.torchaudio
    for module in (ctckit, ctckit.audio, ctckit.jax, ctckit.torch, *drop_ins):
        now.update(of_module(module))
    recorded = set(RECORD.read_text("utf-8").splitlines())
    kept = now | {f"{line} (required)" for line in now}  # An option may become optional.
    if lost := sorted(recorded - kept):
        sys.exit("\n  ".join(["The interface lost or changed these:", *lost]))
    if "--record" in sys.argv:
        RECORD.write_text("".join(f"{line}\n" for line in sorted(now)), "utf-8")
    elif new := sorted(now - recorded):
        sys.exit("\n  ".join(["If these are to stay for good, run `make record-interface`:", *new]))


if __name__ == "__main__":
    main()
