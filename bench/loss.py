"""The loss and gradient from logits, beside PyTorch and optax."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import ctckit
import ml_dtypes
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
from trained import Batch, all_clips, pairs

os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # Huge pages make PyTorch up to twice as fast.

Peer = Callable[[], tuple[Any, Any]]


def with_pytorch(batch: Batch) -> Peer:
    import torch

    torch.set_num_threads(1)
    logits = torch.from_numpy(batch.scores.swapaxes(0, 1).copy()).requires_grad_()
    rest = [torch.from_numpy(integers).long() for integers in batch[1:]]

    def call() -> tuple[Any, Any]:
        loss = torch.nn.functional.ctc_loss(logits.log_softmax(2), *rest, reduction="sum")
        return loss.detach(), torch.autograd.grad(loss, logits)[0].swapaxes(0, 1)

    return call


def with_optax(batch: Batch) -> Peer:
    import jax
    import optax

    paddings = [
        (np.arange(padded.shape[1]) >= lengths[:, None]).astype(np.float32)
        for padded, lengths in zip(batch[:2], batch[2:], strict=True)
    ]
    arguments = jax.device_put((batch.scores, paddings[0], batch.targets, paddings[1]))
    step = jax.jit(jax.value_and_grad(lambda *given: optax.ctc_loss(*given).sum()))
    return lambda: jax.block_until_ready(step(*arguments))


def untrained(shape: Shape) -> Batch:
    items, frames, _, labels = shape
    return Batch(*random_batch(shape), np.full(items, frames), np.full(items, labels))


def beside_peers(title: str, batch: Batch) -> None:
    call = partial(ctckit.ctc_loss, *batch, threads=1)

    def ours() -> tuple[Any, Any]:
        result = call()
        return result.loss.sum(dtype=float), result.grad

    sides = {"ctckit": ours, "PyTorch": with_pytorch(batch), "optax": with_optax(batch)}
    true_loss, true_grad = with_pytorch(batch._replace(scores=batch.scores.astype(np.float64)))()
    errors = []
    for name, side in sides.items():
        loss, grad = side()
        if abs(float(loss) / float(true_loss) - 1) > 1e-3:
            raise SystemExit(f"{name} has the loss {loss}, and float64 gives {true_loss}")
        errors.append(f"{np.abs(np.asarray(grad) - np.asarray(true_grad)).max():.0e}")
    # After a long call, a peer's threads go on working for a while. A long turn outlasts them.
    seconds = fastest(
        sides | {"ctckit": call},
        *((2, 2.5) if batch.scores.shape[1] > 1000 else (10, 0.05)),
    )
    ratios = [figure(seconds[peer] / seconds["ctckit"]) for peer in ("PyTorch", "optax")]
    print_row(title, *map(ms, seconds.values()), *ratios, *errors)


def variants(shape: Shape) -> None:
    scores, targets = random_batch(shape)
    out = np.empty_like(scores)
    call = partial(ctckit.ctc_loss, targets=targets, threads=1)
    seconds = fastest(
        {
            "plain": partial(call, scores),
            "out": partial(call, scores, out=out),
            "copy": partial(np.copyto, out, scores),
            "two": partial(call, scores, threads=2),
            "float16": partial(call, scores.astype(np.float16)),
            "bfloat16": partial(call, scores.astype(ml_dtypes.bfloat16)),
            "float64": partial(call, scores.astype(np.float64)),
            "loss": partial(call, scores, grad=False),
        },
        rounds=25,
    )
    print_row(
        name_of(shape),
        ms(seconds["out"]),
        figure(seconds["out"] / seconds["copy"]),
        f"{seconds['plain'] / seconds['two']:.2f}",
        *(
            f"{seconds[key] / seconds['plain']:.2f}"
            for key in ("float16", "bfloat16", "float64", "loss")
        ),
    )


def main() -> None:
    print_machine()
    columns = ["ctckit, ms", "PyTorch, ms", "optax, ms", "times PyTorch", "times optax"]
    columns += ["ctckit error", "PyTorch error", "optax error"]
    with one_core():
        print_header("One thread, on an untrained model's scores", "B, T, C, L", *columns)
        for shape in [*SEVEN_SHAPES, (256, 40, 37, 8), (1, 10, 5, 2)]:
            beside_peers(name_of(shape), untrained(shape))
        print_header("wav2vec2's scores, and random ones for the same texts", "input", *columns)
        for name, batch in ("16 items of 14 s", pairs()), ("3.7 minutes", all_clips()):
            noise = np.random.default_rng(0).standard_normal(batch.scores.shape, np.float32)
            beside_peers(f"{name}, trained", batch)
            beside_peers(f"{name}, untrained", batch._replace(scores=noise))
    print_header(
        "Other calls. The last four columns are times, as a share of the plain call's.",
        *("B, T, C, L", "with `out=`, ms", "in copies of the scores", "speed-up on two threads"),
        *("float16", "bfloat16", "float64", "`grad=False`"),
    )
    for shape in SEVEN_SHAPES:
        variants(shape)


if __name__ == "__main__":
    main()
