"""The product of the loss's Hessian with a direction, which runs on the CPU."""

# mypy: allow-untyped-decorators

import math
from functools import partial
from typing import Any, NoReturn

import jax
import numpy as np

from .._interop.arrays import Array
from .._ops import hessian
from ._calls import Batch, Options, frames_in_place, valid_frames_first, varying_as


@jax.custom_jvp
def _held_still(logits: jax.Array) -> jax.Array:
    return logits


@_held_still.defjvp
def _(*_: Any) -> NoReturn:
    raise NotImplementedError("ctckit.jax.ctc_loss has no third derivative")


def _on_host(options: Options, logits: Any, direction: Any, *rest: Any) -> Array:
    """The axes that `vmap` has put first become one with the batch's."""
    axes = logits.ndim - 2
    items = math.prod(logits.shape[:axes])
    arrays = (np.asarray(it).reshape(items, *it.shape[axes:]) for it in (logits, direction, *rest))
    product = hessian.hessian_product(*arrays, options=dict(options))
    return product.reshape(direction.shape).astype(direction.dtype)


def hessian_product(
    logits: jax.Array, batch: Batch, options: Options, direction: jax.Array
) -> jax.Array:
    compact = valid_frames_first(_held_still(logits), batch.padded)

    def multiply(_: Any, vector: jax.Array) -> jax.Array:
        product = jax.pure_callback(
            partial(_on_host, options),
            jax.ShapeDtypeStruct(vector.shape, vector.dtype),
            *(compact, valid_frames_first(vector, batch.padded), *batch[:3]),
            vmap_method="broadcast_all",
        )
        return frames_in_place(varying_as(compact, product), batch.padded)

    # This is JAX's public way to declare a linear map that is its own transpose. The matrix that it
    # is said to invert matters only to derivatives by the logits, which are refused.
    return jax.lax.custom_linear_solve(lambda x: x, direction, multiply, symmetric=True)
