"""Folders as older releases of transformers saved them. tests/tools has today's."""

import json
import sys

import numpy as np
import pytest
from ctckit import Decoder, Vocabulary

LETTERS = {"a": 0, "b": 1, "|": 2, "[UNK]": 3, "[PAD]": 4}
SETTINGS = {"pad_token": "[PAD]", "unk_token": {"content": "[UNK]"}}


@pytest.fixture
def folder(tmp_path):
    def folder(**files):
        for name, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content, indent=1)
            text = f"\ufeff{text}\n\n".replace("\n", "\r\n")
            (tmp_path / f"{name}.json").write_bytes(text.encode())
        return tmp_path

    return folder


def text_of(vocabulary, classes, path):
    return Decoder(vocabulary, kind="probs").decode(np.eye(classes)[path]).text


@pytest.mark.parametrize("classes", [5, 7])
def test_scores_may_have_the_added_tokens_or_not(folder, classes):
    files = folder(vocab=LETTERS, added_tokens={"</s>": 6, "<s>": 5}, special_tokens_map=SETTINGS)
    vocabulary = Vocabulary.from_pretrained(files)
    assert (vocabulary.tokens, vocabulary.blank) == ([*LETTERS, "<s>", "</s>"], 4)
    assert text_of(vocabulary, classes, [0, 4, 0, 2, 4, 1]) == "aa b"


@pytest.mark.parametrize(("classes", "text"), [(5, "b"), (6, "bc"), (8, "b")])
def test_the_model_says_how_many_classes_it_has(folder, classes, text):
    files = folder(vocab=LETTERS, added_tokens={"c": 5}, config={"vocab_size": classes})
    assert text_of(Vocabulary.from_pretrained(files), classes, [1, 4, classes - 1]) == text


def test_the_pad_token_is_the_blank_unless_another_is_given(folder):
    files = folder(
        vocab={"<s>": 0, "<pad>": 1, "<blank>": 2}, tokenizer_config={"pad_token": "<pad>"}
    )
    assert Vocabulary.from_pretrained(str(files)).blank == 1
    assert Vocabulary.from_pretrained(files, blank=0).blank == 0
    assert Vocabulary.from_pretrained(folder(config={"blank_token_id": 0})).blank == 0


def test_a_folder_of_pyctcdecode(folder):
    files = folder(alphabet={"labels": ["a", " ", "\u2047", ""], "is_bpe": False})
    assert text_of(Vocabulary.from_pretrained(files), 4, [0, 2, 1, 3, 0]) == "a a"


def test_merges_imply_bytes(folder):
    files = folder(vocab={"<pad>": 0, "\u0120a": 1, "\xc3": 2, "\xa9": 3}, added_tokens={"中": 4})
    (files / "merges.txt").touch()
    assert Vocabulary.from_pretrained(files).decode([1, 2, 3, 1, 4]) == "aé a中"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "none of tokenizer.json, vocab.json"),
        ({"vocab": "{"}, "vocab.json: it is not valid JSON"),
        ({"vocab": {"eng": LETTERS}}, "such as 'eng': pass `language`"),
        ({"vocab": LETTERS, "config": "{"}, "config.json is not valid JSON"),
        ({"vocab": LETTERS, "tokenizer_config": []}, "must hold a JSON object"),
        ({"vocab": LETTERS, "added_tokens": {"c": 6}}, "no token has the number 5"),
        ({"vocab": LETTERS, "tokenizer_config": {"pad_token": {}}}, "not as transformers saves"),
    ],
)
def test_a_broken_folder_gets_its_cause(folder, files, cause):
    with pytest.raises(ValueError, match=cause):
        Vocabulary.from_pretrained(folder(**files))


def test_what_is_no_folder(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    files = folder(vocab=LETTERS)
    with pytest.raises(NotADirectoryError, match=r"Vocabulary\.load"):
        Vocabulary.from_pretrained(files / "vocab.json")
    for absent in str(files / "absent"), "Q:/absent", r"models\absent":
        with pytest.raises(FileNotFoundError, match="No such folder"):
            Vocabulary.from_pretrained(absent)
    with pytest.raises(ModuleNotFoundError, match=r"pip install 'ctckit\[hub\]'"):
        Vocabulary.from_pretrained("owner/model")
    with pytest.raises(ValueError, match="is a folder"):
        Vocabulary.load(files, format="json")
