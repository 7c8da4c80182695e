"""torchaudio's forced alignment and CTC decoder. It needs PyTorch, and not torchaudio.

Import from here in place of `torchaudio.functional` and `torchaudio.models.decoder`.
"""

from typing import TYPE_CHECKING, NoReturn

from ._align import TokenSpan, forced_align, merge_tokens
from ._decoder import CTCDecoder, CTCHypothesis, ctc_decoder

__all__ = [
    "CTCDecoder",
    "CTCHypothesis",
    "TokenSpan",
    "ctc_decoder",
    "forced_align",
    "merge_tokens",
]

_NOT_OFFERED = {
    "CTCDecoderLM": "give ctc_decoder the path of an ARPA file or a KenLM binary",
    "CTCDecoderLMState": "give ctc_decoder the path of an ARPA file or a KenLM binary",
    "cuda_ctc_decoder": "ctckit.beam_search takes CUDA tensors",
    "download_pretrained_files": "ctc_decoder opens the files that torchaudio's downloads",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> NoReturn:
        if name in _NOT_OFFERED:
            raise ImportError(f"{__name__} does not offer {name}: {_NOT_OFFERED[name]}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
