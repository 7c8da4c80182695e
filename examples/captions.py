"""Live captions: scores come at the pace of speech, and the open words are rewritten in place.

Usage: python examples/captions.py [scores.npy vocab.json] [--lm FILE] [--speed 2]
"""

import argparse
import shutil
import sys
import time
from pathlib import Path

import ctckit
import numpy as np

DATA = Path(__file__).parent / "data"
FRAME_SECONDS = 0.02
CHUNK = 10
"""Frames that come at a time."""


def show(line: str, final: ctckit.Transcript, open_words: str) -> str:
    """Add final words to the last line, and return that. A terminal also gets the open ones."""
    width = shutil.get_terminal_size().columns - 1
    clear = "\r\x1b[K" if sys.stdout.isatty() else ""
    for word in final.text.split():
        if line and len(line) + len(word) > width * 2 // 3:
            print(clear + line.rstrip())
            line = ""
        line += word + " "
    if clear:
        dimmed = f"\x1b[2m{open_words[: max(width - len(line), 0)]}\x1b[0m"
        print(clear + line + dimmed, end="", flush=True)
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", nargs="?", default=DATA / "utterance.npy", help="[T,C] logits")
    parser.add_argument("vocabulary", nargs="?", default=DATA / "vocab.json")
    parser.add_argument("--lm", help="an n-gram model")
    parser.add_argument("--speed", type=float, default=1, help="times the pace of speech")
    options = parser.parse_args()

    scores = np.load(options.scores)
    decoder = ctckit.Decoder(ctckit.Vocabulary.load(options.vocabulary), lm=options.lm)
    stream = decoder.stream(max_delay=50)  # A word stays open for about a second at most.
    line = ""
    for start in range(0, len(scores), CHUNK):
        time.sleep(CHUNK * FRAME_SECONDS / options.speed)
        stream.push(scores[start : start + CHUNK])
        line = show(line, stream.commit(), stream.best().text)
    line = show(line, stream.finish(), "")
    print("" if sys.stdout.isatty() else line.rstrip())


if __name__ == "__main__":
    main()
