# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The strategy `binned` at sizes where it sums buckets in shared memory."""

import math

import ml_dtypes
import numpy as np
import pytest

from arrays import FLOATS, array, assert_same, data, indices, rng
from cases import scatter_add
from sources import DYNAMIC_MEMREF, MEMREF, STRIDED
from strategies import check_forced, forcing, run_forced

pytestmark = pytest.mark.targets("cuda-sim", "cuda")

# Just past the least that takes buckets, and no multiple of a tile or a bucket.
COUNT, ROWS = 2**19 + 77, 9001


def launched(runner, case):
    program = runner.program(case, MEMREF, forcing("binned"))
    return dict(program.stages)["convert-idx-to-gpu"]


DISTRIBUTIONS = {
    "uniform": lambda: indices((COUNT,), ROWS),
    "ascending": lambda: np.sort(indices((COUNT,), ROWS) % ROWS),
    "one-crowded-bucket": lambda: np.where(rng.random(COUNT) < 0.5, 7, indices((COUNT,), ROWS)),
    # No more buckets than these can be crowded at once.
    "sixteen-crowded-buckets": lambda: rng.permutation(COUNT) % 16 * 32 + 8192,
}


@pytest.mark.covering("name", "zero_init")
@pytest.mark.parametrize("zero_init", [False, True])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distributions(runner, name, zero_init):
    dest = (ROWS,) if zero_init else data((ROWS,))
    case = scatter_add(dest, DISTRIBUTIONS[name](), data((COUNT,), limit=20))
    assert "scatter_add_buckets" in launched(runner, case)
    check_forced(runner, "binned", case)


@pytest.mark.quick_cases(options=[""])
@pytest.mark.parametrize("options", ["", "max-blocks=3 index-bits=64"])
def test_columns_strides_and_a_bad_index(runner, options):
    index = indices((COUNT // 6 + 1,), 1500)
    index[-1] = 1500
    case = scatter_add(data((2, 1500, 3)), index, data((2, len(index), 3)), axis=1)
    check_forced(
        runner, "binned", case, STRIDED, options, layout="transposed", index_error="index 1500 "
    )


def awkward_sums(element):
    """Lists of terms, among them ones that span many more exponents than a band."""
    info = ml_dtypes.finfo(FLOATS[element])
    big, tiny = float(info.max), float(info.smallest_subnormal)
    powers = 2.0 ** np.arange(info.minexp, info.maxexp - 1)
    widest = 2 - float(info.eps)
    return [
        *([2 * x, -x, -x, 3 * tiny] for x in powers),
        *([x, -y, -x] for x, y in zip(powers, rng.permutation(powers), strict=True)),
        *([-widest * x] * 3 for x in powers[:-2]),
        [*powers, *-powers[1:]],
        [big] * 3000 + [-big] * 2999,
        [big, big],
        [math.inf, -big, 1],
        [-math.inf] * 300,
        [math.inf, -math.inf],
        [math.nan, 1],
    ]


def exact_sum(terms):
    return math.fsum(terms) if np.isfinite(terms).all() else sum(terms)


@pytest.mark.quick_cases(element=["f32"])
@pytest.mark.parametrize("is_crowded", [False, True])
@pytest.mark.parametrize("element", ["f16", "bf16", "f32"])
def test_sums_are_exact(runner, element, is_crowded):
    rows = awkward_sums(element)
    # The padding adds up to 0, and fills either all buckets or those of the awkward sums.
    padded = rng.integers(0, 256 if is_crowded else ROWS, COUNT // 2)
    index = np.concatenate([np.repeat(range(len(rows)), [*map(len, rows)]), padded, padded])
    padding = rng.standard_normal(len(padded))
    updates = array(np.concatenate([*rows, padding, -padding]), element)
    shuffle = rng.permutation(len(index))
    case = scatter_add((ROWS,), index[shuffle], updates[shuffle])
    result = run_forced(runner, "binned", case, DYNAMIC_MEMREF)

    expected = np.zeros(ROWS)
    expected[: len(rows)] = [exact_sum(terms) for terms in rows]
    with np.errstate(over="ignore"):
        expected = expected.astype(FLOATS[element])
    np.testing.assert_array_equal(result.astype(np.float64), expected.astype(np.float64))


@pytest.mark.quick_cases(sign=[-1])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_fullest_bucket_does_not_overflow(runner, sign):
    # One more update would crowd it, and every term has all its bits set.
    count, term = 2**15, sign * (2.0**24 - 1)
    updates = np.zeros(COUNT, np.float32)
    updates[:count] = term
    case = scatter_add((ROWS,), np.zeros(COUNT, np.int64), updates)
    expected = np.zeros(ROWS, np.float32)
    expected[0] = count * term
    assert_same(run_forced(runner, "binned", case, DYNAMIC_MEMREF), expected)


@pytest.mark.large
def test_enough_tiles_for_the_blocks_to_keep_pace(runner):
    count, rows = 2**27 + 77, 1_400_000
    index = rng.integers(rows, size=count, dtype=np.int32)
    index[: count // 50] = 300 * 32  # A crowded bucket in the second launch.
    updates = rng.integers(-3, 4, count, dtype=np.int8).astype(np.float32)
    sums = run_forced(runner, "binned", scatter_add((rows,), index, updates))
    assert_same(sums, np.bincount(index, updates, rows).astype(np.float32))
