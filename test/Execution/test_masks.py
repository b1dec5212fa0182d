# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.index_put_grad with masks."""

import math

import numpy as np
import pytest

from arrays import assert_all_same, bits, data, ids, indices, mask, noise, rng
from cases import index_put_grad
from runner import message_prefix
from sources import DYNAMIC, MEMREF, STATIC, STRIDED


def true_at(count, *shape):
    """A mask with exactly `count` true elements."""
    return np.asarray(rng.permutation(math.prod(shape)).reshape(shape) < count)


# Indices into a (4, 5, 6) array, the shape of the value, and the axis.
MASKS = {
    "rank-0-true": (lambda: [true_at(1)], (1, 4, 5, 6), 0),
    "rank-0-false": (lambda: [true_at(0)], (1, 4, 5, 6), 0),
    "rank-1": (lambda: [true_at(3, 4)], (3, 5, 6), 0),
    "rank-2": (lambda: [true_at(9, 4, 5)], (9, 6), 0),
    "rank-3": (lambda: [true_at(50, 4, 5, 6)], (50,), 0),
    "all-true": (lambda: [true_at(20, 4, 5)], (20, 6), 0),
    "all-false": (lambda: [true_at(0, 4, 5)], (0, 6), 0),
    "all-false-summed": (lambda: [true_at(0, 4, 5)], (1, 6), 0),
    "summed-over-the-mask": (lambda: [true_at(9, 4, 5)], (1, 6), 0),
    "summed-over-the-row": (lambda: [true_at(9, 4, 5)], (9, 1), 0),
    "scalar-value": (lambda: [true_at(9, 4, 5)], (), 0),
    "inner-axes": (lambda: [true_at(11, 5, 6)], (4, 11), 1),
    "two-masks": (lambda: [true_at(3, 4), true_at(3, 5, 6)], (3,), 0),
    "one-true-broadcasts": (lambda: [true_at(1, 4), true_at(7, 5, 6)], (7,), 0),
    "one-true-beside-none": (lambda: [true_at(0, 4), true_at(1, 5, 6)], (1,), 0),
    "mask-then-index": (lambda: [true_at(3, 4), indices((3,), 5)], (3, 6), 0),
    "one-true-beside-an-index": (lambda: [true_at(1, 4), indices((7,), 5)], (7, 6), 0),
    "one-index-beside-a-mask": (lambda: [true_at(3, 4), indices((1,), 5)], (3, 6), 0),
    "index-then-mask": (lambda: [indices((2, 1), 4, "i32"), true_at(7, 5, 6)], (2, 7), 0),
    "0d-index-between": (lambda: [true_at(2, 4), ids(-1), true_at(2, 6)], (2,), 0),
    "rank-0-beside-an-index": (lambda: [true_at(1), indices((3,), 4)], (3, 5, 6), 0),
}


@pytest.mark.quick_cases(form=[MEMREF], name=["rank-2", "two-masks", "index-then-mask"])
@pytest.mark.parametrize("form", [MEMREF, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", MASKS)
def test_masks(runner, name, form):
    make, value, axis = MASKS[name]
    runner.check(index_put_grad(data((4, 5, 6)), make(), value, axis=axis), form)


def test_rank_0_array(runner):
    runner.check(index_put_grad(data(()), true_at(1), ()), MEMREF)


def test_rank_8_mask(runner):
    shape = (2, 1, 3, 2, 2, 1, 2, 3)
    runner.check(index_put_grad(bits(shape), true_at(60, *shape), (60,)), MEMREF)


@pytest.mark.parametrize("accumulate", [False, True])
@pytest.mark.parametrize(
    ("x", "value"), [((7, 8), (3, 8)), ((7, 8), None), (None, (3, 8))], ids=str
)
def test_absent_results_and_accumulate(runner, x, value, accumulate):
    case = index_put_grad(data((7, 8)), true_at(3, 7), value, x, accumulate=accumulate)
    runner.check(case, MEMREF)


@pytest.mark.parametrize("length", [0, 1, 31, 32, 33, 1024, 1025, 20011])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_true_elements_keep_their_order(runner, share, length):
    count = math.ceil(length * share)
    runner.check(index_put_grad(data((length,)), true_at(count, length), (count,)), DYNAMIC)


@pytest.mark.parametrize("layout", ["misaligned", "transposed", "reversed", "every-other"])
def test_the_order_is_row_major_in_any_layout(runner, layout):
    case = index_put_grad(data((9, 20)), true_at(70, 9, 20), (70,))
    runner.check(case, STRIDED, layout={1: layout})


def test_a_bad_index_beside_a_mask(runner):
    case = index_put_grad(data((4, 5, 6)), [true_at(3, 4), ids([1, 7, -2])], (3, 6))
    runner.check(case, MEMREF, index_error="index 7 is out of range for axis 1")


# Indices into a (4, 5, 6) array, and the shape of the value.
MISCOUNTS = {
    "value-too-short": (lambda: [true_at(9, 4, 5)], (2, 6)),
    "value-too-long": (lambda: [true_at(9, 4, 5)], (13, 6)),
    "value-empty": (lambda: [true_at(9, 4, 5)], (0, 6)),
    "value-beside-one-true": (lambda: [true_at(1, 4, 5)], (2, 6)),
    "two-masks": (lambda: [true_at(3, 4), true_at(7, 5, 6)], (1,)),
    "index-too-short": (lambda: [true_at(3, 4), indices((2,), 5)], (1, 6)),
    "index-too-long": (lambda: [true_at(3, 4), indices((9,), 5)], (1, 6)),
    "index-beside-all-false": (lambda: [true_at(0, 4), indices((2,), 5)], (1, 6)),
    "no-value-grad": (lambda: [true_at(3, 4), indices((2,), 5)], None),
}


@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", MISCOUNTS)
def test_the_count_must_broadcast(runner, name, form):
    make, value = MISCOUNTS[name]
    with pytest.raises(ValueError, match=message_prefix("index_put_grad")):
        runner.run(index_put_grad(data((4, 5, 6)), make(), value), form)
    runner.check(index_put_grad(data((4, 5, 6)), true_at(9, 4, 5), (9, 6)), form)


def test_a_masked_sum_has_the_same_bits_with_dynamic_extents(runner):
    case = index_put_grad(noise((7, 48)), mask((48,)), (1, 1), axis=1)
    assert_all_same(runner.run(case, DYNAMIC), runner.run(case, STATIC))


def test_a_sum_of_flags_along_a_mask_is_refused_for_their_type(runner):
    case = index_put_grad(mask((3, 2)), np.array([True, True, False]), (2,))
    with pytest.raises(ValueError, match=r"its elements cannot be summed$"):
        runner.run(case)
