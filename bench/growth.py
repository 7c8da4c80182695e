"""How each operator's CPU time and memory grow when one size is ten times the usual.

B is items, T frames, C classes, L labels, W the beam width, N rows and Z words.

Each is measured in a forked process, on one thread. The exit status is 1 if either grows more than
twice as fast as the work itself, which leaves room for the caches.
"""

import ctypes
import functools
import itertools
import multiprocessing
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctckit
import numpy as np
from measure import (
    Array,
    figure,
    ms,
    print_header,
    print_machine,
    print_row,
    random_batch,
    status_mib,
)

Call = Callable[[], object]
SLACK = 2
SMALL_MIB = 1.0
"""Less memory than this counts as this much."""

LETTERS = "abcdefghijklmnopqrstuvwxyz"
VOCABULARY = ctckit.Vocabulary(["<blank>", "|", *LETTERS])


def logits(*shape: int) -> Array:
    return 4 * np.random.default_rng(0).standard_normal(shape, np.float32)


def words(count: int) -> list[str]:
    letters = np.random.default_rng(0).choice(list(LETTERS), (count, 7))
    return list(dict.fromkeys(letters.view("U7").ravel().tolist()))


def on_targets(function: Any) -> Callable[..., Call]:
    return lambda B, T, C, L: functools.partial(function, *random_batch((B, T, C, L)), threads=1)


def greedy(B: int, T: int, C: int) -> Call:
    return functools.partial(ctckit.greedy, logits(B, T, C), threads=1)


def beam_search(B: int, T: int, C: int, W: int) -> Call:
    scores = logits(B, T, C)
    return lambda: ctckit.beam_search(scores, beam_width=W, timestamps=True, threads=1)


def stream(T: int) -> Call:
    pieces = logits(T // 20, 20, 32)

    def call() -> object:
        search = ctckit.BeamStream(32, timestamps=True)
        for piece in pieces:
            search.push(piece)
        return search.finish()

    return call


def plan(B: int, T: int, L: int) -> Call:
    return lambda: ctckit.plan_ctc_loss(B, T, L, 32, threads=8)


def on_labels(function: Any) -> Callable[..., Call]:
    return lambda N, C: functools.partial(function, logits(N, C), np.arange(N) % C, threads=1)


def argmax(N: int, C: int) -> Call:
    return functools.partial(ctckit.argmax, logits(N, C), threads=1)


def topk(N: int, C: int, k: int) -> Call:
    return functools.partial(ctckit.topk, logits(N, C), k, threads=1)


def align_text(T: int, Z: int) -> Call:
    text = " ".join(word if i % 5 else "42" for i, word in enumerate(words(Z)))
    scores = logits(T, len(VOCABULARY))
    warnings.filterwarnings("ignore", "the text fits the scores badly")
    return lambda: ctckit.align_text(scores, text, VOCABULARY, threads=1)


def spell_and_read(Z: int) -> Call:
    text = " ".join(words(Z))
    return lambda: VOCABULARY.decode(VOCABULARY.encode(text))


def vocabulary(C: int) -> Call:
    return functools.partial(ctckit.Vocabulary, ["<blank>", *words(C)])


def load_model(Z: int) -> Call:
    listed = ["<s>", "</s>", *words(Z)]
    lines = ["\\data\\", f"ngram 1={len(listed)}", f"ngram 2={len(listed) - 1}", "\\1-grams:"]
    lines += [f"-5 {word} -0.5" for word in listed]
    lines += ["\\2-grams:", *(f"-1 {a} {b}" for a, b in itertools.pairwise(listed)), "\\end\\"]
    path = Path(tempfile.gettempdir(), "model.arpa")
    path.write_text("\n".join(lines), "ascii")
    return lambda: ctckit.NgramModel(path)


def build_decoder(Z: int) -> Call:
    model: Any = load_model(Z)()
    listed = words(Z)
    return lambda: ctckit.Decoder(VOCABULARY, lm=model, lexicon=listed, hotwords=listed[::10])


def decode(T: int, W: int, Z: int) -> Call:
    model: Any = load_model(Z)()
    decoder = ctckit.Decoder(VOCABULARY, lm=model, hotwords=words(Z)[::10], beam_width=W)
    return functools.partial(decoder.decode, logits(T, len(VOCABULARY)))


# The operator, its usual sizes, and how the work grows with each set of sizes that is raised.
LATTICE = {"B": 10, "T": 10, "C": 10, "T L": 100}
ROWS = {"N": 10, "C": 10}
CASES: list[tuple[str, Callable[..., Call], dict[str, int], dict[str, int]]] = [
    ("ctc_loss", on_targets(ctckit.ctc_loss), {"B": 16, "T": 800, "C": 32, "L": 200}, LATTICE),
    ("align", on_targets(ctckit.align), {"B": 16, "T": 800, "C": 32, "L": 200}, LATTICE),
    ("plan_ctc_loss", plan, {"B": 16, "T": 800, "L": 200}, {"B T L": 10}),
    ("greedy", greedy, {"B": 16, "T": 800, "C": 32}, {"B": 10, "T": 10, "C": 10}),
    ("beam_search", beam_search, {"B": 4, "T": 800, "C": 32, "W": 20}, dict.fromkeys("BTCW", 10)),
    ("BeamStream", stream, {"T": 10_000}, {"T": 10}),
    # Past 32 MiB, so that malloc gives the gradient fresh pages at both sizes.
    ("cross_entropy", on_labels(ctckit.cross_entropy), {"N": 3000, "C": 3000}, ROWS),
    ("sum_squared_loss", on_labels(ctckit.sum_squared_loss), {"N": 3000, "C": 3000}, ROWS),
    ("accuracy", on_labels(ctckit.accuracy), {"N": 1000, "C": 1000}, ROWS),
    ("argmax", argmax, {"N": 1000, "C": 1000}, ROWS),
    ("topk", topk, {"N": 100, "C": 10_000, "k": 100}, ROWS | {"k": 10}),
    ("align_text", align_text, {"T": 3000, "Z": 150}, {"T": 10, "T Z": 100}),
    ("Vocabulary", vocabulary, {"C": 5000}, {"C": 10}),
    ("encode, decode", spell_and_read, {"Z": 10_000}, {"Z": 10}),
    ("NgramModel", load_model, {"Z": 20_000}, {"Z": 10}),
    ("Decoder", build_decoder, {"Z": 20_000}, {"Z": 10}),
    ("decode", decode, {"T": 500, "W": 100, "Z": 20_000}, {"T": 10, "W": 10, "Z": 10}),
]


def cost(case: int, sizes: dict[str, int]) -> tuple[float, float]:
    """Return the least CPU time of a call, and the memory that the first adds at its peak."""
    call = CASES[case][1](**sizes)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status_mib("VmRSS")
    times: list[float] = []
    peak = 0.0
    while len(times) < 2 or sum(times) < 0.3:
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
        peak = peak or status_mib("VmHWM")
        del result
    return min(times), peak - before


def main() -> int:
    print_machine()
    columns = "Operator", "Raised", "Work", "ms", "Then", "Growth", "MiB", "Then", "Growth", ""
    print_header("One size at ten times the usual", *columns)
    too_fast = 0
    with (
        tempfile.TemporaryDirectory() as tempfile.tempdir,
        multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as fresh,
    ):
        for case, (name, _, usual, growths) in enumerate(CASES):
            for raised, work in growths.items():
                sizes = usual | {size: 10 * usual[size] for size in raised.split()}
                # They take turns, as the machine's speed changes.
                costs = [fresh.apply(cost, (case, each)) for each in (usual, sizes) * 3]
                (seconds, mib), (more_seconds, more_mib) = min(costs[::2]), min(costs[1::2])
                slower, larger = more_seconds / seconds, more_mib / max(mib, SMALL_MIB)
                failed = max(slower, larger) > SLACK * work
                too_fast += failed
                print_row(
                    name,
                    ", ".join(f"{size} {sizes[size]}" for size in raised.split()),
                    work,
                    *(ms(seconds), ms(more_seconds), figure(slower)),
                    *(f"{value:.1f}" for value in (mib, more_mib, larger)),
                    "grows too fast" if failed else "",
                )
    return int(too_fast > 0)


if __name__ == "__main__":
    sys.exit(main())
