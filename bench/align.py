"""Alignment beside torchaudio's forced_align, on hours of speech, and of a written text."""

import subprocess
import sys
from functools import partial
from typing import cast

import ctckit
import trained
from measure import (
    HOUR,
    Array,
    fastest,
    figure,
    ms,
    name_of,
    one_core,
    peak_mib,
    print_header,
    print_machine,
    print_row,
    random_batch,
)
from speech import clips_of, vocabulary


def beside_torchaudio(name: str, scores: Array, targets: Array) -> None:
    import torch
    import torchaudio

    torch.set_num_threads(1)
    log_p = torch.from_numpy(scores).log_softmax(2)
    ours = partial(ctckit.align, log_p.numpy(), targets, kind="log_probs", threads=1)
    theirs = partial(torchaudio.functional.forced_align, log_p, torch.from_numpy(targets))
    score = cast(list[ctckit.Alignment], ours())[0].score
    gain = score - float(theirs()[1].double().sum())
    if not -1e-6 < gain < 1e-4 * -score:
        raise SystemExit(f"the two paths differ by {gain} nats")
    a, b = fastest({"ours": ours, "theirs": theirs}, turn=0.2).values()
    print_row(name, ms(a), ms(b), figure(b / a), f"{abs(gain):.1f}")


def with_wildcards(scores: Array, targets: Array) -> tuple[Array, Array]:
    targets[:, 100::500] = ctckit.WILDCARD
    return scores, targets


LONG = {
    "an hour of speech": lambda: trained.all_clips(16)[:2],
    "ten hours": lambda: trained.all_clips(160)[:2],
    "the hour, with a wildcard for every 500th label": lambda: with_wildcards(
        *trained.all_clips(16)[:2]
    ),
    f"random logits: {name_of(HOUR)}": lambda: random_batch(HOUR),
}


def long_input(name: str) -> None:
    """Run in a process of its own, whose peak is then the alignment's."""
    call = partial(ctckit.align, *LONG[name]())
    if cast(list[ctckit.Alignment], call())[0].status is not ctckit.Status.OK:
        raise SystemExit(f"{name} has no path")
    (seconds,) = fastest({"align": call}, rounds=3).values()
    print_row(name, figure(seconds), peak_mib())


def written_text(name: str, copies: int) -> None:
    """The texts have punctuation, and dashes that take a second pass."""
    text = " ".join(clip.text for clip in clips_of() * copies)
    scores = trained.all_clips(copies).scores[0]
    written = partial(ctckit.align_text, scores, text, vocabulary())
    a, b = fastest(
        {"text": written, "labels": partial(ctckit.align, scores, written().labels)}
    ).values()
    print_row(name, ms(a), ms(b), figure(a / b))


def main() -> None:
    print_machine()
    columns = "ctckit, ms", "torchaudio, ms", "times", "its path is worse by, nats"
    with one_core():
        print_header("Trained scores", "wav2vec2 on", *columns)
        scores, targets, *_ = trained.batch_of([trained.joined(trained.clips()[2:4])])
        beside_torchaudio(f"{scores.shape[1] / 50:.0f} s of speech", scores, targets)
        beside_torchaudio("3.7 minutes of speech", *trained.all_clips()[:2])
        print_header("Random logits", "B, T, C, L", *columns)
        for shape in (1, 1000, 32, 200), (1, 30000, 32, 8000):
            beside_torchaudio(name_of(shape), *random_batch(shape))
        print_header("A written text", "input", "align_text, ms", "align, ms", "ratio")
        written_text("3.7 minutes", 1)
        written_text("an hour", 16)
        print_header("Long input", "input", "seconds", "process peak, MiB")
        for name in LONG:
            subprocess.run([sys.executable, __file__, name], check=True)


if __name__ == "__main__":
    long_input(sys.argv[1]) if sys.argv[1:] else main()
