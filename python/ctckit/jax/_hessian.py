"""The product of the loss's Hessian with a direction, which runs on the CPU."""

# mypy: allow-untyped-decorators

from typing import Any, NoReturn

import jax

from .._ops import hessian
from ._calls import Batch, Options, frames_in_place, valid_frames_first, varying_as
from ._host import call_on_host


@jax.custom_jvp
def _held_still(logits: jax.Array) -> jax.Array:
    return logits


@_held_still.defjvp
def _(*_: Any) -> NoReturn:
    raise NotImplementedError("ctckit.jax.ctc_loss has no third derivative")


def hessian_product(
    logits: jax.Array, batch: Batch, options: Options, direction: jax.Array
) -> jax.Array:
    compact = valid_frames_first(_held_still(logits), batch.padded)

    def multiply(_: Any, vector: jax.Array) -> jax.Array:
        (product,) = call_on_host(
            lambda *arrays: [hessian.hessian_product(*arrays, options=dict(options))],
            [jax.ShapeDtypeStruct(vector.shape, vector.dtype)],
            *(compact, valid_frames_first(vector, batch.padded), *batch[:3]),
        )
        return frames_in_place(varying_as(compact, product), batch.padded)

    # This is JAX's public way to declare a linear map that is its own transpose. The matrix that it
    # is said to invert matters only to derivatives by the logits, which are refused.
    return jax.lax.custom_linear_solve(lambda x: x, direction, multiply, symmetric=True)
