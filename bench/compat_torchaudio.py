"""`ctckit.compat.torchaudio` beside torchaudio, at its defaults, on one thread.

Each call's time is the processor's, and a ratio is the median of those of calls made in turn.
"""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctckit import NgramModel
from ctckit.compat import torchaudio as ours
from measure import figure, in_turn, ms, one_core, print_header, print_machine, print_row
from speech import TOKENS, clips_of, model_path
from torchaudio import functional
from torchaudio.models import decoder as theirs
from trained import all_clips


def compared(*calls: Callable[[], Any]) -> tuple[list[str], list[Any]]:
    """Return the two times and their ratio, and the results."""
    results = [call() for call in calls]
    a, b, ratio = in_turn(*calls)
    return [ms(a), ms(b), figure(ratio)], results


def aligner() -> None:
    batch = all_clips()
    inputs = torch.from_numpy(batch.scores).log_softmax(2), torch.from_numpy(batch.targets)
    cells, (a, b) = compared(*(partial(it.forced_align, *inputs) for it in (ours, functional)))
    same = f"{int((a[0] == b[0]).sum()):,} of {a[0].numel():,} frames equal"
    print_row("`forced_align`, 3.7 minutes", *cells, same)


def decoder(name: str, items: list[torch.Tensor], lexicon: str | None, lm: str | None) -> None:
    def run(decode: Any) -> list[Any]:
        return [decode(item)[0][0] for item in items]

    made = (it.ctc_decoder(lexicon, ["-", *TOKENS[1:]], lm) for it in (ours, theirs))
    cells, results = compared(*(partial(run, it) for it in made))
    gains = np.array([a.score - b.score for a, b in zip(*results, strict=True)])
    higher, lower = (gains > 1e-3).sum(), (gains < -1e-3).sum()
    counts = f"{len(items) - higher - lower} equal, {higher} higher, {lower} lower"
    print_row(f"`ctc_decoder`, {name}", *cells, counts)


def inputs(name: str) -> list[torch.Tensor]:
    return [torch.from_numpy(clip.scores).log_softmax(1)[None] for clip in clips_of(name)[:32]]


def main() -> None:
    torch.set_num_threads(1)
    print_machine()
    print_header("One thread", "call", "ctckit, ms", "torchaudio, ms", "times", "results")
    clean = inputs("speech/ljspeech")
    lm = str(model_path("austen"))
    words = filter(re.compile("[a-z']+").fullmatch, NgramModel(lm).words())
    with one_core(), tempfile.TemporaryDirectory() as folder:
        lexicon = Path(folder, "lexicon.txt")
        lexicon.write_text("".join(f"{word} {' '.join(word)} |\n" for word in words))
        aligner()
        decoder("lexicon and 3-gram", clean, str(lexicon), lm)
        decoder("the same, noisy", inputs("words/real_noisy"), str(lexicon), lm)
        decoder("no lexicon or model", clean, None, None)


if __name__ == "__main__":
    main()
