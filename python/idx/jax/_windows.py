# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""JAX's `gather` and `scatter`, in terms of idx's primitives."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from idx.jax import _primitives
from idx.jax._primitives import At, Combining

_MODES = {"CLIP": "clamp", "FILL_OR_DROP": "drop", "PROMISE_IN_BOUNDS": "xla"}


def _invert(permutation: Sequence[int]) -> list[int]:
    return sorted(range(len(permutation)), key=permutation.__getitem__)


class _Windows:
    """Orders the axes of the table and of the data as batches, outer, addressed and inner ones.

    That seldom transposes anything. A window that is not the whole of an axis becomes indices.
    """

    def __init__(
        self, table: Array, indices: Array, data_shape: Sequence[int], numbers: Any, mode: Any
    ) -> None:
        window_axes, dropped, self._starts, batches, index_batches = map(list, numbers)
        self._table, self._indices, self._data_shape = table, indices, data_shape
        self._mode = _MODES[mode.name]
        kept = [axis for axis in range(table.ndim) if axis not in dropped + batches]
        # The axis of the data that walks each axis of the table, and each of the indices.
        self._walker = dict(zip(kept, window_axes, strict=True))
        self._positions = [axis for axis in range(len(data_shape)) if axis not in window_axes]

        whole = [
            axis
            for axis in kept
            if axis not in self._starts and self._get_window(axis) == table.shape[axis]
        ]
        self._addressed = [axis for axis in range(table.ndim) if axis not in whole + batches]
        paired = [self._positions[axis] for axis in index_batches]
        varying = sorted({*range(len(data_shape))} - {*paired, *map(self._walker.get, whole)})
        outer = [axis for axis in whole if all(axis < other for other in self._addressed)]
        inner = whole[len(outer) :]

        self.table_order = [*batches, *outer, *self._addressed, *inner]
        self.data_order = [
            *paired,
            *map(self._walker.__getitem__, outer),
            *varying,
            *map(self._walker.__getitem__, inner),
        ]
        self._index_axes = [*paired, *varying]
        self.at = At(len(batches) + len(outer), len(batches), self._mode, False, is_rewritten=True)

    def _get_window(self, axis: int) -> int:
        return self._data_shape[self._walker[axis]] if axis in self._walker else 1

    def _get_start(self, axis: int) -> Array:
        if axis not in self._starts:
            return jnp.zeros(self._indices.shape[:-1], jnp.int32)
        return lax.index_in_dim(self._indices, self._starts.index(axis), -1, keepdims=False)

    def _find_valid(self, axis: int) -> tuple[Array, Array]:
        """Returns the start of each window after a clamp, and whether that kept it."""
        start = self._get_start(axis)
        limit = min(self._table.shape[axis] - self._get_window(axis), jnp.iinfo(start.dtype).max)
        clamped = jnp.clip(start, 0, start.dtype.type(limit))
        return clamped, clamped == start

    def spread(self, values: Array, axes: Sequence[int]) -> Array:
        """Lays an array that has one element for each window along `axes` of the data."""
        order = _invert([axes.index(axis) for axis in self._positions])
        shape = [self._data_shape[axis] if axis in self._positions else 1 for axis in axes]
        return values.transpose(order).reshape(shape)

    def find_valid_windows(self) -> Array:
        is_valid = jnp.ones(self._indices.shape[:-1], bool)
        for axis in self._starts:
            is_valid &= self._find_valid(axis)[1]
        return self.spread(is_valid, range(len(self._data_shape)))

    def _get_index(self, axis: int, clamps: bool) -> Array:
        if self._get_window(axis) == 1:
            return self.spread(self._get_start(axis), self._index_axes)
        first, is_valid = (self.spread(x, self._index_axes) for x in self._find_valid(axis))
        walker = self._index_axes.index(self._walker[axis])
        shape = [1] * len(self._index_axes)
        shape[walker] = self._get_window(axis)
        position = _primitives.get_position_type()
        index = first.astype(position) + lax.broadcasted_iota(position, shape, walker)
        return index if clamps else jnp.where(is_valid, index, -1)

    def get_indices(self, clamps: bool) -> list[Array]:
        return [self._get_index(axis, clamps) for axis in self._addressed]


def can_restate(table: Any, data: Any, numbers: Any, mode: Any) -> bool:
    """Returns whether idx's modes say what becomes of every window that is out of range."""
    window_axes, dropped, starts, batches, _ = numbers
    kept = [axis for axis in range(table.ndim) if axis not in (*dropped, *batches)]
    is_wide = any(
        axis in starts and data.shape[walker] != 1
        for axis, walker in zip(kept, window_axes, strict=True)
    )
    # Its gather would move a wide window into range, and its transpose skip it.
    return bool(starts) and mode.name in _MODES and not (is_wide and _MODES[mode.name] == "xla")


def gather(
    x: Array, indices: Array, shape: Sequence[int], numbers: Any, mode: Any, fill_value: Any
) -> Array:
    windows = _Windows(x, indices, shape, numbers, mode)
    index = windows.get_indices(clamps=windows.at.out_of_bounds == "clamp")
    rows = _primitives.gather(x.transpose(windows.table_order), index, windows.at)
    result = rows.transpose(_invert(windows.data_order))
    if windows.at.out_of_bounds != "drop":
        return result
    fill = np.array(fill_value, x.dtype)
    return jnp.where(windows.find_valid_windows(), result, fill) if any(fill.tobytes()) else result


def scatter(
    dest: Array, indices: Array, updates: Array, numbers: Any, mode: Any, reduce: str
) -> Array:
    windows = _Windows(dest, indices, updates.shape, numbers, mode)
    (result,) = _primitives.scatter(
        dest.transpose(windows.table_order),
        updates.transpose(windows.data_order),
        windows.get_indices(clamps=windows.at.out_of_bounds == "clamp"),
        windows.at,
        Combining(reduce),
    )
    return result.transpose(_invert(windows.table_order))
