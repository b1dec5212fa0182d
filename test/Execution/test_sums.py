# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sums are right, accurate and reproducible."""

import ml_dtypes
import numpy as np
import pytest

from arrays import LAYOUTS, array, assert_all_same, data, ids, indices, mask, noise, ones
from cases import index_put_grad, scatter_add, select_grad
from runner import TOO_WIDE_FOR_XPU
from sources import DYNAMIC, MEMREF, STATIC, STRIDED

# The shape of the terms, and that of their sums.
REDUCTIONS = {
    "short-leading": ((3, 5, 8), (1, 5, 8)),
    "long-leading": ((5003, 1, 8), (1, 1, 8)),
    "wide-leading": ((70, 3, 260), (1, 3, 260)),
    "short-trailing": ((300, 5, 3), (300, 5, 1)),
    "long-trailing": ((2, 3, 5003), (2, 3, 1)),
    "long-middle": ((2, 5003, 3), (2, 1, 3)),
    "both-ends": ((71, 3, 73), (1, 3, 1)),
    "short-all": ((2, 3, 2), (1, 1, 1)),
    "long-all": ((41, 37, 29), (1, 1, 1)),
}


def put_grad_sum(terms, shape):
    index = indices(terms.shape[1:2], terms.shape[1])
    return index_put_grad(terms, index, shape, x=None, axis=1)


def select_grad_sum(terms, shape):
    return select_grad(mask(terms.shape), terms, shape, shape)


@pytest.mark.covering("name", "form")
@pytest.mark.parametrize("form", [MEMREF, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("make", [put_grad_sum, select_grad_sum])
def test_broadcast_sums(runner, make, name, form):
    terms, shape = REDUCTIONS[name]
    runner.check(make(data(terms), shape), form)


@pytest.mark.parametrize("name", ["long-leading", "long-trailing", "long-all"])
def test_relaxed_broadcast_sums(runner, name):
    terms, shape = REDUCTIONS[name]
    runner.check(select_grad(mask(terms), data(terms), shape, None, relaxed=True), MEMREF)


# Each sums every row of a matrix into one.
ROW_SUMS = {
    "scatter": lambda terms: scatter_add((1, terms.shape[1]), ids([0] * len(terms)), terms),
    "sorted-scatter": lambda terms: scatter_add(
        (1, terms.shape[1]), ids([0] * len(terms)), terms, sorted=True
    ),
    "put-grad": lambda terms: index_put_grad(
        terms, np.arange(len(terms)), (1, terms.shape[1]), x=None
    ),
    "put-grad-mask": lambda terms: index_put_grad(
        terms, ones(len(terms), "i1"), (1, terms.shape[1]), x=None
    ),
    "select-grad": lambda terms: select_grad(ones((), "i1"), terms, (1, terms.shape[1]), None),
}
every_row_sum = pytest.mark.parametrize("op", ROW_SUMS)


@pytest.mark.covering("op", "element")
@pytest.mark.parametrize("element", ["f16", "bf16"])
@every_row_sum
def test_4096_half_precision_ones(runner, op, element):
    results = runner.run(ROW_SUMS[op](ones((4096, 2), element)))
    assert_all_same(results, [array([[4096, 4096]], element)])


@pytest.mark.parametrize("element", ["f16", "bf16"])
@every_row_sum
def test_partial_sums_are_not_rounded(runner, op, element):
    # A partial sum that held a big term and a 1 would lose the 1, or overflow f16.
    terms = ones((4096, 2), element)
    terms[[0, 1]], terms[[-2, -1]], terms[200:-2] = 2**15, -(2**15), 0
    assert_all_same(runner.run(ROW_SUMS[op](terms)), [array([[198, 198]], element)])


@pytest.mark.parametrize(("element", "big"), [("f16", 2048), ("bf16", 256)])
def test_the_destination_joins_the_sum_before_it_is_rounded(runner, element, big):
    case = scatter_add(array([1], element), ids([0, 0]), array([big, 1], element))
    assert_all_same(runner.run(case), [array([big + 2], element)])


@pytest.mark.not_on_xpu(op=["scatter", "sorted-scatter"])  # XDNN chooses their order.
@every_row_sum
def test_a_long_f32_sum_does_not_drift(runner, op):
    # One f32 accumulator would be out by 0.25%.
    (total,) = runner.run(ROW_SUMS[op](np.full((2**18, 1), 0.1, np.float32)))
    np.testing.assert_allclose(total, [[0.1 * 2**18]], rtol=1e-4)


@every_row_sum
def test_infinities_and_nans_propagate(runner, op):
    terms = ones((300, 4))
    terms[7], terms[200, 2] = [np.inf, -np.inf, np.inf, np.nan], -np.inf
    (total,) = runner.run(ROW_SUMS[op](terms))
    np.testing.assert_array_equal(total, [[np.inf, -np.inf, np.nan, np.nan]])


@pytest.mark.covering("op", "element")
@pytest.mark.parametrize("element", ["i8", "i64"])
@every_row_sum
def test_long_integer_sums_wrap(runner, op, element):
    runner.check(ROW_SUMS[op](data((5003, 3), element)))


ORDER_MATTERS = {
    "scatter": lambda t: scatter_add(noise((4, 16), t), indices((5003,), 4), noise((5003, 16), t)),
    "scatter-scalars": lambda t: scatter_add((3,), indices((5003,), 3), noise((5003,), t)),
    "put-grad-leading": lambda t: index_put_grad(noise((50, 16), t), indices((5003,), 50), (16,)),
    "put-grad-trailing": lambda t: index_put_grad(noise((4, 5008), t), indices((3,), 4), (3, 1)),
    "select-grad": lambda t: select_grad(mask((80, 1)), noise((80, 512), t), (80, 1), (512,)),
    "select-grad-all": lambda t: select_grad(mask((80, 256)), noise((80, 256), t), (), ()),
}


@pytest.mark.covering("name", "element")
@pytest.mark.not_on_xpu(element=TOO_WIDE_FOR_XPU)
@pytest.mark.parametrize(("element", "atol"), [("bf16", 2e-3), ("f32", 2e-3), ("f64", 1e-10)])
@pytest.mark.parametrize("name", ORDER_MATTERS)
def test_accuracy(runner, name, element, atol):
    case = ORDER_MATTERS[name](element)
    for actual, expected in zip(runner.run(case), case.expected(), strict=True):
        rtol = float(ml_dtypes.finfo(expected.dtype).eps)
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, atol)


@pytest.mark.covering("name", "form")
@pytest.mark.not_on_xpu(element=TOO_WIDE_FOR_XPU)
@pytest.mark.parametrize(("form", "element"), [(STATIC, "f64"), (STRIDED, "f32")], ids=str)
@pytest.mark.parametrize("name", ORDER_MATTERS)
def test_the_bits_depend_on_neither_layout_nor_run(runner, name, form, element):
    case = ORDER_MATTERS[name](element)
    first = runner.run(case, form)
    for layout in LAYOUTS:
        assert_all_same(runner.run(case, form, layout=layout), first)
