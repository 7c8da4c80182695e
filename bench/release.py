"""The loss and alignment beside those of version 0.1.0, which computes the whole lattice.

The argument is a folder in which that version is installed. Any further ones name the tables.
"""

import importlib.util
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType

import ctckit
import numpy as np
import trained
from measure import (
    SEVEN_SHAPES,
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

Case = tuple[str, Sequence[Array]]


def load_release(folder: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("released", folder / "ctckit" / "__init__.py")
    if not spec or not spec.loader:
        raise SystemExit(f"ctckit is not installed in {folder}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def matching() -> Iterator[Case]:
    yield "16 items of 14 s", trained.pairs()
    yield "3.7 minutes", trained.all_clips()
    yield "an hour", trained.all_clips(16)


def misleading() -> Iterator[Case]:
    """The window has to widen on these, or skipping is given up."""
    batch = trained.pairs()
    yield (
        "16 items of 14 s, each with another's text",
        [
            batch.scores,
            np.roll(batch.targets, 1, axis=0)[:, :100],
            batch.input_lengths,
        ],
    )
    cut = batch.targets[:, np.r_[:60, 100 : batch.targets.shape[1]]]
    yield (
        "the same, each lacking 40 labels",
        [
            batch.scores,
            cut,
            batch.input_lengths,
            batch.target_lengths - 40,
        ],
    )
    scores, targets, *_ = trained.all_clips()
    a, b, c = np.array_split(targets, 3, axis=1)
    yield "3.7 minutes, without the first third of the text", [scores, np.hstack([b, c])]
    yield "without the second third", [scores, np.hstack([a, c])]
    yield "with that twice", [scores, np.hstack([a, b, b, c])]
    yield "with that reversed", [scores, np.hstack([a, b[:, ::-1], c])]
    noise = np.random.default_rng(0).standard_normal(scores.shape, np.float32)
    yield "the right text, on a fifth of the logits plus noise", [scores / 5 + noise, targets]


def untrained() -> Iterator[Case]:
    for shape in SEVEN_SHAPES:
        yield name_of(shape), random_batch(shape)


def compare_losses(release: ModuleType, name: str, batch: Sequence[Array]) -> None:
    ours, theirs = (partial(it.ctc_loss, *batch, threads=1) for it in (ctckit, release))
    new, old = ours(), theirs()
    difference = np.abs(new.grad - old.grad).max()
    if not (np.allclose(new.loss, old.loss, rtol=1e-6) and difference < 2e-5):
        raise SystemExit(f"the results differ on {name}")
    rounds = 2 if new.grad.shape[1] > 100_000 else 15
    a, b = fastest({"ours": ours, "theirs": theirs}, rounds, 0.03).values()
    print_row(name, ms(a), ms(b), figure(b / a))


def losses(release: ModuleType) -> None:
    for cases in matching, misleading, untrained:
        print_header(f"Loss and gradient: {cases.__name__}", "input", "ms", "0.1.0, ms", "times")
        for name, batch in cases():
            compare_losses(release, name, batch)
    print_header("The hour's loss and gradient", "process peak, MiB", "before the call, MiB")
    subprocess.run([sys.executable, "-c", "import release; release.hour()"], check=True, cwd=HERE)


def hour() -> None:
    """Run in a process of its own, whose peak is then the call's."""
    batch = trained.all_clips(16)
    before = peak_mib()
    ctckit.ctc_loss(*batch, threads=1)
    print_row(peak_mib(), before)


def compare_alignments(release: ModuleType, name: str, batch: Sequence[Array]) -> None:
    ours, theirs = (partial(it.align, *batch, threads=1) for it in (ctckit, release))
    for new, old in zip(ours(), theirs(), strict=True):
        if not (np.array_equal(new.path, old.path) and np.array_equal(new.spans, old.spans)):
            raise SystemExit(f"the paths differ on {name}")
    rounds = 2 if batch[0].shape[1] > 100_000 else 15
    a, b = fastest({"ours": ours, "theirs": theirs}, rounds, 0.03).values()
    print_row(name, ms(a), ms(b), figure(b / a))


def alignments(release: ModuleType) -> None:
    for cases in matching, misleading, untrained:
        print_header(f"Alignment: {cases.__name__}", "input", "ms", "0.1.0, ms", "times")
        for name, batch in cases():
            compare_alignments(release, name, batch)
    hour, ten = trained.all_clips(16), trained.all_clips(160)
    calls = {
        "hour": partial(ctckit.align, *hour, threads=1),
        "ten": partial(ctckit.align, *ten, threads=1),
        "theirs": partial(release.align, *hour, threads=1),
    }
    a, b, c = fastest(calls, 3, 0.3).values()
    print_header("Alignment of ten hours", "ms", "over one hour's", "over 0.1.0's for one hour")
    print_row(ms(b), figure(b / a), figure(b / c))


HERE = Path(__file__).parent
TABLES = {"loss": losses, "align": alignments}


def main() -> None:
    release = load_release(Path(sys.argv[1]))
    print_machine()
    with one_core():
        for name in sys.argv[2:] or TABLES:
            TABLES[name](release)


if __name__ == "__main__":
    main()
