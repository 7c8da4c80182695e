"""Transcripts as text, JSON, CTM, SRT, WebVTT and TextGrid."""

import html
import json
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from .._interop.arguments import integer, real
from .transcript import Transcript

Format = Literal["text", "json", "ctm", "srt", "vtt", "textgrid"]

CUE_COLUMNS = 42
CUE_SECONDS = 7.0
PAUSE_SECONDS = 1.0

_SENTENCE_END = re.compile(r"[.!?\u3002\uff01\uff1f]\W*$")
_UNICODE_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class _Stretch(NamedTuple):
    """A word or several, on one line. `space` is what parts it from the one before."""

    space: str
    text: str
    start: int
    end: int

    def followed_by(self, other: "_Stretch") -> "_Stretch":
        return _Stretch(self.space, self.text + other.space + other.text, self.start, other.end)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _stretches(transcript: Transcript) -> list[_Stretch]:
    """Return the words. One that has no frames joins its neighbour, as a cue or interval needs."""
    found: list[_Stretch] = []
    position = 0
    for word in transcript.words:
        place = transcript.text.find(word.text, position)
        this = _Stretch(" " * (place != position), _one_line(word.text), word.start, word.end)
        position = place + len(word.text) if place >= 0 else position
        if found and (this.start == this.end or found[-1].start == found[-1].end):
            found[-1] = found[-1].followed_by(this)
        elif this.text.strip():
            found.append(this)
    return found


def _columns(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _cues(transcript: Transcript, frame_seconds: float) -> list[_Stretch]:
    cues: list[_Stretch] = []
    for word in _stretches(transcript):
        if (
            cues
            and not _SENTENCE_END.search(cues[-1].text[-8:])
            and (word.start - cues[-1].end) * frame_seconds < PAUSE_SECONDS
            and (word.end - cues[-1].start) * frame_seconds <= CUE_SECONDS
            and _columns(cues[-1].text + word.space + word.text) <= CUE_COLUMNS
        ):
            cues[-1] = cues[-1].followed_by(word)
        else:
            cues.append(word)
    return cues


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"


def _timing(cue: _Stretch, frame_seconds: float, point: str) -> str:
    return " --> ".join(_clock(frame * frame_seconds, point) for frame in (cue.start, cue.end))


def _decimal(seconds: float) -> str:
    return np.format_float_positional(round(seconds, 9), min_digits=2)


def _srt(transcript: Transcript, frame_seconds: float) -> Iterator[str]:
    for number, cue in enumerate(_cues(transcript, frame_seconds), 1):
        yield from (str(number), _timing(cue, frame_seconds, ","), cue.text, "")


def _vtt(transcript: Transcript, frame_seconds: float) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for cue in _cues(transcript, frame_seconds):
        yield from (_timing(cue, frame_seconds, "."), html.escape(cue.text, quote=False), "")


def _ctm(transcript: Transcript, frame_seconds: float, name: str) -> Iterator[str]:
    name = re.sub(r"\s|^;|^$", "_", name)  # Spaces part the fields, and ;; starts a comment.
    for word in transcript.words:
        start, length = word.start * frame_seconds, (word.end - word.start) * frame_seconds
        if text := "_".join(word.text.split()):
            yield f"{name} 1 {_decimal(start)} {_decimal(length)} {text} {word.confidence:.3f}"


def _json(transcript: Transcript, frame_seconds: float, name: str) -> str:
    def finite(value: float) -> float | None:
        return float(value) if math.isfinite(value) else None

    fields = {
        "version": 1,
        "name": name,
        "text": transcript.text,
        "score": finite(transcript.score),
        "acoustic_score": finite(transcript.acoustic_score),
        "lm_score": finite(transcript.lm_score),
        "words": [
            {
                "text": word.text,
                "start": round(word.start * frame_seconds, 9),
                "end": round(word.end * frame_seconds, 9),
                "confidence": finite(round(word.confidence, 6)),
            }
            for word in transcript.words
        ],
    }
    return json.dumps(fields, ensure_ascii=False).translate(_UNICODE_LINE_ENDS)


def _textgrid(transcript: Transcript, frame_seconds: float, frames: int) -> Iterator[str]:
    def bounds(indent: int, start: int, end: int) -> Iterator[str]:
        yield f"{' ' * indent}xmin = {_decimal(start * frame_seconds)}"
        yield f"{' ' * indent}xmax = {_decimal(end * frame_seconds)}"

    # A tier has no gaps and no empty intervals, and is never empty itself.
    frames = max([frames, 1, *(word.end for word in transcript.words)])
    intervals, reached = [], 0
    for word in _stretches(transcript):
        if word.start > reached:
            intervals.append(("", reached, word.start))
        reached = word.end if word.end > word.start else frames
        intervals.append((word.text, word.start, reached))
    if reached < frames:
        intervals.append(("", reached, frames))

    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
    yield from bounds(0, 0, frames)
    yield from ("tiers? <exists>", "size = 1", "item []:", "    item [1]:")
    yield from ('        class = "IntervalTier"', '        name = "words"')
    yield from bounds(8, 0, frames)
    yield f"        intervals: size = {len(intervals)}"
    for number, (text, start, end) in enumerate(intervals, 1):
        yield f"        intervals [{number}]:"
        yield from bounds(12, start, end)
        yield '            text = "' + text.replace('"', '""') + '"'


def check_frame_seconds(value: object) -> float:
    seconds = real(value, "frame_seconds")
    if not 1e-9 <= seconds <= 1e9:
        raise ValueError(f"frame_seconds is {seconds}, and must be from 1e-9 to 1e9")
    return seconds


def format_transcript(
    transcript: Transcript,
    format: Format,
    *,
    frame_seconds: float = 0.02,
    name: str = "utterance",
    frames: int = 0,
) -> str:
    """Return a transcript as the content of a file, with its times in seconds.

    Args:
        transcript: From a `Decoder` or from `align_text`.
        format: "text", "json", "ctm", "srt", "vtt" or "textgrid".
        frame_seconds: The time from one frame to the next.
        name: The recording's, for JSON and CTM.
        frames: The recording's length, for a TextGrid, which otherwise ends with the last word.
    """
    if not isinstance(transcript, Transcript):
        raise TypeError(f"transcript is a {type(transcript).__name__}, and must be a Transcript")
    if not isinstance(name, str):
        raise TypeError(f"name is {name!r}, and must be a string")
    seconds = check_frame_seconds(frame_seconds)
    match format:
        case "text":
            lines = iter([_one_line(transcript.text)])
        case "json":
            lines = iter([_json(transcript, seconds, name)])
        case "ctm":
            lines = _ctm(transcript, seconds, name)
        case "srt":
            lines = _srt(transcript, seconds)
        case "vtt":
            lines = _vtt(transcript, seconds)
        case "textgrid":
            lines = _textgrid(transcript, seconds, integer(frames, "frames"))
        case _:
            raise ValueError(
                f"format is {format!r}, and must be text, json, ctm, srt, vtt or textgrid"
            )
    return "".join(f"{line}\n" for line in lines)
