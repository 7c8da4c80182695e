from typing import Any

from ._arrays import Described

VERSION: str

def info() -> dict[str, Any]: ...
def ctc_loss(
    scores: Described,
    targets: Described,
    input_lengths: Described | None,
    target_lengths: Described | None,
    loss: Described,
    grad: Described | None,
    status: Described,
    blank: int,
    kind: int,
    softmax_grad: bool,
    zero_infinity: bool,
    threads: int,
    plan: tuple[int, ...] | None,
    /,
) -> None: ...
def plan_ctc_loss(
    plan: tuple[int, ...],
    threads: int,
    memory_limit: int,
    memory_proportion: float,
    measure: bool,
    /,
) -> tuple[tuple[int, ...], int, float]: ...
def describe_loss_plan(plan: tuple[int, ...], seconds: float, /) -> str: ...
