"""Fast, exact operators for CTC models."""

from typing import Any

from . import _core
from ._align import WILDCARD, Alignment, align
from ._loss import LossResult, ctc_loss
from ._plan import LossPlan, plan_ctc_loss
from ._search import BeamStream, Hypothesis, beam_search, greedy
from ._status import Status

__all__ = [
    "WILDCARD",
    "Alignment",
    "BeamStream",
    "Hypothesis",
    "LossPlan",
    "LossResult",
    "Status",
    "align",
    "beam_search",
    "ctc_loss",
    "greedy",
    "info",
    "plan_ctc_loss",
]
__version__: str = _core.VERSION


def info() -> dict[str, Any]:
    """Return the `version`, the instruction set (`isa`), the default `threads`, and `cuda`."""
    return _core.info()
