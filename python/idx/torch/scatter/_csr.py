# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The segments that offsets give, along their last axis."""

import math

import torch
from torch import Tensor

from idx.torch._ops.functions import gather
from idx.torch._ops.reduction_ops import segment_ids
from idx.torch.scatter import _operands, _reductions
from idx.torch.scatter._groups import Groups
from idx.torch.scatter._operands import check_reduce, deliver


def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """Reduces `src` from each offset in `indptr` up to the next. `out` is overwritten.

    >>> segment_csr(torch.tensor([1, 5, 2]), torch.tensor([0, 2, 2, 3])).tolist()
    [6, 0, 2]
    """
    check_reduce(reduce, _reductions.SEGMENT_REDUCTIONS)
    if reduce in ("min", "max"):
        return (segment_min_csr if reduce == "min" else segment_max_csr)(src, indptr, out)[0]
    return (segment_mean_csr if reduce == "mean" else segment_sum_csr)(src, indptr, out)


def segment_sum_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The sum of each segment."""
    groups = _group(src, indptr, out)
    return deliver(_reductions.add(groups, src, None), out)


segment_add_csr = segment_sum_csr


def segment_mean_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The mean of each segment. Integers round towards zero."""
    groups = _group(src, indptr, out)
    return deliver(_reductions.average(groups, src, None, "trunc"), out)


def segment_min_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The least element of each segment and its position, as in `scatter_min`."""
    groups = _group(src, indptr, out)
    rows, arg = _reductions.find_extreme(groups, src, None, "min")
    return deliver(rows, out), arg


def segment_max_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The greatest element of each segment and its position, as in `scatter_max`."""
    groups = _group(src, indptr, out)
    rows, arg = _reductions.find_extreme(groups, src, None, "max")
    return deliver(rows, out), arg


def gather_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Repeats each row of `src` over its segment. Without `out`, the host waits for the length.

    Positions outside all segments keep the values of `out`, or are 0.

    >>> gather_csr(torch.tensor([6, 0, 2]), torch.tensor([0, 2, 2, 3])).tolist()
    [6, 6, 2]
    """
    offsets, dim = _align(src, indptr)
    if offsets.shape[dim] - 1 != src.shape[dim]:
        raise ValueError(
            f"indptr must have {src.shape[dim] + 1} offsets, one more than src has rows on axis "
            f"{dim}, not {indptr.shape[dim]}"
        )
    _operands.check_out(out, src, dim)
    if out is None:
        length = max(int(offsets.max()), 0) if offsets.numel() else 0
        return _expand_offsets(offsets, dim, length).gather(src)
    groups = _expand_offsets(offsets, dim, out.shape[dim])
    is_in_segment = (groups.index >= 0) & (groups.index < groups.size)
    return out.copy_(torch.where(is_in_segment, groups.gather(src), out))


def _group(src: Tensor, indptr: Tensor, out: Tensor | None) -> Groups:
    offsets, dim = _align(src, indptr)
    _operands.check_out(out, src, dim, offsets.shape[dim] - 1)
    return _expand_offsets(offsets, dim, src.shape[dim])


def _align(src: Tensor, indptr: Tensor) -> tuple[Tensor, int]:
    dim = _operands.find_segment_axis(src, indptr, "indptr")
    offsets = _operands.align_segments(indptr, src, "indptr")
    if offsets.shape[dim] == 0:
        offsets = offsets.new_zeros(_operands.resize(offsets.shape, dim, 1))
    return offsets, dim


def _expand_offsets(offsets: Tensor, dim: int, length: int) -> Groups:
    batches, count = math.prod(offsets.shape[:dim]), offsets.shape[dim]
    if batches == 0:
        ids = offsets.new_empty(0)
    elif batches == 1:
        ids = segment_ids(offsets.view(count), length)
    else:
        ids = _find_batched_ids(offsets.reshape(batches, count), length)
    index = ids.view(_operands.resize(offsets.shape, dim, length))
    return Groups(index, dim, count - 1, is_sorted=True, out_of_bounds="drop")


def _find_batched_ids(offsets: Tensor, length: int) -> Tensor:
    """Lays the batches end to end, since `segment_ids` takes one vector."""
    batches, count = offsets.shape
    positions = torch.arange(batches * length + 1, device=offsets.device)
    # Unlike arithmetic, a gather refuses an offset that reaches into another batch.
    windows = positions.as_strided((batches, length + 1), (length, 1))
    joined = gather(windows, offsets, 1, batch_dims=1, wrap=False).flatten()
    ids: Tensor = segment_ids(joined, batches * length).view(batches, length)
    return ids - count * torch.arange(batches, device=offsets.device).unsqueeze(1)
