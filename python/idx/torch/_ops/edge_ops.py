# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sums and dot products of the rows at the ends of edges, which store no row for each edge.

Each one's derivative is another of them. An edge with an end of -1 counts for nothing. The
tables hold real floats, and products are rounded to the type of the first.
"""

from typing import Any

import torch
from torch import Tensor

from idx._native import TermKind
from idx.torch._ops import backend_ops
from idx.torch._ops.formulas import Formula
from idx.torch._ops.library import Resolve, define_composite, differentiate, linear

Gradients = tuple[Tensor | None, ...]


def _add_matches(formula: Formula, x: Tensor, i: Tensor, y: Tensor, j: Tensor) -> int:
    """Adds whether `x[i]` and `y[j]` are equal, or both NaN."""
    sides = formula.gather(x, i), formula.gather(y, j)
    are_nan = [formula.apply(TermKind.NE, torch.bool, side, side) for side in sides]
    both_nan = formula.apply(TermKind.AND, torch.bool, *are_nan)
    is_equal = formula.apply(TermKind.EQ, torch.bool, *sides)
    return formula.apply(TermKind.OR, torch.bool, is_equal, both_nan)


def _scatter(resolve: Resolve, formula: Formula, like: Tensor, target: Tensor, rows: int) -> Any:
    return resolve(backend_ops.fused_sum_rows)(*formula.finish(), [rows, *like.shape[1:]], target)


def _fake_sum(x: Tensor, _source: Tensor, _target: Tensor, rows: int, *_: Any) -> Tensor:
    return x.new_empty((rows, *x.shape[1:]))


def _sum_rows(
    resolve: Resolve, x: Tensor, source: Tensor, target: Tensor, rows: int, weights: Tensor | None
) -> Any:
    formula = Formula()
    gathered = formula.gather(x, source)
    if weights is not None:
        factor = formula.read(weights.view(-1, *[1] * (x.ndim - 1)))
        formula.apply(TermKind.MUL, x.dtype, gathered, factor)
    return _scatter(resolve, formula, x, target, rows)


def _dot_rows(resolve: Resolve, x: Tensor, source: Tensor, y: Tensor, target: Tensor) -> Any:
    formula = Formula()
    formula.apply(TermKind.MUL, x.dtype, formula.gather(x, source), formula.gather(y, target))
    shape, count = x.shape[1:], source.shape[0]
    kept = [count, *[1] * len(shape)]
    dots = resolve(backend_ops.fused_sum)(*formula.finish(), kept, [count, *shape])
    # Autograd would not let the caller change a true view in place.
    return torch.ops.aten._unsafe_view(dots, [count])


# Adds `x[source] * weights` to the rows `target` of zeros.
sum_rows = define_composite(
    "sum_rows(Tensor x, Tensor source, Tensor target, SymInt rows, Tensor? weights) -> Tensor",
    _sum_rows,
    _fake_sum,
)
# Sums `x[source] * y[target]` over all axes but the first.
dot_rows = define_composite(
    "dot_rows(Tensor x, Tensor source, Tensor y, Tensor target) -> Tensor",
    _dot_rows,
    lambda x, source, *_: x.new_empty(source.shape),
)


def _save_sum_rows(
    ctx: Any, x: Tensor, source: Tensor, target: Tensor, _rows: int, weights: Tensor | None
) -> None:
    needs_x = ctx.needs_input_grad[4]
    ctx.save_for_backward(x if needs_x else None, source, target, weights)
    ctx.rows = x.shape[0]


def _sum_rows_gradients(ctx: Any, grad: Tensor) -> Gradients:
    x, source, target, weights = ctx.saved_tensors
    of_x = sum_rows(grad, target, source, ctx.rows, weights) if ctx.needs_input_grad[0] else None
    return of_x, None, None, None, None if x is None else dot_rows(x, source, grad, target)


def _dot_rows_gradients(ctx: Any, grad: Tensor) -> Gradients:
    x, source, y, target = ctx.saved_tensors
    needs_x, _, needs_y, _ = ctx.needs_input_grad
    return (
        sum_rows(y, target, source, x.shape[0], grad) if needs_x else None,
        None,
        sum_rows(x, source, target, y.shape[0], grad) if needs_y else None,
    )


def _sum_rows_tangent(tangents: Gradients, _result: Tensor, x: Tensor, *rest: Any) -> Any:
    through_x = sum_rows(tangents[0], *rest)
    return through_x if tangents[4] is None else through_x + sum_rows(x, *rest[:3], tangents[4])


def _dot_rows_tangent(
    tangents: Gradients, _result: Tensor, x: Tensor, source: Tensor, y: Tensor, target: Tensor
) -> Any:
    return dot_rows(tangents[0], source, y, target) + dot_rows(x, source, tangents[2], target)


differentiate(sum_rows, _save_sum_rows, _sum_rows_gradients, _sum_rows_tangent)
differentiate(
    dot_rows,
    lambda ctx, *tensors: ctx.save_for_backward(*tensors),
    _dot_rows_gradients,
    _dot_rows_tangent,
)


def _sum_matches(
    resolve: Resolve,
    x: Tensor,
    source: Tensor,
    target: Tensor,
    rows: int,
    at_source: Tensor,
    at_target: Tensor,
) -> Any:
    formula = Formula()
    matches = _add_matches(formula, at_source, source, at_target, target)
    zero = formula.apply(TermKind.CONSTANT, torch.float64, 0.0)
    formula.apply(TermKind.WHERE, x.dtype, matches, formula.gather(x, source), zero)
    return _scatter(resolve, formula, x, target, rows)


# A `sum_rows` of only the elements in which `at_source[source]` matches `at_target[target]`.
sum_matches = define_composite(
    "sum_matches(Tensor x, Tensor source, Tensor target, SymInt rows, Tensor at_source, "
    "Tensor at_target) -> Tensor",
    _sum_matches,
    _fake_sum,
)


def _save_sum_matches(
    ctx: Any, _x: Tensor, source: Tensor, target: Tensor, _rows: int, *compared: Tensor
) -> None:
    ctx.save_for_backward(source, target, *compared)


def _sum_matches_gradients(ctx: Any, grad: Tensor) -> Gradients:
    source, target, at_source, at_target = ctx.saved_tensors
    return (sum_matches(grad, target, source, at_source.shape[0], at_target, at_source),)


differentiate(sum_matches, _save_sum_matches, _sum_matches_gradients, linear(sum_matches))
