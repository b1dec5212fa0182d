# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decompositions that merge the axes of a scatter, if it has more than idx takes.

An entry that returns `NotImplemented` keeps its op.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from idx._native import MAX_RANK
from idx.torch._ops.library import Operator
from idx.torch.backend._analysis.addressing import MASKS
from idx.torch.backend._analysis.graph import aten, guard_equal
from idx.torch.backend._analysis.scatters import SCATTERS_BY_ELEMENT


def _merge(x: Tensor, *ends: int) -> Tensor:
    """Makes one axis of those before each end, and one of the rest."""
    runs = zip((0, *ends), (*ends, x.ndim), strict=True)
    return x.reshape([math.prod(x.shape[start:end]) for start, end in runs])


def _along_axis(op: Operator, x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    if x.ndim <= MAX_RANK:
        return NotImplemented
    ends = dim % x.ndim, dim % x.ndim + 1
    return op(_merge(x, *ends), 1, index, _merge(source, *ends)).reshape(x.shape)


def _by_element(
    op: Operator, x: Tensor, dim: int, index: Tensor, source: Tensor, *args: Any, **kwargs: Any
) -> Any:
    if not MAX_RANK < x.ndim == index.ndim:
        return NotImplemented
    ends = dim % x.ndim, dim % x.ndim + 1
    table, by_element = _merge(x, *ends), _merge(index, *ends)
    if not guard_equal(table.shape[::2], by_element.shape[::2]):
        return NotImplemented
    updates = _merge(source[tuple(map(slice, index.shape))], *ends)
    return op(table, 1, by_element, updates, *args, **kwargs).reshape(x.shape)


def _linearize(indices: Sequence[Tensor], extents: Sequence[int]) -> Tensor:
    """If one of the indices is out of range, so is the result."""
    linear = indices[0].new_zeros((), dtype=torch.int64)
    is_valid = linear.new_ones((), dtype=torch.bool)
    for index, extent in zip(map(Tensor.long, indices), extents, strict=True):
        linear = linear * extent + torch.where(index < 0, index + extent, index)
        is_valid = (-extent <= index) & (index < extent) & is_valid
    return torch.where(is_valid, linear, math.prod(extents))


def _group_axes(indices: Sequence[Tensor | None]) -> tuple[dict[int, Tensor], dict[range, Tensor]]:
    """Returns the integer indices by the axis that each addresses, and the masks by theirs."""
    integers, masks, axis = {}, {}, 0
    for index in indices:
        if index is not None and index.dtype in MASKS:
            masks[range(axis, axis + index.ndim)] = index
            axis += index.ndim
            continue
        if index is not None:
            integers[axis] = index
        axis += 1
    return integers, masks


def _move_positions_first(source: Tensor, addressed: list[int], count: int, rank: int) -> Tensor:
    """Broadcast to `rank`, it has `count` axes in the place of the addressed ones, if adjacent."""
    source = source.reshape([*[1] * rank, *source.shape][source.ndim :])
    are_adjacent = max(addressed) - min(addressed) + 1 == len(addressed)
    first = min(addressed) if are_adjacent else 0
    return source.movedim(tuple(range(first, first + count)), tuple(range(count)))


def _index_put(
    x: Tensor, indices: Sequence[Tensor | None], source: Tensor, accumulate: bool = False
) -> Any:
    """Leaves one axis for all integer indices, one for each mask and one for the rest."""
    integers, masks = _group_axes(indices)
    addressed = [*integers, *itertools.chain(*masks)]
    others = [axis for axis in range(x.ndim) if axis not in addressed]
    count = max([int(bool(masks)), *(index.ndim for index in integers.values())])
    # Masks alone address no place twice, and nor do scalars.
    may_collide = any(index.ndim for index in integers.values())
    if not may_collide or not len(masks) + 2 <= MAX_RANK < max(x.ndim, count + len(others)):
        return NotImplemented

    axes = (*addressed, *others)
    moved = x.permute(axes)
    table = _merge(moved, *itertools.accumulate([len(integers), *map(len, masks)]))
    linear = _linearize(list(integers.values()), moved.shape[: len(integers)])
    # The last axis of the positions stays: masks broadcast along it, by counts that are not known.
    updates = _move_positions_first(source.to(x.device), addressed, count, count + len(others))
    updates = updates.expand(*linear.shape[:-1], -1, *moved.shape[len(addressed) :])
    merged = [_merge(linear, count - 1), *map(Tensor.flatten, masks.values())]
    result = aten.index_put(table, merged, _merge(updates, count - 1, count), accumulate)
    restored = result.reshape(moved.shape).movedim(tuple(range(x.ndim)), axes)
    return aten.copy(torch.empty_like(x), restored)  # Which has the strides of eager code's result.


DECOMPOSITIONS: dict[Operator, Callable[..., Any]] = {
    aten.index_put.default: _index_put,
    **{
        op: functools.partial(_along_axis, op)
        for op in (aten.index_add.default, aten.index_copy.default)
    },
    **{op: functools.partial(_by_element, op) for op in SCATTERS_BY_ELEMENT},
}
