# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Plans follow the device, and the bits of a sum do not."""

import numpy as np
import pytest

from arrays import assert_all_same, indices
from cases import scatter_add

pytestmark = pytest.mark.targets("cuda-sim", "cuda")


@pytest.mark.parametrize(
    ("dest", "count", "axis"),
    [((40, 16), 60_000, 0), ((900_000, 8), 58_000, 0), ((50,), 60_000, 0), ((600, 30), 1000, 1)],
    ids=["few-owners", "heads", "binned", "staged"],
)
def test_a_small_gpu_gives_the_bits_of_a_large_one(runner, dest, count, axis):
    shape = (*dest[:axis], count, *dest[axis + 1 :])
    # Unlike small integers, these round differently in each order.
    updates = np.random.default_rng(0).standard_normal(shape, np.float32)
    case = scatter_add(dest, indices((count,), dest[axis]), updates, axis=axis)
    devices = ["", "chip=sm_75 multiprocessors=1 l2-bytes=4096"]
    large, small = (runner.run(case, options=options) for options in devices)
    assert_all_same(small, large)
    np.testing.assert_allclose(small[0], case.expected()[0], atol=1e-3)
    large, small = (dict(runner.program(case, options=options).stages) for options in devices)
    assert large["convert-idx-to-gpu"] != small["convert-idx-to-gpu"]
