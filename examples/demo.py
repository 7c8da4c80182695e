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
tokens = about["tokens"]


def spell(text: str) -> list[int]:
    """wav2vec2 ends every word with a bar, the last one too."""
    return [tokens.index(letter) for word in text.split() for letter in word + "|"]


def show_loss(name: str, text: str) -> None:
    call = partial(ctckit.ctc_loss, scores, np.array(spell(text)), blank=about["blank"])
    result = call()
    frame, label = np.unravel_index(result.grad.argmin(), scores.shape)
    print(f"\n{name}: {text}")
    print(f"  loss      {result.loss:.4f}")
    print(f"  gradient  norm {np.linalg.norm(result.grad):.4f}", end="; ")
    print(f"it pulls hardest towards {tokens[label]} on frame {frame}")
    print(f"  time      {1e6 * min(timeit.repeat(call, number=1, repeat=100)):.0f} microseconds")


print(f"ctckit {ctckit.__version__} on {ctckit.info()['isa']}")
print(f"{about['seconds']:.1f} s of speech: {len(scores)} frames of {len(tokens)} classes")
show_loss("Right transcript", about["text"])
show_loss("Wrong transcript", about["text"].replace("COLD", "KIND"))

(best,) = ctckit.beam_search(scores, beam_width=100, blank=about["blank"])
print("\nBeam search:", "".join(tokens[label] for label in best.labels).replace("|", " ").strip())
print(f"  probability {np.exp(best.score):.3f}")

print("\nThe transcript, aligned:")
spans = ctckit.align(scores, spell(about["text"]), blank=about["blank"]).spans
seconds, first = spans * about["seconds"] / len(scores), 0
for word in about["text"].split():
    print(f"  {seconds[first, 0]:.2f} to {seconds[first + len(word) - 1, 1]:.2f} s  {word}")
    first += len(word) + 1
