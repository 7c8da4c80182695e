"""The files that tokenizers save: JSON of several kinds, and SentencePiece's model."""

import json
from collections.abc import Iterator
from typing import Any

from .token_list import TokenList, in_class_order

_MARK = "\u2581"
"""SentencePiece's space."""
_PYCTCDECODE_UNKNOWN = ("\u2047", f"{_MARK}\u2047{_MARK}")
_LANGUAGES_SHOWN = 6

_UNPRINTED = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_GPT2_TABLE = {byte: 0x100 + place for place, byte in enumerate(_UNPRINTED)}
_GPT2_CHARACTERS = frozenset(bytes(range(256)).decode("latin-1").translate(_GPT2_TABLE))


class _Object(dict[str, Any]):
    """A JSON object that also keeps its pairs, as a token may occur twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _steps(step: Any, members: str) -> Iterator[dict[str, Any]]:
    """Yield the steps of a tokenizer's decoder or pre-tokenizer, which may be a sequence."""
    if step and step["type"] == "Sequence":
        for member in step[members]:
            yield from _steps(member, members)
    elif step:
        yield step


def _is_understood(step: dict[str, Any]) -> bool:
    """Tell whether a vocabulary can join tokens as this step of a decoder does."""
    match step["type"]:
        case "Metaspace":
            return bool(step["replacement"] == _MARK)
        case "Replace":
            return bool(step["pattern"] == {"String": _MARK} and step["content"] == " ")
        case "Strip":
            return bool(step["content"] == " ")
        case "WordPiece":
            return bool(step["prefix"] == "##")
    return step["type"] in ("BPEDecoder", "ByteFallback", "ByteLevel", "CTC", "Fuse")


def in_gpt2_characters(token: str) -> str:
    """A token that was added to a byte-level tokenizer is listed as its plain text."""
    if _GPT2_CHARACTERS.issuperset(token):
        return token
    return token.encode().decode("latin-1").translate(_GPT2_TABLE)


def _pieces(tokens: tuple[str, ...]) -> TokenList:
    marked = any(_MARK in token for token in tokens)
    return TokenList(tokens, word_delimiter=_MARK if marked else None, bar_is_text=True)


def _joined_by(steps: dict[str, Any], tokens: tuple[str, ...]) -> TokenList:
    """Return the tokens with the rules that a decoder's steps, by their types, stand for."""
    if "ByteLevel" in steps:
        return TokenList(tuple(map(in_gpt2_characters, tokens)), byte_level="gpt2")
    if "CTC" in steps:
        pad, delimiter = steps["CTC"]["pad_token"], steps["CTC"]["word_delimiter_token"]
        blank = tokens.index(pad) if pad in tokens else None
        return TokenList(
            tokens, blank, delimiter if delimiter in tokens else None, bar_is_text=True
        )
    if "BPEDecoder" in steps:
        return _pieces(tuple(it.replace(steps["BPEDecoder"]["suffix"], _MARK) for it in tokens))
    if "WordPiece" in steps and any(it.startswith("##") and it != "##" for it in tokens):
        return TokenList(tokens, word_delimiter="##")
    if steps.keys() - {"WordPiece"}:
        return _pieces(tokens)
    # Without a decoder, tokenizers puts a space between tokens, which suits only whole words.
    are_letters = 2 * sum(len(it) == 1 for it in tokens) > len(tokens) and {" ", "|"} & {*tokens}
    if not steps and (are_letters or any(it.startswith((_MARK, "##")) for it in tokens)):
        return TokenList(tokens)
    return TokenList(tokens, word_delimiter="", separator=" ")


def _tokenizer(saved: dict[str, Any]) -> TokenList:
    """Read Hugging Face's tokenizer.json."""
    model, added = saved["model"], saved.get("added_tokens") or []
    if isinstance(model["vocab"], list):
        numbered = [(piece, number) for number, (piece, _) in enumerate(model["vocab"])]
    else:
        numbered = model["vocab"].pairs
    known = {number for _, number in numbered}
    numbered += [(token["content"], token["id"]) for token in added if token["id"] not in known]
    tokens = in_class_order(numbered)
    decoder = list(_steps(saved.get("decoder"), "decoders"))
    for step in decoder:
        if not _is_understood(step):
            raise ValueError(
                f"its decoder has the step {json.dumps(step)[:200]}, which ctckit lacks: pass the "
                "tokens, rewritten as they are to be printed, to Vocabulary with a word_delimiter"
            )
    # Many a tokenizer is saved without a decoder, and then only its input shows its bytes.
    before = _steps(saved.get("pre_tokenizer"), "pretokenizers")
    decoder = decoder or [step for step in before if step["type"] == "ByteLevel"]
    found = _joined_by({step["type"]: step for step in decoder}, tokens)
    special = {token["content"] for token in added if token["special"]} | {model.get("unk_token")}
    numbers = (n for n, token in enumerate(tokens) if token in special or n == model.get("unk_id"))
    return found._replace(special=tuple(found.tokens[number] for number in numbers))


def _listed(tokens: list[Any]) -> tuple[str, ...]:
    if not all(isinstance(token, str) for token in tokens):
        raise ValueError("the JSON must be a list of tokens, or map each token to its number")
    return tuple(tokens)


def _alphabet(labels: list[Any]) -> TokenList:
    """Read pyctcdecode's alphabet.json, in which a space or a mark has replaced any `|`."""
    tokens = _listed(labels)
    blank = tokens.index("") if "" in tokens else None
    return TokenList(tokens, blank, special=_PYCTCDECODE_UNKNOWN)


def _language(vocabularies: _Object, language: str | None) -> TokenList:
    if language is not None and language in vocabularies:
        return TokenList(in_class_order(vocabularies[language].pairs))
    names = sorted(vocabularies, key=lambda name: not name.startswith((language or "")[:2]))
    some = ", ".join(map(repr, names[:_LANGUAGES_SHOWN]))
    cause = "pass `language`" if language is None else f"language is {language!r}, which it lacks"
    raise ValueError(
        f"it has a vocabulary for each of {len(names)} languages, such as {some}: {cause}"
    )


def has_languages(saved: Any) -> bool:
    """Tell whether some JSON is MMS's vocab.json, with a vocabulary for each language."""
    if not isinstance(saved, dict) or not saved or _is_tokenizer(saved):
        return False
    return all(isinstance(value, dict) for value in saved.values())


def _is_tokenizer(saved: dict[str, Any]) -> bool:
    model = saved.get("model")
    return isinstance(model, dict) and isinstance(model.get("vocab"), dict | list)


def check_no_language(language: str | None) -> None:
    if language is not None:
        raise ValueError(
            f"language is {language!r}, and it has only one vocabulary: leave that out"
        )


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_Object)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}") from None


def from_json(saved: Any, language: str | None) -> TokenList:
    """Read what `parse_json` gave, of whichever kind it is."""
    if has_languages(saved):
        return _language(saved, language)
    check_no_language(language)
    if not isinstance(saved, _Object):
        return TokenList(_listed(saved if isinstance(saved, list) else [saved, None]))
    if isinstance(saved.get("labels"), list):
        return _alphabet(saved["labels"])
    if not _is_tokenizer(saved):
        return TokenList(in_class_order(saved.pairs))
    try:
        return _tokenizer(saved)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"it is not laid out as a tokenizer.json is: {error!r}") from None


def from_sentencepiece_model(content: bytes) -> TokenList:
    try:
        import sentencepiece
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "a SentencePiece model needs the package sentencepiece: "
            "pip install 'ctckit[sentencepiece]'",
            name="sentencepiece",
        ) from None
    try:
        model = sentencepiece.SentencePieceProcessor(model_proto=content)
        tokens = tuple(map(model.id_to_piece, range(model.get_piece_size())))
    except (RuntimeError, OSError, ValueError) as error:
        raise ValueError(f"it is a damaged SentencePiece model: {error}") from None
    special = (it for n, it in enumerate(tokens) if model.is_control(n) or model.is_unknown(n))
    return _pieces(tokens)._replace(special=tuple(special))
