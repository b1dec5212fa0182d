# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Operators that only the backend emits. It runs after autograd, so they need no derivative."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import idx
from idx import _ops
from idx._ops import terms
from idx.torch._ops.library import define
from idx.torch._ops.shapes import Shape

# What the arguments of these names mean is said by `idx._ops.terms`.
_EXPRESSION = "Tensor[] inputs, int[] codes, float[] reals, SymInt[] bounds"
_ADDRESSING = "Tensor[] index, Tensor? order, int axis, int batch_dims, bool wrap"


def _apart_from(dest: Tensor, array: Tensor) -> Tensor:
    # Inductor drops copies that it thinks idle, such as the one in x.index_add_(0, i, x.clone()).
    is_shared = array.untyped_storage().data_ptr() == dest.untyped_storage().data_ptr()
    return array.clone() if is_shared else array


def _fused_map(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    shape: Shape,
) -> Any:
    return _ops.fused_map(tuple(inputs), codes, reals, bounds, shape)


def _fake_fused(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    _bounds: Any,
    shape: Shape,
    *_: Any,
) -> Tensor:
    result = list(terms.unflatten(codes, reals))[-1]
    return inputs[0].new_empty(shape, dtype=getattr(torch, result.element))


fused_map = define(f"fused_map({_EXPRESSION}, SymInt[] shape) -> Tensor", _fused_map, _fake_fused)


def _fused_scatter_add(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    shape: Shape,
    dest: Tensor | None,
    index: Sequence[Tensor],
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    wrap: bool,
    out: Tensor | None = None,
) -> Any:
    return _ops.fused_scatter(
        tuple(inputs),
        codes,
        reals,
        bounds,
        shape if dest is None else dest,
        tuple(index),
        axis,
        batch_dims=batch_dims,
        wrap=wrap,
        order=order,
        out=out,
    )


# Sums into a copy of `dest`, or else into zeros. Both have the `shape`.
fused_scatter_add = define(
    f"fused_scatter_add({_EXPRESSION}, SymInt[] shape, Tensor? dest, {_ADDRESSING}) -> Tensor",
    _fused_scatter_add,
    _fake_fused,
)


def _fused_scatter_add_in_place(
    dest: Tensor,
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    index: Sequence[Tensor],
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    wrap: bool,
) -> None:
    inputs = [_apart_from(dest, array) for array in inputs]
    addressing = (index, order, axis, batch_dims, wrap)
    _fused_scatter_add(inputs, codes, reals, bounds, (), dest, *addressing, out=dest)


fused_scatter_add_in_place = define(
    f"fused_scatter_add_(Tensor(a!) dest, {_EXPRESSION}, {_ADDRESSING}) -> ()",
    _fused_scatter_add_in_place,
    lambda *_: None,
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
    updates = _apart_from(dest, updates)
    idx.scatter_add(
        dest, tuple(index), updates, axis, batch_dims=batch_dims, wrap=wrap, order=order, out=dest
    )


scatter_add_in_place = define(
    f"scatter_add_(Tensor(a!) dest, Tensor updates, {_ADDRESSING}) -> ()",
    _scatter_add_in_place,
    lambda *_: None,
)

IN_PLACE = (scatter_add_in_place, fused_scatter_add_in_place)

# A clone that Inductor does not remove. Like a clone, it keeps the strides of a dense tensor.
copy = define("copy(Tensor x) -> Tensor", torch.clone, lambda x: torch.empty_like(x))
