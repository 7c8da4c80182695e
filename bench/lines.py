"""How well a line's confidence tells right lines from lines with a word or two changed.

Each set's clips are aligned as one recording, with a line for each. Half of the lines, at random,
have one or two words replaced, removed or added.
"""

import warnings

import ctckit
import numpy as np
from measure import area_under_curve, print_header, print_row
from speech import clips_of, scores_of, vocabulary

SETS = ("words/dev", "words/test", "words/real_clean", "words/real_noisy")
SEEDS = range(10)
THRESHOLD = 0.1


def changed(line: str, others: list[str], rng: np.random.Generator) -> str:
    words = line.split()
    removes, adds = [(1, 1), (1, 0), (0, 1)][rng.integers(3)]
    for _ in range(min(int(rng.integers(1, 3)), len(words) - 1)):
        place = rng.integers(len(words))
        words[place : place + removes] = [others[rng.integers(len(others))]] * adds
    return " ".join(words)


def main() -> None:
    warnings.filterwarnings("ignore", "the text fits the scores badly")
    print_header(
        "Line confidence", "Set", "Area under the curve", "Right lines kept", "Changed lines kept"
    )
    for name in SETS:
        clips = clips_of(name)
        scores, truth = scores_of(clips), [clip.text for clip in clips]
        others = " ".join(truth).split()
        right: list[float] = []
        wrong: list[float] = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            texts = [changed(it, others, rng) if rng.random() < 0.5 else it for it in truth]
            found = ctckit.align_text(scores, "\n".join(texts), vocabulary())
            for line, true in zip(found.lines, truth, strict=True):
                (right if line.text == true else wrong).append(line.confidence)
        kept = (f"{np.mean(np.array(group) >= THRESHOLD):.0%}" for group in (right, wrong))
        print_row(name, f"{area_under_curve(right, wrong):.3f}", *kept)


if __name__ == "__main__":
    main()
