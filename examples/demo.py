"""A real utterance: its loss against a right and a wrong transcript, its text and its times."""

import json
import timeit
from functools import partial
from pathlib import Path

import ctckit
import numpy as np

DATA = Path(__file__).parent / "data"
scores = np.load(DATA / "utterance.npy")
about = json.loads((DATA / "utterance.json").read_text("utf-8"))
vocabulary = ctckit.Vocabulary.load(DATA / "vocab.json")


def show_loss(name: str, text: str) -> None:
    # wav2vec2 ends every word with a bar, the last one too.
    labels = np.array([*vocabulary.encode(text), vocabulary.tokens.index("|")])
    call = partial(ctckit.ctc_loss, scores, labels, blank=vocabulary.blank)
    result = call()
    frame, label = np.unravel_index(result.grad.argmin(), scores.shape)
    print(f"\n{name}: {text}")
    print(f"  loss      {result.loss:.4f}")
    print(f"  gradient  norm {np.linalg.norm(result.grad):.4f}", end="; ")
    print(f"it pulls hardest towards {vocabulary.tokens[label]} on frame {frame}")
    print(f"  time      {1e6 * min(timeit.repeat(call, number=1, repeat=100)):.0f} microseconds")


print(f"ctckit {ctckit.__version__} on {ctckit.info()['isa']}")
print(f"{about['seconds']:.1f} s of speech: {len(scores)} frames of {len(vocabulary)} classes")
show_loss("Right transcript", about["text"])
show_loss("Wrong transcript", about["text"].replace("COLD", "KIND"))

best = ctckit.Decoder(vocabulary).decode(scores)
print(f"\nBeam search: {best.text}\n  probability {np.exp(best.score):.3f}")

print("\nThe text as it is written, aligned:")
frame_seconds = 0.02  # wav2vec2 makes a frame of every 320 samples at 16 kHz.
written = (DATA / "utterance.txt").read_text("utf-8")
for word in ctckit.align_text(scores, written, vocabulary).words:
    print(f"  {word.start * frame_seconds:.2f} to {word.end * frame_seconds:.2f} s  {word.text}")
