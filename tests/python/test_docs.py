"""The manual's samples print what their pages say, its links hold, and the demo runs."""

import re
import runpy

import pytest
import samples

RUNS = [(page, "python") for page in samples.python_pages(with_frameworks=False)]
RUNS += [(page, "sh") for page in samples.PAGES if samples.samples(page, "sh")]


@pytest.mark.parametrize(("page", "language"), RUNS, ids=lambda it: getattr(it, "name", it))
def test_samples_print_what_the_page_says(page, language):
    samples.check(page, language)


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(0.25)\n```\n\n```text\n0.3...\n```\n",
        "```python\nprint(0.25)\n```\n",
        "```sh\necho 1; echo 2\n```\n\n```text\n1\n```\n",
    ],
)
def test_a_page_that_says_otherwise_fails(text, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(AssertionError, match="the page says"):
        samples.check(page, text.split()[0].strip("`"))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def links(page):
    found = re.findall(
        r"\B\[[^][]*\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`[^`]*`", "", prose(page))
    )
    return [((page.parent / (file or page.name)).resolve(), anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]


@pytest.mark.parametrize("page", samples.PAGES, ids=lambda page: page.name)
def test_the_overview_links_the_page_and_its_links_lead_somewhere(page):
    """As the repository shows them. `make docs` checks the site, which lacks the README."""
    overview = samples.ROOT / "docs" / "index.md"
    assert page in (overview, samples.ROOT / "README.md") or (page, "") in links(overview)
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), file


def test_the_demo_prefers_the_right_transcript(capsys):
    runpy.run_path(str(samples.ROOT / "examples" / "demo.py"))
    right, wrong = map(float, re.findall(r"loss +([\d.]+)", capsys.readouterr().out))
    assert right < 1 < 10 < wrong
