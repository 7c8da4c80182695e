import itertools
import json
import pickle
import sys
import unicodedata

import ctckit
import numpy as np
import pytest
from ctckit import WILDCARD, Vocabulary, align_text
from ctckit._text.align_text import text_loss
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import as_kind, emission, needs_data
from reference import collapse, log_probabilities
from spoken import EXAMPLES, LETTERS, peaks, times

ENGLISH = Vocabulary(LETTERS)


@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_words_keep_their_spelling(kind):
    scores = as_kind(peaks("_|_II'M__||_RE_READ|_"), kind)
    found = align_text(scores, "\ufeff“I\u2019m\r\n  re-read!”\n\n", ENGLISH, kind=kind)
    assert found.text == "“I\u2019m re-read!”"
    assert times(found) == [("“I\u2019m", 3, 7), ("re-read!”", 12, 19)]
    assert "".join(LETTERS[label] for label in found.labels) == "|I'M|REREAD|"
    assert (
        found.score == found.acoustic_score == pytest.approx(ctckit.greedy(scores, kind=kind).score)
    )
    assert found.words[0].confidence == pytest.approx(found.confidences[1:4].mean())
    assert times(pickle.loads(pickle.dumps(found))) == times(found)


def test_no_word_is_put_in_the_padding():
    scores = peaks("A|_____")
    padded = np.pad(scores, [(0, 9), (0, 0)], constant_values=-100)
    found, expected = (align_text(it, "a cat", ENGLISH) for it in (padded, scores))
    assert (times(found), found.score) == (times(expected), expected.score)


@pytest.mark.parametrize(
    ("path", "text", "spans"),
    [
        ("IN|||__ONE|TWO__||A|", "in 1984 a", [(0, 2), (7, 14), (18, 19)]),
        ("_|_FIVE|POUNDS_|_", "£5", [(3, 14)]),
        ("A|||_ONE||_TWO||B", "a 1 2 b", [(0, 1), (5, 8), (11, 14), (16, 17)]),
        ("A|B|C|D|E|F", "1984 £5", [(0, 7), (8, 11)]),
        ("A||_XY_||B", "a 1 2 b", [(0, 1), (4, 5), (5, 6), (9, 10)]),
        ("A|||B", "a 1 b", [(0, 1), (2, 3), (4, 5)]),
        ("A|__|B", "a 1 2 b", [(0, 1), (2, 3), (3, 4), (5, 6)]),
        ("A||_CAFE_|B", "a œuf b", [(0, 1), (4, 8), (10, 11)]),
        ("A||_AND_|B", "a & b", [(0, 1), (4, 7), (9, 10)]),
        ("A||_ONE|TON|B", "a 1,000-ton b", [(0, 1), (4, 11), (12, 13)]),
        ("_A|B", "— a --> b …", [(1, 1), (1, 2), (2, 2), (3, 4), (4, 4)]),
        ("__", "...", [(0, 0)]),
        ("__", " \n", []),
        ("", "", []),
    ],
)
def test_what_cannot_be_spelled(path, text, spans):
    found = align_text(peaks(path), text, ENGLISH)
    assert times(found) == [(word, *span) for word, span in zip(text.split(), spans, strict=True)]


PIECES = ["<blk>", "▁", "▁in", "▁nine", "teen", "▁the", "y", "▁to", "to", "x"]


def test_a_wildcard_leaves_the_piece_before_it_whole():
    path = ["▁in", "▁in", "▁in", "_", "▁nine", "teen", "_", "▁the", "▁the", "y"]
    scores = peaks(path, PIECES)
    scores[2, 2] = 3
    found = align_text(scores, "In 19 they", Vocabulary(PIECES))
    assert times(found) == [("In", 0, 3), ("19", 4, 6), ("they", 7, 10)]
    assert found.words[0].confidence == pytest.approx(as_kind(scores, "probs")[:3, 2].mean())


@pytest.mark.parametrize(
    ("tokens", "path"),
    [
        (PIECES, "_ ▁nine ▁nine _ teen _ ▁ _ x _ ▁the y y ▁to _"),
        (["[PAD]", "nine", "##teen", "x", "the", "##y"], "nine _ ##teen _ _ x x the ##y"),
    ],
)
def test_word_pieces_get_the_times_that_decoding_gives(tokens, path):
    scores, vocabulary = peaks(path.split(), tokens), Vocabulary(tokens)
    decoded = ctckit.Decoder(vocabulary).decode(scores)
    assert decoded.text.startswith("nineteen x they")
    assert times(align_text(scores, decoded.text, vocabulary)) == times(decoded)


def test_after_a_dash_pieces_start_a_word():
    found = align_text(peaks(["▁in", "▁to", "_"], PIECES), "in-to", Vocabulary(PIECES))
    assert found.labels.tolist() == [2, 7]


def test_han_and_kana_are_words():
    tokens = ["<blk>", "▁OK", "你", "好", "が", "年"]
    scores = peaks(["你", "你", "好", "▁OK", "_", "你", "年", "が"], tokens)
    found = align_text(scores, "你「好」、ok。19年か\u3099", Vocabulary(tokens))
    assert times(found)[:2] == [("你", 0, 2), ("「好」、", 2, 3)]
    assert times(found)[-2:] == [("年", 6, 7), ("か\u3099", 7, 8)]
    found = align_text(scores[[0, 1, 2, 3, 4, 5, 6, 4]], "你好ok。 19年", Vocabulary(tokens))
    assert times(found)[2:] == [("ok。", 3, 4), ("19", 5, 6), ("年", 6, 7)]


def test_wildcards_do_not_share_a_token_that_holds_two_words():
    scores = 9 * np.eye(3)[[0, 2, 2, 0]]
    found = align_text(scores, "1 2", Vocabulary(["<blank>", " ", "你好"]))
    assert times(found) == [("1", 1, 2), ("2", 2, 3)]


@pytest.mark.filterwarnings("ignore:the vocabulary cannot spell")
def test_han_by_its_unicode_name():
    names = {
        chr(code): name
        for code in range(0x100, sys.maxunicode, 37)
        if (name := unicodedata.ucd_3_2_0.name(chr(code), ""))
        and not name.startswith(("KATAKANA", "HIRAGANA", "HALFWIDTH KA", "IDEOGRAPHIC"))
    }
    text = " ".join(f"a{character}" for character in names)
    found = align_text(peaks("_" * 3 * len(text)), text, ENGLISH)
    han = ("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH")
    assert [word.text for word in found.words if word.text in names] == [
        character for character, name in names.items() if name.startswith(han)
    ]


def decoded_and_aligned(text, tokens):
    """Return both sets of words, for scores that spell a text."""
    vocabulary = Vocabulary(["<blank>", *tokens])
    labels = vocabulary.encode(text)
    path = np.zeros(2 * len(labels) + 1, int)
    path[1::2] = labels
    scores = 12 * np.eye(len(vocabulary))[path]
    decoded = ctckit.Decoder(vocabulary).decode(scores)
    return times(decoded), times(align_text(scores, decoded.text, vocabulary))


BESIDE_HAN = "说你好か「」（）“”。、…~\u3099\u200b"  # noqa: RUF001


@pytest.mark.parametrize("delimiter", [[], [" "]])
@pytest.mark.parametrize(
    "words",
    ["说 「你 好」", "。你 好、「", "你。」 （「好）~", "か\u3099 你 % 好"],  # noqa: RUF001
)
def test_punctuation_beside_han_goes_with_its_word(words, delimiter):
    decoded, aligned = decoded_and_aligned(words.replace(" ", ""), [*BESIDE_HAN, "%", *delimiter])
    assert decoded == aligned
    assert [word for word, _, _ in decoded] == words.split()


@settings(max_examples=200)
@given(st.text(BESIDE_HAN + "ab1%&(,- ", max_size=10))
def test_decoding_and_aligning_split_alike(text):
    decoded, aligned = decoded_and_aligned(text, BESIDE_HAN + "ab1%&(,- ")
    assert decoded == aligned


@settings(max_examples=100)
@given(st.text(BESIDE_HAN, max_size=5), st.text(BESIDE_HAN, max_size=5))
def test_they_split_han_alike_where_each_token_is_a_word(before, after):
    decoded, aligned = decoded_and_aligned(f"{before}你{after}", BESIDE_HAN)
    assert decoded == aligned


@pytest.mark.parametrize(
    ("letters", "text", "spelled"),
    [
        ("كتب", "كَتَبَ", "كتب"),
        ("cafe", "Café cafe\u0301", "cafe cafe"),
        ("мойи", "мо\u0301й", "мой"),
        ("ıişkl", "Işık ILIK", "ışık ılık"),  # noqa: RUF001
        ("fine", "ﬁne", "fine"),
    ],
)
def test_other_forms_and_marks_that_the_vocabulary_lacks(letters, text, spelled):
    tokens = ["<blank>", " ", *letters]
    found = align_text(peaks("_".join(spelled), tokens), text, Vocabulary(tokens))
    assert "".join(tokens[label] for label in found.labels) == spelled
    assert WILDCARD not in found.labels
    assert [word.text for word in found.words] == text.split()


def test_characters_that_utf8_strings_cannot_hold():
    found = align_text(peaks("A|B|C__"), "a\0 \udc80 \0c", ENGLISH)
    assert times(found) == [("a\0", 0, 1), ("\udc80", 2, 3), ("\0c", 4, 5)]
    assert found.text == "a\0 \udc80 \0c"


def test_punctuation_that_the_vocabulary_has_takes_frames():
    tokens = ["<blank>", " ", "a", "A", ","]
    found = align_text(peaks("A_, a", tokens), "(A), a", Vocabulary(tokens))
    assert times(found) == [("(A),", 0, 3), ("a", 4, 5)]


@pytest.mark.filterwarnings("ignore:the vocabulary cannot spell")
@settings(max_examples=150)
@given(st.text("ab1£ -,'\n你\u0301\u200b|", max_size=14), st.integers(0, 2**32))
def test_any_text_gets_its_words_in_order(text, seed):
    tokens = ["<pad>", "|", "A", "B"]
    scores = 4 * np.random.default_rng(seed).standard_normal((40, 4)) + [4, 0, 0, 0]
    scores[::2, 0] = 30
    found = align_text(scores, text, Vocabulary(tokens))
    assert "".join(word.text for word in found.words) == "".join(text.split())
    bounds = [frame for word in found.words for frame in (word.start, word.end)]
    assert bounds == sorted(bounds)
    assert (np.diff(found.spans.ravel()) >= 0).all()
    assert (found.spans[:, 0] < found.spans[:, 1]).all()
    assert found.score == pytest.approx(ctckit.align(scores, found.labels).score)


@pytest.mark.parametrize(("text", "core"), [("a", [2]), ("A, a!", [2, 1, 2]), ("", [])])
def test_optional_delimiters_against_every_path(text, core):
    scores = np.random.default_rng(1).standard_normal((7, 3))
    scores[:, 0] += 1
    vocabulary, frames = Vocabulary(["<pad>", "|", "A"]), log_probabilities(scores, "logits")
    targets = [core, [1, *core], [*core, 1], [1, *core, 1]]
    totals = [
        float(frames[range(7), path].sum())
        for path in itertools.product(range(3), repeat=7)
        if collapse(path, 0) in targets
    ]
    assert text_loss(scores, text, vocabulary) == pytest.approx(-np.logaddexp.reduce(totals))
    assert align_text(scores, text, vocabulary).score == pytest.approx(max(totals))


@pytest.mark.parametrize("text", ["a-b c's", "a\u2014b/c\u2019s", "\u2018A b, c\u2019s!\u2019"])
def test_dashes_and_quotation_marks_leave_the_loss_as_it_is(text):
    scores = peaks("_A|_B|C'S__")
    assert text_loss(scores, text, ENGLISH) == text_loss(scores, "a b c's", ENGLISH) < 0.01


def test_each_dash_is_a_delimiter_where_the_model_emits_one():
    scores, text = peaks("|_TO_DAY|A|_B_CD|E___"), "to-day a-b-c-d e"
    found = align_text(scores, text, ENGLISH)
    assert "".join(LETTERS[label] for label in found.labels) == "|TODAY|A|BCD|E"
    assert times(found) == [("to-day", 2, 8), ("a-b-c-d", 9, 16), ("e", 17, 18)]
    assert text_loss(scores, text, ENGLISH) == text_loss(scores, "today a bcd e", ENGLISH) < 0.01


def test_a_dash_needs_no_frame():
    assert times(align_text(peaks("A|BC"), "a b-c", ENGLISH)) == [("a", 0, 1), ("b-c", 2, 4)]


def test_a_word_may_start_with_a_curly_apostrophe():
    assert text_loss(peaks("_'EM__"), "\u2019em", ENGLISH) < 0.01


def test_dashes_and_quotation_marks_that_the_vocabulary_has_are_spelled():
    tokens = ["<blank>", " ", "a", "-", "'", "\u2019"]
    assert text_loss(peaks("_a-a\u2019_", tokens), "a-a\u2019", Vocabulary(tokens)) < 0.01


def test_scores_may_omit_paddleocrs_space(tmp_path):
    (tmp_path / "keys.txt").write_text("a\nb\n")
    vocabulary = Vocabulary.load(tmp_path / "keys.txt", format="paddleocr")
    scores = peaks("_a_b_", vocabulary.tokens[:-1])
    assert times(align_text(scores, "a b", vocabulary)) == [("a", 1, 2), ("b", 3, 4)]
    assert text_loss(scores, "a b", vocabulary) < 0.01


@pytest.mark.parametrize("classes", [4, 5])
def test_paddleocr_trains_on_the_last_of_two_spaces(tmp_path, classes):
    (tmp_path / "keys.txt").write_text("a\nb\n \n")
    vocabulary = Vocabulary.load(tmp_path / "keys.txt", format="paddleocr")
    assert vocabulary.encode("a b").tolist() == [1, 4, 2]
    scores = 12 * np.eye(classes)[[0, 1, 0, classes - 1, 2, 0]]
    assert align_text(scores, "a b", vocabulary).labels.tolist() == [1, classes - 1, 2]
    assert text_loss(scores, "a b", vocabulary) < 0.01
    assert ctckit.Decoder(vocabulary).decode(scores).text == "a b"


def test_refusals():
    with pytest.raises(ValueError, match="needs 6 frames, and scores has 5"):
        align_text(peaks("HE_LO"), "hello", ENGLISH)
    with pytest.raises(ValueError, match="probability of 0"):
        align_text(peaks("A_") / 12, "b", ENGLISH, kind="probs")
    with pytest.raises(ValueError, match=r"must be \[T,C\]"):
        align_text(peaks("A_")[None], "a", ENGLISH)
    with pytest.raises(ValueError, match=r"(?=.*28)(?=.*29)"):
        align_text(peaks("A_")[:, :28], "a", ENGLISH)
    with pytest.raises(TypeError, match="text is a bytes"):
        align_text(peaks("A_"), b"a", ENGLISH)
    with pytest.raises(TypeError, match="vocabulary is a list"):
        align_text(peaks("A_"), "a", LETTERS)
    with pytest.raises(ValueError, match="cannot spell '£5'"):
        text_loss(peaks("A_"), "a £5", ENGLISH)
    assert text_loss(peaks("_"), "ab", ENGLISH) == np.inf
    scores = peaks("A__")
    scores[1, 5] = np.nan
    for call in (align_text, text_loss):
        with pytest.raises(ValueError, match="frame 1"):
            call(scores, "a", ENGLISH)


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="blank") as caught:
        align_text(peaks("Z" * 200 + "A"), "za", ENGLISH)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UserWarning, match="probabilities") as caught:
        align_text(as_kind(peaks("A__|_B_"), "probs"), "a 1", ENGLISH)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_real_word_keeps_its_time_as_a_wildcard():
    scores = np.load(EXAMPLES / "data" / "utterance.npy")
    vocabulary = Vocabulary.load(EXAMPLES / "data" / "vocab.json")
    words = json.loads((EXAMPLES / "data" / "utterance.json").read_text("utf-8"))["text"].split()
    known = [span for _, *span in times(align_text(scores, " ".join(words), vocabulary))]
    for index in range(len(words)):
        hidden = " ".join([*words[:index], "1984", *words[index + 1 :]])
        found = align_text(scores, hidden, vocabulary)
        assert WILDCARD in found.labels
        assert [span for _, *span in times(found)] == known


@needs_data
def test_wav2vec2_ends_with_a_delimiter():
    scores, about = emission("speech_wav2vec2_121-121726-0000")
    vocabulary = Vocabulary(about["tokens"], blank=about["blank"])
    plain = ctckit.ctc_loss(scores, vocabulary.encode(about["text"])).loss
    assert plain == pytest.approx(43.5, abs=0.05)
    assert text_loss(scores, about["text"].lower(), vocabulary) == pytest.approx(0.03, abs=0.005)


def test_a_wildcard_in_whose_place_nothing_is_heard_has_no_confidence():
    found = align_text(peaks("A|___|B|CD|E"), "a 12 b 34 e", ENGLISH)
    assert [round(word.confidence) for word in found.words] == [1, 0, 1, 1, 1]
    assert found.words[1].confidence == 0


@pytest.mark.parametrize(
    ("path", "text", "spans"),
    [
        ("A|___COLD__|B", "a 'cold' b", [(0, 1), (5, 9), (12, 13)]),
        ("A|_'TIS_|BOYS'_", "a 'tis boys'", [(0, 1), (3, 7), (9, 14)]),
        ("___IT'S|_A__|B___", "''it's 'a'-b,''", [(3, 7), (9, 14)]),
        ("_A|__B__", "' a ' b '", [(1, 1), (1, 2), (2, 2), (5, 6), (6, 6)]),
    ],
)
def test_a_straight_quote_takes_frames_only_if_the_model_emits_it(path, text, spans):
    found = align_text(peaks(path), text, ENGLISH)
    assert [(word.start, word.end) for word in found.words] == spans
    assert "".join(LETTERS[label] for label in found.labels) == path.replace("_", "")


@pytest.mark.parametrize("text", ["some words " * 10**5, "你" * 10**5], ids=["words", "han"])
def test_a_text_far_too_long_is_refused_before_it_is_spelled(text):
    with pytest.raises(ValueError, match=r"several times the 500 frames.*gaps"):
        align_text(peaks("_" * 500), text, ENGLISH)


@pytest.mark.parametrize("word", ["[laughter]", "[laughter],", "([Laughter])"])
def test_a_bracketed_token_is_spelled_beside_punctuation(word):
    tokens = ["<pad>", "|", "[laughter]", *"laughter"]
    scores = 12 * np.eye(len(tokens))[[4, 1, 2, 1, 4, 5]]
    found = ctckit.align_text(scores, f"a {word} [au],", ctckit.Vocabulary(tokens))
    assert found.labels.tolist() == [4, 1, 2, 1, 4, 5]
