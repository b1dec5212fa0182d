# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The reductions other than a plain sum at indices."""

from typing import Any

from idx._native import Op, Role
from idx._ops.arguments import (
    SHAPE_TYPES,
    Array,
    OutOfBounds,
    Reduce,
    ShapeLike,
    Views,
    get_addressing,
    get_destination,
    get_flag,
    get_int64,
    get_reduction,
)
from idx._ops.calls import Call
from idx._ops.indexed import SCATTER_OPERANDS


def _describe_scatter_reduce(
    views: Views,
    shape: Any,
    reduce: Any,
    include_self: Any,
    return_arg: Any,
    sorted: Any,
    unique: Any,
    relaxed: Any,
    *addressing: Any,
) -> Op:
    return Op.scatter_reduce(
        get_addressing(*addressing),
        get_destination(views, shape),
        get_reduction("reduce", reduce),
        not (get_flag("include_self", include_self) and "dest" in views),
        get_flag("return_arg", return_arg),
        get_flag("sorted", sorted),
        get_flag("unique", unique),
        get_flag("relaxed", relaxed),
    )


SCATTER_REDUCE = Call(_describe_scatter_reduce, **SCATTER_OPERANDS)


def scatter_reduce(
    dest: Array | ShapeLike,
    index: Any,
    updates: Array,
    reduce: Reduce,
    axis: int = 0,
    *,
    include_self: bool = True,
    return_arg: bool = False,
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
) -> Any:
    """A `scatter_add` with any reduction. It gives the same bits on every run.

    Args:
        dest: An array, or a shape that stands for zeros without `include_self`.
        reduce: "sum", "mean" (integers round down), "prod", "max" or "min" (a NaN wins),
            or "last", which takes the last update in row-major order of the indices.
        include_self: Whether the value of `dest` is one more term. If not, it is kept only
            where no update arrives.
        return_arg: Whether to return a pair, whose second part has the winner's flat position
            among the indices of its batch: the first of a tie for "max" and "min". Where no
            update wins, it has the number of those positions.

    >>> index, updates = np.array([2, 0, 2]), np.array([-7, 4, -5])
    >>> idx.scatter_reduce((3,), index, updates, "max", return_arg=True)
    (array([ 4,  0, -5]), array([1, 3, 2]))
    >>> idx.scatter_reduce(np.ones(3), index, updates * 1.0, "mean")
    array([ 2.5       ,  1.        , -3.66666667])
    """
    array, shape = (None, dest) if isinstance(dest, SHAPE_TYPES) else (dest, None)
    flags = (include_self, return_arg, sorted, unique, relaxed)
    options = (shape, reduce, *flags, axis, batch_dims, packed, out_of_bounds, wrap)
    made = SCATTER_REDUCE.run((array, updates, index, order, out), options, target)
    results = made if out is None else [out, *made]
    return tuple(results) if return_arg else results[0]


SEGMENT_IDS = Call(lambda _, count: Op.segment_ids(count), offsets=Role.INPUT)


def segment_ids(offsets: Array, count: int) -> Array:
    """Returns the segment of each of `count` positions; one of none gets a row out of range."""
    ids: Array = SEGMENT_IDS.run((offsets,), (count,), None)[0]
    return ids


def _describe_segment_reduce(_views: Views, reduce: Any, axis: Any) -> Op:
    return Op.segment_reduce(get_int64("axis", axis), get_reduction("reduce", reduce))


SEGMENT_REDUCE = Call(_describe_segment_reduce, updates=Role.INPUT, offsets=Role.INPUT)


def segment_reduce(
    updates: Array, offsets: Any, reduce: Reduce, axis: int = 0, *, target: str | None = None
) -> Array:
    """Reduces `updates` from each offset up to the next, along `axis`. An empty segment is 0.

    Raises:
        IndexError: An offset is below the one before it, or not from 0 to the length of `axis`.

    >>> idx.segment_reduce(np.array([1, 5, 2, 7]), np.array([0, 3, 3, 4]), "max")
    array([5, 0, 7])
    """
    rows: Array = SEGMENT_REDUCE.run((updates, offsets), (reduce, axis), target)[0]
    return rows


def _describe_embedding_bag(views: Views, mode: Any, padding_idx: Any) -> Op:
    padding_row = None if padding_idx is None else get_int64("padding_idx", padding_idx)
    return Op.embedding_bag(get_reduction("mode", mode), "weights" in views, padding_row)


EMBEDDING_BAG = Call(
    _describe_embedding_bag,
    table=Role.INPUT,
    ids=Role.INPUT,
    offsets=Role.INPUT,
    weights=Role.OPTIONAL_INPUT,
)


def embedding_bag(
    table: Array,
    ids: Any,
    offsets: Any,
    mode: Reduce = "sum",
    *,
    weights: Any = None,
    padding_idx: int | None = None,
    target: str | None = None,
) -> Array:
    """A `segment_reduce` of the rows `table[ids]`, which are never stored.

    Each row is first multiplied by its element of `weights`. The ids that equal `padding_idx`
    count for nothing, and a negative id is out of range.

    >>> table, ids = np.array([[5.0], [-1.0]]), np.array([1, 0, 0])
    >>> idx.embedding_bag(table, ids, np.array([0, 2, 3]), "mean")
    array([[2.],
           [5.]])
    """
    bags: Array = EMBEDDING_BAG.run((table, ids, offsets, weights), (mode, padding_idx), target)[0]
    return bags


def _describe_softmax(_views: Views, size: Any, axis: Any, log: Any) -> Op:
    return Op.scatter_softmax(
        get_int64("axis", axis), get_int64("size", size), get_flag("log", log)
    )


def _describe_logsumexp(_views: Views, size: Any, axis: Any) -> Op:
    return Op.scatter_logsumexp(get_int64("axis", axis), get_int64("size", size))


_LOGITS = {"logits": Role.INPUT, "index": Role.INPUT}
SOFTMAX = Call(_describe_softmax, **_LOGITS)
LOGSUMEXP = Call(_describe_logsumexp, **_LOGITS)


def scatter_softmax(
    logits: Array,
    index: Any,
    size: int,
    axis: int = 0,
    *,
    log: bool = False,
    target: str | None = None,
) -> Array:
    """Returns the softmax, or its `log`, among the logits that have one row of `size`.

    `index` has the extents of `logits` from `axis` on. A row of only -inf gives 0, or its log.

    >>> idx.scatter_softmax(np.array([800.0, -np.inf, 800.0]), np.array([1, 0, 1]), 2)
    array([0.5, 0. , 0.5])
    """
    shares: Array = SOFTMAX.run((logits, index), (size, axis, log), target)[0]
    return shares


def scatter_logsumexp(
    logits: Array, index: Any, size: int, axis: int = 0, *, target: str | None = None
) -> Array:
    """Returns `log(scatter_add(exp(logits)))` for `size` rows, without overflow.

    >>> idx.scatter_logsumexp(np.array([800.0, 800.0]), np.array([1, 1]), 2)
    array([        -inf, 800.69314718])
    """
    rows: Array = LOGSUMEXP.run((logits, index), (size, axis), target)[0]
    return rows


COMPACT_SUM = Call(
    lambda _, size: Op.compact_sum(get_int64("size", size)), index=Role.INPUT, updates=Role.INPUT
)


def compact_sum(
    index: Any, updates: Array, size: int, *, target: str | None = None
) -> tuple[Array, Array, Array]:
    """Sums `updates` into `size` rows, of which it makes only those that `index` addresses.

    Returns:
        The distinct rows in ascending order, their sums, and a 0-d array with their count.
        The first two have `min(len(index), size)` rows, with zeros after the first `count`.

    >>> idx.compact_sum(np.array([900, 4, 900]), np.array([1, 2, 4]), 10**12)
    (array([  4, 900,   0]), array([2, 5, 0]), array(2))
    """
    rows, sums, count = COMPACT_SUM.run((index, updates), (size,), target)
    return rows, sums, count
