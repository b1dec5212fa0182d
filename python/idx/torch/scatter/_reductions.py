# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The reductions, by torch_scatter's conventions. `start` holds the values that `out` had."""

from typing import Literal

import torch
from torch import Tensor

from idx.torch._ops.shapes import is_integer, widen
from idx.torch.scatter._groups import Groups
from idx.torch.scatter._operands import check_numbers, check_ordered

SEGMENT_REDUCTIONS = ("sum", "add", "mean", "min", "max")


def add(groups: Groups, src: Tensor, start: Tensor | None) -> Tensor:
    # PyTorch's sum into bools is their "or".
    return groups.reduce(src, "max" if src.dtype == torch.bool else "sum", start)


def multiply(groups: Groups, src: Tensor, start: Tensor | None) -> Tensor:
    check_numbers(src, "product")
    # The backward pass reads `start`, which the caller is about to overwrite.
    start = src.new_ones(groups.rows_shape(src)) if start is None else start.clone()
    return groups.reduce(src, "prod", start)


def average(
    groups: Groups, src: Tensor, start: Tensor | None, rounding: Literal["floor", "trunc"]
) -> Tensor:
    """`start` is added to the sum, but is not counted. `rounding` is that of integers."""
    check_numbers(src, "mean")
    has_integers = is_integer(src.dtype)
    if start is None and (rounding == "floor" or not has_integers):
        return groups.reduce(src, "mean")
    wide = src.long() if has_integers else widen(src)
    sums = groups.reduce(wide, "sum", None if start is None else start.to(wide.dtype))
    counts = groups.count().clamp(min=1)
    return sums.div(counts, rounding_mode=rounding if has_integers else None).to(src.dtype)


def find_extreme(
    groups: Groups, src: Tensor, start: Tensor | None, reduce: Literal["min", "max"]
) -> tuple[Tensor, Tensor]:
    """Returns the extremes and their positions. `start` wins a tie, and else the first does."""
    check_ordered(src, reduce)
    length = src.shape[groups.dim]
    if length == 0:
        rows, arg = groups.reduce_with_arg(src, reduce)
        return rows if start is None else rows + start, arg

    rows, arg = groups.reduce_with_arg(src.detach(), reduce)
    has_winner = arg < length
    if start is not None:
        is_better = rows > start if reduce == "max" else rows < start
        has_winner = has_winner & (is_better | (rows.isnan() & ~start.isnan()))
        arg = torch.where(has_winner, arg, length)
    if src.is_floating_point():
        # idx would share the gradient among ties; reading the winner gives it all to that one.
        # The gradients that meet at the clamped position are zeros, and add up in any order.
        rows = src.gather(groups.dim, arg.clamp(max=length - 1))
    return torch.where(has_winner, rows, src.new_zeros(()) if start is None else start), arg
