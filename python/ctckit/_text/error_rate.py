"""Counting the words or characters in which transcripts differ from their references."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from .._interop.record import Record

Unit = Literal["word", "character"]


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRate(float, Record):
    """A word or character error rate, as a float that also holds its counts."""

    substitutions: int
    """Of the references' words or characters, those that the hypotheses replace."""
    deletions: int
    """Of the references' words or characters, those that the hypotheses leave out."""
    insertions: int
    """The words or characters that the hypotheses add."""
    count: int
    """The references' words or characters."""

    def __new__(cls, substitutions: int, deletions: int, insertions: int, count: int) -> Self:
        return super().__new__(cls, (substitutions + deletions + insertions) / max(count, 1))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.substitutions, self.deletions, self.insertions, self.count

    @property
    def errors(self) -> int:
        """The sum of the substitutions, the deletions and the insertions."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """`errors` over `count`, or over 1 if the references are empty. It may pass 1."""
        return float(self)

    def __repr__(self) -> str:
        counts = ", ".join(f"{name}={value}" for name, value in vars(self).items())
        return f"ErrorRate(rate={self.rate:.4g}, {counts})"


def texts_of(given: str | Iterable[str], name: str) -> list[str]:
    if isinstance(given, str):
        return [given]
    # The order of a set or of a dict's keys would pair the wrong texts.
    if isinstance(given, bytes | Mapping | AbstractSet) or not isinstance(given, Iterable):
        raise TypeError(f"{name} is a {type(given).__name__}, and must be a list of strings")
    texts = list(given)
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(
                f"{name}: position {position} is a {type(text).__name__}, and must be a string"
            )
    return texts


def check_unit(unit: Unit) -> None:
    if unit not in get_args(Unit):
        raise ValueError(f"unit is {unit!r}, and must be 'word' or 'character'")


def _units(text: str, unit: Unit) -> Sequence[str]:
    return text.split() if unit == "word" else text.strip()


def error_rate(
    references: str | Iterable[str], hypotheses: str | Iterable[str], *, unit: Unit = "word"
) -> ErrorRate:
    """Count the fewest edits that turn each reference into its hypothesis, over all the pairs.

    Texts are compared as they are, so letter case, punctuation and Unicode forms all count.

    Args:
        references: The true text, or a list of them.
        hypotheses: As many texts, in the same order.
        unit: "word" parts a text at white space. "character" takes each code point, with the
            spaces between words but not those at the ends.

    Raises:
        ValueError: If the lists have different lengths, or for another unit.
        TypeError: For anything but strings.
    """
    from rapidfuzz.distance import Levenshtein  # A training script is spared its import.

    check_unit(unit)
    true, found = texts_of(references, "references"), texts_of(hypotheses, "hypotheses")
    if len(true) != len(found):
        raise ValueError(f"there are {len(true)} references, but {len(found)} hypotheses")
    edits: Counter[str] = Counter()
    count = 0
    for reference, hypothesis in zip(true, found, strict=True):
        units = _units(reference, unit)
        # With any hint, it tries narrow bands first, which is quick for long texts that are alike.
        steps = Levenshtein.editops(units, _units(hypothesis, unit), score_hint=1)
        edits.update(step.tag for step in steps)
        count += len(units)
    return ErrorRate(edits["replace"], edits["delete"], edits["insert"], count)
