"""Changing a decoder's weights and hotwords, beside one decode."""

from functools import partial

import ctckit
from corpus import austen_corpus, model_of
from measure import fastest, figure, ms, one_core, print_header, print_machine, print_row
from speech import DATA, TOKENS, clips_of, scores_of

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
        "4-gram": model_of("large", *austen_corpus()),
    }
    scores = scores_of(clips_of())[:TEN_SECONDS]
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
