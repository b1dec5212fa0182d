# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks and aligns the operands, under the names that torch_scatter gives them."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from idx.torch._ops.arguments import checks
from idx.torch._ops.shapes import REAL_FLOATS, Shape


def check_index(src: Tensor, index: Tensor, name: str = "index") -> None:
    checks.check_tensor(src, "src")
    checks.check_tensor(index, name)
    if index.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"{name} must be torch.int64 or torch.int32, not {index.dtype}")
    checks.check_device(src, index, "src", name)


def check_floats(src: Tensor) -> None:
    checks.check_tensor(src, "src")
    if src.dtype not in REAL_FLOATS:
        raise TypeError(f"src must hold real floats of 16 bits or more, not {src.dtype}")


def check_numbers(src: Tensor, result: str) -> None:
    if src.dtype == torch.bool:
        raise TypeError(f"src must hold numbers for a {result}, not {src.dtype}")


def check_ordered(src: Tensor, result: str) -> None:
    if src.is_complex():
        raise TypeError(f"src must hold real numbers for a {result}, not {src.dtype}")


def check_reduce(reduce: str, choices: Sequence[str]) -> None:
    if reduce not in choices:
        raise ValueError(f"reduce must be one of {tuple(choices)}, not {reduce!r}")


def check_out(out: Tensor | None, src: Tensor, dim: int, extent: int | None = None) -> None:
    """`out` has the shape of `src`, but along `dim` it has `extent`, or any if that is None."""
    if out is None:
        return
    checks.check_tensor(out, "out")
    checks.check_alike(src, out, "src", "out")
    if out.ndim != src.ndim or resize(out.shape, dim, 0) != resize(src.shape, dim, 0):
        raise ValueError(
            f"out must have the shape of src, {tuple(src.shape)}, on all axes but {dim}, "
            f"not {tuple(out.shape)}"
        )
    if extent is not None and out.shape[dim] != extent:
        raise ValueError(f"out must have the extent {extent} on axis {dim}, not {out.shape[dim]}")


def deliver(result: Tensor, out: Tensor | None) -> Tensor:
    return result if out is None else out.copy_(result)


def resize(shape: Shape, dim: int, extent: int) -> Shape:
    return (*shape[:dim], extent, *shape[dim + 1 :])


def find_axis(dim: int, data: Tensor, name: str = "src") -> int:
    checks.check_integer(dim, "dim")
    if not -data.ndim <= dim < data.ndim:
        raise ValueError(f"dim {dim} is out of range for {name} of the shape {tuple(data.shape)}")
    return dim % data.ndim


def find_segment_axis(src: Tensor, index: Tensor, name: str = "index") -> int:
    check_index(src, index, name)
    if not 1 <= index.ndim <= src.ndim:
        raise ValueError(
            f"{name} must have at least one axis and no more than src, {tuple(src.shape)}, "
            f"but has the shape {tuple(index.shape)}"
        )
    return index.ndim - 1


def find_size(index: Tensor, dim: int, out: Tensor | None, dim_size: int | None) -> int:
    """Returns the number of rows. The host waits if only `index` tells it."""
    if out is not None:
        return out.shape[dim]
    if dim_size is None:
        return max(int(index.max()) + 1, 0) if index.numel() else 0
    # Programs often pass `index.max() + 1` as it is.
    if isinstance(dim_size, (Tensor, np.integer)) and math.prod(dim_size.shape) == 1:
        dim_size = dim_size.item()
    checks.check_integer(dim_size, "dim_size")
    if dim_size < 0:
        raise ValueError(f"dim_size must not be negative, but is {dim_size}")
    return dim_size


def align(index: Tensor, shape: Shape, dim: int, name: str = "index", other: str = "src") -> Tensor:
    """Adds axes of extent 1, so that `index` expands to `shape`."""
    leading = dim if index.ndim == 1 else 0
    trailing = len(shape) - leading - index.ndim
    extents = (*[1] * leading, *index.shape, *[1] * trailing)
    if trailing < 0 or any(
        extent != wanted and extent != 1 for extent, wanted in zip(extents, shape, strict=True)
    ):
        raise ValueError(
            f"{name} must broadcast to {other}, {tuple(shape)}, from axis {leading} on, "
            f"but has the shape {tuple(index.shape)}"
        )
    return index.view(extents)


def align_segments(index: Tensor, src: Tensor, name: str) -> Tensor:
    """Aligns an index whose last axis has an extent of its own."""
    dim = index.ndim - 1
    shape = resize(src.shape, dim, index.shape[dim])
    other = f"src with its own extent on axis {dim}"
    return drop_repeats(align(index, shape, dim, name, other), dim)


def drop_repeats(index: Tensor, dim: int) -> Tensor:
    """Gives the extent 1 to each axis but `dim` along which `index` is only expanded."""
    for axis in range(index.ndim):
        if axis != dim and index.stride(axis) == 0 and index.shape[axis] > 1:
            index = index.narrow(axis, 0, 1)
    return index
