"""Alignment beside torchaudio's forced_align."""

import subprocess
import sys
from functools import partial

import ctckit
import numpy as np
from measure import (
    HOUR,
    Shape,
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


def beside_torchaudio(shape: Shape) -> None:
    import torch
    import torchaudio

    torch.set_num_threads(1)
    scores, targets = random_batch(shape)
    log_p = torch.from_numpy(scores).log_softmax(2)
    ours = partial(ctckit.align, log_p.numpy(), targets, kind="log_probs", threads=1)
    theirs = partial(torchaudio.functional.forced_align, log_p, torch.from_numpy(targets))
    gain = ours()[0].score - float(theirs()[1].double().sum())
    if not -1e-6 < gain < 1e-4 * -ours()[0].score:
        raise SystemExit(f"the two paths differ by {gain} nats")
    a, b = fastest({"ours": ours, "theirs": theirs}, turn=0.2).values()
    print_row(name_of(shape), ms(a), ms(b), figure(b / a), f"{abs(gain):.1f}")


def hour() -> None:
    """Run in a process of its own, whose peak is then the alignment's."""
    scores, targets = random_batch(HOUR)
    call = partial(ctckit.align, scores, targets)
    (seconds,) = fastest({"align": call}, rounds=1).values()
    if not np.isfinite(call()[0].score):
        raise SystemExit("the hour has no path")
    print_row(figure(seconds), peak_mib())


def main() -> None:
    print_machine()
    print_header(
        "One thread",
        "B, T, C, L",
        "ctckit, ms",
        "torchaudio, ms",
        "times",
        "its path is worse by, nats",
    )
    with one_core():
        beside_torchaudio((1, 1000, 32, 200))
        beside_torchaudio((1, 30000, 32, 8000))
    print_header(f"An hour: {name_of(HOUR)}", "seconds", "process peak, MiB")
    subprocess.run([sys.executable, __file__, "hour"], check=True)


if __name__ == "__main__":
    hour() if sys.argv[1:] == ["hour"] else main()
