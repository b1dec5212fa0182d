# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The results that a workload should give: sums in f64, moved data as it is."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch import Tensor

from benchmark.workloads import (
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    Shape,
    SliceGrad,
    Workload,
)

# Bounds the f64 temporaries, which are up to four times the size of the data.
_CHUNK_ELEMENTS = 1 << 25


@dataclass(frozen=True)
class Sum:
    """A summed result, with what bounds its rounding error, element by element."""

    dtype: torch.dtype
    value: Tensor
    # The sum of the terms' absolute values.
    magnitude: Tensor
    # The number of terms, or more; it broadcasts to `value`.
    terms: Tensor
    # Whether each term is a product, which may itself be rounded.
    of_products: bool = False


Expected: TypeAlias = Tensor | Sum


def chunks(length: int, elements_each: int) -> list[slice]:
    """Splits `length` items into pieces that are small enough to widen to f64."""
    step = max(1, _CHUNK_ELEMENTS // elements_each)
    return [slice(start, start + step) for start in range(0, length, step)]


def expected(w: Workload, arguments: Sequence[Tensor]) -> list[Expected]:
    match w:
        case Gather():
            table, index = arguments
            return [table.index_select(w.axis, index)]
        case GatherNd():
            table, *indices = arguments
            rows = table.flatten(0, w.depth - 1)
            return [rows.index_select(0, _ravel(indices, w.shape))]
        case ScatterAdd():
            return [_scatter_add(w, arguments)]
        case IndexPutGrad():
            grad, *indices = arguments
            rows, flat = grad.flatten(0, w.depth - 1), _ravel(indices, w.shape)
            value = rows.index_select(0, flat)
            return [
                rows.index_fill(0, flat, 0).view(w.shape),
                _sum_down(value, w.value_shape) if w.broadcast else value,
            ]
        case MaskPutGrad():
            grad, mask = arguments
            return [grad.masked_fill(mask, 0), _sum_down(grad.masked_fill(~mask, 0), ())]
        case SliceGrad():
            return [_slice_grad(w, arguments[0])]
        case SelectGrad():
            grad, cond = arguments
            other = grad.masked_fill(cond, 0)
            return [
                grad.masked_fill(~cond, 0),
                _sum_down(other, w.other_shape) if w.broadcast else other,
            ]
        case MessagePassing():
            return [_message_passing(w, arguments)]
        case EvenOddGrad():
            return [torch.stack(list(arguments), dim=-1).view(w.shape)]


def _ravel(indices: Sequence[Tensor], shape: Shape) -> Tensor:
    flat = indices[0]
    for axis in range(1, len(indices)):
        flat = flat * shape[axis] + indices[axis]
    return flat


def _sum_down(terms: Tensor, shape: Shape) -> Sum:
    rows = terms.reshape(-1, *shape)
    value = rows.new_zeros(shape, dtype=torch.float64)
    magnitude = torch.zeros_like(value)
    for piece in chunks(len(rows), math.prod(shape)):
        wide = rows[piece].double()
        value += wide.sum(0)
        magnitude += wide.abs().sum(0)
    return Sum(terms.dtype, value, magnitude, value.new_full((), len(rows)))


def _scatter(
    value: Tensor, axis: int, index: Tensor, updates: Callable[[slice], Tensor]
) -> tuple[Tensor, Tensor]:
    """Adds to `value` piece by piece, and returns a Sum's magnitude and terms."""
    rows = value.shape[axis]
    magnitude = value.abs()
    for piece in chunks(len(index), value.numel() // rows):
        wide = updates(piece)
        value.index_add_(axis, index[piece], wide)
        magnitude.index_add_(axis, index[piece], wide.abs())
    terms = torch.bincount(index, minlength=rows).double()
    return magnitude, terms.view([-1 if d == axis else 1 for d in range(value.ndim)])


def _scatter_add(w: ScatterAdd, arguments: Sequence[Tensor]) -> Sum:
    index, updates = arguments[-2:]
    value = updates.new_zeros(w.shape, dtype=torch.float64)
    if w.in_place:
        value.copy_(arguments[0])
    outer = (slice(None),) * w.axis
    magnitude, terms = _scatter(
        value, w.axis, index, lambda piece: updates[(*outer, piece)].double()
    )
    return Sum(updates.dtype, value, magnitude, terms + int(w.in_place))


def _message_passing(w: MessagePassing, arguments: Sequence[Tensor]) -> Sum:
    x, sources, targets, weights = arguments

    def messages(piece: slice) -> Tensor:
        return x[sources[piece]].double() * weights[piece, None].double()

    value = x.new_zeros(w.shape, dtype=torch.float64)
    magnitude, terms = _scatter(value, 0, targets, messages)
    return Sum(x.dtype, value, magnitude, terms, of_products=True)


def _slice_grad(w: SliceGrad, grad: Tensor) -> Tensor:
    for axis in w.sliced_axes:
        span = w.spans[axis]
        positions = torch.arange(span.start, span.stop, span.step, device=grad.device)
        shape = (*grad.shape[:axis], w.shape[axis], *grad.shape[axis + 1 :])
        grad = grad.new_zeros(shape).index_copy_(axis, positions, grad)
    return grad
