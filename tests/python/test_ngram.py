import copy
import gzip
import pickle
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import ctckit
import pytest
import reference_ngram as reference
from inputs import DATA, needs_data, vectors

SMALL = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-4\t<unk>
-2\tcafé\t-0.25
-3\t1984

\\2-grams:
-0.125\t<s> café
-0.75\tcafé 1984
-1.5\t1984 </s>

\\end\\
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "lm").write_bytes(text.encode() if isinstance(text, str) else text)
        return ctckit.NgramModel(tmp_path / "lm")

    return load


def check_small(model):
    assert model.order == 2
    assert model.score("café 1984") == -0.125 - 0.75 - 1.5
    assert model.score(["1984", "café", "tea"]) == (-0.5 - 3) - 2 + (-0.25 - 4) - 1


def test_the_interface(load):
    model = load(SMALL)
    check_small(model)
    assert model.score(" café\t1984\n", bos=False) == -2 - 0.75 - 1.5
    assert model.score(iter(["café", "1984"]), eos=False) == -0.125 - 0.75
    assert model.score("") == -0.5 - 1
    assert model.score([], False, False) == 0
    assert model.word_score([], "café") == -2
    assert model.word_score("tea tea <s>", "café") == -0.125
    assert model.word_score(("café",), "") == model.word_score(["café"], "1984\0") == -0.25 - 4
    assert [w in model for w in ("café", "CAFÉ", "</s>", "<unk>", 1984)] == [1, 0, 1, 0, 0]
    assert model.words() == ["<s>", "</s>", "<unk>", "café", "1984"]
    with pytest.raises(TypeError, match=r"words\[1\] is 1984"):
        model.score(["café", 1984])
    with pytest.raises(TypeError, match="context is None"):
        model.word_score(None, "café")


@pytest.mark.parametrize("listed", [1, 0.5, 0])
@pytest.mark.parametrize("order", [1, 2, 3, 4, 7, 16])
def test_random_models_with_missing_entries(load, order, listed):
    rng = random.Random(order)
    for words, ngrams in [(1, 6), (4, 40), (60, 4000 // order)]:
        expected = reference.random_model(rng, order, words, ngrams, listed)
        model = load(reference.write(expected, order))
        again = pickle.loads(pickle.dumps(model))
        assert model.order == again.order == order
        for words in reference.random_sentences(rng, expected, 60):
            assert model.score(words) == again.score(words) == reference.score(expected, words)


SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n") + "\n\n ",
    "no blank lines": lambda text: text.replace("\n\n", "\n").rstrip(),
    "spaces": lambda text: text.replace("\t", "  ").replace("\n", " \n "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded counts": lambda text: text.replace("ngram ", "ngram  ").replace("=", " =     "),
    "preamble": lambda text: "The mark is \\data\\\nngram 1=nr\n\\1-grams:\n" + text,
    "upper case": lambda text: text.upper().replace("CAFÉ", "café"),
    "numbers": lambda text: text.replace("-0.125", "-1.25E-1").replace("-0.75", "-.75" + "0" * 30),
    "last back-off": lambda text: text.replace("<s> café", "<s> café\t-7"),
    "longest line": lambda text: "#" * 2**20 + "\r\n" + text,
    "gzip": lambda text: gzip.compress(text.encode()),
    "two gzips": lambda text: gzip.compress(text[:30].encode()) + gzip.compress(text[30:].encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_to_save_a_file(load, way):
    check_small(load(SAVED[way](SMALL)))


def test_odd_weights_and_words(load):
    text = "\\data\\\nngram 1=4\n\\1-grams:\n-inf a\n-3.4e38 b\n1e-6 c\n-1 \xe9\n\\end\\\n"
    model = pickle.loads(pickle.dumps(load(text.encode("latin-1"))))
    scores = [model.word_score([], word) for word in ["a", "b", "c", "\udce9", "d", "</s>"]]
    assert scores == [-99, -99, 0, -1, -100, -100]
    assert model.words() == ["a", "b", "c", "\udce9", "<unk>"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "data", "line 17: the file ends with no \\data\\ line"),
        ("ngram 1=5\n", "", 'line 2: expected "ngram 1=COUNT", and found "ngram 2=3"'),
        ("2=3", "2=-3", 'line 3: expected "ngram 2=COUNT"'),
        ("1=5", "1=0", "line 2: the model has no words"),
        ("2=3", f"2={10**12}", f'line 3: "ngram 2={10**12}" is past the limit of 2147483647'),
        ("2=3", f"2={2**64 + 3}", "is past the limit"),
        ("2=3", "2=2000000000", "line 17: the 2-grams end after 3, and the header claims 2000"),
        ("1=5", "1=4", "line 10: there are more 1-grams than the header's 4"),
        ("2=3\n", "2=3\nngram 3=1\n", 'line 18: expected \\3-grams:, and found "\\end\\"'),
        ("ngram 2=3\n", "", 'line 11: expected \\end\\, and found "\\2-grams:"'),
        (
            "ngram 2=3\n",
            "".join(f"ngram {n}=1\n" for n in range(2, 18)),
            "line 18: the order is past the limit of 16",
        ),
        ("-0.75", "-0,75", 'line 14: expected the log10 probability of a 2-gram, and found "-0,7'),
        ("-0.75", "nan", "line 14: expected the log10 probability"),
        ("-0.25", "inf", "line 9: expected the back-off or the end of a 1-gram"),
        ("-0.25", "1e", "line 9: expected the back-off"),
        ("café 1984", "café", "line 14: a 2-gram has too few words: 1"),
        ("café 1984", "café 1984 café", "line 14: expected the back-off or the end of a 2-gram"),
        ("café 1984", "café 1984 -1 -1", "line 14: a 2-gram has too many fields"),
        ("café 1984", "café tea", 'line 14: the word "tea" is not among the 1-grams'),
        ("café 1984", "<s> café", "line 14: this 2-gram is listed twice"),
        ("-3\t1984", "-3\tcafé", 'line 10: the word "café" is listed twice'),
        ("-3\t1984", "-3\t19\084", "line 10: a word holds a zero byte"),
        ("-3\t1984", "-3\t" + "a" * (2**20 - 2), "line 10: it is longer than the limit of 1 MiB"),
        ("\\end\\\n", "\\end\\\n\\data\\\n", "line 18: there is text after \\end\\"),
    ],
    ids=lambda text: text[:20].replace("\0", ""),
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_broken_file_gets_its_line_and_cause(load, old, new, message, line_end):
    with pytest.raises(ValueError, match=f"lm: .*{re.escape(message)}"):
        load(SMALL.replace(old, new).replace("\n", line_end))


def test_a_file_cut_anywhere(load):
    whole = SMALL.encode().rstrip()
    for end in range(len("\\data\\"), len(whole)):
        line = len(whole[:end].splitlines())
        with pytest.raises(ValueError, match=f"line {line}: the file is cut short"):
            load(whole[:end])


PACKED = gzip.compress(SMALL.encode())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "only a Git LFS pointer"),
        (b"iARPA\n" + SMALL.encode(), "IRSTLM's intermediate format"),
        (SMALL.encode("utf-16"), "UTF-16"),
        (bytes(2**21), "line 1: it is longer"),
        (PACKED[:-12], "the gzip data is cut short"),
        (PACKED[:-8] + bytes(8), "the gzip data is broken: CRC"),
        (PACKED[:10] + b"\xff" * 50, "the gzip data is broken"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(load, data, message):
    with pytest.raises(ValueError, match=message):
        load(data)


def test_paths_that_are_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        ctckit.NgramModel(tmp_path / "absent")
    with pytest.raises(PermissionError if sys.platform == "win32" else IsADirectoryError):
        ctckit.NgramModel(tmp_path)
    with pytest.raises(TypeError):
        ctckit.NgramModel(0)


def test_pickles(load, tmp_path):
    model = load(SMALL)
    (tmp_path / "lm").unlink()
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        check_small(pickle.loads(pickle.dumps(model, protocol)))
    assert copy.deepcopy(model) is model

    first_format = b"\x80\x02cctckit\nNgramModel\n)\x81}(Vversion\nK\x01Varpa\nC%c%bub." % (
        len(SMALL.encode()),
        SMALL.encode(),
    )
    check_small(pickle.loads(first_format))
    with pytest.raises(ValueError, match="format version 3"):
        pickle.loads(first_format.replace(b"K\x01", b"K\x03"))


def test_threads_load_and_share(load, tmp_path):
    model = load(SMALL)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check_small, [model] * 8))
        list(map(check_small, pool.map(ctckit.NgramModel, [tmp_path / "lm"] * 8)))


@pytest.mark.parametrize("path", sorted(DATA.glob("lm/*.arpa*")), ids=lambda path: path.name)
def test_real_models(load, path):
    text = reference.read_text(path)
    expected, model = reference.parse(text), ctckit.NgramModel(path)
    others = load("\ufeff" + text.replace("\n", "\r\n") + "\r\n"), pickle.loads(pickle.dumps(model))
    for words in reference.random_sentences(random.Random(0), expected, 500):
        assert model.score(words) == pytest.approx(reference.score(expected, words), 1e-6, 1e-6)
        assert model.score(words) == others[0].score(words) == others[1].score(words)


@needs_data
def test_published_scores():
    kenlm, flashlight = vectors("kenlm_model_test"), vectors("flashlight_lm")
    model = ctckit.NgramModel(DATA / kenlm["lm"])
    for case in kenlm["cases"]:
        score = model.word_score(case["context"], case["word"])
        assert score == pytest.approx(case["log10_prob"], kenlm["rel_tolerance"]), case
    model, words = ctckit.NgramModel(DATA / flashlight["lm"]), flashlight["words"]
    scores = [model.word_score(["<s>", *words[:i]], word) for i, word in enumerate(words)]
    assert scores == pytest.approx(flashlight["log10_probs"], 1e-5)
    assert model.score(words) == pytest.approx(flashlight["total_with_eos"], 1e-5)
