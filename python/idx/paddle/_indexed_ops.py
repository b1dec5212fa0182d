# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops that read and sum at indices. Each one's derivative is the other."""

from typing import Any

from paddle import Tensor

import idx
from idx._derivatives.arrays import Addressing, Shape
from idx._frameworks.paddle import needs_gradient
from idx.paddle._autograd import record


def get_keywords(at: Addressing[Tensor]) -> dict[str, Any]:
    """Returns those that `idx.gather` shares with the scatters."""
    return dict(zip(("axis", "batch_dims", "out_of_bounds", "wrap"), at[2:], strict=True))


def gather(x: Tensor, at: Addressing[Tensor]) -> Tensor:
    index, order, shape = at[0], at[1], x.shape
    rows = idx.gather(x.detach(), tuple(index), **get_keywords(at))
    return record(rows, [x], lambda grad: [scatter_add(None, shape, grad, at)], [order, *index])


def scatter_add(
    dest: Tensor | None, shape: Shape, updates: Tensor, at: Addressing[Tensor], **promises: Any
) -> Tensor:
    """Without `dest`, the sum goes into zeros of `shape`."""
    index, order, needs_updates = at[0], at[1], needs_gradient(updates)
    start = tuple(shape) if dest is None else dest.detach()
    sums = idx.scatter_add(
        start, tuple(index), updates.detach(), order=order, **get_keywords(at), **promises
    )
    return record(
        sums,
        [dest, updates],
        lambda grad: [grad, gather(grad, at) if needs_updates else None],
        [order, *index],
    )
