"""Transcripts as text, JSON, CTM, SRT, WebVTT and TextGrid."""

from typing import Literal

from ..._interop.arguments import integer, real
from ..scripts import one_line
from ..transcript import Transcript
from .cues import Cues, Layout, make_cues
from .pieces import line_numbers
from .subtitles import srt, vtt
from .tables import ctm, json_line, textgrid

Format = Literal["text", "json", "ctm", "srt", "vtt", "textgrid"]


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
    cues: Cues = "sentences",
    max_columns: int = 42,
    max_lines: int = 1,
    max_seconds: float = 7.0,
    min_seconds: float = 0.0,
    word_times: bool = False,
) -> str:
    """Return a transcript as the content of a file, with its times in seconds.

    Subtitles, CTM and a TextGrid leave out the words that are not spoken. A format ignores the
    arguments that it has no use for.

    Args:
        transcript: From a `Decoder` or from `align_text`.
        format: "text", "json", "ctm", "srt", "vtt" or "textgrid".
        frame_seconds: The time from one frame to the next.
        name: The recording's, for JSON and CTM.
        frames: The recording's length. A TextGrid otherwise ends with the last word, and
            `min_seconds` may stretch the last cue past the recording's end.
        cues: "sentences" divides each sentence where that reads best. "lines" makes a cue of each
            line of an aligned text, however long, and adds the lines to JSON and a TextGrid, as an
            alignment with gaps does. "words" makes a cue of each word.
        max_columns: The width of a cue's line. Han and kana take 2, and combining marks none.
        max_lines: The most lines in a cue.
        max_seconds: The longest that a cue lasts. A single word may pass this and `max_columns`.
        min_seconds: A shorter cue is stretched into the silence after it.
        word_times: Put WebVTT's time tag before each word but a cue's first.

    Raises:
        ValueError: For a value out of range, or `cues="lines"` on a transcript without lines.
        TypeError: For an argument of the wrong type.
    """
    if not isinstance(transcript, Transcript):
        raise TypeError(f"transcript is a {type(transcript).__name__}, and must be a Transcript")
    if not isinstance(name, str):
        raise TypeError(f"name is {name!r}, and must be a string")
    seconds = check_frame_seconds(frame_seconds)
    layout = Layout(cues, max_columns, max_lines, max_seconds, min_seconds)
    if cues == "lines" and line_numbers(transcript) is None:
        raise ValueError(
            'cues is "lines", and the transcript\'s lines do not hold its words'
            if transcript.lines
            else 'cues is "lines", and the transcript has none: only align_text gives lines'
        )
    with_lines = cues == "lines" or transcript.gaps_allowed
    match format:
        case "text":
            lines = iter([one_line(transcript.text)])
        case "json":
            lines = iter([json_line(transcript, seconds, name, with_lines)])
        case "ctm":
            lines = ctm(transcript, seconds, name)
        case "srt" | "vtt":
            found = make_cues(transcript, layout, seconds, integer(frames, "frames"))
            lines = srt(found) if format == "srt" else vtt(found, seconds, word_times)
        case "textgrid":
            lines = textgrid(transcript, seconds, integer(frames, "frames"), with_lines)
        case _:
            raise ValueError(
                f"format is {format!r}, and must be text, json, ctm, srt, vtt or textgrid"
            )
    return "".join(f"{line}\n" for line in lines)
