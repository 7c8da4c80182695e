"""How many of a chapter's cues end on a small word, and how the time grows with the text."""

import json
import re
import time

import ctckit
import numpy as np
from measure import print_header, print_row
from speech import DATA

SMALL_WORD = re.compile(
    r"\b(a|an|the|about|after|against|among|around|at|before|between|by|during|for|from|in|into|"
    r"near|of|on|over|through|to|under|upon|with|without|although|and|as|because|but|if|nor|or|"
    r"since|so|than|that|though|until|when|where|whether|while|yet)\W*$"
)


def main() -> None:
    vocabulary = ctckit.Vocabulary(json.loads((DATA / "speech/tokens.json").read_text("utf-8")))
    with np.load(DATA / "speech/ljspeech.npz") as stored:
        scores, lines = stored["scores"], stored["texts"].tolist()
    print_header("Subtitles", "Words", "Lines a cue", "Cues", "End on a small word", "Seconds")
    for copies in 1, 16:
        text = "\n".join(lines * copies)
        found = ctckit.align_text(np.tile(scores, (copies, 1)), text, vocabulary)
        for max_lines in 1, 2:
            start = time.thread_time()
            written = ctckit.format_transcript(found, "srt", max_lines=max_lines)
            seconds = time.thread_time() - start
            cues = written.split("\n\n")[:-1]
            small = sum(bool(SMALL_WORD.search(cue)) for cue in cues)
            print_row(len(found.words), max_lines, len(cues), small, f"{seconds:.3f}")


if __name__ == "__main__":
    main()
