"""Labels in pyctcdecode's form: the blank is empty, and a space or U+2581 parts words."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Self

from ..._text.token_list import TokenList
from ..._text.vocabulary import Vocabulary, strings

BPE_TOKEN = "\u2581"
UNK_TOKEN = "\u2047"
UNK_BPE_TOKEN = BPE_TOKEN + UNK_TOKEN + BPE_TOKEN

SPECIAL_TOKEN_PTN, BLANK_TOKEN_PTN, UNK_TOKEN_PTN = (
    re.compile(rf"(?i)\A[\[<]{name}[\]>]\Z") for name in (".+", "pad", "unk")
)


def _from_wordpiece(label: str) -> str:
    stays = label in ("", BPE_TOKEN, UNK_BPE_TOKEN) or SPECIAL_TOKEN_PTN.match(label)
    return label.removeprefix("##") if stays or label.startswith("##") else BPE_TOKEN + label


class Alphabet:
    """A model's labels. `build_alphabet` takes them as the model has them.

    Args:
        labels: A string for each class, already rewritten.
        is_bpe: Whether they are pieces, in which U+2581 starts a word.

    Raises:
        TypeError: If a label is no string.
    """

    def __init__(self, labels: Iterable[str], is_bpe: bool) -> None:
        self._labels, self._is_bpe = strings(labels, "labels"), bool(is_bpe)

    @property
    def labels(self) -> list[str]:
        """A copy of the labels."""
        return list(self._labels)

    @property
    def is_bpe(self) -> bool:
        """Whether the labels are pieces."""
        return self._is_bpe

    @classmethod
    def build_alphabet(cls, labels: Iterable[str]) -> Self:
        """Rewrite a model's labels.

        `<pad>` or `[PAD]` becomes the blank, which is added at the end if there is none, and
        `<unk>` or `[UNK]` becomes U+2047. If a label starts with U+2581 or `##`, all are pieces.
        Otherwise `|` stands in for a missing space, and `_` for a missing blank.

        Raises:
            ValueError: If a label is given twice, or a piece holds a space.
            TypeError: If a label is no string.
        """
        given = strings(labels, "labels")
        for label, count in Counter(given).items():
            if count > 1:
                raise ValueError(f"labels has duplicate entries: {label!r} is given {count} times")
        is_bpe = any(label.startswith((BPE_TOKEN, "##")) for label in given)
        if is_bpe and (spaced := [label for label in given if " " in label]):
            raise ValueError(f"labels are pieces, and one of them holds a space: {spaced[0]!r}")
        if any(label.startswith("##") for label in given):
            given = tuple(map(_from_wordpiece, given))
        unknown = UNK_BPE_TOKEN if is_bpe else UNK_TOKEN
        made = [
            "" if BLANK_TOKEN_PTN.match(it) else unknown if UNK_TOKEN_PTN.match(it) else it
            for it in given
        ]
        for stand_in, meaning in () if is_bpe else (("|", " "), ("_", "")):
            if meaning not in made:
                made = [meaning if label == stand_in else label for label in made]
        return cls(made if "" in made else [*made, ""], is_bpe)

    def dumps(self) -> str:
        """Return the text of `alphabet.json`."""
        return json.dumps({"labels": self._labels, "is_bpe": self._is_bpe})

    @classmethod
    def loads(cls, s: str) -> Self:
        """Read the text that `dumps` returns.

        Raises:
            ValueError: If it is not such a text.
        """
        match json.loads(s):
            case {"labels": [*labels], "is_bpe": bool(is_bpe), **rest} if not rest and all(
                isinstance(label, str) for label in labels
            ):
                return cls(labels, is_bpe)
        raise ValueError(
            'an alphabet must have just "labels", a list of strings, and "is_bpe", true or false'
        )

    def _vocabulary(self) -> Vocabulary:
        if "" not in self._labels:
            raise ValueError('the alphabet has no blank, "": make it with Alphabet.build_alphabet')
        marked = self._is_bpe and any(BPE_TOKEN in label for label in self._labels)
        # Without a delimiter the whole text is one word, so one is added that scores never have.
        added = () if marked or " " in self._labels else (" ",)
        return Vocabulary._of(
            TokenList(
                self._labels + added,
                self._labels.index(""),
                BPE_TOKEN if marked else " ",
                optional_last=bool(added),
                verbatim=True,
            )
        )
