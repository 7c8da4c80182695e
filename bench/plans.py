"""What the planner's splits give, and how well it chooses and predicts."""

import itertools
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import ctckit
import numpy as np
from ctckit import LossPlan, _core
from ctckit._ops.plan import _CHOICES
from measure import (
    HOUR,
    SEVEN_SHAPES,
    Shape,
    fastest,
    figure,
    ms,
    name_of,
    peak_mib,
    print_header,
    print_machine,
    print_row,
    random_batch,
)

MIB = 2**20
LONG = SEVEN_SHAPES[-1]


VARIED_SHAPES: list[Shape] = [
    *SEVEN_SHAPES,
    *[(1, 10, 5, 2), (1, 100, 30, 20), (2, 50, 10, 10), (256, 26, 37, 8), (128, 32, 6625, 10)],
    *[(4, 375, 36, 200), (4, 1200, 5, 480), (1, 500, 32, 150), (3, 1000, 29, 250)],
    *[(1, 3000, 500, 300), (1, 1500, 5000, 100), (1, 300, 30000, 40), (8, 500, 256, 120)],
    *[(1, 8000, 32, 100), (1, 50000, 5, 20), (1, 6000, 5, 4000), (2, 10000, 40, 2000)],
    *[(5, 700, 128, 60), (7, 250, 2000, 50), (1, 2000, 64, 600), (24, 1600, 80, 300)],
    *[(1, 5000, 1024, 1000), (48, 200, 12, 0), (3, 4000, 29, 900), (12, 120, 200, 60)],
]


def plan_for(shape: Shape, **options: Any) -> LossPlan:
    items, frames, classes, labels = shape
    return ctckit.plan_ctc_loss(items, frames, labels, classes, **options)


def time_plans(shape: Shape, plans: list[LossPlan], rounds: int) -> dict[LossPlan, float]:
    scores, targets = random_batch(shape)
    call = partial(ctckit.ctc_loss, scores, targets, out=np.empty_like(scores))
    return fastest({plan: partial(call, plan=plan) for plan in plans}, rounds, turn=0.003)


def choices(plan: LossPlan) -> str:
    return f"{name_of(list(plan.parallel.values()))}; {plan.serial['time']}; {plan.reduced_classes}"


def long_item() -> None:
    plans = {
        "one thread": plan_for(LONG, threads=1),
        "`parallel.time` 2": plan_for(LONG, threads=2, constraints={"parallel": {"time": 2}}),
        "`parallel.label` 2": plan_for(LONG, threads=2, constraints={"parallel": {"label": 2}}),
        "one thread, 32 MiB": plan_for(LONG, threads=1, memory_limit=32 * MIB),
        "one thread, 8 MiB": plan_for(LONG, threads=1, memory_limit=8 * MIB),
        "one thread, all stored": plan_for(LONG, threads=1, constraints={"serial": {"time": 1}}),
    }
    scores, targets = random_batch(LONG)
    call = partial(ctckit.ctc_loss, scores, targets)
    calls: dict[object, Callable[[], object]] = {
        plan: partial(call, plan=plan) for plan in plans.values()
    }
    # What a second thread can give on this machine just now: two separate calls at once.
    alone, room = plans["one thread"], np.empty((2, *scores.shape), np.float32)
    with ThreadPoolExecutor(2) as pool:
        calls["pair"] = lambda: list(pool.map(lambda out: call(plan=alone, out=out), room))
        seconds = fastest(calls, rounds=40, turn=0.003)
    print_header(f"One item of {name_of(LONG)}", "plan", "ms", "speed-up", "workspace, MiB")
    for name, plan in plans.items():
        speed_up = seconds[plans["one thread"]] / seconds[plan]
        print_row(name, ms(seconds[plan]), f"{speed_up:.2f}", figure(plan.workspace_bytes / MIB))
    print_row(
        "two separate calls at once, each",
        ms(seconds["pair"] / 2),
        f"{2 * seconds[alone] / seconds['pair']:.2f}",
        "",
    )


def hour() -> None:
    """Run in a process of its own, whose peak is then the loss's."""
    scores, targets = random_batch(HOUR)
    for limit in (128 * MIB, 400 * MIB):
        plan = plan_for(HOUR, memory_limit=limit)
        call = partial(ctckit.ctc_loss, scores, targets, plan=plan)
        seconds = fastest({plan: call}, rounds=1)[plan]
        print_row(limit // MIB, plan.threads, figure(seconds), peak_mib())


def forced_plans(shape: Shape, threads: int) -> list[LossPlan]:
    splits = [(1, 1, 1), (2, 1, 1), (1, 2, 1), (1, 1, 2)]
    segments = {1} | {max(shape[1] // (2 * frames), 1) for frames in (16, 48, 128, 512)}
    plans = []
    for parallel, time, reduced in itertools.product(splits, segments, (True, False)):
        constraints = {
            "parallel": dict(zip(("batch", "time", "label"), parallel, strict=True)),
            "serial": {"time": time},
            "reduced_classes": reduced,
        }
        if max(parallel) <= threads and parallel[0] <= shape[0] and parallel[2] <= max(shape[3], 1):
            plans.append(plan_for(shape, threads=threads, constraints=constraints))
    return plans


def choosing() -> None:
    print_header(
        "The chosen plan against forced ones. Choices are: parallel; serial.time; reduced_classes.",
        *("B, T, C, L", "threads", "chosen", "best", "ms", "over the best", "estimate over time"),
    )
    near = within = 0
    for shape in VARIED_SHAPES:
        chosen = {threads: plan_for(shape, threads=threads) for threads in (1, 2)}
        # Every plan gets a first look, and the fastest few of each kind a closer one.
        first = time_plans(shape, forced_plans(shape, 2), rounds=2)
        ranked = sorted(first, key=first.__getitem__)
        alone = [plan for plan in ranked if plan.threads == 1]
        seconds = time_plans(shape, [*chosen.values(), *ranked[:3], *alone[:3]], rounds=30)
        for threads, plan in chosen.items():
            best = min((p for p in seconds if p.threads <= threads), key=seconds.__getitem__)
            over, predicted = seconds[plan] / seconds[best], plan.estimated_seconds / seconds[plan]
            near += over <= 1.15
            within += 0.5 <= predicted <= 2
            cells = (
                choices(plan),
                choices(best),
                ms(seconds[plan]),
                f"{over:.2f}",
                f"{predicted:.2f}",
            )
            print_row(name_of(shape), threads, *cells)
    total = 2 * len(VARIED_SHAPES)
    print(f"\nWithin 15% of the best: {near} of {total}. Estimate within 2x: {within} of {total}.")


def planning_cost() -> None:
    print_header(
        "Planning as a share of the call. It includes crossing from Python, which a call saves.",
        *("B, T, C, L", "one thread", "two threads"),
    )
    for shape in SEVEN_SHAPES:
        scores, targets = random_batch(shape)
        problem = plan_for(shape)._fields | dict.fromkeys(_CHOICES, 0)
        shares = []
        for threads in (1, 2):
            search = partial(_core.plan_ctc_loss, problem, {}, threads)
            call = partial(ctckit.ctc_loss, scores, targets, threads=threads)
            seconds = fastest({"plan": search, "call": call})
            shares.append(f"{seconds['plan'] / seconds['call']:.3%}")
        print_row(name_of(shape), *shares)


def predicted_scaling() -> None:
    counts = (2, 4, 8, 16, 32, 64)
    print_header("Predicted speed-up, not measured", "B, T, C, L", *map(str, counts))
    for shape in (*SEVEN_SHAPES, HOUR):
        one, *many = (plan_for(shape, threads=n).estimated_seconds for n in (1, *counts))
        print_row(name_of(shape), *(f"{one / seconds:.1f}" for seconds in many))


def main() -> None:
    print_machine()
    long_item()
    print_header(
        f"An hour: {name_of(HOUR)}", "limit, MiB", "threads", "seconds", "process peak, MiB"
    )

    subprocess.run([sys.executable, __file__, "hour"], check=True)
    choosing()
    planning_cost()
    predicted_scaling()


if __name__ == "__main__":
    hour() if sys.argv[1:] == ["hour"] else main()
