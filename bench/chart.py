"""Draws the README's chart from the tables of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"

PEERS = ("PyTorch", "times PyTorch"), ("optax", "times optax")
TRAINED, UNTRAINED = "#2b6cb0", "#b8c4d0"

JOBS = {
    "Loss and gradient, 16 utterances of 14 s": [
        (peer, f"16 items of 14 s, {scores}", column, colour)
        for peer, column in PEERS
        for scores, colour in (("trained", TRAINED), ("untrained", UNTRAINED))
    ],
    "Loss and gradient, 3.7 minutes": [
        (peer, f"3.7 minutes, {scores}", column, colour)
        for peer, column in PEERS
        for scores, colour in (("trained", TRAINED), ("untrained", UNTRAINED))
    ],
    "Loss and gradient, short OCR lines": [
        (peer, "64, 80, 97, 16", column, UNTRAINED) for peer, column in PEERS
    ],
    "Alignment, 3.7 and 10 minutes": [
        ("torchaudio", "3.7 minutes of speech", "times", TRAINED),
        ("torchaudio", "1, 30000, 32, 8000", "times", UNTRAINED),
    ],
    "Speech to words with a 3-gram": [
        ("flashlight-text", "clean", "flashlight / ctckit", TRAINED),
        ("pyctcdecode", "clean", "pyctcdecode / ctckit", TRAINED),
    ],
}
"""Each bar's peer, the row and column of its figure, and its colour."""


def cell(page: str, row: str, column: str) -> str:
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        header, *lines = ([c.strip() for c in line.split("|")[1:]] for line in table.splitlines())
        for line in lines:
            if column in header and line[0] == row:
                return str(line[header.index(column)])
    raise SystemExit(f"no table has the row {row!r} and the column {column!r}")


def main() -> None:
    page = (DOCS / "performance.md").read_text("utf-8")
    _, axes = plt.subplots(figsize=(8, 4.6), layout="constrained")
    place, ticks, legend = 0.0, {}, {}
    for job, bars in JOBS.items():
        place += 0.6
        ticks[place + (len(bars) + 1) / 2] = job
        for peer, row, column, colour in bars:
            place += 1
            times = cell(page, row, column)
            width = float(times.replace(",", "")) - 1
            legend[colour] = axes.barh(place, width, 0.85, 1, color=colour)
            axes.bar_label(legend[colour], [f"{times} \N{MULTIPLICATION SIGN} {peer}"], padding=4)
    names = ["a trained model's scores", "random scores"]
    axes.legend([legend[TRAINED], legend[UNTRAINED]], names, loc=(0.55, 0.3), frameon=False)
    axes.set(xscale="log", xlim=(1, 6e4), xlabel="Speed-up on one thread of an AMD EPYC (Zen 3)")
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.tick_params(which="both", length=0)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    plt.savefig(DOCS / "speed.png", dpi=110)


if __name__ == "__main__":
    main()
