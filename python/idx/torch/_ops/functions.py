# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The public functions that read, write and sum, each a thin layer over one operator."""

from collections.abc import Sequence

import torch
from torch import Tensor

from idx._native import Binding
from idx.torch._ops import autocast, gradient_ops, indexed_ops
from idx.torch._ops.arguments import Index, OutOfBounds, SliceItem, checks
from idx.torch._ops.library import call_outside_graphs, can_skip_dispatcher, kernels, launches

_gather_kernel = kernels[indexed_ops.gather]


def gather(
    x: Tensor,
    index: Index,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    order: Tensor | None = None,
) -> Tensor:
    """Reads `x` at `index` along `axis`, like `numpy.take`, with a reproducible gradient.

    A tuple of indices broadcasts and addresses consecutive axes. The keywords are those of
    `idx.gather`; `order`, from `sort_indices`, saves the backward pass its sort.

    >>> x = torch.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    >>> idx.torch.gather(x, torch.tensor([1, 1, 0])).sum().backward()
    >>> x.grad.tolist()
    [[1.0, 1.0], [2.0, 2.0]]
    """
    axis, batch_dims, out_of_bounds, wrap = checks.addressing(axis, batch_dims, out_of_bounds, wrap)
    # The dispatcher would double the time of a small call.
    if order is None and type(index) is Tensor and can_skip_dispatcher(x, index):
        # A launch would not see that the storage of a view is gone, and may assert.
        is_checked = x.storage_offset() or index.storage_offset() or Binding.asserts_on_device
        kernel = _gather_kernel if is_checked else launches.gather
        rows: Tensor = kernel(x, index, None, axis, batch_dims, out_of_bounds, wrap)
        return rows
    checks.check_tensor(x, "x")
    checks.check_order(order)
    result: Tensor = indexed_ops.gather(
        x, checks.index_list(index), order, axis, batch_dims, out_of_bounds, wrap
    )
    return result


def scatter_add(
    dest: Tensor | Sequence[int],
    index: Index,
    updates: Tensor,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    sorted: bool = False,
    unique: bool = False,
    relaxed: bool = False,
    order: Tensor | None = None,
) -> Tensor:
    """Returns `dest` with `updates` added at `index` along `axis`; duplicates sum.

    `dest` is not changed, and a shape stands for zeros. `updates` has the shape that `gather`
    would return. The keywords are those of `idx.scatter_add`.

    >>> idx.torch.scatter_add((3,), torch.tensor([2, 0, 2]), torch.tensor([1.0, 2.0, 4.0]))
    tensor([2., 0., 5.])
    """
    checks.check_tensor(updates, "updates")
    checks.check_order(order)
    if isinstance(dest, Tensor):
        dest, updates = autocast.promote_on_cuda(dest, updates)
    start, shape = checks.destination(dest)
    result: Tensor = indexed_ops.scatter_add(
        start,
        updates,
        shape,
        checks.index_list(index),
        order,
        *checks.addressing(axis, batch_dims, out_of_bounds, wrap),
        bool(sorted),
        bool(unique),
        bool(relaxed),
    )
    return result


def index_add(
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    alpha: float = 1,
    order: Tensor | None = None,
) -> Tensor:
    """`torch.index_add` with a reproducible sum. Negative indices count from the end.

    >>> idx.torch.index_add(torch.ones(3), 0, torch.tensor([1, 1]), torch.ones(2), alpha=2)
    tensor([1., 5., 1.])
    """
    checks.check_index_add(x, dim, index, source)
    updates = source if alpha == 1 else source * alpha
    return scatter_add(x, index.reshape(-1), updates, dim, order=order)


def sort_indices(
    index: Index,
    shape: Sequence[int],
    axis: int = 0,
    *,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
) -> Tensor:
    """Sorts `index` into a table of `shape`, to be passed as `order` to any number of calls.

    Those calls must have the same index, addressed extents and keywords.

    >>> index = torch.tensor([2, 0, 2])
    >>> order = idx.torch.sort_indices(index, (3,))
    >>> idx.torch.scatter_add((3,), index, torch.ones(3), order=order)
    tensor([1., 0., 2.])
    """
    result: Tensor = indexed_ops.sort_indices(
        checks.index_list(index),
        checks.extents(shape, "shape"),
        *checks.addressing(axis, batch_dims, out_of_bounds, wrap),
    )
    return result


def embedding(
    index: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    *,
    order: Tensor | None = None,
    sparse: bool = False,
) -> Tensor:
    """`torch.nn.functional.embedding` with a reproducible gradient.

    Row `padding_idx` is read like any other, but gets no gradient. A negative index is out of
    range, so `order` is `sort_indices(index, weight.shape, wrap=False)`. With `sparse`, the
    gradient is a coalesced sparse tensor.

    >>> weight = torch.ones(3, 1, requires_grad=True)
    >>> idx.torch.embedding(torch.tensor([0, 2, 2]), weight, padding_idx=0).sum().backward()
    >>> weight.grad.tolist()
    [[0.0], [0.0], [2.0]]
    """
    checks.check_embedding(index, weight, order)
    padding_row = checks.padding_row(padding_idx, weight.shape[0])
    operands = weight, index, order, padding_row
    result: Tensor = (
        call_outside_graphs(indexed_ops.sparse_embedding, *operands)
        if sparse
        else indexed_ops.embedding(*operands)
    )
    return result


def index_put(x: Tensor, indices: Index, value: Tensor, accumulate: bool = False) -> Tensor:
    """`torch.index_put` with idx's backward pass: a copy of `x` after `x[indices] = value`.

    With `accumulate`, `value` is added. Indices are `int32`, `int64` or masks, and `value`
    broadcasts. The last of duplicate writers wins, and each gets its gradient, as in PyTorch.

    >>> value = torch.tensor(5.0, requires_grad=True)
    >>> idx.torch.index_put(torch.zeros(3), torch.tensor([0, 2]), value).sum().backward()
    >>> value.grad
    tensor(2.)
    """
    checks.check_tensor(x, "x")
    checks.check_tensor(value, "value")
    x, value = autocast.promote_on_cuda(x, value)
    checks.check_alike(x, value, "x", "value")
    parts = checks.index_list(indices, "indices")
    for part in parts:
        # PyTorch would read uint8 as a mask, and idx as integers.
        if part.dtype not in (torch.int32, torch.int64, torch.bool):
            raise TypeError(f"indices must be int32, int64 or bool, not {part.dtype}")
        checks.check_device(x, part, "x", "an index")
    result: Tensor = gradient_ops.index_put(x, value, parts, bool(accumulate))
    return result


def strided_slice(x: Tensor, slices: SliceItem | tuple[SliceItem, ...]) -> Tensor:
    """A copy of `x[slices]`, whose backward pass writes the gradient in one kernel.

    Each item is a slice, an integer or an Ellipsis. Steps may be negative, as in NumPy.

    >>> idx.torch.strided_slice(torch.arange(10).view(2, 5), (1, slice(None, None, -2)))
    tensor([9, 7, 5])
    """
    checks.check_tensor(x, "x")
    bounds, dropped = checks.slice_bounds(slices, x.shape)
    starts, stops, steps = ([axis[part] for axis in bounds] for part in range(3))
    result: Tensor = gradient_ops.strided_slice(x, starts, stops, steps)
    return result.squeeze(dropped) if dropped else result


def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """`torch.where` on tensors of one dtype (or floats, under autocast), with idx's backward pass.

    >>> y = torch.tensor(0.0, requires_grad=True)
    >>> idx.torch.where(torch.tensor([True, False, False]), torch.ones(3), y).sum().backward()
    >>> y.grad
    tensor(2.)
    """
    checks.check_tensor(condition, "condition")
    checks.check_tensor(x, "x")
    checks.check_tensor(y, "y")
    x, y = autocast.promote_like_where(x, y)
    checks.check_alike(x, y, "x", "y")
    checks.check_device(x, condition, "x", "condition")
    if condition.dtype != torch.bool:
        raise TypeError(f"condition must be torch.bool, not {condition.dtype}")
    result: Tensor = gradient_ops.where(x, y, condition)
    return result
