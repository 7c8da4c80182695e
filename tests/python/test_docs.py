"""The manual's samples print what their pages say, and the demo runs."""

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


def test_the_demo_prefers_the_right_transcript(capsys):
    runpy.run_path(str(samples.ROOT / "examples" / "demo.py"))
    right, wrong = map(float, re.findall(r"loss +([\d.]+)", capsys.readouterr().out))
    assert right < 1 < 10 < wrong
