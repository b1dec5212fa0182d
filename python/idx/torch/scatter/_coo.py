# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The segments that a sorted index gives, along its last axis."""

from torch import Tensor

from idx.torch.scatter import _operands, _reductions
from idx.torch.scatter._groups import Groups, group
from idx.torch.scatter._operands import check_reduce, deliver


def segment_coo(
    src: Tensor,
    index: Tensor,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """`scatter` along the last axis of `index`, which must ascend, so that nothing is sorted.

    >>> segment_coo(torch.tensor([1, 5, 2]), torch.tensor([0, 0, 2])).tolist()
    [6, 0, 2]
    """
    check_reduce(reduce, _reductions.SEGMENT_REDUCTIONS)
    if reduce in ("min", "max"):
        find_extreme = segment_min_coo if reduce == "min" else segment_max_coo
        return find_extreme(src, index, out, dim_size)[0]
    return (segment_mean_coo if reduce == "mean" else segment_sum_coo)(src, index, out, dim_size)


def segment_sum_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The sum of each segment, added to `out`."""
    groups = _group(src, index, out, dim_size)
    return deliver(_reductions.add(groups, src, out), out)


segment_add_coo = segment_sum_coo


def segment_mean_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The mean of each segment. Integers round towards zero."""
    groups = _group(src, index, out, dim_size)
    return deliver(_reductions.average(groups, src, out, "trunc"), out)


def segment_min_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The least element of each segment and its position, as in `scatter_min`."""
    groups = _group(src, index, out, dim_size)
    rows, arg = _reductions.find_extreme(groups, src, out, "min")
    return deliver(rows, out), arg


def segment_max_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The greatest element of each segment and its position, as in `scatter_max`."""
    groups = _group(src, index, out, dim_size)
    rows, arg = _reductions.find_extreme(groups, src, out, "max")
    return deliver(rows, out), arg


def gather_coo(src: Tensor, index: Tensor, out: Tensor | None = None) -> Tensor:
    """Reads the rows of `src` at `index`, along the last axis of `index`.

    >>> gather_coo(torch.tensor([6, 0, 2]), torch.tensor([0, 0, 2])).tolist()
    [6, 6, 2]
    """
    dim = _operands.find_segment_axis(src, index)
    _operands.check_out(out, src, dim, index.shape[dim])
    index = _operands.align_segments(index, src, "index")
    return deliver(Groups(index, dim, src.shape[dim]).gather(src), out)


def _group(src: Tensor, index: Tensor, out: Tensor | None, dim_size: int | None) -> Groups:
    dim = _operands.find_segment_axis(src, index)
    return group(src, index, dim, out, dim_size, is_sorted=True)
