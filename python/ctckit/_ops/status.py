"""What became of an item."""

import enum

from .._pickles import PublicEnumType


class Status(enum.IntEnum, metaclass=PublicEnumType):
    """What became of one item. It never affects another."""

    OK = 0
    """The item has its result."""
    INFEASIBLE = 1
    """No path has any probability: too few frames, or a needed class is forbidden."""
    BAD_NUMBER = 2
    """A valid frame holds NaN, +inf or a negative probability, or logits that are all -inf."""
    BAD_ARGUMENT = 3
    """A bad label or length, where the call cannot be refused. The CPU always refuses."""
