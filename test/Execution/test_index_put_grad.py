# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.index_put_grad with integer indices; masks have a file of their own."""

import pytest

import idx
from arrays import ELEMENTS, SUMMED, bits, data, ids, indices
from cases import index_put_grad
from runner import TOO_WIDE_FOR_XPU
from samples import ADDRESSINGS, addressing, mostly_static, one_type_of_each_size, shape_of_rank
from sources import DYNAMIC, MEMREF, STATIC


@one_type_of_each_size
@pytest.mark.parametrize("element", ELEMENTS)
def test_moved_element_types(runner, element):
    runner.check(index_put_grad(bits((7, 48), element), indices((5,), 7), (5, 48)), MEMREF)


@pytest.mark.not_on_xpu(element=TOO_WIDE_FOR_XPU)
@pytest.mark.parametrize("element", SUMMED)
def test_summed_element_types(runner, element):
    runner.check(index_put_grad(data((7, 24), element), indices((40,), 7), (24,), x=None), MEMREF)


@pytest.mark.parametrize("element", ["i1", "f8E5M2"])
def test_types_that_cannot_be_summed(runner, element):
    with pytest.raises(idx.CompileError, match=r"'idx\.index_put_grad' op"):
        runner.program(index_put_grad(bits((3,), element), ids([0, 1]), (1,)))


@mostly_static
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", ADDRESSINGS)
def test_addressing(runner, name, form):
    shape, index, addressed, clauses = addressing(name)
    runner.check(index_put_grad(data(shape), index, addressed, **clauses), form)


@pytest.mark.parametrize("rank", range(1, 9))
def test_ranks(runner, rank):
    shape, axis = shape_of_rank(rank), rank // 2
    index = indices((2,), shape[axis])
    runner.check(index_put_grad(data(shape), index, shape[axis + 1 :], axis=axis))


@pytest.mark.covering("form", "x")
@pytest.mark.parametrize("accumulate", [False, True])
@pytest.mark.parametrize(
    ("x", "value"), [((7, 8), (5, 8)), ((7, 8), None), (None, (5, 8))], ids=str
)
@pytest.mark.parametrize("form", [STATIC, MEMREF], ids=str)
def test_absent_results_and_accumulate(runner, form, x, value, accumulate):
    case = index_put_grad(bits((7, 8)), ids([1, 4, 1, -1, 6]), value, x, accumulate=accumulate)
    runner.check(case, form)


# The addressed shape is (3, 6, 4).
VALUES = [(3, 6, 4), (1, 6, 4), (3, 1, 4), (3, 6, 1), (1, 6, 1), (3, 1, 1), (1, 1, 1)]


@pytest.mark.parametrize("value", [*VALUES, (6, 4), (4,), (), (1, 1, 3, 1, 4)], ids=str)
def test_broadcast_values(runner, value):
    runner.check(index_put_grad(data((3, 5, 4)), indices((6,), 5), value, axis=1), MEMREF)


@pytest.mark.parametrize("value", [*VALUES, (), (1, 3, 1, 4)], ids=str)
def test_a_dynamic_value_extent_of_1_broadcasts(runner, value):
    runner.check(index_put_grad(data((3, 5, 4)), indices((6,), 5), value, axis=1), DYNAMIC)


@pytest.mark.parametrize("counts", [(1, 6), (6, 1), (1, 1), (1, 0)], ids=str)
def test_a_dynamic_index_extent_of_1_broadcasts(runner, counts):
    index = [indices((counts[0],), 4), indices((counts[1],), 5)]
    runner.check(index_put_grad(data((4, 5, 3)), index, (1, 3)), DYNAMIC)


@pytest.mark.parametrize(
    ("shape", "count", "value"),
    [
        ((0, 5, 4), 3, (0, 3, 4)),
        ((0, 5, 4), 3, (1, 3, 4)),
        ((3, 5, 0), 3, (3, 1, 1)),
        ((3, 5, 4), 0, (3, 0, 4)),
        ((3, 5, 4), 0, (3, 1, 4)),
        ((3, 0, 4), 0, (1, 1, 1)),
    ],
    ids=str,
)
@pytest.mark.parametrize("form", [MEMREF, DYNAMIC], ids=str)
def test_empty(runner, form, shape, count, value):
    runner.check(index_put_grad(data(shape), indices((count,), shape[1]), value, axis=1), form)


@pytest.mark.parametrize("clause", ["sorted", "unique", "relaxed"])
def test_promises_and_relaxed_change_nothing(runner, clause):
    runner.check(index_put_grad(data((9, 8)), ids([0, 2, -5, 8]), (8,), **{clause: True}))


def test_false_promises_stay_in_bounds(runner):
    case = index_put_grad(data((9, 8)), indices((50,), 9), (8,), sorted=True, unique=True)
    # Any values will do. `run` checks the neighbours, and the simulator every access.
    assert [result.shape for result in runner.run(case, MEMREF)] == [(9, 8), (8,)]
