# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.select_grad."""

import numpy as np
import pytest

import idx
from arrays import ELEMENTS, SUMMED, bits, data, mask
from cases import select_grad
from runner import TOO_WIDE_FOR_XPU
from samples import one_type_of_each_size, shape_of_rank
from sources import DYNAMIC, MEMREF, STATIC


@one_type_of_each_size
@pytest.mark.parametrize("element", ELEMENTS)
def test_moved_element_types(runner, element):
    runner.check(select_grad(mask((7, 48)), bits((7, 48), element)), MEMREF)


@pytest.mark.not_on_xpu(element=TOO_WIDE_FOR_XPU)
@pytest.mark.parametrize("element", SUMMED)
def test_summed_element_types(runner, element):
    runner.check(select_grad(mask((40, 24)), data((40, 24), element), (40, 1), (24,)), MEMREF)


@pytest.mark.parametrize("element", ["i1", "f8E5M2"])
def test_types_that_cannot_be_summed(runner, element):
    with pytest.raises(idx.CompileError, match=r"'idx\.select_grad' op"):
        runner.program(select_grad(mask((3,)), bits((3,), element), x=(1,)))


@pytest.mark.parametrize("rank", range(9))
def test_ranks(runner, rank):
    shape = shape_of_rank(rank)
    alternate = tuple(1 if axis % 2 else extent for axis, extent in enumerate(shape))
    runner.check(select_grad(mask(shape[rank // 2 :]), data(shape), y=alternate), MEMREF)


# Each broadcasts to (3, 5, 4).
SHAPES = [(3, 5, 4), (1, 5, 4), (3, 1, 4), (3, 5, 1), (1, 5, 1), (3, 1, 1), (1, 1, 4), (1, 1, 1)]


@pytest.mark.parametrize("cond", [*SHAPES, (5, 4), (4,), ()], ids=str)
def test_broadcast_conditions(runner, cond):
    runner.check(select_grad(mask(cond), bits((3, 5, 4))), MEMREF)


@pytest.mark.parametrize("y", [*SHAPES[1:], (5, 4), (4,), (), (1, 1, 3, 1, 4)], ids=str)
def test_broadcast_gradients(runner, y):
    runner.check(select_grad(mask((3, 5, 4)), data((3, 5, 4)), y=y), MEMREF)


@pytest.mark.parametrize("cond", SHAPES, ids=str)
def test_a_dynamic_extent_of_1_broadcasts(runner, cond):
    for x, y in zip(SHAPES, SHAPES[:1] + SHAPES[:0:-1], strict=True):
        runner.check(select_grad(mask(cond), data((3, 5, 4)), x, y), DYNAMIC)


@pytest.mark.parametrize(
    ("x", "y"), [(..., None), (None, ...), ((8,), None), (None, (8,))], ids=str
)
@pytest.mark.parametrize("form", [STATIC, MEMREF], ids=str)
def test_absent_results(runner, form, x, y):
    runner.check(select_grad(mask((7, 8)), data((7, 8)), x, y), form)


@pytest.mark.parametrize("density", [0, 1])
def test_uniform_conditions(runner, density):
    runner.check(select_grad(mask((7, 48), density), bits((7, 48))), MEMREF)


@pytest.mark.parametrize(
    ("shape", "y"),
    [
        ((0, 5, 4), (0, 5, 4)),
        ((0, 5, 4), (1, 5, 4)),
        ((3, 5, 0), (3, 1, 1)),
        ((3, 0, 4), (1, 0, 1)),
    ],
    ids=str,
)
@pytest.mark.parametrize("form", [MEMREF, DYNAMIC], ids=str)
def test_empty(runner, form, shape, y):
    runner.check(select_grad(mask(shape), data(shape), y=y), form)


@pytest.mark.parametrize("relaxed", [False, True])
def test_nan_does_not_leak_into_the_other_sum(runner, relaxed):
    cond, out_grad = mask((40, 8)), data((40, 8))
    out_grad[cond] = np.nan
    runner.check(select_grad(cond, out_grad, y=(8,), relaxed=relaxed))
