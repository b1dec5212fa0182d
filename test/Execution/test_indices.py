# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Index types and the bounds modes, on each of the indexed ops."""

import numpy as np
import pytest

from arrays import INT64_MAX, INT64_MIN, INTEGERS, data, ids, indices
from cases import index_put_grad
from samples import INDEXED
from sources import DYNAMIC, MEMREF, STATIC, Form

every_op = pytest.mark.parametrize("op", INDEXED)

# Those near 2^32 are valid once cut to 32 bits, and 2^61 times a stride wraps to 0.
WILD = [0, 4, -1, -5, 5, -6, 2, 2**31, 2**32 + 1, -(2**32) + 1, 2**61, INT64_MAX, INT64_MIN]


def error_unless_handled(mode):
    return "is out of range" if mode == "error" else None


@pytest.mark.covering("op", "element")
@pytest.mark.parametrize("element", INTEGERS)
@every_op
def test_index_types(runner, op, element):
    limits = np.iinfo(INTEGERS[element])
    index = ids(
        [*indices((12,), 100, element), limits.min, limits.max, limits.max // 2 + 1], element
    )
    runner.check(INDEXED[op]((100, 4), index, out_of_bounds="clamp"))


@pytest.mark.covering("op", "rename")
@pytest.mark.parametrize("rename", [("i64", "index"), ("i16", "si16")], ids=str)
@every_op
def test_other_spellings_of_index_types(runner, op, rename):
    runner.check(
        INDEXED[op]((9, 4), indices((12,), 9, rename[0])), Form("tensor", "static", rename)
    )


@every_op
def test_indices_of_different_types(runner, op):
    index = [indices((9,), 4, "i8"), indices((9,), 5, "ui32"), indices((9,), 3, "i64")]
    runner.check(INDEXED[op]((4, 5, 3), index))


@pytest.mark.covering("op", "element")
@pytest.mark.parametrize(
    ("element", "values"), [("i8", [-128, -1, 0, 127]), ("ui8", [0, 127, 128, 255])], ids=str
)
@every_op
def test_narrow_indices_on_a_long_axis(runner, op, element, values):
    runner.check(INDEXED[op]((1000, 3), ids(values, element)))


@pytest.mark.parametrize("no_wrap", [False, True])
@pytest.mark.parametrize("mode", ["error", "clamp", "drop"])
@every_op
def test_bounds_modes(runner, op, mode, no_wrap):
    case = INDEXED[op]((5, 8), ids(WILD), out_of_bounds=mode, no_wrap=no_wrap)
    runner.check(case, MEMREF, index_error=error_unless_handled(mode))


@pytest.mark.covering("op", "no_wrap")
@pytest.mark.parametrize("no_wrap", [False, True])
@every_op
def test_assume(runner, op, no_wrap):
    index = ids([0, 4, 2, 2] if no_wrap else [0, 4, -1, -5])
    runner.check(INDEXED[op]((5, 8), index, out_of_bounds="assume", no_wrap=no_wrap))


@pytest.mark.parametrize("mode", ["error", "clamp", "drop"])
@every_op
def test_each_component_has_its_own_range(runner, op, mode):
    # (0, 5) and (1, -6) would be valid offsets if only their sums were checked.
    tuples = ids([[0, 5], [1, -6], [4, 0], [-4, 4], [2, 2], [9, -9]])
    case = INDEXED[op]((2, 4, 5, 3), tuples, axis=1, packed=True, out_of_bounds=mode)
    runner.check(case, MEMREF, index_error=error_unless_handled(mode))


@pytest.mark.parametrize("mode", ["error", "clamp", "drop"])
def test_bad_indices_in_a_summed_value_grad(runner, mode):
    case = index_put_grad(data((5, 8)), ids(WILD), (8,), x=None, out_of_bounds=mode)
    runner.check(case, MEMREF, index_error=error_unless_handled(mode))


def test_bad_indices_with_only_x_grad(runner):
    runner.check(index_put_grad(data((5, 8)), ids(WILD)), MEMREF, index_error="is out of range")


@pytest.mark.covering("op", "element")
@pytest.mark.parametrize(
    ("element", "no_wrap", "bad", "valid"),
    [
        ("i64", False, 5, "[-5, 5)"),
        ("i64", False, -6, "[-5, 5)"),
        ("i64", False, INT64_MIN, "[-5, 5)"),
        ("i64", False, INT64_MAX, "[-5, 5)"),
        ("i64", True, -1, "[0, 5)"),
        ("i8", False, -128, "[-5, 5)"),
        ("ui64", False, 2**63, "[0, 5)"),
        ("ui64", False, 2**64 - 1, "[0, 5)"),
    ],
)
@every_op
def test_the_message_names_the_index_and_the_range(runner, op, element, no_wrap, bad, valid):
    case = INDEXED[op]((3, 5, 4), ids([0, bad, 4], element), axis=1, no_wrap=no_wrap)
    message = f"index {bad} is out of range for axis 1: the valid range is {valid}"
    runner.check(case, MEMREF, index_error=message)


@every_op
def test_the_message_names_the_axis_of_the_bad_component(runner, op):
    case = INDEXED[op]((3, 4, 5), [ids([0, 3]), ids([1, 7])], axis=1)
    runner.check(case, index_error="index 7 is out of range for axis 2: the valid range is [-5, 5)")


@pytest.mark.covering("op", "form")
@pytest.mark.parametrize("shape", [(0, 5, 4), (3, 5, 0)], ids=str)
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@every_op
def test_a_bad_index_is_reported_when_another_axis_is_empty(runner, op, form, shape):
    runner.check(INDEXED[op](shape, ids([1, 7]), axis=1), form, index_error="index 7 ")


@pytest.mark.parametrize("mode", ["error", "clamp", "drop"])
@every_op
def test_an_empty_axis_has_no_valid_index(runner, op, mode):
    case = INDEXED[op]((0, 4), ids([0, -1]), out_of_bounds=mode)
    runner.check(case, MEMREF, index_error=None if mode == "drop" else "is out of range")


@every_op
def test_clamping_to_a_dynamic_axis(runner, op):
    def case(extent, index):
        return INDEXED[op]((extent,), ids(index), out_of_bounds="clamp")

    runner.check(case(0, [3]), DYNAMIC, index_error="index 3 is out of range")
    runner.check(case(0, []), DYNAMIC)
    runner.check(case(5, WILD), DYNAMIC)


@pytest.mark.parametrize("position", [0, 1500, 2999])
@every_op
def test_the_call_after_an_error_works(runner, op, position):
    index = indices((3000,), 5)
    spoilt = index.copy()
    spoilt[position] = 7
    runner.check(INDEXED[op]((5, 4), spoilt), MEMREF, index_error="index 7 ")
    runner.check(INDEXED[op]((5, 4), index), MEMREF)
