"""The calls of the loss's XLA handlers, one for each platform."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.export
import jax.numpy as jnp
import numpy as np

from .. import _core
from .._ops.plan import plan_ctc_loss
from ._host import call_on_host, gpu_obstacle, loss_on_host

# One name for all, as XLA may resolve the call in another platform's branch, which never runs.
TARGET = "ctckit_ctc_loss"

for _platform, _handler in _core.xla_targets().items():
    jax.ffi.register_ffi_target(TARGET, _handler, platform=_platform)


class Batch(NamedTuple):
    """Labels and paddings, as the handlers take them."""

    labels: jax.Array
    input_lengths: jax.Array
    target_lengths: jax.Array
    """0 for a bad item, so that its labels are not read."""
    padded: jax.Array
    bad: jax.Array


Options = tuple[tuple[str, int | float], ...]
"""The handlers' attributes by name: fields of `ctck_loss_options`. JAX needs them hashable."""


def varying_as(other: jax.Array, array: jax.Array) -> jax.Array:
    """Tell shard_map that the array varies over every mesh axis that the other does.

    It cannot see that through a foreign call. The condition is always false, and XLA removes it.
    """
    return jnp.where(other[:0].any(), 0, array)


def _results(logits: jax.Array, grad: bool) -> list[Any]:
    real = np.float64 if logits.dtype == np.float64 else np.float32
    shapes = [logits.shape[:1], logits.shape] if grad else [logits.shape[:1]]
    return [jax.ShapeDtypeStruct(shape, real) for shape in shapes]


def _call(results: list[Any], options: Options, grad: bool, *arguments: jax.Array) -> list[Any]:
    call = jax.ffi.ffi_call(TARGET, results, vmap_method="broadcast_all")
    attributes = {
        name: np.float64(value) if isinstance(value, float) else np.int64(value)
        for name, value in (*options, ("grad", grad))
    }
    return [varying_as(arguments[0], result) for result in call(*arguments, **attributes)]


def _on_cpu(logits: jax.Array, batch: Batch, options: Options, grad: bool) -> list[Any]:
    return _call(_results(logits, grad), options, grad, logits, *batch[:3], batch.padded)


def _workspace(logits: jax.Array, batch: Batch, results: list[Any], grad: bool) -> Any:
    items, frames, classes = logits.shape
    plan = plan_ctc_loss(
        *(items, frames, batch.labels.shape[1], classes),
        dtype=logits.dtype,
        out_dtype=results[0].dtype,
        grad=grad,
        device="cuda",
    )
    return jax.ShapeDtypeStruct((plan.workspace_bytes,), np.uint8)


def _on_cuda(logits: jax.Array, batch: Batch, options: Options, grad: bool) -> list[Any]:
    results = _results(logits, grad)
    arguments = valid_frames_first(logits, batch.padded), *batch[:3]
    if obstacle := gpu_obstacle(dict(options)):
        function = partial(loss_on_host, obstacle, dict(options), grad)
        found = call_on_host(function, results, *arguments)
        loss, *gradient = (varying_as(arguments[0], result) for result in found)
    else:
        results.append(_workspace(logits, batch, results, grad))
        loss, *gradient, _ = _call(results, options, grad, *arguments)
    return [loss, *(frames_in_place(array, batch.padded) for array in gradient)]


def valid_frames_first(array: jax.Array, padded: jax.Array) -> jax.Array:
    """They always move, as to ask whether they must would stall a device."""
    return _take_frames(array, jnp.argsort(padded, axis=1, stable=True))


def frames_in_place(array: jax.Array, padded: jax.Array) -> jax.Array:
    """The reverse, for a derivative. If an item has a padded frame, its last compact one is 0."""
    places = jnp.where(padded, padded.shape[1], jnp.cumsum(~padded, axis=1, dtype=np.int32))
    return _take_frames(array, places - 1)


def _take_frames(array: jax.Array, frames: jax.Array) -> jax.Array:
    if not array.size:
        return array
    return jnp.take_along_axis(array, frames[:, :, None], axis=1, mode="promise_in_bounds")


def loss_and_gradient(logits: jax.Array, batch: Batch, options: Options, grad: bool) -> Any:
    """Return the loss, and with `grad` the gradient, in float32 or wider."""
    calls = {"cpu": partial(_on_cpu, options=options, grad=grad)}
    # Each branch is traced, and a GPU's workspace cannot be planned for a symbolic shape.
    if not any(map(jax.export.is_symbolic_dim, (*logits.shape, *batch.labels.shape))):
        calls["cuda"] = partial(_on_cuda, options=options, grad=grad)
    return jax.lax.platform_dependent(logits, batch, **calls)
