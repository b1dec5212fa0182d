# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reductions over a graph's edges, in the form that NumPy runs fastest.

Rows with equally many edges make a dense block, so a ufunc reduces them all in one call. On wide
rows that is several times as fast as `ufunc.at` or `reduceat`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmark.arrays import Array
from benchmark.workloads import Shape

# Keeps a block's temporaries in the cache.
_BLOCK_ELEMENTS = 1 << 16


class Block(NamedTuple):
    rows: Array
    # Both have the axes (edge of a row, row): the edges, and the nodes at their other ends.
    edges: Array
    others: Array


class Segments:
    """The edges, grouped by `index`, for terms of `width` elements."""

    def __init__(self, index: Array, others: Array, rows: int, width: int) -> None:
        self.index = index
        self.degrees = np.bincount(index, minlength=rows)
        order, starts = index.argsort(stable=True), self.degrees.cumsum() - self.degrees
        self._blocks = []
        for degree in np.unique(self.degrees[self.degrees > 0]):
            alike = np.flatnonzero(self.degrees == degree)
            size = max(_BLOCK_ELEMENTS // (degree * width), 1)
            for piece in np.split(alike, range(size, len(alike), size)):
                edges = order[starts[piece] + np.arange(degree)[:, None]]
                self._blocks.append(Block(piece, edges, others[edges]))

    def per_row(self, shape: Shape, compute: Callable[[Block], Array]) -> Array:
        """A row without an edge gets zeros."""
        out = np.zeros((len(self.degrees), *shape), np.float32)
        for block in self._blocks:
            out[block.rows] = compute(block)
        return out

    def per_edge(self, shape: Shape, compute: Callable[[Block], Array]) -> Array:
        out = np.empty((len(self.index), *shape), np.float32)
        # As single items, narrow rows move more than twice as fast.
        item = f"V{out[0].nbytes}"
        items = out.ravel().view(item)
        for block in self._blocks:
            items.put(block.edges, compute(block).ravel().view(item))
        return out

    def sum(self, values: Array) -> Array:
        """Adds each row's edges' values."""
        return self.per_row(values.shape[1:], lambda b: values.take(b.edges, 0).sum(0))

    def gather_sum(self, x: Array) -> Array:
        """Adds the rows of `x` at the other ends of each row's edges."""
        return self.per_row(x.shape[1:], lambda b: x.take(b.others, 0).sum(0))

    def weighted_sum(self, x: Array, weights: Array) -> Array:
        """Like `gather_sum`, with a weight for each edge and each vector in a row."""
        return self.per_row(
            x.shape[1:], lambda b: weigh(weights.take(b.edges, 0), x.take(b.others, 0))
        )

    def dots(self, own: Array, x: Array) -> Array:
        """Multiplies each edge's row of `own` with the row of `x` at its other end."""
        return self.per_edge(
            x.shape[1:-1], lambda b: np.vecdot(x.take(b.others, 0), own.take(b.rows, 0))
        )


def weigh(weights: Array, terms: Array) -> Array:
    """Adds a block's terms without making the products."""
    sums: Array = np.einsum("e...,e...c->...c", weights, terms)
    return sums
