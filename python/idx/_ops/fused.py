# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops that take an expression. Only `idx.torch` uses them."""

from collections.abc import Sequence
from typing import Any

from idx._native import Dispatcher, Op, Role
from idx._ops import terms
from idx._ops.arguments import (
    SHAPE_TYPES,
    OutOfBounds,
    Reduce,
    ShapeLike,
    Views,
    get_addressing,
    get_destination,
    get_reduction,
    get_shape,
)


def _describe_fused_map(_views: Views, codes: Any, reals: Any, bounds: Any, shape: Any) -> Op:
    return Op.fused_map(terms.describe(codes, reals, bounds), get_shape("shape", shape))


_fused_map = Dispatcher(_describe_fused_map, [("inputs", Role.INPUTS)]).call


def fused_map(
    inputs: tuple[Any, ...],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Sequence[int],
    shape: ShapeLike,
    *,
    target: str | None = None,
) -> Any:
    """Computes an expression by one kernel. `idx._ops.terms` says how it is given."""
    return _fused_map((inputs,), (codes, reals, bounds, shape), target)[0]


def _describe_fused_sum(
    _views: Views, codes: Any, reals: Any, bounds: Any, shape: Any, out_shape: Any
) -> Op:
    shapes = get_shape("shape", shape), get_shape("out_shape", out_shape)
    return Op.fused_sum(terms.describe(codes, reals, bounds), *shapes)


_fused_sum = Dispatcher(_describe_fused_sum, [("inputs", Role.INPUTS)]).call


def fused_sum(
    inputs: tuple[Any, ...],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Sequence[int],
    shape: ShapeLike,
    out_shape: ShapeLike,
    *,
    target: str | None = None,
) -> Any:
    """Sums what `fused_map` would return, which is never stored, down to `out_shape`."""
    return _fused_sum((inputs,), (codes, reals, bounds, shape, out_shape), target)[0]


def _describe_fused_scatter(
    views: Views,
    expression: Any,
    shape: Any,
    reduce: Any,
    include_self: Any,
    unique: Any,
    *addressing: Any,
) -> Op:
    return Op.scatter_reduce(
        get_addressing(*addressing),
        get_destination(views, shape),
        get_reduction("reduce", reduce),
        exclude_self=not include_self,
        unique=bool(unique),
        terms=terms.describe(*expression),
    )


_fused_scatter = Dispatcher(
    _describe_fused_scatter,
    [
        ("inputs", Role.INPUTS),
        ("dest", Role.OPTIONAL_INPUT),
        ("index", Role.INPUTS),
        ("order", Role.OPTIONAL_INPUT),
        ("out", Role.OPTIONAL_OUTPUT),
    ],
).call


def fused_scatter(
    inputs: tuple[Any, ...],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Sequence[int],
    dest: Any,
    index: Any,
    axis: int = 0,
    *,
    reduce: Reduce = "sum",
    include_self: bool = True,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    unique: bool = False,
    order: Any = None,
    out: Any = None,
    target: str | None = None,
) -> Any:
    """A `scatter_reduce` of what `fused_map` would return, which is never stored."""
    array, shape = (None, dest) if isinstance(dest, SHAPE_TYPES) else (dest, None)
    addressing = (axis, batch_dims, False, out_of_bounds, wrap)
    options = ((codes, reals, bounds), shape, reduce, include_self, unique, *addressing)
    made = _fused_scatter((inputs, array, index, order, out), options, target)
    return made[0] if out is None else out
