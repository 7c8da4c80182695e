"""What pickles call the package's classes and functions.

Private modules may move, so a pickle names only `ctckit`. A function simply gives that as its
`__module__`. A class cannot, as `inspect` finds its source there: it is pickled as a call of
`ctckit._public_class`.
"""

import abc
import copyreg
import enum
import sys
from types import FunctionType
from typing import Any

_RELEASED_MODULES = "align align_text classify decoder formats loss plan search"
"""The first release's pickles name its functions by these modules, as in `ctckit._align`."""


class PublicType(abc.ABCMeta):
    """Only a class with a metaclass has a say in its pickle. This one mixes with `abc.ABC`."""


class PublicEnumType(enum.EnumType):
    """The same for an enumeration."""


class Public(metaclass=PublicType):
    """The base of each class in `ctckit.__all__`."""

    __slots__ = ()


def _public_class(name: str) -> Any:
    return getattr(sys.modules["ctckit"], name)


def _reduce_class(kind: type) -> Any:
    if getattr(sys.modules["ctckit"], kind.__name__, None) is kind:
        return _public_class, (kind.__name__,)
    return kind.__qualname__  # A user's subclass is pickled as any class is.


def publish() -> None:
    """Give each name in `ctckit.__all__` its place in pickles, once the package has them all."""
    package = sys.modules["ctckit"]
    vars(package)["_public_class"] = _public_class
    for name in (*package.__all__, "_public_class"):
        value = getattr(package, name)
        for member in vars(value).values() if isinstance(value, type) else [value]:
            function = member.__func__ if isinstance(member, staticmethod) else member
            if isinstance(function, FunctionType) and function.__module__.startswith("ctckit."):
                function.__module__ = "ctckit"
    for metaclass in PublicType, PublicEnumType:
        copyreg.pickle(metaclass, _reduce_class)
    for name in _RELEASED_MODULES.split():
        sys.modules[f"ctckit._{name}"] = package
