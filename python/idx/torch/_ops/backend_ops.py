# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Operators that only the backend emits. It runs after autograd, so they need no derivative."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

import idx
from idx import _ops
from idx._ops import terms
from idx.torch._ops.library import Operator, define
from idx.torch._ops.shapes import Shape

# What the arguments of these names mean is said by `idx._ops.terms`.
_EXPRESSION = "Tensor[] inputs, int[] codes, float[] reals, SymInt[] bounds"
_ADDRESSING = "Tensor[] index, Tensor? order, int axis, int batch_dims, bool wrap"


def _apart_from(dest: Tensor, *arrays: Tensor) -> tuple[Tensor, ...]:
    # Inductor drops copies that it thinks idle, such as the one in x.index_add_(0, i, x.clone()).
    memory = dest.untyped_storage().data_ptr()
    return tuple(x.clone() if x.untyped_storage().data_ptr() == memory else x for x in arrays)


def _fused_map(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    shape: Shape,
) -> Any:
    return _ops.fused_map(tuple(inputs), codes, reals, bounds, shape)


@functools.lru_cache(maxsize=1024)
def _find_dtype(codes: tuple[int, ...], reals: tuple[float, ...]) -> Any:
    return getattr(torch, list(terms.unflatten(codes, reals))[-1].element)


def _new_result(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    _bounds: Any,
    shape: Shape,
    *_: Any,
) -> Tensor:
    return inputs[0].new_empty(shape, dtype=_find_dtype(tuple(codes), tuple(reals)))


fused_map = define(f"fused_map({_EXPRESSION}, SymInt[] shape) -> Tensor", _fused_map, _new_result)


def _fused_put(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    shape: Shape,
    positions: Tensor,
) -> Any:
    out = _new_result(inputs, codes, reals, bounds, shape)
    options: Any = {"reduce": "last", "unique": True, "wrap": False, "out_of_bounds": "drop"}
    return _ops.fused_scatter(
        tuple(inputs), codes, reals, bounds, out, positions, out=out, **options
    )


# A `fused_map` whose rows go to the `positions`, which are a permutation.
fused_put = define(
    f"fused_put({_EXPRESSION}, SymInt[] shape, Tensor positions) -> Tensor", _fused_put, _new_result
)


def _fused_sum(
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    out_shape: Shape,
    shape: Shape,
) -> Any:
    return _ops.fused_sum(tuple(inputs), codes, reals, bounds, shape, out_shape)


# Sums an expression of `shape` down to `out_shape`.
fused_sum = define(
    f"fused_sum({_EXPRESSION}, SymInt[] out_shape, SymInt[] shape) -> Tensor",
    _fused_sum,
    _new_result,
)


def _fused_scatter(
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
    reduce: Any = "sum",
    include_self: bool = True,
    *,
    is_in_place: bool = False,
) -> Any:
    return _ops.fused_scatter(
        tuple(inputs),
        codes,
        reals,
        bounds,
        shape if dest is None else dest,
        tuple(index),
        axis,
        reduce=reduce,
        include_self=include_self,
        batch_dims=batch_dims,
        wrap=wrap,
        order=order,
        out=dest if is_in_place else None,
    )


def _fused_scatter_in_place(
    dest: Tensor,
    axes: list[int],
    inputs: Sequence[Tensor],
    codes: Sequence[int],
    reals: Sequence[float],
    bounds: Shape,
    index: Sequence[Tensor],
    *rest: Any,
) -> None:
    inputs, index = _apart_from(dest, *inputs), _apart_from(dest, *index)
    table = dest.permute(axes) if axes else dest
    _fused_scatter(inputs, codes, reals, bounds, (), table, index, *rest, is_in_place=True)


def _scatter_in_place(
    dest: Tensor,
    axes: list[int],
    updates: Tensor,
    index: Sequence[Tensor],
    order: Tensor | None,
    axis: int,
    batch_dims: int,
    wrap: bool,
    reduce: Any = None,
    include_self: bool = True,
) -> None:
    table = dest.permute(axes) if axes else dest
    operands = table, _apart_from(dest, *index), _apart_from(dest, updates)[0]
    options: Any = {"batch_dims": batch_dims, "wrap": wrap, "order": order, "out": table}
    if reduce is None:
        idx.scatter_add(*operands, axis, **options)
    else:
        idx.scatter_reduce(*operands, reduce, axis, include_self=include_self, **options)


class Scatters(NamedTuple):
    """Those in place first permute `dest` by `axes`, unless that is empty."""

    # Works on a copy of `dest`, or else on zeros. Both have the `shape`.
    fused: Operator
    fused_in_place: Operator
    in_place: Operator


def _define_scatters(name: str, last_arguments: str) -> Scatters:
    dest, rest = "Tensor(a!) dest, int[] axes", _ADDRESSING + last_arguments
    return Scatters(
        define(
            f"fused_{name}({_EXPRESSION}, SymInt[] shape, Tensor? dest, {rest}) -> Tensor",
            _fused_scatter,
            _new_result,
        ),
        define(
            f"fused_{name}_({dest}, {_EXPRESSION}, {rest}) -> ()",
            _fused_scatter_in_place,
            lambda *_: None,
        ),
        define(
            f"{name}_({dest}, Tensor updates, {rest}) -> ()", _scatter_in_place, lambda *_: None
        ),
    )


SUMS = _define_scatters("scatter_add", "")
REDUCTIONS = _define_scatters("scatter_reduce", ", str reduce, bool include_self")
IN_PLACE = (SUMS.in_place, SUMS.fused_in_place, REDUCTIONS.in_place, REDUCTIONS.fused_in_place)

# A clone that Inductor does not remove. Like a clone, it keeps the strides of a dense tensor.
copy = define("copy(Tensor x) -> Tensor", torch.clone, lambda x: torch.empty_like(x))
