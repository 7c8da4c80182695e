"""A Hugging Face model's folder, whose tokenizer is spread over several files."""

import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._interop.arrays import MAX_CLASSES
from .files import FilePath, read_json, text_in
from .token_list import TokenList, in_class_order
from .tokenizer_files import from_json, has_languages, in_gpt2_characters, parse_json

_VOCABULARIES = ("tokenizer.json", "vocab.json", "alphabet.json")
_SETTINGS = ("config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
TOKENIZER_FILES = (*_VOCABULARIES, *_SETTINGS, "merges.txt")
"""All that a folder's vocabulary may be read from."""
_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
"""In the order in which transformers adds those that a vocabulary lacks."""
_ONLY_A_PATH = re.compile(r"^[./~]|[:\\]")
"""What no model's name has, and a path may."""


def hub_package(name: str) -> Any:
    """Return huggingface_hub, to fetch the model of this name."""
    try:
        import huggingface_hub.utils
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            f"{name!r} is no folder, and fetching a model by its name needs the package "
            "huggingface_hub: pip install 'ctckit[hub]'",
            name="huggingface_hub",
        ) from None
    return huggingface_hub


def model_folder(name_or_folder: FilePath, extra: Iterable[str] = ()) -> Path:
    """Return a folder as it is, or fetch a model's tokenizer and the files that match `extra`."""
    name = os.fspath(name_or_folder)
    if os.path.isdir(name):
        return Path(name)
    if os.path.exists(name):
        raise NotADirectoryError(
            errno.ENOTDIR, "Not a model's folder (Vocabulary.load reads one file)", name
        )
    missing = FileNotFoundError(errno.ENOENT, "No such folder", name)
    if not isinstance(name_or_folder, str) or _ONLY_A_PATH.search(name):
        raise missing
    huggingface_hub = hub_package(name)

    class SlowOnly(huggingface_hub.utils.tqdm):  # type: ignore[misc, name-defined]
        """Files that are in the cache need no progress bar."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"delay": 1, "leave": False})

    try:
        wanted = [*TOKENIZER_FILES, *extra]
        found = huggingface_hub.snapshot_download(name, allow_patterns=wanted, tqdm_class=SlowOnly)
        return Path(found)
    except huggingface_hub.errors.HFValidationError:
        raise missing from None
    except OSError as error:
        raise OSError(
            f"{name!r} is no folder, and could not be fetched by name: {error}"
        ) from error


def _settings(folder: Path, name: str) -> dict[str, Any]:
    return read_json(folder / name) if (folder / name).exists() else {}


def _content(token: Any) -> Any:
    """A token is saved as its text, or as an object that has it."""
    return token["content"] if isinstance(token, dict) else token


def _tokenizer_settings(folder: Path) -> dict[str, Any]:
    """The map of special tokens overrides the other file only where that is of the older kind."""
    own = _settings(folder, "tokenizer_config.json")
    roles = _settings(folder, "special_tokens_map.json")
    both = roles | own if "added_tokens_decoder" in own else own | roles
    return both | (own.get("model_specific_special_tokens") or {})


def _special_tokens(settings: dict[str, Any]) -> list[str]:
    named = [settings.get(f"{role}_token") for role in _ROLES]
    for key in ("additional_special_tokens", "extra_special_tokens"):
        more = settings.get(key) or ()
        named += more.values() if isinstance(more, dict) else more
    named += (it for it in settings.get("added_tokens_decoder", {}).values() if it.get("special"))
    # A tokenizer of letters or phones has these unless it says otherwise.
    return [*map(_content, filter(None, named)), "<s>", "</s>"]


def _with_added_tokens(found: TokenList, folder: Path, settings: dict[str, Any]) -> TokenList:
    added = {number: it for it, number in _settings(folder, "added_tokens.json").items()}
    added |= {int(n): _content(it) for n, it in settings.get("added_tokens_decoder", {}).items()}
    listed = in_gpt2_characters if found.byte_level else str
    later = ((listed(it), number) for number, it in added.items() if number >= len(found.tokens))
    own = ((token, number) for number, token in enumerate(found.tokens))
    return found._replace(tokens=in_class_order([*own, *later]))


def _fitted_to_model(found: TokenList, classes: Any, own: int) -> TokenList:
    """A model may have classes past its tokenizer's, or lack the tokens after its `own`."""
    if type(classes) is not int or not own <= classes <= MAX_CLASSES:
        return found
    unused = ("<unused>",) * (classes - len(found.tokens))
    special = (*found.special, *found.tokens[classes:], *unused[:1])
    return found._replace(tokens=found.tokens + unused, special=special)


def _as_wav2vec2(found: TokenList, settings: dict[str, Any], has_phones: bool) -> TokenList:
    """Apply the rules of transformers' tokenizers for letters and for phones."""
    delimiter = _content(settings.get("word_delimiter_token", None if has_phones else "|"))
    if delimiter not in found.tokens:
        delimiter = None
    if has_phones:
        return found._replace(word_delimiter=delimiter or "", separator=" ")
    written = {it: it.lower() for it in found.tokens if settings.get("do_lower_case")}
    written |= {token: token for token in (*found.special, delimiter or "")}
    if delimiter and (replacement := settings.get("replace_word_delimiter_char", " ")) != " ":
        written[delimiter], delimiter = replacement, None
    tokens = tuple(written.get(token, token) for token in found.tokens)
    return found._replace(tokens=tokens, word_delimiter=delimiter, bar_is_text=bool(settings))


def _read(folder: Path, language: str | None) -> TokenList:
    model, settings = _settings(folder, "config.json"), _tokenizer_settings(folder)
    kind = settings.get("tokenizer_class") or model.get("tokenizer_class") or ""
    names = [name for name in _VOCABULARIES if (folder / name).exists()]
    if not names:
        raise ValueError(
            f"it has none of {', '.join(_VOCABULARIES)}: name the file that holds the tokens"
        )
    name = "vocab.json" if "vocab.json" in names and kind.startswith("Wav2Vec2") else names[0]
    text = text_in((folder / name).read_bytes(), name)
    try:
        saved = parse_json(text)
        nested = has_languages(saved)
        if nested and language is None:
            language = settings.get("target_lang")
        found = from_json(saved, language)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if name == "alphabet.json":
        return found
    own = len(found.tokens)
    if name == "vocab.json" and (folder / "merges.txt").exists():
        found = found._replace(byte_level="gpt2")
    if not nested:  # Else their numbers are those of whichever language came first.
        found = _with_added_tokens(found, folder, settings)
    named = dict.fromkeys(_content(settings.get(f"{role}_token")) for role in _ROLES)
    missing = (token for token in named if token and token not in found.tokens)
    found = found._replace(tokens=(*found.tokens, *missing))
    found = found._replace(special=(*found.special, *_special_tokens(settings)))
    found = _fitted_to_model(found, None if nested else model.get("vocab_size"), own)
    pad = _content(settings.get("pad_token", "<pad>" if settings else None))
    found = found._replace(blank=found.tokens.index(pad) if pad in found.tokens else found.blank)
    if type(blank := model.get("blank_token_id")) is int and 0 <= blank < len(found.tokens):
        found = found._replace(blank=blank)
    if name == "vocab.json" and not found.byte_level:
        return _as_wav2vec2(found, settings, has_phones="Phoneme" in kind)
    return found


def read_folder(folder: FilePath, language: str | None) -> TokenList:
    """Read a tokenizer's files together."""
    try:
        return _read(Path(folder), language)
    except ValueError as error:
        raise ValueError(f"the folder {folder}: {error}") from None
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(
            f"the folder {folder} has settings that are not as transformers saves them "
            f"({error!r}): name the file that holds the tokens"
        ) from None
