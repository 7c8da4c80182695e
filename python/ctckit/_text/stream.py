"""Words from frames that come in pieces."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .. import _core
from .._interop.arguments import integer
from .._interop.arrays import Array, describe
from .._interop.batch import warn_if_probabilities
from .._interop.exclusive import Exclusive
from .._pickles import Public
from .transcript import Transcript, transcript_from

if TYPE_CHECKING:
    from .decoder import Decoder

_FRAMES_TO_JUDGE_THE_BLANK = 100
_NO_MAX_DELAY = -1


class DecoderStream(Public):
    """A decoder's search that takes frames in pieces, with one result however they are cut.

    It is for one thread at a time, and cannot be pickled. `Decoder.stream` has its arguments.
    """

    def __init__(self, decoder: "Decoder", max_delay: int | None = None) -> None:
        self._decoder = decoder
        self._max_delay = _NO_MAX_DELAY if max_delay is None else integer(max_delay, "max_delay")
        if max_delay is not None and self._max_delay < 0:
            raise ValueError(f"max_delay is {max_delay}, and must be at least 0, or None")
        self._handle = self._open(len(decoder.vocabulary))
        self._alone = Exclusive()
        self._started = False
        self._may_warn = decoder._arguments["kind"] == "logits"
        self._wins: Array | None = np.zeros(len(decoder.vocabulary), np.int64)

    def _open(self, classes: int) -> object:
        decoder = self._decoder
        return _core.decoder_stream_create(
            decoder._handle, decoder._options, classes, self._max_delay
        )

    def push(self, frames: Any) -> None:
        """Take more frames, [T,C].

        Raises:
            ValueError: As `Decoder.decode` does. Nothing changes then.
        """
        vocabulary = self._decoder._vocabulary
        item = vocabulary._one_item(frames, "frames")
        if self._may_warn and warn_if_probabilities(item[None], None, stacklevel=2):
            self._may_warn = False
        with self._alone():
            # Scores may omit the last classes, and the first frames tell whether they do.
            fewer = not self._started and item.shape[1] != len(vocabulary)
            handle = self._open(item.shape[1]) if fewer else self._handle
            _core.decoder_stream_push(handle, (describe(item),))
            self._handle, self._started = handle, True
        if (wins := self._wins) is not None:
            wins += vocabulary._count_wins(item)
            if wins.sum() >= _FRAMES_TO_JUDGE_THE_BLANK:
                self._judge_the_blank()

    def commit(self) -> Transcript:
        """Take out the words that have become final, which may be none.

        A word is final when every live hypothesis has it, ended, or when it is past `max_delay`.
        The language model's context and a begun hotword carry on. The scores of an utterance's
        commits and of its `finish` add up to those of the whole.
        """
        return self._read(_core.decoder_stream_commit)

    def best(self) -> Transcript:
        """Return the best words since the last commit, scored as if the utterance ended here."""
        return self._read(_core.decoder_stream_best)

    def finish(self) -> Transcript:
        """Return the utterance's last words, and start the next. Frame numbers keep counting."""
        self._judge_the_blank()
        return self._read(_core.decoder_stream_finish)

    def _read(self, read: Callable[[object], "_core.Timed"]) -> Transcript:
        with self._alone():
            return transcript_from(read(self._handle), self._decoder._vocabulary._tokens)

    def _judge_the_blank(self) -> None:
        if self._wins is not None and self._wins.any():
            wins, self._wins = self._wins, None
            self._decoder.vocabulary._warn_about_wins(wins, stacklevel=3)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a decoder's stream cannot be pickled or copied")
