# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Gathers and scatters with random dimension numbers, and indices in and out of range."""

from typing import NamedTuple

import numpy as np
from jax import lax

from . import exported
from .harness import assert_same

REFERENCE = "JAX, random windows"
TARGETS = exported.TARGETS

MODES = ("clip", "fill", "promise_in_bounds")
INDEX_TYPES = ("int8", "int32", "uint8", "uint32")


def list_cases(is_quick):
    return range(4 if is_quick else 300)


class Windows(NamedTuple):
    table_shape: list
    indices: np.ndarray
    sizes: list
    data_shape: list
    # The fields of both kinds of dimension numbers, in their order.
    numbers: tuple


def draw_subset(rng, items):
    return [int(item) for item in rng.permutation(items)[: rng.integers(len(items) + 1)]]


def draw_windows(rng):
    table_shape = rng.integers(1, 6, rng.integers(1, 5)).tolist()
    axes = range(len(table_shape))
    batches = sorted(draw_subset(rng, axes)[:2]) if rng.random() < 0.4 else []
    others = [axis for axis in axes if axis not in batches]
    addressed, dropped = draw_subset(rng, others), sorted(draw_subset(rng, others))
    sizes = [
        1 if axis in batches + dropped else int(rng.choice([rng.integers(1, extent + 1), extent]))
        for axis, extent in enumerate(table_shape)
    ]

    starts_shape = rng.integers(1, 4, len(batches) + rng.integers(3)).tolist()
    index_batches = rng.permutation(len(starts_shape))[: len(batches)].tolist()
    for index_axis, axis in zip(index_batches, batches, strict=True):
        starts_shape[index_axis] = table_shape[axis]
    # XLA takes a scatter at empty tuples for one without updates, unlike StableHLO's definition.
    starts_shape = starts_shape if addressed or batches else []
    indices = rng.integers(-1, 5, (*starts_shape, len(addressed))).astype(rng.choice(INDEX_TYPES))

    windows = [sizes[axis] for axis in others if axis not in dropped]
    rank = len(windows) + len(starts_shape)
    window_axes = sorted(rng.permutation(rank)[: len(windows)].tolist())
    data_shape = [(windows if axis in window_axes else starts_shape).pop(0) for axis in range(rank)]
    numbers = tuple(map(tuple, (window_axes, dropped, addressed, batches, index_batches)))
    return Windows(table_shape, indices, sizes, data_shape, numbers)


def draw_integers(rng, shape):
    """Their sums and products are exact in any order."""
    return rng.integers(-3, 4, shape).astype(np.int32)


def test_windows(case, idx):
    rng = np.random.default_rng(case)
    table_shape, indices, sizes, data_shape, numbers = draw_windows(rng)
    scatter = rng.choice([lax.scatter_add, lax.scatter_max, lax.scatter_mul, lax.scatter_sub])
    gather_mode, scatter_mode = rng.choice(MODES, 2)

    def both(table, indices, updates):
        return (
            lax.gather(
                table, indices, lax.GatherDimensionNumbers(*numbers), sizes, mode=gather_mode
            ),
            scatter(
                table, indices, updates, lax.ScatterDimensionNumbers(*numbers), mode=scatter_mode
            ),
        )

    arguments = draw_integers(rng, table_shape), indices, draw_integers(rng, data_shape)
    assert_same(*exported.run_beside_jax(both, idx.target, *arguments))
