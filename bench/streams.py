"""Word confidences, and a decoder's stream with commits, on synthetic speech.

Usage: python bench/streams.py [--set dev] [--hours 10]
"""

import argparse
import statistics
from collections.abc import Iterator, Sequence

import ctckit
import numpy as np
from measure import Array, area_under_curve, cpu_seconds, print_header, print_row, status_mib
from rapidfuzz.distance import Levenshtein
from speech import TOKENS, Utterance, model_path, word_set

FRAMES_PER_MINUTE = 3000
CHUNK = 10
MAX_DELAY = 50


def errors(words: Sequence[ctckit.Word], reference: list[str]) -> int:
    return Levenshtein.distance([word.text for word in words], reference)


def area(decoder: ctckit.Decoder, items: list[Utterance]) -> float:
    return area_of([(decoder.decode(item.scores).words, item.words) for item in items])


def area_of(pairs: list[tuple[list[ctckit.Word], list[str]]]) -> float:
    right, wrong = [], []
    for words, reference in pairs:
        edits = Levenshtein.editops([word.text for word in words], reference)
        bad = {edit.src_pos for edit in edits if edit.tag != "insert"}
        right += [word.confidence for i, word in enumerate(words) if i not in bad]
        wrong += [words[i].confidence for i in bad]
    return area_under_curve(right, wrong)


def time_ratio(first: ctckit.Decoder, second: ctckit.Decoder, items: list[Utterance]) -> float:
    """Return the median, over rounds in which they take turns, of second's time over first's."""

    def one_round() -> float:
        times = [[cpu_seconds(it.decode, item.scores) for it in (first, second)] for item in items]
        before, after = np.sum(times, axis=0)
        return float(after / before)

    return statistics.median(one_round() for _ in range(5))


def commits(stream: ctckit.DecoderStream, scores: Array) -> Iterator[tuple[int, ctckit.Word]]:
    """Yield each final word, after the number of frames that it took."""
    for end in range(CHUNK, len(scores) + CHUNK, CHUNK):
        stream.push(scores[end - CHUNK : end])
        yield from ((end, word) for word in stream.commit().words)


def report_confidence(decoder: ctckit.Decoder, items: list[Utterance], whole: Utterance) -> None:
    beam = decoder.replace(confidence="beam")
    print_header("Confidence", "input", "area, labels", "area, beam", "time, beam over labels")
    for name, given in (f"{len(items)} items", items), ("one long item", [whole]):
        ratio = time_ratio(decoder, beam, given)
        print_row(name, f"{area(decoder, given):.3f}", f"{area(beam, given):.3f}", f"{ratio:.2f}")


def report_delays(decoder: ctckit.Decoder, whole: Utterance) -> None:
    title = f"One decode: {errors(decoder.decode(whole.scores).words, whole.words)} errors"
    print_header(title, "max_delay", "errors", "area, beam", "frames to a commit: median", "most")
    for max_delay in None, 100, MAX_DELAY, 25, 10:
        stream = decoder.replace(confidence="beam").stream(max_delay)
        final = list(commits(stream, whole.scores))
        final += [(len(whole.scores), word) for word in stream.finish().words]
        words, delays = [word for _, word in final], [frame - word.end for frame, word in final]
        quality = errors(words, whole.words), f"{area_of([(words, whole.words)]):.3f}"
        print_row(max_delay, *quality, f"{statistics.median(delays):.0f}", max(delays))


def report_hours(decoder: ctckit.Decoder, scores: Array, hours: float) -> None:
    """Each figure is taken on the same minute of speech."""
    stream, minute = decoder.stream(MAX_DELAY), scores[:FRAMES_PER_MINUTE]
    print_header("A long stream", "after", "best(), µs", "push and commit, µs", "memory, MiB")

    def measure(name: str) -> None:
        steps, bests = [], []
        for chunk in np.split(minute, len(minute) // CHUNK):
            steps.append(cpu_seconds(stream.push, chunk) + cpu_seconds(stream.commit))
            bests.append(cpu_seconds(stream.best))
        best, step = (1e6 * statistics.median(it) for it in (bests, steps))
        print_row(name, f"{best:.0f}", f"{step:.0f}", f"{status_mib('VmRSS'):.1f}")

    measure("a minute")
    left = int(hours * 60 * FRAMES_PER_MINUTE)
    while left > 0:
        for _ in commits(stream, scores[:left]):
            pass
        left -= len(scores)
    measure(f"{hours:g} hours")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="test", help="one of the sets of words")
    parser.add_argument("--hours", type=float, default=10)
    options = parser.parse_args()
    items = word_set(options.set)
    whole = Utterance(
        np.concatenate([item.scores for item in items]),
        [word for item in items for word in item.words],
    )
    decoder = ctckit.Decoder(
        ctckit.Vocabulary(TOKENS), lm=model_path("without-persuasion"), kind="log_probs"
    )
    report_confidence(decoder, items, whole)
    report_delays(decoder, whole)
    report_hours(decoder, whole.scores, options.hours)


if __name__ == "__main__":
    main()
