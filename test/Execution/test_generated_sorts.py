# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The kernels that stand in for the runtime's sorts, as in code that needs no runtime."""

import numpy as np
import pytest

from arrays import assert_same, data, indices, rng
from cases import scatter_add, segment_offsets, sort_indices
from sources import DYNAMIC

pytestmark = pytest.mark.targets("cuda-sim", "cuda")

OPTIONS = "generate-sorts"


# Around a tile, and with one to three digits.
@pytest.mark.covering("count", "rows")
@pytest.mark.parametrize("count", [1, 2048, 4100, pytest.param(600_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("rows", [3, 300, 70_000])
def test_the_sort_is_stable(runner, count, rows):
    index = rng.integers(0, rows, count)
    positions = np.argsort(index, kind="stable")
    case = sort_indices(index[:1], (rows,), np.int32, run_time=True)
    program = runner.program(case, DYNAMIC, OPTIONS)
    expected = np.stack([index[positions], positions]).astype(np.int32)
    assert_same(program(index, 2, count, rows), expected)


def test_runs(runner):
    case = scatter_add(data((400, 4)), indices((2500,), 400), data((2500, 4)))
    runner.check(case, options=f"{OPTIONS} scatter-strategy=sorted")


@pytest.mark.parametrize("count", [0, 2500])
def test_lists_of_true_elements(runner, count):
    runner.check(segment_offsets(rng.integers(0, 2, count), 900), DYNAMIC, options=OPTIONS)
