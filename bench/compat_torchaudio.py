"""`ctckit.compat.torchaudio` beside torchaudio, at its defaults, on one thread.

Each call's time is the processor's, and a ratio is the median of those of calls made in turn.
"""

import re
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctckit import NgramModel
from ctckit.compat import torchaudio as ours
from measure import figure, ms, one_core, print_header, print_machine, print_row
from speech import DATA, TOKENS, model_path
from torchaudio import functional
from torchaudio.models import decoder as theirs
from trained import all_clips, clips

ROUNDS = 5


def in_turn(*calls: Callable[[], Any]) -> tuple[list[str], list[Any]]:
    """Return the two times and their ratio, and the results."""
    times, results = np.zeros((ROUNDS, 2)), [None, None]
    for turn, side in np.ndindex(times.shape):
        start = time.thread_time()
        results[side] = calls[side]()
        times[turn, side] = time.thread_time() - start
    ratio = statistics.median(times[:, 1] / times[:, 0])
    return [*map(ms, np.median(times, 0)), figure(ratio)], results


def aligner() -> None:
    batch = all_clips()
    inputs = torch.from_numpy(batch.scores).log_softmax(2), torch.from_numpy(batch.targets)
    cells, (a, b) = in_turn(*(partial(it.forced_align, *inputs) for it in (ours, functional)))
    same = f"{int((a[0] == b[0]).sum()):,} of {a[0].numel():,} frames equal"
    print_row("`forced_align`, 3.7 minutes", *cells, same)


def decoder(name: str, items: list[torch.Tensor], lexicon: str | None, lm: str | None) -> None:
    def run(decode: Any) -> list[Any]:
        return [decode(item)[0][0] for item in items]

    made = (it.ctc_decoder(lexicon, ["-", *TOKENS[1:]], lm) for it in (ours, theirs))
    cells, results = in_turn(*(partial(run, it) for it in made))
    gains = np.array([a.score - b.score for a, b in zip(*results, strict=True)])
    higher, lower = (gains > 1e-3).sum(), (gains < -1e-3).sum()
    counts = f"{len(items) - higher - lower} equal, {higher} higher, {lower} lower"
    print_row(f"`ctc_decoder`, {name}", *cells, counts)


def noisy() -> list[torch.Tensor]:
    with np.load(DATA / "words" / "real_noisy.npz") as file:
        scores = torch.from_numpy(file["scores"].astype(np.float32)).log_softmax(1)
        return [it[None] for it in scores.split(file["lengths"].tolist())][:32]


def main() -> None:
    torch.set_num_threads(1)
    print_machine()
    print_header("One thread", "call", "ctckit, ms", "torchaudio, ms", "times", "results")
    clean = [torch.from_numpy(scores).log_softmax(1)[None] for scores, _ in clips()]
    lm = str(model_path("austen"))
    words = filter(re.compile("[a-z']+").fullmatch, NgramModel(lm).words())
    with one_core(), tempfile.TemporaryDirectory() as folder:
        lexicon = Path(folder, "lexicon.txt")
        lexicon.write_text("".join(f"{word} {' '.join(word)} |\n" for word in words))
        aligner()
        decoder("lexicon and 3-gram", clean, str(lexicon), lm)
        decoder("the same, noisy", noisy(), str(lexicon), lm)
        decoder("no lexicon or model", clean, None, None)


if __name__ == "__main__":
    main()
