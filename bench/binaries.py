"""KenLM binaries of 12 million n-grams: opening, sharing, asking, and decoding with them."""

import multiprocessing
import re
import subprocess
import time
from functools import partial
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Barrier
from pathlib import Path

import ctckit
import numpy as np
from corpus import WORDS, austen_corpus, model_of
from measure import fastest, figure, ms, one_core, print_header, print_machine, print_row
from speech import ROOT, TOKENS, clips_of

TOOLS = ROOT / "build" / "kenlm"
TYPES = {"probing": "probing", "trie": "trie", "compact trie": "-q 8 -b 8 -a 22 trie"}
PROCESSES = 4


def binary_of(arpa: Path, kind: str) -> Path:
    path = arpa.with_suffix(f".{kind.replace(' ', '-')}")
    if not path.exists():
        draft = arpa.with_suffix(".partial")
        options = ["-S", "1G", *TYPES[kind].split()]
        subprocess.run(
            [TOOLS / "fast_build_binary", *options, arpa, draft], check=True, capture_output=True
        )
        draft.replace(path)
    return path


def file_mib(path: Path) -> str:
    return figure(path.stat().st_size / 2**20)


def own_mib() -> float:
    """Return this process's memory, in which a page that several share counts in part."""
    sizes = Path("/proc/self/smaps_rollup").read_text("ascii")
    return int(re.findall(r"^Pss:\s+(\d+)", sizes, re.MULTILINE)[0]) / 1024


def hold(path: Path, text: Path, together: Barrier, results: "SimpleQueue[float]") -> None:
    sentences = text.read_text("ascii").splitlines()
    together.wait()
    before = own_mib()
    model = ctckit.NgramModel(path)
    for sentence in sentences:
        model.score(sentence)
    together.wait()
    results.put(own_mib() - before)
    together.wait()


def held_by_processes(path: Path, text: Path) -> float:
    """Return the MiB that they take in all, when each opens the model and scores the text."""
    context = multiprocessing.get_context("spawn")
    together, results = context.Barrier(PROCESSES), context.SimpleQueue()
    for _ in range(PROCESSES):
        context.Process(target=hold, args=(path, text, together, results)).start()
    return float(sum(results.get() for _ in range(PROCESSES)))


def word_times(path: Path, text: Path) -> list[float]:
    with open(text, "rb") as sentences:
        output = subprocess.check_output([TOOLS / "fast_queries", path], stdin=sentences)
    return list(map(float, output.split()))


def decoding_times(models: dict[str, ctckit.NgramModel]) -> dict[str, float]:
    """Return the time that each model takes for ten seconds of speech."""
    items = [clip.scores for clip in clips_of("words/dev")]
    calls = {
        name: partial(
            lambda it: [it.decode(x).text for x in items],
            ctckit.Decoder(ctckit.Vocabulary(TOKENS), lm=model),
        )
        for name, model in models.items()
    }
    assert calls["ARPA"]() == calls["probing"]() == calls["trie"]()
    return {name: took * 500 / sum(map(len, items)) for name, took in fastest(calls).items()}


def print_files(large: Path, small: Path, paths: dict[str, Path], text: Path) -> None:
    print_header(
        f"A 4-gram of {WORDS:,} words in each kind of file, one thread",
        *("file", "MiB", "opening, ms", "with only its words, ms", f"{PROCESSES} processes, MiB"),
        *("decoding 10 s, ms", "over ARPA"),
    )
    start = time.perf_counter()
    models = {"ARPA": ctckit.NgramModel(large)}
    loading = time.perf_counter() - start
    decoding = decoding_times(models | {kind: ctckit.NgramModel(it) for kind, it in paths.items()})
    print_row("ARPA", file_mib(large), ms(loading), "", "", ms(decoding["ARPA"]), "")
    for kind, path in paths.items():
        files = path, binary_of(small, kind)
        opening = fastest({it: partial(ctckit.NgramModel, it) for it in files})
        print_row(
            *(kind, file_mib(path), *map(ms, opening.values())),
            figure(held_by_processes(path, text)),
            *(ms(decoding[kind]), figure(decoding[kind] / decoding["ARPA"])),
        )


def print_queries(paths: dict[str, Path], text: Path) -> None:
    print_header(
        "Queries from C++",
        *("file", "KenLM, ns a word", "by the sentence / KenLM", "by the word / KenLM"),
    )
    for kind, path in paths.items():
        *ours, theirs = word_times(path, text)
        print_row(kind, figure(theirs), *(figure(it / theirs) for it in ours))


def main() -> None:
    words, numbers = austen_corpus()
    large, small = model_of("large", words, numbers), model_of("small", words, numbers[:100])
    paths = {kind: binary_of(large, kind) for kind in TYPES}
    # Every second sentence is from the corpus, and the others have its words in no order.
    rows = numbers[: len(numbers) // 25 * 25].reshape(-1, 25)[::10].copy()
    rows[1::2] = np.random.default_rng(0).choice(numbers, rows[1::2].shape)
    text = large.with_suffix(".txt")
    text.write_text("".join(f"<s> {' '.join(row)} </s>\n" for row in words[rows]), "ascii")

    with one_core():
        print_files(large, small, paths, text)
        print_queries(paths, text)


if __name__ == "__main__":
    print_machine()
    main()
