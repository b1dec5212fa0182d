# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops that take an expression. Only the backend of `idx.torch` uses them."""

from collections.abc import Sequence
from typing import Any

from idx._native import Dispatcher, Op, Role
from idx._ops import terms
from idx._ops.arguments import (
    SHAPE_TYPES,
    ShapeLike,
    Views,
    get_addressing,
    get_destination,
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


def _describe_fused_scatter_add(
    views: Views, codes: Any, reals: Any, bounds: Any, shape: Any, *addressing: Any
) -> Op:
    expression = terms.describe(codes, reals, bounds)
    return Op.fused_scatter_add(
        expression, get_addressing(*addressing), get_destination(views, shape)
    )


_fused_scatter_add = Dispatcher(
    _describe_fused_scatter_add,
    [
        ("inputs", Role.INPUTS),
        ("dest", Role.OPTIONAL_INPUT),
        ("index", Role.INPUTS),
        ("order", Role.OPTIONAL_INPUT),
        ("out", Role.OPTIONAL_OUTPUT),
    ],
).call


def fused_scatter_add(
    inputs: tuple[Any, ...],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Sequence[int],
    dest: Any,
    index: Any,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    wrap: bool = True,
    order: Any = None,
    out: Any = None,
    target: str | None = None,
) -> Any:
    """A `scatter_add` of what `fused_map` would return, which is never stored."""
    array, shape = (None, dest) if isinstance(dest, SHAPE_TYPES) else (dest, None)
    options = (codes, reals, bounds, shape, axis, batch_dims, False, "error", wrap)
    made = _fused_scatter_add((inputs, array, index, order, out), options, target)
    return made[0] if out is None else out
