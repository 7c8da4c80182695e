"""Cues as SRT and WebVTT."""

import html
import re
from collections.abc import Iterator

from .cues import Cue
from .pieces import joined

# SRT has no escapes, and readers take any line with an arrow between two times for a new cue. A
# word joiner, which is not drawn, spoils the arrow.
_ARROW_BETWEEN_TIMES = re.compile(r"--(?=>\s*[-+]?\d+:\s*\d)")


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(_milliseconds(seconds), 60_000)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"


def _timing(cue: Cue, point: str) -> str:
    return f"{_clock(cue.start, point)} --> {_clock(cue.end, point)}"


def srt(cues: list[Cue]) -> Iterator[str]:
    for number, cue in enumerate(cues, 1):
        yield from (str(number), _timing(cue, ","))
        yield from (_ARROW_BETWEEN_TIMES.sub("--\u2060", joined(line)) for line in cue.lines)
        yield ""


def _with_word_times(cue: Cue, frame_seconds: float) -> Iterator[str]:
    """A tag's time must lie inside its cue, and after that of the tag before."""
    last = _milliseconds(cue.start)
    for line in cue.lines:
        tagged = []
        for piece in line:
            text, start = html.escape(piece.text, quote=False), piece.start * frame_seconds
            if last < _milliseconds(start) < _milliseconds(cue.end):
                text, last = f"<{_clock(start, '.')}>{text}", _milliseconds(start)
            tagged.append(piece._replace(text=text))
        yield joined(tagged)


def vtt(cues: list[Cue], frame_seconds: float, word_times: bool) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for cue in cues:
        yield _timing(cue, ".")
        if word_times:
            yield from _with_word_times(cue, frame_seconds)
        else:
            yield from (html.escape(joined(line), quote=False) for line in cue.lines)
        yield ""
