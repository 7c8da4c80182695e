"""Timing, inputs and tables for the benchmarks."""

import contextlib
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import ctckit
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, int, int, int]
Key = TypeVar("Key")

SEVEN_SHAPES: list[Shape] = [
    (32, 150, 28, 40),
    (16, 800, 32, 200),
    (32, 400, 1024, 80),
    (16, 150, 5000, 20),
    (64, 80, 97, 16),
    (16, 2000, 5, 900),
    (1, 20000, 32, 4000),
]
"""B, T, C, L."""

HOUR: Shape = (1, 180_000, 32, 50_000)

ALL_CPUS = os.sched_getaffinity(0)


def random_batch(shape: Shape) -> tuple[Array, Array]:
    """Return standard normal logits, and labels drawn evenly from the classes above 0."""
    items, frames, classes, labels = shape
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((items, frames, classes), np.float32)
    return scores, rng.integers(1, classes, (items, labels), np.int32)


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Pin this thread, and every thread that it starts meanwhile, for good."""
    os.sched_setaffinity(0, {max(ALL_CPUS)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, ALL_CPUS)


def fastest(
    calls: Mapping[Key, Callable[[], object]], rounds: int = 5, turn: float = 0.05
) -> dict[Key, float]:
    """Return each call's least time. They take turns, each repeating for `turn` seconds."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for key, call in calls.items():
            end = time.perf_counter() + turn
            while (start := time.perf_counter()) < end:
                call()
                best[key] = min(best[key], time.perf_counter() - start)
    return best


def cpu_seconds(call: Callable[..., object], *arguments: object) -> float:
    start = time.thread_time()
    call(*arguments)
    return time.thread_time() - start


def in_turn(first: Callable[[], object], second: Callable[[], object]) -> list[float]:
    """Return the medians, over five turns, of each one's CPU time and of second's over first's."""
    times = np.array([(cpu_seconds(first), cpu_seconds(second)) for _ in range(5)])
    return [*np.median(times, 0), float(np.median(times[:, 1] / times[:, 0]))]


def area_under_curve(right: Sequence[float], wrong: Sequence[float]) -> float:
    """Return the chance that a right one has a higher confidence than a wrong one."""
    return float(np.sign(np.subtract.outer(right, wrong)).mean() + 1) / 2


def with_interval(differences: Array) -> str:
    """Return the sum, with its 95% interval from a bootstrap over items."""
    sums = np.random.default_rng(0).choice(differences, (10_000, len(differences))).sum(1)
    low, high = np.percentile(sums, (2.5, 97.5))
    return f"{differences.sum():+d} ({low:+.0f} to {high:+.0f})"


def status_mib(field: str) -> float:
    """Return one of this process's memory figures, such as VmRSS."""
    with open("/proc/self/status", encoding="ascii") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def peak_mib() -> int:
    """Return this process's peak resident memory. That of getrusage would count its parent's."""
    return int(status_mib("VmHWM"))


def print_machine() -> None:
    cpu = dict(re.findall(r"^(.+?):\s+(.*)$", subprocess.getoutput("lscpu"), re.MULTILINE))
    print(
        f"{cpu.get('Model name')} (family {cpu.get('CPU family')}, model {cpu.get('Model')}), "
        f"{len(ALL_CPUS)} CPUs, ctckit {ctckit.__version__} on {ctckit.info()['isa']}"
    )


def print_header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns), flush=True)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def name_of(shape: Sequence[int]) -> str:
    return ", ".join(map(str, shape))


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def ms(seconds: float) -> str:
    return figure(1e3 * seconds)
