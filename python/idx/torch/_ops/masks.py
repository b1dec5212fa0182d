# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Restates the masks of an `index_put` as integers, without learning how many elements are true.

PyTorch lists a mask by `nonzero`, for which the host waits and which no CUDA graph can capture.
"""

import functools
from collections.abc import Sequence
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


def list_masks(steps: Steps, x: Tensor, indices: Sequence[Tensor], value: Tensor) -> Listing:
    """Lists the masks at the length that `value` or another index has, or else pads them."""
    addressed, inner = x.shape[: count_axes(indices)], x.shape[count_axes(indices) :]
    leading = value.shape[: max(value.ndim - len(inner), 0)]
    # On a GPU, idx reports a count that does not fit later.
    nothing = x.new_zeros((), dtype=torch.float32).expand(addressed)
    checked = steps.resolve(check_put)(nothing, indices, leading)

    stated = _find_stated_count(indices, leading)
    is_padded = not is_known(stated != 1)
    length = _pad(stated, addressed, indices) if is_padded else stated
    places = steps.follow(checked, torch.arange(length, device=x.device))
    shape, listed, counts = [], [], [places.new_full((), stated)]
    for i, index in enumerate(indices):
        if is_mask(index):
            counts.append(index.count_nonzero())
            positions = index.reshape(-1).nonzero_static(size=length, fill_value=0).squeeze(1)
            # The padding also broadcasts a mask with one true element.
            listed.append(positions.index_select(0, places * (places < counts[-1])))
        else:
            listed.append(_stretch(index, index.ndim - 1, places))
        shape.append(index.numel() if is_mask(index) else x.shape[count_axes(indices[:i])])
    is_real = places < _broadcast_counts(counts) if is_padded else None
    return Listing((*shape, *inner), listed, _stretch(value, len(leading) - 1, places), is_real)


def _find_stated_count(indices: Sequence[Tensor], leading: Shape) -> int:
    """Returns what the last axes of the value's `leading` ones and of the integers broadcast to."""
    shapes = [leading, *(index.shape for index in indices if not is_mask(index))]
    extents = [1, *(shape[-1] for shape in shapes if shape and not is_known(shape[-1] == 1))]
    known = [extent for extent in extents if is_known(extent != 1)]
    return known[0] if known else _max(*extents) * _min(*extents)


def _pad(stated: int, addressed: Shape, indices: Sequence[Tensor]) -> int:
    """Returns the length of the longest mask if `stated` is 1, and else `stated`."""
    # An empty table has no place that the padding could name.
    longest = _max(*(index.numel() for index in indices if is_mask(index))) * _min(1, *addressed)
    # A graph cannot branch on a count that depends on data.
    return _max(0, longest * _min(stated, 2 - stated), _min(stated, 2 * stated - 2))


def _max(*extents: int) -> int:
    return functools.reduce(torch.sym_max, extents)


def _min(*extents: int) -> int:
    return functools.reduce(torch.sym_min, extents)


def _stretch(operand: Tensor, axis: int, places: Tensor) -> Tensor:
    """Broadcasts an axis whose extent depends on data, and may turn out to be 1."""
    if axis < 0 or is_known((extent := operand.shape[axis]) == 1) or is_known(extent != 1):
        return operand
    return operand.index_select(axis, places.clamp(max=extent - 1))


def _broadcast_counts(counts: list[Tensor]) -> Tensor:
    return functools.reduce(lambda joint, count: torch.where(joint == 1, count, joint), counts)
