# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The derivatives of a softmax and a logsumexp among the logits of each row.

Those of a logsumexp take the softmax: subtracting the result from the logits would lose their
last digits.
"""

from idx._derivatives.arrays import Array, Arrays
from idx._derivatives.rows import Rows


def find_rows(
    arrays: Arrays[Array], logits: Array, index: Array, size: int, axis: int
) -> Rows[Array]:
    axis += logits.ndim if axis < 0 else 0
    table = (*logits.shape[:axis], size, *logits.shape[axis + index.ndim :])
    # The forward pass has reported the bad indices.
    return Rows(arrays, table, logits.shape, [index], axis=axis, out_of_bounds="drop")


def _find_shares(arrays: Arrays[Array], result: Array, is_log: bool) -> Array:
    return arrays.exp(arrays.widen(result)) if is_log else arrays.widen(result)


def differentiate_softmax(rows: Rows[Array], grad: Array, result: Array, is_log: bool) -> Array:
    shares = _find_shares(rows.arrays, result, is_log)
    of_logs = rows.arrays.widen(grad) if is_log else grad * shares
    return rows.arrays.cast(of_logs - shares * rows.gather(rows.sum(of_logs)), grad)


def differentiate_logsumexp(rows: Rows[Array], grad: Array, softmax: Array) -> Array:
    of_logits: Array = rows.gather(grad) * softmax
    return of_logits


def find_softmax_tangent(rows: Rows[Array], of_logits: Array, result: Array, is_log: bool) -> Array:
    shares = _find_shares(rows.arrays, result, is_log)
    of_logs = of_logits - rows.gather(rows.sum(shares * of_logits))
    return rows.arrays.cast(of_logs if is_log else shares * of_logs, result)


def find_logsumexp_tangent(rows: Rows[Array], of_logits: Array, softmax: Array) -> Array:
    return rows.arrays.cast(rows.sum(rows.arrays.widen(softmax) * of_logits), softmax)
