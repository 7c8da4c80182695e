"""Vocabularies that their makers' libraries saved give those libraries' own text."""

import io
import json
import pickle
import random

import numpy as np
import pytest
import sentencepiece
import tokenizers
import transformers
from ctckit import Decoder, Vocabulary
from tokenizers import decoders, models, pre_tokenizers, trainers

WORDS = [
    "the",
    "cat's",
    "hat,",
    "naïve",
    "café",
    "déjà-vu",
    "straße",
    "über",
    "мир",
    "привет",
    "你好",
    "世界",
    "[laughter]",
    "a|b",
    "3.5",
    "😀",
]


def sentences(count, words=WORDS):
    draw = random.Random(0)
    return [" ".join(draw.choices(words, k=draw.randint(1, 6))) for _ in range(count)]


def check_text(vocabulary, theirs, classes):
    """Compare random labels from these classes, and one item through a decoder."""
    draw, classes = random.Random(1), list(classes)
    assert len(classes) > 4
    copy = pickle.loads(pickle.dumps(vocabulary))
    for _ in range(200):
        labels = draw.choices(classes, k=draw.randint(1, 12))
        assert vocabulary.decode(labels) == copy.decode(labels) == " ".join(theirs(labels).split())
    path = [it for label in labels for it in (label, vocabulary.blank)]
    found = Decoder(vocabulary, kind="probs").decode(np.eye(len(vocabulary))[path])
    assert found.text == vocabulary.decode(labels)


def check_sentences(vocabulary, encode):
    """Random bytes are seldom UTF-8, so these labels come from real text."""
    for text in [*sentences(50), "ǅ ᚠ 𝄞 한국"]:
        assert vocabulary.decode(encode(text)) == text
        assert vocabulary.decode(vocabulary.encode(text)) == text


def numbered(tokens):
    return {token: number for number, token in enumerate(tokens)}


def saved(tmp_path, kind, vocabulary, **settings):
    (tmp_path / "vocab.json").write_text(json.dumps(vocabulary))
    tokenizer = kind(tmp_path / "vocab.json", **settings)
    tokenizer.save_pretrained(tmp_path / "model")
    return tokenizer, tmp_path / "model"


def check_ctc_tokenizer(vocabulary, tokenizer, tokens):
    assert vocabulary.blank == tokenizer.pad_token_id
    special = {getattr(tokenizer, f"{role}_token") for role in ("pad", "unk", "bos", "eos")}
    classes = [tokenizer.convert_tokens_to_ids(it) for it in tokens if it not in special]
    check_text(vocabulary, lambda labels: tokenizer.decode(labels, group_tokens=False), classes)


@pytest.mark.parametrize(
    ("tokens", "settings"),
    [
        (["<pad>", "<s>", "</s>", "<unk>", "|", *"ETAO'"], {}),
        (["<s>", "<pad>", "</s>", "<unk>", "|", *"ETAÉ'"], {"do_lower_case": True}),
        ([*"ab|çğ", "[laughter]", "[UNK]", "[PAD]"], {"pad_token": "[PAD]", "unk_token": "[UNK]"}),
        ([*"ab|/cd", "_", "?"], {"pad_token": "_", "unk_token": "?", "word_delimiter_token": "/"}),
        (["<pad>", "<unk>", *"你好世界 a"], {"word_delimiter_token": " "}),
        (["<pad>", "<unk>", *"你好世界|a"], {"replace_word_delimiter_char": ""}),
        (["<pad>", "<unk>", *"你好世界a"], {}),
    ],
)
def test_letters(tmp_path, tokens, settings):
    tokenizer, folder = saved(
        tmp_path, transformers.Wav2Vec2CTCTokenizer, numbered(tokens), **settings
    )
    tokenizer.add_tokens(["ñ"])
    tokenizer.save_pretrained(folder)
    vocabulary = Vocabulary.from_pretrained(folder)
    assert len(vocabulary) == len(tokenizer)
    check_ctc_tokenizer(vocabulary, tokenizer, [*tokens, "ñ"])


@pytest.mark.parametrize("delimiter", [None, "|"])
def test_phones(tmp_path, delimiter):
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "h", "ə", "l", "oʊ", "ɛ̃", "S", "tʃ", "|"]
    settings = {"do_phonemize": False, "word_delimiter_token": delimiter, "do_lower_case": True}
    tokenizer, folder = saved(
        tmp_path, transformers.Wav2Vec2PhonemeCTCTokenizer, numbered(tokens), **settings
    )
    check_ctc_tokenizer(Vocabulary.from_pretrained(folder), tokenizer, tokens)


def test_a_vocabulary_for_each_language(tmp_path):
    letters = {"eng": "|abcde'", "ell": "αβγ|δεζηθικ", "fra": "éa|çb"}
    nested = {name: numbered(["<pad>", "<unk>", *own]) for name, own in letters.items()}
    tokenizer, folder = saved(
        tmp_path, transformers.Wav2Vec2CTCTokenizer, nested, target_lang="eng"
    )
    check_ctc_tokenizer(Vocabulary.from_pretrained(folder), tokenizer, letters["eng"])
    for name, own in nested.items():
        tokenizer.set_target_lang(name)
        for vocabulary in (
            Vocabulary.from_pretrained(folder, language=name),
            Vocabulary.load(folder / "vocab.json", language=name),
        ):
            assert vocabulary.tokens[: len(own)] == list(own)
            check_text(
                vocabulary, lambda it: tokenizer.decode(it, group_tokens=False), range(2, len(own))
            )


SPECIAL = ["<pad>", "<unk>", "[START]"]
ZERO_BYTE = "\u0100"
"""As GPT-2 lists it. It gives U+FFFD, since C's text cannot hold it."""


def trained(model, trainer, pre_tokenizer, decoder, words=WORDS, **settings):
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizer, decoder
    trainer = trainer(
        **{"vocab_size": 90, "special_tokens": SPECIAL, "show_progress": False, **settings}
    )
    tokenizer.train_from_iterator(sentences(200, words), trainer)
    return tokenizer


def with_byte_fallback():
    plain = json.loads(TOKENIZERS["BPE"]().to_str())["model"]
    vocabulary = numbered([*plain["vocab"], *(f"<0x{byte:02X}>" for byte in range(256))])
    merges = list(map(tuple, plain["merges"]))
    tokenizer = tokenizers.Tokenizer(models.BPE(vocabulary, merges, byte_fallback=True))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    steps = decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return tokenizer


def byte_level():
    tokenizer = trained(
        *(models.BPE(), trainers.BpeTrainer, pre_tokenizers.ByteLevel(), decoders.ByteLevel()),
        vocab_size=310,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.add_tokens(["東京 駅"])
    return tokenizer


def metaspace():
    return pre_tokenizers.Metaspace(), decoders.Metaspace()


# Han is left out of some, as those libraries put spaces around each character.
ALPHABETIC = [word for word in WORDS if word not in ("你好", "世界")]
TOKENIZERS = {
    "unigram": lambda: trained(models.Unigram(), trainers.UnigramTrainer, *metaspace()),
    "BPE": lambda: trained(models.BPE(), trainers.BpeTrainer, *metaspace()),
    "suffix": lambda: trained(
        *(models.BPE(), trainers.BpeTrainer, pre_tokenizers.Whitespace(), decoders.BPEDecoder()),
        end_of_word_suffix="</w>",
    ),
    "WordPiece": lambda: trained(
        *(models.WordPiece(unk_token="<unk>"), trainers.WordPieceTrainer),
        *(pre_tokenizers.Whitespace(), decoders.WordPiece(cleanup=False), ALPHABETIC),
    ),
    "words": lambda: trained(
        models.WordLevel(), trainers.WordLevelTrainer, pre_tokenizers.Whitespace(), None
    ),
    "byte fallback": with_byte_fallback,
    "byte level": byte_level,
}


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_tokenizer_json(tmp_path, kind):
    tokenizer = TOKENIZERS[kind]()
    tokenizer.save(str(tmp_path / "file.json"), pretty=False)
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>")
    fast.save_pretrained(tmp_path / "model")
    classes = {n: it for it, n in tokenizer.get_vocab().items() if it not in SPECIAL}
    # tokenizers spoils a whole run of byte tokens for one bad byte, and writes a first ## out.
    classes = sorted(n for n, token in classes.items() if not token.startswith(("<0x", ZERO_BYTE)))
    start = tokenizer.encode("the").ids if kind == "WordPiece" else []
    for vocabulary in map(Vocabulary.load, (tmp_path / "file.json", tmp_path / "model")):
        assert (len(vocabulary), vocabulary.blank) == (tokenizer.get_vocab_size(), 0)
        assert vocabulary.decode([0, 1, 2]) == ""
        check_text(
            vocabulary,
            lambda labels: tokenizer.decode(start + labels).removeprefix("the" * bool(start)),
            classes,
        )
        if kind.startswith("byte"):
            check_sentences(vocabulary, lambda text: tokenizer.encode(text).ids)


def sentencepiece_model(tmp_path, texts, **settings):
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=file,
        **{"vocab_size": 80, "hard_vocab_limit": False, "minloglevel": 2, **settings},
    )
    (tmp_path / "pieces.model").write_bytes(file.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "unigram", "control_symbols": ["[START]"]},
        {"model_type": "bpe"},
        {"model_type": "char"},
        {"model_type": "bpe", "treat_whitespace_as_suffix": True},
        {"byte_fallback": True, "vocab_size": 340, "normalization_rule_name": "identity"},
    ],
)
def test_sentencepiece_model(tmp_path, settings):
    model = sentencepiece_model(tmp_path, sentences(200), **settings)
    vocabulary = Vocabulary.load(tmp_path / "pieces.model", blank="append")
    assert vocabulary.blank == len(model)
    special = [n for n in range(len(model)) if model.is_control(n) or model.is_unknown(n)]
    assert vocabulary.decode(special) == ""
    classes = [n for n in range(len(model)) if n not in special and not model.is_byte(n)]
    check_text(vocabulary, model.decode, classes)
    if "byte_fallback" in settings:
        check_sentences(vocabulary, model.encode)


def test_a_damaged_sentencepiece_model(tmp_path):
    sentencepiece_model(tmp_path, sentences(200))
    path = tmp_path / "pieces.model"
    with pytest.raises(ValueError, match='blank="append"'):
        Vocabulary.load(path)
    whole = path.read_bytes()
    for length in (20, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged SentencePiece model"):
            Vocabulary.load(path, blank="append")


def test_a_model_by_its_name(tmp_path, monkeypatch):
    import huggingface_hub

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    name = "facebook/wav2vec2-base-960h"
    try:
        huggingface_hub.hf_hub_download(name, "config.json")
    except OSError as error:
        pytest.skip(f"the model cannot be fetched: {error}")
    vocabulary = Vocabulary.from_pretrained(name)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) < 10**6
    (folder,) = tmp_path.glob("*/snapshots/*")
    tokenizer = transformers.Wav2Vec2CTCTokenizer.from_pretrained(folder)
    assert len(vocabulary) == 32
    check_ctc_tokenizer(vocabulary, tokenizer, vocabulary.tokens)
