# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's reductions in the types of its CPU kernels, with our own shapes and data."""

import itertools

import numpy as np

from .paddle_cases import FLOATS, INTEGERS, Case, Data

_DTYPES = (*FLOATS, *INTEGERS)
_POOLS = ("sum", "mean", "max", "min")

_rng = np.random.default_rng(0)


def _in_types(op, label, dtypes=_DTYPES, **arguments):
    return [Case(op, label, arguments, dtype) for dtype in dtypes]


def _scatter_cases():
    for (label, shape, index), overwrite in itertools.product(
        [
            ("distinct", (3, 50), np.array([1, 2], np.int32)),
            ("negative", (10, 3, 4), np.array([-1, 4, -10])),
            ("repeated", (3, 3), np.array([1, 1, 2, 1])),
            ("crowded", (20,), _rng.integers(0, 15, 300)),
        ],
        [True, False],
    ):
        yield from _in_types(
            "scatter",
            label + "-overwrite" * overwrite,
            x=Data(shape),
            index=index,
            updates=Data((len(index), *shape[1:])),
            overwrite=overwrite,
        )


def _put_along_axis_cases():
    for (shape, index_shape, axis), reduce, include_self in itertools.product(
        [((10, 10, 10), (5, 5, 5), 1), ((4, 6), (9, 6), 0)],
        ["assign", "add", "mul", "mean", "amax", "amin"],
        [True, False],
    ):
        yield from _in_types(
            "put_along_axis",
            f"{reduce}-axis{axis}{'-self' * include_self}",
            (*_DTYPES, "uint8", "int16") if reduce != "mean" else _DTYPES,
            arr=Data(shape),
            indices=_rng.integers(0, shape[axis], index_shape),
            values=Data(index_shape),
            axis=axis,
            reduce=reduce,
            include_self=include_self,
            broadcast=False,
        )


def _segment_cases():
    for op, (label, shape, ids), reduce in itertools.product(
        ["segment_pool", "segment_pool_by_offsets"],
        [
            ("long", (30, 15), np.sort(_rng.integers(0, 6, 30))),
            ("gaps", (6, 2, 3), np.array([1, 1, 1, 4, 7, 7], np.int32)),
        ],
        _POOLS,
    ):
        data = Data(shape)
        yield from _in_types(op, f"{reduce}-{label}", data=data, segment_ids=ids, reduce=reduce)


def _send_u_recv_cases():
    for (shape, out_size), reduce in itertools.product([((10, 20), None), ((10, 2, 3), 7)], _POOLS):
        # An edge that occurs twice would tie with itself.
        edges = np.unravel_index(_rng.choice(10 * 6, 15, replace=False), (10, 6))
        yield from _in_types(
            "send_u_recv",
            f"{reduce}-size{out_size}",
            x=Data(shape),
            src_index=edges[0].copy(),
            dst_index=edges[1].copy(),
            reduce_op=reduce,
            out_size=out_size,
        )


CASES = [*_scatter_cases(), *_put_along_axis_cases(), *_segment_cases(), *_send_u_recv_cases()]
