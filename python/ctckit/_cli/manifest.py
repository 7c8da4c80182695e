"""Manifests as NeMo writes them: a JSON object a line, which names a recording or its scores."""

import contextlib
import json
import math
import os
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_URL = re.compile(r"[A-Za-z][\w+.-]+://")


class Entry(NamedTuple):
    """A line of a manifest. A bad one raises ValueError only when it is asked for something."""

    number: int
    folder: str
    fields: dict[str, Any]
    fault: str = ""
    """Why the line is no JSON object. Its text is then the field `line`."""

    def _string(self, key: str) -> str | None:
        if self.fault:
            raise ValueError(self.fault)
        if not isinstance(value := self.fields.get(key), str | None):
            raise ValueError(f"{key} is {json.dumps(value):.60}, and must be a string")
        return value

    def _seconds(self, key: str) -> float:
        """A table that became a manifest may leave a number as text, and a missing one as NaN."""
        value = self.fields.get(key)
        with contextlib.suppress(ValueError):
            if value is None or math.isnan(seconds := float(str(value))):
                return 0.0
            if 0 <= seconds < 1e9:
                return seconds
        raise ValueError(f"{key} is {json.dumps(value):.60}, and must be a number of seconds")

    def file(self) -> tuple[str, bool]:
        """Return the path, and whether it holds scores. Of a line that names both, they count."""
        scores = self._string("scores_filepath")
        if not (name := scores or self._string("audio_filepath")):
            raise ValueError("the line has neither audio_filepath nor scores_filepath")
        if _URL.match(name):
            raise ValueError(f"{name} is a URL, and a manifest names files")
        return os.path.join(self.folder, os.path.expanduser(name)), bool(scores)

    def span(self) -> tuple[float, float | None]:
        """Return the offset and duration in seconds. As in NeMo, a duration of 0 is no limit."""
        return self._seconds("offset"), self._seconds("duration") or None

    def text(self) -> str:
        if (text := self._string("text")) is None:
            raise ValueError("the line has no text")
        return text


def _object(line: str) -> dict[str, Any]:
    if _NOT_UTF8.search(line):
        raise ValueError("the line is not UTF-8 text: save the manifest as UTF-8")
    try:
        found = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"the line is not JSON: {error.msg}, column {error.colno}") from None
    except RecursionError:
        raise ValueError("the line is nested too deeply") from None
    if not isinstance(found, dict):
        raise ValueError("the line is not a JSON object")
    return found


def read_manifest(path: str) -> Iterator[Entry]:
    """Yield an entry for each line that is not empty, and hold one line at a time."""
    folder = os.path.realpath(os.path.dirname(path))
    with open(path, encoding="utf-8", errors="surrogateescape") as file:
        for number, raw in enumerate(file, 1):
            if not (line := raw.lstrip("\ufeff").strip()):  # Joined files have a BOM each.
                continue
            try:
                entry = Entry(number, folder, _object(line))
            except ValueError as error:
                entry = Entry(number, folder, {"line": _NOT_UTF8.sub("\ufffd", line)}, str(error))
            yield entry


def count_entries(path: str) -> int:
    """Return how many entries there are, and refuse a file that is no manifest at all."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError(f"{path} is not a file, as a manifest must be")
    count, first, any_object = 0, None, False
    for entry in read_manifest(path):
        count, first, any_object = count + 1, first or entry, any_object or not entry.fault
    if first and not any_object:
        raise ValueError(
            f"{path} is no manifest, which has a JSON object on each line. "
            f"Line {first.number}: {first.fault}"
        )
    if not count:
        warnings.warn(f"{path} is empty", stacklevel=2)
    return count
