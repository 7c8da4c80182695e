"""A CTC loss that replaces `optax.ctc_loss`."""

# mypy: allow-untyped-decorators

from functools import partial
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np

from .._interop.arguments import integer, real
from .._interop.arrays import MAX_CLASSES, as_array, check_floating
from ._calls import Batch, Options, loss_and_gradient, varying_as
from ._hessian import hessian_product

__all__ = ["ctc_loss"]


def ctc_loss(
    logits: Any,
    logit_paddings: Any,
    labels: Any,
    label_paddings: Any,
    *,
    blank_id: int = 0,
    log_epsilon: Any = None,
    zero_infinity: bool = False,
    merge_repeats: bool = True,
    delay_penalty: float = 0.0,
) -> jax.Array:
    """Compute each item's CTC loss, as `optax.ctc_loss` does.

    It is -ln of the summed probability of all paths through the valid frames that give the item's
    labels, once repeats are merged and blanks dropped. The softmax is fused.

    Args:
        logits: [B,T,C]; any floating type.
        logit_paddings: [B,T]: 1 for a padded frame, which may lie anywhere, and otherwise 0.
        labels: [B,Lmax]; any integer type, or floats that are whole numbers.
        label_paddings: [B,Lmax]: 0 for each label, and then 1.
        blank_id: The blank's class. Negative counts from the end.
        log_epsilon: Ignored, as a zero probability is exact here.
        zero_infinity: Turn an infinite loss into 0.
        merge_repeats, delay_penalty: As in `ctckit.ctc_loss`, where only valid frames count. They
            are Python values, so under `jax.jit` they must be static.

    Returns:
        [B]: float64 for float64 logits, and otherwise float32. An infeasible item has an infinite
        loss and a gradient of 0.

    Raises:
        ValueError, TypeError: For a bad argument. Where labels or paddings are traced, as under
            `jax.jit`, or are on a GPU, a bad one makes its item's loss and gradient NaN instead.

    Example:
        Three of the four paths through two frames give label 1, and -ln(3/4) is 0.288.

        >>> loss = ctc_loss(jnp.zeros((1, 2, 2)), [[0, 0]], [[1]], [[0]])
        >>> round(float(loss[0]), 3)
        0.288
    """
    logits, logit_paddings = _array(logits, "logits"), _array(logit_paddings, "logit_paddings")
    labels, label_paddings = _array(labels, "labels"), _array(label_paddings, "label_paddings")
    _check_forms(logits, logit_paddings, labels, label_paddings)
    classes, blank = logits.shape[2], integer(blank_id, "blank_id")
    if not -classes <= blank < classes:
        raise ValueError(f"blank_id is {blank}, and there are {classes} classes")
    blank %= classes
    batch = _prepare(logit_paddings, _narrow(labels), label_paddings, classes, blank)
    if _is_on_host(batch.bad) and np.asarray(batch.bad).any():
        _refuse(int(batch.bad.argmax()), logit_paddings, labels, label_paddings, classes, blank)
    options: dict[str, int | float] = {
        "blank": blank,
        "zero_infinity": bool(zero_infinity),
        "keep_repeats": not merge_repeats,
        "delay_penalty": real(delay_penalty, "delay_penalty"),
    }
    return _jitted_loss(logits, batch, tuple(options.items()))


def _array(value: Any, name: str) -> Any:
    return value if isinstance(value, jax.Array) else as_array(value, name)


def _check_forms(logits: Any, logit_paddings: Any, labels: Any, label_paddings: Any) -> None:
    check_floating(logits, "logits")
    if logits.ndim != 3:
        raise ValueError(f"logits has the shape {logits.shape}, and must be [B,T,C]")
    if logits.shape[2] > MAX_CLASSES:
        raise ValueError(f"logits has {logits.shape[2]} classes, past the limit of {MAX_CLASSES}")
    if labels.size and not any(
        jnp.issubdtype(labels.dtype, it) for it in (jnp.integer, jnp.floating)
    ):
        raise TypeError(f"labels has type {labels.dtype}, and must hold whole numbers")
    if labels.ndim != 2 or labels.shape[0] != logits.shape[0]:
        raise ValueError(f"labels has the shape {labels.shape}, and logits has {logits.shape}")
    if logit_paddings.shape != logits.shape[:2]:
        raise ValueError(
            f"logit_paddings has the shape {logit_paddings.shape}, and logits has {logits.shape}"
        )
    if label_paddings.shape != labels.shape:
        raise ValueError(
            f"label_paddings has the shape {label_paddings.shape}, and labels has {labels.shape}"
        )


def _narrow(labels: Any) -> Any:
    """Return int32 labels. One that is out of range stays so, where a cast alone would wrap it."""
    if jnp.issubdtype(labels.dtype, jnp.floating):
        arrays = np if isinstance(labels, np.ndarray) else jnp  # JAX would round float64 first.
        whole = (labels == arrays.trunc(labels)) & (labels >= 0)
        wide = labels.astype(jnp.promote_types(labels.dtype, np.float32))
        labels = arrays.where(whole, wide.clip(0, MAX_CLASSES), -1)
    elif labels.dtype.itemsize == 8:
        labels = labels.clip(-1 if labels.dtype.kind == "i" else 0, MAX_CLASSES)
    return labels if labels.dtype == np.int32 else labels.astype(np.int32)


def _faults(
    logit_paddings: Any, labels: Any, label_paddings: Any, classes: int, blank: int
) -> tuple[Any, Any, Any]:
    """Mark the bad entries of each of the three arrays."""
    in_use = label_paddings == 0
    leading = jnp.arange(labels.shape[1])[None] < in_use.sum(axis=1, keepdims=True)
    return (
        (logit_paddings != 0) & (logit_paddings != 1),
        in_use & ((labels < 0) | (labels >= classes) | (labels == blank)),
        jnp.where(leading, ~in_use, label_paddings != 1),
    )


@partial(jax.jit, static_argnums=(3, 4))
def _prepare(
    logit_paddings: Any, labels: Any, label_paddings: Any, classes: int, blank: int
) -> Batch:
    in_frames, *in_labels = _faults(logit_paddings, labels, label_paddings, classes, blank)
    bad = in_frames.any(axis=1) | jnp.logical_or(*in_labels).any(axis=1)
    padded = logit_paddings == 1
    frames = (~padded).sum(axis=1, dtype=np.int32)
    lengths = (label_paddings == 0).sum(axis=1, dtype=np.int32)
    return Batch(labels, frames, jnp.where(bad, 0, lengths), padded, bad)


def _is_on_host(array: jax.Array) -> bool:
    """Tell whether the values can be read, with no wait for another device."""
    if isinstance(array, jax.core.Tracer) or not array.is_fully_addressable:
        return False
    return all(device.platform == "cpu" for device in array.devices())


def _refuse(
    item: int, logit_paddings: Any, labels: Any, label_paddings: Any, classes: int, blank: int
) -> NoReturn:
    faults = _faults(logit_paddings, _narrow(labels), label_paddings, classes, blank)
    rules = (
        ("logit_paddings", logit_paddings, "0 or 1"),
        ("labels", labels, f"one of the {classes} classes, and not the blank, {blank}"),
        ("label_paddings", label_paddings, "0 for each label, and 1 after the last"),
    )
    which = next(i for i in (0, 2, 1) if faults[i][item].any())
    (name, array, rule), position = rules[which], int(faults[which][item].argmax())
    raise ValueError(
        f"{name}: item {item}, position {position} is {array[item, position]}, and must be {rule}"
    )


def _nan_where(bad: jax.Array, values: jax.Array) -> jax.Array:
    """Make 0/0 of the bad ones. With `debug_nans`, JAX would stop at a constant NaN."""
    good = (~bad).astype(values.dtype)
    return values * good / good


@partial(jax.custom_jvp, nondiff_argnums=(2, 3))
def _call(logits: jax.Array, batch: Batch, options: Options, grad: bool) -> Any:
    loss, *gradient = loss_and_gradient(logits, batch, options, grad)
    return _nan_where(batch.bad, loss), *gradient


@_call.defjvp
def _derivative(options: Options, grad: bool, primals: Any, tangents: Any) -> Any:
    """It is linear in the direction, so JAX transposes it for reverse mode."""
    (logits, batch), direction = primals, tangents[0]
    loss, gradient = _call(logits, batch, options, True)
    # A function of a loss that is infinite or 0, such as a focal weight, may have a NaN derivative.
    blanks = jax.lax.stop_gradient(gradient[:, :, int(dict(options)["blank"])])
    still = jnp.isinf(loss) | ((loss == 0) & (abs(blanks) < jnp.finfo(loss.dtype).eps).all(axis=1))
    ignored, direction = batch.padded | still[:, None], direction.astype(loss.dtype)
    slope = jnp.where(ignored, 0, (gradient * direction).sum(axis=2)).sum(axis=1)
    slope *= _nan_where(batch.bad, jnp.ones_like(loss))
    if not grad:
        return (loss,), (slope,)
    direction = jnp.where(ignored[:, :, None], 0, direction)
    return (loss, gradient), (slope, hessian_product(logits, batch, options, direction))


@partial(jax.jit, static_argnums=2)
def _jitted_loss(logits: jax.Array, batch: Batch, options: Options) -> jax.Array:
    return _call(varying_as(batch.bad, logits), batch, options, False)[0]
