# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The public functions that read, write and sum."""

from collections.abc import Sequence

import paddle
from paddle import Tensor

import idx
from idx._derivatives.checks import SliceItem
from idx._ops.arguments import OutOfBounds
from idx.paddle import _gradient_ops, _indexed_ops
from idx.paddle._arguments import Index, checks, refuse_sparse
from idx.paddle._autograd import record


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
    """
    checks.check_tensor(x, "x")
    checks.check_order(order)
    at = (
        checks.index_list(index),
        order,
        *checks.addressing(axis, batch_dims, out_of_bounds, wrap),
    )
    return _indexed_ops.gather(x, at)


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
    """
    checks.check_tensor(updates, "updates")
    checks.check_order(order)
    start, shape = checks.destination(dest)
    at = (
        checks.index_list(index),
        order,
        *checks.addressing(axis, batch_dims, out_of_bounds, wrap),
    )
    return _indexed_ops.scatter_add(
        start, shape, updates, at, sorted=bool(sorted), unique=bool(unique), relaxed=bool(relaxed)
    )


def index_add(
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    *,
    alpha: float = 1,
    order: Tensor | None = None,
) -> Tensor:
    """`paddle.index_add` with a reproducible sum. Negative indices count from the end."""
    checks.check_index_add(x, dim, index, source)
    updates = source if alpha == 1 else source * alpha
    return scatter_add(x, index.reshape([-1]), updates, dim, order=order)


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
    """
    parts, extents = checks.index_list(index), checks.extents(shape, "shape")
    at = (parts, None, *checks.addressing(axis, batch_dims, out_of_bounds, wrap))
    return idx.sort_indices(tuple(parts), extents, **_indexed_ops.get_keywords(at))


def embedding(
    index: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    *,
    order: Tensor | None = None,
    sparse: bool = False,
) -> Tensor:
    """`weight[index]` with a reproducible gradient.

    Row `padding_idx` is read like any other, but gets no gradient. A negative index is out of
    range, so `order` is `sort_indices(index, weight.shape, wrap=False)`. `sparse` must be false.
    """
    checks.check_embedding(index, weight, order)
    padding_row = checks.padding_row(padding_idx, weight.shape[0])
    refuse_sparse(sparse)
    shape, at = weight.shape, ([index], order, 0, 0, "error", False)

    def differentiate(grad: Tensor) -> list[Tensor]:
        if padding_row >= 0:
            is_padding = (index.astype("int64") == padding_row).unsqueeze(-1)
            grad = _gradient_ops.where(is_padding, _gradient_ops.fill((), 0, grad), grad)
        return [_indexed_ops.scatter_add(None, shape, grad, at)]

    return record(_indexed_ops.gather(weight.detach(), at), [weight], differentiate, [index, order])


def index_put(x: Tensor, indices: Index, value: Tensor, accumulate: bool = False) -> Tensor:
    """Returns a copy of `x` after `x[indices] = value`.

    With `accumulate`, `value` is added. Indices are `int32`, `int64` or masks, and `value`
    broadcasts. The last of duplicate writers wins, and each gets its gradient.
    """
    checks.check_tensor(x, "x")
    checks.check_tensor(value, "value")
    checks.check_alike(x, value, "x", "value")
    parts = checks.index_list(indices, "indices")
    for part in parts:
        if part.dtype not in (paddle.int32, paddle.int64, paddle.bool):
            raise TypeError(f"indices must be int32, int64 or bool, not {part.dtype}")
        checks.check_device(x, part, "x", "an index")
    return _gradient_ops.index_put(x, parts, value, bool(accumulate))


def strided_slice(x: Tensor, slices: SliceItem | tuple[SliceItem, ...]) -> Tensor:
    """A copy of `x[slices]`, whose backward pass writes the gradient in one kernel.

    Each item is a slice, an integer or an Ellipsis. Steps may be negative, as in NumPy.
    """
    checks.check_tensor(x, "x")
    bounds, dropped = checks.slice_bounds(slices, x.shape)
    result = _gradient_ops.strided_slice(x, tuple(slice(*axis) for axis in bounds))
    return result.squeeze(dropped) if dropped else result


def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """`paddle.where` on tensors of one dtype, with idx's backward pass."""
    checks.check_tensor(condition, "condition")
    checks.check_tensor(x, "x")
    checks.check_tensor(y, "y")
    checks.check_alike(x, y, "x", "y")
    checks.check_device(x, condition, "x", "condition")
    if condition.dtype != paddle.bool:
        raise TypeError(f"condition must be paddle.bool, not {condition.dtype}")
    return _gradient_ops.where(condition, x, y)
