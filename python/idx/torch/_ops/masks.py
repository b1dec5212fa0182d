# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Restates the masks of an `index_put` as integers, without learning how many elements are true.

PyTorch lists a mask by `nonzero`, for which the host waits and which no CUDA graph can capture.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from idx.torch._ops.checks import check_put
from idx.torch._ops.shapes import Shape, is_known
from idx.torch._ops.steps import Steps


class Listing(NamedTuple):
    """Integer indices into a table of `shape`, in which the axes of each mask are merged."""

    shape: Shape
    indices: list[Tensor]
    value: Tensor
    # If the last axis of the indices is padded, with copies of its first place: which are not.
    is_real: Tensor | None


def is_mask(index: Tensor) -> bool:
    return index.dtype == torch.bool


def count_axes(indices: Sequence[Tensor]) -> int:
    return sum(index.ndim if is_mask(index) else 1 for index in indices)


def get_leading_extents(x: Tensor, indices: Sequence[Tensor], value: Tensor) -> Shape:
    """Returns those of `value` that lie before the axes of a row of `x`."""
    return value.shape[: max(value.ndim - x.ndim + count_axes(indices), 0)]


def depends_on_data(extent: int) -> bool:
    """Whether a graph cannot tell if it is 1, and so broadcasts."""
    return not (is_known(extent == 1) or is_known(extent != 1))


def list_masks(steps: Steps, x: Tensor, indices: Sequence[Tensor], value: Tensor) -> Listing:
    """Lists the masks at the length that `value` or another index has, or else pads them."""
    addressed, inner = x.shape[: count_axes(indices)], x.shape[count_axes(indices) :]
    leading = get_leading_extents(x, indices, value)
    # On a GPU, idx reports a count that does not fit later. It need not see rows that are known.
    sees_rows = any(map(depends_on_data, value.shape[len(leading) :]))
    nothing = x.new_zeros((), dtype=torch.float32).expand(x.shape if sees_rows else addressed)
    checked = steps.resolve(check_put)(nothing, indices, value.shape if sees_rows else leading)

    def count_to(extent: int) -> Tensor:
        return steps.follow(checked, torch.arange(extent, device=x.device))

    integers = [index.shape for index in indices if not is_mask(index)]
    *outer, stated = _broadcast([(1,), leading, *integers])
    is_padded = not is_known(stated != 1)
    length = _pad(stated, addressed, indices) if is_padded else stated
    places = count_to(length)
    counts = {i: index.count_nonzero() for i, index in enumerate(indices) if is_mask(index)}
    is_real = None
    if is_padded:
        is_real = places < _broadcast_counts([places.new_full((), stated), *counts.values()])

    shape, listed = [], []
    for i, index in enumerate(indices):
        if is_mask(index):
            positions = index.reshape(-1).nonzero_static(size=length, fill_value=0).squeeze(1)
            # The padding also broadcasts a mask with one true element.
            listed.append(positions.index_select(0, places * (places < counts[i])))
        else:
            # An index that addresses nothing may be out of range.
            used = index if is_real is None else index * is_real.any()
            listed.append(_stretch(used, (*outer, length), count_to))
        shape.append(index.numel() if is_mask(index) else x.shape[count_axes(indices[:i])])
    stretched = _stretch(value, (*outer, length, *inner), count_to)
    return Listing((*shape, *inner), listed, stretched, is_real)


def _broadcast(shapes: list[Shape]) -> Shape:
    """Assumes that they fit, and so adds no guard for an extent that depends on data."""
    joint = []
    for extents in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        known = [extent for extent in extents if is_known(extent != 1)]
        unknown = [1, *filter(depends_on_data, extents)]
        # The greatest, unless one is 0.
        joint.append(known[0] if known else _max(*unknown) * _min(*unknown))
    return joint[::-1]


def _pad(stated: int, addressed: Shape, indices: Sequence[Tensor]) -> int:
    """Returns the length of the longest mask if `stated` is 1, and else `stated`."""
    # An empty table has no place that the padding could name.
    longest = _max(*(index.numel() for index in indices if is_mask(index))) * _min(1, *addressed)
    # A graph cannot branch on it. The first term is positive only at 1, and the second above.
    return _max(0, longest * _min(stated, 2 - stated), _min(stated, 2 * stated - 2))


def _max(*extents: int) -> int:
    return functools.reduce(torch.sym_max, extents)


def _min(*extents: int) -> int:
    return functools.reduce(torch.sym_min, extents)


def _stretch(operand: Tensor, shape: Shape, count_to: Callable[[int], Tensor]) -> Tensor:
    """Broadcasts those axes to `shape` whose extents depend on data."""
    for axis in range(-operand.ndim, 0):
        if depends_on_data(extent := operand.shape[axis]):
            operand = operand.index_select(axis, count_to(shape[axis]).clamp(max=extent - 1))
    return operand


def _broadcast_counts(counts: list[Tensor]) -> Tensor:
    return functools.reduce(lambda joint, count: torch.where(joint == 1, count, joint), counts)
