import pickle
import string
import sys
import unicodedata

import ctckit
import numpy as np
import pytest
from ctckit import Vocabulary
from hypothesis import given, settings
from hypothesis import strategies as st

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def split(vocabulary, tokens):
    return vocabulary._split([vocabulary.tokens.index(token) for token in tokens])[:2]


def spelled(vocabulary, text):
    return [vocabulary.tokens[label] for label in vocabulary.encode(text)]


def test_the_blank_is_the_first_name_that_is_there():
    names = ["<blank>", "<blk>", "[blank]", "", "<eps>", "<pad>", "[PAD]"]
    for first in range(len(names)):
        vocabulary = Vocabulary(["a", *reversed(names[first:])])
        assert vocabulary.tokens[vocabulary.blank] == names[first]


def test_the_blank_as_an_argument():
    assert Vocabulary("ab", blank="prepend").tokens == ["<blank>", "a", "b"]
    assert Vocabulary("ab", blank="append").blank == 2
    vocabulary = Vocabulary({"_": 2, "<pad>": 1, "a": 0}, blank=-1)
    assert (vocabulary.blank, len(vocabulary), vocabulary.decode([0, 2, 0, 0])) == (2, 3, "aaa")


@pytest.mark.parametrize(
    ("tokens", "options", "error", "message"),
    [
        (["a", "b"], {}, ValueError, 'no token is <blank>.*blank="append"'),
        (["<s>", "<pad>", "a"], {}, ValueError, "fairseq.*blank=0"),
        (["a"], {"blank": 1}, ValueError, "blank is 1"),
        (["a"], {"blank": "first"}, ValueError, "'prepend' or 'append'"),
        (["a"], {"blank": 0.0}, TypeError, "blank is 0.0"),
        (["", "a"], {"word_delimiter": "_"}, ValueError, 'word_delimiter is "_"'),
        (["", "a"], {"word_delimiter": 1}, TypeError, "word_delimiter is 1"),
        (["", 1], {}, TypeError, "position 1 is 1"),
        (["", "\0"], {}, ValueError, "position 1"),
        ({"": 0, "a": 2}, {}, ValueError, "no token has the number 1"),
        ({"", "a"}, {}, TypeError, "order of the classes"),
        ("model/vocab.json", {"blank": 0}, TypeError, "Vocabulary.load"),
        ([], {}, ValueError, "number of tokens"),
    ],
)
def test_bad_vocabularies(tokens, options, error, message):
    with pytest.raises(error, match=message):
        Vocabulary(tokens, **options)


@pytest.mark.parametrize(
    ("tokens", "delimiter", "text", "words"),
    [
        (["|", "a", "b", "|", "|", "a", "|"], None, "ab a", ["ab", "a"]),
        (["a", "|", "b", " ", "a"], None, "a|b a", ["a|b", "a"]),
        (["a", "<space>", "b", "|"], None, "a b|", ["a", "b|"]),
        (["a", "_", "b", "|"], "_", "a b|", ["a", "b|"]),
        (["a", "|", "bc"], "", "a|bc", ["a", "|", "bc"]),
        (["A", "C", "G"], None, "ACG", ["A", "C", "G"]),
        (["▁a", "b", "▁", "c", "|", "▁of▁it"], None, "ab c| of it", ["ab", "c|", "of", "it"]),
        (["a", "▁", "b"], None, "a b", ["a", "b"]),
        (["a", "▁", " ", "b"], None, "a▁ b", ["a▁", "b"]),
        (["a", "##b", "c", "中", "文"], None, "ab c中文", ["ab", "c", "中", "文"]),
        (["中文", "の", "▁a", "b", "カ"], None, "中文の abカ", ["中", "文", "の", "ab", "カ"]),
        (["中", "。", "「", "a", " ", "文"], None, "中。「a 文", ["中。", "「a", "文"]),
        (["<s>", "▁a", "<unk>", "b", "<sos/eos>", "[CLS]", "#0", "#1"], None, "ab", ["ab"]),
        (["#1", "<", "<3>", "[a]", " ", "#"], None, "#1<<3>[a] #", ["#1<<3>[a]", "#"]),
        (["▁a", "<0xE4>", "<0xB8>", "<0xAD>", "<0xC3>", "<0xA9>"], None, "a中é", ["a", "中", "é"]),
        (["▁a", "<0xE4>", "<0xB8>", "b", "<0x80>", "<0xE4>"], None, "a�b��", ["a�b��"]),
    ],
)
def test_words(tokens, delimiter, text, words):
    vocabulary = Vocabulary(tokens, blank="prepend", word_delimiter=delimiter)
    assert split(vocabulary, tokens) == (text, words)


def test_a_words_labels_leave_out_delimiters():
    vocabulary = Vocabulary(["", "▁", "a", "▁b", "<0xE4>", "<0xB8>", "<0xAD>"])
    assert vocabulary._split([1, 2, 2, 3, 1, 4, 5, 6])[2].tolist() == [[1, 3], [3, 4], [5, 8]]


@pytest.mark.parametrize(
    ("tokens", "text", "expected"),
    [
        (["|", "A", "B"], " ab \n b ", ["A", "B", "|", "B"]),
        (["a", "A", "b", " "], "aAB", ["a", "A", "b"]),
        (["a", "'", " "], "a\u2019a", ["a", "'", "a"]),
        (["я", "ё", " "], "ЯЁ", ["я", "ё"]),
        (["▁", "▁a", "▁ab", "b", "c"], "abb c", ["▁ab", "b", "▁", "c"]),
        (["▁a", "▁ab", "bc"], "abc", ["▁a", "bc"]),
        (["a", "##a", "##中", "中"], "aa a中a", ["a", "##a", "a", "中", "a"]),
        (["▁", "▁a", "中"], "中中 a", ["中", "中", "▁a"]),
        (["N", "G", "NG"], "N G NG", ["N", "G", "NG"]),
        (["▁a", *BYTES], "aé", ["▁a", "<0xC3>", "<0xA9>"]),
    ],
)
def test_encode(tokens, text, expected):
    assert spelled(Vocabulary(tokens, blank="append"), text) == expected


def test_bad_labels_and_text():
    vocabulary = Vocabulary(["<pad>", "a", " "])
    with pytest.raises(ValueError, match=r'"é" \(U\+00E9\) at position 3'):
        vocabulary.encode("a aé")
    with pytest.raises(ValueError, match="cannot spell"):
        vocabulary.encode("<pad>")
    with pytest.raises(ValueError, match="position 1 is 3"):
        vocabulary.decode([1, 3])
    with pytest.raises(TypeError, match="labels"):
        vocabulary.decode([1.0])
    assert (vocabulary.decode([]), vocabulary.encode("").dtype) == ("", np.int32)


def test_a_long_text_that_fails_at_its_end_does_not_retry_every_split():
    with pytest.raises(ValueError, match="position 200000"):
        Vocabulary(["", "a", "aa", "aaa", " "]).encode("a" * 200_000 + "b")


@settings(max_examples=100)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_any_text_survives_bytes(text):
    pieces = [*string.ascii_letters, "▁", "▁the"]
    vocabulary = Vocabulary(["", *pieces, *BYTES])
    assert vocabulary.decode(vocabulary.encode(text)) == " ".join(text.split())


def test_han_and_kana_by_their_unicode_names():
    for code in range(0, sys.maxunicode, 7):
        name = unicodedata.ucd_3_2_0.name(chr(code), "")
        if name and not name.startswith(("KATAKANA", "HIRAGANA", "HALFWIDTH KA", "IDEOGRAPHIC")):
            han = name.startswith(("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH"))
            assert ctckit._text.vocabulary.stands_alone(chr(code)) == han, name


def test_a_format_gives_way_to_the_argument(tmp_path):
    (path := tmp_path / "dict.txt").write_text("a\n|\n")
    paddle = Vocabulary.load(path, format="paddleocr")
    assert (paddle.tokens, paddle.decode([1, 2, 3, 1])) == (["<blank>", "a", "|", " "], "a| a")
    assert Vocabulary.load(path, format="deepspeech").tokens == ["a", "|", "<blank>"]
    assert Vocabulary.load(path, format="deepspeech", blank=0).tokens == ["<blank>", "a", "|"]
    for vocabulary in (paddle, pickle.loads(pickle.dumps(paddle))):
        decoder = ctckit.Decoder(vocabulary, kind="probs")
        assert decoder.decode(np.eye(3)[[1, 0, 2, 0]]).text == "a|"
        with pytest.raises(ValueError, match=r"2 classes.* 4 tokens"):
            decoder.decode(np.eye(2))
