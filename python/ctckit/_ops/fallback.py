"""The extension's operators for arrays on a GPU, run on the CPU.

Each has its namesake's arguments and keeps the GPU's rules: a bad value on the host is refused, and
one on the device marks its item.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import _core
from .._interop.arguments import kind_code
from .._interop.arrays import Array, Operand, describe, on_host, with_packed_rows
from .._interop.backend import leaves_gpu, loss_obstacle, search_obstacle
from .._interop.gpu import GpuArray
from .status import Status


def core_for(scores: Operand, loss_options: Mapping[str, Any] | None = None) -> Any:
    """Return the extension, or what stands in for it where the back end cannot serve the call."""
    if not isinstance(scores, GpuArray):
        return _core
    return _OnCpu if leaves_gpu(scores, lambda: loss_obstacle(loss_options or {})) else _core


def scores_to_search(scores: Operand, time_major: bool, width: int) -> Operand:
    """Return the scores, or a copy on the host if the back end cannot search them."""
    if not isinstance(scores, GpuArray):
        return scores
    frames = scores.shape[0 if time_major else -2]
    if leaves_gpu(scores, lambda: search_obstacle(scores.device, frames, width)):
        return with_packed_rows(on_host(scores), "scores")
    return scores


def _on_device(argument: Any) -> bool:
    return argument is not None and isinstance(argument[0], GpuArray)


def _fetched(argument: Any) -> Any:
    return (on_host(argument[0]), argument[1]) if _on_device(argument) else argument


def _fetched_rows(argument: Any) -> Any:
    return with_packed_rows(on_host(argument[0]), "scores"), argument[1]


@contextmanager
def _written_back(*outputs: Any) -> Iterator[list[Any]]:
    """Give arrays on the host, and copy them to the outputs unless the call fails."""
    copies = [it and (np.empty(it[0].shape, it[0].dtype), it[1]) for it in outputs]
    yield copies
    for output, copy in zip(outputs, copies, strict=True):
        if output:
            output[0].copy_from(copy[0])


def _outside(values: Array, most: int) -> Array:
    return (values < 0) | (values > most)


def _usable_frames(argument: Any, items: int, room: int) -> tuple[Any, Array]:
    """Return input lengths in which a bad one on the device is the whole item, and mark those."""
    lengths = _fetched(argument)
    if not _on_device(argument) or lengths[0].shape != (items,):
        return lengths, np.zeros(items, bool)
    bad = _outside(lengths[0], room)
    return describe(np.where(bad, room, lengths[0].astype(np.int64))), bad


def _usable_targets(
    targets: Any, lengths: Any, items: int, classes: int, blank: int
) -> tuple[Any, Any, Array]:
    """Return targets and lengths without the items that a GPU would mark, and mark those."""
    fetched = _fetched(targets), _fetched(lengths)
    untouched = *fetched, np.zeros(items, bool)  # The CPU accepts these, or names the fault.
    labels, flat = fetched[0][0], targets[0].ndim == 1
    if not (_on_device(targets) or _on_device(lengths)) or not (flat or labels.ndim == 2):
        return untouched
    room = labels.shape[-1]
    counts = fetched[1][0] if lengths else np.full(1 if flat else items, room)
    if counts.shape != (items,) or not (flat or len(labels) == items):
        return untouched
    bad = _outside(counts, room)
    counts = np.where(bad, 0, counts).astype(np.int64)
    adds_up = not flat or counts.sum() == room
    if not _on_device(lengths) and (bad.any() or not adds_up):
        return untouched
    wrong = _outside(labels, classes - 1) | (labels == blank % max(classes, 1))
    if not flat:
        bad |= (wrong & (np.arange(room) < counts[:, None])).any(axis=1)
    elif adds_up:
        owners = np.repeat(np.arange(items), counts)
        bad[owners[wrong]] = True
        labels = labels[~bad[owners]]
    else:
        bad[:], labels = True, labels[:0]
    return describe(labels), describe(np.where(bad, 0, counts)), bad


def _usable_labels(argument: Any, classes: int, ignore_label: int) -> tuple[Any, Array, Array]:
    """Return labels in which bad ones on the device are ignored; the bad rows; the counted ones."""
    labels = on_host(argument[0])
    wide = labels.astype(np.int64)
    wraps = labels.dtype == np.uint32 and -(2**31) <= ignore_label < 0
    counted = wide != (ignore_label + 2**32 if wraps else ignore_label)
    if not _on_device(argument):
        return argument, np.zeros_like(counted), counted
    bad = counted & _outside(wide, classes - 1)
    return describe(np.where(counted & ~bad, wide, ignore_label)), bad, counted


class _OnCpu:
    @staticmethod
    def ctc_loss(arrays: Any, options: Any, threads: int, plan: Any) -> None:
        scores, targets, input_lengths, target_lengths, *outputs = arrays
        items, room, classes = scores[0].shape
        frames, bad_frames = _usable_frames(input_lengths, items, room)
        labels, counts, bad = _usable_targets(
            targets, target_lengths, items, classes, options["blank"]
        )
        with _written_back(*outputs) as (loss, grad, status):
            arrays = _fetched_rows(scores), labels, frames, counts, loss, grad, status
            _core.ctc_loss(arrays, options, threads, None if plan and plan["device"] else plan)
            for item in np.flatnonzero(bad | bad_frames):
                loss[0][item], status[0][item] = math.nan, Status.BAD_ARGUMENT
                if grad:
                    grad[0][item, : frames[0][item] if frames else room] = math.nan

    @staticmethod
    def class_loss(arrays: Any, options: Any, squared: bool, threads: int) -> None:
        scores, given, *outputs, grad_scale, input_scale = arrays
        labels, bad, counted = _usable_labels(given, scores[0].shape[1], options["ignore_label"])
        options, late_scale = dict(options), None
        if grad_scale:
            options["grad_scale"] = on_host(grad_scale[0]).item()
            if not math.isfinite(options["grad_scale"]):  # A loss scaler needs it passed on.
                late_scale, options["grad_scale"] = options["grad_scale"], 1.0
        if input_scale:
            options["input_scale"] = on_host(input_scale[0]).item()
            if options["kind"] == kind_code("probs") and not 0 < options["input_scale"] < math.inf:
                bad, options["input_scale"] = counted, 1.0
        with _written_back(*outputs) as (loss, grad, counts):
            arrays = _fetched_rows(scores), labels, loss, grad, counts, None, None
            _core.class_loss(arrays, options, squared, threads)
            loss[0][bad], counts[0][1] = math.nan, counted.sum()
            if grad:
                grad[0][bad] = math.nan
            if grad and late_scale is not None:
                with np.errstate(invalid="ignore"):
                    grad[0][counted] *= grad[0].dtype.type(late_scale)

    @staticmethod
    def select(arrays: Any, options: Any, threads: int) -> None:
        with _written_back(*arrays[1:]) as outputs:
            _core.select((_fetched_rows(arrays[0]), *outputs), options, threads)

    @staticmethod
    def accuracy(arrays: Any, options: Any, k: int, threads: int) -> None:
        scores, given, output = arrays
        labels, _, counted = _usable_labels(given, scores[0].shape[1], options["ignore_label"])
        with _written_back(output) as (counts,):
            _core.accuracy((_fetched_rows(scores), labels, counts), options, k, threads)
            counts[0][1] = counted.sum()
