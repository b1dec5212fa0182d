# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The runtime's sort on a GPU, which the simulator replaces with one on the host."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from arrays import assert_same, data, rng
from cases import sort_indices
from graphs import Graph
from sources import DYNAMIC

pytestmark = pytest.mark.targets("cuda")

# Enough for a sort to be kept.
MANY = 300_000


def check_sort(runner, index, rows, dtype=np.int32, times=1):
    positions = np.argsort(index, kind="stable")
    expected = np.stack([index[positions], positions]).astype(dtype)
    program = runner.program(sort_indices(index[:1], (rows,), dtype, run_time=True), DYNAMIC)
    for _ in range(times):
        assert_same(program(index, 2, len(index), rows), expected)


# Around a tile, the most segments that need no scan, and each tuning.
@pytest.mark.parametrize(
    "count", [1, 2047, 2049, 2**16, 2**16 + 1, 2**18, 2**18 + 1, 3 * 2**20, 3 * 2**20 + 1]
)
def test_counts(runner, count):
    for rows in [3, 70_000, 2**31 - 2]:
        check_sort(runner, rng.integers(0, rows, count), rows)


@pytest.mark.parametrize("count", [5, 6145, 4_000_000])
def test_keys_of_64_bits(runner, count):
    check_sort(runner, rng.integers(0, 2**62, count), 2**62, np.int64)


@pytest.mark.parametrize("count", [5000, MANY])
def test_keys_that_descend_at_most_once(runner, count):
    index = np.sort(rng.integers(1, 9000, count))
    check_sort(runner, index, 9000)
    for position in [1, 2047, 2048, 4608, count - 1]:
        changed = index.copy()
        changed[position] = 0
        check_sort(runner, changed, 9000)


def message_passing(runner, targets, has_weights):
    """Returns a function that checks the sums for the present `targets`, and new other inputs."""
    g = Graph(dynamic=True)
    x, sources, weights = data((20, 8), limit=5), np.zeros(MANY, np.int32), data((MANY,), limit=2)
    rows = g.gather(g.input(x), g.input(sources))
    if has_weights:
        rows = g.binary("mul", rows, g.input(weights))
    source = g.source([g.scatter((9000, 8), g.input(targets), rows)])
    program = runner.compile(source, "scatter-strategy=sorted")

    def check():
        sources[:], weights[:] = rng.integers(0, 20, MANY), np.roll(weights, 1)
        terms = x[sources] * (weights[:, None] if has_weights else 1)
        sums = [np.bincount(targets, column, minlength=9000) for column in terms.T]
        assert_same(program(*g.arguments), np.stack(sums, axis=1).astype(np.float32))

    return check


@pytest.mark.parametrize("has_weights", [False, True])
def test_repeated_indices_with_new_updates_and_small_changes(runner, has_weights):
    targets = rng.integers(1, 9000, MANY)
    check = message_passing(runner, targets, has_weights)
    # Long enough to take over a slot from another test.
    for _ in range(70):
        check()
    # No sample holds these positions.
    targets[[1, MANY - 1]] = 0
    for _ in range(70):
        check()


def test_a_kept_order_of_equal_keys_is_not_taken_for_the_stable_one(runner):
    index = rng.integers(0, 9000, MANY)
    index[1:3] = 8, 7
    check_sort(runner, index, 9000, times=70)
    index[1] = 7
    check_sort(runner, index, 9000)


def test_threads_sort_more_indices_than_are_kept(runner):
    # The second half have the samples of the first.
    lists = np.tile(rng.integers(0, 9000, (6, MANY)), (2, 1))
    lists[6:, 1] = 0
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda index: check_sort(runner, index, 9000, times=30), lists))
