"""Word times and subtitles, with a real model on real recordings."""

import itertools
import json
import re

import ctckit
import numpy as np
import pytest
import soundfile
from ctckit.__main__ import main
from ctckit.audio import Model
from inputs import DATA, needs_data
from scipy.signal import resample_poly
from spoken import EXAMPLES

pytestmark = [needs_data, pytest.mark.filterwarnings("ignore:::(torch|transformers|huggingface)")]

MODEL = "facebook/wav2vec2-base-960h"
AUDIO = DATA / "audio"
CACHE = EXAMPLES.parent / "build" / "speech" / "ljspeech.npy"
RATE, HOP = 16000, 320
VOCABULARY = ctckit.Vocabulary.load(EXAMPLES / "data" / "vocab.json")

YEARS = {"fourteen fifty-five": "1455", "fourteen sixty-two": "1462", "fourteen sixty-five": "1465"}


@pytest.fixture(scope="module")
def chapter():
    """The scores of the 32 clips as one recording, the clips' texts, and their bounds in frames."""
    rows = map(json.loads, (AUDIO / "manifest.jsonl").read_text("utf-8").splitlines())
    clips = [row for row in rows if row["file"].startswith("ljspeech/")]
    assert len(clips) == 32
    samples = [soundfile.read(AUDIO / clip["file"], dtype="float32")[0] for clip in clips]
    if not CACHE.exists():
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        draft = CACHE.with_name("draft.npy")
        np.save(draft, Model(MODEL).scores(np.concatenate(samples), RATE))
        draft.replace(CACHE)
    bounds = np.cumsum([0, *map(len, samples)]) / HOP
    return np.load(CACHE), [clip["text"] for clip in clips], bounds


def as_it_is(text):
    return text


def with_years_in_digits(text):
    return re.sub("|".join(YEARS), lambda year: YEARS[year[0]], text)


def without_its_last_word(text):
    return text.rsplit(" ", 1)[0] + " £5"


def without_its_first_word(text):
    return "1984 " + text.split(" ", 1)[1]


@pytest.mark.parametrize(
    "written", [as_it_is, with_years_in_digits, without_its_last_word, without_its_first_word]
)
def test_every_clips_words_fall_inside_it(chapter, written):
    scores, texts, bounds = chapter
    texts = list(map(written, texts))
    words = iter(ctckit.align_text(scores, "\n".join(texts), VOCABULARY).words)
    for text, (start, end) in zip(texts, itertools.pairwise(bounds), strict=True):
        own = list(itertools.islice(words, len(text.split())))
        assert [word.text for word in own] == text.split()
        # A bound falls within a frame, which then belongs to both clips.
        assert np.floor(start) <= own[0].start < own[-1].end <= np.ceil(end), text


def test_an_audio_file_becomes_subtitles(tmp_path):
    clip = AUDIO / "librivox" / "sense_and_sensibility-0890.wav"
    loud = resample_poly(soundfile.read(clip)[0], 44100, RATE)
    soundfile.write(tmp_path / "stereo.flac", np.stack([loud, loud / 2], axis=1), 44100)
    text = EXAMPLES / "data" / "utterance.txt"

    def run(*arguments):
        arguments += tmp_path / "stereo.flac", "--model", MODEL, "-o", tmp_path / "out"
        assert main(list(map(str, arguments))) == 0
        content = (tmp_path / "out").read_text("utf-8")
        cues = re.findall(r"00:00:(\S+) --> 00:00:(\S+)\n(.*)", content)
        span = [float(time.replace(",", ".")) for time in (cues[0][0], cues[-1][1])]
        return span, " ".join(cue[2] for cue in cues)

    # PocketSphinx's HMM aligner gives these times. A CTC model's peaks lie inside its words.
    known = json.loads(clip.with_suffix(".words.json").read_text("utf-8"))
    words = [word for word in known["w"] if not word["t"].startswith("<")]
    span = pytest.approx([words[0]["b"], words[-1]["b"] + words[-1]["d"]], abs=0.2)
    assert run("decode", "--format", "srt") == (span, known["t"].upper())
    aligned = run("align", "--format", "vtt", "--text-file", text)
    assert aligned == (span, text.read_text("utf-8").strip())
