"""What each command does. It takes its options by name, and yields its output."""

import json
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import _core
from .._interop.arguments import count_or_default
from .._ops.plan import plan_ctc_loss
from .._text import tuning
from .._text.align_text import text_loss
from .._text.error_rate import Unit
from .._text.files import read_lines
from .._text.find import find as find_matches
from .._text.formats.tables import match_json, match_rows
from .._text.word_files import read_hotwords
from .errors import cause, naming
from .jobs import Aligning, Decoding, decoder_for
from .manifest import count_entries, read_manifest
from .source import Item, Source

_ITEMS_PER_THREAD = 8


def _text(file: str) -> str:
    text = "\n".join(read_lines(file))
    if not text.strip():
        warnings.warn(f"{file} holds no text", stacklevel=2)
    return text


def _groups(source: Source, files: Sequence[str], size: int) -> Iterator[list[Item]]:
    group: list[Item] = []
    quiet = len(files) == 1 or None
    for file in tqdm(files, unit="file", disable=quiet, leave=False, delay=0.5):
        try:
            group += source.items(file)
        except (OSError, ValueError):
            yield group  # The files before the bad one still get their lines.
            raise
        while len(group) >= size:
            yield group[:size]
            del group[:size]
    yield group


def decode(files: list[str], **options: Any) -> Iterator[str]:
    """Turn recordings or scores into text."""
    why = f"--format {options['format']}"
    holds_one = options["format"] in ("srt", "vtt", "textgrid")
    if holds_one and len(files) > 1:
        raise ValueError(f"{why} takes one recording, and there are {len(files)} files")
    job = Decoding(**options)
    if holds_one:
        yield from job([job.source.only_item(files[0], why)])
        return
    # Beside a model the search takes little time, so no recording waits for the next.
    size = 1 if job.source.model else min(job.threads * _ITEMS_PER_THREAD, 128)
    for group in _groups(job.source, files, size):
        yield from job(group)


def align(file: str, text_file: str, **options: Any) -> Iterator[str]:
    """Find the times of a text's words."""
    text, job = _text(text_file), Aligning(**options)
    yield from job([job.source.only_item(file, "align")._replace(text=text)])


def find(files: list[str], format: str, **options: Any) -> Iterator[str]:
    """Find where words and phrases are said."""
    phrases = options.pop("phrases", [])
    if (file := options.pop("phrases_file", None)) is not None:
        phrases += read_hotwords(file)
    if not phrases:
        raise ValueError(f"{file} holds no phrase")
    source, write = Source(options), match_json if format == "json" else match_rows
    # A bad phrase or option is refused before a model hears anything.
    find_matches(np.zeros((0, len(source.vocabulary))), phrases, source.vocabulary, **options)
    for item in chain.from_iterable(_groups(source, files, 1)):
        with naming(item.origin):
            matches = find_matches(item.scores, phrases, source.vocabulary, **options)
        yield "".join(f"{line}\n" for line in write(matches, source.frame_seconds, item.name))


def loss(file: str, text_file: str, **options: Any) -> Iterator[str]:
    """Compute a text's CTC loss."""
    text, source = _text(text_file), Source(options)
    item = source.only_item(file, "loss")
    with naming(item.origin):
        found = text_loss(item.scores, text, source.vocabulary, **options)
    yield f"{found:.6f}\n"


def tune(manifest: str, unit: Unit = "word", **options: Any) -> Iterator[str]:
    """Choose the weights for decode that make the fewest errors on a corpus."""
    total, source = count_entries(manifest), Source(options, wants_lm=True)
    threads = count_or_default(options.pop("threads", None), "threads") or None
    decoder = decoder_for(source, options)
    scores, texts, quick = [], [], decoder.replace(beam_width=1)
    for entry in tqdm(read_manifest(manifest), total=total, disable=None, leave=False, delay=0.5):
        try:
            texts.append(entry.text())
            scores.append(source.item_of(entry).scores.copy())  # A mapping keeps its file open.
            quick.decode(scores[-1])  # Bad scores are refused here, where their line is known.
        except (OSError, ValueError, TypeError) as error:
            raise ValueError(f"{manifest}, line {entry.number}: {cause(error)}") from None
    with naming(manifest):
        found = tuning.tune(decoder, scores, texts, unit=unit, threads=threads)
    names = tuning.tuned_weights(decoder)
    yield " ".join(f"--{it.replace('_', '-')} {getattr(found.decoder, it)}" for it in names) + "\n"
    for when, rate in ("before", found.before), ("after", found.after):
        yield f"{when}: {rate:.2%} ({rate.errors} errors in {rate.count} {unit}s)\n"


def plan(format: str = "text", **options: Any) -> Iterator[str]:
    """Show how a loss of some size would be computed."""
    found = plan_ctc_loss(**options)
    yield (found.to_json() if format == "json" else str(found).rstrip("\n")) + "\n"


def info(format: str = "text") -> Iterator[str]:
    """Show the version, the instruction set, the default threads and CUDA."""
    about = _core.info()
    if format == "json":
        yield json.dumps(about) + "\n"
    else:
        yield from (f"{name}: {value}\n" for name, value in about.items())
