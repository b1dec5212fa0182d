# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Extents that disagree at run time, and where errors say that they come from."""

import re

import pytest

import idx
from arrays import assert_same, data, ids, indices, mask
from cases import index_put_grad, select_grad
from runner import message_prefix
from samples import EXTENTS
from sources import DYNAMIC, MIXED, STATIC

BROADCASTING = ("indices", "value", "cond", "select-grad-x", "select-grad-y", "sum-to")


def check_shape_error(runner, case, form, *extents):
    with pytest.raises(ValueError, match=message_prefix(case.op)) as caught:
        runner.run(case, form)
    numbers = re.findall(r"\d+", str(caught.value).split("' op ", 1)[1])
    assert {str(extent) for extent in extents} <= set(numbers)


@pytest.mark.parametrize("wrong", [0, 7, 13])
@pytest.mark.parametrize("name", EXTENTS)
def test_dynamic_extents_must_agree(runner, name, wrong):
    check_shape_error(runner, EXTENTS[name](wrong), DYNAMIC, 11, wrong)
    runner.check(EXTENTS[name](11), DYNAMIC)


@pytest.mark.parametrize("name", [name for name in EXTENTS if not name.endswith(BROADCASTING)])
def test_an_extent_of_1_is_no_wildcard(runner, name):
    check_shape_error(runner, EXTENTS[name](1), DYNAMIC, 11, 1)


@pytest.mark.parametrize("name", ["gather-count", "scatter-count", "select-grad-cond"])
def test_a_dynamic_extent_must_agree_with_a_static_one(runner, name):
    check_shape_error(runner, EXTENTS[name](13), MIXED, 11, 13)


@pytest.mark.parametrize("name", EXTENTS)
def test_static_extents_are_checked_by_the_verifier(runner, name):
    case = EXTENTS[name](13)
    with pytest.raises(idx.CompileError, match=rf"'idx\.{case.op}' op"):
        runner.program(case, STATIC)


def test_out_grad_does_not_broadcast(runner):
    check_shape_error(runner, select_grad(mask((11, 4)), data((1, 4))), DYNAMIC, 11, 1)


def test_a_surplus_leading_extent_must_be_1(runner):
    check_shape_error(runner, select_grad(mask((4,)), data((4,)), y=(13, 4)), DYNAMIC, 13)
    check_shape_error(runner, index_put_grad(data((4,)), indices((3,), 2), (13, 3)), DYNAMIC, 13)


TWO_GATHERS = """\
func.func @main(%t: tensor<5xf32>, %i: tensor<2xi64>, %j: tensor<2xi64>)
    -> (tensor<2xf32>, tensor<2xf32>) {
  %e = tensor.empty() : tensor<2xf32>
  %a = idx.gather %t[%i] into %e : tensor<5xf32>[tensor<2xi64>] into tensor<2xf32>
  %b = idx.gather %t[%j] into %e : tensor<5xf32>[tensor<2xi64>] into tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}"""


@pytest.mark.parametrize(("i", "j", "line"), [([7, 0], [1, 2], 4), ([1, 2], [0, 7], 5)])
def test_an_error_names_its_op(runner, i, j, line):
    with pytest.raises(IndexError) as caught:
        runner.compile(TWO_GATHERS)(data((5,)), ids(i), ids(j))
    assert str(caught.value) == (
        f"case.mlir:{line}:8: 'idx.gather' op index 7 is out of range for axis 0: "
        "the valid range is [-5, 5)"
    )


def test_an_error_is_raised_once(runner):
    program, table = runner.compile(TWO_GATHERS), data((5,))
    with pytest.raises(IndexError):
        program(table, ids([7, 8]), ids([9, 10]))
    idx.synchronize()
    assert_same(program(table, ids([0, 1]), ids([3, 4]))[1], table[3:])
