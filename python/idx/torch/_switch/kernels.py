# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""ATen's indexing operators in terms of idx's launches.

A kernel declines by raising `TypeError` or `ValueError` before it has written anything, as a launch
does for operands that it refuses. A bad index on a CPU raises `IndexError`, after the other writes.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from idx.torch._ops import edge_ops, indexed_ops
from idx.torch._ops.library import kernels, launches
from idx.torch._ops.shapes import widen

_REDUCTIONS = {"amax": "max", "amin": "min", "mean": "mean", "prod": "prod", "sum": "sum"}
_BAG_MEAN, _BAG_MAX = 1, 2


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _are_apart(written: Tensor, *others: object) -> bool:
    """For operands whose overlap a launch cannot see, since it gets a copy or a part."""
    memory = written.untyped_storage()
    return all(x.untyped_storage() is not memory for x in others if isinstance(x, Tensor))


def _name_reduction(reduce: str, names: dict[str, str] = _REDUCTIONS) -> str:
    _require(reduce in names)
    return names[reduce]


def _write(
    table: Tensor,
    updates: Tensor,
    index: list[Tensor],
    axis: int,
    reduce: str,
    *,
    include_self: bool = True,
    batch_dims: int = 0,
    wrap: bool = False,
) -> None:
    launches.scatter_reduce_into(
        table, updates, index, None, axis, batch_dims, wrap, reduce, include_self
    )


# Takes the arguments of an operator, and writes to the first.
Write = Callable[..., None]


def in_place(write: Write, table: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    write(table, *args, **kwargs)
    return table


def on_a_copy(write: Write, table: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return in_place(write, table.clone(memory_format=torch.contiguous_format), *args, **kwargs)


def into_out(write: Write, table: Tensor, *args: Any, out: Tensor, **kwargs: Any) -> Tensor:
    if out is table:
        return in_place(write, table, *args, **kwargs)
    _require((out.dtype, out.device) == (table.dtype, table.device))
    _require((out.shape == table.shape and 0 not in out.stride()) or out.numel() == 0)
    _require(_are_apart(out, table, *args))
    result = on_a_copy(write, table, *args, **kwargs)
    return out.resize_(result.shape).copy_(result)


# An index for each slice


def index_add(table: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Any = 1) -> None:
    _require(index.ndim == 1 and source.dtype == table.dtype)
    if alpha != 1:
        _require(abs(alpha) <= torch.finfo(table.dtype).max and _are_apart(table, source))
        source = source * alpha
    _write(table, source, [index], dim, "sum")


def index_copy(table: Tensor, dim: int, index: Tensor, source: Tensor) -> None:
    _require(index.ndim == 1 and index.dtype == torch.int64)
    _write(table, source, [index], dim, "last")


def index_reduce(
    table: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool = True
) -> None:
    _require(index.ndim <= 1 and reduce != "sum")
    _write(table, source, [index.view(-1)], dim, _name_reduction(reduce), include_self=include_self)


def index_select(table: Tensor, dim: int, index: Tensor) -> Any:
    _require(index.ndim == 1)
    return launches.gather(table, [index], None, dim, 0, "error", False)


def put(table: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> None:
    _require(index.dtype == torch.int64 and (table.is_contiguous() or 0 not in table.stride()))
    _require(_are_apart(table, index, source))
    dense, reduce = table.contiguous(), "sum" if accumulate else "last"
    _write(dense.view(-1), source.reshape(-1), [index.reshape(-1)], 0, reduce, wrap=True)
    table.copy_(dense)


# An index for each axis


def _find_addressed(table: Tensor, indices: Sequence[Tensor | None]) -> tuple[Tensor, int]:
    """Returns `table` with the addressed axes together where PyTorch has them, and the first."""
    _require(len(indices) <= table.ndim)
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    if axes[-1] - axes[0] + 1 == len(axes):
        return table, axes[0]
    return table.movedim(axes, list(range(len(axes)))), 0


def index_put(
    table: Tensor,
    indices: Sequence[Tensor | None],
    values: Tensor,
    accumulate: bool = False,
    _unsafe: bool = False,
) -> None:
    table, axis = _find_addressed(table, indices)
    parts = [x.to(table.device) if x.is_cpu else x for x in indices if x is not None]
    values = values.to(table.device) if values.is_cpu and not values.ndim else values
    try:
        positions = (torch.ops.aten.broadcast_tensors(parts) if parts[1:] else parts)[0].shape
        updates = values.expand(table.shape[:axis] + positions + table.shape[axis + len(parts) :])
    except RuntimeError as error:
        raise ValueError(error) from None
    _write(table, updates, parts, axis, "sum" if accumulate else "last", wrap=True)


def index(table: Tensor, indices: Sequence[Tensor | None]) -> Any:
    table, axis = _find_addressed(table, indices)
    parts = [index for index in indices if index is not None]
    # PyTorch's result would take on any other layout.
    _require(table.is_contiguous() and all(x.ndim == 1 or x.is_contiguous() for x in parts))
    return launches.gather(table, parts, None, axis, 0, "error", True)


# An index for each element


class _Elements(NamedTuple):
    """An axis along which the index repeats needs no index, and the others are batches."""

    table: Tensor
    indices: list[Tensor]
    axis: int
    batch_dims: int
    # That into which the axes of the table have been put, or empty if they are as they were.
    order: list[int]


def _cut(x: Tensor, shape: Sequence[int]) -> Tensor:
    if x.shape == shape:
        return x
    _require(all(part <= extent for part, extent in zip(shape, x.shape, strict=True)))
    return x.as_strided(shape, x.stride())


def _find_elements(table: Tensor, dim: int, index: Tensor) -> _Elements:
    rank, shape, strides = table.ndim, index.shape, index.stride()
    _require(len(shape) == rank and -rank <= dim < rank)
    dim %= rank
    table = _cut(table, (*shape[:dim], table.shape[dim], *shape[dim + 1 :]))
    batch = [axis for axis in range(rank) if axis != dim and strides[axis] and shape[axis] > 1]
    kept = [*batch, dim]
    if len(kept) < rank or dim < rank - 1:
        index = index.as_strided([shape[axis] for axis in kept], [strides[axis] for axis in kept])
    order = batch + [axis for axis in range(rank) if axis not in batch]
    if order == sorted(order):
        return _Elements(table, [index], dim, len(batch), [])
    return _Elements(table.permute(order), [index], order.index(dim), len(batch), order)


def _scatter(
    table: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True
) -> None:
    _require(table.is_contiguous() or 0 not in table.stride())
    table, indices, axis, batch_dims, order = _find_elements(table, dim, index)
    updates = _cut(src, index.shape)
    updates = updates.permute(order) if order else updates
    _write(table, updates, indices, axis, reduce, include_self=include_self, batch_dims=batch_dims)


def scatter(table: Tensor, dim: int, index: Tensor, src: Tensor) -> None:
    # The indices of these gradients differ. A checkpoint computes again with gradients on.
    node = None if torch.is_grad_enabled() else torch._C._current_autograd_node()
    _require(not (node and node.name().startswith(("SortBackward", "TopkBackward"))))
    _scatter(table, dim, index, src, "last")


def scatter_add(table: Tensor, dim: int, index: Tensor, src: Tensor) -> None:
    _scatter(table, dim, index, src, "sum")


def scatter_by_name(table: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str) -> None:
    _scatter(table, dim, index, src, _name_reduction(reduce, {"add": "sum", "multiply": "prod"}))


def scatter_reduce(
    table: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True
) -> None:
    _scatter(table, dim, index, src, _name_reduction(reduce), include_self)


def gather(table: Tensor, dim: int, index: Tensor, sparse_grad: bool = False) -> Any:
    table, indices, axis, batch_dims, order = _find_elements(table, dim, index)
    _require(not order)
    return launches.gather(table, indices, None, axis, batch_dims, "error", False)


# The gradients of embeddings


def embedding_backward(
    grad: Tensor, index: Tensor, rows: int, padding_row: int, scales_by_frequency: bool
) -> Any:
    _require(grad.ndim == index.ndim + 1 and not scales_by_frequency)
    return kernels[indexed_ops.embedding_grad](grad, index, None, padding_row, rows)


def bag_backward(
    grad: Tensor,
    ids: Tensor,
    bags: Tensor,
    sizes: Tensor,
    winners: Tensor,
    rows: int,
    scales_by_frequency: bool,
    mode: int,
    weights: Tensor | None,
    padding_row: int = -1,
) -> Any:
    _require(grad.ndim == 2 and not scales_by_frequency)
    if mode == _BAG_MAX:
        # An empty bag has the winner 0 or -1.
        terms = torch.where(sizes[: len(grad), None] > 0, grad, 0)
        zeros = grad.new_zeros(rows, grad.shape[1])
        return in_place(scatter_add, zeros, 0, winners.clamp(min=0), terms)
    terms = grad if weights is None else widen(grad)
    if mode == _BAG_MEAN:
        terms = widen(grad) / sizes[: len(grad), None].clamp(min=1)
    sums = kernels[edge_ops.sum_rows](terms, bags, ids, rows, weights)
    if padding_row >= 0:
        sums[padding_row].zero_()
    return sums.to(grad.dtype)
