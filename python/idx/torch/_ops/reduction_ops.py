# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operators that reduce at indices by more than a plain sum."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from idx._derivatives.reductions import EXTREMES, NONLINEAR, Reduction
from idx._derivatives.rows import Rows
from idx._native import Addressing, Destination, Op
from idx._ops.arguments import get_reduction
from idx._ops.reductions import SCATTER_REDUCE, SEGMENT_IDS
from idx.torch._ops.arrays import ARRAYS
from idx.torch._ops.indexed_ops import ADDRESSING
from idx.torch._ops.inference import Symbols, describe, describe_indices
from idx.torch._ops.library import define_call, differentiate
from idx.torch._ops.shapes import Shape, check_one_device

_ARGUMENTS = (
    "Tensor? dest, Tensor updates, SymInt[] shape, Tensor[] index, Tensor? order, "
    f"{ADDRESSING}, bool sorted, bool unique, bool relaxed, str reduce, bool include_self"
)


class _Call(NamedTuple):
    """The arguments of the schema."""

    dest: Tensor | None
    updates: Tensor
    shape: Shape
    indices: Sequence[Tensor]
    order: Tensor | None
    axis: int
    batch_dims: int
    out_of_bounds: Any
    wrap: bool
    sorted: bool
    unique: bool
    relaxed: bool
    reduce: Any
    include_self: bool

    @property
    def table(self) -> Shape:
        return tuple(self.shape) if self.dest is None else self.dest.shape

    def describe(self, result: Tensor) -> Reduction[Tensor]:
        addressing = self.axis, self.batch_dims, self.out_of_bounds, self.wrap
        rows = Rows(ARRAYS, self.table, self.updates.shape, self.indices, self.order, *addressing)
        term = self.dest if self.include_self else None
        return Reduction(rows, self.reduce, term is not None, term, self.updates, result)


def _fake_scatter_reduce(*arguments: Any, return_arg: bool = False) -> Any:
    call, symbols = _Call(*arguments), Symbols()
    check_one_device(call.dest, call.updates, call.order, *call.indices)
    addressing, kind = Addressing(call.axis, call.batch_dims), get_reduction("reduce", call.reduce)
    destination = Destination(symbols.encode(call.shape) if call.dest is None else None)
    data = describe("dest", call.dest) + describe("updates", call.updates)
    symbols.check(
        Op.scatter_reduce(addressing, destination, kind, has_arg=return_arg),
        data + describe_indices("index", call.indices),
    )
    result = call.updates.new_empty(call.table)
    return (result, torch.empty_like(result, dtype=torch.int64)) if return_arg else result


# Without `dest`, the rows that have no updates are zeros of `shape`.
scatter_reduce = define_call(
    f"scatter_reduce({_ARGUMENTS}) -> Tensor",
    SCATTER_REDUCE,
    _fake_scatter_reduce,
    return_arg=False,
)
scatter_reduce_with_arg = define_call(
    f"scatter_reduce_with_arg({_ARGUMENTS}) -> (Tensor, Tensor)",
    SCATTER_REDUCE,
    functools.partial(_fake_scatter_reduce, return_arg=True),
    return_arg=True,
)


def _save(ctx: Any, results: Any, *arguments: Any) -> None:
    whole = _Call(*arguments).describe(results if isinstance(results, Tensor) else results[0])
    is_extreme = whole.reduce in EXTREMES
    terms = (whole.dest, whole.updates) if whole.reduce in NONLINEAR else (None, None)
    rows = whole.rows
    ctx.save_for_backward(*terms, whole.result if is_extreme else None, rows.order, *rows.index)
    ctx.rows, ctx.kind = replace(rows, index=(), order=None), (whole.reduce, whole.include_self)


def _gradients(ctx: Any, grad: Tensor, *_: Any) -> tuple[Tensor | None, Tensor]:
    dest, updates, result, order, *index = ctx.saved_tensors
    rows, (reduce, include_self) = replace(ctx.rows, index=index, order=order), ctx.kind
    reduction = Reduction(rows, reduce, include_self, dest, updates, result)
    return reduction.differentiate(grad, needs_dest=ctx.needs_input_grad[0])


def _tangent(tangents: Sequence[Any], result: Tensor, *arguments: Any) -> Tensor:
    return _Call(*arguments).describe(result).find_tangent(*tangents[:2])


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


segment_ids = define_call(
    "segment_ids(Tensor offsets, SymInt count) -> Tensor", SEGMENT_IDS, _fake_segment_ids
)
