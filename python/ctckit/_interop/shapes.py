"""The types by which overloads tell one item's scores from a batch's.

A function whose result follows the rank has four overloads, in this order: `UnknownRank` gives
either result, `OneItem` and `Batch` each their own, and `object` either again.
"""

from typing import Literal, Protocol, TypeVar

_Shape_co = TypeVar("_Shape_co", covariant=True)


class _Shaped(Protocol[_Shape_co]):
    @property
    def shape(self) -> _Shape_co: ...


# A negative size matches only `tuple[Any, ...]`, the shape of an `NDArray`, which would pass for
# `OneItem` if it were not caught first. Each type is a union, as mypy would otherwise infer a call
# such as `np.zeros((2, 5, 3))` to fit the first that it tries, and lose its rank.
UnknownRank = _Shaped[tuple[Literal[-1]]] | _Shaped[tuple[Literal[-4]]]
OneItem = _Shaped[tuple[int, int]] | _Shaped[tuple[Literal[-2]]]
Batch = _Shaped[tuple[int, int, int]] | _Shaped[tuple[Literal[-3]]]
