"""Class numbers, which may also come as floats that are whole numbers, as Keras passes them."""

from typing import Any

import numpy as np

from .arrays import Array, Operand, as_array, check_fits_int64, integers, integers_beside
from .gpu import is_cuda_tensor
from .types import FLOAT_NAMES


def label_array(value: Any, name: str) -> Array:
    """Return an array of any integer type."""
    array = as_array(value, name)
    if array.dtype.kind in "iu" or array.dtype.name not in FLOAT_NAMES:
        return integers(value if array.dtype == object else array, name)
    if isinstance(value, list | tuple):  # NumPy makes floats of some integers that are too large.
        check_fits_int64(np.array(value, dtype=object).flat, name)
    reals = array.astype(np.float64)
    whole = (np.abs(reals) < 2.0**63) & (np.trunc(reals) == reals)
    if not whole.all():
        position = int(whole.argmin())
        raise TypeError(
            f"{name} has type {array.dtype}, and position {position} is {reals.flat[position]}: "
            "labels must be of an integer type, or whole numbers"
        )
    return reals.astype(np.int64)


def labels_beside(scores: Operand | None, value: Any, name: str) -> Operand:
    """The same, but beside scores on a GPU, a CUDA tensor of integers stays where it is."""
    if is_cuda_tensor(value) and not value.is_floating_point():
        return integers_beside(scores, value, name)
    return label_array(value, name)
