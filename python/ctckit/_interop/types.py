"""The types of elements, by name, in NumPy and in the C library."""

from typing import Any

import numpy as np

TYPE_NAMES = (
    *("none", "float16", "bfloat16", "float32", "float64"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)
"""In the order of `ctck_type`."""

FLOAT_NAMES = TYPE_NAMES[1:5]

# NumPy is slow to give a type's name, and knows bfloat16 only once ml_dtypes is imported.
_codes: dict[np.dtype[Any], int] = {}


def type_code(dtype: np.dtype[Any]) -> int:
    """Return the `ctck_type`, or 0 where there is none."""
    code = _codes.get(dtype)
    if code is None:
        code = _codes[dtype] = TYPE_NAMES.index(dtype.name) if dtype.name in TYPE_NAMES else 0
    return code


def float_name(dtype: Any, name: str) -> str:
    """Return the name of a floating type, given as NumPy, PyTorch or JAX would take it."""
    text = str(dtype).removeprefix("torch.")
    if text not in FLOAT_NAMES:
        try:
            text = np.dtype(dtype).name
        except TypeError:
            text = repr(dtype)
    if text not in FLOAT_NAMES:
        raise TypeError(f"{name} is {text}, and must be float16, bfloat16, float32 or float64")
    return text


def dtype_named(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype
