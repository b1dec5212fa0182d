# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The forward pass of `index_put`. The host waits for the list of a mask's true elements."""

from collections.abc import Sequence

import paddle
from paddle import Tensor

import idx
from idx._derivatives.arrays import Shape
from idx._native import ELEMENTS, Addressing, Op
from idx.paddle._shapes import broadcast, expand


def put(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool) -> Tensor:
    _check_indices(x.shape, indices)
    axis = 0
    for position, index in enumerate(indices):
        if index.dtype == paddle.bool and index.ndim == 0:  # It masks a new axis of extent 1.
            raised = [*indices[:position], index.reshape([1]), *indices[position + 1 :]]
            return put(x.unsqueeze(axis), raised, value, accumulate).squeeze(axis)
        axis += index.ndim if index.dtype == paddle.bool else 1
    listed = tuple(part for index in indices for part in _list(index))
    positions = broadcast(*(part.shape for part in listed), what="the indices")
    addressed = (*positions, *x.shape[len(listed) :])
    joint = broadcast(value.shape, addressed, what="value and x[indices]")
    if joint != addressed:
        raise ValueError(f"value, once broadcast, must have the shape {addressed}, not {joint}")
    if accumulate and x.dtype != paddle.bool:
        return idx.scatter_add(x, listed, expand(value, addressed))
    return idx.scatter_reduce(x, listed, expand(value, addressed), "max" if accumulate else "last")


def _check_indices(table: Shape, indices: Sequence[Tensor]) -> None:
    operands = [
        (f"indices[{i}]", ELEMENTS[index.dtype.name.lower()], index.shape)
        for i, index in enumerate(indices)
    ]
    op = Op.index_put_grad(Addressing(), (), accumulate=False, needs_x=True, needs_value=False)
    op.infer_shapes([("x", ELEMENTS["float32"], table), *operands])


def _list(index: Tensor) -> list[Tensor]:
    if index.dtype != paddle.bool:
        return [index]
    coordinates = index.nonzero()
    return [coordinates[:, axis] for axis in range(index.ndim)]
