# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The gradients of indexed assignment, slicing and selection."""

from collections.abc import Sequence
from typing import Any

from idx._native import Op, Role
from idx._ops.arguments import (
    Array,
    OutOfBounds,
    ShapeLike,
    Slice,
    Views,
    expand_slices,
    get_addressing,
    get_flag,
    get_need,
    get_shape,
    get_slice,
)
from idx._ops.calls import Call


def _pair(made: list[Array], need: Sequence[bool]) -> tuple[Array | None, Array | None]:
    return (made[0] if need[0] else None), (made[-1] if need[1] else None)


def _describe_index_put_grad(
    _views: Views, value_shape: Any, accumulate: Any, need: Any, *addressing: Any
) -> Op:
    needs_x, needs_value = get_need(need)
    return Op.index_put_grad(
        get_addressing(*addressing),
        get_shape("value_shape", value_shape) if needs_value else (),
        get_flag("accumulate", accumulate),
        needs_x,
        needs_value,
    )


INDEX_PUT_GRAD = Call(_describe_index_put_grad, out_grad=Role.INPUT, indices=Role.INPUTS)


def index_put_grad(
    out_grad: Array,
    indices: Any,
    value_shape: ShapeLike,
    *,
    accumulate: bool = False,
    need: Sequence[bool] = (True, True),
    axis: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    target: str | None = None,
) -> tuple[Array | None, Array | None]:
    """Returns the gradients of `x` and `value` in `x[indices] = value`.

    Every duplicate writer gets its gradient. Addressing and errors are those of `gather`.

    Args:
        indices: An array or a tuple of arrays. One of bools is a mask, as in NumPy.
        accumulate: Whether the op was `x[indices] += value`.
        need: Which of the two to compute. The other is None.

    >>> idx.index_put_grad(np.array([1.0, 2.0, 3.0]), np.array([2, 0]), (2,))
    (array([0., 2., 0.]), array([3., 1.]))
    >>> mask = np.array([True, True, False])
    >>> idx.index_put_grad(np.array([1.0, 2.0, 3.0]), mask, (), need=(False, True))
    (None, array(3.))
    """
    options = (value_shape, accumulate, need, axis, 0, False, out_of_bounds, wrap)
    return _pair(INDEX_PUT_GRAD.run((out_grad, indices), options, target), need)


def _describe_strided_slice_grad(_views: Views, x_shape: Any, slices: Any) -> Op:
    shape = get_shape("x_shape", x_shape)
    return Op.strided_slice_grad(shape, list(map(get_slice, expand_slices(slices, len(shape)))))


STRIDED_SLICE_GRAD = Call(_describe_strided_slice_grad, out_grad=Role.INPUT)


def strided_slice_grad(
    out_grad: Array,
    x_shape: ShapeLike,
    slices: Slice | tuple[Slice, ...],
    *,
    target: str | None = None,
) -> Array:
    """Returns the gradient of `x` in `x[slices]`: zeros, with `out_grad` at the slices.

    >>> idx.strided_slice_grad(np.array([1.0, 2.0]), (2, 3), np.s_[1, ::-2])
    array([[0., 0., 0.],
           [2., 0., 1.]])
    """
    x_grad: Array = STRIDED_SLICE_GRAD.run((out_grad,), (x_shape, slices), target)[0]
    return x_grad


def _describe_select_grad(_views: Views, x_shape: Any, y_shape: Any, need: Any) -> Op:
    return Op.select_grad(
        None if x_shape is None else get_shape("x_shape", x_shape),
        None if y_shape is None else get_shape("y_shape", y_shape),
        *get_need(need),
    )


SELECT_GRAD = Call(_describe_select_grad, out_grad=Role.INPUT, cond=Role.INPUT)


def select_grad(
    cond: Any,
    out_grad: Array,
    x_shape: ShapeLike | None = None,
    y_shape: ShapeLike | None = None,
    *,
    need: Sequence[bool] = (True, True),
    target: str | None = None,
) -> tuple[Array | None, Array | None]:
    """Returns the gradients of `x` and `y` in `where(cond, x, y)`.

    Each is summed down to its shape, which is that of `out_grad` by default, or is
    None if `need` says so. A NaN does not reach the side that was not selected.

    >>> idx.select_grad(np.array([True, False, False]), np.array([1.0, 2.0, 3.0]), y_shape=())
    (array([1., 0., 0.]), array(5.))
    """
    return _pair(SELECT_GRAD.run((out_grad, cond), (x_shape, y_shape, need), target), need)
