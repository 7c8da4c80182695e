"""The second derivative of the CTC loss, for the framework losses."""

from typing import Any

import numpy as np

from .. import _core
from .._interop.arrays import Array, describe
from .._interop.batch import length_array, score_array, target_arrays


def hessian_product(
    scores: Any,
    direction: Any,
    targets: Any,
    input_lengths: Any,
    target_lengths: Any,
    *,
    options: dict[str, Any],
    threads: int = 0,
) -> Array:
    """Return the float64 derivative of the gradient of [B,T,C] scores on the CPU, in a direction.

    `options` are fields of `ctck_loss_options`.
    """
    values = score_array(scores)
    labels, label_counts = target_arrays(targets, target_lengths, len(values), False)
    product = np.empty(values.shape, np.float64)
    _core.ctc_hessian_product(
        (
            describe(values),
            labels,
            length_array(input_lengths, "input_lengths"),
            label_counts,
            describe(np.ascontiguousarray(score_array(direction, "direction"), np.float64)),
            describe(product),
        ),
        options,
        threads,
    )
    return product
