"""What `merge_repeats=False` and `delay_penalty` cost, and what the penalty does to a model."""

from functools import partial

import ctckit
import ctckit.torch
import numpy as np
import torch
from measure import (
    SEVEN_SHAPES,
    Array,
    fastest,
    name_of,
    one_core,
    print_header,
    print_machine,
    print_row,
    random_batch,
)

SYMBOLS, LENGTH, SPAN = 10, 8, 12
PATTERNS = np.random.default_rng(0).standard_normal((SYMBOLS, 8)).astype(np.float32)


def synthetic(count: int, rng: np.random.Generator) -> tuple[torch.Tensor, Array]:
    """Return [B,8,T] and labels. A symbol is SPAN noisy frames: its pattern, then a pause."""
    labels = rng.integers(SYMBOLS, size=(count, LENGTH))
    clean = np.repeat(PATTERNS[labels], SPAN, axis=1)
    clean[:, np.arange(LENGTH * SPAN) % SPAN >= SPAN - 4] = 0
    noisy = clean + 0.7 * rng.standard_normal(clean.shape, np.float32)
    return torch.from_numpy(noisy).transpose(1, 2), labels + 1


def train(penalty: float) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(1)
    model = torch.nn.Sequential(
        torch.nn.ConstantPad1d((SPAN - 1, 0), 0),  # No frame sees a later one.
        torch.nn.Conv1d(8, 64, SPAN),
        torch.nn.ReLU(),
        torch.nn.Conv1d(64, SYMBOLS + 1, 1),
    )
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    criterion = ctckit.torch.CTCLoss(kind="logits", delay_penalty=penalty)
    for _ in range(1500):
        inputs, labels = synthetic(16, rng)
        lengths = [LENGTH * SPAN] * 16, [LENGTH] * 16
        optimiser.zero_grad()
        criterion(model(inputs).permute(2, 0, 1), torch.from_numpy(labels), *lengths).backward()
        optimiser.step()
    inputs, labels = synthetic(500, rng)
    scores = model(inputs).detach().transpose(1, 2).numpy()
    found = ctckit.greedy(scores)
    right = [it for it, true in zip(found, labels, strict=True) if np.array_equal(it.labels, true)]
    delay = np.mean([np.asarray(it.spans)[:, 0] - SPAN * np.arange(LENGTH) for it in right])
    print_row(penalty, f"{delay:.1f}", f"{len(right) / len(labels):.0%}")


def main() -> None:
    print_machine()
    torch.set_num_threads(1)
    with one_core():
        print_header(
            "Time, as a share of the plain loss's",
            *("B, T, C, L", "`merge_repeats=False`", "`delay_penalty=0.01`"),
        )
        for shape in SEVEN_SHAPES:
            call = partial(ctckit.ctc_loss, *random_batch(shape), threads=1)
            calls = call, partial(call, merge_repeats=False), partial(call, delay_penalty=0.01)
            plain, *others = fastest(dict(enumerate(calls)), 15, 0.02).values()
            print_row(name_of(shape), *(f"{other / plain:.2f}" for other in others))
        print_header(
            "A causal model", "`delay_penalty`", "frames from symbol to label", "strings right"
        )
        for penalty in 0, 0.005, 0.01, 0.02:
            train(penalty)


if __name__ == "__main__":
    main()
