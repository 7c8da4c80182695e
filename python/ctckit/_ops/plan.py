"""Plans for the loss: making them, and their stored form."""

import json
import math
import numbers
from collections.abc import Mapping
from typing import Any, Self

from .. import _core
from .._interop.arguments import (
    ANY_MEMORY,
    KINDS,
    MAX_THREADS,
    Kind,
    at_least_one,
    count_or_default,
    integer,
    kind_code,
    limit_in_bytes,
    real,
)
from .._interop.record import check_version
from .._interop.types import TYPE_NAMES, float_name
from .._pickles import Public

_FORMAT = "ctckit.LossPlan"
_FORMAT_VERSION = 1
_SPLITS = {"parallel": ("batch", "time", "label"), "serial": ("batch", "time")}
_YES, _NO = 1, 2
_DEVICES = ("cpu", "cuda")
_SIZES = ("batch", "max_time", "max_label", "classes")
_CHOICES = (
    *(f"{group}_{axis}" for group in _SPLITS for axis in _SPLITS[group]),
    "levels",
    "reduced_classes",
)
"""The fields of a `ctck_loss_plan` that the planner fills where they are 0."""


class LossPlan(Public):
    """How a loss is computed. `plan_ctc_loss` makes one, and `print` shows it.

    It serves any call with its C, kind and types that is no larger in B, T and L, from any thread.
    Two plans are equal if they have the same problem and choices.
    """

    __slots__ = ("_fields", "_seconds", "_workspace_bytes")

    _fields: "_core.Fields"
    """The problem and the choices of a `ctck_loss_plan`."""
    _workspace_bytes: int
    _seconds: float

    def __init__(self) -> None:
        raise TypeError("a LossPlan comes from plan_ctc_loss or LossPlan.from_json")

    def _complete(self, wanted: "_core.Fields", options: "_core.Fields", threads: int) -> Self:
        self._fields = _core.plan_ctc_loss(wanted, options, threads)
        self._workspace_bytes = self._fields.pop("workspace_bytes")
        self._seconds = self._fields.pop("estimated_seconds")
        return self

    @property
    def workspace_bytes(self) -> int:
        """All memory beyond the inputs and the outputs."""
        return self._workspace_bytes

    @property
    def estimated_seconds(self) -> float:
        """The time of a call of the full size: modelled, or with `measure=True` measured."""
        return self._seconds

    @property
    def threads(self) -> int:
        """The product of the parallel splits: threads of the CPU, or blocks of a GPU."""
        return math.prod(self.parallel.values())

    @property
    def parallel(self) -> dict[str, int]:
        """Workers by "batch", "time" and "label"."""
        return self._splits("parallel")

    @property
    def serial(self) -> dict[str, int]:
        """Groups of items by "batch", and segments of frames by "time"."""
        return self._splits("serial")

    @property
    def reduced_classes(self) -> bool:
        """Whether the target's classes are first gathered into a compact array."""
        return bool(self._fields["reduced_classes"] == _YES)

    def _splits(self, group: str) -> dict[str, int]:
        return {axis: self._fields[f"{group}_{axis}"] for axis in _SPLITS[group]}

    def __str__(self) -> str:
        return _core.describe_loss_plan(self._fields | {"estimated_seconds": self._seconds})

    def __repr__(self) -> str:
        return f"LossPlan.from_json({self.to_json()!r})"

    def __eq__(self, other: object) -> bool:
        return self._fields == other._fields if isinstance(other, LossPlan) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._fields.values()))

    def to_json(self) -> str:
        """Return the plan as text that every later release reads."""
        fields = self._fields
        problem = {
            **{name: fields[name] for name in _SIZES},
            "dtype": TYPE_NAMES[fields["type"]],
            "out_dtype": TYPE_NAMES[fields["grad_type"]] if fields["grad_type"] else None,
            "grad": bool(fields["grad_type"]),
            "kind": KINDS[fields["kind"]],
            "partials": TYPE_NAMES[fields["partials"]],
            "device": _DEVICES[fields["device"]],
        }
        return json.dumps(
            {
                "format": _FORMAT,
                "version": _FORMAT_VERSION,
                "problem": problem,
                "parallel": self.parallel,
                "serial": self.serial,
                "levels": fields["levels"],
                "reduced_classes": self.reduced_classes,
                "estimated_seconds": self._seconds,
            }
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote. The plan is kept as it is, whatever this machine has.

        Args:
            text: The JSON, from this release or an earlier one.

        Raises:
            ValueError: If it is not a plan, is damaged, or has a later format version.
        """
        plan = cls.__new__(cls)
        plan.__setstate__(text)
        return plan

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, text: str | bytes) -> None:
        stored = _json_object(text, "the plan")
        if stored.pop("format", None) != _FORMAT:
            raise ValueError(f'the plan lacks "format": "{_FORMAT}"')
        check_version(stored.pop("version", None), _FORMAT_VERSION, "the plan")
        try:
            seconds = float(stored.pop("estimated_seconds"))
            levels = min(count_or_default(stored.pop("levels"), "levels"), 2**31 - 1)
            fields = _problem(**stored.pop("problem")) | {"levels": levels} | _choices(stored)
        except KeyError as error:
            raise ValueError(f"the plan lacks {error}") from None
        except (TypeError, OverflowError) as error:
            raise ValueError(f"the plan is damaged: {error}") from None
        for name in _CHOICES:
            if not fields.get(name):
                raise ValueError(f"the plan lacks the choice {name}")
        if not 0 < seconds < math.inf:
            raise ValueError(f"the plan is damaged: estimated_seconds is {seconds}")
        self._complete(fields, {"memory_limit": ANY_MEMORY}, MAX_THREADS)
        self._seconds = seconds


def _json_object(text: str | bytes, name: str) -> dict[str, Any]:
    try:
        value = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a JSON object")
    return value


def _problem(
    batch: int,
    max_time: int,
    max_label: int,
    classes: int,
    dtype: Any,
    out_dtype: Any,
    kind: Kind,
    grad: bool,
    partials: Any,
    device: Any = "cpu",
) -> "_core.Fields":
    device_name = str(device).partition(":")[0]
    if device_name not in _DEVICES:
        raise ValueError(f"device is {device!r}, and must be 'cpu' or 'cuda'")
    type_in = TYPE_NAMES.index(float_name(dtype, "dtype"))
    type_out = (
        type_in if out_dtype is None else TYPE_NAMES.index(float_name(out_dtype, "out_dtype"))
    )
    try:
        stored = 0 if partials is None else TYPE_NAMES.index(float_name(partials, "partials"))
    except TypeError:
        raise ValueError(
            f"partials is {partials!r}, and must be float16, float32 or float64"
        ) from None
    return {
        "batch": integer(batch, "batch"),
        "max_time": integer(max_time, "max_time"),
        "max_label": integer(max_label, "max_label"),
        "classes": integer(classes, "classes"),
        "type": type_in,
        "grad_type": type_out if grad else 0,
        "kind": kind_code(kind),
        "partials": stored,
        "device": _DEVICES.index(device_name),
    }


def _choices(constraints: Mapping[str, Any]) -> dict[str, int]:
    """Turn constraints into fields."""
    choices = {}
    for key, value in constraints.items():
        if key == "reduced_classes":
            if not isinstance(value, bool):
                raise ValueError(f"reduced_classes is {value!r}, and must be true or false")
            choices[key] = _YES if value else _NO
        elif key not in _SPLITS:
            raise ValueError(f"unknown key {key!r}: there are parallel, serial and reduced_classes")
        elif not isinstance(value, Mapping):
            raise ValueError(
                f"{key} is {value!r}, and must map {', '.join(_SPLITS[key])} to counts"
            )
        else:
            for axis, parts in value.items():
                name = f"{key}.{axis}"
                if axis not in _SPLITS[key]:
                    raise ValueError(f"unknown key {name!r}: {key} has {', '.join(_SPLITS[key])}")
                if isinstance(parts, bool) or not isinstance(parts, numbers.Integral):
                    raise ValueError(f"{name} is {parts!r}, and must be an integer")
                choices[f"{key}_{axis}"] = at_least_one(parts, name)
    return choices


def plan_ctc_loss(
    batch: int,
    max_time: int,
    max_label: int,
    classes: int,
    *,
    dtype: Any = "float32",
    out_dtype: Any = None,
    kind: Kind = "logits",
    grad: bool = True,
    partials: str | None = None,
    threads: int | None = None,
    memory_limit: int | None = None,
    memory_proportion: float = 0.6,
    constraints: Mapping[str, Any] | str | None = None,
    measure: bool = False,
    device: Any = "cpu",
) -> LossPlan:
    """Find the plan of least estimated time that fits, then least workspace, then fewest threads.

    Args:
        batch, max_time, max_label, classes: B, T, L and C of the largest call.
        dtype, out_dtype, kind, grad: As they will be in `ctc_loss`.
        partials: The precision of the stored lattice: "float16", "float32" or "float64". The
            default is float64 for float64 scores, and otherwise float32.
        threads: The most to use. It may be more than this machine has.
        memory_limit: The most workspace, in bytes.
        memory_proportion: Without a limit, the share of the machine's or container's memory.
        constraints: A dict or JSON text that fixes choices, as in
            `{"parallel": {"label": 2}, "serial": {"time": 8}, "reduced_classes": False}`.
        measure: Time the best few plans on made-up input of this size, and keep the fastest.
        device: "cuda" plans for CUDA tensors. That needs no GPU, and ignores `threads` and
            `memory_proportion`: the default limit is 1 GiB, or more if nothing fits that.

    Returns:
        A `LossPlan`, for the `plan` argument of `ctc_loss`.

    Raises:
        ValueError: If no plan fits. It names the constraint, or the least workspace that would do.
        ValueError, TypeError: For a bad argument.

    Example:
        >>> plan_ctc_loss(1, 20_000, 4_000, 32, memory_limit=2**24).workspace_bytes <= 2**24
        True
    """
    wanted = _problem(
        batch, max_time, max_label, classes, dtype, out_dtype, kind, grad, partials, device
    )
    if isinstance(constraints, str | bytes):
        constraints = _json_object(constraints, "constraints")
    if constraints is not None:
        if not isinstance(constraints, Mapping):
            raise TypeError(f"constraints is {constraints!r}, and must be a dict or JSON text")
        wanted |= _choices(constraints)
    # To the C library, 0 means its default.
    if real(memory_proportion, "memory_proportion") == 0:
        raise ValueError("memory_proportion is 0, and must be above 0 and at most 1")
    options = {
        "memory_limit": limit_in_bytes(memory_limit),
        "memory_proportion": memory_proportion,
        "measure": bool(measure),
    }
    return LossPlan.__new__(LossPlan)._complete(
        wanted, options, count_or_default(threads, "threads")
    )
