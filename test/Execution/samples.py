# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tables of cases that several test files share."""

import numpy as np
import pytest

import reference
from arrays import bits, data, factors, indices, mask
from cases import (
    gather,
    index_put_grad,
    scatter_add,
    scatter_reduce,
    select_grad,
    strided_slice_grad,
    sum_to,
)
from sources import STATIC

# The table's shape, the indices' shapes, and the clauses.
ADDRESSINGS = {
    "vector": ((9,), [(13,)], {}),
    "rows": ((7, 12), [(3, 5)], {}),
    "middle-axis": ((3, 5, 4), [(7,)], {"axis": 1}),
    "negative-axis": ((3, 2, 5), [(2, 3)], {"axis": -1}),
    "0d-index": ((3, 4, 2), [()], {"axis": 1}),
    "0d-result": ((4, 3), [(), ()], {}),
    "two-indices": ((4, 5, 3), [(6,), (6,)], {}),
    "broadcast-indices": ((2, 4, 5, 3), [(3, 1), (6,), ()], {"axis": -3}),
    "packed": ((4, 5, 3), [(2, 6, 2)], {"packed": True}),
    "packed-one-tuple": ((2, 4, 5), [(2,)], {"packed": True, "axis": 1}),
    "packed-empty-tuples": ((5, 4), [(3, 0)], {"packed": True}),
    "packed-0d-table": ((), [(3, 0)], {"packed": True}),
    "batched": ((3, 5, 4), [(3, 7)], {"axis": 1, "batch_dims": 1}),
    "batched-apart": ((2, 3, 5, 2), [(2, 6)], {"axis": 2, "batch_dims": 1}),
    "one-for-each-batch": ((2, 3, 5), [(2, 3)], {"axis": 2, "batch_dims": 2}),
    "batched-broadcast": ((3, 4, 5), [(3, 1), (6,)], {"axis": 1, "batch_dims": 1}),
    "batched-packed": ((3, 4, 5, 2), [(3, 6, 2)], {"axis": 1, "batch_dims": 1, "packed": True}),
    "rank-8": ((2, 1, 3, 2, 4, 2, 1, 3), [(5, 1), (2,)], {"axis": 3}),
    "rank-8-index": ((5,), [(2, 1, 2, 3, 1, 2, 2, 3)], {}),
    "8-indices": ((2, 3, 2, 1, 2, 3, 2, 2), [(9, 8)], {"packed": True}),
}


# Dynamic extents take many times as long to compile, so a quick run has a few.
mostly_static = pytest.mark.quick_cases(
    form=[STATIC], name=["0d-index", "broadcast-indices", "batched-packed"]
)

# One type of each size and kind, for data that only moves. f8E8M0FNU has no zero.
one_type_of_each_size = pytest.mark.quick_cases(
    element=["i1", "f8E8M0FNU", "bf16", "i32", "f64", "complex<f32>", "complex<f64>"]
)


def addressing(name):
    """Returns the table's shape, valid indices, the addressed shape, and the clauses."""
    shape, index_shapes, clauses = ADDRESSINGS[name]
    extents = shape[clauses.get("axis", 0) :]
    if clauses.get("packed"):
        tuples = np.empty(index_shapes[0], np.int64)
        for component in range(tuples.shape[-1]):
            tuples[..., component] = indices(tuples.shape[:-1], extents[component])
        made = [tuples]
    else:
        made = [indices(one, extent) for one, extent in zip(index_shapes, extents, strict=False)]
    return shape, made, reference.addressed_shape(shape, made, **clauses), clauses


KINDS = ["sum", "mean", "prod", "max", "min", "last"]
WITH_WINNERS = ("max", "min", "last")


def terms_for(kind, shape, element="f32"):
    """Values that give one right result in any order, with many ties."""
    if kind == "prod":
        return factors(shape, element)
    return bits(shape, element) if kind == "last" else data(shape, element, limit=9)


def shape_of_rank(rank):
    return (3, 2, 1, 2, 3, 2, 2, 5)[8 - rank :]


# Each of these puts an index into one of the three indexed ops, over a table of `shape`.
def _gather(shape, index, **clauses):
    return gather(data(shape), index, **clauses)


def _scatter_add(shape, index, **clauses):
    as_list = index if isinstance(index, list) else [index]
    updates = data(reference.addressed_shape(shape, as_list, **clauses))
    return scatter_add(data(shape), index, updates, **clauses)


def _relaxed_scatter_add(shape, index, **clauses):
    return _scatter_add(shape, index, relaxed=True, **clauses)


def _index_put_grad(shape, index, **clauses):
    as_list = index if isinstance(index, list) else [index]
    value = reference.addressed_shape(shape, as_list, **clauses)
    return index_put_grad(data(shape), index, value, **clauses)


INDEXED = {
    "gather": _gather,
    "scatter": _scatter_add,
    "relaxed-scatter": _relaxed_scatter_add,
    "put-grad": _index_put_grad,
}


def _masked_put_grad(n, w, t):
    rows = mask((n,))
    return index_put_grad(data((n, w), t), rows, (int(rows.sum()), w))


# One case for each kind of kernel, on `n` rows of `w` elements of type `t`.
BASIC_KERNELS = {
    "gather": lambda n, w, t: gather(data((n, w), t), indices((n + 3,), n)),
    "scatter": lambda n, w, t: scatter_add(
        data((n, w), t), indices((n + 3,), n), data((n + 3, w), t)
    ),
    # Small values, so that even sums rounded to bf16 at each step are exact.
    "relaxed-scatter": lambda n, w, t: scatter_add(
        (n, w), indices((n + 3,), n), data((n + 3, w), t, limit=8), relaxed=True
    ),
    "put-grad": lambda n, w, t: index_put_grad(data((n, w), t), indices((5,), n), (5, w)),
    "slice-grad": lambda n, w, t: strided_slice_grad(data((n // 2, w), t), (n, w), np.s_[1::2]),
    "select-grad": lambda n, w, t: select_grad(mask((n, w)), data((n, w), t)),
}
KERNELS = BASIC_KERNELS | {
    "gather-columns": lambda n, w, t: gather(data((n, w), t), indices((8,), w), axis=1),
    "scatter-columns": lambda n, w, t: scatter_add(
        (n, w), indices((8,), w), data((n, 8), t), axis=1
    ),
    "put-grad-sum": lambda n, w, t: index_put_grad(data((n, w), t), indices((5,), n), (w,)),
    "put-grad-mask": _masked_put_grad,
    "slice-grad-columns": lambda n, w, t: strided_slice_grad(
        data((n, w // 2), t), (n, w), np.s_[:, 1::2]
    ),
    "select-grad-sums": lambda n, w, t: select_grad(mask((n, 1)), data((n, w), t), (n, 1), (w,)),
}


def _some(*shape):
    return indices(shape, 2)


# Each is valid for n = 11, and only then.
EXTENTS = {
    "gather-count": lambda n: gather(data((5, 4)), _some(11), shape=(n, 4)),
    "gather-row": lambda n: gather(data((5, 11)), _some(3), shape=(3, n)),
    "gather-indices": lambda n: gather(data((4, 5, 3)), [_some(11), _some(n)], shape=(11, 3)),
    "gather-batch": lambda n: gather(
        data((11, 5, 4)), _some(n, 3), shape=(11, 3, 4), axis=1, batch_dims=1
    ),
    "scatter-count": lambda n: scatter_add(data((5, 4)), _some(11), data((n, 4))),
    "scatter-row": lambda n: scatter_add(data((5, 11)), _some(3), data((3, n))),
    "reduce-count": lambda n: scatter_reduce("max", data((5, 4)), _some(11), data((n, 4))),
    "sum-to": lambda n: sum_to(data((11, 4)), (n, 1)),
    "put-grad-x": lambda n: index_put_grad(data((11, 4)), _some(3), (3, 4), x=(n, 4)),
    "put-grad-value": lambda n: index_put_grad(data((5, 4)), _some(11), (n, 4)),
    "put-grad-mask": lambda n: index_put_grad(data((11, 4)), mask((n,)), (1, 4)),
    "slice-grad-sliced": lambda n: strided_slice_grad(data((n, 4)), (22, 4), np.s_[1::2]),
    "slice-grad-whole": lambda n: strided_slice_grad(data((2, n)), (4, 11), np.s_[1::2]),
    "select-grad-cond": lambda n: select_grad(mask((n, 4)), data((11, 4))),
    "select-grad-x": lambda n: select_grad(mask((11, 4)), data((11, 4)), x=(n, 4)),
    "select-grad-y": lambda n: select_grad(mask((11, 4)), data((11, 4)), y=(n, 4)),
}
