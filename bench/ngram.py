"""Loading and asking n-gram models, beside KenLM's probing table."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import ctckit
import kenlm
import numpy as np
from measure import (
    Array,
    fastest,
    figure,
    ms,
    one_core,
    print_header,
    print_machine,
    print_row,
    status_mib,
)
from speech import CACHE, DATA, model_path

WORDS, CORPUS, ORDER = 200_000, 4_000_000, 4


def made_up_corpus() -> tuple[Array, Array]:
    """Return words of 3 to 11 letters, and the numbers of a text in which they obey Zipf's law."""
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (2 * WORDS, 11), np.uint8)
    letters[np.arange(11) >= rng.integers(3, 12, (2 * WORDS, 1))] = 0
    words = rng.permutation(np.unique(letters.view("S11")))[:WORDS].astype(str).astype(object)
    words[:3] = "<s>", "</s>", "<unk>"
    share = 1 / np.arange(3, WORDS)
    return words, 3 + rng.choice(WORDS - 3, CORPUS, p=share / share.sum())


def model_of(name: str, words: Array, text: Array) -> Path:
    """Write every n-gram of a text, sorted by context as SRILM's are, unless the file is there.

    A word's probability is half its share of what follows the context, and the rest backs off.
    """
    path = CACHE / f"{name}.arpa"
    if path.exists():
        return path
    counts = np.bincount(text, minlength=len(words)) + 1
    orders, shares, ranks = [np.arange(len(words))[:, None]], [counts / counts.sum()], text
    for n in range(2, ORDER + 1):
        keys = ranks[:-1] * len(words) + text[n - 1 :]
        _, starts, inverse, seen = np.unique(keys, True, True, True)
        orders.append(text[starts[:, None] + np.arange(n)])
        shares.append(seen / counts[ranks[starts]])
        counts, ranks = seen, inverse
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(path.with_suffix(".partial"), "w", encoding="ascii") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={len(rows)}\n" for n, rows in enumerate(orders, 1))
        for n, (rows, share) in enumerate(zip(orders, shares, strict=True), 1):
            file.write(f"\n\\{n}-grams:\n")
            values, places = np.unique(np.log10(share / 2), return_inverse=True)
            weights = np.array([f"{value:.7g}" for value in values], object)
            fields = [weights[places], map(" ".join, words[rows].tolist())]
            fields += [["-0.30103"] * len(rows)] if n < ORDER else []
            file.writelines("\t".join(line) + "\n" for line in zip(*fields, strict=True))
        file.write("\n\\end\\\n")
    return path.with_suffix(".partial").replace(path)


def load(library: str, path: str) -> Any:
    if library == "ctckit":
        return ctckit.NgramModel(path)
    quiet = kenlm.Config()
    quiet.show_progress, quiet.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(path, quiet)


def measure_here(library: str, path: str) -> None:
    sentences = sys.stdin.read().splitlines()
    Path("/proc/self/clear_refs").write_text("5")  # It resets the peak.
    before, start = status_mib("VmRSS"), time.perf_counter()
    model = load(library, path)
    found: dict[str, object] = {
        "load": time.perf_counter() - start,
        "kept": status_mib("VmRSS") - before,
        "peak": status_mib("VmHWM") - before,
        "scores": [model.score(sentence) for sentence in sentences],
    }
    words = sum(len(sentence.split()) + 1 for sentence in sentences)
    found["word"] = fastest({0: lambda: list(map(model.score, sentences))}, rounds=3)[0] / words
    print(json.dumps(found))


def measure_apart(library: str, path: Path, sentences: list[str]) -> Any:
    """In a fresh process, whose memory is that of one model."""
    command = [sys.executable, __file__, library, str(path)]
    text = "\n".join(sentences)
    return json.loads(subprocess.check_output(command, input=text, encoding="utf-8"))


def beside_kenlm(name: str, path: Path, text: list[str]) -> None:
    sentences = [" ".join(text[i : i + 25]) for i in range(0, len(text), 25)]
    run = partial(measure_apart, path=path, sentences=sentences)
    rounds = [(run("ctckit"), run("kenlm")) for _ in range(2)]
    np.testing.assert_allclose(rounds[0][0]["scores"], rounds[0][1]["scores"], rtol=1e-5)
    ours, theirs = (
        {key: min(found[key] for found in side) for key in ("load", "kept", "peak", "word")}
        for side in zip(*rounds, strict=True)
    )
    with open(path, encoding="utf-8") as file:
        header = file.read(200).splitlines()
    print_row(
        *(name, f"{sum(int(line.split('=')[1]) for line in header if '=' in line):,}"),
        *(ms(ours["load"]), ms(theirs["load"]), figure(theirs["load"] / ours["load"])),
        *(f"{figure(side['kept'])} ({figure(side['peak'])})" for side in (ours, theirs)),
        *(figure(1e9 * side["word"]) for side in (ours, theirs)),
    )


def main() -> None:
    words, numbers = made_up_corpus()
    novel = (DATA / "lm" / "corpus" / "austen_emma.txt").read_text("utf-8").lower().split()
    models = [(name, model_path(name), novel) for name in ("austen", "joshua", "librispeech")]
    models.append(("generated", model_of("generated", words, numbers), words[numbers[:250_000]].tolist()))
    print_header(
        "N-gram models from ARPA files, one thread; a word's time is that of `score` in Python",
        *("model", "n-grams", "ctckit, ms", "KenLM, ms", "ratio"),
        *("ctckit, MiB (peak)", "KenLM, MiB (peak)", "ctckit, ns a word", "KenLM, ns a word"),
    )
    with one_core():
        for model in models:
            beside_kenlm(*model)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure_here(*sys.argv[1:])
    else:
        print_machine()
        main()
