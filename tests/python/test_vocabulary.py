# ruff: noqa: RUF001
import pickle
import random
import string
import unicodedata

import ctckit
import numpy as np
import pytest
from ctckit import Vocabulary
from hypothesis import given, settings
from hypothesis import strategies as st

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def written(vocabulary, labels):
    """Return the text, its words, and each one's first label and the label after its last."""
    frames = np.eye(len(vocabulary))[labels + [vocabulary.blank] * len(labels)]
    found = ctckit.Decoder(vocabulary, kind="probs", merge_repeats=False).decode(frames)
    assert found.text == vocabulary.decode(labels)
    return found.text, [it.text for it in found.words], [[it.start, it.end] for it in found.words]


def split(vocabulary, tokens):
    return written(vocabulary, [vocabulary.tokens.index(token) for token in tokens])[:2]


def spelled(vocabulary, text):
    return [vocabulary.tokens[label] for label in vocabulary.encode(text)]


def test_the_blank_is_the_first_name_that_is_there():
    names = ["<blank>", "<blk>", "[blank]", "", "<eps>", "<pad>", "[PAD]", "<ctc>"]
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
        (["", "a"], {"separator": None}, TypeError, "separator is None"),
        (["", "a"], {"byte_level": True}, ValueError, "'gpt2' or 'icefall'"),
        (["", "▁a"], {"byte_level": "gpt2"}, ValueError, r"U\+2581 stands for no byte .* gpt2"),
        (["", "é"], {"byte_level": "icefall"}, ValueError, "is byte_level right"),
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
        (
            ["[laughter]", " ", "[unk]", "[Mask]", "[BLANK]", "a"],
            None,
            "[laughter] a",
            ["[laughter]", "a"],
        ),
        (["ab▁", "c", "d▁"], None, "ab cd", ["ab", "cd"]),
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
    assert written(vocabulary, [1, 2, 2, 3, 1, 4, 5, 6])[2] == [[1, 3], [3, 4], [5, 8]]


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
    with pytest.raises(ValueError, match="position 2 is -1"):
        vocabulary.decode([-100, 1, -1])
    for bad in (1.5, np.nan, np.inf, 1e30):
        with pytest.raises(TypeError, match="labels has type float64, and position 1"):
            vocabulary.decode([1.0, bad])
    assert (vocabulary.decode([]), vocabulary.encode("").dtype) == ("", np.int32)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float16, np.float32])
def test_decode_skips_padding_in_any_type(dtype):
    vocabulary = Vocabulary([*map(chr, range(97, 297))], blank="append", word_delimiter="b")
    assert vocabulary.decode(np.array([0, -100, 2, -100, -100], dtype)) == "ac"


@pytest.mark.parametrize(
    "change",
    [
        *("append('x')", "clear()", "extend('x')", "insert(0, 'x')", "pop()", "remove('a')"),
        *("reverse()", "sort(key=len)", "__delitem__(0)", "__iadd__('x')", "__imul__(2)"),
        "__setitem__(0, 'x')",
    ],
)
def test_changing_the_list_of_tokens_changes_only_it(change):
    vocabulary, expected = Vocabulary(["<pad>", "a"]), ["<pad>", "a"]
    tokens = vocabulary.tokens
    assert isinstance(tokens, list)
    assert vocabulary.tokens is tokens  # Indexing in a loop copies nothing.
    for changed in (tokens, expected):
        eval(f"changed.{change}", {"changed": changed})
    assert tokens == expected != vocabulary.tokens == ["<pad>", "a"]
    assert type(pickle.loads(pickle.dumps(vocabulary.tokens))) is list


@pytest.mark.parametrize(
    ("delimiter", "separator", "text", "words"),
    [
        ("", " ", "h ə l oʊ | o ʊ", ["h", "ə", "l", "oʊ", "|", "o", "ʊ"]),
        ("|", " ", "h ə l oʊ o ʊ", ["h ə l oʊ", "o ʊ"]),
        ("|", "·", "h·ə·l·oʊ o·ʊ", ["h·ə·l·oʊ", "o·ʊ"]),
    ],
)
def test_a_separator(delimiter, separator, text, words):
    tokens = ["h", "ə", "<unk>", "l", "oʊ", "|", "o", "ʊ"]
    vocabulary = Vocabulary(tokens, blank="append", word_delimiter=delimiter, separator=separator)
    assert split(pickle.loads(pickle.dumps(vocabulary)), tokens) == (text, words)
    assert vocabulary.decode(vocabulary.encode(text)) == text


def printable(table):
    """Return each byte's character, by the table's definition."""
    plain = (
        range(32, 127)
        if table == "icefall"
        else [*range(33, 127), *range(161, 173), *range(174, 256)]
    )
    spare = map(chr, range(256, 500))
    if table == "icefall":
        spare = (it for it in spare if unicodedata.is_normalized("NFKC", it))
    found = [chr(byte) if byte in plain else next(spare) for byte in range(256)]
    return [character.replace(" ", "▁") for character in found]


@pytest.mark.parametrize("table", ["gpt2", "icefall"])
def test_byte_level_tokens_are_read_as_python_reads_bytes(table):
    characters, draw = printable(table), random.Random(0)
    text = "the é 中文 𝄞 мир".encode()
    parts = {text[start:end] for start in range(len(text)) for end in range(start + 2, start + 6)}
    parts = [*(bytes([byte]) for byte in range(1, 256)), *sorted(it for it in parts if it[1:])]
    tokens = ["".join(characters[byte] for byte in part) for part in parts]
    vocabulary = Vocabulary(tokens, blank="append", byte_level=table)
    for _ in range(2000):
        labels = draw.choices(range(len(parts)), k=6)
        expected = b"".join(parts[label] for label in labels).decode(errors="replace")
        assert vocabulary.decode(labels).split() == expected.split()
    for text in ("the é мир", "É e\u0301 ▁ ﬁ\x7f", "𝄞𝄞 ÿ"):
        assert vocabulary.decode(vocabulary.encode(text)) == text


def test_icefall_has_a_space_before_each_han_character():
    tokens = ["<blk>", "▁", "▁ƋţŅ", "▁ƌŋţ", "ƋţŅ", "ƌŋţ", "▁HI", "H"]
    vocabulary = Vocabulary(tokens, byte_level="icefall")
    assert vocabulary.decode([2, 3, 6]) == "你 好 HI"
    assert vocabulary.encode("你好hi").tolist() == [2, 3, 6]


def test_every_character_matches_in_each_form():
    characters = map(chr, [*range(0x30000)[:0xD800], *range(0xF900, 0x30000)])
    changing = [it for it in characters if not unicodedata.is_normalized("NFD", it) and it.strip()]
    for form in ("NFC", "NFD"):
        written = [unicodedata.normalize(form, character) for character in changing]
        vocabulary = Vocabulary(sorted({" ", *"".join(written)}), blank="append")
        composed = [unicodedata.normalize("NFC", character) for character in changing]
        for text in (changing, composed, [unicodedata.normalize("NFD", it) for it in changing]):
            found = vocabulary.decode(vocabulary.encode(" ".join(text)))
            assert unicodedata.normalize(form, found).split() == written


@pytest.mark.parametrize(
    ("tokens", "text", "written"),
    [
        ("e\u0301", "éÉE\u0301", "e\u0301" * 3),
        ("É", "e\u0301E\u0301é", "ÉÉÉ"),
        ("eé\u0301", "ée\u0301", "ée\u0301"),
        ("ê\u0323", "ệe\u0323\u0302", "ê\u0323" * 2),
        ("ệ", "ẹ\u0302e\u0302\u0323Ê\u0323", "ệệệ"),
        ("\u0958", "\u0915\u093c", "\u0958"),
        ("각가", "\u1100\u1161\u11a8\u1100\u1161", "각가"),
        ("\u1100\u1161\u11a8", "각", "\u1100\u1161\u11a8"),
        ("STRAE", "Straße", "STRASSE"),
        ("straeß", "STRAẞE strasse Straße", "straße strasse straße"),
        ("οδσς", "ΟΔΟΣ ΣΟΣΟ Σ", "οδος σοσο σ"),
        ("οδσ", "ΟΔΟΣ οδος", "οδοσ οδοσ"),
        ("ΟΔΣ", "οδος", "ΟΔΟΣ"),
        ("ıişk", "Işık İki", "ışık iki"),
        ("ıişk", "Iş I\u0307ki", "ış iki"),
        ("ıişk", "Iki", "iki"),
        ("IİŞK", "ışık iki", "IŞIK İKİ"),
        ("fiガ", "ﬁＦｶﾞ", "fifガ"),
        (["▁é", "e", *BYTES], "e\u0301", "é"),
    ],
)
def test_text_is_taken_in_the_form_and_case_of_the_tokens(tokens, text, written):
    vocabulary = Vocabulary([*tokens, " "], blank="append")
    assert vocabulary.decode(vocabulary.encode(text)) == written


def test_a_long_text_that_fails_at_its_end_does_not_retry_every_split():
    with pytest.raises(ValueError, match="position 200000"):
        Vocabulary(["", "a", "aa", "aaa", " "]).encode("a" * 200_000 + "b")


@settings(max_examples=100)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_any_text_survives_bytes(text):
    pieces = [*string.ascii_letters, "▁", "▁the"]
    vocabulary = Vocabulary(["", *pieces, *BYTES])
    assert vocabulary.decode(vocabulary.encode(text)) == " ".join(text.split())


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
