"""The blank penalty and extra words, beyond their part in the formula."""

import pickle
import string
import unicodedata

import ctckit
import numpy as np
import pytest
from ctckit import Decoder, NgramModel, Vocabulary
from inputs import KENLM
from reference_text import spoken, write_arpa

LETTERS = Vocabulary(["<pad>", "|", "'", *string.ascii_lowercase, "é"])
pytestmark = pytest.mark.filterwarnings("ignore:class .* wins")


@pytest.fixture
def lm(tmp_path):
    """Its <unk> is at the floor of -7, and so nearly as likely as its words."""
    return NgramModel(write_arpa(tmp_path / "lm", {"and": -6.5, "an": -6.5, "ant": -6.5}))


@pytest.mark.parametrize("penalty", [-3, 0.7, 4])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("with_lm", [False, True])
def test_a_narrow_beam_sees_a_blank_penalty_as_lower_scores(lm, with_lm, kind, penalty):
    logits = np.random.default_rng(0).normal(0, 2, (60, len(LETTERS))) + np.eye(len(LETTERS))[0] * 5
    logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    scores = {"logits": logits, "log_probs": logs, "probs": np.exp(logs)}[kind]
    plain = Decoder(LETTERS, lm=lm if with_lm else None, beam_width=6, kind="log_probs")
    wanted = plain.decode(logs - penalty * np.eye(len(LETTERS))[0])
    decoder = plain.replace(kind=kind, blank_penalty=penalty)
    stream = decoder.stream()
    for piece in np.split(scores, [7, 40]):
        stream.push(piece)
    reopened = pickle.loads(pickle.dumps(decoder))
    for found in reopened.decode(scores), stream.finish(), decoder.decode_batch([scores])[0]:
        assert (found.text, found.spans.tolist()) == (wanted.text, wanted.spans.tolist())
        assert found.score == pytest.approx(wanted.score)
        assert found.acoustic_score == pytest.approx(wanted.acoustic_score)
        means = [
            np.exp(logs[a:b, c]).mean() for (a, b), c in zip(found.spans, found.labels, strict=True)
        ]
        assert found.confidences == pytest.approx(means)


@pytest.mark.parametrize(("penalty", "text"), [(1e6, "a"), (-1e6, "")])
def test_the_largest_blank_penalties(penalty, text):
    decoder = Decoder(Vocabulary("a", blank="prepend"), kind="probs", blank_penalty=penalty)
    found = decoder.decode(np.tile([0.9, 0.1], (50, 1)))
    wanted = 50 * (np.log(0.1) if text else np.log(0.9) - penalty)
    assert (found.text, found.score) == (text, pytest.approx(wanted))
    assert found.confidences == pytest.approx([0.1] * len(text))


def test_a_blank_that_min_log_prob_keeps_still_pays():
    decoder = Decoder(Vocabulary("a", blank="prepend"), kind="probs", min_log_prob=-1)
    found = decoder.replace(blank_penalty=5).decode([[0.9, 0.1]])
    assert (found.text, found.score) == ("", pytest.approx(np.log(0.9) - 5))


@pytest.mark.parametrize("lexicon", [None, ["and", "an"]])
def test_an_extra_word_pays_nothing_even_while_it_is_begun(lm, lexicon):
    scores = spoken(LETTERS, "anne", "and")
    decoder = Decoder(LETTERS, lm=lm, lexicon=lexicon, unknown_penalty=-3, beam_width=1)
    assert decoder.decode(scores).text == "and"
    changed = pickle.loads(pickle.dumps(decoder.replace(extra_words=["Anne"])))
    found = changed.decode(scores)
    assert found.text == "anne"
    assert found.score - found.acoustic_score == pytest.approx(0.4 * (-7 - 1) * np.log(10) + 1)
    # It earns nothing, so a word that is likelier still wins.
    assert changed.decode(spoken(LETTERS, "and", "anne")).text == "and"


@pytest.mark.parametrize("lexicon", [None, ["and"]])
@pytest.mark.parametrize(
    ("given", "text"),
    [
        ("ANNE ELLIOT", "elliot anne"),
        ("Kellynch-Hall", "kellynch hall"),
        ("Kellynch-Hall", "kellynchhall"),
        ('"O\'Neil,"', "o'neil"),
        (unicodedata.normalize("NFD", "RENÉE"), "renée"),
    ],
)
def test_extra_words_as_people_write_them(lm, lexicon, given, text):
    scores = spoken(LETTERS, text)
    found = Decoder(LETTERS, lm=lm, lexicon=lexicon, extra_words=[given]).decode(scores)
    free = Decoder(LETTERS, lm=lm, unknown_penalty=0).decode(scores)
    assert (found.text, found.score) == (text, pytest.approx(free.score))


def test_a_file_of_extra_words(lm, tmp_path):
    (path := tmp_path / "names").write_bytes("\ufeffAnne Elliot\r\n\r\n\ufeffBath\r\n\r\n".encode())
    decoder = Decoder(LETTERS, lm=lm, extra_words=path)
    path.unlink()
    scores = spoken(LETTERS, "anne elliot bath")
    free = Decoder(LETTERS, lm=lm, unknown_penalty=0).decode(scores)
    assert decoder.replace(unknown_unit="character", check_lm=False).decode(scores).score == (
        pytest.approx(free.score)
    )
    assert decoder.extra_words == str(path)


@pytest.mark.parametrize("lexicon", [None, ["and"]])
def test_extra_words_that_cannot_be_spelled_are_told(lm, lexicon):
    decoder = Decoder(LETTERS, lm=lm, lexicon=lexicon)
    with pytest.warns(UserWarning, match="cannot spell 2 of 4 words, the first 'R2D2'") as told:
        changed = decoder.replace(extra_words=["anne", "R2D2", "bath", "..."])
    assert [it.filename for it in told] == [__file__]
    assert changed.decode(spoken(LETTERS, "bath")).text == "bath"


def test_an_extra_word_that_a_lexicon_spells_in_phones(lm, tmp_path):
    phones = Vocabulary(["<blk>", "AE", "NN", "DD"])
    (path := tmp_path / "lexicon").write_text("and AE NN DD\nanne AE NN\n")
    scores = spoken(phones, ["AE", "NN"])
    free = Decoder(phones, lm=lm, lexicon=path, unknown_penalty=0).decode(scores)
    found = Decoder(phones, lm=lm, lexicon=path, extra_words=["Anne"]).decode(scores)
    assert (found.text, found.score) == ("anne", pytest.approx(free.score))
    with pytest.warns(UserWarning, match="cannot spell 1 of 2 words, the first 'bath'"):
        Decoder(phones, lm=lm, lexicon=path, extra_words=["anne", "bath"])


@pytest.mark.parametrize("name", ["unigrams", "lexicon"])
def test_extra_words_beside_a_binary_without_its_word_list(name):
    vocabulary = Vocabulary(" abé", blank="prepend")
    whole, bare = NgramModel(KENLM / "model.arpa"), NgramModel(KENLM / "no_words.bin")
    words = [word for word in whole.words() if set(word) <= set("abé")]
    options = {name: words, "extra_words": ["BBBBBBA", words[0]]}
    scores = spoken(vocabulary, f"bbbbbba {words[0]}")
    free = ctckit.Decoder(vocabulary, lm=whole, unknown_penalty=0).decode(scores)
    found = Decoder(vocabulary, lm=bare, **options).decode(scores)
    assert (found.text, found.score) == (f"bbbbbba {words[0]}", pytest.approx(free.score))
