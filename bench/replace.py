"""Changing a decoder's weights and hotwords, beside one decode."""

from functools import partial

import ctckit
import numpy as np
from binaries import corpus
from corpus import model_of
from measure import fastest, figure, ms, one_core, print_header, print_machine, print_row
from speech import DATA, TOKENS

TEN_SECONDS = 500
CHANGES = {
    "lm_weight": 0.5,
    "word_bonus": 1.5,
    "unknown_penalty": -1,
    "hotwords": ["gutenberg", "movable type", "schoeffer", "subiaco", "black letter"],
}


def main() -> None:
    models = {
        "3-gram": DATA / "words" / "austen_3gram.arpa.gz",
        "4-gram": model_of("large", *corpus()),
    }
    with np.load(DATA / "speech" / "ljspeech.npz") as data:
        scores = data["scores"][:TEN_SECONDS].astype(np.float32)
    vocabulary = ctckit.Vocabulary(TOKENS)
    print_header(
        "Three new weights and five new hotwords, one thread",
        *("model", "words", "lexicon", "replace, ms", "decoding 10 s, ms"),
        "replace / decoding",
    )
    for name, path in models.items():
        lm = ctckit.NgramModel(path)
        words = [word for word in lm.words() if word.replace("'", "").isalpha()]
        for lexicon in (None, words):
            with one_core():
                decoder = ctckit.Decoder(vocabulary, lm=lm, lexicon=lexicon)
                replacing, decoding = fastest(
                    {0: partial(decoder.replace, **CHANGES), 1: partial(decoder.decode, scores)}
                ).values()
            print_row(
                *(name, f"{len(words):,}", "its words" if lexicon else "none"),
                *map(ms, (replacing, decoding)),
                figure(replacing / decoding),
            )


if __name__ == "__main__":
    print_machine()
    main()
