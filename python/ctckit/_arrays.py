"""Users' arrays, as the C library takes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Described = tuple[Array, int]
"""An array with its `ctck_type`."""

TYPE_NAMES = (
    *("none", "float16", "bfloat16", "float32", "float64"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)
"""In the order of `ctck_type`."""

MAX_CLASSES = 2**24
FLOAT_NAMES = TYPE_NAMES[1:5]

# NumPy is slow to give a type's name, and knows bfloat16 only once ml_dtypes is imported.
_codes: dict[np.dtype[Any], int] = {}


def type_code(dtype: np.dtype[Any]) -> int:
    """Return the `ctck_type`, or 0 where there is none."""
    code = _codes.get(dtype)
    if code is None:
        code = _codes[dtype] = TYPE_NAMES.index(dtype.name) if dtype.name in TYPE_NAMES else 0
    return code


def check_floating(array: Array, name: str) -> None:
    if not 1 <= type_code(array.dtype) <= len(FLOAT_NAMES):
        raise TypeError(
            f"{name} has type {array.dtype}, and must be float16, bfloat16, float32 or float64"
        )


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


def float_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def as_array(value: Any, name: str) -> Array:
    """Return a NumPy view of the value, or a new array where it has no memory to share."""
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "detach") and hasattr(value, "is_cpu"):
        return _from_torch(value, name)
    try:
        if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            return np.from_dlpack(value)
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None


def _from_torch(tensor: Any, name: str) -> Array:
    import torch

    if not tensor.is_cpu:
        raise TypeError(f"{name} is on {tensor.device}, and this build runs on the CPU alone")
    if tensor.dtype == torch.bfloat16:
        return np.asarray(tensor.detach().view(torch.int16)).view(float_dtype("bfloat16"))
    return np.asarray(tensor.detach())


def is_addressable(array: Array) -> bool:
    """Tell whether C can use the elements where they are."""
    return array.flags.aligned and array.dtype.isnative


def has_packed_rows(array: Array) -> bool:
    return is_addressable(array) and (array.strides[-1] == array.itemsize or array.shape[-1] < 2)


def packed_copy(array: Array) -> Array:
    return np.array(array, dtype=array.dtype.newbyteorder("="), order="C")


def with_packed_rows(array: Array, name: str) -> Array:
    """Return the array, or a copy if its classes are not packed."""
    if array.shape[-1] > MAX_CLASSES:  # C checks it too, but a huge copy would come first.
        raise ValueError(f"{name} has {array.shape[-1]} classes, past the limit of {MAX_CLASSES}")
    return array if has_packed_rows(array) else packed_copy(array)


def describe(array: Array) -> Described:
    return array, type_code(array.dtype)


def check_fits_int64(entries: Iterable[object], name: str) -> None:
    for position, entry in enumerate(entries):
        if isinstance(entry, int) and not -(2**63) <= entry < 2**63:
            raise ValueError(f"{name}, position {position} is {entry}, which is out of range")


def integers(value: Any, name: str) -> Array:
    """Return an array of any integer type."""
    array = as_array(value, name)
    if array.dtype.kind in "iu":
        return array if is_addressable(array) else packed_copy(array)
    if array.size == 0:
        return np.empty(array.shape, np.int64)
    # NumPy makes floats or objects of Python's integers where one is too large.
    if isinstance(value, list | tuple | int):
        check_fits_int64(np.array(value, dtype=object).flat, name)
    raise TypeError(f"{name} has type {array.dtype}, and must be of an integer type")


def output_for(out: Any, grad: bool, like: Array, dtype: np.dtype[Any]) -> Array | None:
    """Return a writable view of `out`, if it is given. It must have the shape of `like`."""
    if out is None:
        return None
    if not grad:
        raise ValueError("out is given, but grad=False computes nothing to put in it")
    if not any(hasattr(out, protocol) for protocol in ("__array__", "__dlpack__")):
        raise TypeError(f"out is a {type(out).__name__}, and must be an array")
    array = as_array(out, "out")
    if array.shape != like.shape:
        raise ValueError(f"out has the shape {array.shape}, and scores has {like.shape}")
    if type_code(array.dtype) != type_code(dtype):
        raise TypeError(f"out has type {array.dtype}, and the gradient {dtype}")
    if not array.flags.writeable:
        raise ValueError("out is read-only")
    if array is not out and array.flags.owndata and not np.may_share_memory(array, np.asarray(out)):
        raise TypeError(f"out is a {type(out).__name__}, which does not share its memory")
    return array


def can_write_directly(out: Array, scores: Array) -> bool:
    """Tell whether C can fill `out` while it reads `scores`: they are the same, or apart."""
    if not has_packed_rows(out):
        return False
    if out is scores or not np.may_share_memory(out, scores):
        return True
    return out.ctypes.data == scores.ctypes.data and out.strides == scores.strides
