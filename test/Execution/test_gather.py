# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.gather."""

import numpy as np
import pytest

from arrays import ELEMENTS, array, assert_all_same, bits, ids, indices, ones
from cases import gather
from samples import ADDRESSINGS, addressing, mostly_static, shape_of_rank
from sources import DYNAMIC, MEMREF, STATIC, Form


@pytest.mark.parametrize("element", ELEMENTS)
def test_element_types(runner, element):
    # Index 7 is dropped, which shows the type's zero.
    case = gather(bits((7, 48), element), ids([3, -1, 7, 0, 3]), out_of_bounds="drop")
    runner.check(case, MEMREF)


def test_elements_of_type_index(runner):
    case = gather(bits((7, 6), "i64"), indices((9,), 7))
    runner.check(case, Form("tensor", "static", rename=("i64", "index")))


@mostly_static
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", ADDRESSINGS)
def test_addressing(runner, name, form):
    shape, index, _, clauses = addressing(name)
    runner.check(gather(bits(shape), index, **clauses), form)


@pytest.mark.parametrize("rank", range(1, 9))
def test_ranks(runner, rank):
    shape, axis = shape_of_rank(rank), rank // 2
    runner.check(gather(bits(shape), indices((4,), shape[axis]), axis=axis))


@pytest.mark.parametrize(
    ("shape", "count"),
    [((0, 5, 4), 3), ((3, 5, 0), 3), ((3, 5, 4), 0), ((3, 0, 4), 0), ((1, 1, 1), 1)],
    ids=str,
)
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
def test_empty_and_unit_extents(runner, form, shape, count):
    runner.check(gather(bits(shape), indices((count,), shape[1]), axis=1), form)


@pytest.mark.parametrize("counts", [(6, 6), (1, 6), (6, 1), (1, 1), (1, 0), (0, 1)], ids=str)
def test_a_dynamic_extent_of_1_broadcasts(runner, counts):
    index = [indices((counts[0],), 4), indices((counts[1],), 5)]
    runner.check(gather(bits((4, 5, 3)), index), DYNAMIC)


@pytest.mark.parametrize("promise", ["sorted", "unique"])
def test_promises_change_nothing(runner, promise):
    runner.check(gather(bits((9, 8)), ids([0, 2, -5, 8]), **{promise: True}))


# An XPU makes a broadcast table dense, and these would take tens of GiB.
with_a_huge_broadcast = pytest.mark.not_on_xpu


@with_a_huge_broadcast
def test_an_axis_longer_than_32_bits(runner):
    table = np.broadcast_to(array([1, 2]), (2**33, 2))
    case = gather(table, ids([-(2**33), 2**33 - 1, 2**32, 2**33]), out_of_bounds="drop")
    assert_all_same(runner.run(case, DYNAMIC), [array([[1, 2], [1, 2], [1, 2], [0, 0]])])


@with_a_huge_broadcast
def test_a_32_bit_index_wraps_on_a_longer_axis(runner):
    table = np.broadcast_to(array(1), (2**31 + 1,))
    assert_all_same(runner.run(gather(table, ids([-1, -(2**31)], "i32"))), [ones(2)])
