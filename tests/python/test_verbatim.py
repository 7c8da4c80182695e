"""A verbatim vocabulary, whose words are whatever lies between spaces, in decoding and aligning."""

import itertools
import math

import ctckit
import numpy as np
import pytest
import reference_text as plain
from ctckit._text.token_list import TokenList

TOKENS = ("", " ", "a", ".", "中", "<s>")
VOCABULARY = ctckit.Vocabulary._of(TokenList(TOKENS, 0, " ", verbatim=True))
WIDE = {"beam_width": 4096, "beam_threshold": math.inf, "kind": "probs"}


def spoken(labels):
    """Each label has a frame, and a blank after it."""
    return 12 * np.eye(len(TOKENS))[[it for label in labels for it in (label, 0)]]


@pytest.mark.filterwarnings("ignore:class .* wins")
@pytest.mark.parametrize("extra", [[], [".a", "中."]])
@pytest.mark.parametrize("lexicon", [None, ["a.", "中", "."], ["a", "中中", "a中", "a<s>"]])
def test_a_model_and_a_lexicon_see_whole_words(lexicon, extra, tmp_path):
    rng = np.random.default_rng(0)
    lm = ctckit.NgramModel(plain.write_arpa(tmp_path / "lm", ["a", "a.", "中", "a中"], rng))
    p, expected = rng.dirichlet(np.ones(len(TOKENS)), 4), {}
    for labels, acoustic in plain.labellings(p).items():
        words = "".join(TOKENS[label] for label in labels).split()
        if "<s>" not in words and (lexicon is None or set(words) <= {*lexicon, *extra}):
            unknown = sum(word not in lm and word not in extra for word in words)
            score = acoustic + math.log(10) * lm.score(words) + 2 * len(words) - 3 * unknown
            expected[labels] = words, pytest.approx(score, abs=1e-4)
    weights = {"lm_weight": 1, "word_bonus": 2, "unknown_penalty": -3, "unknown_unit": "word"}
    decoder = ctckit.Decoder(
        VOCABULARY, lm=lm, lexicon=lexicon, extra_words=extra, **weights, **WIDE
    )
    found = {
        tuple(it.labels.tolist()): ([word.text for word in it.words], it.score)
        for it in decoder.decode_beams(p, 4096)
        if lexicon or "<s>" not in it.text.split()  # The model has a use of its own for that word.
    }
    assert found == expected


def test_a_word_with_a_spelling_of_its_own_stays_whole(tmp_path):
    (tmp_path / "lexicon").write_text("文&文 a .\n(文) 中\n", "utf-8")
    decoder = ctckit.Decoder(VOCABULARY, lexicon=tmp_path / "lexicon")
    found = decoder.decode(spoken([2, 3, 1, 4]))
    assert [word.text for word in found.words] == ["文&文", "(文)"]


def test_an_aligned_text_is_split_only_at_spaces():
    for first in itertools.product(range(2, len(TOKENS)), repeat=3):
        word = "".join(TOKENS[label] for label in first)
        found = ctckit.align_text(spoken([*first, 1, 3, 1, 4, 4]), f"{word} . 中中", VOCABULARY)
        timed = [(it.text, it.start, it.end) for it in found.words]
        assert timed == [(word, 0, 5), (".", 8, 9), ("中中", 12, 15)]
