"""A picture of an alignment: the probabilities, with the path and the words."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from .._interop.arguments import Kind
from .._interop.arrays import Array
from .._ops.align import WILDCARD
from .._text.files import FilePath, write_whole
from .._text.transcript import Transcript
from .._text.vocabulary import Vocabulary

STRIP_FRAMES = 300
MAX_STRIPS = 12
MAX_ROWS = 64

_PATH_COLOUR, _WORD_COLOUR, _BAND_COLOUR = "#d9480f", "#212529", "#fdf3dc"
_SHADES = LinearSegmentedColormap.from_list("probability", ["#2b8be000", "#2b8be0ff"])
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "axes.formatter.use_mathtext": False,
}


def image_format(path: FilePath) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "svg", "pdf"):
        raise ValueError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return suffix


def _probabilities(scores: Array, kind: Kind) -> Array:
    x: Array = scores.astype(np.float64)
    if kind == "logits":
        x -= np.logaddexp.reduce(x, axis=1, keepdims=True)
    return x if kind == "probs" else np.exp(np.minimum(x, 0))


def _path(scores: Array, transcript: Transcript, blank: int) -> Array:
    path = np.full(len(scores), blank)
    for gap in transcript.gaps:
        path[gap.start : gap.end] = scores[gap.start : gap.end].argmax(axis=1)
    for label, (start, end) in zip(transcript.labels, transcript.spans, strict=True):
        path[start:end] = scores[start:end].argmax(axis=1) if label == WILDCARD else label
    return path


def _rows(probabilities: Array, path: Array, first: list[int]) -> list[int]:
    """These classes, the path's in the order that it meets them, and the likeliest others."""
    peaks = probabilities.max(axis=0)
    rivals = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks > 0.1)]
    return list(dict.fromkeys([*first, *path.tolist(), *rivals.tolist()]))[:MAX_ROWS]


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _name(vocabulary: Vocabulary, label: int) -> str:
    token = vocabulary.tokens[label]
    return "blank" if label == vocabulary.blank else "space" if token == " " else _visible(token)


def _draw_path(axes: Axes, path: Array, rows: list[int], edges: Array, gaps: int) -> None:
    """A dot on each frame, and a line through the labels. The first `gaps` rows are not text."""
    times = (edges[:-1] + edges[1:]) / 2
    places = np.array([rows.index(label) if label in rows else np.nan for label in path])
    axes.plot(times, places, "o", color=_PATH_COLOUR, markersize=2, markeredgewidth=0)
    letters = np.where(places < gaps, np.nan, places)[places != 0]
    axes.plot(times[places != 0], letters, color=_PATH_COLOUR, linewidth=0.5, alpha=0.6)


def _draw_words(axes: Axes, transcript: Transcript, frames: range, frame_seconds: float) -> None:
    """A word that would touch the one before it goes on a second line."""
    reached = -np.inf
    for word in (word for word in transcript.words if word.spoken):
        if word.start < frames.stop and word.end > frames.start:
            band = word.start * frame_seconds, word.end * frame_seconds
            axes.axvspan(*band, color=_BAND_COLOUR, linewidth=0, zorder=-1)
        middle = (word.start + word.end) / 2
        if frames.start <= middle < frames.stop:
            label = axes.annotate(
                _visible(word.text),
                (middle * frame_seconds, 1),
                (0, 4),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
                ha="center",
                color=_WORD_COLOUR,
                annotation_clip=False,
                in_layout=False,
            )
            box = label.get_window_extent()
            if box.x0 < reached + axes.figure.dpi / 25:
                label.set_position((0, 15))
            else:
                reached = box.x1


def _figure(
    scores: Array, transcript: Transcript, vocabulary: Vocabulary, kind: Kind, frame_seconds: float
) -> Figure:
    shown = scores[: MAX_STRIPS * STRIP_FRAMES]
    path = _path(shown, transcript, vocabulary.blank)
    count = -(-len(shown) // STRIP_FRAMES)
    width = -(-len(shown) // count)
    delimiter = vocabulary._delimiter_among(scores.shape[1])
    gaps = [label for label in (vocabulary.blank, delimiter) if label is not None]
    strips = []
    for first in range(0, len(shown), width):
        probabilities = _probabilities(shown[first : first + width], kind)
        rows = _rows(probabilities, path[first : first + width], gaps)
        strips.append((range(first, first + len(probabilities)), rows, probabilities[:, rows].T))

    heights = [0.12 * max(len(rows), 8) for _, rows, _ in strips]
    figure = Figure((10, sum(heights) + 0.6 * count + 0.3), dpi=130, layout="constrained")
    panels = figure.subplots(count, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (frames, rows, values) in zip(panels, strips, strict=True):
        edges = np.arange(frames.start, frames.stop + 1) * frame_seconds
        extent = edges[0], edges[-1], len(rows) - 0.5, -0.5
        image = axes.imshow(
            values, _SHADES, aspect="auto", interpolation="nearest", vmin=0, vmax=1, extent=extent
        )
        _draw_path(axes, path[frames.start : frames.stop], rows, edges, len(gaps))
        axes.set_xlim(edges[0], (frames.start + width) * frame_seconds)
        axes.set_yticks(range(len(rows)), [_name(vocabulary, row) for row in rows], fontsize=7)
        axes.tick_params("y", length=0)
        axes.set_title(" ", pad=14)  # Room for the words.
    part = f", the first {len(shown)} frames of {len(scores)}" if len(shown) < len(scores) else ""
    panels[-1].set_xlabel(f"seconds{part}")
    figure.colorbar(image, ax=panels[0], label="probability", pad=0.01)
    figure.draw_without_rendering()  # Words are placed by their width on the final axes.
    figure.set_layout_engine("none")
    for axes, (frames, _, _) in zip(panels, strips, strict=True):
        _draw_words(axes, transcript, frames, frame_seconds)
    return figure


def save_plot(
    path: FilePath,
    scores: Array,
    transcript: Transcript,
    vocabulary: Vocabulary,
    kind: Kind,
    frame_seconds: float,
) -> None:
    """Draw [T,C] scores and their transcript. Text is never read as mathematics."""
    if not len(scores):
        raise ValueError("there are no frames to plot")
    content = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _figure(scores, transcript, vocabulary, kind, frame_seconds)
        figure.savefig(content, format=image_format(path), bbox_inches="tight")
    write_whole(path, content.getvalue())
    if any("missing from" in str(warning.message) for warning in caught):
        warnings.warn(
            "the plot's font lacks some characters: save it as .svg, "
            "or set font.family in your matplotlibrc",
            stacklevel=2,
        )
    if len(scores) > MAX_STRIPS * STRIP_FRAMES:
        warnings.warn(f"the plot shows the first {MAX_STRIPS * STRIP_FRAMES} frames", stacklevel=2)
