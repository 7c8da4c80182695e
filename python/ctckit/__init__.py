"""Fast, exact operators for CTC models."""

from typing import Any

from . import _core
from ._loss import LossResult, Status, ctc_loss
from ._plan import LossPlan, plan_ctc_loss

__all__ = ["LossPlan", "LossResult", "Status", "ctc_loss", "info", "plan_ctc_loss"]
__version__: str = _core.VERSION


def info() -> dict[str, Any]:
    """Return the `version`, the instruction set (`isa`), the default `threads`, and `cuda`."""
    return _core.info()
