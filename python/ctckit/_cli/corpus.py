"""Running `decode` or `align` over a manifest."""

import contextlib
import itertools
import os
import warnings
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

from tqdm import tqdm

from .jobs import Job
from .manifest import Entry, count_entries, read_manifest
from .outcome import Outcome, outcome_of, warnings_by_thread
from .results import digest, encoded, finished, line_of, opened

Outcomes = Generator[tuple[Entry, Outcome], None, None]


@dataclass
class _Tally:
    count: int = 0
    first: str = ""

    def add(self, entry: Entry, message: str) -> None:
        if message:
            self.count += 1
            self.first = self.first or f"The first is line {entry.number}: {message}"


def _here(make: Callable[[], Job], entries: Iterator[Entry]) -> Outcomes:
    job = make()
    with warnings_by_thread():
        for entry in entries:
            yield entry, outcome_of(job, entry)


def _outcomes(
    make: "partial[Job]", entries: Iterator[Entry], workers: int | None, scheduler: str | None
) -> Outcomes:
    if workers is None and scheduler is None:
        return _here(make, entries)
    try:
        from .cluster import on_cluster
    except ModuleNotFoundError:
        raise ValueError("several workers need Dask: pip install 'ctckit[dask]'") from None
    return on_cluster(make, entries, workers, scheduler)


def run(
    job: type[Job],
    manifest: str,
    results: str | None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Iterator[str]:
    """Append the lines that the file `results` lacks, or without one, yield them all."""
    total = count_entries(manifest)
    command = digest("align" if job.needs_text else "decode", manifest, options)
    failed, warned, done = _Tally(), _Tally(), 0

    def note(entry: Entry, outcome: Outcome) -> None:
        failed.add(entry, outcome.error)
        warned.add(entry, next(iter(outcome.warnings), ""))

    with contextlib.ExitStack() as stack:
        file: BinaryIO | None = None
        if results is not None and os.path.exists(results) and not os.path.isfile(results):
            file = stack.enter_context(open(results, "wb"))  # A pipe or a device has no past.
        elif results is not None:
            file = stack.enter_context(opened(results))
            for entry, outcome in finished(file, read_manifest(manifest), command):
                note(entry, outcome)
                done += 1
        if done < total:
            entries = itertools.islice(read_manifest(manifest), done, total)
            outcomes = _outcomes(partial(job, **options), entries, workers, scheduler)
            stack.callback(outcomes.close)
            bar = tqdm(total=total, initial=done, unit="item", disable=None, leave=False, delay=0.5)
            stack.callback(bar.close)
            for entry, outcome in outcomes:
                line = line_of(entry, command, outcome)
                if file is None:
                    yield line
                else:
                    file.write(encoded(line))
                    file.flush()
                note(entry, outcome)
                bar.update()
    if warned.count:
        warnings.warn(f"{warned.count} of {total} have warnings. {warned.first}", stacklevel=2)
    if failed.count:
        raise ValueError(f"{failed.count} of {total} items failed. {failed.first}")
