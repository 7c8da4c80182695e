"""Word errors beside greedy search, pyctcdecode and flashlight-text, and what tuning costs.

Every decoder's weights are tuned on `dev`, and its errors are counted on the other sets. The peers'
counts are kept in build/speech, as they take some minutes to make.
"""

import itertools
import json
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import ctckit
import numpy as np
from decoders import WIDTH, Decode, ctckit_model, with_flashlight, with_greedy, with_pyctcdecode
from measure import Array, cpu_seconds, figure, one_core, print_header, print_row, with_interval
from speech import CACHE, TOKENS, Utterance, novel, word_set, words_of

MODEL = "without-persuasion"
TESTED = ("test", "real_clean", "real_noisy")
WEIGHTS = ("lm_weight", "word_bonus", "unknown_penalty", "blank_penalty")
EXTRA_WORDS = 50
DRAWS, FEW_WORDS = 20, 100

Weights = Mapping[str, float]
Counts = dict[str, Array]
"""For each of TESTED, the errors in each item."""

speech_in = cache(word_set)


class Peer(NamedTuple):
    make: Callable[..., Decode]
    grid: dict[str, Sequence[float]]
    """The values to try of the model's weight and of the word bonus, which offset each other."""
    other: dict[str, Sequence[float]]


LM_WEIGHTS, WORD_BONUSES = (0.4, 0.6, 0.8, 1.0), (-1.5, 0, 1.5, 3)
PEERS = {
    "pyctcdecode": Peer(
        with_pyctcdecode,
        {"alpha": LM_WEIGHTS, "beta": WORD_BONUSES},
        {"unk_score_offset": (-10, -6, -3, -1.5)},
    ),
    # Its unknown words come out as <unk>, which is always an error, so they stay forbidden.
    "flashlight-text": Peer(
        with_flashlight,
        {"lm_weight": [round(w * math.log(10), 2) for w in LM_WEIGHTS], "word_score": WORD_BONUSES},
        {"log_add": (False, True)},
    ),
}


def errors_by_item(decode: Decode, speech: Iterable[Utterance]) -> list[int]:
    return [ctckit.error_rate(" ".join(u.words), " ".join(decode(u.scores))).errors for u in speech]


def errors_of(decode: Decode, speech: Iterable[Utterance]) -> int:
    return sum(errors_by_item(decode, speech))


def peer_errors(peer: str, weights: Weights, part: str) -> Array:
    path = CACHE / f"words-{peer}.json"
    known: dict[str, list[int]] = json.loads(path.read_text()) if path.exists() else {}
    key = f"{part} {sorted(weights.items())}"
    if key not in known:
        known[key] = errors_by_item(PEERS[peer].make(MODEL, **weights), speech_in(part))
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(known))
        partial.replace(path)
    return np.array(known[key])


def tune_peer(peer: str) -> Weights:
    """From its defaults, choose its other setting, then from the grid, then the other again."""
    best: dict[str, float] = {}
    for choices in (PEERS[peer].other, PEERS[peer].grid, PEERS[peer].other):
        rows = itertools.product(*choices.values())
        trials = [best | dict(zip(choices, row, strict=True)) for row in rows]
        best = min([best, *trials], key=lambda it: int(peer_errors(peer, it, "dev").sum()))
    return best


def tuned(decoder: ctckit.Decoder, speech: Sequence[Utterance]) -> ctckit.Decoder:
    texts = [" ".join(u.words) for u in speech]
    return ctckit.tune(decoder, [u.scores for u in speech], texts, threads=1).decoder


def as_call(decoder: ctckit.Decoder) -> Decode:
    return lambda scores: decoder.decode(scores).text.split()


def counts_of(decode: Decode) -> Counts:
    return {part: np.array(errors_by_item(decode, speech_in(part))) for part in TESTED}


def missing_words() -> list[str]:
    """Return the commonest words of the novel behind `dev` and `test` that the model lacks."""
    words = words_of(novel("persuasion"))
    lacking = Counter(word for word in words if word not in ctckit_model(MODEL))
    return [word for word, _ in lacking.most_common(EXTRA_WORDS)]


def compare(start: ctckit.Decoder, best: ctckit.Decoder) -> None:
    sizes = (sum(len(u.words) for u in speech_in(part)) for part in TESTED)
    columns = (f"{part}, {size:,} words" for part, size in zip(TESTED, sizes, strict=True))
    print_header("Word errors", "decoder", "weights", *columns)
    rows: dict[str, Counts] = {}

    def report(name: str, weights: Iterable[object], counts: Counts) -> None:
        rows[name] = counts
        print_row(name, ", ".join(map(str, weights)), *(it.sum() for it in counts.values()))

    report("greedy", (), counts_of(with_greedy))
    for peer, (_, grid, other) in PEERS.items():
        report(peer, ["defaults"], {part: peer_errors(peer, {}, part) for part in TESTED})
        found = tune_peer(peer)
        shown = (found.get(name, "default") for name in grid | other)
        report(f"{peer}, tuned", shown, {part: peer_errors(peer, found, part) for part in TESTED})
    report("ctckit", ["defaults"], counts_of(as_call(start)))
    with_extra = best.replace(extra_words=missing_words())
    for name, decoder in (("ctckit, tuned", best), ("the same, with extra words", with_extra)):
        report(name, (getattr(decoder, it) for it in WEIGHTS), counts_of(as_call(decoder)))

    print_header("Tuned ctckit's errors less another's, with 95% intervals", "other", *TESTED)
    ours = rows.pop("ctckit, tuned")
    for name, theirs in rows.items():
        print_row(name, *(with_interval(ours[part] - theirs[part]) for part in TESTED))


def timed_tuning(start: ctckit.Decoder) -> ctckit.Decoder:
    dev = speech_in("dev")

    def one_decode() -> float:
        return cpu_seconds(lambda: start.decode_batch([u.scores for u in dev], threads=1))

    times, began = [one_decode() for _ in range(3)], time.thread_time()
    best, seconds = tuned(start, dev), time.thread_time() - began
    decode = float(np.median(times + [one_decode() for _ in range(3)]))
    print_header("Tuning on dev, one thread", "tune, s", "one decode, s", "tune / decode")
    print_row(*map(figure, (seconds, decode, seconds / decode)))
    return best


def with_few_words(start: ctckit.Decoder) -> None:
    dev, rng, errors = speech_in("dev"), np.random.default_rng(0), []
    for _ in range(DRAWS):
        drawn = [dev[i] for i in rng.permutation(len(dev))]
        enough = int(np.searchsorted(np.cumsum([len(u.words) for u in drawn]), FEW_WORDS)) + 1
        errors.append(errors_of(as_call(tuned(start, drawn[:enough])), speech_in("test")))
    print_header(
        f"Errors on test after tuning on {FEW_WORDS} words of dev, over {DRAWS} draws",
        *("defaults", "mean", "least", "most"),
    )
    defaults = errors_of(as_call(start), speech_in("test"))
    print_row(defaults, f"{np.mean(errors):.1f}", min(errors), max(errors))


def main() -> None:
    start = ctckit.Decoder(ctckit.Vocabulary(TOKENS), lm=ctckit_model(MODEL), beam_width=WIDTH)
    with one_core():
        best = timed_tuning(start)
    compare(start, best)
    with_few_words(start)


if __name__ == "__main__":
    main()
