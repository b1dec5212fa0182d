# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A scatter fails if its `sorted`, `unique` or `order` is false, and stays in bounds."""

import numpy as np
import pytest

import reference
from arrays import data, ids, indices, rng
from cases import scatter, scatter_add
from sources import DYNAMIC, MEMREF, STATIC, STRIDED
from strategies import STRATEGIES, forcing, scatter_for

on_gpu_targets = pytest.mark.targets("cuda-sim", "cuda")
# A real GPU trusts `unique`.
off_the_gpu = pytest.mark.targets("cpu", "cuda-sim", "xpu-sim:kl2", "xpu-sim:kl3", "xpu")

FALSE_ORDER = "'order' must be the sort of these indices"
# From this count on, a GPU compares checksums however many rows there are.
MANY = 2**18 + 1


def descends_at(position):
    return f"promises 'sorted', but the index at position {position} is less"


def order_of(index, rows, **clauses):
    return reference.sort_indices([index], (rows,), **clauses).astype(np.int32)


@pytest.mark.parametrize(("count", "position"), [(2, 1), (900, 1), (900, 512), (900, 899)])
def test_one_descent_is_found(runner, count, position):
    index = np.arange(count) // 3 + 1
    index[position] = 0
    case = scatter_add((400, 16), index, data((count, 16)), sorted=True)
    runner.run(case, DYNAMIC, index_error=descends_at(position))


@on_gpu_targets
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_checks_its_promises(runner, strategy):
    index, updates = np.arange(200) % 150 // 20, data((3, 200))
    for promise, message in [
        ({"sorted": True}, descends_at(150)),
        ({"order": order_of(index[::-1], 9)}, FALSE_ORDER),
    ]:
        case = scatter_for(strategy, (3, 9), index, updates, axis=1, **promise)
        runner.run(case, MEMREF, options=forcing(strategy), index_error=message)


DESCENTS = {
    "after-wrapping": (ids([0, -1, 3]), {}),
    "around-a-dropped-index": (ids([1, 9, 1]), {"out_of_bounds": "drop"}),
    "to-a-dropped-index": (ids([1, 1, -1]), {"out_of_bounds": "drop", "no_wrap": True}),
    "before-clamping": (ids([1, 9, 2]), {"out_of_bounds": "clamp"}),
    "unsigned": (np.array([1, 2**63, 1], np.uint64), {"out_of_bounds": "drop"}),
    "last-component": ([ids([0, 2, 2]), ids([4, 3, 1])], {}),
    "first-component": ([ids([0, 2, 1]), ids([0, 0, 4])], {"out_of_bounds": "clamp"}),
    "with-unique": (ids([0, 4, 2]), {"unique": True}),
}


@pytest.mark.parametrize("name", DESCENTS)
def test_what_counts_as_a_descent(runner, name):
    index, clauses = DESCENTS[name]
    shape = (5, 5) if isinstance(index, list) else (5,)
    case = scatter_add(shape, index, data((3,)), sorted=True, **clauses)
    runner.run(case, STATIC, index_error=descends_at(2))


def test_each_batch_starts_afresh(runner):
    index = ids([[1, 3, 4], [0, 3, 1]])
    case = scatter_add((2, 5), index, data((2, 3)), axis=1, batch_dims=1, sorted=True)
    runner.run(case, DYNAMIC, index_error=descends_at(5))


@off_the_gpu
@pytest.mark.parametrize("op", [scatter, scatter_add], ids=lambda op: op.__name__)
@pytest.mark.parametrize("form", [STATIC, STRIDED], ids=str)
def test_one_repeat_is_found(runner, form, op):
    index = rng.permutation(2000)[:700]
    index[-1] = index[0] - 2000
    case = op(data((2000, 4)), index, data((700, 4)), unique=True)
    runner.run(case, form, index_error="promises 'unique', but the index at position")


def test_dropped_indices_may_repeat(runner):
    index = ids([9, 1, 9, -7, 4, -7])
    runner.check(scatter_add((5, 4), index, data((6, 4)), unique=True, out_of_bounds="drop"))


def _changed(index):
    other = index.copy()
    other[-1] = (other[-1] + 1) % 50
    return order_of(other, 50)


def _swapped(index):
    other = index.copy()
    pair = [np.argmin(index), np.argmax(index)]
    other[pair] = other[pair[::-1]]
    return order_of(other, 50)


def _with_columns(index, change):
    return np.ascontiguousarray(order_of(index, 50)[:, change(np.arange(len(index)))])


FALSE_ORDERS = {
    "one-changed": _changed,
    "two-swapped": _swapped,
    "other-extent": lambda index: order_of(index, 40),
    "other-clause": lambda index: order_of(index, 50, no_wrap=True),
    "true-pairs-unsorted": lambda index: _with_columns(index, lambda ranks: np.roll(ranks, 1)),
    "pair-repeated": lambda index: _with_columns(index, lambda ranks: np.maximum(ranks, 1)),
}


@pytest.mark.parametrize("count", [12, 3000])
@pytest.mark.parametrize("name", FALSE_ORDERS)
def test_false_orders(runner, name, count):
    index = rng.integers(0, 50, count)
    index[:3] = [49, -25, 0]
    case = scatter_add((50,), index, data((count,), limit=2), FALSE_ORDERS[name](index))
    runner.run(case, DYNAMIC, index_error=FALSE_ORDER)


@on_gpu_targets
@pytest.mark.parametrize("options", ["", "max-blocks=3 index-bits=64"])
def test_checksums(runner, options):
    rows = 8 * MANY
    index, updates = indices((MANY,), rows), data((MANY,), limit=2)
    index[7] = rows
    other = np.where(np.arange(MANY) == 7, 0, index)

    def scatter_with(order):
        return scatter_add((rows,), index, updates, order, out_of_bounds="drop")

    runner.check(scatter_with(order_of(index, rows)), MEMREF, options=options)
    runner.run(
        scatter_with(order_of(other, rows)), MEMREF, options=options, index_error=FALSE_ORDER
    )


def test_an_order_that_unique_leaves_unused(runner):
    index = ids([3, 0, 2])
    case = scatter_add((5, 4), index, data((3, 4)), order_of(index[::-1], 5), unique=True)
    runner.run(case, index_error=FALSE_ORDER)


def test_with_nothing_to_write_no_promise_matters(runner):
    runner.check(scatter_add((5, 0), ids([3, 3, 0]), data((3, 0)), sorted=True, unique=True))
