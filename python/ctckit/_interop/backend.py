"""What the CUDA back end cannot serve, and what the user is told when the CPU takes over."""

import functools
import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .arrays import Described
from .gpu import GpuArray, is_capturing
from .types import type_code

# Any other field of ctck_loss_options needs the CPU once it is set.
_LOSS_OPTIONS = ("blank", "kind", "softmax_grad", "zero_infinity")
_AS_USERS_WRITE = {"keep_repeats": "merge_repeats=False"}

_warned: set[str] = set()


@dataclass
class _NoElements:
    """An empty array on a GPU, which takes no framework to make."""

    device: int
    shape: tuple[int, ...]

    def layout(self) -> tuple[int, int, tuple[int, ...], tuple[int, ...]]:
        return 0, self.device, self.shape, (1,) * len(self.shape)

    def stream(self) -> int:
        return 0


def _nothing(device: int, dtype: str, *later_axes: int) -> Described:
    return _NoElements(device, (0, *later_axes)), type_code(np.dtype(dtype))


@functools.cache
def device_obstacle(device: int) -> str | None:
    """Return why no call can run on this GPU, with the cure. A call on no rows finds it."""
    try:
        _core.select((_nothing(device, "f4", 1), None, _nothing(device, "i8")), {}, 1)
    except RuntimeError as error:
        return str(error)
    return None


def loss_obstacle(options: Mapping[str, Any]) -> str | None:
    """Return why a loss with these fields of `ctck_loss_options` cannot run on any GPU."""
    for name, value in options.items():
        if value and name not in _LOSS_OPTIONS:
            return f"the GPU's loss lacks {_AS_USERS_WRITE.get(name, name)}: leave that out"
    return None


def search_obstacle(device: int, frames: int, width: int) -> str | None:
    """Return why this GPU cannot hold the beam of a search. One of no items finds it."""
    scores, labels = _nothing(device, "f4", frames, 2), _nothing(device, "i4", 1, 0)
    outputs = labels, _nothing(device, "i4", 1), _nothing(device, "f8", 1), None, None, None
    try:
        _core.search((scores, None, *outputs), {"beam_width": width}, False, 1)
    except ValueError as error:
        return f"{error}: narrow the beam"
    return None


def announce(obstacle: str) -> None:
    """Say that a call leaves the GPU, once for each obstacle, or refuse where that is forbidden."""
    if os.environ.get("CTCKIT_CUDA", "").lower() == "require":
        raise RuntimeError(f"this call needs the CPU, and CTCKIT_CUDA is require; {obstacle}")
    if obstacle not in _warned:
        message = f"ctckit copies to the CPU and runs there, which is slower; {obstacle}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        _warned.add(obstacle)


def leaves_gpu(scores: GpuArray, find_obstacle: Callable[[], str | None]) -> bool:
    """Tell whether a call must go to the CPU, for its GPU or for itself, and announce it if so."""
    obstacle = device_obstacle(scores.device) or find_obstacle()
    if obstacle is None:
        return False
    if is_capturing():
        raise RuntimeError(f"this call needs the CPU, which a CUDA graph cannot use; {obstacle}")
    announce(obstacle)
    return True
