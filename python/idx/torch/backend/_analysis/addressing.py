# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Restates the indices of ATen's gathers and scatters in idx's terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from idx.torch._ops.shapes import Shape, index_shape
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    are_equal,
    aten,
    guard_equal,
    is_one,
    operand,
    skip_idle_views,
    value,
)

MASKS = (torch.bool, torch.uint8)


class Unsuitable(Exception):
    """Says why an operator is left to Inductor."""


@dataclass(frozen=True)
class Addressing:
    index: Sequence[Node]
    axis: int
    wrap: bool
    batch_dims: int = 0
    # The order into which the axes of the table must first be put.
    permutation: Sequence[int] = ()

    @property
    def permutes(self) -> bool:
        return list(self.permutation) != sorted(self.permutation)

    @property
    def positions(self) -> Shape:
        return index_shape([value(index) for index in self.index])

    def has_index_of(self, other: "Addressing") -> bool:
        """Whether both address one axis, the same, by one index."""
        return (
            (len(self.index), self.batch_dims, other.batch_dims) == (1, 0, 0)
            and self.axis == other.axis
            and are_equal(self.index, other.index)
        )


def is_mask(index: Node | None) -> bool:
    return index is not None and value(index).dtype in MASKS


def along_axis(index: Node, axis: int) -> Addressing:
    """For `index_add` and `embedding`."""
    return Addressing([skip_idle_views(index)], axis, wrap=False)


def advanced(indices: Sequence[Node | None], rank: int) -> Addressing:
    """For `x[indices]`, where None stands for a whole axis, and `x` has `rank` axes.

    Axes that are not adjacent move to the front, where PyTorch has them in the addressed data.
    """
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    present = [skip_idle_views(index) for index in indices if index is not None]
    if any(map(is_mask, present)):
        raise Unsuitable("it is indexed by a mask")
    if not axes:
        raise Unsuitable("it has no index")
    if axes[-1] - axes[0] + 1 == len(axes):
        return Addressing(present, axes[0], wrap=True)
    others = [axis for axis in range(rank) if axis not in axes]
    return Addressing(present, 0, wrap=True, permutation=[*axes, *others])


def elementwise(build: Builder, table: Node, dim: int, index: Node) -> Addressing:
    """For `gather` and `scatter_add`, which have an index for each element.

    An axis along which the index repeats needs no index at all, and the others are batch axes.
    The permutation also applies to the addressed data.
    """
    shape, rank = value(table).shape, value(table).ndim
    if rank == 0 or value(index).ndim != rank:
        raise Unsuitable("it works on a single element")
    dim %= rank
    others = [axis for axis in range(rank) if axis != dim]
    if not guard_equal([value(index).shape[a] for a in others], [shape[a] for a in others]):
        raise Unsuitable("its index covers only a part of the other axes")

    index = _before_repetition(index, dim)
    repeated = [axis for axis in others if repeats(value(index), axis)]
    batch = [axis for axis in others if axis not in repeated]
    index = build.permute(index, [*batch, dim, *repeated])
    for _ in repeated:
        index = build.call(aten.select.int, index, len(batch) + 1, 0)
    permutation = [*batch, *sorted([dim, *repeated])]
    return Addressing(
        [skip_idle_views(index)], permutation.index(dim), False, len(batch), permutation
    )


def repeats(index: torch.Tensor, axis: int) -> bool:
    return is_one(index.shape[axis]) or statically_known_true(index.stride(axis) == 0)


def _before_repetition(index: Node, dim: int) -> Node:
    """Looks through copies that only stretch axes of extent 1, other than `dim`."""
    while index.target in (aten.clone.default, aten.expand.default, aten.repeat.default):
        before, after = value(operand(index)).shape, value(index).shape
        if len(before) != len(after) or not all(
            always_equal([before[axis]], [after[axis]]) or (axis != dim and is_one(before[axis]))
            for axis in range(len(after))
        ):
            break
        index = operand(index)
    return index
