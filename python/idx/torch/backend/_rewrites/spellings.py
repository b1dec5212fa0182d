# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decompositions that restate the rarer scatters as ones that idx takes.

An entry that returns `NotImplemented` keeps its op.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import get_decompositions
from torch.fx.experimental.symbolic_shapes import guard_or_false

from idx.torch._ops import gradient_ops, masks
from idx.torch._ops.library import Operator
from idx.torch.backend._analysis.graph import aten, is_one
from idx.torch.backend._analysis.scatters import is_suitable


def _put_at_masks(
    x: Tensor, indices: Sequence[Tensor | None], source: Tensor, accumulate: bool = False
) -> Any:
    """Inductor would call PyTorch's, which waits for the count of a mask."""
    present = [i.bool() if i.dtype == torch.uint8 else i for i in indices if i is not None]
    has_masks = [masks.is_mask(index) for index in present]
    # Inductor makes a `where` of that.
    is_fill = len(present) == 1 and is_one(source.numel())
    if is_fill or not any(has_masks) or any(masks.is_mask(i) and not i.ndim for i in present):
        return NotImplemented
    if not is_suitable(x, source, present, "sum" if accumulate else "last"):
        return NotImplemented

    axes = _list_addressed_axes(indices)
    if axes[0] and axes[-1] - axes[0] + 1 == len(axes):
        rank = max(1 if masks.is_mask(index) else index.ndim for index in present)
        missing = x.ndim - len(axes) + rank - source.ndim
        if missing < 0:
            return NotImplemented
        source = source.view(*[1] * missing, *source.shape)
        source = source.movedim([axes[0] + axis for axis in range(rank)], list(range(rank)))
    front = list(range(len(axes)))
    result = gradient_ops.index_put(x.movedim(axes, front), source, present, accumulate)
    return aten.copy(x, result.movedim(front, axes))


def _list_addressed_axes(indices: Sequence[Tensor | None]) -> list[int]:
    is_addressed: list[bool] = []
    for index in indices:
        is_mask = index is not None and index.dtype in (torch.bool, torch.uint8)
        is_addressed += [index is not None] * (index.ndim if index is not None and is_mask else 1)
    return [axis for axis, holds in enumerate(is_addressed) if holds]


def _scatter_into_part(
    op: Operator, x: Tensor, dim: int, index: Tensor, source: Tensor, *args: Any, **kwargs: Any
) -> Any:
    """Cuts `x` down to the part of the other axes that `index` covers."""
    reduce = "last" if op == aten.scatter.src else "sum"
    if x.ndim == index.ndim and is_suitable(x, source, [index], reduce):
        for axis, extent in enumerate(index.shape):
            if axis != dim % x.ndim and guard_or_false(extent < x.shape[axis]):
                part = op(x.narrow(axis, 0, extent), dim, index, source, *args, **kwargs)
                return x.slice_scatter(part, axis, 0, extent)
    return NotImplemented


_BY_ELEMENT = (
    aten.scatter.reduce,
    aten.scatter.src,
    aten.scatter_add.default,
    aten.scatter_reduce.two,
)

DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    aten.index_put.default: _put_at_masks,
    **{op: functools.partial(_scatter_into_part, op) for op in _BY_ELEMENT},
    **get_decompositions([aten._unsafe_masked_index_put_accumulate]),
}
