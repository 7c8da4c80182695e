"""Word times from recordings in three formats, and ctckit's share of the time of `ctckit align`.

It downloads a speech model, and needs the recordings in ../shared/data.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import av
import ctckit
import numpy as np
import soundfile
from ctckit.__main__ import main as command
from ctckit.audio import Model
from ctckit.audio._network import Network
from measure import Array, figure, print_header, print_machine, print_row
from speech import ACOUSTIC_MODEL, DATA

CLIPS = sorted((DATA / "audio" / "librivox").glob("*.wav"))
FORMATS = {
    "WAV, 16 kHz": ("wav", "pcm_s16le", 16000, "mono"),
    "MP3, 44.1 kHz stereo": ("mp3", "libmp3lame", 44100, "stereo"),
    "MP4, 44.1 kHz stereo AAC": ("mp4", "aac", 44100, "stereo"),
}


def saved(samples: Array, folder: Path, suffix: str, codec: str, rate: int, layout: str) -> Path:
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate, frame.pts = 16000, 0
    path = folder / f"talk.{suffix}"
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate, layout=layout)
        file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def known(clip: Path) -> tuple[Array, str, Array]:
    """Return the samples, the text, and each word's start and end by PocketSphinx's aligner."""
    about = json.loads(clip.with_suffix(".words.json").read_text("utf-8"))
    times = [(it["b"], it["b"] + it["d"]) for it in about["w"] if it["t"][0] not in "<["]
    return soundfile.read(clip, dtype="int16")[0], about["t"], np.array(times)


def word_times(folder: Path) -> None:
    model = Model(ACOUSTIC_MODEL)
    columns = "Starts", "Ends", "Middles", "Starts and ends, from the WAV's"
    print_header("Mean difference in ms", "File", "Words", *columns)
    first = None
    for name, format in FORMATS.items():
        ours, theirs = [], []
        for samples, text, times in map(known, CLIPS):
            scores = model.scores(saved(samples, folder, *format))
            words = ctckit.align_text(scores, text, model.vocabulary).words
            ours += [(word.start, word.end) for word in words]
            theirs.append(times)
        found = 1000 * model.frame_seconds * np.array(ours)
        first = found if first is None else first
        off = found - 1000 * np.concatenate(theirs)
        means = *abs(off).mean(axis=0), abs(off.mean(axis=1)).mean(), abs(found - first).mean()
        print_row(name, len(off), *(f"{it:.1f}" for it in means))


def share(folder: Path, repeats: int) -> None:
    samples, texts, _ = zip(*map(known, CLIPS * repeats), strict=True)
    talk = saved(np.concatenate(samples), folder, *FORMATS["MP3, 44.1 kHz stereo"])
    (folder / "talk.txt").write_text("\n".join(texts))
    spent = {"__init__": 0.0, "logits": 0.0}

    def time_calls_of(name: str) -> None:
        method = getattr(Network, name)

        def timed(*arguments: Any) -> Any:
            began = time.process_time()
            result = method(*arguments)
            spent[name] += time.process_time() - began
            return result

        setattr(Network, name, timed)

    for name in spent:
        time_calls_of(name)
    options = ["--model", ACOUSTIC_MODEL, "--threads", "1", "--format", "srt", "-o", f"{talk}.srt"]
    began = time.process_time()
    assert command(["align", str(talk), "--text-file", str(folder / "talk.txt"), *options]) == 0
    ours = time.process_time() - began - sum(spent.values())
    # PyTorch imports NumPy and tqdm in any case.
    imports = (
        "import numpy, time, tqdm; began = time.process_time(); "
        "import av, ctckit.__main__; print(time.process_time() - began)"
    )
    start = float(subprocess.check_output([sys.executable, "-c", imports]))
    columns = "Model, loading", "Model, running", "ctckit, imports", "ctckit, the rest", "Share"
    print_header("Seconds of CPU for `ctckit align talk.mp3`", "Sound", *columns)
    seconds = sum(map(len, samples)) / 16000, *spent.values(), start, ours
    print_row(*map(figure, seconds), f"{(start + ours) / spent['logits']:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=2, help="of the clips' 25 s, for the share")
    repeats = parser.parse_args().repeats
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        word_times(Path(folder))
        share(Path(folder), repeats)


if __name__ == "__main__":
    main()
