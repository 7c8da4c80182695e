"""What hotwords, lexicons and models cost with large vocabularies, in decodes without them."""

import random
import re
import tempfile
from collections import Counter
from functools import partial
from itertools import pairwise
from math import log10
from pathlib import Path
from typing import Any

import ctckit
import numpy as np
from measure import Array, fastest, figure, one_core, print_header, print_machine, print_row
from speech import DATA, novel, words_of

VOCABULARIES: dict[str, tuple[str, dict[str, Any]]] = {
    "SentencePiece": ("sentencepiece_librispeech_bpe_1000.vocab", {"blank": "append"}),
    "WordPiece": ("wordpiece_librispeech_1000.vocab", {"blank": "append"}),
    "WeNet": ("wenet_librispeech_units.txt", {}),
    "icefall": ("icefall_zh_en_tokens.txt", {}),
    "PaddleOCR 1": ("paddleocr_ppocr_keys_v1.txt", {"format": "paddleocr"}),
    "PaddleOCR 5": ("paddleocr_ppocrv5_dict.txt", {"format": "paddleocr"}),
}
HOTWORDS = 100


def token_model(sentence: list[str], tokens: list[str]) -> ctckit.NgramModel:
    """A bigram of some tokens, which keeps half of each one's probability for the back-off."""
    counts, pairs = Counter(tokens + sentence), Counter(pairwise(sentence))
    lines = ["\\data\\", f"ngram 1={len(counts) + 3}", f"ngram 2={len(pairs)}", "\\1-grams:"]
    lines += ["-99 <s> 0", "-2 </s> 0", "-7 <unk> 0"]
    lines += [f"{log10(n / counts.total())} {token} -0.3" for token, n in counts.items()]
    lines += ["\\2-grams:", *(f"{log10(n / counts[a] / 2)} {a} {b}" for (a, b), n in pairs.items())]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tokens.arpa"
        path.write_text("\n".join([*lines, "\\end\\\n"]), "utf-8")
        return ctckit.NgramModel(path)


def text_for(vocabulary: ctckit.Vocabulary) -> list[str]:
    """A novel's words. Where there are Han tokens, every second is a random word of those."""
    words = [word for word in words_of(novel("persuasion")) if "'" not in word][1000:41000]
    if han := [token for token in vocabulary.tokens if re.fullmatch("[一-龥]", token)]:
        rng = random.Random(0)
        words[::2] = ["".join(rng.choices(han, k=rng.randint(2, 4))) for _ in words[::2]]
    return words


def scores_for(vocabulary: ctckit.Vocabulary, labels: Array, frames: int, peak: float) -> Array:
    """Normal logits of spread 1.5, with the peak on a label and on the blank in turn."""
    logits = 1.5 * np.random.default_rng(0).standard_normal((frames, len(vocabulary)), np.float32)
    path = np.full(frames, vocabulary.blank)
    path[::2] = labels[: frames // 2]
    logits[range(frames), path] += peak
    return logits


def main() -> None:
    print_machine()
    model = ctckit.NgramModel(DATA / "words" / "austen_3gram.arpa.gz")
    print_header(
        "Decoding at the default width and threshold, on one thread: µs a frame, and times that",
        *("vocabulary", "classes", "scores", "plain", "1 hotword", f"{HOTWORDS} hotwords"),
        *("lexicon", "word model", "token model", "lexicon, word model and hotwords"),
    )
    for name, (file, options) in VOCABULARIES.items():
        vocabulary = ctckit.Vocabulary.load(DATA / "vocab" / file, **options)
        text = text_for(vocabulary)
        lexicon = sorted(set(text))
        hotwords = random.Random(0).sample(lexicon, HOTWORDS)
        labels = vocabulary.encode(" ".join(text[:10000]))
        tokens = vocabulary.tokens
        usable = [token for token in tokens if re.fullmatch(r"[^\s<]+", token)]
        sentence = [tokens[label] for label in labels if tokens[label].strip()]
        settings: list[dict[str, Any]] = [
            {},
            {"hotwords": hotwords[:1]},
            {"hotwords": hotwords},
            {"lexicon": lexicon},
            {"lm": model},
            {"lm": token_model(sentence, usable), "lm_unit": "token"},
            {"lexicon": lexicon, "lm": model, "hotwords": hotwords},
        ]
        decoders = [ctckit.Decoder(vocabulary, **setting) for setting in settings]
        for kind, frames, peak in (("sharp", 100, 16), ("flat", 20, 0)):
            scores = scores_for(vocabulary, labels, frames, peak)
            calls = [partial(decoder.decode, scores) for decoder in decoders]
            with one_core():
                plain, *others = fastest(dict(enumerate(calls)), rounds=8, turn=0.02).values()
            print_row(
                *(name, f"{len(vocabulary):,}", kind, figure(1e6 * plain / frames)),
                *(figure(seconds / plain) for seconds in others),
            )


if __name__ == "__main__":
    main()
