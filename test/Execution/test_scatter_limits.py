# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Each strategy of scatter_add at the sizes and values where its method changes."""

import math

import ml_dtypes
import numpy as np
import pytest

from arrays import FLOATS, INT64_MAX, INT64_MIN, array, assert_same, bits, data, ids, indices, rng
from cases import scatter_add
from sources import DYNAMIC_MEMREF, MEMREF
from strategies import check_forced, forcing, planned, run_forced, scatter_for

pytestmark = pytest.mark.targets("cuda-sim", "cuda")
each_binned_element = pytest.mark.parametrize("element", ["f16", "bf16", "f32"])


# With few rows, threads go through the rows; with many, through the heads of the runs.
@pytest.mark.parametrize("rows", [5, 50_000])
@pytest.mark.parametrize("length", [63, 64, 65, 127, 128, 4095, 4096, 4097, 8192])
@pytest.mark.parametrize(("zero_init", "promise"), [(True, False), (False, False), (False, True)])
def test_sorted_runs_around_the_windows(runner, zero_init, promise, length, rows):
    dest = (rows, 2) if zero_init else data((rows, 2))
    for before, after in [(0, 0), (1, 0), (63, 1), (64, length), (4095, 2)]:
        index = np.repeat([0, 2, rows - 1], [before, length, after])
        index = index if promise else rng.permutation(index)
        case = scatter_add(dest, index, data((len(index), 2)), sorted=promise)
        check_forced(runner, "sorted", case, DYNAMIC_MEMREF)


@pytest.mark.parametrize("rows", [3, 700_000])
@pytest.mark.parametrize("before", [0, 70])
def test_sorted_with_three_levels_of_windows(runner, before, rows):
    index = rng.permutation(np.repeat([0, 1], [before, 300_000]))
    case = scatter_add(data((rows, 2)), index, data((len(index), 2), limit=20))
    check_forced(runner, "sorted", case, DYNAMIC_MEMREF)


# The outer extent, the indices, the rows, the inner extent, and the strategy taken.
TILES = {
    "one-tile": (7, 20, 9, 1, "staged"),
    "partial-last-tile": (101, 100, 30, 1, "staged"),
    "inner-extent": (37, 50, 120, 3, "staged"),
    "more-rows-than-a-tile": (3, 10, 20_000, 1, "staged"),
    "48KiB": (2, 12_288, 50, 1, "staged"),
    "over-48KiB": (2, 12_289, 50, 1, "staged"),
    "64KiB": (2, 4096, 50, 4, "staged"),
    "over-64KiB": (2, 16_385, 50, 1, "sorted"),
}


@pytest.mark.parametrize("name", TILES)
def test_staged_tiles(runner, name):
    outer, count, rows, inner, taken = TILES[name]
    updates = data((outer, count, inner))
    case = scatter_add((outer, rows, inner), indices((count,), rows), updates, axis=1)
    assert planned(runner, case, options=forcing("staged")) == [taken]
    for form in [MEMREF, DYNAMIC_MEMREF]:
        runner.check(case, form, options=forcing("staged"))


def binned_sums(runner, rows, element):
    """Sums each list of terms, with all of them shuffled together."""
    index = np.repeat(np.arange(len(rows)), [len(terms) for terms in rows])
    updates, shuffle = array(np.concatenate(rows), element), rng.permutation(len(index))
    case = scatter_add((len(rows),), index[shuffle], updates[shuffle])
    return run_forced(runner, "binned", case, DYNAMIC_MEMREF)


def any_finite(count, element):
    """Numbers whose exponents are spread over the whole range, as f64."""
    with np.errstate(invalid="ignore"):
        values = bits((2 * count,), element).astype(np.float64)
    return values[np.isfinite(values)][:count]


def rounded_sums(rows, element):
    with np.errstate(over="ignore"):
        return array([math.fsum(terms) for terms in rows]).astype(FLOATS[element])


@each_binned_element
def test_binned_sums_of_mixed_magnitudes(runner, element):
    rows = [any_finite(count, element) for count in rng.integers(1, 40, 300)]
    assert_same(binned_sums(runner, rows, element), rounded_sums(rows, element))


@each_binned_element
def test_binned_terms_cancel_exactly(runner, element):
    rows = [any_finite(50, element) for _ in range(100)]
    rows = [np.concatenate([terms, -terms[1:]]) for terms in rows]
    assert_same(binned_sums(runner, rows, element), rounded_sums(rows, element))


@each_binned_element
def test_binned_terms_cancel_across_exponents(runner, element):
    # 2x - x - x leaves the small term, wherever the bins meet.
    info = ml_dtypes.finfo(FLOATS[element])
    powers = 2.0 ** np.arange(info.minexp, info.maxexp - 1)
    rows = [[2 * x, -x, -x, 3 * float(info.smallest_subnormal)] for x in powers]
    assert_same(binned_sums(runner, rows, element), rounded_sums(rows, element))


@each_binned_element
def test_binned_extremes(runner, element):
    info = ml_dtypes.finfo(FLOATS[element])
    big, normal, tiny = map(float, [info.max, info.smallest_normal, info.smallest_subnormal])
    inf, nan = math.inf, math.nan
    sums = [
        ([tiny] * 5, 5 * tiny),
        ([normal, -tiny], normal - tiny),
        ([big] * 3000 + [-big] * 2999, big),
        ([big] * 3000, inf),
        ([-big, -big], -inf),
        ([inf, -big, 1], inf),
        ([-inf] * 300, -inf),
        ([inf, -inf], nan),
        ([nan, 1], nan),
        ([-nan, inf], nan),
        ([], 0),
    ]
    result = binned_sums(runner, [terms for terms, _ in sums], element)
    np.testing.assert_array_equal(result.astype(np.float64), [total for _, total in sums])


@pytest.mark.parametrize("count", [4095, 4096, 4097])
def test_the_fullest_bins_do_not_overflow(runner, count):
    # Every term has all its bits set; one of these exponents is the last of a bin.
    for exponent in range(32):
        rows = [np.full(count, (2.0**24 - 1) * 2.0**exponent)]
        assert_same(binned_sums(runner, rows, "f32"), rounded_sums(rows, "f32"))


def test_binned_falls_back_for_a_large_destination(runner):
    case = scatter_add((2**20, 64), ids([0]), data((1, 64)))
    assert planned(runner, case, options=forcing("binned")) == ["sorted"]


HEAT = {
    "one-hot-row": lambda: np.where(rng.random(20_000) < 0.9, 7, indices((20_000,), 9000)),
    "more-elements-than-slots": lambda: indices((20_000,), 9000),
    "hot-only-after-the-sample": lambda: np.concatenate([np.arange(9000), np.full(11_000, 8999)]),
}


@pytest.mark.parametrize("element", ["f32", "i32", "i64"])
@pytest.mark.parametrize("name", HEAT)
def test_cached_distributions(runner, name, element):
    case = scatter_for("cached", data((9000,), element), HEAT[name](), data((20_000,), element))
    check_forced(runner, "cached", case, options="max-blocks=3")


def test_cached_carries_between_the_halves_of_an_i64(runner):
    values = [-1, 2**32 - 1, 2**31, -(2**31), 2**32, -(2**32) - 1, INT64_MAX, INT64_MIN + 1]
    index = indices((3000,), len(values))
    check_forced(runner, "cached", scatter_add((len(values),), index, ids(values)[index]))


@pytest.mark.parametrize("strategy", ["sorted", "staged", "scan"])
def test_a_long_run_does_not_stall(runner, strategy):
    updates = np.ones((2, 16384), np.float32)
    updates[:, 0] = 2**24
    case = scatter_add((2, 1), np.zeros(16384, np.int32), updates, axis=1)
    (sums,) = runner.run(case, options=f"scatter-strategy={strategy}")
    # Only the ones in the first block can be lost.
    np.testing.assert_allclose(sums, 2**24 + 16383, rtol=0, atol=256)


@pytest.mark.parametrize("strategy", ["sorted", "staged", "scan", "binned"])
def test_negative_zeros_keep_their_sign(runner, strategy):
    zeros = np.full(2, -0.0, np.float32)
    case = scatter_add(zeros, np.zeros(2, np.int32), zeros)
    (sums,) = runner.run(case, options=f"scatter-strategy={strategy}")
    assert np.signbit(sums).all()
