"""Dividing a transcript into cues, and each cue into lines.

Both are the cheapest division of a run of pieces, found by dynamic programming as for the lines of
a paragraph. A part costs what the break after it does, and the square of the room that it leaves
empty, which favours few parts of like length. The limits bound how far back a part may start, so
the time is in proportion to the text.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from ..._interop.arguments import at_least_one, real
from ..scripts import columns
from ..transcript import Transcript
from .breaks import LONG_PAUSE_SECONDS, NEEDED, break_costs
from .pieces import Piece, smallest_pieces

Cues = Literal["sentences", "lines", "words"]

# Costs, on the scale of those of the breaks.
_EMPTY = 8.0  # Of a part that leaves all its room empty.
_FLASH = 12.0  # Of a cue that is shown for no time. It falls to 0 at _READABLE_SECONDS.
_BAD_BREAK = 30.0  # Worse than a line or a cue more.
_FEWEST_LINES = 1e9  # Of each line, where their number is limited.
_READABLE_SECONDS = 1.0


@dataclass
class Layout:
    """The arguments of `format_transcript` that shape cues. Making one checks them."""

    cues: Cues
    max_columns: int
    max_lines: int
    max_seconds: float
    min_seconds: float

    def __post_init__(self) -> None:
        if self.cues not in get_args(Cues):
            raise ValueError(f"cues is {self.cues!r}, and must be sentences, lines or words")
        self.max_columns = at_least_one(self.max_columns, "max_columns")
        self.max_lines = at_least_one(self.max_lines, "max_lines")
        self.max_seconds = real(self.max_seconds, "max_seconds")
        self.min_seconds = real(self.min_seconds, "min_seconds")
        if not self.max_seconds > 0:
            raise ValueError(f"max_seconds is {self.max_seconds}, and must be above 0")
        if not 0 <= self.min_seconds <= min(self.max_seconds, 1e9):
            raise ValueError(
                f"min_seconds is {self.min_seconds}, and must be from 0 to "
                + (f"max_seconds, {self.max_seconds}" if self.max_seconds <= 1e9 else "1e9")
            )


class Cue(NamedTuple):
    start: float
    end: float
    """In seconds."""
    lines: list[list[Piece]]


def _cheapest(run: range, earliest: list[int], cost: Callable[[int, int], float]) -> list[range]:
    """Divide a run into parts, of which one that ends before j starts at `earliest[j]` or later."""
    first = run.start
    totals, starts = [0.0], [first]
    for end in range(first + 1, run.stop + 1):
        choices = range(max(earliest[end], first), end)
        total, start = min((totals[i - first] + cost(i, end), -i) for i in choices)
        totals.append(total)
        starts.append(-start)
    parts, end = [], run.stop
    while end > first:
        parts.append(range(starts[end - first], end))
        end = parts[-1].start
    return parts[::-1]


class _Divider:
    """A part is the pieces from i to before j. One piece is always allowed, whatever its size."""

    def __init__(self, pieces: list[Piece], layout: Layout, frame_seconds: float) -> None:
        self.layout = layout
        costs = break_costs(pieces, frame_seconds)
        self.needed = [i for i, cost in enumerate(costs) if cost == NEEDED]
        self.costs = [max(cost, 0.0) for cost in costs]
        self.starts = [piece.start * frame_seconds for piece in pieces]
        self.ends = [0.0, *(piece.end * frame_seconds for piece in pieces)]
        self.right = [0, *itertools.accumulate(columns(p.space + p.text) for p in pieces)]
        self.left = [at + len(piece.space) for at, piece in zip(self.right, pieces, strict=False)]
        # The earliest i of a line, for each j, and the latest j for each i.
        self.line_start = [
            min(bisect.bisect_left(self.left, right - layout.max_columns), max(j - 1, 0))
            for j, right in enumerate(self.right)
        ]
        self.line_end = [bisect.bisect(self.line_start, i) - 1 for i in range(len(pieces))]
        self.cue_start = [self._cue_start(j) for j in range(len(pieces) + 1)]

    def _cue_start(self, j: int) -> int:
        in_time = bisect.bisect_left(self.starts, self.ends[j] - self.layout.max_seconds - 1e-9)
        sentence = self.needed[max(bisect.bisect_left(self.needed, j) - 1, 0)]
        bound, i = min(max(in_time, sentence), max(j - 1, 0)), j
        for _ in range(self.layout.max_lines):
            i = self.line_start[i]
            if i <= bound:
                return bound
        return i

    def _line_cost(self, i: int, j: int) -> float:
        empty = 1 - min((self.right[j] - self.left[i]) / self.layout.max_columns, 1)
        each = _BAD_BREAK if self.layout.cues == "lines" else _FEWEST_LINES
        return self.costs[j] + _EMPTY * empty * empty + each

    def _cue_cost(self, i: int, j: int) -> float:
        layout, seconds = self.layout, self.ends[j] - self.starts[i]
        filled = (self.right[j] - self.left[i]) / (layout.max_columns * layout.max_lines)
        empty = 1 - min(max(filled, seconds / layout.max_seconds), 1)
        cost = self.costs[j] + _EMPTY * empty * empty
        if seconds < _READABLE_SECONDS:
            cost += _FLASH * (1 - seconds / _READABLE_SECONDS)
        return cost + self._inner_break(i, j) / 2  # The eye crosses that one more easily.

    def _inner_break(self, i: int, j: int) -> float:
        """The cost of the best break, if the cue takes two lines."""
        if i < self.line_start[j] <= self.line_end[i]:
            return min(self.costs[self.line_start[j] : self.line_end[i] + 1])
        return 0.0

    def cues(self, run: range) -> list[range]:
        fits = self.cue_start[run.stop] <= run.start
        if fits and self._inner_break(run.start, run.stop) < _BAD_BREAK:
            return [run]
        return _cheapest(run, self.cue_start, self._cue_cost)

    def lines(self, cue: range) -> list[range]:
        if self.line_start[cue.stop] <= cue.start:
            return [cue]
        return _cheapest(cue, self.line_start, self._line_cost)


def _runs(starts: list[int]) -> Iterator[range]:
    return itertools.starmap(range, itertools.pairwise(starts))


def make_cues(
    transcript: Transcript, layout: Layout, frame_seconds: float, frames: int
) -> list[Cue]:
    """`frames` is the recording's length, or 0."""
    pieces = smallest_pieces(transcript, LONG_PAUSE_SECONDS / frame_seconds, layout.cues == "lines")
    if not pieces:
        return []
    divider, count = _Divider(pieces, layout, frame_seconds), len(pieces)
    if layout.cues == "lines":
        starts = [i for i in range(1, count) if pieces[i].line != pieces[i - 1].line]
        parts = list(_runs([0, *starts, count]))
    else:
        starts = divider.needed
        if layout.cues == "words":
            starts = sorted({*starts, *(i for i in range(count) if pieces[i].starts_word)})
        parts = [part for run in _runs(starts) for part in divider.cues(run)]

    found = []
    limits = [*divider.starts, frames * frame_seconds if frames > 0 else math.inf]
    gaps = [*(gap.start * frame_seconds for gap in transcript.gaps), math.inf]
    for part in parts:
        start, end = divider.starts[part.start], divider.ends[part.stop]
        silence_end = min(limits[part.stop], gaps[bisect.bisect_left(gaps, end)])
        end = max(end, min(start + layout.min_seconds, silence_end))
        found.append(Cue(start, end, [pieces[it.start : it.stop] for it in divider.lines(part)]))
    return found
