# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions that take several passes over the rows."""

import math

import torch
from torch import Tensor

from idx.torch._ops import functions, reductions
from idx.torch._ops.shapes import is_integer, widen
from idx.torch.scatter._groups import Groups, group
from idx.torch.scatter._operands import check_floats, deliver


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: int | None = None
) -> Tensor:
    """The softmax among the elements of each row, in the shape of `src`.

    >>> scatter_softmax(torch.tensor([9.0, 1.0, 9.0]), torch.tensor([1, 0, 1])).tolist()
    [0.5, 1.0, 0.5]
    """
    return _softmax(src, index, dim, dim_size, log=False)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: int | None = None
) -> Tensor:
    """The logarithm of `scatter_softmax`. It needs no `eps`, and ignores it."""
    return _softmax(src, index, dim, dim_size, log=True)


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    eps: float = 1e-12,
) -> Tensor:
    """`log(sum(exp(src)))` of each row, with `out` as one more term. An empty row is 0.

    It needs no `eps`, and ignores it.
    """
    check_floats(src)
    groups = group(src, index, dim, out, dim_size)
    logits, rows, size, axis = _merge_batches(groups, src)
    totals = reductions.scatter_logsumexp(logits, rows, size, axis)
    totals = _restore(groups, torch.unflatten(totals, axis, (*rows.shape[:-1], groups.size)))
    if out is None:
        return totals.masked_fill(groups.count() == 0, 0)
    # The gradient of `torch.logaddexp` is NaN for two terms of -inf.
    both = reductions.scatter_logsumexp(torch.stack([out, totals]), rows.new_zeros(2), 1)
    return out.copy_(both[0])


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    unbiased: bool = True,
) -> Tensor:
    """The standard deviation of each row; 0 for fewer than two elements.

    The values of `out` are added to the sums of squared deviations.

    >>> scatter_std(torch.tensor([1.0, 7.0, 3.0, 5.0]), torch.tensor([0, 1, 0, 0])).tolist()
    [2.0, 0.0]
    """
    groups = group(src, index, dim, out, dim_size)
    if out is None and is_integer(src.dtype):
        src = src.to(torch.get_default_dtype())
    check_floats(src)
    wide = widen(src)
    deviations = wide - groups.gather(groups.reduce(wide, "mean"))
    squares = groups.reduce(deviations * deviations, "sum", None if out is None else widen(out))
    variance = squares / (groups.count() - int(unbiased)).clamp(min=1)
    # The root has no finite slope at 0, which would make the gradient of a constant row NaN.
    is_constant = variance == 0
    std = variance.masked_fill(is_constant, 1).sqrt().masked_fill(is_constant, 0)
    return deliver(std.to(src.dtype), out)


def _softmax(src: Tensor, index: Tensor, dim: int, dim_size: int | None, log: bool) -> Tensor:
    check_floats(src)
    groups = group(src, index, dim, None, dim_size)
    logits, rows, size, axis = _merge_batches(groups, src)
    return _restore(groups, reductions.scatter_softmax(logits, rows, size, axis, log=log))


def _merge_batches(groups: Groups, src: Tensor) -> tuple[Tensor, Tensor, int, int]:
    """Returns the arguments of idx's softmax, which has no batch axes: all rows are numbered."""
    index, batch_dims = groups.row_index, len(groups.batch_axes)
    shape = (*index.shape[:-1], groups.size)
    size = math.prod(shape)
    numbers = torch.arange(size, device=index.device).view(shape)
    # Unlike arithmetic, a gather refuses an index that is negative or reaches into the next batch.
    rows = functions.gather(numbers, index, batch_dims, batch_dims=batch_dims, wrap=False)
    if batch_dims == 0:
        return src, rows, size, groups.dim
    return groups.arrange(src).movedim(groups.axis, batch_dims), rows, size, 0


def _restore(groups: Groups, result: Tensor) -> Tensor:
    batch_dims = len(groups.batch_axes)
    return groups.restore(result.movedim(batch_dims, groups.axis)) if batch_dims else result
