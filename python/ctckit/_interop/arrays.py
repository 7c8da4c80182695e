"""Users' arrays, as the C library takes them."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .gpu import GpuArray, is_cuda_tensor
from .types import FLOAT_NAMES, dtype_named, type_code

Array = NDArray[Any]

Operand = Array | GpuArray
"""An array of a function that runs on a GPU too."""

Either = TypeVar("Either", bound=Operand)

Described = tuple[Any, int]
"""An operand with its `ctck_type`."""

MAX_CLASSES = 2**24


def check_floating(array: Operand, name: str) -> None:
    if not 1 <= type_code(array.dtype) <= len(FLOAT_NAMES):
        raise TypeError(
            f"{name} has type {array.dtype}, and must be float16, bfloat16, float32 or float64"
        )


def is_tensor(value: Any) -> bool:
    """Tell whether it is PyTorch's, without importing that."""
    return hasattr(value, "detach") and hasattr(value, "is_cpu")


def as_array(value: Any, name: str) -> Array:
    """Return a NumPy view of the value, or a new array where it has no memory to share."""
    if type(value) is np.ndarray:
        return value
    if is_tensor(value):
        return _from_torch(value, name)
    try:
        if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            return np.from_dlpack(value)
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None


def as_operand(value: Any, name: str) -> Operand:
    """As `as_array`, but a CUDA tensor stays where it is."""
    if type(value) is np.ndarray:
        return value
    return GpuArray(value, name) if is_cuda_tensor(value) else as_array(value, name)


def empty_beside(array: Operand, shape: int | tuple[int, ...], dtype: Any) -> Operand:
    """Return a new array on the same device."""
    return array.new_empty(shape, dtype) if isinstance(array, GpuArray) else np.empty(shape, dtype)


def reshaped(array: Operand, shape: tuple[int, ...]) -> Operand:
    return array if array.shape == shape else array.reshape(shape)


def for_user(array: Operand | None) -> Any:
    return array.tensor if isinstance(array, GpuArray) else array


def on_host(array: Operand) -> Array:
    """For an array on a GPU, this waits for the stream."""
    return as_array(for_user(array), "an array")


def _from_torch(tensor: Any, name: str) -> Array:
    import torch

    dense = tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_meta)
    if dense:
        tensor = tensor.cpu().resolve_neg()
    if not dense or (not tensor.data_ptr() and tensor.numel()):
        raise TypeError(
            f"{name} is a {tensor.layout} tensor on {tensor.device}, without dense data"
        )
    # numpy() forbids resizing a tensor ever after, so it is called on an alias of the memory.
    alias = torch.from_dlpack(torch.to_dlpack(tensor))
    if alias.dtype == torch.bfloat16:
        return cast(Array, alias.view(torch.int16).numpy().view(dtype_named("bfloat16")))
    try:
        return cast(Array, alias.numpy())
    except TypeError:
        raise TypeError(f"{name} has type {alias.dtype}, which is not supported") from None


def is_addressable(array: Operand) -> bool:
    """Tell whether C can use the elements where they are."""
    return isinstance(array, GpuArray) or (array.flags.aligned and array.dtype.isnative)


def has_packed_rows(array: Operand) -> bool:
    return is_addressable(array) and (array.strides[-1] == array.itemsize or array.shape[-1] < 2)


def packed_copy(array: Either) -> Either:
    if isinstance(array, GpuArray):
        return cast(Either, array.packed())
    return cast(Either, np.array(array, dtype=array.dtype.newbyteorder("="), order="C"))


def with_packed_rows(array: Either, name: str) -> Either:
    """Return the array, or a copy if its classes are not packed."""
    if array.shape[-1] > MAX_CLASSES:  # C checks it too, but a huge copy would come first.
        raise ValueError(f"{name} has {array.shape[-1]} classes, past the limit of {MAX_CLASSES}")
    return array if has_packed_rows(array) else packed_copy(array)


def describe(array: Operand) -> Described:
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


def integers_beside(scores: Operand | None, value: Any, name: str) -> Operand:
    """As `integers`, but beside scores on a GPU, a CUDA tensor stays where it is."""
    if not (isinstance(scores, GpuArray) and is_cuda_tensor(value)):
        return integers(value, name)
    array = GpuArray(value, name)
    if array.dtype.kind in "iu":
        return array
    if array.size == 0:
        return array.new_empty(array.shape, np.int64)
    raise TypeError(f"{name} has type {array.dtype}, and must be of an integer type")
