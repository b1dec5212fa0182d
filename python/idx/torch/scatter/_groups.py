# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Restates an index for each element as idx's index for whole rows."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from idx.torch._ops import functions, reductions
from idx.torch._ops.arguments import OutOfBounds, Reduce
from idx.torch._ops.shapes import Shape
from idx.torch.scatter import _operands


@dataclass(frozen=True)
class Groups:
    """Says to which of `size` rows along `dim` each element of the data belongs.

    `index` has the rank of the data, and the extent 1 on the axes on which it does not depend.
    The other axes are idx's batch axes, which must come first. The methods take and return
    tensors in the caller's order of axes.
    """

    index: Tensor
    dim: int
    size: int
    is_sorted: bool = False
    out_of_bounds: OutOfBounds = "error"

    def reduce(self, src: Tensor, reduce: Reduce, start: Tensor | None = None) -> Tensor:
        """`start` is one more term. Without it, empty rows are 0."""
        return self.restore(self._scatter(src, reduce, start, return_arg=False))

    def reduce_with_arg(self, src: Tensor, reduce: Reduce) -> tuple[Tensor, Tensor]:
        rows, arg = self._scatter(src, reduce, None, return_arg=True)
        return self.restore(rows), self.restore(arg)

    def count(self) -> Tensor:
        """Returns the exact number of elements of each row, which broadcasts to the rows."""
        one = self.index.new_ones((), dtype=torch.int64)
        return self.reduce(one.expand(self.index.shape), "sum")

    def gather(self, rows: Tensor) -> Tensor:
        elements = functions.gather(
            self.arrange(rows),
            self.row_index,
            self.axis,
            batch_dims=len(self.batch_axes),
            out_of_bounds=self.out_of_bounds,
            wrap=False,
        )
        return self.restore(elements)

    def rows_shape(self, src: Tensor) -> Shape:
        return _operands.resize(src.shape, self.dim, self.size)

    @property
    def batch_axes(self) -> list[int]:
        shape = self.index.shape
        return [axis for axis in range(len(shape)) if axis != self.dim and shape[axis] != 1]

    @property
    def axis(self) -> int:
        """Where `dim` is in an arranged tensor."""
        return self._order.index(self.dim)

    @property
    def row_index(self) -> Tensor:
        """The index as idx takes it, with only the batch axes and `dim`."""
        extents = [self.index.shape[axis] for axis in (*self.batch_axes, self.dim)]
        return self.arrange(self.index).view(extents)

    def arrange(self, data: Tensor) -> Tensor:
        return _permute(data, self._order)

    def restore(self, arranged: Tensor) -> Tensor:
        order = self._order
        return _permute(arranged, [order.index(axis) for axis in range(len(order))]).contiguous()

    @property
    def _order(self) -> list[int]:
        batch = self.batch_axes
        return batch + [axis for axis in range(self.index.ndim) if axis not in batch]

    def _scatter(self, src: Tensor, reduce: Reduce, start: Tensor | None, return_arg: bool) -> Any:
        updates, axis = self.arrange(src), self.axis
        return reductions.scatter_reduce(
            _operands.resize(updates.shape, axis, self.size)
            if start is None
            else self.arrange(start),
            self.row_index,
            updates,
            reduce,
            axis,
            return_arg=return_arg,
            batch_dims=len(self.batch_axes),
            out_of_bounds=self.out_of_bounds,
            wrap=False,
            sorted=self.is_sorted,
        )


def group(
    src: Tensor,
    index: Tensor,
    dim: int,
    out: Tensor | None,
    dim_size: int | None,
    *,
    is_sorted: bool = False,
) -> Groups:
    """Checks the arguments of a scatter, and returns its groups."""
    _operands.check_index(src, index)
    dim = _operands.find_axis(dim, src)
    _operands.check_out(out, src, dim)
    index = _operands.drop_repeats(_operands.align(index, src.shape, dim), dim)
    index = index.expand(_operands.resize(index.shape, dim, src.shape[dim]))
    return Groups(index, dim, _operands.find_size(index, dim, out, dim_size), is_sorted)


def _permute(data: Tensor, order: list[int]) -> Tensor:
    return data if order == sorted(order) else data.permute(order)
