# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The strategy `scan` at the sizes where its method changes."""

import numpy as np
import pytest

from arrays import data, ids, indices, rng
from cases import scatter_add
from sources import DYNAMIC_MEMREF, MEMREF
from strategies import check_forced, forcing, planned

pytestmark = pytest.mark.targets("cuda-sim", "cuda")

# How many positions a block sorts at a time.
CAPACITY = 4096


@pytest.mark.covering("length", "zero_init")
@pytest.mark.parametrize("zero_init", [False, True])
@pytest.mark.parametrize(
    "length", [7, 8, 9, 32, 33, 64, 65, 512, 513, CAPACITY - 1, CAPACITY, CAPACITY + 1, 9000]
)
def test_runs_around_the_windows_and_rounds(runner, length, zero_init):
    # One row is one part, and so has all positions.
    dest = (1, 4) if zero_init else data((1, 4))
    case = scatter_add(dest, np.zeros(length, np.int64), data((length, 4)))
    check_forced(runner, "scan", case, DYNAMIC_MEMREF)


HOT = {
    "everywhere": lambda count: rng.random(count) < 0.7,
    "first": lambda count: np.arange(count) < 0.7 * count,
    "last": lambda count: np.arange(count) > 0.3 * count,
}


@pytest.mark.covering("where", "zero_init")
@pytest.mark.parametrize("zero_init", [False, True])
@pytest.mark.parametrize("where", HOT)
def test_a_hot_row_takes_rounds_with_its_neighbours(runner, where, zero_init):
    count, rows = 7000, 600
    index = np.where(HOT[where](count), 5, indices((count,), rows))
    dest = (rows, 70) if zero_init else data((rows, 70))
    check_forced(runner, "scan", scatter_add(dest, index, data((count, 70))), DYNAMIC_MEMREF)


@pytest.mark.parametrize("rows", [2**22, 2**22 + 1, 2**24])
def test_rows_and_positions_that_fill_a_key(runner, rows):
    index = np.concatenate([indices((1020,), rows), ids([0, rows - 1, rows - 1, rows // 2])])
    case = scatter_add(np.zeros(rows, np.int8), index, data((1024,), "i8"))
    check_forced(runner, "scan", case, DYNAMIC_MEMREF)


@pytest.mark.parametrize(
    ("element", "count", "taken"),
    [
        ("bf16", CAPACITY, "scan"),
        ("bf16", CAPACITY + 1, "sorted"),
        ("f32", 2**16, "scan"),
        ("f32", 2**16 + 1, "sorted"),
    ],
)
def test_it_falls_back_past_its_limits(runner, element, count, taken):
    case = scatter_add((2, 2), indices((count,), 2), data((count, 2), element, limit=20))
    assert planned(runner, case, options=forcing("scan")) == [taken]
    runner.check(case, MEMREF, options=forcing("scan"))
