"""PyTorch's CUDA tensors, as the C library takes them."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .types import dtype_named

_dtypes: dict[Any, np.dtype[Any]] = {}
_torch_dtypes: dict[np.dtype[Any], Any] = {}


def is_cuda_tensor(value: Any) -> bool:
    return getattr(value, "is_cuda", False) is True


def is_capturing() -> bool:
    """Tell whether PyTorch's current stream is being recorded in a CUDA graph."""
    import torch

    return bool(torch.cuda.is_current_stream_capturing())


def _numpy_dtype(dtype: Any, name: str) -> np.dtype[Any]:
    if dtype not in _dtypes:
        try:
            _dtypes[dtype] = dtype_named(str(dtype).removeprefix("torch."))
        except TypeError:
            raise TypeError(f"{name} has type {dtype}, which is not supported") from None
    return _dtypes[dtype]


def _torch_dtype(dtype: np.dtype[Any]) -> Any:
    if dtype not in _torch_dtypes:
        import torch

        _torch_dtypes[dtype] = getattr(torch, dtype.name)
    return _torch_dtypes[dtype]


class GpuArray:
    """A CUDA tensor, with as much of a NumPy array's interface as the wrappers use."""

    __slots__ = ("dtype", "shape", "tensor", "workspace")

    def __init__(self, tensor: Any, name: str = "the tensor") -> None:
        self.tensor = tensor.detach() if tensor.requires_grad else tensor
        self.dtype = _numpy_dtype(tensor.dtype, name)
        self.shape: tuple[int, ...] = tuple(tensor.shape)

    @property
    def device(self) -> int:
        return int(self.tensor.get_device())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(self.tensor.numel())

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(stride * self.itemsize for stride in self.tensor.stride())

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.tensor[index])

    def __setitem__(self, index: Any, values: "GpuArray") -> None:
        self.tensor[index] = values.tensor

    def swapaxes(self, a: int, b: int) -> Self:
        return type(self)(self.tensor.transpose(a, b))

    def reshape(self, *shape: Any) -> Self:
        return type(self)(self.tensor.reshape(*shape))

    def packed(self) -> Self:
        return type(self)(self.tensor.contiguous())

    def new_empty(self, shape: int | tuple[int, ...], dtype: Any) -> Self:
        return type(self)(self.tensor.new_empty(shape, dtype=_torch_dtype(np.dtype(dtype))))

    def copy_from(self, values: NDArray[Any]) -> None:
        """Take the values of a writable array on the host, of this shape and type."""
        import torch

        same_size = values.view(f"i{self.itemsize}")  # PyTorch does not take NumPy's bfloat16.
        self.tensor.copy_(torch.from_numpy(same_size).view(self.tensor.dtype))

    def shares_storage(self, other: "GpuArray") -> bool:
        ours, theirs = self.tensor.untyped_storage(), other.tensor.untyped_storage()
        return bool(ours.data_ptr() == theirs.data_ptr())

    # The extension calls these three.

    def layout(self) -> tuple[int, int, tuple[int, ...], tuple[int, ...]]:
        return self.tensor.data_ptr(), self.device, self.shape, self.tensor.stride()

    def stream(self) -> int:
        import torch

        return int(torch.cuda.current_stream(self.device).cuda_stream)

    def allocate(self, size: int) -> int:
        """Return an address. PyTorch reuses it only for work that follows on the same stream."""
        self.workspace = self.new_empty(size, np.uint8)
        return int(self.workspace.tensor.data_ptr())
