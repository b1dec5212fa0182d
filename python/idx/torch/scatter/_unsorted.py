# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The reductions at an index in any order."""

from torch import Tensor

from idx.torch.scatter import _reductions
from idx.torch.scatter._groups import group
from idx.torch.scatter._operands import check_reduce, deliver


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """Reduces the elements of `src` that have the same `index`, along `dim`.

    `index` broadcasts to `src` as in `utils.broadcast`. The result has as many rows as `out`,
    whose values take part, or else `dim_size`, or else one more than the largest index.

    >>> scatter(torch.tensor([1.0, 5.0, 2.0]), torch.tensor([2, 0, 2]), reduce="mean").tolist()
    [5.0, 0.0, 1.5]
    """
    check_reduce(reduce, ("sum", "add", "mul", "mean", "min", "max"))
    if reduce in ("min", "max"):
        return (scatter_min if reduce == "min" else scatter_max)(src, index, dim, out, dim_size)[0]
    function = {"mul": scatter_mul, "mean": scatter_mean}.get(reduce, scatter_sum)
    return function(src, index, dim, out, dim_size)


def scatter_sum(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The sum of each row, added to `out`."""
    groups = group(src, index, dim, out, dim_size)
    return deliver(_reductions.add(groups, src, out), out)


scatter_add = scatter_sum


def scatter_mul(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The product of each row, multiplied into `out`. An empty one is 1."""
    groups = group(src, index, dim, out, dim_size)
    return deliver(_reductions.multiply(groups, src, out), out)


def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The mean of each row. `out` adds to the sum but not to the count; integers round down."""
    groups = group(src, index, dim, out, dim_size)
    return deliver(_reductions.average(groups, src, out, "floor"), out)


def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Like `scatter_max`, for the least element."""
    groups = group(src, index, dim, out, dim_size)
    rows, arg = _reductions.find_extreme(groups, src, out, "min")
    return deliver(rows, out), arg


def scatter_max(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The greatest element of each row, and its position along `dim`.

    The first of a tie wins, and gets the whole gradient. Where no element wins, because the row
    is empty or `out` is as great, the position is `src.shape[dim]`.

    >>> scatter_max(torch.tensor([3, 5, 3]), torch.tensor([2, 0, 2]))
    (tensor([5, 0, 3]), tensor([1, 3, 0]))
    """
    groups = group(src, index, dim, out, dim_size)
    rows, arg = _reductions.find_extreme(groups, src, out, "max")
    return deliver(rows, out), arg
