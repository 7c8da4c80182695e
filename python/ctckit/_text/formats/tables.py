"""Words, lines and matches with their own times: JSON, CTM and TextGrid."""

import json
import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from ..find import Match
from ..scripts import one_line
from ..transcript import Gap, Line, Transcript, Word
from .pieces import Piece, whole_words

_UNICODE_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def one_line_json(value: object) -> str:
    """Return JSON in which no reader finds the end of a line."""
    return json.dumps(value, ensure_ascii=False).translate(_UNICODE_LINE_ENDS)


def _decimal(seconds: float) -> str:
    return np.format_float_positional(round(seconds, 9), min_digits=2)


def ctm(transcript: Transcript, frame_seconds: float, name: str) -> Iterator[str]:
    name = re.sub(r"\s|^;|^$", "_", name)  # Spaces part the fields, and ;; starts a comment.
    for word in transcript.words:
        start, length = word.start * frame_seconds, (word.end - word.start) * frame_seconds
        if word.spoken and (text := "_".join(word.text.split())):
            yield f"{name} 1 {_decimal(start)} {_decimal(length)} {text} {word.confidence:.3f}"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _timed(item: Word | Line | Gap | Match, frame_seconds: float) -> dict[str, object]:
    return {
        "text": item.text,
        "start": round(item.start * frame_seconds, 9),
        "end": round(item.end * frame_seconds, 9),
        "confidence": _finite(round(item.confidence, 6)),
    }


def match_rows(matches: Iterable[Match], frame_seconds: float, name: str) -> Iterator[str]:
    for it in matches:
        times = _decimal(it.start * frame_seconds), _decimal(it.end * frame_seconds)
        cells = name, *times, f"{it.confidence:.3f}", it.text
        yield "\t".join(" ".join(cell.split()) for cell in cells)


def match_json(matches: Iterable[Match], frame_seconds: float, name: str) -> Iterator[str]:
    found = [_timed(it, frame_seconds) for it in matches]
    yield one_line_json({"version": 1, "name": name, "matches": found})


def json_line(transcript: Transcript, frame_seconds: float, name: str, with_lines: bool) -> str:
    def timed(item: Word | Line | Gap) -> dict[str, object]:
        fields = _timed(item, frame_seconds)
        if with_lines and not isinstance(item, Gap):
            fields["spoken"] = bool(item.spoken)
        return fields

    fields = {
        "version": 1,
        "name": name,
        "text": transcript.text,
        "score": _finite(transcript.score),
        "acoustic_score": _finite(transcript.acoustic_score),
        "lm_score": _finite(transcript.lm_score),
        "words": list(map(timed, transcript.words)),
    }
    if with_lines:
        fields["lines"] = list(map(timed, transcript.lines))
        fields["gaps"] = list(map(timed, transcript.gaps))
    return one_line_json(fields)


def _intervals(items: Iterable[Piece | Line], frames: int) -> Iterator[tuple[str, int, int]]:
    """A tier has no gaps and no empty intervals, and is never empty itself."""
    reached = 0
    for item in items:
        if item.start > reached:
            yield "", reached, item.start
        reached = item.end if item.end > item.start else frames
        yield one_line(item.text), item.start, reached
    if reached < frames:
        yield "", reached, frames


def textgrid(
    transcript: Transcript, frame_seconds: float, frames: int, with_lines: bool
) -> Iterator[str]:
    def bounds(indent: int, start: int, end: int) -> Iterator[str]:
        yield f"{' ' * indent}xmin = {_decimal(start * frame_seconds)}"
        yield f"{' ' * indent}xmax = {_decimal(end * frame_seconds)}"

    frames = max([frames, 1, *(word.end for word in transcript.words)])
    tiers = {"words": list(_intervals(whole_words(transcript), frames))}
    if with_lines:
        tiers["lines"] = list(_intervals((it for it in transcript.lines if it.spoken), frames))

    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
    yield from bounds(0, 0, frames)
    yield from ("tiers? <exists>", f"size = {len(tiers)}", "item []:")
    for tier, (name, intervals) in enumerate(tiers.items(), 1):
        yield f"    item [{tier}]:"
        yield from ('        class = "IntervalTier"', f'        name = "{name}"')
        yield from bounds(8, 0, frames)
        yield f"        intervals: size = {len(intervals)}"
        for number, (text, start, end) in enumerate(intervals, 1):
            yield f"        intervals [{number}]:"
            yield from bounds(12, start, end)
            yield '            text = "' + text.replace('"', '""') + '"'
