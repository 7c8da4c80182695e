"""What the kernels share. A kernel hands its tensors to the package's own functions."""

from typing import Any

import torch
from torch import Tensor

from .._interop.arguments import MAX_THREADS


def threads() -> int:
    return int(min(torch.get_num_threads(), MAX_THREADS))


def real_type(scores: Tensor) -> torch.dtype:
    """Return what scores are computed in."""
    return torch.float64 if scores.dtype == torch.float64 else torch.float32


def as_tensor(result: Any, scores: Tensor) -> Tensor:
    """Return an array that a function of the package gave for these scores."""
    if isinstance(result, Tensor):
        return result
    if result.itemsize == 2:  # PyTorch does not take NumPy's bfloat16.
        return torch.from_numpy(result.view("i2")).view(scores.dtype)
    return torch.from_numpy(result)


def beside(values: Tensor, integers: Tensor, name: str) -> Tensor:
    """Return integers on the device of `values`."""
    copies = values.is_cuda and not integers.is_cuda and not torch.compiler.is_compiling()
    if copies and torch.cuda.is_current_stream_capturing():
        raise ValueError(f"in a CUDA graph, this reduction needs {name} on the device")
    # Nothing would wait for a copy to the host that did not block.
    return integers.to(values.device, torch.int64, non_blocking=values.is_cuda)
