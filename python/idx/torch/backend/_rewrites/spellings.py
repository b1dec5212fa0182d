# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decompositions that restate the rarer scatters as ones that idx takes.

An entry that returns `NotImplemented` keeps its op.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from torch._decomp import get_decompositions
from torch.fx.experimental.symbolic_shapes import guard_or_false, statically_known_true

from idx.torch._ops.library import Operator
from idx.torch.backend._analysis.graph import aten
from idx.torch.backend._analysis.scatters import SCATTERS_BY_ELEMENT


def _scatter_into_part(
    op: Operator, x: Tensor, dim: int, index: Tensor, source: Tensor, *args: Any, **kwargs: Any
) -> Any:
    """Cuts `x` down to the part of the other axes that `index` covers, and lifts scalars."""
    if x.ndim <= 1 and not (x.ndim and index.ndim and source.ndim):
        table, by_element, updates = map(aten.atleast_1d, (x, index, source))
        return op(table, dim, by_element, updates, *args, **kwargs).view(x.shape)
    is_taken = op == aten.scatter.src or x.is_floating_point() or x.is_complex()
    if x.ndim == index.ndim and is_taken and not statically_known_true(index.numel() == 0):
        for axis, extent in enumerate(index.shape):
            if axis != dim % x.ndim and guard_or_false(extent < x.shape[axis]):
                part = op(x.narrow(axis, 0, extent), dim, index, source, *args, **kwargs)
                return x.slice_scatter(part, axis, 0, extent)
    return NotImplemented


def _put_on_one_device(
    x: Tensor, indices: Sequence[Tensor | None], *args: Any, **kwargs: Any
) -> Any:
    """Eager code too copies the indices that are on the host."""
    if all(index is None or index.device == x.device for index in indices):
        return NotImplemented
    moved = [None if index is None else index.to(x.device) for index in indices]
    return aten.index_put(x, moved, *args, **kwargs)


DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    **{op: functools.partial(_scatter_into_part, op) for op in SCATTERS_BY_ELEMENT},
    aten.index_put.default: _put_on_one_device,
    **get_decompositions([aten._unsafe_masked_index_put_accumulate]),
}
