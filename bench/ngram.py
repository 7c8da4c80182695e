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
from corpus import made_up_corpus, model_of
from measure import (
    fastest,
    figure,
    ms,
    one_core,
    print_header,
    print_machine,
    print_row,
    status_mib,
)
from speech import model_path, novel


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
    emma = novel("emma").lower().split()
    models = [(name, model_path(name), emma) for name in ("austen", "joshua", "librispeech")]
    models.append(
        ("generated", model_of("generated", words, numbers), words[numbers[:250_000]].tolist())
    )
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
