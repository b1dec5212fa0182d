# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decompositions in place of Inductor's that lose a refusal or the precision of eager code.

Inductor turns every op that takes an index into `x[index]` or `x[index] = source`, which also
take masks, broadcast, cast and wrap. Here each op is checked as in eager code, and then stays or
becomes one that does not wrap either. An entry that returns `NotImplemented` keeps its op.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._inductor.decomposition import select_decomp_table

from idx._derivatives.checks import normalize_axis
from idx.torch._ops.library import Operator
from idx.torch._ops.shapes import check_shape, widen
from idx.torch.backend._analysis.addressing import MASKS
from idx.torch.backend._analysis.graph import aten
from idx.torch.backend._analysis.scatters import takes_embedding_backward

_INDICES = (torch.int32, torch.int64)


def _as_inductor_does(op: Operator, *args: Any, **kwargs: Any) -> Any:
    return select_decomp_table()[op](*args, **kwargs)


def _check_index(name: str, index: Tensor, dtypes: Sequence[torch.dtype] = _INDICES) -> None:
    if index.dtype not in dtypes:
        wanted = " or ".join(map(str, dtypes))
        raise TypeError(f"the index of {name} must be {wanted}, not {index.dtype}")


def _check_is_vector(name: str, index: Tensor) -> None:
    if index.ndim > 1:
        raise ValueError(f"the index of {name} must be a vector, but has {index.ndim} axes")


def _check_dtypes_match(name: str, x: Tensor, source: Tensor) -> None:
    if source.dtype != x.dtype:
        raise TypeError(f"the source of {name} is {source.dtype}, but its destination is {x.dtype}")


def _check_source(name: str, x: Tensor, dim: int, index: Tensor, source: Tensor) -> None:
    """Checks that `source` has a slice of `x` for each index."""
    _check_dtypes_match(name, x, source)
    _check_is_vector(name, index)
    if x.ndim:
        shape = list(x.shape)
        shape[normalize_axis(dim, x.ndim)] = index.numel()
        check_shape(source.shape, shape, f"the source of {name}")
    else:
        check_shape(source.shape, (), f"the source of {name}")
        check_shape(aten.atleast_1d(index).shape, (1,), f"the index of {name}")


def _lift_scalars(op: Operator, x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    """Keeps `op` if no operand is 0-d, so that the passes need not know of those."""
    if x.ndim and index.ndim and source.ndim:
        return NotImplemented
    result = op(aten.atleast_1d(x), dim, aten.atleast_1d(index), aten.atleast_1d(source))
    return result.view(x.shape)


def _spread(index: Tensor, axis: int, x: Tensor) -> Tensor:
    """Repeats a vector of indices for each element of the slices of `x`."""
    along_axis = index.view([*[1] * axis, index.numel(), *[1] * (x.ndim - axis - 1)])
    return along_axis.expand([*x.shape[:axis], index.numel(), *x.shape[axis + 1 :]])


def _index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Any:
    _check_index("index_add", index)
    _check_source("index_add", x, dim, index, source)
    if alpha != 1:
        return aten.index_add(x, dim, index, (source * alpha).to(x.dtype))
    return _lift_scalars(aten.index_add.default, x, dim, index, source)


def _index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    _check_index("index_copy", index, [torch.int64])
    _check_source("index_copy", aten.atleast_1d(x), dim, index, aten.atleast_1d(source))
    return _lift_scalars(aten.index_copy.default, x, dim, index, source)


def _index_fill(x: Tensor, dim: int, index: Tensor, fill: Any) -> Any:
    """This op does wrap, so it must not become an `index_copy`."""
    _check_index("index_fill", index, [torch.int64])
    _check_is_vector("index_fill", index)
    if not isinstance(fill, Tensor):
        fill = torch.scalar_tensor(fill, dtype=x.dtype, device=x.device)
    check_shape(fill.shape, (), "the value of index_fill")
    table = aten.atleast_1d(x)
    indices = [*[None] * normalize_axis(dim, table.ndim), aten.atleast_1d(index)]
    return aten.index_put(table, indices, fill.to(x)).view(x.shape)


def _index_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, **kwargs: Any
) -> Any:
    if reduce not in ("prod", "mean", "amax", "amin"):
        raise ValueError(f"index_reduce must reduce by prod, mean, amax or amin, not {reduce}")
    _check_index("index_reduce", index)
    _check_source("index_reduce", x, dim, index, source)
    table, updates = aten.atleast_1d(x), aten.atleast_1d(source)
    by_element = _spread(index.long(), normalize_axis(dim, table.ndim), table)
    return aten.scatter_reduce(table, dim, by_element, updates, reduce, **kwargs).view(x.shape)


def _index_put(
    x: Tensor, indices: Sequence[Tensor | None], source: Tensor, accumulate: bool = False
) -> Any:
    if accumulate:
        _check_dtypes_match("index_put", x, source)
    for index in indices:
        if index is not None:
            _check_index("index_put", index, _INDICES + MASKS)
    return NotImplemented


def _index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """A gather, which the partitioner recomputes as it does `x[index]`, so no rows are saved."""
    _check_index("index_select", index)
    _check_is_vector("index_select", index)
    if x.ndim == 0:
        return x.gather(0, index.view(()))
    axis = normalize_axis(dim, x.ndim)
    return x.gather(axis, _spread(index, axis, x))


def _embedding(_weight: Tensor, index: Tensor, *_: Any, **_options: Any) -> Any:
    _check_index("embedding", index)
    return NotImplemented


def _embedding_backward(
    grad: Tensor, index: Tensor, rows: int, padding_row: int, scale_by_frequency: bool
) -> Any:
    """Stays in one piece. Decomposed, it would mask and widen the whole of `grad`."""
    op = aten.embedding_dense_backward.default
    if not takes_embedding_backward(grad, index):
        return _as_inductor_does(op, grad, index, rows, padding_row, scale_by_frequency)
    if not scale_by_frequency:
        return NotImplemented
    counts = index.new_zeros(rows).index_put((index,), torch.ones_like(index), accumulate=True)
    frequency = aten.index(counts, [index]).unsqueeze(-1)
    # In 16 bits the quotients could underflow, and so could the undivided sum overflow.
    return op(widen(grad) / frequency, index, rows, padding_row, False).to(grad.dtype)


DECOMPOSITIONS: dict[Operator, Callable[..., Any]] = {
    aten.embedding.default: _embedding,
    aten.embedding_dense_backward.default: _embedding_backward,
    aten.index_add.default: _index_add,
    aten.index_copy.default: _index_copy,
    aten.index_fill.int_Scalar: _index_fill,
    aten.index_fill.int_Tensor: _index_fill,
    aten.index_put.default: _index_put,
    aten.index_reduce.default: _index_reduce,
    aten.index_select.default: _index_select,
}
