# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decompositions that give `embedding_bag` and its gradients to idx.

An entry that returns `NotImplemented` keeps its op. The forward pass of "max" stays, since it is
reproducible and already lists its winners.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from idx.torch._ops import bag_ops, edge_ops, reduction_ops
from idx.torch._ops.library import Operator
from idx.torch._ops.shapes import REAL_FLOATS, widen
from idx.torch.backend._analysis.graph import always_equal, aten

_MODES = ("sum", "mean", "max")


def _takes(data: Tensor, ids: Tensor, offsets: Tensor, is_sparse: bool = False) -> bool:
    return (
        not is_sparse
        and data.device.type in ("cpu", "cuda")
        and (data.ndim, ids.ndim) == (2, 1)
        and data.dtype in REAL_FLOATS
        and all(index.dtype in (torch.int32, torch.int64) for index in (ids, offsets))
    )


def _close(offsets: Tensor, ids: Tensor, is_closed: bool) -> Tensor:
    """Appends the end of the last bag. A first offset other than 0 becomes an invalid one."""
    end = offsets.new_full((0 if is_closed else 1,), ids.shape[0], dtype=torch.int64)
    return torch.cat([-offsets[:1].long().abs(), offsets[1:].long(), end])


def _forward(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    _scale_by_frequency: bool = False,
    mode: int = 0,
    is_sparse: bool = False,
    weights: Tensor | None = None,
    is_closed: bool = False,
    padding_row: int = -1,
) -> Any:
    is_plain = _MODES[mode] == "sum" or (_MODES[mode] == "mean" and weights is None)
    if not (is_plain and _takes(table, ids, offsets, is_sparse)):
        return NotImplemented
    closed = _close(offsets, ids, is_closed)
    padding = None if padding_row < 0 else padding_row
    bags = bag_ops.embedding_bag(table, weights, ids, closed, _MODES[mode], padding)
    # Only a caller of `torch.embedding_bag` reads these.
    bag_of_each_id = reduction_ops.segment_ids(closed, ids.shape[0]).to(ids.dtype)
    counts = bag_ops.address_rows(bags, bag_ops.find_edges(ids, closed, padding_row)[1]).count()
    sizes = counts.view(-1).to(ids.dtype)
    return bags, bag_of_each_id, sizes, torch.zeros_like(sizes)


def _find_edges(grad: Tensor, ids: Tensor, offsets: Tensor, padding: int) -> tuple[Tensor, Tensor]:
    is_closed = not always_equal(offsets.shape, grad.shape[:1])
    return bag_ops.find_edges(ids, _close(offsets, ids, is_closed), padding)


def _backward(
    grad: Tensor,
    ids: Tensor,
    offsets: Tensor,
    _bag_of_each_id: Tensor,
    sizes: Tensor,
    winners: Tensor,
    row_count: int,
    scale_by_frequency: bool,
    mode: int,
    is_sparse: bool,
    weights: Tensor | None,
    padding_row: int = -1,
) -> Any:
    if not _takes(grad, ids, offsets, is_sparse):
        return NotImplemented
    if _MODES[mode] == "max":
        # An empty bag has the winner 0 or -1.
        terms = torch.where(sizes[: grad.shape[0], None] > 0, grad, 0)
        zeros = grad.new_zeros(row_count, grad.shape[1])
        return zeros.scatter_add(0, winners.long().clamp(min=0), terms)

    rows, bags = _find_edges(grad, ids, offsets, padding_row)
    terms = bag_ops.average(grad, bags) if _MODES[mode] == "mean" else grad
    if not scale_by_frequency:
        return bag_ops.differentiate_table(terms, rows, bags, row_count, weights).to(grad.dtype)
    # In 16 bits the undivided sum could overflow.
    sums = bag_ops.differentiate_table(widen(terms), rows, bags, row_count, weights)
    return bag_ops.average(sums, rows).to(grad.dtype)


def _weights_backward(
    grad: Tensor,
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    _bag_of_each_id: Tensor,
    _mode: int,
    padding_row: int = -1,
) -> Any:
    if not _takes(grad, ids, offsets):
        return NotImplemented
    rows, bags = _find_edges(grad, ids, offsets, padding_row)
    return edge_ops.dot_rows(widen(grad), bags, table, rows).to(grad.dtype)


DECOMPOSITIONS: dict[Operator, Callable[..., Any]] = {
    aten._embedding_bag.default: _forward,
    aten._embedding_bag_backward.default: _backward,
    aten._embedding_bag_forward_only.default: _forward,
    aten._embedding_bag_per_sample_weights_backward.default: _weights_backward,
}
