# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operator for embedding bags, whose gradients see each id as an edge from a row to a bag."""

from typing import Any

from torch import Tensor

from idx._derivatives import bags as rules
from idx._derivatives.reductions import share
from idx._derivatives.rows import Rows
from idx._native import Op
from idx._ops.arguments import get_reduction
from idx._ops.reductions import EMBEDDING_BAG
from idx.torch._ops import edge_ops, sparse
from idx.torch._ops.arrays import ARRAYS
from idx.torch._ops.inference import Symbols, describe
from idx.torch._ops.library import define_call, differentiate
from idx.torch._ops.reduction_ops import segment_ids
from idx.torch._ops.shapes import REAL_FLOATS, check_one_device, widen

Gradients = tuple[Tensor | None, Tensor | None]


def _fake_embedding_bag(
    table: Tensor, weights: Tensor | None, ids: Tensor, offsets: Tensor, mode: str, *_: Any
) -> Tensor:
    check_one_device(table, weights, ids, offsets)
    operands = {"table": table, "ids": ids, "offsets": offsets, "weights": weights}
    Symbols().check(
        Op.embedding_bag(get_reduction("mode", mode), weights is not None, None),
        [operand for name, tensor in operands.items() for operand in describe(name, tensor)],
    )
    return table.new_empty((offsets.shape[0] - 1, *table.shape[1:]))


_SCHEMA = (
    "(Tensor table, Tensor? weights, Tensor ids, Tensor offsets, str mode, SymInt? padding_idx)"
    " -> Tensor"
)
embedding_bag = define_call(f"embedding_bag{_SCHEMA}", EMBEDDING_BAG, _fake_embedding_bag)
sparse_embedding_bag = define_call(
    f"sparse_embedding_bag{_SCHEMA}", EMBEDDING_BAG, _fake_embedding_bag
)


def find_edges(ids: Tensor, offsets: Tensor, padding_row: int | None) -> tuple[Tensor, Tensor]:
    """Returns the row and the bag of each id. Both are -1 if it is in no bag."""
    segments: Tensor = segment_ids(offsets, ids.shape[0])
    padding = -1 if padding_row is None else padding_row
    return rules.find_edges(ARRAYS, ids, segments, offsets.shape[0] - 1, padding)


def address_rows(table: Tensor, index: Tensor) -> Rows[Tensor]:
    return rules.address_rows(ARRAYS, table, index)


def differentiate_table(
    grad: Tensor, rows: Tensor, bags: Tensor, row_count: int, weights: Tensor | None
) -> Tensor:
    """For a sum. Halves have their products in float32, and so then is the result."""
    terms = grad if weights is None else widen(grad)
    of_table: Tensor = edge_ops.sum_rows(terms, bags, rows, row_count, weights)
    return of_table


def average(grad: Tensor, bags: Tensor) -> Tensor:
    """Turns the gradient of means into that of sums, in at least float32."""
    return share(ARRAYS, widen(grad), address_rows(grad, bags).count())


def _save(ctx: Any, result: Tensor, table: Tensor, weights: Tensor | None, *arguments: Any) -> None:
    ids, offsets, ctx.mode, ctx.padding_row = arguments
    selects_rows = ctx.mode in ("max", "min") and weights is None
    ctx.save_for_backward(table, weights, ids, offsets, result if selects_rows else None)


def _gradients(ctx: Any, grad: Tensor) -> Gradients:
    table, weights, ids, offsets, result = ctx.saved_tensors
    rows, bags = find_edges(ids, offsets, ctx.padding_row)
    return _differentiate(ctx, grad, table, weights, result, rows, bags)


def _sparse_gradients(ctx: Any, grad: Tensor) -> Gradients:
    table, weights, ids, offsets, result = ctx.saved_tensors
    rows, bags = find_edges(ids, offsets, ctx.padding_row)
    distinct, places = sparse.renumber(rows)
    in_use = address_rows(table, distinct).gather(table)
    sums, of_weights = _differentiate(ctx, grad, in_use, weights, result, places, bags)
    if sums is None:
        return None, of_weights
    return sparse.assemble(distinct, sums.to(table.dtype), table.shape), of_weights


def _differentiate(
    ctx: Any,
    grad: Tensor,
    table: Tensor,
    weights: Tensor | None,
    result: Tensor | None,
    rows: Tensor,
    bags: Tensor,
) -> Gradients:
    """Autograd rounds the gradients to the types of the operands."""
    if result is not None:
        return _share_among_winners(widen(grad), table.detach(), result.detach(), rows, bags), None
    if table.dtype not in REAL_FLOATS or ctx.mode not in ("sum", "mean"):
        return rules.Bags(ARRAYS, table, weights, rows, bags, ctx.mode).differentiate(grad)
    grad = average(grad, bags) if ctx.mode == "mean" else grad
    needs_table, needs_weights = ctx.needs_input_grad[:2]
    return (
        differentiate_table(grad, rows, bags, table.shape[0], weights) if needs_table else None,
        edge_ops.dot_rows(widen(grad), bags, table, rows) if needs_weights else None,
    )


def _share_among_winners(
    grad: Tensor, table: Tensor, result: Tensor, rows: Tensor, bags: Tensor
) -> Tensor:
    ones = grad.new_ones(()).expand(table.shape)
    ties = edge_ops.sum_matches(ones, rows, bags, result.shape[0], table, result)
    of_table: Tensor = edge_ops.sum_matches(
        share(ARRAYS, grad, ties), bags, rows, table.shape[0], result, table
    )
    return of_table


def _tangent(
    tangents: Any, result: Tensor, table: Tensor, weights: Tensor | None, *arguments: Any
) -> Any:
    ids, offsets, mode, padding_row = arguments
    if mode in ("sum", "mean"):
        through_table = embedding_bag(tangents[0], weights, *arguments)
        if weights is None:
            return through_table
        return through_table + embedding_bag(table, tangents[1], *arguments)
    call = rules.Bags(ARRAYS, table, weights, *find_edges(ids, offsets, padding_row), mode)
    return call.find_tangent(tangents[0], tangents[1], result)


differentiate(embedding_bag, _save, _gradients, _tangent, saves_result=True)
differentiate(sparse_embedding_bag, _save, _sparse_gradients, _tangent, saves_result=True)
