"""From a recording to a speech model's scores. It needs `pip install 'ctckit[audio]'`."""

import importlib.util
import math
import os
import warnings
from collections.abc import Iterable
from typing import Any

from .._interop.arguments import count_or_default, real
from .._interop.arrays import Array
from .._text.files import FilePath
from .._text.vocabulary import Vocabulary
from ._pieces import scores_in_pieces

__all__ = ["Model"]


def _seconds(value: object, name: str) -> float:
    if not 0 <= (seconds := real(value, name)) < 1e9:
        raise ValueError(f"{name} is {seconds}, and must be from 0 to 1e9 seconds")
    return seconds


class Model:
    """One of transformers' CTC models, for recordings of any length and format.

    No code that comes with a model is ever run.

    Args:
        name_or_folder: A name such as "facebook/wav2vec2-base-960h", or a model's folder.
        language: For a model such as MMS, whose adapter and vocabulary it chooses.
        device: As PyTorch names it. By default "cuda" if there is a GPU, and else "cpu".

    Attributes:
        vocabulary: The `Vocabulary` of the model's classes.
        frame_seconds: The time from one frame to the next.
        sample_rate: The rate at which the model hears, in hertz.

    Raises:
        OSError: If there is no such folder, and no such model can be fetched.
        ValueError: If it is not a whole CTC model, or lacks the language, or cannot use the device.
        ModuleNotFoundError: Without PyAV, PyTorch or transformers.
    """

    def __init__(
        self, name_or_folder: FilePath, *, language: str | None = None, device: Any = None
    ) -> None:
        for package in ("av", "torch", "transformers"):
            if importlib.util.find_spec(package) is None:
                raise ModuleNotFoundError(
                    f"running a model needs the package {package}: pip install 'ctckit[audio]'",
                    name=package,
                )
        from ._network import Network

        self.vocabulary: Vocabulary = Vocabulary.from_pretrained(name_or_folder, language=language)
        self._network = Network(os.fspath(name_or_folder), language, device)
        self.sample_rate: int = self._network.rate
        self.frame_seconds: float = self._network.hop / self.sample_rate

    def scores(
        self,
        path_or_samples: Any,
        sample_rate: int | None = None,
        *,
        offset: float = 0.0,
        duration: float | None = None,
        strict: bool = False,
    ) -> Array:
        """Run the model on a recording, in overlapping pieces. A terminal shows the progress.

        Args:
            path_or_samples: The path of any file that FFmpeg reads, video too, but never a URL. Or
                samples, as floats from -1 to 1 or integers of 8, 16 or 32 bits, of the shape [N],
                [N,channels] or [channels,N]. Channels are averaged.
            sample_rate: That of the samples, by default the model's own. A file has its own.
            offset, duration: The part to take, in seconds.
            strict: Refuse a file that is cut short or has a damaged part. Otherwise that gets a
                warning, and a part that cannot be decoded counts as silence.

        Returns:
            Logits [T,C] in float32. Frame t starts `t * frame_seconds` after the offset.

        Raises:
            OSError: If the file cannot be opened.
            ValueError: If it holds no sound that can be decoded, or none after the offset, or if a
                sample is not finite.
            TypeError: For an argument of the wrong type.
        """
        from ._media import Recording
        from ._sound import from_recording, from_samples

        start = _seconds(offset, "offset")
        end = math.inf if duration is None else start + _seconds(duration, "duration")
        if not isinstance(path_or_samples, str | os.PathLike):
            rate = count_or_default(sample_rate, "sample_rate") or self.sample_rate
            return self._scores(from_samples(path_or_samples, rate, start, end))
        if sample_rate is not None:
            raise ValueError("sample_rate is for samples: a file has its own")
        with Recording(os.fspath(path_or_samples)) as recording:
            scores = self._scores(from_recording(recording, start, end, strict))
        if recording.damage:
            if strict:
                raise ValueError(recording.damage)
            warnings.warn(recording.damage, stacklevel=2)
        return scores

    def _scores(self, blocks: Iterable[tuple[Array, int]]) -> Array:
        from ._sound import resampled

        rate, network = self.sample_rate, self._network
        return scores_in_pieces(network.logits, resampled(blocks, rate), rate, network.hop)
