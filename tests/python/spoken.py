"""Made-up scores and transcripts whose words and times are known."""

import copy
import re
import string

import ctckit
import numpy as np
from inputs import ROOT

EXAMPLES = ROOT / "examples"
LETTERS = ["<pad>", "|", "'", *string.ascii_uppercase]
AWKWARD = [
    '"Quoted"',
    "<b>bold</b>",
    "-->",
    "$x^$",
    "a&amp;b",
    "it's",
    "<",
    "\\frac{",
    "naïve",
    "7",
]


def peaks(path, tokens=LETTERS):
    """Return logits with these tokens on top, and the first token for each underscore."""
    classes = [0 if token == "_" else tokens.index(token) for token in path]
    return 12 * np.eye(len(tokens), dtype=np.float32)[classes]


def times(transcript):
    return [(word.text, word.start, word.end) for word in transcript.words]


def transcript_of(words, text=None, score=-1.0):
    """Return a transcript of (text, start, end) words."""
    text = " ".join(word for word, _, _ in words) if text is None else text
    labels = np.zeros(0, np.int32), np.zeros((0, 2), np.int64), np.zeros(0)
    timed = [ctckit.Word(*word, 0.5) for word in words]
    return ctckit.Transcript(text, *labels, timed, score, score, 0.0)


def read_aloud(text):
    """Align a text to a reading of it at an even pace, with A for each digit."""
    said = "|".join(re.findall("[A-Z']+", re.sub(r"\d", "A", text.upper().replace(".", ""))))
    return ctckit.align_text(peaks("__".join(said) + "_"), text, ctckit.Vocabulary(LETTERS))


def without(transcript, *unspoken):
    """Return what an alignment with gaps gives if it passes over these words."""
    found = copy.deepcopy(transcript)
    found.gaps_allowed = True
    for word in found.words:
        if word.text in unspoken:
            word.end, word.confidence, word.spoken = word.start, 0.0, False
    for line in found.lines:
        if not any(line.start <= it.start < it.end <= line.end for it in found.words):
            line.end, line.confidence, line.spoken = line.start, 0.0, False
    return found
