"""Lexicons, unigrams, hotwords and models as other tools write them."""
# ruff: noqa: RUF001

import math
import pickle
import string
import unicodedata

import ctckit
import numpy as np
import pytest
from ctckit import Decoder, NgramModel, Vocabulary
from inputs import DATA, KENLM, needs_data
from reference_text import spoken, write_arpa

LETTERS = Vocabulary(["<pad>", "|", "'", *string.ascii_lowercase])
PHONES = Vocabulary(["<blk>", "R", "EH", "IY", "D", "1"])
LN10 = math.log(10)
pytestmark = pytest.mark.filterwarnings("ignore:class .* wins")


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "file").write_bytes(text.encode())
        return tmp_path / "file"

    return write


@pytest.mark.parametrize(
    "text",
    [
        ";;; # CMUdict  --  Major Version: 0.07\n;;;\nread  R EH D\nread(2)  R IY D\n",
        "## Its own notes\nread R EH D # past\nread(2) R IY D # old, French\n#\n",
        "read 1.0 R EH D\nread 0.25 R IY D\n",
        "read\t1\tR EH D\nread\t1e-05\tR IY D\n",
        "read\t0.99\t0.16\t1.0\t1.0\tR EH D\nread\tR IY D\n",
        "\ufeffread R EH D\r\n\ufeffread R IY D\r\n\r\n",
        "\ufeffread R EH D\ufeffread R IY D",
    ],
)
def test_pronunciation_dictionaries(file, text):
    scores = spoken(PHONES, ["R", "EH", "D", "R", "IY", "D"])
    assert Decoder(PHONES, lexicon=file(text)).decode(scores).text == "read read"


def test_signs_that_only_look_like_comments_or_variants(file):
    vocabulary = Vocabulary(" #()2f", blank="prepend")
    decoder = Decoder(vocabulary, lexicon=file("# # |\nf(2) f ( 2 ) |\n2f 2 f |\nf# f # |"))
    assert decoder.decode(spoken(vocabulary, "# f(2) 2f f#")).text == "# f(2) 2f f#"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("the\ncat\nword/SM\n", "1 of 3 entries.* line 3, 'word/SM'"),
        ("the\ncat\nread on\n", "1 of 4 entries.* line 3, 'read on'"),
        ("the dog\ncat sat\n", "2 of 4 entries.* line 1, 'the dog'"),
        ("the\r\n\r\nкот\r\ncat\r\n<eps>\r\n", "1 of 3 entries.* line 3, 'кот'"),
    ],
)
def test_skipped_entries_are_counted(file, text, message):
    with pytest.warns(UserWarning, match=message) as caught:
        decoder = Decoder(LETTERS, lexicon=file(text))
    assert caught[0].filename == __file__
    assert decoder.replace(word_bonus=2).decode(spoken(LETTERS, "the cat")).text == "the cat"
    with pytest.warns(UserWarning, match=message):
        Decoder(LETTERS).replace(lexicon=file(text))


@pytest.mark.parametrize("tokens", [LETTERS.tokens, ["", " ", "/", *string.ascii_letters]])
@pytest.mark.parametrize("text", ["the cat sat on a mat", "the\nCAT/SM\ndog/gS\nword/M"])
def test_a_file_that_is_mostly_skipped_is_refused(file, tokens, text):
    with pytest.raises(ValueError, match=r"[35] of [46] entries cannot be used"):
        Decoder(Vocabulary(tokens), lexicon=file(text))


@pytest.mark.parametrize(
    "vocabulary", [LETTERS, Vocabulary(["", "▁", "▁c", "▁h", *string.ascii_lowercase])]
)
@pytest.mark.parametrize("entry", ["cold-hearted", "Cold\N{EM DASH}hearted,", "co.ld/hearted"])
def test_punctuation_that_the_tokens_lack_is_spelled_as_for_alignment(vocabulary, entry, tmp_path):
    scores = spoken(vocabulary, "cold hearten", "cold hearted")
    labels = ctckit.align_text(scores, entry, vocabulary).labels
    assert vocabulary.decode(labels) == "cold hearted"
    for name in ("lexicon", "hotwords"):
        assert Decoder(vocabulary, **{name: [entry]}).decode(scores).text == "cold hearted"
        joined = spoken(LETTERS, "coldhearten", "coldhearted")
        assert Decoder(LETTERS, **{name: [entry]}).decode(joined).text == "coldhearted"
    lm = write_arpa(tmp_path / "lm", {"cold": -1, "hearted": -2})
    found = Decoder(vocabulary, lexicon=[entry], lm=lm, lm_weight=1).decode(scores)
    assert found.score - found.acoustic_score == pytest.approx(2 - 4 * LN10)
    with pytest.raises(ValueError, match='"COVID-19" has "1"'):
        Decoder(vocabulary, hotwords=["COVID-19"])


def read_with_pylaias_lexicon(vocabulary, lexicon, folder):
    entries = dict.fromkeys(["<space>", *"Deter"], -1) | {"o": -6, "a": -1}
    decoder = Decoder(vocabulary, lexicon=lexicon, lm=write_arpa(folder / "lm", entries))
    found = decoder.decode(spoken(vocabulary, "Det or", "Det er"))
    assert (decoder.lm_unit, found.text) == ("token", "Det er")
    assert found.lm_score == pytest.approx(-7 * LN10)


def test_a_lexicon_of_tokens_implies_a_model_of_tokens(file, tmp_path):
    tokens = ["<ctc>", *"#Daeort", "<unk>", "<space>"]
    lines = [f"{token} {token}\n" for token in tokens]
    read_with_pylaias_lexicon(Vocabulary(tokens), file("".join(lines)), tmp_path)
    with pytest.raises(ValueError, match='lacks "D"'):
        Decoder(Vocabulary(tokens), lexicon=file("".join(lines[:2] + lines[3:])))
    words = Decoder(LETTERS, lexicon=file("a a\ni i\n"))
    assert words.decode(spoken(LETTERS, "a b", "a i")).text == "a i"


@needs_data
@pytest.mark.parametrize("name", ["tokens", "syms"])
def test_pylaias_own_files(name, tmp_path):
    vocabulary = Vocabulary.load(DATA / f"reports/pylaia_{name}.txt")
    read_with_pylaias_lexicon(vocabulary, DATA / "reports/pylaia_lexicon.txt", tmp_path)


def test_a_hotword_files_lines_may_end_in_a_weight(file):
    path = file("\ufeffNEW YORK :3.5\r\n\r\ncat\r\n\ufeffdog\t: -1e0 \r\nNEW YORK :9\r\n")
    for hotwords in (path, str(path)):
        decoder = Decoder(LETTERS, hotwords=hotwords, hotword_weight=2)
        assert decoder.hotwords == {"NEW YORK": 3.5, "cat": 2, "dog": -1}
    found = decoder.replace(hotword_weight=20).decode(spoken(LETTERS, "new york cat dog"))
    assert found.score - found.acoustic_score == pytest.approx(3.5 + 20 - 1)
    for line in ("cat :3,5", ":3"):
        with pytest.raises(ValueError, match=f"line 2 is '{line}'"):
            Decoder(LETTERS, hotwords=file(f"dog\n{line}"))


def test_only_the_unigrams_are_known(file, tmp_path):
    lm = NgramModel(write_arpa(tmp_path / "lm", {"the": -1, "cat": -2, "cot": -2}))
    scores = spoken(LETTERS, "the cot", "the cat")
    assert Decoder(LETTERS, lm=lm).decode(scores).text == "the cot"
    for unigrams in (["THE", "cat", "dog"], file("\ufeffthe 12\r\n\ufeffcat\t3\r\n\r\n")):
        decoder = pickle.loads(pickle.dumps(Decoder(LETTERS, lm=lm, unigrams=unigrams)))
        assert decoder.decode(scores).text == "the cat"
    for unigrams in ([], ["dog"]):
        with pytest.raises(ValueError, match="unigrams has no word"):
            Decoder(LETTERS, lm=lm, unigrams=unigrams)
    with pytest.raises(ValueError, match="line 2 is 'cat cot'"):
        Decoder(LETTERS, lm=lm, unigrams=file("the\ncat cot"))
    with pytest.raises(ValueError, match="model over words"):
        Decoder(LETTERS, lm=lm, unigrams=["the"], lm_unit="token")


@pytest.mark.parametrize("case", [str.lower, str.upper])
@pytest.mark.parametrize("names", [["unigrams"], ["lexicon"], ["unigrams", "lexicon"]])
def test_a_binary_without_its_word_list_decodes_as_its_arpa_file(names, case):
    vocabulary = Vocabulary(case(" abé"), blank="prepend")
    whole, bare = NgramModel(KENLM / "model.arpa"), NgramModel(KENLM / "no_words.bin")
    words = [case(word) for word in whole.words() if set(word) <= set("abé")]
    options = dict.fromkeys(names, (*words, "bbbbbbb"))
    scores = np.random.default_rng(0).normal(0, 2, (4, 40, len(vocabulary)))
    found, wanted = (
        Decoder(vocabulary, lm=lm, **options).decode_batch(scores) for lm in (bare, whole)
    )
    assert [t.text for t in found] == [t.text for t in wanted]
    assert [t.score for t in found] == pytest.approx([t.score for t in wanted])
    with pytest.raises(ValueError, match=r"without its word list.* unigrams or a lexicon"):
        Decoder(vocabulary, lm=bare, check_lm=False)
    with pytest.raises(ValueError, match="check_lm=False"):
        Decoder(vocabulary, lm=bare, **dict.fromkeys(names, ("bbbbbbb",)))


def test_nemos_models_name_each_class_by_a_character(tmp_path):
    pieces = Vocabulary(["▁a", "▁b", "<blank>"])
    lm = NgramModel(write_arpa(tmp_path / "lm", {"d": -2, "e": -0.1}))
    scores = np.log([[0.5, 0.49, 0.01]])
    found = Decoder(pieces, lm=lm, lm_unit="nemo").decode(scores)
    assert (found.text, found.lm_score) == ("b", pytest.approx(-1.1 * LN10))
    for unit in ("word", "token"):
        with pytest.raises(ValueError, match=r'lm_unit="nemo".*check_lm=False'):
            Decoder(pieces, lm=lm, lm_unit=unit)
    own = write_arpa(tmp_path / "own", {"▁a": -0.4, "▁b": -0.4})
    with pytest.raises(ValueError, match="does not fit"):
        Decoder(pieces, lm=own, lm_unit="nemo")


@pytest.mark.parametrize(
    ("entries", "unit"),
    [(["|", "a", "b"], "word"), (["кот", "да", "a"], "word"), (["the", "cat", "a"], "token")],
)
def test_a_refused_model_can_be_used_unchecked(tmp_path, entries, unit):
    lm = write_arpa(tmp_path / "lm", dict.fromkeys(entries, -0.6))
    with pytest.raises(ValueError, match="check_lm=False"):
        Decoder(LETTERS, lm=lm, lm_unit=unit)
    found = Decoder(LETTERS, lm=lm, lm_unit=unit, check_lm=False).decode(spoken(LETTERS, "a"))
    assert found.lm_score == pytest.approx(-1.6 * LN10)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


# What the tokens write, a text that is not it, the same word as it is given, and further tokens.
FORMS = [
    (decomposed("café"), "cafea", "café", ""),
    ("café", "cafa", decomposed("CAFÉ"), ""),
    (decomposed("café"), "cafea", "café", "é"),
    ("café", "cafa", decomposed("café"), decomposed("é")),
    (decomposed("việt"), "vieeet", "VIỆT", ""),
    (decomposed("한글"), decomposed("한근"), "한글", ""),
    ("STRASSE", "STRASSA", "straße", ""),
    ("straße", "straßa", "STRASSE", ""),
    ("οδος", "οδοδ", "ΟΔΟΣ", "σ"),
    ("Οδος", "Οδοδ", "ΟΔΟΣ", "οσΔΣ"),
    ("ışıki", "ışıkk", "IŞIKİ", ""),
    ("IŞIKİ", "IŞIKK", "ışıki", ""),
]


@pytest.mark.parametrize(("written", "wrong", "given", "more"), FORMS)
def test_a_word_matches_in_any_form_and_case(tmp_path, written, wrong, given, more):
    tokens = sorted(set(f" {written}{wrong}{more}"))
    vocabulary = Vocabulary(tokens, blank="prepend")
    scores = spoken(vocabulary, list(wrong), list(written))
    lm = write_arpa(tmp_path / "lm", {given: -1})
    assert Decoder(vocabulary).decode(scores).text == wrong
    choices = [{"lm": lm}, {"lm": lm, "unigrams": [written]}, {"lm": lm, "lexicon": [written]}]
    if written != "Οδος":  # A model of one case serves tokens of both, but a list means its own.
        choices += {"lexicon": [given]}, {"hotwords": [given]}, {"lm": lm, "lexicon": [given]}
    for options in choices:
        found = Decoder(vocabulary, **options).decode(scores)
        assert found.text == written, options
        assert found.lm_score == pytest.approx(-2 * LN10 * ("lm" in options))


@pytest.mark.parametrize(("token", "entry"), [("é", decomposed("É")), (decomposed("é"), "é")])
def test_a_token_matches_in_any_form(file, tmp_path, token, entry):
    vocabulary = Vocabulary(["", "a", token])
    lm = write_arpa(tmp_path / "lm", {"a": -3, entry: -1})
    scores = spoken(vocabulary, ["a"], [token])
    assert Decoder(vocabulary, lm=lm, lm_unit="token").decode(scores).text == token
    assert Decoder(vocabulary, lexicon=file(f"7 {entry}")).decode(scores).text == "7"


def test_a_turkish_list_is_read_as_one_text(tmp_path):
    vocabulary = Vocabulary(" ıikl", blank="prepend")
    scores, words = spoken(vocabulary, "kil", "kıl"), ["KIL", "İLK"]
    lm = write_arpa(tmp_path / "lm", dict.fromkeys(words, -1))
    for options in ({"lm": lm}, {"lexicon": words}, {"hotwords": words}):
        assert Decoder(vocabulary, **options).decode(scores).text == "kıl"


@pytest.mark.parametrize(
    "said", [["a", "|", "[laughter]"], ["▁a", "▁[laughter]"], ["a", "[laughter]"]], ids="".join
)
@pytest.mark.parametrize("word", ["[laughter]", "[LAUGHTER]"])
def test_a_bracketed_token_is_a_word_with_its_brackets(tmp_path, said, word):
    vocabulary = Vocabulary(["<pad>", *dict.fromkeys([*said, *"laughter"])])
    scores, text = spoken(vocabulary, said), vocabulary.decode(range(1, len(said) + 1))
    lm = tmp_path / "lm.arpa"
    write_arpa(lm, {"a": -1, word: -2, "laughter": -4})
    for lexicon in None, ["a", word]:
        found = Decoder(vocabulary, lm=lm, lexicon=lexicon).decode(scores)
        assert (found.text, found.lm_score) == (text, pytest.approx(-4 * LN10))
    for phrase, bonus in (word, 3), ("laughter", 0):
        found = Decoder(vocabulary, hotwords={phrase: 3}).decode(scores)
        assert found.score - found.acoustic_score == pytest.approx(bonus)
        assert len(ctckit.find(scores, [phrase], vocabulary)) == bool(bonus)
    write_arpa(lm, {"a": -1})
    extra = Decoder(vocabulary, lm=lm, extra_words=[word])
    assert extra.decode(scores).score == extra.replace(unknown_penalty=0).decode(scores).score
