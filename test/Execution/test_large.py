# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sizes at which 32-bit offsets and grid limits give out. Run these one at a time."""

import numpy as np
import pytest

import idx
from arrays import array, assert_same, ids
from cases import (
    gather,
    index_put_grad,
    scatter,
    scatter_add,
    select_grad,
    sort_indices,
    strided_slice_grad,
)
from sources import DYNAMIC_MEMREF, MEMREF
from strategies import forcing, planned, scatter_for

pytestmark = [pytest.mark.large, pytest.mark.parametrize("form", [MEMREF, DYNAMIC_MEMREF], ids=str)]

# One row more than 2^32 elements.
ROWS, WIDTH = 2**21 + 1, 2048

KL2_LIMIT = "must have at most 2147483647 elements on kl2"

# An XPU widens these bytes, which would take 16 GiB more.
unless_widened = pytest.mark.not_on_xpu


def stripes(count=ROWS):
    """A value for each row; 2^32 elements apart, they differ."""
    return (np.arange(count) % 113 + 1).astype(np.int8)


def striped(values, width=WIDTH):
    return np.repeat(array(values, "i8")[:, None], width, axis=1)


def assert_striped(matrix, values):
    """Compares by rows, which needs no second array of this size."""
    assert_same(matrix.min(axis=1), array(values, "i8"))
    assert_same(matrix.max(axis=1), array(values, "i8"))


def run(runner, case, form, options=""):
    outputs = [one if case.reads_outputs else one.copy() for one in case.outputs]
    try:
        runner.program(case, form, options)(*case.inputs, *outputs)
    except (idx.CompileError, ValueError) as error:
        if KL2_LIMIT in str(error):
            pytest.skip(f"an operand {KL2_LIMIT}")
        raise
    return outputs


@unless_widened(rows=[ROWS])
@pytest.mark.parametrize("relaxed", [False, True])
@pytest.mark.parametrize("rows", [2**20 + 1, ROWS])
def test_scatter_add_to_the_last_row(runner, form, rows, relaxed):
    dest = np.zeros((rows, WIDTH), np.int8)
    run(runner, scatter_add(dest, ids([rows - 1], "i32"), striped([1]), relaxed=relaxed), form)
    assert_striped(dest, np.arange(rows) == rows - 1)


@unless_widened
def test_scatter_add_of_many_updates(runner, form):
    index = (np.arange(ROWS) % 1000).astype(np.int32)
    (sums,) = run(runner, scatter_add((1000, WIDTH), index, striped(stripes())), form)
    assert_striped(sums, np.bincount(index, stripes()).astype(np.int64).astype(np.int8))


@pytest.mark.targets("cuda-sim", "cuda")
@pytest.mark.parametrize("strategy", ["sorted", "atomic", "cached"])
def test_scatter_add_of_floats(runner, form, strategy):
    dest, index = np.zeros((ROWS, WIDTH), np.float16), ids([-1, 2**20, -1], "i32")
    case = scatter_for(strategy, dest, index, striped([1, 2, 4]).astype(np.float16))
    assert planned(runner, case, form, forcing(strategy))[0] == strategy
    run(runner, case, form, forcing(strategy))
    assert np.flatnonzero(dest.view(np.uint16).any(axis=1)).tolist() == [2**20, ROWS - 1]
    assert_same(dest[index[:2]], striped([5, 2]).astype(np.float16))


@unless_widened
def test_a_prepared_sort_of_rows_past_32_bits(runner, form):
    dest, index = np.zeros(2**32 + 2, np.int8), ids([-1, 1, 2**32 + 1, 2**32])
    (order,) = run(runner, sort_indices(index, dest.shape, np.int64), form)
    assert order.tolist() == [[1, 2**32, 2**32 + 1, 2**32 + 1], [1, 3, 0, 2]]
    run(runner, scatter_add(dest, index, array([1, 2, 4, 8], "i8"), order), form)
    assert np.count_nonzero(dest) == 3
    assert dest[index].tolist() == [5, 2, 5, 8]


def test_scatter(runner, form):
    dest, index = np.zeros((ROWS, WIDTH), np.int8), ids([-1, 2**20], "i32")
    run(runner, scatter(dest, index, striped([1, 2])), form)
    expected = np.zeros(ROWS, np.int8)
    expected[index] = [1, 2]
    assert_striped(dest, expected)


def test_gather_of_two_rows_of_512_mib(runner, form):
    table = np.resize(stripes(113), (2, 2**29))
    (rows,) = run(runner, gather(table, ids([1, 0])), form)
    assert np.array_equal(rows, table[::-1])


def test_gather_from_a_large_table(runner, form):
    index = ids([-1, 0, 2**20, ROWS - 1], "i32")
    (rows,) = run(runner, gather(striped(stripes()), index), form)
    assert_striped(rows, stripes()[index])


def test_gather_into_a_large_result(runner, form):
    (rows,) = run(runner, gather(striped(range(114)), stripes()), form)
    assert_striped(rows, stripes())


def test_a_32_bit_index_wraps_to_element_2_to_the_31(runner, form):
    table = np.zeros(2**31 + 1, np.int8)
    table[-1] = 7
    assert_same(run(runner, gather(table, ids([-1], "i32")), form)[0], array([7], "i8"))


def test_index_put_grad(runner, form):
    index, expected = ids([ROWS - 1, 2**20], "i32"), stripes()
    x_grad, value_grad = run(runner, index_put_grad(striped(expected), index, (2, WIDTH)), form)
    assert_striped(value_grad, expected[index])
    expected[index] = 0
    assert_striped(x_grad, expected)


def test_index_put_grad_with_a_mask(runner, form):
    cond, values = np.arange(ROWS) % 2**20 == 0, stripes()
    x_grad, value_grad = run(runner, index_put_grad(striped(values), cond, (3, WIDTH)), form)
    assert_striped(value_grad, values[cond])
    assert_striped(x_grad, np.where(cond, 0, values))


@unless_widened
def test_strided_slice_grad(runner, form):
    case = strided_slice_grad(striped([1, 2, 3]), (ROWS, WIDTH), np.s_[:: -(2**20)])
    expected = np.zeros(ROWS, np.int8)
    expected[:: -(2**20)] = [1, 2, 3]
    assert_striped(run(runner, case, form)[0], expected)


@unless_widened
def test_select_grad(runner, form):
    cond = np.arange(ROWS) % 3 != 0
    case = select_grad(cond[:, None], striped(stripes()), y=(1, WIDTH))
    x_grad, y_grad = run(runner, case, form)
    assert_striped(x_grad, np.where(cond, stripes(), 0))
    assert_striped(y_grad, [stripes()[~cond].sum(dtype=np.int8)])
