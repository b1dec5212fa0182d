# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops that read and sum at indices."""

from typing import Any

from idx._native import Op, Role
from idx._ops.arguments import (
    SHAPE_TYPES,
    Array,
    OutOfBounds,
    ShapeLike,
    Views,
    get_addressing,
    get_destination,
    get_flag,
    get_shape,
)
from idx._ops.calls import Call


def _describe_gather(_views: Views, *addressing: Any) -> Op:
    return Op.gather(get_addressing(*addressing))


GATHER = Call(_describe_gather, x=Role.INPUT, index=Role.INPUTS)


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
            can also run on "cuda", "cuda-sim", "reference", "xpu" and "xpu-sim".

    Returns:
        An array like `x`, of the shape `x.shape[:axis] + I[batch_dims:] + x.shape[axis + K:]`.

    Raises:
        IndexError: An index is out of range. PyTorch, CuPy and Paddle arrays on a GPU
            raise it later: in `synchronize`, or in a following call on the stream.
        ValueError: Shapes or options do not fit.
        TypeError: An argument or its elements have the wrong type.

    >>> x = np.array([[1, 2], [3, 4], [5, 6]])
    >>> idx.gather(x, np.array([2, -3]))
    array([[5, 6],
           [1, 2]])
    >>> idx.gather(x, (np.array([0, 2]), np.array([1, 7])), out_of_bounds="drop")
    array([2, 0])
    """
    rows: Array = GATHER.run((x, index), (axis, batch_dims, packed, out_of_bounds, wrap), target)[0]
    return rows


def _describe_scatter_add(
    views: Views, shape: Any, sorted: Any, unique: Any, relaxed: Any, *addressing: Any
) -> Op:
    return Op.scatter_add(
        get_addressing(*addressing),
        get_destination(views, shape),
        get_flag("sorted", sorted),
        get_flag("unique", unique),
        get_flag("relaxed", relaxed),
    )


SCATTER_OPERANDS = {
    "dest": Role.OPTIONAL_INPUT,
    "updates": Role.INPUT,
    "index": Role.INPUTS,
    "order": Role.OPTIONAL_INPUT,
    "out": Role.OPTIONAL_OUTPUT,
}
SCATTER_ADD = Call(_describe_scatter_add, **SCATTER_OPERANDS)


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
    array, shape = (None, dest) if isinstance(dest, SHAPE_TYPES) else (dest, None)
    options = (shape, sorted, unique, relaxed, axis, batch_dims, packed, out_of_bounds, wrap)
    made = SCATTER_ADD.run((array, updates, index, order, out), options, target)
    return made[0] if out is None else out


def _describe_sort_indices(_views: Views, shape: Any, *addressing: Any) -> Op:
    return Op.sort_indices(get_addressing(*addressing), get_shape("shape", shape))


SORT_INDICES = Call(_describe_sort_indices, index=Role.INPUTS)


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
    return SORT_INDICES.run((index,), options, target)[0]
