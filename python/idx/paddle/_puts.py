# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The forward pass of `index_put`. The host waits for the list of a mask's true elements."""

from collections.abc import Sequence

import paddle
from paddle import Tensor

import idx
from idx._derivatives.arrays import Shape
from idx._native import ELEMENTS, Addressing, Op
from idx.paddle._shapes import expand


def put(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool) -> Tensor:
    _check(x.shape, indices, ())
    axis = 0
    for position, index in enumerate(indices):
        if index.dtype == paddle.bool and index.ndim == 0:  # It masks a new axis of extent 1.
            raised = [*indices[:position], index.reshape([1]), *indices[position + 1 :]]
            return put(x.unsqueeze(axis), raised, value, accumulate).squeeze(axis)
        axis += index.ndim if index.dtype == paddle.bool else 1
    listed = tuple(part for index in indices for part in _list(index))
    addressed = _address(x.shape, listed)
    _check(x.shape, listed, value.shape)
    value = value.reshape(value.shape[max(value.ndim - len(addressed), 0) :])
    if accumulate and x.dtype != paddle.bool:
        return idx.scatter_add(x, listed, expand(value, addressed))
    return idx.scatter_reduce(x, listed, expand(value, addressed), "max" if accumulate else "last")


def _describe(table: Shape, indices: Sequence[Tensor]) -> list[tuple[str, int, Shape]]:
    parts = (
        (f"indices[{i}]", ELEMENTS[index.dtype.name.lower()], index.shape)
        for i, index in enumerate(indices)
    )
    return [("x", ELEMENTS["float32"], table), *parts]


def _address(table: Shape, indices: Sequence[Tensor]) -> Shape:
    (shape,), _ = Op.gather(Addressing()).infer_shapes(_describe(table, indices))
    return shape


def _check(table: Shape, indices: Sequence[Tensor], value: Shape) -> None:
    op = Op.index_put_grad(Addressing(), value, accumulate=False, needs_x=True, needs_value=True)
    op.infer_shapes(_describe(table, indices))


def _list(index: Tensor) -> list[Tensor]:
    if index.dtype != paddle.bool:
        return [index]
    coordinates = index.nonzero()
    return [coordinates[:, axis] for axis in range(index.ndim)]
