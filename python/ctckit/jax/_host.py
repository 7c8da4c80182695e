"""Work that leaves XLA's device for the CPU, through a Python callback."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from .. import _core
from .._interop.arrays import Array, describe
from .._interop.backend import announce, device_obstacle, loss_obstacle


def call_on_host(
    function: Callable[..., Sequence[Array]], results: Sequence[Any], *arrays: jax.Array
) -> list[Any]:
    """Call a function of NumPy arrays, each with the batch's axis first, as its results have."""
    rank = arrays[0].ndim

    def callback(*given: Any) -> list[Array]:
        # The axes that vmap has put first become one with the batch's.
        axes = given[0].ndim - rank + 1
        leading = given[0].shape[:axes]
        flat = (np.asarray(it).reshape(math.prod(leading), *it.shape[axes:]) for it in given)
        return [
            found.reshape(*leading, *wanted.shape[1:]).astype(wanted.dtype, copy=False)
            for found, wanted in zip(function(*flat), results, strict=True)
        ]

    return list(jax.pure_callback(callback, results, *arrays, vmap_method="broadcast_all"))


def _gpus() -> list[int]:
    try:
        return [device.local_hardware_id for device in jax.local_devices(backend="cuda")]
    except RuntimeError:
        return []


def gpu_obstacle(options: Mapping[str, Any]) -> str | None:
    """Return why the back end cannot serve the loss on JAX's GPUs. Without any, nothing is."""
    gpus = _gpus()
    return next(filter(None, map(device_obstacle, gpus)), loss_obstacle(options)) if gpus else None


def loss_on_host(obstacle: str, options: "_core.Fields", grad: bool, *inputs: Array) -> list[Array]:
    """Stand in for the GPU's handler. It is announced here, as a traced branch may never run."""
    announce(obstacle)
    real = np.float64 if inputs[0].dtype == np.float64 else np.float32
    loss = np.empty(len(inputs[0]), real)
    gradient = np.empty(inputs[0].shape, real) if grad else None
    described = [describe(np.ascontiguousarray(it)) for it in inputs]
    written = None if gradient is None else describe(gradient)
    _core.ctc_loss((*described, describe(loss), written, None), options, 0, None)
    return [loss] if gradient is None else [loss, gradient]
