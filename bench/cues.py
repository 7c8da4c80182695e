"""How many of a chapter's cues end on a small word, and how the time grows with the text."""

import re
import time

import ctckit
from measure import print_header, print_row
from speech import clips_of, scores_of, vocabulary

SMALL_WORD = re.compile(
    r"\b(a|an|the|about|after|against|among|around|at|before|between|by|during|for|from|in|into|"
    r"near|of|on|over|through|to|under|upon|with|without|although|and|as|because|but|if|nor|or|"
    r"since|so|than|that|though|until|when|where|whether|while|yet)\W*$"
)


def main() -> None:
    print_header("Subtitles", "Words", "Lines a cue", "Cues", "End on a small word", "Seconds")
    for copies in 1, 16:
        clips = clips_of() * copies
        text = "\n".join(clip.text for clip in clips)
        found = ctckit.align_text(scores_of(clips), text, vocabulary())
        for max_lines in 1, 2:
            start = time.thread_time()
            written = ctckit.format_transcript(found, "srt", max_lines=max_lines)
            seconds = time.thread_time() - start
            cues = written.split("\n\n")[:-1]
            small = sum(bool(SMALL_WORD.search(cue)) for cue in cues)
            print_row(len(found.words), max_lines, len(cues), small, f"{seconds:.3f}")


if __name__ == "__main__":
    main()
