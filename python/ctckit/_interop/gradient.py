"""Where a loss puts its gradient."""

from typing import Any

import numpy as np

from .arrays import (
    Operand,
    as_operand,
    empty_beside,
    for_user,
    has_packed_rows,
    is_tensor,
    reshaped,
)
from .gpu import GpuArray
from .types import type_code


def _writable(out: Any, like: Operand, dtype: np.dtype[Any]) -> Operand:
    """Return a view of `out`, which must have the shape and the device of `like`."""
    if not any(hasattr(out, protocol) for protocol in ("__array__", "__dlpack__")):
        raise TypeError(f"out is a {type(out).__name__}, and must be an array")
    array = as_operand(out, "out")
    if isinstance(array, GpuArray) != isinstance(like, GpuArray):
        raise TypeError("out and scores must be on the same device")
    if array.shape != like.shape:
        raise ValueError(f"out has the shape {array.shape}, and scores has {like.shape}")
    if type_code(array.dtype) != type_code(dtype):
        raise TypeError(f"out has type {array.dtype}, and the gradient {dtype}")
    if isinstance(array, GpuArray):
        return array
    if not array.flags.writeable:
        raise ValueError("out is read-only")
    # What must be copied to become an array, as from another device, gives new memory each time.
    if array is not out and array.size and not _may_overlap(array, as_operand(out, "out")):
        raise TypeError(f"out is a {type(out).__name__}, which does not share its memory")
    return array


def _may_overlap(a: Any, b: Any) -> bool:
    return a is b or (a.shares_storage(b) if isinstance(a, GpuArray) else np.may_share_memory(a, b))


def _can_fill(out: Any, scores: Any) -> bool:
    """Tell whether C can fill `out` while it reads `scores`: they are the same, or apart."""
    if not has_packed_rows(out):
        return False
    if out is scores or not _may_overlap(out, scores):
        return True
    if isinstance(out, GpuArray):
        return bool(out.layout() == scores.layout())
    return bool(out.ctypes.data == scores.ctypes.data and out.strides == scores.strides)


class Gradient:
    """Where C writes a gradient: in `out` if it can, and otherwise in a new array.

    The user's gradient is shaped as `given`, and `array` as `read`, the scores that C reads.
    """

    __slots__ = ("_destination", "_out", "_shape", "array")

    def __init__(
        self, wanted: bool, out: Any, given: Operand, read: Operand, dtype: np.dtype[Any]
    ) -> None:
        self._out, self._shape = out, given.shape
        self.array: Operand | None = None
        if out is not None:
            if not wanted:
                raise ValueError("out is given, but grad=False computes nothing to put in it")
            self._destination: Any = _writable(out, given, dtype)
            view = reshaped(self._destination, read.shape)  # A copy, where no view exists.
            self.array = view if _can_fill(view, read) else None
        if wanted and self.array is None:
            self.array = empty_beside(read, read.shape, dtype)

    def deliver(self) -> Any:
        """Return what the user gets, once `array` is written."""
        if self.array is None:
            return None
        gradient = reshaped(self.array, self._shape)
        if self._out is None:
            return for_user(gradient)
        if not _may_overlap(gradient, self._destination):
            self._destination[...] = gradient
        if is_tensor(self._out):
            import torch

            # Autograd then refuses a backward pass that needs the old values.
            torch.autograd.graph.increment_version(self._out)
        return self._out
