"""Items of scores with their own lengths, as batches for a search."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._interop.arrays import Array, integers

_PADDING = -100
_MOST_PADDED = 4
"""The size of a list's items once they are stacked, over their own."""


def unpadded_length(item: Array) -> int:
    """Return the frames of [T,C] scores, less those at the end that Hugging Face pads with."""
    if not item.size or item[-1, 0] != _PADDING:
        return len(item)
    return int(np.flatnonzero((item != _PADDING).any(axis=1)).max(initial=-1)) + 1


def lengths_of(items: Sequence[Array], given: Any) -> list[int]:
    if given is None:
        return [unpadded_length(item) for item in items]
    lengths = np.atleast_1d(integers(given, "input_lengths"))
    if lengths.shape != (len(items),):
        raise ValueError(f"input_lengths has the shape {lengths.shape} for {len(items)} items")
    for number, (item, length) in enumerate(zip(items, lengths, strict=True)):
        if length > len(item):
            raise ValueError(
                f"input_lengths: item {number} has the length {length}, past its {len(item)} frames"
            )
    return list(lengths.tolist())


def _stacked(items: list[Array]) -> Array:
    types = {item.dtype for item in items}
    dtype = (
        types.pop() if len(types) == 1 else np.result_type(*(f"f{t.itemsize}" for t in types), "f")
    )
    batch = np.empty((len(items), max(map(len, items)), items[0].shape[1]), dtype)
    for row, item in zip(batch, items, strict=True):
        row[: len(item)] = item
    return batch


def batches_of(items: list[Array]) -> Iterator[tuple[Sequence[int], Array]]:
    """Yield items' numbers and their [B,T,C]. One long item is not to pad many short ones."""
    for number, item in enumerate(items):
        if item.shape[1] != (classes := items[0].shape[1]):
            raise ValueError(
                f"scores: item {number} has {item.shape[1]} classes, and item 0 {classes}"
            )
    groups: list[list[int]] = []
    longest = total = 0
    for number in sorted(range(len(items)), key=lambda number: -len(items[number])):
        total += (frames := len(items[number]))
        if not groups or (len(groups[-1]) + 1) * longest > _MOST_PADDED * total:
            groups.append([])
            longest = total = frames
        groups[-1].append(number)
    for numbers in map(sorted, groups):
        yield numbers, _stacked([items[number] for number in numbers])


@contextlib.contextmanager
def numbered_as(numbers: Sequence[int]) -> Iterator[None]:
    """Make an error name an item by its number in the caller's list."""
    try:
        yield
    except ValueError as error:
        message = re.sub(r"(?<=item )\d+", lambda it: str(numbers[int(it[0])]), str(error))
        raise ValueError(message) from None
