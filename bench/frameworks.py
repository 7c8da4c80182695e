"""What PyTorch and JAX add to the plain call, and what a change of import gains."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import ctckit
import numpy as np
from measure import (
    SEVEN_SHAPES,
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

os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # Huge pages make PyTorch up to twice as fast.
os.environ["CTCKIT_NUM_THREADS"] = "1"

Side = Callable[[], tuple[Any, Any]]
"""Returns a loss and a gradient."""


def with_gradient(loss: Callable[[Any], Any], scores: Any) -> Side:
    import torch

    leaf = torch.from_numpy(scores).requires_grad_()

    def call() -> tuple[Any, Any]:
        value = loss(leaf)
        return value.detach(), torch.autograd.grad(value, leaf)[0]

    return call


def torch_losses(shape: Shape) -> dict[str, Callable[[Any], Any]]:
    """Return three ways to the mean loss of time-major logits."""
    import torch
    from ctckit.torch import ctc_loss

    items, frames, _, labels = shape
    targets = torch.from_numpy(random_batch(shape)[1]).long()
    rest = targets, torch.full((items,), frames), torch.full((items,), labels)
    return {
        "PyTorch": lambda x: torch.nn.functional.ctc_loss(x.log_softmax(2), *rest),
        "import": lambda x: ctc_loss(x.log_softmax(2), *rest),
        "logits": lambda x: ctc_loss(x, *rest, kind="logits"),
    }


def with_jax(shape: Shape) -> Side:
    import jax
    from ctckit.jax import ctc_loss

    scores, targets = random_batch(shape)
    paddings = np.zeros(scores.shape[:2], np.float32), np.zeros(targets.shape, np.float32)
    arguments = jax.device_put((scores, paddings[0], targets, paddings[1]))
    step = jax.jit(jax.value_and_grad(lambda *given: ctc_loss(*given).mean() / shape[3]))
    return lambda: jax.block_until_ready(step(*arguments))


def check(name: str, result: tuple[Any, Any], loss: float, grad: Any, tolerance: float) -> None:
    error = np.abs(np.asarray(result[1]) - np.asarray(grad)).max() / np.abs(np.asarray(grad)).max()
    if not max(abs(float(result[0]) / float(loss) - 1), error) <= tolerance:
        raise SystemExit(f"{name} disagrees: loss {result[0]} for {loss}, gradient off by {error}")


def overhead(shape: Shape) -> None:
    scores, targets = random_batch(shape)
    plain = partial(ctckit.ctc_loss, scores, targets)
    fused = torch_losses(shape)["logits"]
    sides = {
        "PyTorch": with_gradient(lambda x: fused(x.transpose(0, 1)), scores),
        "JAX": with_jax(shape),
    }
    result, count = plain(), targets.size
    for name, side in sides.items():
        check(name, side(), result.loss.sum(dtype=float) / count, result.grad / count, 1e-5)
    seconds = fastest({"plain": plain, **sides}, rounds=30)
    limit = 2 * seconds["plain"] if shape[2] > 1000 else 1.5 * seconds["plain"] + 0.15e-3
    ratios = (f"{seconds[name] / seconds['plain']:.2f}" for name in sides)
    print_row(name_of(shape), *map(ms, seconds.values()), ms(limit), *ratios)


def print_beside_pytorch(shape: tuple[int, ...], seconds: dict[str, float]) -> None:
    theirs, *ours = seconds.values()
    print_row(name_of(shape), *map(ms, seconds.values()), *(figure(theirs / t) for t in ours))


def change_of_import(shape: Shape) -> None:
    scores = random_batch(shape)[0].swapaxes(0, 1).copy()
    sides = {name: with_gradient(loss, scores) for name, loss in torch_losses(shape).items()}
    results: dict[str, tuple[Any, Any]] = {}

    def keep(name: str) -> None:  # PyTorch takes too long to be called again for the check.
        results[name] = sides[name]()

    long = shape[1] > 1000
    calls = {name: partial(keep, name) for name in sides} if long else sides
    seconds = fastest(calls, *((1, 0.5) if long else (4, 0.05)))
    results = results or {name: side() for name, side in sides.items()}
    check("import", results["import"], *results["logits"], 1e-4)
    # PyTorch's gradient drifts by up to half on the long shapes.
    check("PyTorch", results["PyTorch"], *results["logits"], 1 if long else 0.02)
    print_beside_pytorch(shape, seconds)


def training_step(shape: Shape) -> None:
    import torch
    from torch import nn

    items, frames, classes, _ = shape
    features = torch.randn(frames, items, 80)
    layers = nn.Linear(80, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, classes)
    model = nn.Sequential(*layers)
    optimizer = torch.optim.Adam(model.parameters(), 1e-6)

    def step(loss: Callable[[Any], Any]) -> None:
        optimizer.zero_grad()
        loss(model(features)).backward()
        optimizer.step()

    steps = {name: partial(step, loss) for name, loss in torch_losses(shape).items()}
    print_beside_pytorch(shape, fastest(steps, rounds=3))


def cross_entropy(shape: tuple[int, int]) -> None:
    import torch
    from ctckit.torch import cross_entropy

    scores = np.random.default_rng(0).standard_normal(shape, np.float32)
    target = torch.arange(shape[0]) % shape[1]
    sides = {
        name: with_gradient(partial(loss, target=target), scores)
        for name, loss in (("PyTorch", torch.nn.functional.cross_entropy), ("ours", cross_entropy))
    }
    check("cross entropy", sides["ours"](), *sides["PyTorch"](), 1e-4)
    print_beside_pytorch(shape, fastest(sides, rounds=3 if scores.size > 10**6 else 20))


def measure() -> None:
    import torch

    torch.set_num_threads(1)
    print_header(
        "Forward and backward from logits, one thread. The limit is 1.5 times the plain call plus "
        "0.15 ms, or 2 times with many classes.",
        *("B, T, C, L", "plain call, ms", "`ctckit.torch`, ms", "`ctckit.jax`, ms", "limit, ms"),
        *("`ctckit.torch`, in plain calls", "`ctckit.jax`, in plain calls"),
    )
    for shape in SEVEN_SHAPES:
        overhead(shape)
    columns = (
        *("B, T, C, L", "PyTorch, ms", "change of import, ms", '`kind="logits"`, ms'),
        *("speed-up, change of import", 'speed-up, `kind="logits"`'),
    )
    print_header("Forward and backward. A change of import keeps the `log_softmax`.", *columns)
    for shape in SEVEN_SHAPES:
        change_of_import(shape)
    print_header("A whole training step: dense layers of 80, 256, 256 and C, and Adam.", *columns)
    for shape in SEVEN_SHAPES[:5]:
        training_step(shape)
    print_header(
        "Cross entropy, forward and backward.", "N, C", "PyTorch, ms", "ctckit, ms", "speed-up"
    )
    for rows in ((4096, 32000), (4096, 1000), (256, 1000), (256, 10), (16, 10)):
        cross_entropy(rows)


if __name__ == "__main__":
    print_machine()
    with one_core():
        measure()
