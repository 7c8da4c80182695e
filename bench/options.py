"""What the loss's options and second derivative cost, and what a delay penalty does to a model."""

import os
from functools import partial
from typing import Any

import ctckit
import ctckit.jax
import ctckit.torch
import jax
import numpy as np
import optax
import torch
from measure import (
    SEVEN_SHAPES,
    Array,
    Shape,
    fastest,
    figure,
    ms,
    name_of,
    one_core,
    print_header,
    print_machine,
    print_row,
    random_batch,
)

os.environ["CTCKIT_NUM_THREADS"] = "1"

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


def hessian_product(shape: Shape) -> None:
    scores, targets = random_batch(shape)
    direction = np.random.default_rng(1).standard_normal(scores.shape, np.float32)
    rest = np.zeros(scores.shape[:2], np.float32), targets, np.zeros(targets.shape, np.float32)
    arguments = jax.device_put((scores, direction, *rest))

    def product(loss: Any, x: Any, v: Any, *given: Any) -> Any:
        return jax.jvp(jax.grad(lambda y: loss(y, *given).sum()), (x,), (v,))[1]

    steps = [jax.jit(partial(product, it.ctc_loss)) for it in (ctckit.jax, optax)]
    ours, theirs = (np.asarray(step(*arguments)) for step in steps)
    with jax.enable_x64():
        exact = np.asarray(steps[1](scores.astype(float), direction.astype(float), *rest))
    errors = [np.abs(it - exact).max() for it in (ours, theirs)]
    if not errors[0] < 1e-5:
        raise SystemExit(f"the product is off by {errors[0]}")
    calls = {it: partial(lambda step: step(*arguments).block_until_ready(), it) for it in steps}
    a, b = fastest(calls, 5, 0.3).values()
    print_row(name_of(shape), ms(a), ms(b), figure(b / a), *(f"{it:.0e}" for it in errors))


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
            "A Hessian-vector product",
            "B, T, C, L",
            "ctckit, ms",
            "optax, ms",
            "times",
            "ctckit error",
            "optax error",
        )
        for shape in SEVEN_SHAPES[1], SEVEN_SHAPES[4]:
            hessian_product(shape)
        print_header(
            "A causal model", "`delay_penalty`", "frames from symbol to label", "strings right"
        )
        for penalty in 0, 0.005, 0.01, 0.02:
            train(penalty)


if __name__ == "__main__":
    main()
