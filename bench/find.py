"""Keyword search: its time beside a decode, and its hits beside a search of the greedy text."""

import re
from collections import Counter
from functools import partial
from itertools import groupby

import ctckit
import numpy as np
from measure import Array, figure, in_turn, ms, one_core, print_header, print_machine, print_row
from speech import clips_of, novel, vocabulary
from trained import all_clips

VOCABULARY = vocabulary()
PHRASES = 1000


def phrases_of(words: int, spoken: list[str]) -> list[str]:
    """Return runs of words, a quarter from the speech and the rest from a novel."""
    written = re.findall("[A-Z]+", novel("emma").upper())
    rng, found = np.random.default_rng(0), dict[str, None]()
    for text, count in (spoken, PHRASES // 4), (written, PHRASES):
        starts = iter(rng.permutation(len(text) - words))
        while len(found) < count:
            start = next(starts)
            found[" ".join(text[start : start + words])] = None
    return list(found)


def speed() -> None:
    hour = all_clips(16).scores[0]
    spoken = VOCABULARY.decode(all_clips().targets[0]).split()
    decode = partial(ctckit.Decoder(VOCABULARY).decode, hour)
    title = f"{PHRASES:,} phrases in {len(hour):,} frames, one thread"
    print_header(title, "Words in each", "Threshold", "Matches", "find, ms", "decode, ms", "Ratio")
    for words, threshold in (1, 0.5), (2, 0.5), (4, 0.5), (1, 0.1), (2, 0.1):
        phrases = phrases_of(words, spoken)
        find = partial(ctckit.find, hour, phrases, VOCABULARY, threshold=threshold, threads=1)
        matches, (decoding, finding, ratio) = len(find()), in_turn(decode, find)
        print_row(words, threshold, f"{matches:,}", ms(finding), ms(decoding), figure(ratio))


def found_words(scores: Array, words: list[str], threshold: float | None) -> Counter[str]:
    if threshold is None:
        heard = VOCABULARY.decode([it for it, _ in groupby(scores.argmax(1))]).split()
        return Counter(it for it in heard if it in words)
    return Counter(it.text for it in ctckit.find(scores, words, VOCABULARY, threshold=threshold))


def hits() -> None:
    """Each word of a set that has five letters or more is looked for in each of its utterances."""
    thresholds = None, 0.8, 0.5, 0.3
    names = [f"find at {it}" if it else "Greedy text" for it in thresholds]
    print_header("Hits / false alarms", "Set", "Words", "Said", *names)
    for name in "dev", "test", "real_clean", "real_noisy":
        clips = clips_of(f"words/{name}")
        said = [Counter(re.findall("[A-Z']{5,}", clip.text)) for clip in clips]
        words, cells = sorted(set().union(*said)), []
        for threshold in thresholds:
            found = [found_words(scores, words, threshold) for scores, _ in clips]
            right = sum((a & b).total() for a, b in zip(found, said, strict=True))
            cells.append(f"{right:,} / {sum(it.total() for it in found) - right:,}")
        print_row(name, f"{len(words):,}", f"{sum(it.total() for it in said):,}", *cells)


if __name__ == "__main__":
    print_machine()
    with one_core():
        speed()
        hits()
