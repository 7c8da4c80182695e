"""Fast, exact operators for CTC models."""

from typing import Any

from . import _core, _pickles
from . import audio as audio
from ._ops.align import WILDCARD, Alignment, align
from ._ops.classify import (
    ClassificationResult,
    accuracy,
    argmax,
    argmin,
    cross_entropy,
    max_and_argmax,
    min_and_argmin,
    sum_squared_loss,
    topk,
)
from ._ops.loss import LossResult, ctc_loss
from ._ops.plan import LossPlan, plan_ctc_loss
from ._ops.prefix import PrefixScorer, PrefixState
from ._ops.search import BeamStream, Hypothesis, beam_search, greedy
from ._ops.status import Status
from ._text.align_text import align_text
from ._text.decoder import Decoder
from ._text.error_rate import ErrorRate, error_rate
from ._text.find import Match, find
from ._text.formats import format_transcript
from ._text.ngram import NgramModel
from ._text.stream import DecoderStream
from ._text.transcript import Gap, Line, Transcript, Word
from ._text.tuning import TuneResult, tune
from ._text.vocabulary import Vocabulary

__all__ = [
    "WILDCARD",
    "Alignment",
    "BeamStream",
    "ClassificationResult",
    "Decoder",
    "DecoderStream",
    "ErrorRate",
    "Gap",
    "Hypothesis",
    "Line",
    "LossPlan",
    "LossResult",
    "Match",
    "NgramModel",
    "PrefixScorer",
    "PrefixState",
    "Status",
    "Transcript",
    "TuneResult",
    "Vocabulary",
    "Word",
    "accuracy",
    "align",
    "align_text",
    "argmax",
    "argmin",
    "beam_search",
    "cross_entropy",
    "ctc_loss",
    "error_rate",
    "find",
    "format_transcript",
    "greedy",
    "info",
    "max_and_argmax",
    "min_and_argmin",
    "plan_ctc_loss",
    "sum_squared_loss",
    "topk",
    "tune",
]
__version__: str = _core.VERSION


def info() -> dict[str, Any]:
    """Return the `version`, the instruction set (`isa`), the default `threads`, and `cuda`."""
    about = _core.info()
    return about | {"cuda": bool(about["cuda"])}


_pickles.publish()
