# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Random tables and indices for the ops that share an addressing."""

import math
from dataclasses import dataclass

import numpy as np

from arrays import INTEGERS, rng
from random_draws import (
    MAX_RANK,
    between,
    chance,
    draw_rank,
    near,
    one_of,
    small_shapes,
    split,
    weighted,
    with_stride_0,
    without_leading_ones,
)

MODES = ("error", "clamp", "drop", "assume")
_MOST_ELEMENTS = 2**18

# Sizes that reach the kernels of docs/compiling.md and docs/scatter.md which small arrays do
# not: the outer indices, the positions, the rows and the inner extent.
LARGE = {
    "joined-stores": lambda: (1, between(5500, 7000), between(2, 300), one_of([3, 5, 7])),
    "staged-rows": lambda: (between(128, 140), 16 * between(32, 40), 16 * between(1, 60), 1),
    "staged-short-rows": lambda: (between(128, 140), 16 * between(16, 20), 48, one_of([2, 3])),
    "staged": lambda: (near(64, 65, 100), between(257, 500), between(1, 600), between(1, 3)),
    "long-runs": lambda: (1, near(4096, 8192, 11264), between(1, 40), between(1, 12)),
    "many-indices": lambda: (1, near(16384, 32768), one_of([3, near(256, 4096)]), between(1, 3)),
    "many-rows": lambda: (1, between(257, 3000), between(10000, 30000), one_of([1, 2, 4, 8])),
    "wide-rows": lambda: (between(1, 2), between(257, 500), between(200, 500), near(128, 256)),
}


@dataclass
class Geometry:
    """A table is `batch + outer + rows + inner`, and its index shape `batch + positions`."""

    batch: tuple
    outer: tuple
    positions: tuple
    rows: tuple
    inner: tuple

    @property
    def axis(self):
        return len(self.batch + self.outer)

    @property
    def table(self):
        return self.batch + self.outer + self.rows + self.inner

    @property
    def index(self):
        return self.batch + self.positions

    @property
    def addressed(self):
        return self.batch + self.outer + self.positions + self.inner


@dataclass
class Addressing:
    geometry: Geometry
    indices: list
    clauses: dict
    # A part of the message with which an indexed op must fail, if it must.
    index_error: str | None
    is_unique: bool


@dataclass
class _Group:
    """Table axes whose indices are drawn together, in a shape that broadcasts to the others."""

    extents: tuple
    shape: tuple
    is_mask: bool = False


def _small_geometry():
    rank = draw_rank()
    depth = min(rank, weighted({0: 0.5, 1: 12, 2: 5, 3: 2, MAX_RANK: 1}))
    axis = between(0, rank - depth) if chance(0.7) else 0
    batch = between(1, axis) if axis and chance(0.35) else 0
    inner = rank - axis - depth
    positions = min(weighted({0: 1, 1: 9, 2: 4, 3: 1, MAX_RANK: 0.3}), MAX_RANK - axis - inner)

    def count_elements(batch, outer, positions, rows, inner):
        return math.prod(batch + outer + inner) * max(math.prod(positions), math.prod(rows))

    return Geometry(*small_shapes([batch, axis - batch, positions, depth, inner], count_elements))


def _large_geometry(name):
    outer, positions, rows, inner = (split(size) for size in LARGE[name]())
    return Geometry((2,) if chance(0.1) else (), outer, positions, rows or (1,), inner)


def _separate_groups(geometry, with_masks):
    """Gives each index operand a shape of its own. Masks select along the last axis."""
    groups, rows, rank = [], geometry.rows, len(geometry.index)
    while rows or not groups:
        is_mask = with_masks and (not rows or chance(0.7))
        depth = min(len(rows), weighted({0: 1, 1: 6, 2: 4, MAX_RANK: 1})) if is_mask else 1
        groups.append(_Group(rows[:depth], (1,) * rank, is_mask))
        rows = rows[depth:]
    for axis, extent in enumerate(geometry.index):
        able = [group for group in groups if not group.is_mask or axis == rank - 1]
        if not able:
            return None
        owner = one_of(able)
        for group in able:
            if group is owner or chance(0.5):
                group.shape = (*group.shape[:axis], extent, *group.shape[axis + 1 :])
    return groups


def _make_room(group, count):
    """Lengthens an axis until `count` tuples can differ; returns whether that is possible."""
    extents = list(group.extents)
    if math.prod(extents) < count and extents:
        extents = [max(extent, 1) for extent in extents]
        axis = between(0, len(extents) - 1)
        others = math.prod(extents) // extents[axis]
        extents[axis] = max(extents[axis], -(-count // others) * one_of([1, 1, 2]))
    group.extents = tuple(extents)
    return math.prod(extents) >= count


def _index_type(at_least):
    weights = dict.fromkeys(INTEGERS, 1) | {"i32": 4, "i64": 5}
    able = {name: weights[name] for name in INTEGERS if np.iinfo(INTEGERS[name]).max >= at_least}
    return INTEGERS[weighted(able)]


def _wrapped(index, extent, wraps):
    # No integer type holds both i64 and ui64, and the long double of Linux does.
    wide = index.astype(np.longdouble)
    return np.where(wraps & (-extent <= wide) & (wide < 0), wide + extent, wide)


def _draw_rows(shape, total, is_distinct):
    if is_distinct:
        rows = [rng.choice(total, shape[1], replace=False) for _ in range(shape[0])]
        return np.array(rows, np.int64).reshape(shape)
    if chance(0.4):
        return (rng.zipf(one_of([1.3, 2, 5]), shape) % total + between(0, total)) % total
    return rng.integers(0, total, shape)


def _spoil(index, extent, wraps, is_distinct):
    """Puts in indices that are just out of range, extreme, or valid once they are cut short."""
    limits = np.iinfo(index.dtype)
    candidates = {extent, extent + 1, -extent - 1, -extent, -1, limits.min, limits.max}
    candidates |= {sign * 2**bits for sign in (1, -1) for bits in (8, 16, 31, 32, 61, 63)}
    lowest = -extent if wraps else 0
    bad = [n for n in sorted(candidates) if limits.min <= n <= limits.max]
    bad = [n for n in bad if not lowest <= n < extent]
    bad = np.array(bad + [extent] * 3 * (extent in bad and not is_distinct), index.dtype)
    count = min(index.size, one_of([1, 1, 3, index.size // 2 + 1, index.size]))
    if is_distinct or not bad.size:
        count = min(count, bad.size)
    at = rng.choice(index.size, count, replace=False)
    index.flat[at] = rng.choice(bad, count, replace=not is_distinct)


def _draw_tuples(shape, extents, dtypes, wraps, traits):
    """Returns an index of `shape`, which is (batches, positions), for each extent."""
    limits = [np.iinfo(dtype) for dtype in dtypes]
    # A narrow type reaches only the start of a long axis and, by wrapping, its end.
    reaches = [
        max(1, min(extent, limit.max + 1 - limit.min * wraps))
        for extent, limit in zip(extents, limits, strict=True)
    ]
    rows, indices = _draw_rows(shape, math.prod(reaches), "distinct" in traits), []
    for extent, reach, limit in zip(extents, reaches, limits, strict=True):
        rows, index = np.divmod(rows, reach)
        index = np.where(index > limit.max, index - reach, index)
        may_wrap = wraps & (index >= 0) & (index - extent >= limit.min)
        indices.append(
            (index - extent * (may_wrap & (rng.random(shape) < 0.3))).astype(limit.dtype)
        )
    for axis in range(len(extents)):
        if "bad" in traits and chance(max(0.5, 1 / len(extents))):
            _spoil(indices[axis], extents[axis], wraps, "distinct" in traits)
    if "ascending" in traits and indices:
        keys = [_wrapped(*pair, wraps) for pair in zip(indices, extents, strict=True)]
        order = np.lexsort(keys[::-1])
        indices = [np.take_along_axis(index, order, 1) for index in indices]
    return indices


def _draw_operands(group, batch_dims, packed, wraps, traits):
    """Returns the group's operands, and its index for each axis."""
    batches, count = math.prod(group.shape[:batch_dims]), math.prod(group.shape[batch_dims:])
    if group.is_mask:
        mask = np.asarray(rng.permutation(math.prod(group.extents)).reshape(group.extents) < count)
        return [mask], list(np.nonzero(mask)) if mask.ndim else []

    is_distinct = "distinct" in traits
    dtypes = [_index_type(max(group.extents, default=0) * is_distinct) for _ in range(MAX_RANK)]
    dtypes = dtypes[:1] * MAX_RANK if packed or chance(0.5) else dtypes
    depth = len(group.extents)
    indices = _draw_tuples((batches, count), group.extents, dtypes[:depth], wraps, traits)
    indices = [index.reshape(group.shape) for index in indices]
    if packed:
        indices = [np.stack(indices, -1) if depth else np.empty((*group.shape, 0), dtypes[0])]
    if "stride-0" in traits and not is_distinct:
        indices = [with_stride_0(index) if chance(0.5) else index for index in indices]
    return indices, list(np.moveaxis(indices[0], -1, 0)) if packed else indices


def _lower_ranks(operands, rank):
    """Drops leading 1s, except from one operand, which keeps the index shape's rank."""
    lowered = [
        one if one.dtype == bool else one.reshape(without_leading_ones(one.shape))
        for one in operands
    ]
    if max(1 if one.dtype == bool else one.ndim for one in lowered) < rank:
        return operands
    return lowered


def _inspect(geometry, vectors, wraps, mode):
    """Returns the error that the indices cause, and whether they ascend and differ."""
    shape = (math.prod(geometry.batch), math.prod(geometry.positions))
    culprits = set()
    # The batch leads each tuple, so that all batches can be looked at together.
    columns = [np.indices(shape)[0].ravel()]
    for axis, (vector, extent) in enumerate(zip(vectors, geometry.rows, strict=True)):
        vector = np.broadcast_to(vector, geometry.index).ravel()
        columns.append(_wrapped(vector, extent, wraps))
        if mode != "drop" and (mode != "clamp" or extent == 0):
            bad = np.unique(vector[(columns[-1] < 0) | (columns[-1] >= extent)])
            culprits |= {(int(index), geometry.axis + axis) for index in bad}

    order = np.lexsort(columns[::-1])
    is_sorted = np.array_equal(order, np.arange(order.size))
    is_unique = np.diff(np.stack(columns)[:, order]).any(axis=0).all()
    error = "is out of range" if culprits else None
    if len(culprits) == 1:
        error = "index {} is out of range for axis {}:".format(*culprits.pop())
    return error, is_sorted, bool(is_unique)


def _try_addressing(geometry, mode, traits):
    packed, with_masks, wraps = "packed" in traits, "masks" in traits, "no-wrap" not in traits
    if not (geometry.positions if with_masks else geometry.rows or packed):
        return None
    groups = [_Group(geometry.rows, geometry.index)]
    if with_masks or ("broadcast" in traits and not packed):
        groups = _separate_groups(geometry, with_masks)
    if groups is None or with_masks != any(group.is_mask for group in groups):
        return None

    batch_dims = len(geometry.batch)
    for group in groups:
        needs_room = group.is_mask or "distinct" in traits
        if needs_room and not _make_room(group, math.prod(group.shape[batch_dims:])):
            return None
    geometry.rows = tuple(extent for group in groups for extent in group.extents)
    shapes = geometry.table, geometry.addressed, geometry.index + (1,) * packed
    if any(len(shape) > MAX_RANK for shape in shapes):
        return None
    if any(math.prod(filter(None, shape)) > _MOST_ELEMENTS for shape in shapes):
        return None

    drawn = [_draw_operands(group, batch_dims, packed, wraps, traits) for group in groups]
    operands = [operand for operands, _ in drawn for operand in operands]
    if not packed:
        operands = _lower_ranks(operands, len(geometry.index))
    vectors = [vector for _, vectors in drawn for vector in vectors]
    error, is_sorted, is_unique = _inspect(geometry, vectors, wraps, mode)
    if error and (mode == "assume" or "valid" in traits):
        return None

    counts_from_end = geometry.axis < len(geometry.table) and chance(0.25)
    clauses = {
        "axis": geometry.axis - len(geometry.table) * counts_from_end,
        "batch_dims": batch_dims,
        "packed": packed,
        "no_wrap": not wraps,
        "out_of_bounds": mode,
        "sorted": is_sorted and chance(0.8 if "ascending" in traits else 0.3),
        "unique": is_unique and chance(0.8 if "distinct" in traits else 0.3),
    }
    return Addressing(geometry, operands, clauses, error, is_unique)


_TRAITS = {
    "packed": 0.25,
    "broadcast": 0.5,
    "no-wrap": 0.25,
    "ascending": 0.25,
    "distinct": 0.15,
    "stride-0": 0.08,
}


def draw_addressing(modes=MODES, always=(), never=(), large=None):
    """Returns indices with only true promises.

    `always` and `never` name keys of `_TRAITS`, "bad" for indices out of range, "masks", or
    "valid" for indices that cause no error. `large` is a key of LARGE.
    """
    mode = one_of(modes)
    chances = _TRAITS | {"bad": {"assume": 0, "error": 0.4}.get(mode, 0.75)}
    if "masks" in always:
        chances["packed"] = 0
    if "valid" in always and mode == "error":
        chances["bad"] = 0
    traits = {name for name, probability in chances.items() if chance(probability)}
    traits = (traits | set(always)) - set(never)
    for _ in range(1000):
        geometry = _large_geometry(large) if large else _small_geometry()
        if addressing := _try_addressing(geometry, mode, traits):
            return addressing
    raise AssertionError(f"no addressing has all of {traits}")
