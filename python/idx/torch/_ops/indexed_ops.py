# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operators that read and sum at indices. Each one's derivative is another of them."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from idx._native import Addressing, Destination, Op
from idx._ops.indexed import GATHER, SCATTER_ADD, SORT_INDICES
from idx.torch._ops import sparse
from idx.torch._ops.inference import Operand, Symbols, addressed_shape, describe, describe_indices
from idx.torch._ops.library import define, define_call, differentiate, kernels, linear
from idx.torch._ops.shapes import Shape, check_one_device, index_shape

Index = Sequence[Tensor]

ADDRESSING = "int axis, int batch_dims, str out_of_bounds, bool wrap"


def _fake_sort_indices(index: Index, shape: Shape, axis: int, batch_dims: int, *_: Any) -> Tensor:
    from torch.fx.experimental.symbolic_shapes import guard_or_false  # Slow to import.

    check_one_device(*index)
    symbols = Symbols()
    op = Op.sort_indices(Addressing(axis, batch_dims), symbols.encode(shape))
    symbols.check(op, describe_indices("index", index))
    # The library can neither multiply symbols nor guard on them.
    count = math.prod(index_shape(index))
    rows = math.prod((*shape[:batch_dims], *shape[axis:][: len(index)]))
    is_long = any(guard_or_false(size >= torch.iinfo(torch.int32).max) for size in (count, rows))
    return index[0].new_empty((2, count), dtype=torch.int64 if is_long else torch.int32)


sort_indices = define_call(
    f"sort_indices(Tensor[] index, SymInt[] shape, {ADDRESSING}) -> Tensor",
    SORT_INDICES,
    _fake_sort_indices,
)


def _fake_gather(
    x: Tensor, index: Index, order: Tensor | None, axis: int, batch_dims: int, *_: Any
) -> Tensor:
    check_one_device(x, order, *index)
    table = Operand("x", x.dtype, x.shape)
    return x.new_empty(addressed_shape(table, describe_indices("index", index), axis, batch_dims))


# `order` only serves the backward pass.
gather = define_call(
    f"gather(Tensor x, Tensor[] index, Tensor? order, {ADDRESSING}) -> Tensor",
    GATHER,
    _fake_gather,
)


def _fake_scatter_add(
    dest: Tensor | None,
    updates: Tensor,
    shape: Shape,
    index: Index,
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    *_: Any,
) -> Tensor:
    check_one_device(dest, updates, order, *index)
    symbols = Symbols()
    zeros = symbols.encode(shape) if dest is None else None
    symbols.check(
        Op.scatter_add(Addressing(axis, batch_dims), Destination(zeros)),
        describe("dest", dest) + describe("updates", updates) + describe_indices("index", index),
    )
    return updates.new_empty(shape if dest is None else dest.shape)


# Without `dest`, the sum goes into zeros of `shape`.
scatter_add = define_call(
    "scatter_add(Tensor? dest, Tensor updates, SymInt[] shape, Tensor[] index, Tensor? order, "
    f"{ADDRESSING}, bool sorted, bool unique, bool relaxed) -> Tensor",
    SCATTER_ADD,
    _fake_scatter_add,
)


def _save_gather(ctx: Any, x: Tensor, index: Index, order: Tensor | None, *addressing: Any) -> None:
    ctx.save_for_backward(order, *index)
    ctx.shape, ctx.addressing = x.shape, addressing


def _gather_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    order, *index = ctx.saved_tensors
    return (scatter_add(None, grad, ctx.shape, index, order, *ctx.addressing, False, False, False),)


def _save_scatter_add(
    ctx: Any, _dest: Any, _updates: Any, _shape: Any, index: Index, order: Tensor | None, *rest: Any
) -> None:
    ctx.save_for_backward(order, *index)
    ctx.addressing = rest[:4]


def _scatter_add_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
    order, *index = ctx.saved_tensors
    needs_dest, needs_updates = ctx.needs_input_grad[:2]
    return (
        grad if needs_dest else None,
        gather(grad, index, order, *ctx.addressing) if needs_updates else None,
    )


differentiate(gather, _save_gather, _gather_gradients, linear(gather))
differentiate(scatter_add, _save_scatter_add, _scatter_add_gradients, linear(scatter_add, 2))


def _fake_embedding(weight: Tensor, index: Tensor, order: Tensor | None, *_: Any) -> Tensor:
    return _fake_gather(weight, [index], order, 0, 0)


def sum_into_zeros(
    scatter: Any, grad: Tensor, index: Tensor, order: Tensor | None, rows: int
) -> Tensor:
    """The gradient of an embedding without padding, by `scatter_add` or its kernel."""
    shape, promises = [rows, *grad.shape[index.ndim :]], (False, False, False)
    sums: Tensor = scatter(None, grad, shape, [index], order, 0, 0, "error", False, *promises)
    return sums


def _embedding_grad(
    grad: Tensor, index: Tensor, order: Tensor | None, padding_row: int, rows: int
) -> Tensor:
    sums = sum_into_zeros(kernels[scatter_add], grad, index, order, rows)
    # Clearing the row afterwards leaves the indices as they are, so that their sort still serves.
    if 0 <= padding_row < rows:
        sums[padding_row].zero_()
    return sums


def _fake_embedding_grad(
    grad: Tensor, index: Tensor, _order: Tensor | None, _padding_row: int, rows: int
) -> Tensor:
    return grad.new_empty((rows, *grad.shape[index.ndim :]))


# A `padding_row` of -1 means that there is none.
_LOOKUP = "(Tensor x, Tensor index, Tensor? order, SymInt padding_row) -> Tensor"
_ROWS = {"axis": 0, "batch_dims": 0, "out_of_bounds": "error", "wrap": False}
embedding = define_call(f"embedding{_LOOKUP}", GATHER, _fake_embedding, **_ROWS)
sparse_embedding = define_call(f"sparse_embedding{_LOOKUP}", GATHER, _fake_embedding, **_ROWS)
embedding_grad = define(
    "embedding_grad(Tensor grad, Tensor index, Tensor? order, SymInt padding_row, SymInt rows)"
    " -> Tensor",
    _embedding_grad,
    _fake_embedding_grad,
)


def _save_embedding(
    ctx: Any, data: Tensor, index: Tensor, order: Tensor | None, padding_row: int, *_: Any
) -> None:
    ctx.save_for_backward(index, order)
    ctx.padding_row, ctx.shape = padding_row, data.shape


def _embedding_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    return (embedding_grad(grad, *ctx.saved_tensors, ctx.padding_row, ctx.shape[0]),)


def _embedding_grad_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    index, order = ctx.saved_tensors
    is_padding = (index.long() == ctx.padding_row).unsqueeze(-1)
    return (embedding(grad, index, order, -1).masked_fill(is_padding, 0),)


def _sparse_embedding_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    index, _ = ctx.saved_tensors
    return (sparse.sum_rows(grad, index, ctx.padding_row, ctx.shape),)


differentiate(sparse_embedding, _save_embedding, _sparse_embedding_gradients, linear(embedding))
differentiate(embedding, _save_embedding, _embedding_gradients, linear(embedding))
differentiate(embedding_grad, _save_embedding, _embedding_grad_gradients, linear(embedding_grad))
