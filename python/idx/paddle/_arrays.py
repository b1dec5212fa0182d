# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's operations for the shared derivatives."""

import math
from typing import Any

import paddle
from paddle import Tensor

import idx
from idx._derivatives.arrays import Addressing, Arrays, Shape
from idx._derivatives.reductions import EXTREMES, NONLINEAR, Reduction
from idx._derivatives.rows import Rows
from idx._frameworks.paddle import needs_gradient
from idx.paddle import _gradient_ops, _indexed_ops
from idx.paddle._autograd import record


class _PaddleArrays:
    def gather(self, x: Tensor, at: Addressing[Tensor]) -> Tensor:
        return _indexed_ops.gather(x, at)

    def scatter_add(self, shape: Shape, updates: Tensor, at: Addressing[Tensor]) -> Tensor:
        return _indexed_ops.scatter_add(None, shape, updates, at)

    def scatter_reduce(
        self,
        dest: Tensor | None,
        shape: Shape,
        updates: Tensor,
        reduce: str,
        at: Addressing[Tensor],
    ) -> Tensor:
        return scatter_reduce(dest, shape, updates, reduce, at)

    def is_extreme(self, terms: Tensor, extreme: Tensor) -> Tensor:
        return (terms == extreme) | terms.isnan()

    def where(self, condition: Tensor, x: Tensor | int, y: Tensor | int) -> Tensor:
        x = _gradient_ops.fill((), x, y) if isinstance(x, int) else x
        y = _gradient_ops.fill((), y, x) if isinstance(y, int) else y
        return _gradient_ops.where(condition, x, y)

    def ones(self, shape: Shape, beside: Tensor, element: str | None = None) -> Tensor:
        return paddle.full(shape, 1, element or beside.dtype, device=beside.place)

    def arange(self, count: int, beside: Tensor) -> Tensor:
        return paddle.arange(count, dtype="int64", device=beside.place)

    def cast(self, x: Tensor, like: Tensor) -> Tensor:
        return x.astype(like.dtype)

    def convert(self, x: Tensor, element: str) -> Tensor:
        return x.astype(element)

    def widen(self, x: Tensor, element: str = "float32") -> Tensor:
        if x.is_complex():
            return x.astype("complex128") if element == "float64" else x
        return x if x.dtype == paddle.float64 else x.astype(element)

    def divide_by_counts(self, x: Tensor, counts: Tensor) -> Tensor:
        return x / (counts + (counts == 0).astype(counts.dtype)).astype(x.dtype)

    def sum_each_row(self, x: Tensor) -> Tensor:
        return x.reshape((x.shape[0], math.prod(x.shape[1:]))).sum(1)

    def detach(self, x: Tensor) -> Tensor:
        return x.detach()

    def conj(self, x: Tensor) -> Tensor:
        return x.conj() if x.is_complex() else x

    def exp(self, x: Tensor) -> Tensor:
        return x.exp()

    def is_finite(self, x: Tensor) -> Tensor:
        return x.detach().isfinite()

    def is_infinite(self, x: Tensor) -> Tensor:
        return x.detach().isinf()


ARRAYS: Arrays[Tensor] = _PaddleArrays()


# It is here because it is one of these operations, and its derivative needs them all.
def scatter_reduce(
    dest: Tensor | None,
    shape: Shape,
    updates: Tensor,
    reduce: Any,
    at: Addressing[Tensor],
    include_self: bool = True,
    return_arg: bool = False,
    **promises: Any,
) -> Any:
    """Without `dest`, the rows that have no updates are zeros of `shape`."""
    index, order, needs_dest = at[0], at[1], needs_gradient(dest)
    made = idx.scatter_reduce(
        tuple(shape) if dest is None else dest.detach(),
        tuple(index),
        updates.detach(),
        reduce,
        include_self=include_self,
        return_arg=return_arg,
        order=order,
        **_indexed_ops.get_keywords(at),
        **promises,
    )
    result, own_term = made[0] if return_arg else made, dest if include_self else None
    terms = (own_term, updates) if reduce in NONLINEAR else (None, None)
    kept = (*terms, result if reduce in EXTREMES else None)
    rows = Rows(ARRAYS, result.shape, updates.shape, *at)
    reduction = Reduction(rows, reduce, own_term is not None, *kept)
    recorded = record(
        result,
        [dest, updates],
        lambda grad: reduction.differentiate(grad, needs_dest),
        [*kept, order, *index],
    )
    return (recorded, made[1]) if return_arg else recorded
