"""Scalar arguments, as the C library takes them."""

import numbers
import operator
from typing import Any, Literal, get_args

Kind = Literal["logits", "log_probs", "probs"]

ANY_MEMORY = 2**64 - 1
MAX_THREADS = 1024

KINDS: tuple[Kind, ...] = get_args(Kind)
"""In the order of `ctck_kind`."""


def kind_code(kind: object) -> int:
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"kind is {kind!r}, and must be 'logits', 'log_probs' or 'probs'")
    return KINDS.index(kind)


def integer(value: Any, name: str) -> int:
    """Return a whole number that fits 64 bits. The C library checks its real range."""
    if isinstance(value, bool):
        raise TypeError(f"{name} is {value!r}, and must be an integer")
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, and must be an integer") from None
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{name} is {number}, past the limit of 64 bits")
    return number


def real(value: Any, name: str) -> float:
    if type(value) is float:  # torch.compile can trace this, and not what follows.
        return value
    try:
        if not isinstance(value, str | bytes) and hasattr(value, "__float__"):
            return float(value)
    except OverflowError:
        raise ValueError(f"{name} is {value}, past the range of a float") from None
    except (TypeError, ValueError):  # An array of several.
        pass
    raise TypeError(f"{name} is {value!r}, and must be a number")


def at_least_one(value: object, name: str) -> int:
    if (count := integer(value, name)) < 1:
        raise ValueError(f"{name} is {count}, and must be at least 1")
    return count


def count_or_default(value: object, name: str) -> int:
    """Return a count of at least 1, or for None the 0 that asks the C library for its default."""
    return 0 if value is None else at_least_one(value, name)


def limit_in_bytes(limit: float | None) -> int:
    """Return a memory limit, or for None the 0 that asks the C library for its default."""
    if limit is None:
        return 0
    if isinstance(limit, bool) or not isinstance(limit, numbers.Real):
        raise TypeError(f"memory_limit is {limit!r}, and must be a number of bytes")
    if not limit >= 0:
        raise ValueError(f"memory_limit is {limit}, and must be at least 0")
    return int(max(min(limit, ANY_MEMORY), 1))  # Nothing fits one byte, as nothing fits zero.
