# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The public functions for the other reductions."""

from collections.abc import Sequence
from typing import Any

from paddle import Tensor

import idx
from idx._derivatives import bags, softmax
from idx._derivatives.checks import normalize_axis
from idx._ops.arguments import OutOfBounds, Reduce
from idx._ops.reductions import segment_ids
from idx.paddle import _arrays
from idx.paddle._arguments import Index, checks, refuse_sparse
from idx.paddle._arrays import ARRAYS
from idx.paddle._autograd import record


def scatter_reduce(
    dest: Tensor | Sequence[int],
    index: Index,
    updates: Tensor,
    reduce: Reduce,
    axis: int = 0,
    *,
    include_self: bool = True,
    return_arg: bool = False,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    sorted: bool = False,
    unique: bool = False,
    relaxed: bool = False,
    order: Tensor | None = None,
) -> Any:
    """`idx.scatter_reduce` with gradients. `dest` is not changed.

    The terms that tie for "max" or "min" share the gradient evenly, and a start value that is
    not included takes no share. Only the winner of "last" gets a gradient.
    """
    checks.check_tensor(updates, "updates")
    checks.check_order(order)
    start, shape = checks.destination(dest)
    at = (
        checks.index_list(index),
        order,
        *checks.addressing(axis, batch_dims, out_of_bounds, wrap),
    )
    kind = checks.reduction(reduce, "reduce"), at, bool(include_self), bool(return_arg)
    return _arrays.scatter_reduce(
        start,
        shape,
        updates,
        *kind,
        sorted=bool(sorted),
        unique=bool(unique),
        relaxed=bool(relaxed),
    )


def segment_reduce(updates: Tensor, offsets: Tensor, reduce: Reduce, axis: int = 0) -> Tensor:
    """Reduces `updates` from each offset up to the next, with the gradients of `scatter_reduce`."""
    checks.check_segments(updates, offsets, axis)
    axis = normalize_axis(axis, updates.ndim)
    ids = segment_ids(offsets, updates.shape[axis])
    shape = (*updates.shape[:axis], offsets.shape[0] - 1, *updates.shape[axis + 1 :])
    rows: Tensor = scatter_reduce(
        shape, ids, updates, reduce, axis, out_of_bounds="drop", wrap=False, sorted=True
    )
    return rows


def scatter_softmax(
    logits: Tensor, index: Tensor, size: int, axis: int = 0, *, log: bool = False
) -> Tensor:
    """`idx.scatter_softmax` with gradients, which a logit of -inf does not make NaN."""
    checks.check_logits(logits, index, size, axis)

    def differentiate(grad: Tensor) -> list[Tensor]:
        # Paddle never frees a result that its own node holds, so it is computed again.
        result = scatter_softmax(logits, index, size, axis, log=log)
        rows = softmax.find_rows(ARRAYS, logits, index, size, axis)
        return [softmax.differentiate_softmax(rows, ARRAYS.widen(grad), result, bool(log))]

    shares = idx.scatter_softmax(logits.detach(), index, size, axis, log=bool(log))
    return record(shares, [logits], differentiate, [logits, index])


def scatter_logsumexp(logits: Tensor, index: Tensor, size: int, axis: int = 0) -> Tensor:
    """`idx.scatter_logsumexp` with gradients, which a logit of -inf does not make NaN."""
    checks.check_logits(logits, index, size, axis)

    def differentiate(grad: Tensor) -> list[Tensor]:
        shares = ARRAYS.widen(scatter_softmax(logits, index, size, axis))
        rows = softmax.find_rows(ARRAYS, logits, index, size, axis)
        return [softmax.differentiate_logsumexp(rows, ARRAYS.widen(grad), shares)]

    result = idx.scatter_logsumexp(logits.detach(), index, size, axis)
    return record(result, [logits], differentiate, [logits, index])


def embedding_bag(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    mode: Reduce = "sum",
    *,
    weights: Tensor | None = None,
    padding_idx: int | None = None,
    sparse: bool = False,
) -> Tensor:
    """`idx.embedding_bag` with gradients for `table` and `weights`.

    `offsets` has one element more than there are bags. Row `padding_idx` gets no gradient.
    `sparse` must be false.
    """
    checks.check_bags(table, ids, offsets, weights)
    padding_row = checks.padding_row(padding_idx, table.shape[0] if table.ndim else 0)
    checks.reduction(mode, "mode")
    refuse_sparse(sparse)

    def differentiate(grad: Tensor) -> tuple[Tensor, Tensor | None]:
        segments = segment_ids(offsets, ids.shape[0])
        edges = bags.find_edges(ARRAYS, ids, segments, grad.shape[0], padding_row)
        factors = None if weights is None else ARRAYS.widen(weights)
        return bags.Bags(ARRAYS, table, factors, *edges, mode).differentiate(grad)

    padding = None if padding_row < 0 else padding_row
    detached = None if weights is None else weights.detach()
    result = idx.embedding_bag(
        table.detach(), ids, offsets, mode, weights=detached, padding_idx=padding
    )
    return record(result, [table, weights], differentiate, [table, weights, ids, offsets])
