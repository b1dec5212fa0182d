# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Gradients of a table that hold only the rows in use. The host waits to learn how many."""

import torch
from torch import Tensor

import idx
from idx.torch._ops.shapes import Shape


def assemble(rows: Tensor, sums: Tensor, shape: Shape) -> Tensor:
    """`rows` ascend and differ."""
    # Autograd rebuilds a gradient whose indices are contiguous, and forgets that it is coalesced.
    strided = torch.stack([rows, rows], 1).T[:1]
    # The public constructor would warn that it checks nothing.
    construct = torch.ops.aten._sparse_coo_tensor_unsafe
    gradient: Tensor = construct(strided, sums, shape, is_coalesced=True)
    return gradient


def sum_rows(grad: Tensor, index: Tensor, padding_row: int, shape: Shape) -> Tensor:
    if grad.requires_grad and torch.is_grad_enabled():
        raise NotImplementedError("with sparse=True, an embedding has no second derivative")
    updates = grad.reshape(index.numel(), *shape[1:])
    rows, sums, count = idx.compact_sum(index.flatten(), updates, shape[0])
    is_kept = (torch.arange(len(rows), device=rows.device) < count) & (rows != padding_row)
    (kept,) = is_kept.nonzero(as_tuple=True)
    return assemble(rows[kept], idx.gather(sums, kept), shape)


def renumber(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the distinct rows, and the place of each row among them. -1 is none, and stays."""
    distinct, places = torch.unique(torch.cat([rows.new_full((1,), -1), rows]), return_inverse=True)
    return distinct[1:], places[1:] - 1
