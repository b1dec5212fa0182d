# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Operators that only the backend emits. It runs after autograd, so they need no derivative."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

import idx
from idx import _ops
from idx.torch._library import define
from idx.torch._shapes import Shape


def _propagate(
    dest: Tensor | None,
    x: Tensor,
    weights: Tensor | None,
    shape: Shape,
    source: Tensor,
    destination: Tensor,
    order: Tensor | None,
    wrap_source: bool,
    wrap_destination: bool,
) -> Any:
    return _ops.propagate(
        x,
        source,
        weights,
        tuple(shape) if dest is None else dest,
        destination,
        order=order,
        source_bounds=("error", wrap_source),
        destination_bounds=("error", wrap_destination),
    )


def _fake_propagate(dest: Tensor | None, x: Tensor, _weights: Any, shape: Shape, *_: Any) -> Tensor:
    return x.new_empty(shape if dest is None else dest.shape)


# dest[destination[e]] += x[source[e]] * weights[e], on a copy of `dest` or on zeros of `shape`.
propagate = define(
    "propagate(Tensor? dest, Tensor x, Tensor? weights, SymInt[] shape, Tensor source, "
    "Tensor destination, Tensor? order, bool wrap_source, bool wrap_destination) -> Tensor",
    _propagate,
    _fake_propagate,
)


def _scatter_add_in_place(
    dest: Tensor,
    updates: Tensor,
    index: Sequence[Tensor],
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    wrap: bool,
) -> None:
    # Inductor drops copies that it thinks idle, such as the one in x.index_add_(0, i, x.clone()).
    if updates.untyped_storage().data_ptr() == dest.untyped_storage().data_ptr():
        updates = updates.clone()
    idx.scatter_add(
        dest, tuple(index), updates, axis, batch_dims=batch_dims, wrap=wrap, order=order, out=dest
    )


scatter_add_in_place = define(
    "scatter_add_(Tensor(a!) dest, Tensor updates, Tensor[] index, Tensor? order, int axis, "
    "int batch_dims, bool wrap) -> ()",
    _scatter_add_in_place,
    lambda *_: None,
)
