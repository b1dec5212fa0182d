# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Recognises the ATen operators that sum at indices, and decides which of them idx takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from idx._native import MAX_RANK
from idx.torch._ops.shapes import SUMMED_FLOATS, Shape, index_shape, is_integer
from idx.torch.backend._analysis.addressing import (
    Addressing,
    Unsuitable,
    advanced,
    along_axis,
    elementwise,
)
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    arguments,
    aten,
    estimate,
    is_one,
    is_zeros,
    prims,
    value,
    view_root,
)

# Up to this many columns, idx has strategies that need no sort (docs/scatter.md).
_NARROW_COLUMNS = 8


@dataclass(frozen=True)
class Scatter:
    """`node` is `dest[addressing] += updates`, with the axes in the addressing's order."""

    node: Node
    dest: Node | None  # None stands for zeros.
    extents: list[int | Node]
    addressing: Addressing
    updates: Node
    padding_row: int | Node = -1
    # If `node` is an add, the scatter into zeros whose result it reads.
    summand: Node | None = None
    # The sort that it shares with other scatters.
    order: Node | None = None

    @property
    def shape(self) -> Shape:
        shape = value(self.node).shape
        return [shape[axis] for axis in self.addressing.permutation] or shape

    @property
    def count(self) -> int:
        positions = index_shape([value(index) for index in self.addressing.index])
        return math.prod(map(estimate, positions))

    @property
    def is_wide(self) -> bool:
        elements = math.prod(map(estimate, value(self.updates).shape))
        return elements > _NARROW_COLUMNS * self.count


def has_wide_rows(table: Shape, addressing: Addressing) -> bool:
    inner = table[addressing.axis + len(addressing.index) :]
    return math.prod(map(estimate, inner)) > _NARROW_COLUMNS


def check_data(dest: Tensor, updates: Tensor, index: list[Tensor]) -> None:
    """Raises `Unsuitable` unless idx can sum these tensors, and something is gained by it."""
    if dest.device.type not in ("cpu", "cuda"):
        raise Unsuitable(f"idx does not run on {dest.device.type}")
    if is_integer(dest.dtype):
        raise Unsuitable("a sum of integers is reproducible already")
    if dest.dtype not in SUMMED_FLOATS:
        raise Unsuitable(f"idx cannot sum {dest.dtype}")
    if updates.dtype != dest.dtype:
        raise Unsuitable(f"it adds {updates.dtype} to {dest.dtype}")
    tensors = [dest, updates, *index]
    if any(tensor.device != dest.device for tensor in tensors):
        raise Unsuitable("its operands are on different devices")
    if any(tensor.ndim > MAX_RANK for tensor in tensors):
        raise Unsuitable(f"idx takes at most {MAX_RANK} axes")
    if any(statically_known_true(tensor.numel() == 0) for tensor in tensors):
        raise Unsuitable("it has nothing to add")


def _check_operands(dest: Node, updates: Node, index: list[Node | None]) -> None:
    check_data(value(dest), value(updates), [value(part) for part in index if part is not None])


def _check_may_collide(addressing: Addressing) -> None:
    """Inductor fuses a scatter with its producer, and without duplicates its sum is exact."""
    positions = index_shape([value(index) for index in addressing.index])
    if is_one(math.prod(positions[addressing.batch_dims :])) or any(
        _counts_upwards(index) and always_equal([value(index).numel()], [math.prod(positions)])
        for index in addressing.index
    ):
        raise Unsuitable("no two of its updates can meet, so its sum is reproducible already")


def _counts_upwards(index: Node) -> bool:
    root = view_root(index)
    if root.target != prims.iota.default or 0 in map(estimate, value(index).stride()):
        return False
    return all(isinstance(n := root.kwargs[key], int) and n >= 0 for key in ("start", "step"))


def _scatter(node: Node, dest: Node, addressing: Addressing, updates: Node) -> Scatter:
    build = Builder(node)
    dest = build.permute(dest, addressing.permutation)
    updates = build.permute(updates, addressing.permutation)
    return Scatter(node, None if is_zeros(dest) else dest, build.extents(dest), addressing, updates)


def _index_put(node: Node, given: dict[str, Any]) -> Scatter:
    if not given["accumulate"]:
        raise Unsuitable("it overwrites, and idx only sums")
    dest, updates = given["self"], given["values"]
    _check_operands(dest, updates, given["indices"])
    addressing = advanced(given["indices"])
    _check_may_collide(addressing)
    return _scatter(node, dest, addressing, _expand(Builder(node), updates, dest, addressing))


def _expand(build: Builder, updates: Node, dest: Node, addressing: Addressing) -> Node:
    """Broadcasts `updates` to the addressed shape."""
    positions: list[int | Node] = []
    for index in addressing.index:
        extents = build.extents(index)
        positions = [1] * (len(extents) - len(positions)) + positions
        for axis in range(-len(extents), 0):
            if positions[axis] == 1:
                positions[axis] = extents[axis]
    table, axis = build.extents(dest), addressing.axis
    shape = [*table[:axis], *positions, *table[axis + len(addressing.index) :]]
    if len(shape) > MAX_RANK:
        raise Unsuitable(f"idx takes at most {MAX_RANK} axes")
    if value(updates).ndim > len(shape):
        raise Unsuitable("its values have more axes than it addresses")
    expanded = build.call(aten.expand.default, updates, shape)
    return updates if always_equal(value(expanded).shape, value(updates).shape) else expanded


def _index_add(node: Node, given: dict[str, Any]) -> Scatter:
    dest, index, updates = given["self"], given["index"], given["source"]
    _check_operands(dest, updates, [index])
    addressing = along_axis(index, given["dim"] % value(dest).ndim)
    _check_may_collide(addressing)
    return _scatter(node, dest, addressing, updates)


def _scatter_add(node: Node, given: dict[str, Any]) -> Scatter:
    dest, index, updates = given["self"], given["index"], given["src"]
    if given.get("reduce", "sum") not in ("sum", "add"):
        raise Unsuitable(f"it reduces by {given['reduce']}, and idx only sums")
    if not given.get("include_self", True) and not is_zeros(dest):
        raise Unsuitable("it leaves the destination's values out of the sum")
    _check_operands(dest, updates, [index])
    build = Builder(node)
    addressing = elementwise(build, dest, given["dim"], index)
    _check_may_collide(addressing)
    for axis, extent in enumerate(build.extents(index)):
        if not always_equal([value(updates).shape[axis]], [value(index).shape[axis]]):
            updates = build.call(aten.slice.Tensor, updates, axis, 0, extent)
    return _scatter(node, dest, addressing, updates)


def _embedding_backward(node: Node, given: dict[str, Any]) -> Scatter:
    """Never refuses: `takes_embedding_backward` has had the unsuitable ones decomposed."""
    grad = given["grad_output"]
    extents = [given["num_weights"], Builder(node).extents(grad)[-1]]
    addressing = along_axis(given["indices"], 0)
    return Scatter(node, None, extents, addressing, grad, given["padding_idx"])


def takes_embedding_backward(grad: Tensor, index: Tensor) -> bool:
    try:
        check_data(grad, grad, [index])
    except Unsuitable:
        return False
    return grad.ndim == index.ndim + 1


_RECOGNIZERS: dict[object, Callable[[Node, dict[str, Any]], Scatter]] = {
    aten.embedding_dense_backward.default: _embedding_backward,
    aten.index_add.default: _index_add,
    aten.index_put.default: _index_put,
    aten._unsafe_index_put.default: _index_put,
    aten.scatter.reduce: _scatter_add,
    aten.scatter_add.default: _scatter_add,
    aten.scatter_reduce.two: _scatter_add,
}


def recognize(node: Node) -> Scatter | None:
    """Returns None if `node` is no scatter, and raises `Unsuitable` if it is one to leave.

    Adds the views that the result names, which are dead code until it is used.
    """
    recognizer = _RECOGNIZERS.get(node.target)
    if recognizer is None or not isinstance(node.meta.get("val"), torch.Tensor):
        return None
    return recognizer(node, arguments(node))
