"""KenLM binaries of 11 million n-grams: opening, sharing, asking, and decoding with them."""

import multiprocessing
import re
import subprocess
from collections import Counter
from functools import partial
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Barrier
from pathlib import Path

import ctckit
import numpy as np
from measure import Array, fastest, figure, ms, one_core, print_header, print_machine, print_row
from ngram import WORDS, made_up_corpus, model_of
from speech import DATA, ROOT, TOKENS, words_of

TOOLS = ROOT / "build" / "kenlm"
TYPES = {"probing": "probing", "trie": "trie", "compact trie": "-q 8 -b 8 -a 22 trie"}
PROCESSES = 4


def corpus() -> tuple[Array, Array]:
    """Return the made-up corpus after Austen's novels, with their words as its commonest."""
    made_up, numbers = made_up_corpus()
    novels = words_of(" ".join(p.read_text("utf-8") for p in sorted(DATA.glob("lm/corpus/*.txt"))))
    common = [word for word, _ in Counter(novels).most_common()]
    words = list(dict.fromkeys([*made_up[:3], *common, *made_up]))[:WORDS]
    index = {word: i for i, word in enumerate(words)}
    return np.array(words, object), np.concatenate([[index[word] for word in novels], numbers])


def binary_of(arpa: Path, kind: str) -> Path:
    path = arpa.with_suffix(f".{kind.replace(' ', '-')}")
    if not path.exists():
        draft = arpa.with_suffix(".partial")
        command = [TOOLS / "fast_build_binary", "-S", "1G", *TYPES[kind].split(), arpa, draft]
        subprocess.run(command, check=True, capture_output=True)
        draft.replace(path)
    return path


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
    """Return the MiB that they take in all to open the model, each by itself, and score the text."""
    context = multiprocessing.get_context("spawn")
    together, results = context.Barrier(PROCESSES), context.SimpleQueue()
    for _ in range(PROCESSES):
        context.Process(target=hold, args=(path, text, together, results)).start()
    return float(sum(results.get() for _ in range(PROCESSES)))


def word_times(path: Path, text: Path) -> list[float]:
    with open(text, "rb") as sentences:
        output = subprocess.check_output([TOOLS / "fast_queries", path], stdin=sentences)
    return [float(time) for time in output.split()]


def decoding_times(paths: dict[str, Path]) -> dict[str, float]:
    """Return the time that each model takes for ten seconds of speech."""
    with np.load(DATA / "words" / "dev.npz") as data:
        scores = data["scores"].astype(np.float32)
        items = np.split(scores, np.cumsum(data["lengths"])[:-1])
    calls = {
        name: partial(lambda it: [it.decode(x).text for x in items], ctckit.Decoder(ctckit.Vocabulary(TOKENS), lm=path))
        for name, path in paths.items()
    }
    assert calls["ARPA"]() == calls["probing"]() == calls["trie"]()
    return {name: time * 500 / len(scores) for name, time in fastest(calls).items()}


def main() -> None:
    words, numbers = corpus()
    large, small = model_of("large", words, numbers), model_of("small", words, numbers[:100])
    paths = {"ARPA": large} | {kind: binary_of(large, kind) for kind in TYPES}
    # Every second sentence is from the corpus, and the others have its words in no order.
    rows = numbers[: len(numbers) // 25 * 25].reshape(-1, 25)[::4].copy()
    rows[1::2] = np.random.default_rng(0).choice(numbers, rows[1::2].shape)
    text = large.with_suffix(".txt")
    text.write_text("".join(f"<s> {' '.join(row)} </s>\n" for row in words[rows]), "ascii")

    print_header(
        f"A 4-gram of {WORDS:,} words in each kind of file, one thread",
        *("file", "MiB", "opening, ms", "with only its words, ms", f"{PROCESSES} processes, MiB"),
        *("ctckit, ns a word", "KenLM, ns a word", "ratio", "decoding 10 s, ms", "over ARPA"),
    )
    with one_core():
        decoding = decoding_times(paths)
        for name, path in paths.items():
            files = path, binary_of(small, name) if name in TYPES else small
            opening = fastest({it: partial(ctckit.NgramModel, it) for it in files}, rounds=2)
            queries = word_times(path, text) if name in TYPES else []
            print_row(
                *(name, figure(path.stat().st_size / 2**20), *map(ms, opening.values())),
                figure(held_by_processes(path, text)),
                *(map(figure, [*queries, queries[0] / queries[1]]) if queries else [""] * 3),
                *(ms(decoding[name]), figure(decoding[name] / decoding["ARPA"])),
            )


if __name__ == "__main__":
    print_machine()
    main()
