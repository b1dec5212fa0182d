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

from idx.torch._ops.backend_ops import PUT_GRADIENTS
from idx.torch._ops.shapes import Shape, broadcast
from idx.torch._ops.steps import Steps


class Listing(NamedTuple):
    """Integer indices into a table of `shape`, in which the axes of each mask are merged."""

    shape: Shape
    indices: list[Tensor]
    # If the last axis of the indices is padded, with copies of its first place: which are not.
    is_real: Tensor | None


def is_mask(index: Tensor) -> bool:
    return index.dtype == torch.bool


def count_axes(indices: Sequence[Tensor]) -> int:
    return sum(index.ndim if is_mask(index) else 1 for index in indices)


def list_masks(steps: Steps, x: Tensor, indices: Sequence[Tensor], value: Tensor) -> Listing:
    """Lists the masks at the length that `value` or another index has, or else pads them."""
    inner = x.shape[count_axes(indices) :]
    extents = broadcast(
        (1,),
        value.shape[: max(value.ndim - len(inner), 0)],
        *(index.shape for index in indices if not is_mask(index)),
        what="value and the indices",
    )
    checked = _check_counts(steps, x, indices, extents)

    counts = {i: index.count_nonzero() for i, index in enumerate(indices) if is_mask(index)}
    is_padded = extents[-1] == 1
    longest = functools.reduce(torch.sym_max, (indices[i].numel() for i in counts))
    length = longest if is_padded else extents[-1]
    places = steps.follow(checked, torch.arange(length, device=x.device))
    shape, listed = [], list(indices)
    for i, index in enumerate(indices):
        if is_mask(index):
            positions = index.reshape(-1).nonzero_static(size=length, fill_value=0).squeeze(1)
            # The padding also broadcasts a mask with one true element.
            listed[i] = torch.where(places < counts[i], positions, positions[:1])
        shape.append(index.numel() if is_mask(index) else x.shape[count_axes(indices[:i])])
    is_real = places < _broadcast_counts(list(counts.values())) if is_padded else None
    return Listing((*shape, *inner), listed, is_real)


def _broadcast_counts(counts: list[Tensor]) -> Tensor:
    return functools.reduce(lambda joint, count: torch.where(joint == 1, count, joint), counts)


def _check_counts(steps: Steps, x: Tensor, indices: Sequence[Tensor], extents: Shape) -> Tensor:
    """Has idx compare the masks' counts with `extents`: on a GPU it reports a misfit later."""
    nothing = x.new_zeros((), dtype=torch.float32).expand(x.shape[: count_axes(indices)])
    zeros: Tensor = steps.resolve(PUT_GRADIENTS.one)(
        nothing, indices, extents, False, [False, True]
    )
    return zeros
