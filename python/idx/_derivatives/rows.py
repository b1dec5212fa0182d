# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The gathers and scatters of which the derivatives are made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from idx._derivatives.arrays import Addressing, Array, Arrays, Shape


@dataclass(frozen=True)
class Rows(Generic[Array]):
    """Moves data between the updates of one scatter and the rows that they address."""

    arrays: Arrays[Array]
    table: Shape
    addressed: Shape
    index: Sequence[Array]
    order: Array | None = None
    axis: int = 0
    batch_dims: int = 0
    out_of_bounds: str = "error"
    wrap: bool = True

    def gather(self, rows: Array) -> Array:
        return self.arrays.gather(rows, self._addressing)

    def sum(self, updates: Array) -> Array:
        return self.arrays.scatter_add(self.table, updates, self._addressing)

    def reduce(self, dest: Array | None, updates: Array, kind: str) -> Array:
        return self.arrays.scatter_reduce(dest, self.table, updates, kind, self._addressing)

    def count(self) -> Array:
        """Returns the number of updates of each row, which broadcasts to the table."""
        ones = self.arrays.ones(self._narrow(self.addressed), self.index[0], "int64")
        return self.arrays.scatter_add(self._narrow(self.table), ones, self._addressing)

    def are_last(self) -> Array:
        """Returns whether each update is the last of its row, which broadcasts to the updates."""
        shape, table = self._narrow(self.addressed), self._narrow(self.table)
        positions = self.arrays.arange(math.prod(shape), self.index[0]).reshape(shape)
        last = self.arrays.scatter_reduce(None, table, positions, "max", self._addressing)
        is_last: Array = self.gather(last) == positions
        return is_last

    @property
    def _addressing(self) -> Addressing[Array]:
        return self.index, self.order, self.axis, self.batch_dims, self.out_of_bounds, self.wrap

    def _narrow(self, shape: Shape) -> Shape:
        """Gives the extent 1 to the axes on which no index depends."""
        axis = self.axis % len(self.table)
        inner = len(self.table) - axis - len(self.index)
        outer = [1] * (axis - self.batch_dims)
        return [*shape[: self.batch_dims], *outer, *shape[axis : len(shape) - inner], *[1] * inner]
