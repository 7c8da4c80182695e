"""Fails the build unless the reference has every public name of the package, and no other."""

from collections.abc import Iterator
from pathlib import Path

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink

SOURCE = Path(__file__).resolve().parents[2] / "python"
shown: set[str] = set()


def public_members(kind: griffe.Class) -> Iterator[str]:
    """Yield methods, properties and a record's fields, but not what a constructor stores."""
    constructor = kind.all_members.get("__init__")
    is_record = constructor is None or not constructor.lineno
    for name, member in kind.all_members.items():
        if name[0] != "_" and (is_record or member.is_function or "property" in member.labels):
            yield name


def public_names(module: griffe.Module) -> Iterator[str]:
    """Yield what `__all__` lists, here and in the public modules below, with its members."""
    for name in map(str, module.exports or ()):
        yield f"{module.path}.{name}"
        if module[name].is_class:
            yield from (f"{module.path}.{name}.{it}" for it in public_members(module[name]))
    for name, member in module.members.items():
        if isinstance(member, griffe.Module) and not name.startswith("_"):
            yield from public_names(member)


def anchors(links: list[AnchorLink]) -> Iterator[str]:
    for link in links:
        yield link.id
        yield from anchors(link.children)


def on_pre_build(config: MkDocsConfig) -> None:
    shown.clear()


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> None:
    shown.update(it for it in anchors(page.toc.items) if it.startswith("ctckit."))


def on_post_build(config: MkDocsConfig) -> None:
    package = griffe.load("ctckit", search_paths=[SOURCE], allow_inspection=False)
    assert isinstance(package, griffe.Module)
    public = set(public_names(package))
    if missing := public - shown:
        raise PluginError(f"these need a docstring, or a line in docs/python/: {sorted(missing)}")
    members = {name for name in shown if name.rpartition(".")[0] in public}
    if private := shown - public - members:
        raise PluginError(f"docs/python/ lists names that no __all__ has: {sorted(private)}")
