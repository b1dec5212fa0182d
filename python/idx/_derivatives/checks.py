# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks the arguments of the differentiable functions, so that all frameworks refuse alike."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Generic

from idx._derivatives.arrays import Array
from idx._ops.arguments import OutOfBounds, Reduce, expand_slices

SliceItem = slice | int | EllipsisType

# Stands for a bound that is left out. Slices clamp it, and it can be negated in 64 bits.
_FAR = 2**62


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for a tensor of rank {rank}")
    return axis % rank


class Checks(Generic[Array]):
    """`integers` are `int` and the framework's symbolic extents."""

    def __init__(self, tensor: type[Array], integers: tuple[type, ...]) -> None:
        self._tensor = tensor
        self._integers = integers

    def check_tensor(self, value: object, name: str) -> None:
        if not isinstance(value, self._tensor):
            raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")

    def check_integer(self, value: object, name: str) -> None:
        if not isinstance(value, self._integers) or isinstance(value, bool):
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}")

    def check_axis_count(self, value: int, name: str) -> None:
        self.check_integer(value, name)
        if not -_FAR <= value <= _FAR:
            raise ValueError(f"{name} is {value}, which is out of range for any tensor")

    def check_order(self, order: object) -> None:
        if order is not None:
            self.check_tensor(order, "order")

    def check_alike(self, x: Array, y: Array, x_name: str, y_name: str) -> None:
        if x.dtype != y.dtype:
            raise TypeError(f"{y_name} is {y.dtype}, but {x_name} is {x.dtype}")
        self.check_device(x, y, x_name, y_name)

    def check_device(self, x: Array, y: Array, x_name: str, y_name: str) -> None:
        if x.device != y.device:
            raise ValueError(f"{y_name} is on {y.device}, but {x_name} is on {x.device}")

    def check_index_add(self, x: Array, dim: int, index: Array, source: Array) -> None:
        self.check_tensor(x, "x")
        self.check_tensor(source, "source")
        self.check_alike(x, source, "x", "source")
        self.check_tensor(index, "index")
        self.check_integer(dim, "dim")
        if index.ndim > 1:
            raise ValueError(f"index must be a vector, but has the shape {tuple(index.shape)}")

    def check_embedding(self, index: Array, weight: Array, order: Array | None) -> None:
        self.check_tensor(index, "index")
        self.check_tensor(weight, "weight")
        self.check_order(order)
        if weight.ndim != 2:
            raise ValueError(f"weight must be a matrix, but has the shape {tuple(weight.shape)}")

    def check_segments(self, updates: Array, offsets: Array, axis: int) -> None:
        self.check_tensor(updates, "updates")
        self.check_tensor(offsets, "offsets")
        self.check_device(updates, offsets, "updates", "offsets")
        self.check_integer(axis, "axis")

    def check_logits(self, logits: Array, index: Array, size: int, axis: int) -> None:
        self.check_tensor(logits, "logits")
        self.check_tensor(index, "index")
        self.extents([size], "size")
        self.check_axis_count(axis, "axis")

    def check_bags(self, table: Array, ids: Array, offsets: Array, weights: Array | None) -> None:
        self.check_tensor(table, "table")
        self.check_tensor(ids, "ids")
        self.check_tensor(offsets, "offsets")
        if weights is not None:
            self.check_tensor(weights, "weights")

    def index_list(self, index: Array | Sequence[Array], name: str = "index") -> list[Array]:
        if isinstance(index, self._tensor):
            return [index]
        if not isinstance(index, (tuple, list)):
            raise TypeError(
                f"{name} must be a tensor or a tuple of them, not {type(index).__name__}"
            )
        if not index:
            raise ValueError(f"{name} must hold at least one tensor")
        for part in index:
            self.check_tensor(part, f"each part of {name}")
        return list(index)

    def extents(self, shape: Sequence[int], name: str) -> list[int]:
        if not isinstance(shape, (tuple, list)):
            raise TypeError(f"{name} must be a tuple of integers, not {type(shape).__name__}")
        for extent in shape:
            self.check_integer(extent, f"each extent of {name}")
            # A symbolic extent is that of a tensor, and comparing it would only add a guard.
            if isinstance(extent, int) and not 0 <= extent < 2**63:
                raise ValueError(f"an extent of {name} is negative or too large: {extent}")
        return list(shape)

    def destination(self, dest: Array | Sequence[int]) -> tuple[Array | None, list[int]]:
        """Returns the tensor, or else the shape of the zeros."""
        if isinstance(dest, self._tensor):
            return dest, []
        return None, self.extents(dest, "dest, if not a tensor,")

    def reduction(self, reduce: Reduce, name: str) -> Reduce:
        if reduce not in ("sum", "mean", "prod", "max", "min", "last"):
            raise ValueError(
                f"{name} must be 'sum', 'mean', 'prod', 'max', 'min' or 'last', not {reduce!r}"
            )
        return reduce

    def padding_row(self, padding_idx: int | None, rows: int) -> int:
        """Returns -1 for None."""
        if padding_idx is None:
            return -1
        self.check_integer(padding_idx, "padding_idx")
        if not -rows <= padding_idx < rows:
            raise IndexError(f"padding_idx {padding_idx} is out of range for {rows} rows")
        return padding_idx + rows if padding_idx < 0 else padding_idx

    def addressing(
        self, axis: int, batch_dims: int, out_of_bounds: OutOfBounds, wrap: bool
    ) -> tuple[int, int, OutOfBounds, bool]:
        # The usual values need no calls, which would add a tenth to a small op.
        if not (type(axis) is type(batch_dims) is int and abs(axis) + abs(batch_dims) < _FAR):
            self.check_axis_count(axis, "axis")
            self.check_axis_count(batch_dims, "batch_dims")
        if out_of_bounds not in ("error", "clamp", "drop", "assume"):
            raise ValueError(
                f"out_of_bounds must be 'error', 'clamp', 'drop' or 'assume', not {out_of_bounds!r}"
            )
        return axis, batch_dims, out_of_bounds, bool(wrap)

    def slice_bounds(
        self, slices: SliceItem | tuple[SliceItem, ...], shape: Sequence[int]
    ) -> tuple[list[tuple[int, int, int]], list[int]]:
        """Returns start, stop and step for each leading axis, and the axes that integers drop."""
        bounds: list[tuple[int, int, int]] = []
        dropped = []
        for axis, item in enumerate(expand_slices(slices, len(shape))):
            if isinstance(item, slice):
                bounds.append(self._explicit_bounds(item))
            else:
                self.check_integer(item, "an item of slices that is no slice or Ellipsis")
                if not -shape[axis] <= item < shape[axis]:
                    raise IndexError(
                        f"index {item} is out of range for axis {axis} of extent {shape[axis]}"
                    )
                bounds.append((item, _FAR if item == -1 else item + 1, 1))
                dropped.append(axis)
        return bounds, dropped

    def _explicit_bounds(self, item: slice) -> tuple[int, int, int]:
        step = self._bound(item.step, 1)
        if step == 0:
            raise ValueError("the step of a slice cannot be 0")
        if step > 0:
            return self._bound(item.start, 0), self._bound(item.stop, _FAR), step
        return self._bound(item.start, -1), self._bound(item.stop, -_FAR), step

    def _bound(self, value: int | None, default: int) -> int:
        if value is None:
            return default
        self.check_integer(value, "a bound of a slice")
        return max(-_FAR, min(value, _FAR))
