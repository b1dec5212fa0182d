# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Fusion, bufferization and deallocation keep the meaning of random programs."""

import pytest

from arrays import assert_all_same, ids
from random_programs import IDS, MASK, draw_program

# conftest.py gives each test this share of `--random-cases`.
SHARE_OF_SEEDS = 1 / 10

INPUTS = ids([1, 2, 3, 4], "i32"), ids([10, -20, 30, -40], "i32")


@pytest.mark.targets("cpu", "cuda-sim", "cuda")
def test_random_program(runner, seed):
    text, evaluate = draw_program(seed)
    program = runner.compile(text)
    for n in range(4):
        inputs = [one.copy() for one in INPUTS]
        results = program(*inputs, IDS, MASK, n)
        assert_all_same([*results, *inputs], [*evaluate(n, INPUTS), *INPUTS])
