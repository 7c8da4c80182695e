"""The prefix scorer, beside ESPnet's."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import ctckit
import numpy as np
import torch
from ctckit.compat.espnet import CTCPrefixScorer
from espnet.nets.ctc_prefix_score import CTCPrefixScoreTH
from measure import Array, fastest, figure, ms, one_core, print_header, print_machine, print_row
from speech import clips_of, scores_of

FRAMES, CLASSES, PREFIXES, CANDIDATES, STEPS = 375, 5000, 20, 30, 50
EOS = CLASSES - 1

Steps = list[tuple[Array, Array, Array]]
"""Each step's candidates, and the parents and labels of its best."""


def inputs() -> dict[str, Array]:
    """Return log-probabilities. The speech's 32 classes lie among others that are as unlikely."""
    rng = np.random.default_rng(0)
    logits = {"random logits": rng.standard_normal((FRAMES, CLASSES), np.float32)}
    speech = scores_of(clips_of())[:FRAMES]
    widened = np.median(speech, axis=1, keepdims=True) - 5 + logits["random logits"]
    widened[:, : speech.shape[1]] = speech
    logits["speech"] = widened
    return {name: torch.from_numpy(x).log_softmax(1).numpy() for name, x in logits.items()}


def search(scores: Array) -> Steps:
    """Run a search whose candidates are each prefix's best few classes and random others."""
    rng = np.random.default_rng(1)
    scorer = ctckit.PrefixScorer(scores)
    state, steps = scorer.root(), []
    for _ in range(STEPS):
        every = scorer.score(state)[:, :EOS]
        ranks = rng.random(every.shape)
        np.put_along_axis(ranks, np.argsort(-every)[:, :5], -1, axis=1)
        candidates = 1 + np.argsort(ranks[:, 1:])[:, :CANDIDATES]
        best = np.argsort(-np.take_along_axis(every, candidates, 1), axis=None)[:PREFIXES]
        steps.append((candidates, best // CANDIDATES, candidates.flat[best]))
        state = scorer.extend(state, *steps[-1][1:])
    return steps


def ours(scores: Array, steps: Steps) -> Any:
    scorer = ctckit.PrefixScorer(scores, threads=1)
    state = scorer.root()
    for candidates, parents, labels in steps:
        found = scorer.score(state, candidates)
        scorer.final(state)
        state = scorer.extend(state, parents, labels)
    return found.max()


def drop_in(scores: Array, steps: Steps) -> Any:
    x = torch.from_numpy(scores)
    scorer = CTCPrefixScorer(SimpleNamespace(log_softmax=lambda it: it), EOS)
    states, totals = [scorer.batch_init_state(x)], np.zeros(1)
    for candidates, parents, labels in steps:
        added, step = scorer.batch_score_partial(None, torch.from_numpy(candidates), states, x)
        states = [scorer.select_state(step, *pair) for pair in zip(parents, labels, strict=True)]
        totals = totals[parents] + added.numpy()[parents, labels]
    return totals.max()


def theirs(scores: Array, steps: Steps) -> Any:
    scorer = CTCPrefixScoreTH(torch.from_numpy(scores)[None], [FRAMES], 0, EOS)
    state, prefixes = None, np.array([[EOS]])
    for candidates, parents, labels in steps:
        _, (rows, totals, first, last, places) = scorer(
            prefixes.tolist(), state, torch.from_numpy(candidates)
        )
        own = totals[parents, labels]
        state = rows[:, :, parents, places[parents, labels]], own[:, None], first, last
        prefixes = np.c_[prefixes[parents], labels]
    return own.max()


def calls_on(scores: Array) -> dict[str, Callable[[], Any]]:
    steps = search(scores)
    calls = {way.__name__: partial(way, scores, steps) for way in (ours, drop_in, theirs)}
    best = [float(call()) for call in calls.values()]
    np.testing.assert_allclose(best, best[0], rtol=1e-5, atol=1e-3)
    return dict(calls)


def main() -> None:
    torch.set_num_threads(1)
    print_header(
        f"T {FRAMES}, C {CLASSES:,}, {PREFIXES} prefixes of {CANDIDATES} candidates, {STEPS} steps",
        *("input", "`PrefixScorer`, ms", "`compat.espnet`, ms", "ESPnet, ms"),
        *("`PrefixScorer`, times ESPnet", "`compat.espnet`, times ESPnet"),
    )
    for name, scores in inputs().items():
        with one_core():
            direct, wrapped, peer = fastest(calls_on(scores), rounds=3, turn=0.2).values()
        print_row(
            name, *map(ms, (direct, wrapped, peer)), figure(peer / direct), figure(peer / wrapped)
        )


if __name__ == "__main__":
    print_machine()
    main()
