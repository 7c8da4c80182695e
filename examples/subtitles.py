"""Subtitles for a recording, through `ctckit decode` or `ctckit align`. It needs ctckit[audio].

python examples/subtitles.py talk.flac talk.srt [--lm english.arpa | --text-file talk.txt]
"""

import argparse
import sys
from pathlib import Path

from ctckit.__main__ import main

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", help="any file that FFmpeg reads")
    parser.add_argument("subtitles", type=Path, help="ends in .srt or .vtt")
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h", help="or a folder")
    parser.add_argument("--text-file", help="time this text, in place of decoding")
    given, others = parser.parse_known_args()
    if (format := given.subtitles.suffix.lower()[1:]) not in ("srt", "vtt"):
        parser.error(f"{given.subtitles} must end in .srt or .vtt")
    command = ["align", "--text-file", given.text_file] if given.text_file else ["decode"]
    options = ["--model", given.model, "--format", format, "-o", str(given.subtitles)]
    sys.exit(main([*command, given.audio, *options, *others]))
