"""A pytest plug-in that runs the CPU's Python tests on CUDA tensors: `pytest -p on_device`.

It wraps ctckit's functions, so that NumPy arrays go to the device and results come back. With
CTCKIT_TESTS_ON_FIBRES=1, for the host's build of the back end, CPU tensors pose as CUDA tensors.
"""

import dataclasses
import functools
import os
from types import SimpleNamespace

import ctckit
import ml_dtypes
import numpy as np
import torch

ON_HOST = os.environ.get("CTCKIT_TESTS_ON_FIBRES") == "1"
os.environ["CTCKIT_CUDA"] = "require"  # No test may pass because the CPU took over.


class PosingTensor(torch.Tensor):
    is_cuda = True
    is_cpu = False

    def get_device(self):
        return 0

    def cpu(self):
        return self.as_subclass(torch.Tensor).clone()

    def __array__(self, *args, **kwargs):
        raise TypeError("can't convert a CUDA tensor to NumPy")

    numpy = __array__


if ON_HOST:
    torch.cuda.current_stream = lambda device=None: SimpleNamespace(cuda_stream=0)
    torch.cuda.is_current_stream_capturing = lambda: False


def cuda(values):
    """Return a CUDA tensor with the values of a NumPy array, or of a CPU tensor."""
    if isinstance(values, np.ndarray) and values.dtype == ml_dtypes.bfloat16:
        return cuda(values.view(np.int16)).view(torch.bfloat16)
    if isinstance(values, np.ndarray):
        values = torch.from_numpy(np.array(values, values.dtype.newbyteorder("=")))
    values = torch.as_tensor(values)
    return values.clone().as_subclass(PosingTensor) if ON_HOST else values.cuda()


def to_numpy(result):
    if isinstance(result, tuple):
        return tuple(map(to_numpy, result))
    if dataclasses.is_dataclass(result):
        return dataclasses.replace(result, **{k: to_numpy(v) for k, v in vars(result).items()})
    if not isinstance(result, torch.Tensor):
        return result
    assert result.is_cuda
    if result.dtype == torch.bfloat16:
        return to_numpy(result.view(torch.int16)).view(ml_dtypes.bfloat16)
    return result.cpu().numpy()[()]


def can_move(value):
    """Huge views and odd types are for tests of errors, which the CPU's code raises."""
    return (
        isinstance(value, np.ndarray)
        and (value.dtype.kind in "fiub" or value.dtype == ml_dtypes.bfloat16)
        and value.size < 2**28
    )


def on_device(function):
    """Move the first argument, and `out`. Labels and lengths stay, so bad ones are refused."""

    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        args = args or (kwargs.pop("scores" if "scores" in kwargs else "x"),)
        scores, out = args[0], kwargs.get("out")
        if not can_move(scores) or not (out is None or (can_move(out) and out.flags.writeable)):
            return function(*args, **kwargs)
        moved = cuda(scores)
        if out is not None:
            kwargs["out"] = moved if out is scores else cuda(out)
        result = function(moved, *args[1:], **kwargs)
        if out is not None:
            assert result.grad is kwargs["out"]
            out[...] = to_numpy(result.grad)
            result.grad = out
        return to_numpy(result)

    return wrapper


def pytest_runtest_logreport(report):
    """Name a failure at once: behind a kernel that hangs, pytest never gets to its summary."""
    if report.failed:
        print(f"\nFAILED {report.nodeid}: {report.longreprtext.splitlines()[-1]}", flush=True)


def pytest_configure():
    assert ctckit.info()["cuda"]
    names = "ctc_loss greedy beam_search cross_entropy sum_squared_loss accuracy"
    for name in f"{names} argmax argmin max_and_argmax min_and_argmin topk".split():
        setattr(ctckit, name, on_device(getattr(ctckit, name)))
