# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The public functions for the other reductions, each a thin layer over one operator."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from idx._derivatives.checks import normalize_axis
from idx.torch._ops import autocast, bag_ops, reduction_ops, softmax_ops
from idx.torch._ops.arguments import Index, OutOfBounds, Reduce, checks
from idx.torch._ops.library import call_outside_graphs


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

    >>> updates = torch.tensor([4.0, 4.0, 1.0], requires_grad=True)
    >>> idx.torch.scatter_reduce((1,), torch.tensor([0, 0, 0]), updates, "max").backward()
    >>> updates.grad.tolist()
    [0.5, 0.5, 0.0]
    """
    checks.check_tensor(updates, "updates")
    checks.check_order(order)
    if isinstance(dest, Tensor):
        dest, updates = autocast.promote_on_cuda(dest, updates)
    start, shape = checks.destination(dest)
    op = reduction_ops.scatter_reduce_with_arg if return_arg else reduction_ops.scatter_reduce
    return op(
        start,
        updates,
        shape,
        checks.index_list(index),
        order,
        *checks.addressing(axis, batch_dims, out_of_bounds, wrap),
        bool(sorted),
        bool(unique),
        bool(relaxed),
        checks.reduction(reduce, "reduce"),
        bool(include_self),
    )


def segment_reduce(updates: Tensor, offsets: Tensor, reduce: Reduce, axis: int = 0) -> Tensor:
    """Reduces `updates` from each offset up to the next, with the gradients of `scatter_reduce`.

    >>> idx.torch.segment_reduce(torch.tensor([1.0, 5.0, 2.0]), torch.tensor([0, 2, 2, 3]), "mean")
    tensor([3., 0., 2.])
    """
    checks.check_segments(updates, offsets, axis)
    axis = normalize_axis(axis, updates.ndim)
    ids = reduction_ops.segment_ids(offsets, updates.shape[axis])
    shape = (*updates.shape[:axis], offsets.shape[0] - 1, *updates.shape[axis + 1 :])
    rows: Tensor = scatter_reduce(
        shape, ids, updates, reduce, axis, out_of_bounds="drop", wrap=False, sorted=True
    )
    return rows


def scatter_softmax(
    logits: Tensor, index: Tensor, size: int, axis: int = 0, *, log: bool = False
) -> Tensor:
    """`idx.scatter_softmax` with gradients, which a logit of -inf does not make NaN.

    >>> idx.torch.scatter_softmax(torch.tensor([800.0, 1.0, 800.0]), torch.tensor([1, 0, 1]), 2)
    tensor([0.5000, 1.0000, 0.5000])
    """
    checks.check_logits(logits, index, size, axis)
    shares: Tensor = softmax_ops.softmax(logits, index, size, axis, bool(log))
    return shares


def scatter_logsumexp(logits: Tensor, index: Tensor, size: int, axis: int = 0) -> Tensor:
    """`idx.scatter_logsumexp` with gradients, which a logit of -inf does not make NaN.

    >>> idx.torch.scatter_logsumexp(torch.tensor([0.0, 0.0]), torch.tensor([1, 1]), 2)
    tensor([  -inf, 0.6931])
    """
    checks.check_logits(logits, index, size, axis)
    rows: Tensor = softmax_ops.logsumexp(logits, index, size, axis)
    return rows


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
    With `sparse`, that of `table` is a coalesced sparse tensor.

    >>> table, ids = torch.tensor([[5.0], [-1.0]]), torch.tensor([1, 0, 0])
    >>> idx.torch.embedding_bag(table, ids, torch.tensor([0, 2, 3]), "mean").tolist()
    [[2.0], [5.0]]
    """
    checks.check_bags(table, ids, offsets, weights)
    padding_row = checks.padding_row(padding_idx, table.shape[0] if table.ndim else 0)
    padding = None if padding_idx is None else padding_row
    operands = table, weights, ids, offsets, checks.reduction(mode, "mode"), padding
    bags: Tensor = (
        call_outside_graphs(bag_ops.sparse_embedding_bag, *operands)
        if sparse
        else bag_ops.embedding_bag(*operands)
    )
    return bags
