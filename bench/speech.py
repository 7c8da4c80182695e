"""Real inputs: wav2vec2's scores, novels and n-gram models.

They come from ../shared/data. What has to be made from it is kept in build/speech.
"""

import gzip
import json
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import ctckit
import numpy as np
from measure import Array

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
CACHE = ROOT / "build" / "speech"
IRSTLM = Path("/usr/lib/irstlm/bin")

ACOUSTIC_MODEL = "facebook/wav2vec2-base-960h"
TOKENS = ["<pad>", "<s>", "</s>", "<unk>", *"|etaonihsrdlumwcfgypbvk'xjqz"]
"""Its classes. The peers do not fold case, and the language models are in lower case."""

SIGNAL_TO_NOISE_DB = 10

MODELS = {
    "librispeech": "lm/flashlight_librispeech_3gram_pruned.arpa",
    "joshua": "lm/joshua_english_5gram.arpa.gz",
    "mfa": "lm/mfa_test_3gram.arpa",
    "without-persuasion": "words/austen_3gram.arpa.gz",
}


class Clip(NamedTuple):
    scores: Array
    """Logits."""
    text: str


class Utterance(NamedTuple):
    scores: Array
    """Log-probabilities."""
    words: list[str]


def vocabulary() -> ctckit.Vocabulary:
    """Return the acoustic model's own, in capitals."""
    return ctckit.Vocabulary.load(DATA / "speech" / "tokens.json")


def clips_of(name: str = "speech/ljspeech") -> list[Clip]:
    with np.load(DATA / f"{name}.npz") as stored:
        parts = np.split(stored["scores"].astype(np.float32), np.cumsum(stored["lengths"])[:-1])
        return list(map(Clip, parts, stored["texts"].tolist()))


def scores_of(clips: list[Clip]) -> Array:
    return np.concatenate([clip.scores for clip in clips])


def log_softmax(logits: Array) -> Array:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True), np.float32)


def novel(name: str = "*") -> str:
    """Return one of Austen's, or all of them."""
    paths = sorted(DATA.glob(f"lm/corpus/austen_{name}.txt"))
    return " ".join(path.read_text("utf-8") for path in paths)


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+(?:'[a-z]+)*", text.lower())


def recordings() -> list[dict[str, str]]:
    lines = (DATA / "audio" / "manifest.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def run_acoustic_model(seed: int) -> list[Array]:
    """Return each recording's log-probabilities, with white noise unless the seed is 0."""
    import soundfile
    import torch
    from transformers import Wav2Vec2ForCTC

    model = Wav2Vec2ForCTC.from_pretrained(ACOUSTIC_MODEL).eval()
    rng = np.random.default_rng(seed)
    scores = []
    for recording in recordings():
        audio, _ = soundfile.read(DATA / "audio" / recording["file"])
        if seed:
            audio += rng.normal(0, audio.std() * 10 ** (-SIGNAL_TO_NOISE_DB / 20), len(audio))
        samples = torch.from_numpy((audio - audio.mean()) / audio.std()).float()
        with torch.inference_mode():
            scores.append(model(samples[None]).logits[0].log_softmax(-1).numpy())
    return scores


def utterances(seeds: Iterable[int]) -> list[Utterance]:
    """Every recording with each seed's noise, where 0 stands for none."""
    CACHE.mkdir(parents=True, exist_ok=True)
    found = []
    for seed in seeds:
        path = CACHE / f"scores-{seed}.npz"
        if not path.exists():
            partial = path.with_name("partial.npz")
            np.savez(partial, *run_acoustic_model(seed))
            partial.replace(path)
        with np.load(path) as scores:
            found += [
                Utterance(scores[f"arr_{i}"], words_of(recording["text"]))
                for i, recording in enumerate(recordings())
            ]
    return found


def word_set(name: str) -> list[Utterance]:
    """Return dev, test, real_clean or real_noisy. The first two are synthetic speech."""
    clips = clips_of(f"words/{name}")
    return [Utterance(log_softmax(scores), text.lower().split()) for scores, text in clips]


def austen_sentences() -> list[str]:
    text = re.sub(r"\bMrs\.", "missus", re.sub(r"\bMr\.", "mister", novel()))
    sentences = [" ".join(words) for part in re.split("[.!?]", text) if (words := words_of(part))]
    corpus = f" {' '.join(sentences)} "
    for recording in recordings():
        if f" {' '.join(words_of(recording['text']))} " in corpus:
            raise SystemExit(f"The corpus holds the transcript of {recording['file']}")
    return sentences


def train_austen() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "text").write_text("".join(f"<s> {s} </s>\n" for s in austen_sentences()))
        command = [str(IRSTLM / "tlm"), "-tr=text", "-n=3", "-lm=ikn", "-ps=no", "-o=model"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return Path(folder, "model").read_bytes()


def model_path(name: str) -> Path:
    """Return "austen" or one of MODELS as a plain file, which every peer reads."""
    path = CACHE / f"{name}.arpa"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        text = train_austen() if name == "austen" else (DATA / MODELS[name]).read_bytes()
        text = gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text
        partial = path.with_suffix(".partial")
        partial.write_bytes(text.lower() if name == "without-persuasion" else text)
        partial.replace(path)
    return path
