"""Lets MkDocs build pages that are written to be read in the repository.

A file outside docs/ that a page links to becomes a page too, under its path in the repository.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
LINK = re.compile(r"(?<=\]\()(?!https?:)[\w./-]+(?=[)#])")
BANNER = re.compile(r"^/\* ---- (.+?) -+( \*/)?\n", re.MULTILINE)
LANGUAGES = {".c": "c", ".h": "c", ".py": "python"}


def place(path: Path) -> str:
    """Return where a file of the repository lies among the site's sources."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return path.relative_to(ROOT).as_posix().removesuffix(".md") + ".md"


def linked(page: Path) -> set[Path]:
    links = LINK.findall(page.read_text("utf-8"))
    return {(page.parent / link).resolve() for link in links}


def relinked(page: Path) -> str:
    """Return a page's text, with links that lead to the same files on the site."""

    def moved(link: re.Match[str]) -> str:
        target = place((page.parent / link[0]).resolve())
        return Path(os.path.relpath(target, Path(place(page)).parent)).as_posix()

    return LINK.sub(moved, page.read_text("utf-8"))


def listing(path: Path) -> str:
    """Return a page that shows source code, with a heading for each banner of the header."""
    opening, closing = f"````{LANGUAGES.get(path.suffix, 'text')}\n", "\n````\n"
    code = BANNER.sub(
        lambda it: f"{closing}\n## {it[1]}\n\n{opening}" + ("" if it[2] else "/*\n"),
        path.read_text("utf-8"),
    )
    return f"# {path.relative_to(ROOT).as_posix()}\n\n{opening}{code}{closing}"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = set()
    for file in files.documentation_pages():
        waiting |= linked(DOCS / file.src_uri)
        file.content_string = relinked(DOCS / file.src_uri)
    while waiting:
        path = waiting.pop()
        # MkDocs reports the link to a file that is missing.
        if path.is_file() and not files.get_file_from_path(place(path)):
            is_page = path.suffix == ".md"
            waiting |= linked(path) if is_page else set()
            content = relinked(path) if is_page else listing(path)
            files.append(File.generated(config, place(path), content=content))
    return files


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """In a table, a repository's viewer needs a backslash before a bar in code, and hides it."""
    return re.sub(r"<td>.*</td>", lambda cell: cell[0].replace("\\|", "|"), html)
