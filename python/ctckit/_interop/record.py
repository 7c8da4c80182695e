"""The base of results, which gives their pickles a format version."""

from typing import Any

from .._pickles import Public


def check_version(found: object, newest: int, what: str) -> None:
    if type(found) is not int or not 1 <= found <= newest:
        raise ValueError(f"{what} has format version {found!r}; this ctckit reads up to {newest}")


class Record(Public):
    """A dataclass whose pickle holds its fields by name."""

    _FORMAT_VERSION = 1

    def __getstate__(self) -> dict[str, Any]:
        return {"version": self._FORMAT_VERSION, "fields": vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.get("version"), self._FORMAT_VERSION, f"This {type(self).__name__}")
        vars(self).update(state["fields"])
