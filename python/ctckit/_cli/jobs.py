"""What `decode` and `align` do with items, whether files or a manifest's lines name them.

Each is made from all the options that are not about naming items, so a new option serves both.
"""

from collections.abc import Iterator
from inspect import signature
from typing import Any

from .. import _core
from .._interop.arguments import Kind, at_least_one, count_or_default
from .._text.align_text import align_text
from .._text.decoder import Decoder
from .._text.formats import Format, format_transcript
from .._text.pretrained_lm import with_folders_lm
from .._text.transcript import Transcript
from .._text.word_files import read_hotwords
from .errors import naming
from .source import Item, Source

SUBTITLE_OPTIONS = ("cues", "max_columns", "max_lines", "max_seconds", "min_seconds", "word_times")


class Job:
    """Turns items into their output. A subclass takes the options that this class leaves."""

    needs_text = False

    def __init__(self, options: dict[str, Any]) -> None:
        self.source = Source(options, wants_lm=not self.needs_text)
        self._format: Format = options.pop("format")
        self._subtitles = {name: options.pop(name) for name in SUBTITLE_OPTIONS if name in options}

    def __call__(self, items: list[Item]) -> Iterator[str]:
        raise NotImplementedError

    def _written(self, item: Item, found: Transcript) -> str:
        return format_transcript(
            found,
            self._format,
            frame_seconds=self.source.frame_seconds,
            name=item.name,
            frames=len(item.scores),
            **self._subtitles,
        )


def _with_hotwords_of(file: str, options: dict[str, Any]) -> dict[str, float]:
    usual = options.get("hotword_weight", signature(Decoder).parameters["hotword_weight"].default)
    phrases = dict.fromkeys(options.get("hotwords", [])) | read_hotwords(file)
    return {it: usual if own is None else own for it, own in phrases.items()}


def decoder_for(source: Source, options: dict[str, Any]) -> Decoder:
    """Make the decoder of the options that a command has left."""
    if (file := options.pop("hotwords_file", None)) is not None:
        options["hotwords"] = _with_hotwords_of(file, options)
    return Decoder(source.vocabulary, **with_folders_lm(source.folder, options))


class Decoding(Job):
    def __init__(self, **options: Any) -> None:
        self._top_paths = at_least_one(options.pop("top_paths", 1), "top_paths")
        if self._top_paths != 1 and options["format"] not in ("text", "json"):
            raise ValueError("--top-paths needs the format text or json")
        super().__init__(options)
        threads = count_or_default(options.pop("threads", None), "threads")
        self.threads: int = threads or _core.info()["threads"]
        self._decoder = decoder_for(self.source, options)

    def _each(self, items: list[Item]) -> list[str]:
        scores, decode = [item.scores for item in items], self._decoder.decode_batch
        if self._top_paths == 1:
            lists = [[found] for found in decode(scores, threads=self.threads)]
        else:
            beams = decode(scores, top_paths=self._top_paths, threads=self.threads)
            # An item without a hypothesis gets the empty transcript, as it does with one path.
            lists = [own or decode([it]) for it, own in zip(scores, beams, strict=True)]
        return [self._written(it, one) for it, own in zip(items, lists, strict=True) for one in own]

    def __call__(self, items: list[Item]) -> Iterator[str]:
        """If a group is refused, its items go one by one, up to the one at fault."""
        try:
            together = self._each(items)
        except (ValueError, TypeError):
            for item in items:
                with naming(item.origin):
                    alone = self._each([item])
                yield from alone
        else:
            yield from together


class Aligning(Job):
    needs_text = True

    def __init__(self, plot: str | None = None, **options: Any) -> None:
        if plot is not None:
            try:
                from .plot import image_format
            except ModuleNotFoundError:
                raise ValueError("--plot needs matplotlib: pip install 'ctckit[plot]'") from None
            image_format(plot)
        super().__init__(options)
        count_or_default(options.get("threads"), "threads")
        self._plot, self._arguments = plot, options

    def __call__(self, items: list[Item]) -> Iterator[str]:
        vocabulary, seconds = self.source.vocabulary, self.source.frame_seconds
        for item in items:
            with naming(item.origin):
                found = align_text(item.scores, item.text, vocabulary, **self._arguments)
            if self._plot is not None:
                from .plot import save_plot

                kind: Kind = self._arguments.get("kind", "logits")
                save_plot(self._plot, item.scores, found, vocabulary, kind, seconds)
            yield self._written(item, found)
