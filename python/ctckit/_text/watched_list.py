"""A list that can be handed out again and again, until someone changes it."""

from collections.abc import Callable
from typing import Any


class WatchedList(list[str]):
    """It spares its owner a copy on each reading, which would make `owner.items[i]` slow."""

    changed = False

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return list, (list(self),)


def _noting_the_change(method: Callable[..., Any]) -> Callable[..., Any]:
    def change(self: WatchedList, *arguments: Any, **keywords: Any) -> Any:
        self.changed = True
        return method(self, *arguments, **keywords)

    return change


for _name in (
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
    *("__delitem__", "__iadd__", "__imul__", "__setitem__"),
):
    setattr(WatchedList, _name, _noting_the_change(getattr(list, _name)))
