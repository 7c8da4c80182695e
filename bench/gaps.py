"""Alignment with gaps: its errors and its time, beside ctc-segmentation and version 0.1.0.

The argument is a folder in which that version is installed. Any further ones name the tables.
"""

import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctckit
import numpy as np
from measure import (
    Array,
    cpu_seconds,
    figure,
    ms,
    one_core,
    peak_mib,
    print_header,
    print_machine,
    print_row,
)
from mismatches import UNSPOKEN, Line, foreign_lines, in_a_book, lines_of, spoiled, tally, text_of
from release import load_release
from speech import Clip, clips_of, log_softmax, scores_of, vocabulary

SETS = ("words/dev", "words/test", "speech/ljspeech", "words/real_clean", "words/real_noisy")
SEEDS = range(10, 15)
HOUR_FRAMES = 177_000


def with_gaps(scores: Array, lines: list[Line]) -> Callable[[], ctckit.Transcript]:
    return partial(ctckit.align_text, scores, text_of(lines), vocabulary(), gaps=True, threads=1)


def shares(counts: Array) -> tuple[str, str]:
    return f"{counts[0] / counts[1]:.1%}", f"{counts[2] / counts[3]:.1%}" if counts[3] else ""


def without_gaps(scores: Array, lines: list[Line]) -> tuple[ctckit.Transcript, bool]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return ctckit.align_text(scores, text_of(lines), vocabulary()), bool(caught)


def errors() -> None:
    print_header(
        "A fifth of the lines are removed, and as many foreign ones added",
        *("set", "spoken words in their clip", "unspoken words flagged", "warned without gaps"),
        *("matching: flagged", "moved", "warned"),
    )
    foreign = foreign_lines()
    for name in SETS:
        clips = clips_of(name)
        scores, lines = scores_of(clips), lines_of(clips)
        texts = [spoiled(lines, foreign, 0.2, seed) for seed in SEEDS]
        counts = np.sum([tally(with_gaps(scores, it)(), it) for it in texts], axis=0)
        warned = sum(without_gaps(scores, it)[1] for it in texts)
        plain, wrongly_warned = without_gaps(scores, lines)
        words = with_gaps(scores, lines)().words
        moved = sum(a != b for a, b in zip(words, plain.words, strict=True))
        flagged = f"{sum(not word.spoken for word in words)} of {len(words)}"
        print_row(
            name, *shares(counts), f"{warned} of {len(texts)}", flagged, moved, wrongly_warned
        )


def segmented(log_p: Array, labels: list[Array], free_blanks: bool) -> list[tuple[float, ...]]:
    """Return ctc-segmentation's first frame, last frame and score for each line."""
    import ctc_segmentation as peer

    config = peer.CtcSegmentationParameters(
        char_list=list(vocabulary().tokens),
        index_duration=1.0,
        blank_transition_cost_zero=free_blanks,
    )
    matrix, begins = peer.prepare_token_list(config, labels)
    frames, probabilities, _ = peer.ctc_segmentation(config, log_p, matrix)
    scores = peer.determine_utterance_segments(config, begins, probabilities, frames, labels)
    return [
        (frames[begin + 1], frames[end - 1], score)
        for begin, end, (_, _, score) in zip(begins[:-1], begins[1:], scores, strict=True)
    ]


def line_errors(found: list[tuple[float, ...]], lines: list[Line]) -> tuple[str, str]:
    """A line is flagged by the threshold on its score that makes the fewest errors."""
    unspoken = np.array([line.frames == UNSPOKEN for line in lines])
    (start, end, score), (first, last) = np.array(found).T, np.array([it.frames for it in lines]).T
    misplaced = ~unspoken & ((start < first) | (end > last))
    least = min(np.sum((score <= threshold) != unspoken) for threshold in score)
    return f"{misplaced.sum()} of {np.sum(~unspoken)}", f"{least} of {len(lines)}"


def peers() -> None:
    columns = "set", "aligner", "ms", "spoken lines outside their clip", "lines flagged wrongly"
    print_header("The same, by lines", *columns)
    for name in "speech/ljspeech", "words/test":
        clips = clips_of(name)
        scores, lines = scores_of(clips), spoiled(lines_of(clips), foreign_lines(), 0.2, SEEDS[0])
        ours = with_gaps(scores, lines)
        found = [(it.start, it.end, float(it.spoken)) for it in ours().lines]
        print_row(name, "ctckit", ms(cpu_seconds(ours)), *line_errors(list(found), lines))
        log_p = log_softmax(scores)
        words = (re.findall("[a-z']+", line.text.lower()) for line in lines)
        labels = [vocabulary().encode(" ".join(it)) for it in words]
        for free_blanks in False, True:
            start = time.thread_time()
            theirs = segmented(log_p, labels, free_blanks)
            seconds, aligner = time.thread_time() - start, "ctc-segmentation"
            aligner += ", with free blanks" * free_blanks
            print_row(name, aligner, ms(seconds), *line_errors(theirs, lines))


def an_hour(*names: str) -> list[Clip]:
    """The sets' clips, again and again in new orders."""
    rng, clips = np.random.default_rng(0), [it for name in names for it in clips_of(name)]
    hour: list[Clip] = []
    while sum(len(clip.scores) for clip in hour) < HOUR_FRAMES:
        hour += [clips[i] for i in rng.permutation(len(clips))]
    return hour[: np.searchsorted(np.cumsum([len(clip.scores) for clip in hour]), HOUR_FRAMES) + 1]


def long_case(name: str) -> tuple[Array, list[Line]]:
    sets = ("words/test", "words/real_noisy") if "noisy" in name else SETS[2:4]
    clips = clips_of("speech/ljspeech") if "chapter" in name else an_hour(*sets)
    lines, foreign = lines_of(clips), foreign_lines()
    if "minute" in name:
        own = clips_of("words/dev")[:12]
        clips[300:300] = own
        lines = lines_of(clips)[300 : 300 + len(own)]
    if "a tenth" in name:
        lines = spoiled(lines, foreign, 0.1, SEEDS[0])
    return scores_of(clips), in_a_book(lines, foreign) if "150,000" in name else lines


LONG = (
    "an hour that matches",
    "an hour, with a tenth missing and a tenth foreign",
    "a noisy hour, with a tenth missing and a tenth foreign",
    "a minute of text in an hour",
    "a chapter in 150,000 words",
    "an hour in 150,000 words",
    "an hour, with a tenth missing and a tenth foreign, in 150,000 words",
    "a noisy hour, with a tenth missing and a tenth foreign, in 150,000 words",
)


def long_input(name: str, released_seconds: float) -> None:
    """Run in a process of its own, whose peak is then the alignment's."""
    scores, lines = long_case(name)
    call, start = with_gaps(scores, lines), time.thread_time()
    found = call()
    seconds = time.thread_time() - start
    cells = figure(seconds), figure(seconds / released_seconds), peak_mib()
    print_row(name, *cells, *shares(tally(found, lines)))


def times() -> None:
    scores, lines = long_case(LONG[0])
    labels = without_gaps(scores, lines)[0].labels
    released = partial(load_release(Path(sys.argv[1])).align, scores, labels, threads=1)
    seconds = min(cpu_seconds(released) for _ in range(2))
    print_header(
        f"Long input. Version 0.1.0 takes {figure(seconds)} s for the hour that matches",
        *("input", "seconds", "over 0.1.0's", "process peak, MiB", "in their clip", "flagged"),
    )
    for name in LONG:
        program = f"import gaps; gaps.long_input({name!r}, {seconds})"
        subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parent)


TABLES = {"errors": errors, "peers": peers, "times": times}


def main() -> None:
    print_machine()
    with one_core():
        for name in sys.argv[2:] or TABLES:
            TABLES[name]()


if __name__ == "__main__":
    main()
