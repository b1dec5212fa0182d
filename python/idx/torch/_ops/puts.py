# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The forward pass of `index_put`, in which the host waits for nothing."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor

from idx._native import MAX_RANK, Addressing, Op
from idx.torch._ops.indexed_ops import gather, scatter_add
from idx.torch._ops.inference import Operand, Symbols, addressed_shape, describe_indices, find_ones
from idx.torch._ops.masks import (
    count_axes,
    depends_on_data,
    get_leading_extents,
    is_mask,
    list_masks,
)
from idx.torch._ops.reduction_ops import scatter_reduce
from idx.torch._ops.shapes import Shape, is_element, is_known
from idx.torch._ops.steps import EAGER, Steps

# No order, and then the addressing of PyTorch's `x[indices]`.
_LEADING_AXES = (None, 0, 0, "error", True)
_NO_PROMISES = (False, False, False)


def put(
    x: Tensor, value: Tensor, indices: Sequence[Tensor], accumulate: bool, steps: Steps = EAGER
) -> Tensor:
    if not any(map(is_mask, indices)):
        return _put_at_integers(steps, x, value, indices, accumulate)
    if steps is EAGER:  # A graph has had `fake_put` check them.
        _check_real_masks(x.shape[: count_axes(indices)], (), *describe_indices("indices", indices))
    is_one_row = all(is_known(extent == 1) for extent in get_leading_extents(x, indices, value))
    if len(indices) == 1 and is_one_row and not any(map(depends_on_data, value.shape)):
        return _put_one_row(steps, x, value, indices[0], accumulate)
    return _put_at_listed_masks(steps, x, value, indices, accumulate)


def fake_put(x: Tensor, value: Tensor, indices: Sequence[Tensor], _accumulate: bool) -> Tensor:
    if any(map(is_mask, indices)):
        _check(x.shape[: count_axes(indices)], (), *describe_indices("indices", indices))
        find_ones(value.shape)  # `put` depends on them, and a backward graph can add no guard.
    else:
        _address(x.shape, indices, value)
    return x.new_empty(x.shape)


def _describe_table(shape: Shape) -> Operand:
    """PyTorch writes the elements that idx cannot, so they may have any type."""
    return Operand("x", torch.float32, shape)


def _check(table: Shape, value: Shape, *indices: Operand) -> None:
    """A put has the rules of its gradient."""
    symbols = Symbols()
    shape = symbols.encode(find_ones(value))
    op = Op.index_put_grad(Addressing(), shape, accumulate=False, needs_x=True, needs_value=True)
    symbols.check(op, [_describe_table(table), *indices])


# The check would add a sixth to a small call. Symbolic extents cannot be keys.
_check_real_masks = functools.lru_cache(_check)


def _address(table: Shape, indices: Sequence[Tensor], value: Tensor) -> Shape:
    """There may be more axes than the library takes. PyTorch then checks and writes them."""
    rows, operands = _describe_table(table[: len(indices)]), describe_indices("indices", indices)
    addressed = (*addressed_shape(rows, operands, 0, 0), *table[len(indices) :])
    if max(len(table), len(addressed), value.ndim) <= MAX_RANK:
        _check(table, value.shape, *operands)
    return addressed


def _drop_surplus(value: Tensor, addressed: Shape) -> Tensor:
    """Leading axes of extent 1 may exceed the addressed ones."""
    return value[(0,) * (value.ndim - len(addressed))]


def _put_at_integers(
    steps: Steps, x: Tensor, value: Tensor, indices: Sequence[Tensor], accumulate: bool
) -> Tensor:
    addressed = _address(x.shape, indices, value)
    value = _drop_surplus(value, addressed)
    options = x.shape, indices, *_LEADING_AXES, *_NO_PROMISES
    if accumulate and x.dtype in steps.summed:
        sums: Tensor = steps.resolve(scatter_add)(x, value.expand(addressed), *options)
        return sums
    has_rivals = not accumulate and value.ndim > x.ndim - len(indices)
    if has_rivals and is_element(x.dtype) and max(x.ndim, len(addressed)) <= MAX_RANK:
        overwrite = steps.resolve(scatter_reduce)
        last: Tensor = overwrite(x, value.expand(addressed), *options, "last", True)
        return last
    return steps.write(x, value, indices, accumulate)


def _put_one_row(steps: Steps, x: Tensor, value: Tensor, mask: Tensor, accumulate: bool) -> Tensor:
    inner = x.shape[mask.ndim :]
    if len(inner) < MAX_RANK:
        _check((1, *inner), value.shape, Operand("indices[0]", torch.int64, (1,)))
    row = _drop_surplus(value, inner).expand(inner)
    by_row = mask.reshape((*mask.shape, *[1] * len(inner)))
    return steps.where(x + row if accumulate else row, x, by_row)


def _put_at_listed_masks(
    steps: Steps, x: Tensor, value: Tensor, indices: Sequence[Tensor], accumulate: bool
) -> Tensor:
    shape, listed, value, is_real = list_masks(steps, x, indices, value)
    _address(shape, listed, value)
    table = x.reshape(shape)
    # The padding must change nothing. It repeats the first write, unless there is none.
    if is_real is not None and accumulate:
        by_row = is_real.view(-1, *[1] * (table.ndim - len(listed)))
        value = torch.where(by_row, value, value.new_zeros(()))
    elif is_real is not None:
        present = steps.resolve(gather)(table, listed, *_LEADING_AXES)
        value = torch.where(is_real.any(), value, present)
    merged = _put_at_integers(steps, table, value, listed, accumulate)
    # Autograd would not let the caller change a true view in place.
    result: Tensor = torch.ops.aten._unsafe_view(merged, x.shape)
    return result
