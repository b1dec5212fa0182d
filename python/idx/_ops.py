# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops as functions on arrays."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Literal, SupportsIndex, TypeVar

import numpy as np

from idx import _fused_planners, _gradient_planners, _indexed_planners
from idx._native import Dispatcher, Role

# Results are of the caller's kind: a NumPy, PyTorch, CuPy or JAX array.
Array = TypeVar("Array")
ShapeLike = Sequence[int] | int
OutOfBounds = Literal["error", "clamp", "drop", "assume"]
Slice = slice | SupportsIndex | EllipsisType

_SHAPE_TYPES = (tuple, list, int, np.integer)
_ARRAY, _INDICES, _OPTIONAL = Role.INPUT, Role.INPUTS, Role.OPTIONAL_INPUT

_gather = Dispatcher(_indexed_planners.plan_gather, [("x", _ARRAY), ("index", _INDICES)]).call
_sort_indices = Dispatcher(_indexed_planners.plan_sort_indices, [("index", _INDICES)]).call
_scatter_add = Dispatcher(
    _indexed_planners.plan_scatter_add,
    [
        ("dest", _OPTIONAL),
        ("updates", _ARRAY),
        ("index", _INDICES),
        ("order", _OPTIONAL),
        ("out", Role.OPTIONAL_OUTPUT),
    ],
).call
_fused_map = Dispatcher(_fused_planners.plan_fused_map, [("inputs", Role.INPUTS)]).call
_fused_scatter_add = Dispatcher(
    _fused_planners.plan_fused_scatter_add,
    [
        ("inputs", Role.INPUTS),
        ("dest", _OPTIONAL),
        ("index", _INDICES),
        ("order", _OPTIONAL),
        ("out", Role.OPTIONAL_OUTPUT),
    ],
).call
_index_put_grad = Dispatcher(
    _gradient_planners.plan_index_put_grad, [("out_grad", _ARRAY), ("indices", _INDICES)]
).call
_strided_slice_grad = Dispatcher(
    _gradient_planners.plan_strided_slice_grad, [("out_grad", _ARRAY)]
).call
_select_grad = Dispatcher(
    _gradient_planners.plan_select_grad, [("out_grad", _ARRAY), ("cond", _ARRAY)]
).call


def gather(
    x: Array,
    index: Any,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    packed: bool = False,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    target: str | None = None,
) -> Array:
    """Reads the elements of `x` that `index` addresses.

    Args:
        index: An integer array, or a tuple of K that broadcast to a shape I. They
            address K consecutive axes, from `axis` on.
        batch_dims: How many leading axes of `x` and of I are paired.
        packed: Whether one array holds the K-tuples in its last dimension.
        out_of_bounds: What a bad index does. With "error" it reads 0 and raises,
            with "clamp" it reads the nearest element, and with "drop" it reads 0.
            "assume" promises that there is none.
        wrap: Whether a negative index counts from the end.
        target: Where to run; by default where the arrays are. Arrays on the host
            can also run on "cuda", "cuda-sim", "xpu" and "xpu-sim".

    Returns:
        An array like `x`, of the shape `x.shape[:axis] + I[batch_dims:] + x.shape[axis + K:]`.

    Raises:
        IndexError: An index is out of range. PyTorch and CuPy arrays on a GPU raise
            it later: in `synchronize`, or in a following call on the stream.
        ValueError: Shapes or options do not fit.
        TypeError: An argument or its elements have the wrong type.

    >>> x = np.array([[1, 2], [3, 4], [5, 6]])
    >>> idx.gather(x, np.array([2, -3]))
    array([[5, 6],
           [1, 2]])
    >>> idx.gather(x, (np.array([0, 2]), np.array([1, 7])), out_of_bounds="drop")
    array([2, 0])
    """
    rows: Array = _gather((x, index), (axis, batch_dims, packed, out_of_bounds, wrap), target)[0]
    return rows


def scatter_add(
    dest: Array | ShapeLike,
    index: Any,
    updates: Array,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    packed: bool = False,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    sorted: bool = False,
    unique: bool = False,
    relaxed: bool = False,
    order: Any = None,
    out: Array | None = None,
    target: str | None = None,
) -> Array:
    """Returns `dest` with `updates` added to the elements that `index` addresses.

    Duplicates sum, and give the same bits on every run. Addressing and errors are
    those of `gather`, and `updates` has the shape that it would return.

    Args:
        dest: An array, or a shape that stands for zeros.
        sorted: A promise that the wrapped indices ascend. A false one is an IndexError.
        unique: A promise that they differ. It is checked on every target but "cuda".
        relaxed: Lets the sum take any order, and round in the element type.
        order: The result of `sort_indices` for these indices, to spare a sort. Any other
            is an IndexError.
        out: Where to write the result. It may be `dest`, which is otherwise unchanged.

    >>> idx.scatter_add((3,), np.array([0, 2, 0]), np.array([1.0, 2.0, 4.0]))
    array([5., 0., 2.])
    >>> counts = np.array([10, 20])
    >>> idx.scatter_add(counts, np.array([1, 1]), np.array([1, 1]), out=counts) is counts
    True
    >>> counts
    array([10, 22])
    """
    array, shape = (None, dest) if isinstance(dest, _SHAPE_TYPES) else (dest, None)
    options = (shape, sorted, unique, relaxed, axis, batch_dims, packed, out_of_bounds, wrap)
    made = _scatter_add((array, updates, index, order, out), options, target)
    return made[0] if out is None else out


def sort_indices(
    index: Any,
    shape: ShapeLike,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    packed: bool = False,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    target: str | None = None,
) -> Any:
    """Sorts indices once, for any number of `scatter_add` calls with the same addressing.

    `shape` is that of their `dest`, of which only the paired and the addressed
    extents matter. The result has the rows in ascending order, and then the
    position of each. It is for the scatter to report a bad index.

    >>> index = np.array([2, 0, 2])
    >>> order = idx.sort_indices(index, (3,))
    >>> order
    array([[0, 2, 2],
           [1, 0, 2]], dtype=int32)
    >>> idx.scatter_add((3,), index, np.array([1.0, 2.0, 4.0]), order=order)
    array([2., 0., 5.])
    """
    options = (shape, axis, batch_dims, packed, out_of_bounds, wrap)
    return _sort_indices((index,), options, target)[0]


def fused_map(
    inputs: tuple[Any, ...],
    formula: str,
    bounds: Sequence[int],
    shape: ShapeLike,
    *,
    target: str | None = None,
) -> Any:
    """Computes a formula (see `idx._formulas`) by one kernel. Only `idx.torch` uses it.

    `bounds` has a start, stop and step for each axis of each slice gradient.
    """
    return _fused_map((inputs,), (formula, bounds, shape), target)[0]


def fused_scatter_add(
    inputs: tuple[Any, ...],
    formula: str,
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
    array, shape = (None, dest) if isinstance(dest, _SHAPE_TYPES) else (dest, None)
    options = (formula, bounds, shape, axis, batch_dims, wrap)
    made = _fused_scatter_add((inputs, array, index, order, out), options, target)
    return made[0] if out is None else out


def _pair(made: list[Array], need: Sequence[bool]) -> tuple[Array | None, Array | None]:
    return (made[0] if need[0] else None), (made[-1] if need[1] else None)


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
    return _pair(_index_put_grad((out_grad, indices), options, target), need)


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
    x_grad: Array = _strided_slice_grad((out_grad,), (x_shape, slices), target)[0]
    return x_grad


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
    return _pair(_select_grad((out_grad, cond), (x_shape, y_shape, need), target), need)
