"""Loading one of transformers' CTC models, and running it on one piece of a recording."""

import contextlib
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers

from .._interop.arrays import Array

_SUBSAMPLING = 48
"""A multiple of every factor by which a model thins out the frames of its front end."""


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """transformers reports on every model that it loads. What matters there is an error here."""
    logging = transformers.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    hides_bars = had_bars and not (sys.stderr and sys.stderr.isatty())
    logging.set_verbosity(logging.CRITICAL)
    if hides_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if hides_bars:
            logging.enable_progress_bar()


def _load(name: str, language: str | None) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if type(config) not in transformers.MODEL_FOR_CTC_MAPPING:
        raise ValueError(f"it is of the type {config.model_type}, which is no CTC model")
    config._attn_implementation = None  # A saved one may name a kernel to fetch and run.
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
    model, report = transformers.AutoModelForCTC.from_pretrained(
        name,
        config=config,
        trust_remote_code=False,
        use_kernels=False,  # They are code from the hub.
        dtype=torch.float32,
        output_loading_info=True,
    )
    # transformers fills in random weights for these. That for masked frames only serves training.
    if missing := sorted(it for it in report["missing_keys"] if "masked_spec_embed" not in it):
        raise ValueError(f"it lacks weights such as {missing[0]}: was it fine-tuned for CTC?")
    if language is not None and getattr(config, "adapter_attn_dim", None):
        model.load_adapter(language)
    return extractor, model.eval()


class Network:
    """A model and its feature extractor. It hears `rate` samples a second, and `hop` a frame."""

    def __init__(self, name: str, language: str | None, device: Any) -> None:
        if device is None:
            device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            torch.zeros(1, device=device).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise ValueError(f"device is {device!r}, which PyTorch cannot use: {cause}") from None
        try:
            with _quietly():
                self._extractor, model = _load(name, language)
        except (OSError, ImportError, MemoryError):
            raise
        except Exception as error:  # Each reader of weights has a class of its own for a bad file.
            raise ValueError(f"the model {name} cannot be loaded: {error}") from error
        self._model = model.to(device)
        self.rate: int = self._extractor.sampling_rate
        self._least = self.rate // 4
        self.hop = self._measure_hop(name)

    def _measure_hop(self, name: str) -> int:
        """`inputs_to_logits_ratio` is absent from some models, and overlooks others' adapters."""
        config = getattr(self._model.config, "audio_config", self._model.config)
        strides = getattr(config, "conv_stride", None)
        front = math.prod(strides) if strides else getattr(self._extractor, "hop_length", 160)
        more = int(front) * _SUBSAMPLING
        noise = np.random.default_rng(0).standard_normal(self._least + more, np.float32)
        gained = len(self._run(noise)) - len(self._run(noise[:-more]))
        if gained < 1 or _SUBSAMPLING % gained:
            raise ValueError(
                f"the model {name} makes {gained} frames of {more} samples, "
                "so the length of a frame cannot be told"
            )
        return more // gained

    def _run(self, samples: Array) -> Array:
        inputs = self._extractor(samples, sampling_rate=self.rate, return_tensors="pt")
        try:
            with torch.inference_mode():
                return np.asarray(self._model(**inputs.to(self._model.device)).logits[0].cpu())
        except torch.OutOfMemoryError:
            raise MemoryError(f"the device {self._model.device} is out of memory") from None

    def logits(self, samples: Array) -> Array:
        """Return [T,C] for [N]. Input that may be too short for the convolutions is padded."""
        if (lacking := self._least - len(samples)) > 0:
            return self._run(np.pad(samples, (0, lacking)))[: len(samples) // self.hop]
        return self._run(samples)
