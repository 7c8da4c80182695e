"""Made-up input, and the real data where it is at hand."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
KENLM = ROOT / "tests" / "kenlm"
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is absent")
needs_numpy_2_pickles = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "1.26.1",
    reason="it cannot open NumPy 2's pickles",
)
EMISSIONS = sorted(path.stem for path in DATA.glob("emissions/*.npy"))


def vectors(name):
    return json.loads((DATA / "vectors" / f"{name}.json").read_text("utf-8"))


def emission(name):
    """Return the scores, and what is known about them."""
    path = DATA / "emissions" / name
    return np.load(f"{path}.npy"), json.loads(Path(f"{path}.json").read_text("utf-8"))


def clips(name="speech/ljspeech"):
    """Return wav2vec2's tokens, and each clip's logits and text."""
    tokens = json.loads((DATA / "speech" / "tokens.json").read_text("utf-8"))
    with np.load(DATA / f"{name}.npz") as stored:
        scores = np.split(stored["scores"].astype(np.float32), np.cumsum(stored["lengths"])[:-1])
        return tokens, scores, stored["texts"].tolist()


def spell(text, about):
    text = text.replace(" ", about.get("word_delimiter", " "))
    return [about["tokens"].index(letter) for letter in text]


def random_target(rng, labels, classes, blank=0):
    target = rng.integers(0, classes - 1, labels)
    return target + (target >= blank % classes)


def random_batch(seed, items, frames, classes, labels, dtype=np.float32):
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((items, frames, classes), np.float32).astype(dtype)
    return scores, random_target(rng, (items, labels), classes)


def spelling(rng, target, frames, classes, height):
    """Return logits of ±height whose best path spells the target, with the blank 0."""
    path = np.zeros(frames, int)
    path[2 * np.sort(rng.choice(frames // 2, len(target), replace=False))] = target
    scores = rng.standard_normal((frames, classes)) - height
    scores[np.arange(frames), path] += 2 * height
    return scores.astype(np.float32)


def as_kind(logits, kind):
    """Return the same model as another kind of input, in the same type."""
    if kind == "logits":
        return logits
    x = logits.astype(np.float64)
    x = x - np.logaddexp.reduce(x, axis=-1, keepdims=True)
    return (x if kind == "log_probs" else np.exp(x)).astype(logits.dtype)


def same_bits(a, b):
    return a.loss.tobytes() == b.loss.tobytes() and a.grad.tobytes() == b.grad.tobytes()


def least_workspace(function, *arguments, **options):
    """Return what a function with a `memory_limit` states as the least that would do."""
    with pytest.raises(ValueError, match="least workspace") as refusal:
        function(*arguments, memory_limit=0, **options)
    return int(re.search(r"(\d+) bytes", str(refusal.value))[1])
