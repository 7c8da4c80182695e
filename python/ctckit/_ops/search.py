"""Greedy search, beam search and streams."""

import math
from dataclasses import dataclass
from typing import Any, NoReturn, TypedDict, Unpack, overload

import numpy as np

from .. import _core
from .._interop.arguments import Kind, at_least_one, count_or_default, integer, kind_code, real
from .._interop.arrays import Array, Described, Operand, as_array, describe, empty_beside, on_host
from .._interop.batch import (
    batch_major,
    length_array,
    score_array,
    score_operand,
    warn_if_probabilities,
)
from .._interop.exclusive import Exclusive
from .._interop.gpu import GpuArray
from .._interop.record import Record
from .._interop.shapes import Batch, OneItem, UnknownRank
from .._pickles import Public
from .fallback import scores_to_search
from .status import Status

MAX_BEAM_WIDTH = 65536
NEARLY_ZERO = math.ulp(1.0) ** 2
"""It takes the place of a threshold of 0, which to C means none."""
_PLENTY_LABELS = 2**27
_CPU = np.empty(0)


@dataclass(eq=False)
class Hypothesis(Record):
    """A labelling that a search found."""

    labels: Array
    """[n]: its classes, without blanks, int32."""
    score: float
    """The natural log of its probability, as far as the search summed it."""
    spans: Array | None
    """[n,2]: each label's first frame, and the frame after its last. None without timestamps."""
    confidences: Array | None
    """Each label's mean probability over its span. None without timestamps."""


class _Output:
    """Padded arrays for C to fill. On the CPU, pages past the real lengths are never touched."""

    def __init__(
        self, items: int, paths: int, room: int, timed: bool, beside: Operand = _CPU
    ) -> None:
        self.labels = empty_beside(beside, (items, paths, room), np.int32)
        self.lengths = empty_beside(beside, (items, paths), np.int32)
        self.scores = empty_beside(beside, (items, paths), np.float64)
        self.spans = empty_beside(beside, (items, paths, room, 2), np.int64) if timed else None
        self.confidences = empty_beside(beside, (items, paths, room), np.float64) if timed else None
        self.status = empty_beside(beside, items, np.int32)

    def arrays(self) -> tuple[Described | None, ...]:
        return tuple([None if array is None else describe(array) for array in vars(self).values()])

    def hypotheses(self) -> list[list[Hypothesis]]:
        def cut(array: Array | None, place: tuple[int, int, slice]) -> Any:
            return None if array is None else array[place].copy()

        lengths, scores = on_host(self.lengths), on_host(self.scores)
        padded: Any = self.labels, self.spans, self.confidences
        if isinstance(self.labels, GpuArray):
            used = np.s_[:, :, : lengths.max(initial=0)]
            padded = [None if array is None else on_host(array[used]) for array in padded]
        labels, spans, confidences = padded
        found: list[list[Hypothesis]] = []
        for item, row in enumerate(zip(lengths.tolist(), scores.tolist(), strict=True)):
            found.append([])
            for path, (length, score) in enumerate(zip(*row, strict=True)):
                if length >= 0:
                    at = item, path, slice(length)
                    parts = cut(spans, at), cut(confidences, at)
                    found[-1].append(Hypothesis(cut(labels, at), score, *parts))
        return found


def search_options(
    *,
    blank: int = 0,
    kind: Kind = "logits",
    merge_repeats: bool = True,
    beam_width: int = 1,
    beam_threshold: float = math.inf,
    timestamps: bool = False,
) -> "_core.Fields":
    """Check the arguments of a search, and return its `ctck_search_options`."""
    width = at_least_one(beam_width, "beam_width")
    if width > MAX_BEAM_WIDTH:  # C checks it too, but the output would be allocated first.
        raise ValueError(f"beam_width is {width}, past the limit of {MAX_BEAM_WIDTH}")
    return {
        "blank": integer(blank, "blank"),
        "kind": kind_code(kind),
        "keep_repeats": not merge_repeats,
        "beam_width": width,
        "beam_threshold": real(beam_threshold, "beam_threshold") or NEARLY_ZERO,
        "timestamps": bool(timestamps),
    }


def _path_count(top_paths: int, width: int) -> int:
    if not 1 <= (count := integer(top_paths, "top_paths")) <= width:
        raise ValueError(f"top_paths is {count}, and must be from 1 to the beam_width of {width}")
    return count


def _raise_for_item(scores: GpuArray, lengths: Described | None, status: Array, kind: int) -> None:
    """A GPU only marks a bad item. The CPU searches that one again, and names the cause."""
    if Status.BAD_NUMBER not in status:
        return
    item = status.tolist().index(Status.BAD_NUMBER)
    frames = np.zeros(len(scores), np.int64)
    frames[item] = scores.shape[1] if lengths is None else lengths[0][item]
    copies = np.broadcast_to(on_host(scores[item]), scores.shape)
    arrays = describe(copies), describe(frames), *_Output(len(scores), 1, 0, False).arrays()
    _core.search(arrays, {"kind": kind}, True, 1)
    raise RuntimeError("scores changed during the search")


def _search(
    values: Operand,
    input_lengths: Any,
    time_major: bool,
    options: "_core.Fields",
    top_paths: int | None,
    threads: int | None,
) -> list[list[Hypothesis]]:
    """Run a beam search, or without `top_paths` a greedy one."""
    values = scores_to_search(values, time_major, options["beam_width"])
    by_item = batch_major(values, time_major)
    lengths = length_array(input_lengths, "input_lengths")  # On the host: a search waits anyway.
    items, frames, _ = by_item[0].shape
    paths, workers = top_paths or 1, count_or_default(threads, "threads")

    # A label a frame is always room enough. If that is vast, a first search finds what is needed.
    room = min(frames, _PLENTY_LABELS // max(items * paths, 1))
    while True:
        output = _Output(items, paths, room, options["timestamps"], values)
        _core.search((by_item, lengths, *output.arrays()), options, top_paths is None, workers)
        if room == frames or (longest := int(on_host(output.lengths).max())) <= room:
            break
        room = longest
    found = output.hypotheses()
    if isinstance(values, GpuArray) and not all(found):
        _raise_for_item(by_item[0], lengths, on_host(output.status), options["kind"])
    if options["kind"] == kind_code("logits"):
        warn_if_probabilities(by_item[0], lengths, stacklevel=3)
    return found


class _GreedyOptions(TypedDict, total=False):
    blank: int
    kind: Kind
    time_major: bool
    merge_repeats: bool
    threads: int | None


class _BeamOptions(_GreedyOptions, total=False):
    beam_width: int
    top_paths: int
    beam_threshold: float
    timestamps: bool


@overload
def greedy(
    scores: UnknownRank, input_lengths: Any = None, **options: Unpack[_GreedyOptions]
) -> Hypothesis | list[Hypothesis]: ...
@overload
def greedy(
    scores: OneItem, input_lengths: Any = None, **options: Unpack[_GreedyOptions]
) -> Hypothesis: ...
@overload
def greedy(
    scores: Batch, input_lengths: Any = None, **options: Unpack[_GreedyOptions]
) -> list[Hypothesis]: ...
@overload
def greedy(
    scores: object, input_lengths: Any = None, **options: Unpack[_GreedyOptions]
) -> Hypothesis | list[Hypothesis]: ...
def greedy(
    scores: Any,
    input_lengths: Any = None,
    *,
    blank: int = 0,
    kind: Kind = "logits",
    time_major: bool = False,
    merge_repeats: bool = True,
    threads: int | None = None,
) -> Hypothesis | list[Hypothesis]:
    """Take each frame's best class, the lowest on a tie, and drop repeats and blanks.

    Args:
        scores: [B,T,C], or [T,B,C] with `time_major`, or one item [T,C]; any floating type.
        input_lengths: [B]: the frames of each item. Those past it are never read.
        blank: The blank's class. Negative counts from the end.
        kind: "logits", "log_probs" or "probs". It changes scores and confidences, not labels.
        time_major: Whether the first axis of `scores` is time.
        merge_repeats: False for models in which every frame that is not blank emits a label.
        threads: The most threads to use. The default is that of `info()`.

    Returns:
        A list with a `Hypothesis` for each item, or for [T,C] scores that one `Hypothesis`. It has
        spans and confidences, and its score is that of the one best path.

    Raises:
        ValueError, TypeError: For a bad argument, or a bad number in a valid frame.

    Example:
        >>> greedy([[0.0, 9, 0], [0, 9, 0], [9, 0, 0], [0, 0, 9]]).labels.tolist()
        [1, 2]
    """
    values = score_operand(scores)
    options = search_options(blank=blank, kind=kind, merge_repeats=merge_repeats, timestamps=True)
    found = _search(values, input_lengths, time_major, options, None, threads)
    return found[0][0] if values.ndim == 2 else [best for (best,) in found]


@overload
def beam_search(
    scores: UnknownRank, input_lengths: Any = None, **options: Unpack[_BeamOptions]
) -> list[Hypothesis] | list[list[Hypothesis]]: ...
@overload
def beam_search(
    scores: OneItem, input_lengths: Any = None, **options: Unpack[_BeamOptions]
) -> list[Hypothesis]: ...
@overload
def beam_search(
    scores: Batch, input_lengths: Any = None, **options: Unpack[_BeamOptions]
) -> list[list[Hypothesis]]: ...
@overload
def beam_search(
    scores: object, input_lengths: Any = None, **options: Unpack[_BeamOptions]
) -> list[Hypothesis] | list[list[Hypothesis]]: ...
def beam_search(
    scores: Any,
    input_lengths: Any = None,
    *,
    beam_width: int = 10,
    top_paths: int = 1,
    beam_threshold: float = math.inf,
    timestamps: bool = False,
    blank: int = 0,
    kind: Kind = "logits",
    time_major: bool = False,
    merge_repeats: bool = True,
    threads: int | None = None,
) -> list[Hypothesis] | list[list[Hypothesis]]:
    """Find the most probable labellings by an exact prefix beam search.

    Args:
        scores: [B,T,C], or [T,B,C] with `time_major`, or one item [T,C]; any floating type.
        input_lengths: [B]: the frames of each item. Those past it are never read.
        beam_width: The prefixes that are kept after each frame, up to 65,536. Past a GPU's
            limit of 256, the search runs on the CPU.
        top_paths: The most hypotheses to return, up to `beam_width`.
        beam_threshold: Also drop what is more than this many nats behind the frame's best.
        timestamps: Fill spans and confidences, from each hypothesis's best single path.
        blank, kind, time_major, threads: As in `ctc_loss`.
        merge_repeats: False for models in which every frame that is not blank emits a label.

    Returns:
        For each item a list of `Hypothesis`, best first; for [T,C] scores that one list. A
        hypothesis of zero probability is never returned, so a list may be short or empty.

    Raises:
        ValueError, TypeError: For a bad argument, or a bad number in a valid frame.
        MemoryError: If the beam cannot be allocated.

    Example:
        The best path is two blanks, but the paths that give label 1 add up to more.

        >>> found = beam_search([[0.6, 0.4], [0.6, 0.4]], kind="probs", top_paths=2)
        >>> [(it.labels.tolist(), round(math.exp(it.score), 2)) for it in found]
        [([1], 0.64), ([], 0.36)]
    """
    values = score_operand(scores)
    options = search_options(
        blank=blank,
        kind=kind,
        merge_repeats=merge_repeats,
        beam_width=beam_width,
        beam_threshold=beam_threshold,
        timestamps=timestamps,
    )
    paths = _path_count(top_paths, options["beam_width"])
    found = _search(values, input_lengths, time_major, options, paths, threads)
    return found[0] if values.ndim == 2 else found


class BeamStream(Public):
    """A beam search that takes its frames in pieces, with the same bits however they are cut.

    Memory follows the labels of the live hypotheses, not the frames. A stream is for one thread at
    a time, and cannot be pickled.

    Args:
        classes: C, the scores of each frame.
        beam_width, beam_threshold, timestamps, blank, kind, merge_repeats: As in `beam_search`.

    Raises:
        ValueError, TypeError: For a bad argument.
        MemoryError: If the beam cannot be allocated.

    Example:
        >>> stream = BeamStream(3)
        >>> stream.push([[0.0, 9, 0], [0, 9, 0]])
        >>> stream.push([[0.0, 9, 0], [0, 0, 9]])
        >>> stream.finish()[0].labels.tolist()
        [1, 2]
    """

    def __init__(
        self,
        classes: int,
        *,
        beam_width: int = 10,
        beam_threshold: float = math.inf,
        timestamps: bool = False,
        blank: int = 0,
        kind: Kind = "logits",
        merge_repeats: bool = True,
    ) -> None:
        options = search_options(
            blank=blank,
            kind=kind,
            merge_repeats=merge_repeats,
            beam_width=beam_width,
            beam_threshold=beam_threshold,
            timestamps=timestamps,
        )
        self._open(options, integer(classes, "classes"))

    def _open(self, options: "_core.Fields", classes: int) -> None:
        self._stream = _core.stream_create(options, classes)
        self._width, self._timed = options["beam_width"], options["timestamps"]
        self._may_warn = options["kind"] == kind_code("logits")
        self._alone = Exclusive()

    def push(self, frames: Any) -> None:
        """Take more frames.

        Args:
            frames: [T,C]; any floating type. T may be 0.

        Raises:
            ValueError, TypeError: For a bad shape, type or number. Nothing then changes.
        """
        values = as_array(frames, "frames")
        if values.ndim != 2:
            raise ValueError(f"frames has {values.ndim} axes, and must be [T,C]")
        values = score_array(values, "frames")
        if self._may_warn and warn_if_probabilities(values[None], None, stacklevel=2):
            self._may_warn = False
        with self._alone():
            _core.stream_push(self._stream, (describe(values),))

    def best(self, top_paths: int = 1) -> list[Hypothesis]:
        """Return the best hypotheses so far.

        Args:
            top_paths: The most hypotheses to return, up to `beam_width`.

        Returns:
            A list of `Hypothesis`, best first.

        Raises:
            ValueError, TypeError: For a bad `top_paths`.
        """
        return self._read(top_paths, finish=False)

    def finish(self, top_paths: int = 1) -> list[Hypothesis]:
        """Return the best hypotheses, and start the next utterance. Frame numbers keep counting.

        Args:
            top_paths: The most hypotheses to return, up to `beam_width`.

        Returns:
            A list of `Hypothesis`, best first.

        Raises:
            ValueError, TypeError: For a bad `top_paths`.
        """
        return self._read(top_paths, finish=True)

    @property
    def stable(self) -> int:
        """The number of leading labels that can no longer change."""
        with self._alone():
            return _core.stream_progress(self._stream)["stable"]

    def _read(self, top_paths: int, finish: bool) -> list[Hypothesis]:
        paths = _path_count(top_paths, self._width)
        with self._alone():
            output = _Output(1, paths, _core.stream_progress(self._stream)["longest"], self._timed)
            _core.stream_best(self._stream, output.arrays(), finish)
        return output.hypotheses()[0]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a BeamStream cannot be pickled or copied")
