"""Each output format, read by a parser that others wrote."""

import html
import subprocess

import av
import parselmouth
import pytest
import srt
import webvtt
from ctckit import format_transcript
from parselmouth.praat import call
from spoken import AWKWARD, read_aloud, transcript_of, without

# A long pause follows each word, so that each is a cue, whatever it looks like.
TEXTS = [*AWKWARD, "00:00:01,000", "NOTE", "你好"]
WORDS = [(text, 100 * i + 5, 100 * i + 25) for i, text in enumerate(TEXTS)]
EXPECTED = [
    (text, pytest.approx(start / 50), pytest.approx(end / 50)) for text, start, end in WORDS
]


def write(tmp_path, words, format, **options):
    path = tmp_path / f"words.{format}"
    path.write_text(format_transcript(transcript_of(words), format, **options), "utf-8")
    return str(path)


def test_srt():
    cues = srt.parse(format_transcript(transcript_of(WORDS), "srt"))
    assert [(c.content, c.start.total_seconds(), c.end.total_seconds()) for c in cues] == EXPECTED


def test_webvtt(tmp_path):
    def seconds(time):
        return time.in_seconds() + time.milliseconds / 1000

    # `text` leaves out whatever is a tag.
    cues = webvtt.read(write(tmp_path, WORDS, "vtt"))
    found = [(html.unescape(c.text), seconds(c.start_time), seconds(c.end_time)) for c in cues]
    assert found == EXPECTED
    assert not webvtt.read(write(tmp_path, [], "vtt")).captions


@pytest.mark.parametrize("word_times", [False, True])
def test_cues_of_several_lines(tmp_path, word_times):
    lines = ["<i>One & two</i> --> three", "- 7", "NOTE 00:00:01,000 --> 00:00:02,000 b", "WEBVTT"]
    found = read_aloud("\n".join(lines))
    options = {"cues": "lines", "max_columns": 30, "word_times": word_times}
    for format in "srt", "vtt":
        path = tmp_path / f"lines.{format}"
        path.write_text(format_transcript(found, format, **options), "utf-8")
        with av.open(str(path)) as file:
            times = [(it.pts, it.pts + it.duration) for it in file.demux() if it.size]
        assert times == [(20 * line.start, 20 * line.end) for line in found.lines]
        if format == "srt":
            read = [it.content.replace("\u2060", "") for it in srt.parse(path.read_text("utf-8"))]
        else:
            read = [html.unescape(it.text) for it in webvtt.read(str(path))]
        assert [text.replace("\n", " ") for text in read] == lines


def test_a_line_that_looks_like_a_timing_starts_no_cue_in_ffmpeg(tmp_path):
    words = [("00:00:01,000", 0, 10), ("-->", 10, 20), ("00:00:02,000", 20, 30)]
    with av.open(write(tmp_path, words, "srt")) as file:
        (cue,) = (it for it in file.demux() if it.size)
        assert (cue.pts, cue.duration) == (0, 600)
        assert bytes(cue).decode().replace("\u2060", "") == "00:00:01,000 --> 00:00:02,000"


def intervals(path, tier=1):
    grid = parselmouth.read(path)
    questions = "Get label of interval", "Get start time of interval", "Get end time of interval"
    count = call(grid, "Get number of intervals", tier)
    return [tuple(call(grid, ask, tier, i + 1) for ask in questions) for i in range(count)]


def test_textgrid_in_praat(tmp_path):
    found = intervals(write(tmp_path, WORDS, "textgrid", frames=5000))
    assert found[1::2] == EXPECTED
    assert [start for _, start, _ in found] + [100] == [0] + [end for _, _, end in found]
    assert intervals(write(tmp_path, [], "textgrid", frames=50)) == [("", 0, 1)]
    assert intervals(write(tmp_path, [("…", 0, 0)], "textgrid", frames=50)) == [("…", 0, 1)]
    words = [("a", 0, 25), ("—", 25, 25), ("b", 25, 50)]
    assert intervals(write(tmp_path, words, "textgrid")) == [("a —", 0, 0.5), ("b", 0.5, 1)]


def test_the_tier_of_lines_in_praat(tmp_path):
    found = without(read_aloud('"A" b\n* * *\nc\n- d'), "c")
    path = tmp_path / "lines.TextGrid"
    path.write_text(format_transcript(found, "textgrid", frame_seconds=1, frames=30), "utf-8")
    grid = parselmouth.read(str(path))
    assert [call(grid, "Get tier name", tier) for tier in (1, 2)] == ["words", "lines"]
    assert intervals(str(path), 2) == [('"A" b', 0, 7), ("", 7, 18), ("- d", 18, 19), ("", 19, 30)]
    assert [text for text, _, _ in intervals(str(path)) if text] == ['"A"', "b * * *", "- d"]


def test_ctm_in_sclite(tmp_path):
    """NIST's scorer counts a word as right only if it falls in its own segment."""
    words = [word for word in WORDS if word[0] not in ("<b>bold</b>", "\\frac{", "a&amp;b")]
    reference = tmp_path / "reference.stm"
    reference.write_text(
        "".join(f"a_talk 1 me {a / 50} {b / 50} <o> {text}\n" for text, a, b in words), "utf-8"
    )
    ours = write(tmp_path, words, "ctm", name="a talk")
    command = ["sctk", "sclite", "-r", reference, "stm", "-h", ours, "ctm", "-s", "-e", "utf-8"]
    report = subprocess.check_output([*command, "-o", "pralign", "stdout"], encoding="utf-8")
    assert report.count("Scores: (#C #S #D #I) 1 0 0 0") == len(words)
