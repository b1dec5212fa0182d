# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.sort_indices, and scatters that take its result."""

import numpy as np
import pytest

import reference
from arrays import INT64_MAX, INT64_MIN, assert_same, bits, data, ids, indices, noise, rng
from cases import scatter_add, sort_indices
from samples import ADDRESSINGS, addressing
from sources import DYNAMIC, MEMREF, STATIC, STRIDED
from strategies import STRATEGIES, check_forced, forcing, run_forced, scatter_for

on_gpu_targets = pytest.mark.targets("cuda-sim", "cuda")


def order_of(index, rows):
    return reference.sort_indices([index], (rows,)).astype(np.int32)


def test_a_known_order(runner):
    (order,) = runner.run(sort_indices(ids([3, -1, 9, 0, 3, -6, 4]), (5,)))
    assert order.tolist() == [[0, 3, 3, 4, 4, 5, 5], [3, 0, 4, 1, 6, 2, 5]]


@pytest.mark.parametrize(
    ("element", "dtype"), [("i8", np.int64), ("i32", np.int32), ("ui64", np.int32)]
)
def test_element_types(runner, element, dtype):
    runner.check(sort_indices(indices((3, 200), 100, element), (90,), dtype))


# A bad index gets the row count, so a power of two needs one more bit.
@pytest.mark.parametrize("rows", [0, 1, 255, 256, 257, 65536, 2**31 - 2])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_dynamic_extents(runner, dtype, rows):
    for count in [0, 1, 5000]:
        index = rng.integers(-rows - 2, rows + 2, count)
        index[1::7] = rng.choice([rows, rows - 1, 0], len(index[1::7]))
        runner.check(sort_indices(index, (rows,), dtype, run_time=True), DYNAMIC)


def test_rows_beyond_32_bits(runner):
    runner.check(sort_indices([indices((99,), 2**20), indices((99,), 3)], (2**20, 2**20), np.int64))


@pytest.mark.parametrize("no_wrap", [False, True])
@pytest.mark.parametrize("clamp", [False, True])
def test_indices_out_of_range(runner, clamp, no_wrap):
    index = ids([INT64_MAX, 4, -1, 5, INT64_MIN, -5, -6, 0, 2**32 + 1, 2])
    runner.check(sort_indices(index, (5,), clamp=clamp, no_wrap=no_wrap))


@pytest.mark.parametrize("name", ADDRESSINGS)
def test_addressing(runner, name):
    shape, index, addressed, clauses = addressing(name)
    shared = {key: value for key, value in clauses.items() if key != "axis"}
    depth = index[0].shape[-1] if clauses.get("packed") else len(index)
    extents = shape[: clauses.get("batch_dims", 0)] + shape[clauses.get("axis", 0) :][:depth]
    sort = sort_indices(index, extents, **shared)
    (order,) = runner.run(sort, MEMREF)
    assert_same(order, sort.expected()[0])
    runner.check(scatter_add(data(shape), index, data(addressed), order, **clauses), MEMREF)


@pytest.mark.parametrize("layout", ["misaligned", "padded-by-1", "transposed", "reversed"])
def test_layouts(runner, layout):
    index = indices((300,), 40)
    runner.check(sort_indices(index, (40,)), STRIDED, layout=layout)
    case = scatter_add((40, 4), index, data((300, 4)), order_of(index, 40))
    runner.check(case, STRIDED, layout=layout)


@pytest.mark.parametrize(
    ("rows", "shape", "message"),
    [
        (-1, (2, 4), "an extent must not be negative, but is -1"),
        (5, (2, 3), "'dest' must have the extent 4 on axis 1, but has 3"),
        (5, (3, 4), "'dest' must have the extent 2 on axis 0, but has 3"),
        (2**31, (2, 4), "the order must hold numbers up to 2147483648"),
    ],
    ids=["O1", "O2-positions", "O2-parts", "O3"],
)
def test_constraints_are_checked_at_run_time(runner, rows, shape, message):
    program = runner.program(sort_indices(ids([0]), (1,), run_time=True), DYNAMIC)
    with pytest.raises(ValueError, match=rf"'idx\.sort_indices' op {message}"):
        program(ids([0, 1, 2, 3]), *shape, rows)


@pytest.mark.parametrize("shape", [(2, 3), (1, 4)], ids=str)
def test_the_shape_of_an_order_is_checked_at_run_time(runner, shape):
    case = scatter_add((5, 4), ids([0, 1, 2, 3]), data((4, 4)), np.zeros(shape, np.int32))
    with pytest.raises(ValueError, match="'order' must have the extent"):
        runner.run(case, STRIDED)


@on_gpu_targets
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_kept_order_gives_the_bits_of_a_fresh_sort(runner, dtype):
    index = np.minimum(rng.zipf(1.3, 6000), 200) - 1
    (order,) = runner.run(sort_indices(index, (200,), dtype))
    for width in [1, 3, 32]:
        updates = noise((6000, width))
        fresh = run_forced(runner, "sorted", scatter_add((200, width), index, updates), STRIDED)
        (kept,) = runner.run(scatter_add((200, width), index, updates, order), STRIDED)
        assert_same(kept, fresh)


def test_an_order_does_not_hide_a_bad_index(runner):
    index = ids([1, 7, 1, 0])
    case = scatter_add((5, 4), index, data((4, 4)), order_of(index, 5))
    runner.check(case, STRIDED, index_error="index 7 ")


@on_gpu_targets
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_accepts_an_order(runner, strategy):
    index = indices((200,), 9)
    case = scatter_for(strategy, (3, 9), index, data((3, 200)), order=order_of(index, 9), axis=1)
    check_forced(runner, strategy, case, STATIC)


@pytest.mark.targets("cuda-sim")
@pytest.mark.parametrize(("zero_init", "element"), [(False, "i32"), (True, "i64")])
@pytest.mark.parametrize("strategy", ["sorted", "staged"])
def test_a_false_order_stays_in_bounds(runner, strategy, zero_init, element):
    count = 4200
    orders = [
        bits((2, count), element),
        indices((2, count), 12, element),
        np.stack([ids([3] * count, element), bits((count,), element)]),
        ids([np.arange(count)[::-1] // 500, np.full(count, count)], element),
    ]
    for rows in [9, 9000]:
        dest = (2, rows) if zero_init else data((2, rows))
        for order in orders:
            case = scatter_add(dest, indices((count,), rows), data((2, count)), order, axis=1)
            # Any sums will do. `run` checks the neighbours, and the simulator every access.
            runner.run(case, STRIDED, options=forcing(strategy), index_error="'order' must be")


def test_extents_whose_product_overflows(runner):
    case = sort_indices([np.array([3, 1])] * 2, (9, 9), np.int64, run_time=True)
    case.bounds = (2**32, 2**32)
    with pytest.raises(ValueError, match="must fit in 63 bits"):
        runner.run(case, DYNAMIC)
