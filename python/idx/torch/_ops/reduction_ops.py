# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operators that reduce at indices by more than a plain sum."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import idx
from idx import _ops
from idx._native import Addressing, Destination, Op
from idx._ops.arguments import get_reduction
from idx.torch._ops.indexed_ops import ADDRESSING
from idx.torch._ops.inference import Symbols, describe, describe_indices
from idx.torch._ops.library import define, differentiate
from idx.torch._ops.reduction_gradients import Reduction, Rows
from idx.torch._ops.shapes import Shape, check_one_device

Index = Sequence[Tensor]

_ARGUMENTS = (
    "Tensor? dest, Tensor updates, SymInt[] shape, Tensor[] index, Tensor? order, "
    f"{ADDRESSING}, bool sorted, bool unique, bool relaxed, str reduce, bool include_self"
)


def _scatter_reduce(
    dest: Tensor | None,
    updates: Tensor,
    shape: Shape,
    index: Index,
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    out_of_bounds: Any,
    wrap: bool,
    sorted: bool,
    unique: bool,
    relaxed: bool,
    reduce: Any,
    include_self: bool,
    return_arg: bool = False,
) -> Any:
    return idx.scatter_reduce(
        tuple(shape) if dest is None else dest,
        tuple(index),
        updates,
        reduce,
        axis,
        include_self=include_self,
        return_arg=return_arg,
        batch_dims=batch_dims,
        out_of_bounds=out_of_bounds,
        wrap=wrap,
        sorted=sorted,
        unique=unique,
        relaxed=relaxed,
        order=order,
    )


def _fake_scatter_reduce(
    dest: Tensor | None,
    updates: Tensor,
    shape: Shape,
    index: Index,
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    *rest: Any,
    return_arg: bool = False,
) -> Any:
    check_one_device(dest, updates, order, *index)
    symbols = Symbols()
    destination = Destination(symbols.encode(shape) if dest is None else None)
    kind = get_reduction("reduce", rest[-2])
    symbols.check(
        Op.scatter_reduce(Addressing(axis, batch_dims), destination, kind, has_arg=return_arg),
        describe("dest", dest) + describe("updates", updates) + describe_indices("index", index),
    )
    result = updates.new_empty(shape if dest is None else dest.shape)
    return (result, torch.empty_like(result, dtype=torch.int64)) if return_arg else result


# Without `dest`, the rows that have no updates are zeros of `shape`.
scatter_reduce = define(
    f"scatter_reduce({_ARGUMENTS}) -> Tensor", _scatter_reduce, _fake_scatter_reduce
)
scatter_reduce_with_arg = define(
    f"scatter_reduce_with_arg({_ARGUMENTS}) -> (Tensor, Tensor)",
    lambda *arguments: _scatter_reduce(*arguments, return_arg=True),  # type: ignore[misc]
    lambda *arguments: _fake_scatter_reduce(*arguments, return_arg=True),
)


def _save(
    ctx: Any,
    results: Any,
    dest: Tensor | None,
    updates: Tensor,
    _shape: Shape,
    index: Index,
    order: Tensor | None,
    *rest: Any,
) -> None:
    result = results if isinstance(results, Tensor) else results[0]
    reduce, include_self = rest[-2], rest[-1] and dest is not None
    ctx.shapes, ctx.addressing = (result.shape, updates.shape), rest[:4]
    ctx.kind = reduce, include_self
    is_extreme = reduce in ("max", "min")
    reads_terms = is_extreme or reduce == "prod"
    ctx.save_for_backward(
        dest if reads_terms and include_self else None,
        updates if reads_terms else None,
        result if is_extreme else None,
        order,
        *index,
    )


def _gradients(ctx: Any, grad: Tensor, *_: Any) -> tuple[Tensor | None, Tensor]:
    dest, updates, result, order, *index = ctx.saved_tensors
    rows = Rows(ctx.shapes[0], ctx.shapes[1], index, order, *ctx.addressing)
    reduction = Reduction(rows, ctx.kind[0], ctx.kind[1], dest, updates, result)
    return reduction.differentiate(grad, needs_dest=ctx.needs_input_grad[0])


def _tangent(
    tangents: Sequence[Any],
    result: Tensor,
    dest: Tensor | None,
    updates: Tensor,
    _shape: Shape,
    index: Index,
    order: Tensor | None,
    *rest: Any,
) -> Tensor:
    rows = Rows(result.shape, updates.shape, index, order, *rest[:4])
    term = dest if rest[-1] else None
    reduction = Reduction(rows, rest[-2], term is not None, term, updates, result)
    return reduction.find_tangent(*tangents[:2])


differentiate(scatter_reduce, _save, _gradients, _tangent, saves_result=True)
differentiate(
    scatter_reduce_with_arg,
    _save,
    _gradients,
    lambda *given: (_tangent(*given), None),
    saves_result=True,
)


def _fake_segment_ids(offsets: Tensor, count: int) -> Tensor:
    symbols = Symbols()
    symbols.check(Op.segment_ids(*symbols.encode([count])), describe("offsets", offsets))
    return offsets.new_empty(count, dtype=torch.int64)


segment_ids = define(
    "segment_ids(Tensor offsets, SymInt count) -> Tensor",
    lambda offsets, count: _ops.segment_ids(offsets, count),
    _fake_segment_ids,
)
