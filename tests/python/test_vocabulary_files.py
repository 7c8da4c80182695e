import json
import os
import pickle
import stat
import sys

import pytest
from ctckit import Vocabulary
from ctckit._text.files import write_whole
from ctckit._text.token_list import TokenList
from ctckit._text.vocabulary_files import read_vocabulary
from inputs import DATA, needs_data

FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>"]

SAVED_AS = {
    "as it is": lambda text: text,
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip("\n"),
    "empty lines, BOM and CRLF": lambda text: f"\ufeff{text}\n\n\n".replace("\n", "\r\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, format=None):
        path = tmp_path / "vocabulary"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_vocabulary(path, format)

    return read


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    ("text", "tokens", "blank"),
    [
        ('{"b": 1,\n "<pad>": 0, "b": 2}\n', ["<pad>", "b", "b"], None),
        ('[\n  "",\n  " ",\n  "\\""\n]\n', ["", " ", '"'], None),
        ("[PAD]\n[UNK]\n##s\n#\n#0\n", ["[PAD]", "[UNK]", "##s", "#", "#0"], None),
        ('[\n"\n]\n"\n', ["[", '"', "]", '"'], None),
        ("\n1\n\u2028\n\x85\n\x0c\n \n", ["", "1", "\u2028", "\x85", "\x0c", " "], None),
        ("<blk> 0\n# 2\n  1\n7\t3\n\u3000   4 \n", ["<blk>", " ", "#", "7", "\u3000"], None),
        ("b\t1\na\t0\n", ["a", "b"], None),
        ("| 900\n# 40\nE 70\n", [*FAIRSEQ, "|", "#", "E"], 0),
        ("a 1\n<unk> 1 #fairseq:overwrite\n", [*FAIRSEQ, "a", "<unk>"], 0),
        ("a 3\nb 2\nc 1\n", [*FAIRSEQ, "a", "b", "c"], 0),
        ("<unk>\t0\n<s>\t0\n▁a\t-0\n#\t-1.5e-05\n", ["<unk>", "<s>", "▁a", "#"], None),
        ("# Letters\n \n\\#\na\n#The end\n", [" ", "#", "a"], "append"),
    ],
)
def test_the_format_is_told_from_the_content(read, saved, text, tokens, blank):
    assert read(saved(text)) == TokenList(tuple(tokens), blank)


def test_a_named_format_wins(read):
    assert read("a 0\nb 1\n", "lines").tokens == ("a 0", "b 1")
    assert read("a \n  \n", "lines").tokens == ("a ", "  ")
    assert read("a 0\nb 1\n", "fairseq").tokens == (*FAIRSEQ, "a", "b")
    paddle = TokenList(("|", "#", " "), "prepend", optional_last=True, bar_is_text=True)
    assert read("|\n#\n", "paddleocr") == paddle
    assert read("|\n#\n", "deepspeech") == TokenList(("|",), "append")


def tokenizer_json(**changes):
    model = {"type": "Unigram", "unk_id": 1, "vocab": [[it, 0] for it in ("<pad>", "?", "▁a", "b")]}
    decoder = {"type": "Metaspace", "replacement": "▁"}
    added = [{"id": 4, "content": "END", "special": True}]
    return json.dumps(
        {"added_tokens": added, "decoder": decoder, "model": model, **changes}, indent=1
    )


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    ("text", "language", "written"),
    [
        (tokenizer_json(), None, "ab"),
        (tokenizer_json(decoder=None), None, "ab"),
        ('{"labels": ["a", "⁇", " ", "|", ""],\n"is_bpe": false}\n', None, "a |"),
        ('{"labels": ["▁a", "▁⁇▁", "▁b", "c", ""],\n"is_bpe": true}\n', None, "a bc"),
        ('{"eng": {"<pad>": 0, "a": 1},\n"model": {"<pad>": 1, "é": 0}}\n', "model", "é"),
        ('{"model": 1, "labels": 2,\n"<pad>": 0}\n', None, "modellabels"),
        ("<blank>\n|\ne E\nb\n", None, "eb"),
        ("<ctc> -\na A\nb\tB\n| <space>\nc  C\n", None, "ab c"),
    ],
)
def test_each_class_in_turn_gives_the_text(tmp_path, saved, text, language, written):
    (path := tmp_path / "file").write_bytes(saved(text).encode())
    vocabulary = Vocabulary.load(path, language=language)
    assert vocabulary.decode(range(len(vocabulary))) == written


def test_a_class_with_several_spellings(tmp_path):
    (path := tmp_path / "tokens.txt").write_text("-\n|\ne E é\nAH0 AH1\nB1\n", "utf-8")
    loaded = Vocabulary.load(path, format="flashlight", blank=0)
    for vocabulary in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert vocabulary.tokens == ["-", "|", "e", "AH0", "B1"]
        assert vocabulary.encode("eEée\u0301 AH1AH0").tolist() == [2, 2, 2, 2, 1, 3, 3]


@pytest.mark.parametrize("line", ["new york", "<non speech>", "AH0 AH1", "<blank> 0"])
def test_a_line_that_may_be_one_token_stays_one(tmp_path, line):
    (path := tmp_path / "tokens.txt").write_text(f"a\n{line}\nb\n")
    with pytest.warns(UserWarning, match='format="flashlight"') as caught:
        assert Vocabulary.load(path, blank=0).tokens == ["a", line, "b"]
    assert caught[0].filename == __file__


def test_json_may_be_one_long_line(read):
    tokens = [f"token{number}" for number in range(70_000)]
    text = json.dumps({token: number for number, token in enumerate(tokens)})
    assert len(text) > 2**20
    assert read(text).tokens == tuple(tokens)


@pytest.mark.posix("/dev/fd")
def test_a_pipe_is_read_once():
    reader, writer = os.pipe()
    os.write(writer, b"<blk> 0\na 1\n")
    os.close(writer)
    with open(reader, "rb"):
        assert Vocabulary.load(f"/dev/fd/{reader}").tokens == ["<blk>", "a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"eng": {"a": 0}, "fra": {"a": 0}}', "such as 'fra', 'eng': language is 'fr', which it"),
        ('{"a": 0}', "language is 'fr', and it has only one"),
        ("a\nb\n", "language is 'fr', and it has only one"),
    ],
)
def test_a_language_that_is_not_there(tmp_path, text, cause):
    (path := tmp_path / "file").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Vocabulary.load(path, language="fr")


@pytest.mark.parametrize(("start", "table"), [("Ġ", "gpt2"), ("▁ƍĻ", "icefall")])
def test_byte_level_tokens_are_not_taken_for_text_in_silence(tmp_path, start, table):
    (path := tmp_path / "file").write_text("".join(f"{start}{n}\n" for n in range(30)), "utf-8")
    Vocabulary.load(path, blank="append", byte_level=table)
    with pytest.warns(UserWarning, match=f'byte_level="{table}"'):
        Vocabulary.load(path, blank="append")


def test_a_missing_package_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install 'ctckit\[sentencepiece\]'"):
        read(b"\n\x0e\n\x05<unk>\x15\0\0\0\0\x18\x02")


@pytest.mark.parametrize(
    ("text", "format", "cause"),
    [
        ("\n\n", None, "is empty"),
        ("a\n", "yaml", "must be one of json, lines"),
        ("é\n".encode("latin-1"), None, "not UTF-8"),
        ("a\nb\n".encode("utf-16"), None, "not UTF-8"),
        pytest.param("a\n" + "é" * (2**19 + 1), None, "line 2 is past the limit", id="long"),
        ('{"a": 0,\n"b": ', None, "not valid JSON.*line 2"),
        pytest.param("[" * 10**5, None, "not valid JSON", id="deep"),
        ('{"a": 0, "b": 1000000000000}', None, "no token has the number 1;"),
        ('{"eng": {"a": 0}}', None, "such as 'eng': pass `language`"),
        ('{"eng": {"a": 0}, "b": 1}', None, "'eng' does not map to a class number"),
        ('{"labels": [1]}', None, "must be a list of tokens"),
        (tokenizer_json(decoder={"type": "New"}), None, 'step {"type": "New"}, which ctckit lacks'),
        (tokenizer_json(decoder={"type": "Metaspace", "replacement": "_"}), None, "ctckit lacks"),
        (tokenizer_json(added_tokens=[{}]), None, "not laid out as a tokenizer.json"),
        ("a b\nb\nc\n", None, "'b' is on two lines"),
        ("ab a b |\nba b a |\n", "flashlight", "'a' is on two lines"),
        ('// saved today\n{"a": 0}', None, "not valid JSON"),
        ("a \nb \n", None, "'a ' ends in white space"),
        ("a\nb\n   \n", None, "'   ' ends in white space"),
        ("<blk>,0\na,1\n", None, "columns, as '<blk>,0' has"),
        ("a b c d\n", None, "columns"),
        ("the cat\non a mat\n", None, 'columns.*"flashlight"'),
        ("e E\nE É\n", None, "'E' is on two lines"),
        ("./model_config.yaml\0\0", None, "archive such as a .nemo"),
        ("a;-1.5\nb;-2\n", None, "columns"),
        ("0 <blk>\n1 a\n", None, "must have the token first"),
        ('"a"\t"0"\n', None, "columns"),
        ("[1, 2]", None, "must be a list of tokens"),
        ("a 0\nb 1\nc 3\n", None, "no token has the number 2"),
        ("<unk> 1\na 2\nb 3\n", None, "no token has the number 0"),
        ("a 0\nb 1\nc 1\n", None, "'b' and 'c' both have the number 1"),
        ("a 0\nb 1\nc\n", None, "line 3 is 'c', and must be a token and its number"),
        ("a\t-1\nb\t-2\nc\n", None, "line 3 .* a tab and a score"),
        ("a\nb\n", "fairseq", "line 1 .* its count"),
    ],
)
def test_a_broken_file_gets_its_cause(read, text, format, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, format)


# The file, the format where a plain list cannot show it, the tokens, the blank, and some classes.
REAL = [
    ("deepspeech_alphabet.txt", None, 28, "append", {0: " ", 1: "a", 27: "'"}),
    ("deepspeech_alphabet_macos.txt", "deepspeech", 3, "append", {0: "a", 2: "c"}),
    ("deepspeech_alphabet_ru.txt", "deepspeech", 34, "append", {0: " ", 33: "ъ"}),
    ("deepspeech_alphabet_unix.txt", "deepspeech", 3, "append", {0: "a", 2: "c"}),
    ("deepspeech_alphabet_windows.txt", "deepspeech", 3, "append", {0: "a", 2: "c"}),
    ("fairseq_dict.ltr.txt", None, 32, 0, {0: "<s>", 4: "|", 31: "Z"}),
    ("flashlight_letters.lst", None, 28, None, {0: "|", 27: "z"}),
    ("hf_wav2vec2_vocab.json", None, 32, None, {0: "<pad>", 4: "|", 31: "Z"}),
    ("icefall_zh_en_tokens.txt", None, 6257, None, {0: "<blk>", 3: "▁AS", 6256: "#2"}),
    ("openseq2seq_vocab.txt", None, 28, None, {0: " ", 27: "'"}),
    ("paddleocr_en_dict.txt", "paddleocr", 96, "prepend", {81: "#", 94: " ", 95: " "}),
    ("paddleocr_ppocr_keys_v1.txt", "paddleocr", 6624, "prepend", {5709: "\u3000", 6622: "懮"}),
    ("paddleocr_ppocrv5_dict.txt", "paddleocr", 18384, "prepend", {0: "\u3000", 16149: "#"}),
    ("sentencepiece_librispeech_bpe_1000.vocab", None, 1000, None, {1: "▁t", 999: "z"}),
    ("sentencepiece_librispeech_bpe_256.vocab", None, 256, None, {0: "<unk>", 255: "z"}),
    ("wenet_librispeech_units.txt", None, 5002, None, {3: "▁", 5001: "<sos/eos>"}),
    ("wordpiece_librispeech_1000.vocab", None, 998, None, {32: "##s", 997: "##z"}),
]


@needs_data
@pytest.mark.parametrize(("name", "format", "count", "blank", "some"), REAL)
def test_real_files(read, name, format, count, blank, some):
    path = DATA / "vocab" / name
    found = read_vocabulary(path, format)
    assert (len(found.tokens), found.blank) == (count, blank)
    assert {number: found.tokens[number] for number in some} == some
    for saved in SAVED_AS.values():
        assert read(saved(path.read_text("utf-8")), format) == found
    if format:
        assert read_vocabulary(path, None) == read_vocabulary(path, "lines")


@pytest.mark.posix("modes for a group")
def test_a_written_file_keeps_its_link_and_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(0o640)
    link.symlink_to(file)
    write_whole(link, b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", 0o640)
    assert link.is_symlink()


@pytest.mark.parametrize("failure", [OSError(28, "No space"), KeyboardInterrupt()])
def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    (tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        write_whole(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform != "win32", reason="other systems replace an open file")
def test_a_file_that_cannot_be_replaced_is_left_alone(tmp_path):
    (file := tmp_path / "file").write_bytes(b"old")
    with open(file, "rb"), pytest.raises(PermissionError, match="open in a program"):
        write_whole(file, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.posix("mkfifo")
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_whole(tmp_path / "pipe", b"new")
        assert pipe.read() == b"new"
