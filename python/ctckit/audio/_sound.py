"""Files and arrays as blocks of one channel, at the rate of a model."""

import itertools
import operator
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np
from tqdm import tqdm

from .._interop.arrays import Array
from ._media import Recording

Block = tuple[Array, int]
"""Samples [N] in float32, and their rate."""

_BLOCK = 2**15
_MOST_CHANNELS = 64
_BAR = "{l_bar}{bar}| {n:.0f}/{total_fmt} s of sound [{elapsed}<{remaining}]"


def _progress(seconds: float) -> Any:
    """Other threads, such as those of Dask's workers, would draw over each other."""
    return tqdm(
        total=round(seconds) if 1 <= seconds < np.inf else None,
        bar_format=_BAR,
        disable=None if threading.current_thread() is threading.main_thread() else True,
        leave=False,
        delay=0.5,
    )


def _shown(blocks: Iterable[Block], seconds: float) -> Iterator[Block]:
    with _progress(seconds) as bar:
        for samples, rate in blocks:
            yield samples, rate
            bar.update(min(len(samples) / rate, (bar.total or np.inf) - bar.n))


def from_recording(recording: Recording, start: float, end: float, strict: bool) -> Iterator[Block]:
    """Yield what a file holds between two times, or if `strict`, up to where it is damaged."""
    seconds = min(end, recording.seconds or np.inf) - start
    blocks = _shown(recording.blocks(start, end), seconds)
    return itertools.takewhile(lambda _: not (strict and recording.damage), blocks)


def _one_channel(block: Array) -> Array:
    mean: Array = block.mean(axis=1, dtype=np.float32)
    if block.dtype.kind in "iu":
        full = 2 ** (8 * block.itemsize - 1)
        mean = (mean - full * (block.dtype.kind == "u")) / full
    return mean


def from_samples(given: Any, rate: int, start: float, end: float) -> Iterator[Block]:
    """Yield what an array holds between two times."""
    samples = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
    if samples.dtype.kind != "f" and (samples.dtype.kind not in "iu" or samples.itemsize > 4):
        raise TypeError(
            f"the samples have the type {samples.dtype}, and must be floats or integers of 8, 16 "
            "or 32 bits. A file is given by its path"
        )
    if samples.ndim == 1:
        samples = samples[:, None]
    elif samples.ndim == 2 and 0 < len(samples) < samples.shape[1]:
        samples = samples.T
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= _MOST_CHANNELS:
        raise ValueError(
            f"the samples have the shape {np.shape(given)}, and must be [N], [N,channels] or "
            f"[channels,N], with at most {_MOST_CHANNELS} channels"
        )
    if not 1000 <= rate <= 10**6:
        raise ValueError(f"sample_rate is {rate}, and must be from 1,000 to 1,000,000 hertz")
    if start and start * rate >= len(samples):
        raise ValueError(f"the samples end at {len(samples) / rate:g} s, before the offset")
    samples = samples[round(start * rate) : round(min(end * rate, len(samples)))]
    blocks = (_one_channel(samples[at : at + _BLOCK]) for at in range(0, len(samples), _BLOCK))
    return _shown(zip(blocks, itertools.repeat(rate)), len(samples) / rate)


def _at_rate(blocks: Iterable[Array], own: int, rate: int) -> Iterator[Array]:
    resampler = av.AudioResampler("flt", "mono", rate)
    for samples in blocks:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "flt", "mono")
        frame.sample_rate = own
        yield from (made.to_ndarray()[0] for made in resampler.resample(frame))
    yield from (made.to_ndarray()[0] for made in resampler.resample(None))


def resampled(blocks: Iterable[Block], rate: int) -> Iterator[Array]:
    """Yield the samples at one rate. A file's own may change on the way."""
    for own, run in itertools.groupby(blocks, operator.itemgetter(1)):
        parts = (samples for samples, _ in run)
        for samples in parts if own == rate else _at_rate(parts, own, rate):
            if not np.isfinite(samples).all():
                raise ValueError("a sample is not a finite number")
            yield samples
