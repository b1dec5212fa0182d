# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks the arguments of the public functions, whose faults the dispatcher would word badly."""

from collections.abc import Sequence
from types import EllipsisType

import torch
from torch import Tensor

from idx._ops.arguments import OutOfBounds as OutOfBounds
from idx._ops.arguments import Reduce as Reduce
from idx._ops.arguments import expand_slices

Index = Tensor | Sequence[Tensor]
SliceItem = slice | int | EllipsisType

_INTEGERS = (int, torch.SymInt)

# Stands for a bound that is left out. Slices clamp it, and it can be negated in 64 bits.
_FAR = 2**62


def check_tensor(value: object, name: str) -> None:
    if not isinstance(value, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(value).__name__}")


def check_integer(value: object, name: str) -> None:
    if not isinstance(value, _INTEGERS) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")


def check_axis_count(value: int, name: str) -> None:
    check_integer(value, name)
    if not -_FAR <= value <= _FAR:
        raise ValueError(f"{name} is {value}, which is out of range for any tensor")


def check_order(order: object) -> None:
    if order is not None:
        check_tensor(order, "order")


def check_alike(x: Tensor, y: Tensor, x_name: str, y_name: str) -> None:
    if x.dtype != y.dtype:
        raise TypeError(f"{y_name} is {y.dtype}, but {x_name} is {x.dtype}")
    check_device(x, y, x_name, y_name)


def check_device(x: Tensor, y: Tensor, x_name: str, y_name: str) -> None:
    if x.device != y.device:
        raise ValueError(f"{y_name} is on {y.device}, but {x_name} is on {x.device}")


def index_list(index: Index, name: str = "index") -> list[Tensor]:
    if isinstance(index, Tensor):
        return [index]
    if not isinstance(index, (tuple, list)):
        raise TypeError(f"{name} must be a tensor or a tuple of them, not {type(index).__name__}")
    if not index:
        raise ValueError(f"{name} must hold at least one tensor")
    for part in index:
        check_tensor(part, f"each part of {name}")
    return list(index)


def extents(shape: Sequence[int], name: str) -> list[int]:
    if not isinstance(shape, (tuple, list)):
        raise TypeError(f"{name} must be a tuple of integers, not {type(shape).__name__}")
    for extent in shape:
        check_integer(extent, f"each extent of {name}")
        # A symbolic extent is that of a tensor, and comparing it would only add a guard.
        if isinstance(extent, int) and not 0 <= extent < 2**63:
            raise ValueError(f"an extent of {name} is negative or too large: {extent}")
    return list(shape)


def destination(dest: Tensor | Sequence[int]) -> tuple[Tensor | None, list[int]]:
    """Returns the tensor, or else the shape of the zeros."""
    if isinstance(dest, Tensor):
        return dest, []
    return None, extents(dest, "dest, if not a tensor,")


def reduction(reduce: Reduce, name: str) -> str:
    if reduce not in ("sum", "mean", "prod", "max", "min", "last"):
        raise ValueError(
            f"{name} must be 'sum', 'mean', 'prod', 'max', 'min' or 'last', not {reduce!r}"
        )
    return reduce


def padding_row(padding_idx: int | None, rows: int) -> int:
    """Returns -1 for None."""
    if padding_idx is None:
        return -1
    check_integer(padding_idx, "padding_idx")
    if not -rows <= padding_idx < rows:
        raise IndexError(f"padding_idx {padding_idx} is out of range for {rows} rows")
    return padding_idx + rows if padding_idx < 0 else padding_idx


def addressing(
    axis: int, batch_dims: int, out_of_bounds: OutOfBounds, wrap: bool
) -> tuple[int, int, str, bool]:
    check_axis_count(axis, "axis")
    check_axis_count(batch_dims, "batch_dims")
    if out_of_bounds not in ("error", "clamp", "drop", "assume"):
        raise ValueError(
            f"out_of_bounds must be 'error', 'clamp', 'drop' or 'assume', not {out_of_bounds!r}"
        )
    return axis, batch_dims, out_of_bounds, bool(wrap)


def slice_bounds(
    slices: SliceItem | tuple[SliceItem, ...], shape: Sequence[int]
) -> tuple[list[tuple[int, int, int]], list[int]]:
    """Returns start, stop and step for each leading axis, and the axes that an integer drops."""
    bounds: list[tuple[int, int, int]] = []
    dropped = []
    for axis, item in enumerate(expand_slices(slices, len(shape))):
        if isinstance(item, slice):
            bounds.append(_explicit_bounds(item))
        else:
            check_integer(item, "an item of slices that is no slice or Ellipsis")
            if not -shape[axis] <= item < shape[axis]:
                raise IndexError(
                    f"index {item} is out of range for axis {axis} of extent {shape[axis]}"
                )
            bounds.append((item, _FAR if item == -1 else item + 1, 1))
            dropped.append(axis)
    return bounds, dropped


def _explicit_bounds(item: slice) -> tuple[int, int, int]:
    step = _bound(item.step, 1)
    if step == 0:
        raise ValueError("the step of a slice cannot be 0")
    if step > 0:
        return _bound(item.start, 0), _bound(item.stop, _FAR), step
    return _bound(item.start, -1), _bound(item.stop, -_FAR), step


def _bound(value: int | None, default: int) -> int:
    if value is None:
        return default
    check_integer(value, "a bound of a slice")
    return max(-_FAR, min(value, _FAR))
