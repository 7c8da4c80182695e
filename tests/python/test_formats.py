"""What the formats hold. tests/tools reads them with others' parsers."""

import dataclasses
import json

import numpy as np
import pytest
from ctckit import Gap, format_transcript
from spoken import AWKWARD, read_aloud, transcript_of, without


def cues(words, text=None):
    blocks = format_transcript(transcript_of(words, text), "srt").split("\n\n")[:-1]
    return [block.split("\n")[2] for block in blocks]


def test_json_is_one_strict_line():
    words = [(word, 3 * i, 3 * i + 2) for i, word in enumerate([*AWKWARD, "a\u2028b\n"])]
    found = transcript_of(words, score=-np.inf)
    (line,) = format_transcript(found, "json", frame_seconds=0.1, name='a "b"').splitlines()
    read = json.loads(line, parse_constant=pytest.fail)
    assert (read["name"], read["text"], read["score"]) == ('a "b"', found.text, None)
    assert [word["text"] for word in read["words"]] == [word for word, _, _ in words]
    assert read["words"][1] == {"text": AWKWARD[1], "start": 0.3, "end": 0.5, "confidence": 0.5}


def test_a_token_cannot_break_a_line_or_a_field():
    found = transcript_of([("a\n\nb", 0, 4)])
    assert format_transcript(found, "text") == "a  b\n"
    assert format_transcript(found, "ctm", name=";; c") == "_;_c 1 0.00 0.08 a_b 0.500\n"
    assert format_transcript(found, "srt") == "1\n00:00:00,000 --> 00:00:00,080\na  b\n\n"


def test_times_round_into_the_next_hour():
    found = transcript_of([("a", 35_999_996, 36_010_000)])
    assert "01:00:00.000 --> 01:00:01.000" in format_transcript(found, "vtt", frame_seconds=1e-4)


def test_where_cues_end():
    assert cues([("a", 0, 1), ("b.”", 1, 2), ("c", 2, 3)]) == ["a b.”", "c"]
    assert cues([("a", 0, 1), ("b", 50, 51), ("c", 101, 102)]) == ["a b", "c"]
    assert cues([("a", 0, 200), ("b", 200, 340), ("c", 340, 360)]) == ["a b", "c"]
    assert cues([("a" * 21, 0, 1), ("b" * 20, 1, 2), ("c", 2, 3)])[1:] == ["b" * 20 + " c"]
    assert cues([("—", 5, 5), ("a.", 5, 6), ("—", 6, 6), ("b", 90, 91)]) == ["— a.", "— b"]


def test_json_gains_keys_with_lines_or_gaps():
    def read(transcript, **options):
        return json.loads(format_transcript(transcript, "json", frame_seconds=1, **options))

    found = read_aloud("a\nb")
    plain, with_lines = read(found), read(found, cues="lines")
    assert list(with_lines) == [*plain, "lines", "gaps"]
    assert with_lines["version"] == 1
    assert with_lines["words"] == [word | {"spoken": True} for word in plain["words"]]
    assert "spoken" not in plain["words"][0]
    assert read(without(found)) == with_lines

    found = without(found, "b")
    found.gaps = [Gap("B", 6, 7, 0.5)]
    assert read(found)["gaps"] == [{"text": "B", "start": 6, "end": 7, "confidence": 0.5}]
    assert read(found)["lines"] == [
        {"text": "a", "start": 0, "end": 1, "confidence": 1, "spoken": True},
        {"text": "b", "start": 6, "end": 6, "confidence": 0, "spoken": False},
    ]
    assert [word["spoken"] for word in read(found)["words"]] == [True, False]
    assert format_transcript(found, "ctm") == "utterance 1 0.00 0.02 a 1.000\n"


def test_refusals():
    with pytest.raises(ValueError, match="format is 'ass'"):
        format_transcript(transcript_of([]), "ass")
    with pytest.raises(ValueError, match="frame_seconds is nan"):
        format_transcript(transcript_of([]), "srt", frame_seconds=np.nan)
    with pytest.raises(TypeError, match="must be a Transcript"):
        format_transcript("a", "srt")
    with pytest.raises(TypeError, match="name is 7"):
        format_transcript(transcript_of([]), "json", name=7)


def test_a_transcript_can_be_rebuilt_from_its_fields():
    found = transcript_of([("one", 0, 2), ("two", 3, 5)])
    assert dataclasses.asdict(found).keys() == vars(found).keys()
    assert format_transcript(type(found)(**vars(found)), "json") == format_transcript(found, "json")
