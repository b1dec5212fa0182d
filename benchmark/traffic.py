# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The least memory traffic of a workload, which sets its bandwidth floor."""

from math import prod

from benchmark.workloads import (
    ELEMENT_BYTES,
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    SliceGrad,
    Workload,
)

_INDEX_BYTES = 8


def least_bytes(w: Workload, distinct: int) -> int:
    """Counts each needed input byte and each output byte once.

    `distinct` is the number of different indices or tuples in the data. It
    matters to gathers and in-place scatters, which skip the other rows.
    """
    element = ELEMENT_BYTES[w.dtype]
    whole = prod(w.shape) * element
    match w:
        case Gather():
            row = whole // w.rows
            return (distinct + w.count) * row + w.count * _INDEX_BYTES
        case ScatterAdd():
            row = whole // w.rows
            dest = 2 * distinct * row if w.in_place else whole
            return dest + w.count * (row + _INDEX_BYTES)
        case GatherNd():
            row = prod(w.row_shape) * element
            return (distinct + w.count) * row + w.count * w.depth * _INDEX_BYTES
        case IndexPutGrad():
            # Here and below, a result that is summed down is too small to count.
            value = 0 if w.broadcast else prod(w.value_shape) * element
            return 2 * whole + value + w.count * w.depth * _INDEX_BYTES
        case MaskPutGrad():
            return 2 * whole + prod(w.shape)
        case SliceGrad():
            return whole + prod(w.grad_shape) * element
        case SelectGrad():
            return (2 if w.broadcast else 3) * whole + prod(w.cond_shape)
        case MessagePassing():
            return 2 * whole + w.count * (2 * _INDEX_BYTES + element)
        case EvenOddGrad():
            return 2 * whole
