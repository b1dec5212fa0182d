# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The shapes and types on which Paddle tests its CPU, GPU and XPU kernels, with our own data."""

import dataclasses
import itertools
import math
from typing import NamedTuple

import numpy as np

FLOATS = ("float32", "float64", "float16", "bfloat16")
INTEGERS = ("int32", "int64")
# Above this many elements, a case runs in f32 only, and only with --full.
LARGE = 200_000


class Data(NamedTuple):
    """A differentiable operand, of the case's type."""

    shape: tuple


class Indices(NamedTuple):
    """Random indices in [low, high). Bounds that are arrays apply along the last axis."""

    shape: tuple
    low: object
    high: object


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    op: str
    label: str
    # The keywords of Paddle's function, and of its form.
    arguments: dict
    dtype: str = "float32"
    is_large: bool = False

    def __str__(self):
        return f"{self.op}-{self.label}-{self.dtype}"


_rng = np.random.default_rng(0)


def _spell(*shapes):
    return ",".join("x".join(map(str, shape)) or "0d" for shape in shapes)


def _in_types(dtypes, op, label, **arguments):
    is_large = math.prod(arguments["x"].shape) > LARGE
    return [
        Case(op, label, arguments, dtype, is_large) for dtype in dtypes[: 1 if is_large else None]
    ]


def _gather_cases():
    dtypes = (*FLOATS, "complex64", "complex128")
    for (shape, index, axis), index_type in itertools.product(
        [
            ((10, 20), [1, 3, 5], 0),
            ((10, 20), [1, 1], 0),
            ((10, 20), [1, 1, 3], 0),
            ((10, 20), [1, 3], 0),
            ((100,), [1, 3, 5], 0),
            ((100,), 2, 0),
            ((3, 88, 3), [1, 3, 5], 1),
            ((10, 88, 10), [1, 3, 5], 0),
            ((10, 88, 10), [1, 3, 5], 2),
            ((3, 100, 10), [1] * 10, 1),
            ((100, 3), [0, 1, -2], -1),
            ((2, 2), [], 0),
        ],
        INTEGERS,
    ):
        label = f"{_spell(shape)}-axis{axis}-{str(index).replace(' ', '')}-{index_type}"
        arguments = {"x": Data(shape), "index": np.array(index, index_type), "axis": axis}
        yield from _in_types(dtypes, "gather", label, **arguments)
        if np.size(index) > 1:
            yield from _in_types(dtypes[:1], "index_select", label, **arguments)
    # Paddle has (226862, 256) with 8859027 indices, whose result takes 9 GB. Each of
    # these keeps two of the three sizes.
    for width, count in [(256, 88590), (1, 8859027)]:
        x, index = Data((226862, width)), Indices((count,), 0, 226862)
        label = _spell(x.shape, index.shape)
        yield from _in_types(dtypes, "gather", label, x=x, index=index, axis=0)


def _gather_nd_cases():
    def tuples(index_shape, shape, negatives):
        return shape, Indices(index_shape, -np.array(shape) * negatives, np.array(shape))

    for number, (shape, index) in enumerate(
        [
            ((5, 20), np.zeros((2, 0), np.int32)),
            ((5, 20), np.array([1], np.int32)),
            ((10, 10), np.array([[1], [2]])),
            ((10, 10), np.array([1, 2])),
            ((10, 10), np.array([[1, 1], [2, 1]], np.int32)),
            tuples((2, 5), (5, 2, 3, 1, 10), negatives=False),
            tuples((200, 5), (2, 3, 4, 1, 10), negatives=False),
            tuples((2, 5), (5, 2, 3, 1, 10), negatives=True),
            tuples((20, 5, 2, 5), (2, 3, 4, 1, 10), negatives=True),
            ((100,), np.array([1])),
            ((2, 3, 2), np.zeros((0, 1), np.int64)),
            ((2, 3, 2), np.zeros((2, 0, 1), np.int64)),
            ((10, 10), np.array([2, 2])),
        ]
    ):
        label, x = f"{number}-{_spell(shape, index.shape)}", Data(shape)
        yield from _in_types(FLOATS, "gather_nd", label, x=x, index=index)
        updates = Data(index.shape[:-1] + shape[index.shape[-1] :])
        yield from _in_types(FLOATS[:1], "scatter_nd_add", label, x=x, index=index, updates=updates)


def _index_add_cases():
    for (shape, axis, count, alpha), negatives in itertools.product(
        [
            ((101, 3), 0, 3, 1),
            ((100, 5), 0, 20, 1),
            ((100, 100, 5), 1, 20, 1),
            ((100, 100, 25), 2, 20, 1),
            ((10,), 0, 4, 1),
            ((10, 10), -1, 4, 1),
            ((101, 0), 0, 3, 1),
            ((10,), 0, 0, 1),
            ((10, 20), 1, 5, 2),
        ],
        [False, True],
    ):
        value_shape = list(shape)
        value_shape[axis] = count
        yield from _in_types(
            FLOATS,
            "index_add",
            f"{_spell(shape, value_shape)}-alpha{alpha}{'-negatives' * negatives}",
            x=Data(shape),
            index=Indices((count,), -shape[axis] * negatives, shape[axis]),
            axis=axis,
            value=Data(tuple(value_shape)),
            alpha=alpha,
        )


def _distinct(extents, shape, dtype=np.int64):
    """Returns an index for each extent, such that no tuple occurs twice."""
    positions = _rng.choice(math.prod(extents), shape, replace=False)
    return tuple(index.astype(dtype) for index in np.unravel_index(positions, extents))


def _repeating(extents, count):
    return tuple(np.tile(_rng.integers(-n, n, count // 2), 2) for n in extents)


def _mask(shape, count):
    return _rng.permutation(math.prod(shape)).reshape(shape) < count


def _index_put_rows():
    yield (100, 110), _distinct((100, 110), 21), (21,)
    yield (100, 110), _distinct((100, 110), 21, np.int32), (21,)
    # The second pair of extents is ours, so that these cases run in every type too.
    for outer, inner in [((110, 42), 56), ((22, 12), 7)]:
        rows, shape = _distinct(outer, (16, 16)), (*outer, inner, inner)
        third, fourth = _rng.integers(0, inner, (2, 1, 16))
        yield shape, (*rows, third, fourth), (16, 16)
        for value_shape in [(16, 16, inner), (inner,), (1,)]:
            yield shape, (*rows, third), value_shape
        mixed = (*_distinct(outer, (16, 16), np.int32), _mask((32,), 16))
        yield (*outer, 32, inner), mixed, (16, 16, inner)
    yield (110, 94), (_mask((110, 94), 5170),), (5170,)
    yield (110, 94), (_mask((110,), 55),), (55, 94)
    for value_shape in [(94,), (1,)]:
        yield (44, 94), (_mask((44,), 22),), value_shape
    for value_shape in [(4,), (1,)]:
        yield (16, 21), _distinct((16, 21), 4), value_shape
    for value_shape in [(2,), (1, 2), (2, 1)]:
        yield (16, 21), _distinct((16, 21), (2, 2)), value_shape
    yield (4, 2, 5), (np.array([0, 1, 3]),), (5,)
    yield (16, 21), (_mask((16, 21), 0),), (2, 1)
    yield (110, 94), (_mask((110,), 0),), (55, 94)
    # Ours: an all-false mask with a value that does broadcast.
    yield (110, 94), (_mask((110,), 0),), (94,)
    yield (10, 0), (np.arange(10),), (1, 1)
    for shape in [(16,), (16, 16), (12, 13, 14)]:
        yield shape, _repeating(shape, 20), (20,)


def _index_put_cases():
    dtypes = ("float32", "float64", "float16", *INTEGERS, "bool")
    for number, (shape, indices, value_shape) in enumerate(_index_put_rows()):
        for accumulate in (False, True):
            yield from _in_types(
                dtypes,
                "index_put",
                f"{number}-{_spell(shape, value_shape)}{'-accumulate' * accumulate}",
                x=Data(shape),
                indices=indices,
                value=Data(value_shape),
                accumulate=accumulate,
            )


def _strided_slice_cases():
    for shape, first_axis, text in [
        ((100,), 0, "3:8"),
        ((3, 4, 10), 0, "0:2,-1:-3:-1,0:5"),
        ((5, 5, 5), 0, "1:2,0:1,0:3"),
        ((5, 5, 5), 0, "1:2,0:2,0:3"),
        ((5, 5, 5), 0, "1:2,-1:-3:-1,0:3"),
        ((3, 3, 3, 6, 7, 8), 0, "1:2,0:2,0:3,0:1,1:2,2:8:2"),
        ((100,), 0, "-4:-3"),
        ((100,), 0, "5:0:-1"),
        ((100,), 0, "-1:-3:-1"),
        ((1, 100, 1), 1, "1:2"),
        ((1, 100, 1), 1, "-1:-2:-1"),
        ((10, 10), 0, "1:2,0:2"),
        ((3, 3, 3, 4), 0, "1:2,0:2,0:3,0:4:2"),
        ((3, 3, 3, 4, 5), 0, "1:2,0:2,0:3,0:4,0:4"),
        ((4, 4, 4, 4), 1, "-5:-1,0:2,-7:4"),
        # test_paddle_slices.py also gives these two their bounds at run time.
        ((3, 4, 5, 6), 0, "1:2,-1:0:-1,2:4"),
        ((3, 4, 5, 6), 0, "1:2147483647,0:2147483647:2,2:4"),
        ((100,), 0, "-4:-1"),
        ((4, 8, 12), 0, "3:4,4:5,5:6"),
        ((4, 8, 12, 4, 40), 0, "3:4,4:5,5:6,1:2:2,10:30:2"),
        # Every other element of the last axis has a path of its own on an XPU.
        *(
            (shape, len(shape) - 1, f"{start}:{shape[-1]}:2")
            for shape in [(1, 4, 4096, 128), (1, 8192, 5, 128), (8192, 3456), (1, 4, 64, 128)]
            for start in (0, 1)
        ),
    ]:
        bounds = [[*map(int, part.split(":")), 1][:3] for part in text.split(",")]
        starts, ends, strides = map(list, zip(*bounds, strict=True))
        yield from _in_types(
            (*FLOATS, "bool"),
            "strided_slice",
            f"{_spell(shape)}-{text}",
            x=Data(shape),
            axes=list(range(first_axis, first_axis + len(bounds))),
            starts=starts,
            ends=ends,
            strides=strides,
        )


def _where_cases():
    def half_true(*shape):
        return _mask(shape, math.prod(shape) // 2)

    both = (True, True)
    for condition, x_shape, y_shape, need in [
        (np.zeros(100, bool), (100,), (100,), both),
        (np.ones((60, 2), bool), (60, 2), (60, 2), both),
        (half_true(20, 2, 4), (20, 2, 4), (20, 2, 4), both),
        *(
            (half_true(10, 15), (10, 15), (10, 15), need)
            for need in itertools.product([True, False], repeat=2)
        ),
        (half_true(1, 4, 2), (1, 4, 1), (1, 4, 2), both),
        *(
            (half_true(*shape), (2, 2, 4), (2, 2, 4), both)
            for shape in [(2, 4), (2, 1), (2, 2, 1), (2, 1, 4), (3, 2, 2, 4)]
        ),
        (half_true(2, 2, 4), (2, 2, 1), (2, 2, 1), both),
        (half_true(2, 2, 4), (2, 1, 4), (2, 1, 4), both),
        (half_true(3, 2, 2, 4), (2, 2, 1), (2, 2, 1), both),
    ]:
        wanted = "".join(itertools.compress("xy", need)) or "neither"
        label = f"{_spell(condition.shape, x_shape, y_shape)}-{wanted}"
        x, y = Data(x_shape), Data(y_shape)
        yield from _in_types(FLOATS, "where", label, condition=condition, x=x, y=y, need=need)


CASES = [
    *_gather_cases(),
    *_gather_nd_cases(),
    *_index_add_cases(),
    *_index_put_cases(),
    *_strided_slice_cases(),
    *_where_cases(),
]
