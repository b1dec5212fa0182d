# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Inputs of the kinds that broke other libraries, with answers written out in full."""

import re

import numpy as np
import pytest
from numpy import inf, nan, s_

import idx
from arrays import array, assert_all_same, ids, lay_out, ones
from cases import gather, index_put_grad, scatter_add, select_grad, strided_slice_grad
from runner import message_prefix
from sources import DYNAMIC, DYNAMIC_MEMREF, MEMREF, STATIC, STRIDED

T, F = True, False
DY = array([1, 2, 3])
SQUARE = array([[1, 2], [3, 4]])
ONE_TO_SIX = (array([1, 2, 3, 4]), ids([0, 1, 0, 1, 2, -1]), array([1, 2, 3, 4, 5, 6]))


def flags(values):
    return array(values, "i1")


def slice_of_five(bounds, out_grad, **clauses):
    return strided_slice_grad(array(out_grad), (5,), bounds, **clauses)


def ones_into_one_cell(element):
    return scatter_add((1,), ids([0] * 4096), ones(4096, element))


# A slice of five elements, its gradient, and that of the five.
SLICES = {
    "2:2:2": (s_[2:2:2], [], [0] * 5),
    "2:2:1": (s_[2:2:1], [], [0] * 5),
    "3:1:1": (s_[3:1:1], [], [0] * 5),
    "3:1:-2": (s_[3:1:-2], [7], [0, 0, 0, 7, 0]),
    "4:-1:-1": (s_[4:-1:-1], [], [0] * 5),
    "4:-6:-1": (s_[4:-6:-1], [1, 2, 3, 4, 5], [5, 4, 3, 2, 1]),
    "9:0:-2": (s_[9:0:-2], [1, 2], [0, 0, 2, 0, 1]),
    "-7:5:2": (s_[-7:5:2], [1, 2, 3], [1, 0, 2, 0, 3]),
    "-7:-100:-1": (s_[-7:-100:-1], [], [0] * 5),
}

# A case, then each of its results.
ANSWERS = {
    "misaligned-base": (
        scatter_add((2, 8), ids([0, 0]), lay_out(ones((2, 8)), "misaligned")),
        [[2] * 8, [0] * 8],
    ),
    "rows-of-144-bytes": (scatter_add((2, 36), ids([0, 1, 0, 1]), ones((4, 36))), [[2] * 36] * 2),
    "wrapping": (scatter_add(*ONE_TO_SIX), [5, 8, 8, 10]),
    "uniqueness-is-not-invented": (scatter_add((1, 1), ids([0, 0, 0]), ones((3, 1))), [[3]]),
    "f16-ones": (ones_into_one_cell("f16"), [4096]),
    "bf16-ones": (ones_into_one_cell("bf16"), [4096]),
    "negative-index-on-axis-1": (
        scatter_add((2, 3), ids([-1]), array([[1], [2]]), axis=1),
        [[0, 0, 1], [0, 0, 2]],
    ),
    "0d-index-on-axis-1": (
        scatter_add((1, 2, 2), ids(1), array([[1, 2]]), axis=1),
        [[[0, 0], [1, 2]]],
    ),
    "no-updates": (scatter_add((2, 3), ids([]), ones((2, 0)), axis=1), [[0] * 3] * 2),
    "index-keeps-its-shape": (gather(DY, ids([[0, 1], [2, 0]])), [[1, 2], [3, 1]]),
    "all-false-mask": (
        index_put_grad(ones((10, 10)), flags([F] * 10), (0, 10)),
        np.ones((10, 10)),
        np.ones((0, 10)),
    ),
    "empty-input": (
        index_put_grad(ones((10, 0)), ids(range(10)), (1, 1)),
        np.ones((10, 0)),
        [[0]],
    ),
    "mask-on-the-leading-axis": (index_put_grad(SQUARE, flags([T, F]), ()), [[0, 0], [3, 4]], 3),
    "duplicate-writers": (index_put_grad(DY, ids([1, 1]), (2,)), [1, 0, 3], [2, 2]),
    "only-x-grad": (index_put_grad(DY, ids([1])), [1, 0, 3]),
    "only-value-grad": (index_put_grad(DY, ids([1, 1]), (2,), x=None), [2, 2]),
    "written-nan": (index_put_grad(array([1, nan, 3]), ids([1])), [1, 0, 3]),
    "stride-0": (
        index_put_grad(np.broadcast_to(array(1), (6,)), ids([1, 2, 3])),
        [1, 0, 0, 0, 1, 1],
    ),
    "no-writers": (index_put_grad(DY, ids([]), (1,)), [1, 2, 3], [0]),
    "negative-writer": (index_put_grad(DY, ids([-1]), (1,)), [1, 2, 0], [3]),
    "0d-writer": (index_put_grad(SQUARE, ids(1), (2,)), [[1, 2], [0, 0]], [3, 4]),
    "i32-writers-are-stacked": (
        index_put_grad(SQUARE, [ids([0, 1], "i32"), ids([1, 0], "i32")], (2,)),
        [[1, 0], [0, 4]],
        [2, 3],
    ),
    "no-writers-and-no-x-grad": (index_put_grad(DY, ids([]), (1,), x=None), [0]),
    "empty-input-and-no-x-grad": (
        index_put_grad(ones((10, 0)), ids(range(10)), (1, 1), x=None),
        [[0]],
    ),
    "last-element": (slice_of_five(s_[-1:], 7, axes=[-1], squeeze=[0]), [0, 0, 0, 0, 7]),
    "nan-and-infinity": (select_grad(flags([T, F]), array([nan, inf])), [nan, 0], [0, inf]),
    "only-x-side": (select_grad(flags([T, F]), array([1, 2]), y=None), [1, 0]),
    "only-y-side": (select_grad(flags([T, F]), array([1, 2]), x=None), [0, 2]),
    "broadcast-condition": (select_grad(flags([T]), array([1, 2])), [1, 2], [0, 0]),
    "broadcast-operand": (select_grad(flags([T, T]), array([1, 2]), x=(1,)), [3], [0, 0]),
} | {name: (slice_of_five(bounds, dy), dx) for name, (bounds, dy, dx) in SLICES.items()}

BAD_INDICES = {
    "empty-table": gather(ones((0, 4)), ids([0, 1])),
    "empty-vector": gather(ones(0), ids([0])),
    "past-the-end": gather(DY, ids([3])),
    "into-the-next-row": scatter_add((2, 3), ids([3]), array([[1], [2]]), axis=1),
    "no-wrapping": scatter_add(*ONE_TO_SIX, no_wrap=True),
    "row-of-an-empty-table": gather(ones((0, 3)), ids([0])),
    "update-of-an-empty-vector": scatter_add(ones(0), ids([0]), array([5])),
    "writer-past-the-end": index_put_grad(DY, ids([3]), (1,)),
    "writer-of-an-empty-vector": index_put_grad(ones(0), ids([0]), (1,), accumulate=True),
}

BAD_SHAPES = {
    "more-values-than-indices": gather(DY, ids([0]), shape=(2,)),
    "more-updates-than-indices": scatter_add(DY, ids([0]), array([1, 2])),
    "mask-longer-than-its-axis": index_put_grad(ones((2, 3)), flags([F, F, T])),
    "value-beside-an-all-false-mask": index_put_grad(ones((2, 3)), flags([F, F]), (2, 3)),
}

# A case, and the constraint that it breaks.
BAD_PROGRAMS = {
    "tuples-longer-than-the-rank": (gather(DY, ids([[0, 0]]), shape=(1,), packed=True), "A3"),
    "more-indices-than-axes": (index_put_grad(DY, [ids([0]), ids([0])]), "A3"),
    "step-0": (slice_of_five(s_[::0], [1]), "L3"),
    "packed-0d-index": (gather(DY, ids(0), shape=(), packed=True), "A2"),
    "slice-of-rank-0": (strided_slice_grad(array(1), (), s_[::2]), "L1"),
    "axis-before-the-first": (slice_of_five(s_[:1], [1], axes=[-2]), "L1"),
    # Paddle can spell the last element so. In NumPy it is empty, and `-1:` is that element.
    "squeezed--1:0:1": (slice_of_five(s_[-1:0:1], 7, squeeze=[0]), "L4"),
}


def literals(name):
    case, *answers = ANSWERS[name]
    return [np.array(answer, case.outputs[0].dtype) for answer in answers]


@pytest.mark.parametrize("name", ANSWERS)
def test_the_reference_gives_the_answer(name):
    assert_all_same(ANSWERS[name][0].expected(), literals(name))


@pytest.mark.parametrize("name", ANSWERS)
def test_answer(runner, name):
    case = ANSWERS[name][0]
    is_dense = all(operand.flags.c_contiguous for operand in case.inputs)
    assert_all_same(runner.run(case, MEMREF if is_dense else STRIDED), literals(name))


@pytest.mark.parametrize("name", SLICES)
def test_a_slice_with_bounds_known_only_at_run_time(runner, name):
    bounds, out_grad, answer = SLICES[name]
    case = slice_of_five(bounds, out_grad, run_time=("start", "stop", "step"))
    assert_all_same(runner.run(case, DYNAMIC), [array(answer)])


def test_the_last_element_by_a_bound_known_only_at_run_time(runner):
    case = slice_of_five(s_[-1:], 7, squeeze=[0], run_time=("start",))
    assert_all_same(runner.run(case, DYNAMIC), [array([0, 0, 0, 0, 7])])


@pytest.mark.targets("cuda-sim", "cuda")
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("only-x-grad", "x_grad"),
        ("only-value-grad", "value_grad"),
        ("only-x-side", "x_grad"),
        ("only-y-side", "y_grad"),
    ],
)
def test_no_kernel_is_planned_for_an_absent_gradient(runner, name, wanted):
    plans = runner.program(ANSWERS[name][0], MEMREF, "print-plan").diagnostics
    assert set(re.findall(r"remark: (.*): strategy", plans)) == {wanted}


@pytest.mark.large
@pytest.mark.targets("cuda-sim", "cuda")
@pytest.mark.parametrize("form", [MEMREF, DYNAMIC_MEMREF], ids=str)
def test_a_grid_stride_loop_over_the_most_elements_that_32_bits_count(runner, form):
    # With a small grid, a thread's last step takes its counter past 2^31.
    out_grad = np.ones(2**31 - 1, np.int8)
    case, x_grad = select_grad(flags([T]), out_grad, y=None), np.zeros_like(out_grad)
    runner.program(case, form, "max-blocks=1000")(*case.inputs, x_grad)
    assert x_grad.min() == x_grad.max() == 1


@pytest.mark.parametrize("name", BAD_INDICES)
def test_bad_index(runner, name):
    runner.check(BAD_INDICES[name], STATIC, index_error="is out of range")


@pytest.mark.parametrize("name", BAD_SHAPES)
def test_bad_shape(runner, name):
    with pytest.raises(ValueError, match=message_prefix(BAD_SHAPES[name].op)):
        runner.run(BAD_SHAPES[name], DYNAMIC)


@pytest.mark.parametrize("name", BAD_PROGRAMS)
def test_bad_program(runner, name):
    case, constraint = BAD_PROGRAMS[name]
    with pytest.raises(idx.CompileError, match=rf"case\.mlir:\d+:\d+.*\({constraint}\)"):
        runner.program(case)


def test_constant_duplicates_are_not_taken_for_unique(runner):
    program = runner.compile("""
      func.func @main() -> tensor<1x1xf32> {
        %ones = arith.constant dense<1.0> : tensor<3x1xf32>
        %ids = arith.constant dense<0> : tensor<3xi64>
        %zero = arith.constant dense<0.0> : tensor<1x1xf32>
        %sum = idx.scatter_add %ones into %zero[%ids]
            : tensor<3x1xf32> into tensor<1x1xf32>[tensor<3xi64>]
        return %sum : tensor<1x1xf32>
      }""")
    # A second call would show that the first one wrote to the constant.
    assert_all_same([program(), program()], [array([[3]])] * 2)
