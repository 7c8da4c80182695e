"""Searches beside flashlight-text, pyctcdecode, fast-ctc-decode and NumPy."""

import json
import logging
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import ctckit
import numpy as np
from measure import Array, fastest, figure, one_core, print_header, print_machine, print_row
from speech import DATA, ROOT, log_softmax

NANOPORE = DATA / "emissions" / "nanopore_poreover_read1.npy"


def speech() -> tuple[Array, list[str]]:
    data = ROOT / "examples" / "data"
    tokens = json.loads((data / "utterance.json").read_text("utf-8"))["tokens"]
    letters = [token if len(token) == 1 else chr(0x4E00 + i) for i, token in enumerate(tokens)]
    return log_softmax(np.load(data / "utterance.npy")), letters


def peaked(frames: int = 300, classes: int = 1024) -> tuple[Array, list[str]]:
    """Normal logits of spread 2, with 14 added to a label on 3 frames in 10, else to the blank."""
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((frames, classes))
    logits[range(frames), rng.integers(1, classes, frames) * (rng.random(frames) < 0.3)] += 14
    return log_softmax(logits), ["-", "|", *(chr(0x4E00 + i) for i in range(2, classes))]


def with_flashlight(scores: Array, tokens: list[str], width: int) -> Callable[[], str]:
    import torch
    from torchaudio.models.decoder import ctc_decoder

    decoder = ctc_decoder(None, tokens, beam_size=width, blank_token=tokens[0], sil_token="|")
    batch = torch.from_numpy(scores)[None]
    return lambda: "".join(tokens[label] for label in decoder(batch)[0][0].tokens.tolist())


def with_pyctcdecode(scores: Array, tokens: list[str], width: int) -> Callable[[], str]:
    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)
    from pyctcdecode import build_ctcdecoder

    decoder = build_ctcdecoder(["", *(token.replace("|", " ") for token in tokens[1:])])
    return lambda: str(decoder.decode(scores, beam_width=width)).replace(" ", "|")


def agree(name: str, ours: str, theirs: str, share: float) -> None:
    """Pruned and exact searches may differ a little."""
    if SequenceMatcher(None, ours[:2000], theirs[:2000], autojunk=False).ratio() < share:
        raise SystemExit(f"{name} found {theirs[:200]}, and ctckit {ours[:200]}")


def beside_peers(name: str, scores: Array, tokens: list[str], width: int) -> None:
    search: Any = partial(ctckit.beam_search, beam_width=width, threads=1)
    text = "".join(tokens[label] for label in search(scores)[0].labels)
    peers = {
        "flashlight": with_flashlight(scores, tokens, width),
        "pyctcdecode": with_pyctcdecode(scores, tokens, width),
    }
    for peer, call in peers.items():
        agree(peer, text.strip("|"), call().strip("|"), 0.9)
    ours: dict[str, Callable[[], object]] = {
        "exact": partial(search, scores),
        "pruned": partial(search, scores, beam_threshold=10),
    }
    seconds = fastest(ours | peers, rounds=2 if scores.size * width > 1e7 else 8)
    print_row(
        *(name, width, *(figure(1e6 * time / len(scores)) for time in seconds.values())),
        *(figure(seconds[peer] / seconds["exact"]) for peer in peers),
        figure(seconds["pyctcdecode"] / seconds["pruned"]),
    )


def variants(name: str, scores: Array, width: int) -> None:
    search = partial(ctckit.beam_search, beam_width=width, threads=1)
    once, batch = np.tile(scores, (3, 1)), np.tile(scores, (16, 1, 1))
    seconds = fastest(
        {
            "plain": partial(search, once),
            "timed": partial(search, once, timestamps=True),
            "long": partial(search, np.tile(once, (10, 1))),
            "one": partial(search, batch),
            "two": partial(search, batch, threads=2),
        },
        rounds=25,
    )
    pairs = ("timed", "plain"), ("long", "plain"), ("one", "two")
    print_row(name, width, *(f"{seconds[a] / seconds[b]:.2f}" for a, b in pairs))


def nanopore() -> None:
    import fast_ctc_decode

    p = np.exp(log_softmax(np.roll(np.load(NANOPORE), 1, axis=1))).copy()
    ours: Any = partial(ctckit.beam_search, p, beam_width=5, kind="probs", threads=1)
    theirs = partial(fast_ctc_decode.beam_search, p, "NACGT", beam_size=5)
    agree(
        "fast-ctc-decode", "".join("NACGT"[label] for label in ours()[0].labels), theirs()[0], 0.9
    )
    a, b = fastest({"ours": ours, "theirs": theirs}, rounds=15).values()
    print_header("A nanopore read at width 5, in µs a frame", "ctckit", "fast-ctc-decode", "times")
    print_row(figure(1e6 * a / len(p)), figure(1e6 * b / len(p)), figure(b / a))


def greedy() -> None:
    print_header("Greedy on 1,024 classes, in times NumPy's argmax", "B, T", "logits", "log_probs")
    for items, frames in ((1, 1000), (32, 1000)):
        scores = peaked(items * frames)[0].reshape(items, frames, -1)
        search: Any = partial(ctckit.greedy, scores, threads=1)
        calls = [partial(scores.argmax, axis=2), search, partial(search, kind="log_probs")]
        numpy, *ours = fastest(dict(enumerate(calls)), rounds=10).values()
        print_row(f"{items}, {frames}", *(f"{seconds / numpy:.2f}" for seconds in ours))


def main() -> None:
    print_machine()
    inputs = {"speech": speech(), "1,024 classes": peaked()}
    with one_core():
        print_header(
            "Beam search on one thread, in µs a frame. Pruned is `beam_threshold=10`.",
            *("input", "width", "exact", "pruned", "flashlight-text", "pyctcdecode"),
            *(
                "exact, times flashlight-text",
                "exact, times pyctcdecode",
                "pruned, times pyctcdecode",
            ),
        )
        for name, (scores, tokens) in inputs.items():
            for width in (10, 100):
                beside_peers(name, scores, tokens, width)
        if NANOPORE.exists():
            nanopore()
        greedy()
    print_header(
        "Other calls, against the plain one",
        *(
            "input",
            "width",
            "time with timestamps",
            "time for ten times the frames",
            "speed-up on two threads",
        ),
    )
    for name, (scores, _) in inputs.items():
        for width in (10, 100):
            variants(name, scores, width)


if __name__ == "__main__":
    main()
