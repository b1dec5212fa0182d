# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Recognises the ATen operators that reduce or write at indices, and decides which idx takes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch._inductor import config
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from idx._native import MAX_RANK
from idx.torch._ops.shapes import SUMMED_FLOATS, Shape, is_element
from idx.torch.backend._analysis import collisions, traffic
from idx.torch.backend._analysis.addressing import (
    Addressing,
    Unsuitable,
    advanced,
    along_axis,
    elementwise,
)
from idx.torch.backend._analysis.devices import get_traits
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    arguments,
    aten,
    estimate,
    get_fill,
    is_one,
    is_temporary,
    is_zeros,
    operand,
    value,
)

# Rows of up to this many elements share their sectors of memory.
_NARROW_COLUMNS = 8

_REDUCTIONS = {"add": "sum", "amax": "max", "amin": "min", "multiply": "prod"}

SCATTERS_BY_ELEMENT = (
    aten.scatter.reduce,
    aten.scatter.src,
    aten.scatter_add.default,
    aten.scatter_reduce.two,
)


@dataclass(frozen=True)
class Scatter:
    """`node` reduces `updates` into `dest`, whose axes the addressing may permute."""

    node: Node
    dest: Node | None  # None stands for zeros, which are no terms.
    extents: list[int | Node]
    addressing: Addressing
    updates: Node
    reduce: str = "sum"
    include_self: bool = True
    updates_an_input: bool = False
    padding_row: int | Node = -1
    # If `node` is an add, the scatter into zeros whose result it reads.
    summand: Node | None = None
    # The sort that it shares with other scatters.
    order: Node | None = None

    @property
    def is_plain_sum(self) -> bool:
        return self.reduce == "sum" and (self.include_self or self.dest is None)

    @property
    def reuses_a_temporary(self) -> bool:
        """Whether it works in the memory of `dest`, as Inductor would have."""
        if self.dest is None or not is_temporary(self.dest):
            return False
        is_last_use = set(traffic.readers(self.dest)) == {self.node}
        return is_last_use or self.summand is not None or self.reduce == "last"

    @property
    def shape(self) -> Shape:
        shape = value(self.node).shape
        return [shape[axis] for axis in self.addressing.permutation] or shape

    @property
    def count(self) -> int:
        return math.prod(map(estimate, self.addressing.positions))

    @property
    def columns(self) -> int:
        return traffic.count_elements(self.updates) // max(self.count, 1)

    @property
    def is_wide(self) -> bool:
        return self.columns > _NARROW_COLUMNS

    @property
    def counts(self) -> bool:
        """Whether it sums rows of ones, as the gradient of a mean does."""
        is_sum = self.is_plain_sum and self.padding_row == -1 and self.summand is None
        return is_sum and not self.updates_an_input and get_fill(self.updates) == 1

    @property
    def takes_atomics(self) -> bool:
        """Whether idx has no use for a sort, even one that is there already."""
        is_extreme = self.reduce in ("max", "min") and value(self.node).dtype != torch.float64
        is_narrow = self.columns <= get_traits(self.node).unsorted_extreme_columns
        return (is_extreme or self.counts) and is_narrow

    @property
    def needs_sort(self) -> bool:
        traits, size = get_traits(self.node), traffic.count_elements(self.node)
        is_binned = self.is_plain_sum and self.columns <= traits.unsorted_sum_columns
        is_replicated = any(
            self.columns <= crowd.columns
            and size <= min(crowd.elements, traffic.count_elements(self.updates) // crowd.updates)
            for crowd in traits.crowds
        )
        return not (is_binned or is_replicated or self.takes_atomics)

    def checks(self, table: Node, addressing: Addressing) -> bool:
        """Whether it has the index of such a gather, and refuses all that the gather does."""
        own = self.addressing
        return (
            own.has_index_of(addressing)
            and always_equal([self.shape[own.axis]], [value(table).shape[own.axis]])
            and (addressing.wrap or not own.wrap)
        )


def count_row_elements(table: Shape, addressing: Addressing) -> int:
    return math.prod(map(estimate, table[addressing.axis + len(addressing.index) :]))


def has_wide_rows(table: Shape, addressing: Addressing) -> bool:
    return count_row_elements(table, addressing) > _NARROW_COLUMNS


def fills_no_vector(table: Node, addressing: Addressing) -> bool:
    """Whether Inductor would load a row as part of a vector. It computes in 32 bits or more."""
    length = count_row_elements(value(table).shape, addressing)
    row_bytes = length * max(value(table).element_size(), 4)
    return length > 1 and row_bytes < get_traits(table).slow_row_bytes


def check_data(dest: Tensor, updates: Tensor, index: Sequence[Tensor], reduce: str = "sum") -> None:
    """Raises `Unsuitable` unless idx can reduce these tensors, and something is gained by it."""
    if dest.device.type not in ("cpu", "cuda"):
        raise Unsuitable(f"idx does not run on {dest.device.type}")
    if reduce != "last" and not (dest.is_floating_point() or dest.is_complex()):
        raise Unsuitable("a reduction of integers or bools is reproducible already")
    if not (is_element(dest.dtype) if reduce == "last" else dest.dtype in SUMMED_FLOATS):
        raise Unsuitable(f"idx does not take {dest.dtype}")
    if reduce in ("max", "min") and dest.is_complex():
        raise Unsuitable("complex numbers have no order")
    if updates.dtype != dest.dtype:
        raise Unsuitable(f"it puts {updates.dtype} into {dest.dtype}")
    tensors = [dest, updates, *index]
    if any(tensor.device != dest.device for tensor in tensors):
        raise Unsuitable("its operands are on different devices")
    if any(tensor.ndim > MAX_RANK for tensor in tensors):
        raise Unsuitable(f"idx takes at most {MAX_RANK} axes")
    if any(statically_known_true(tensor.numel() == 0) for tensor in tensors):
        raise Unsuitable("it has no elements")


def _check_operands(dest: Node, updates: Node, index: list[Node | None], reduce: str) -> None:
    parts = [value(part) for part in index if part is not None]
    check_data(value(dest), value(updates), parts, reduce)


def _scatter(
    node: Node,
    dest: Node,
    addressing: Addressing,
    updates: Node,
    reduce: str,
    include_self: bool = True,
) -> Scatter:
    collisions.check_may_collide(addressing)
    if reduce == "last":
        collisions.check_writers_differ(addressing, updates)
    build = Builder(node)
    extents = build.extents(build.permute(dest, addressing.permutation))
    is_idle = is_zeros(dest) and (reduce in ("sum", "last") or not include_self)
    start = None if is_idle else dest
    is_term, is_in_place = include_self and not is_idle, updates_an_input(node)
    return Scatter(node, start, extents, addressing, updates, reduce, is_term, is_in_place)


def updates_an_input(node: Node) -> bool:
    """Whether it is in a chain of scatters that starts at an input which the graph writes."""
    while node.target in _RECOGNIZERS:
        node = operand(node)
    return node.op == "placeholder" and traffic.is_overwritten(node)


def _index_put(node: Node, given: dict[str, Any]) -> Scatter:
    dest, updates, reduce = given["self"], given["values"], "sum" if given["accumulate"] else "last"
    addressing = advanced(given["indices"], value(dest).ndim)
    if reduce == "last" and is_one(value(updates).numel()):  # It may be on another device.
        raise Unsuitable(collisions.SAME_WRITES)
    _check_operands(dest, updates, given["indices"], reduce)
    build = Builder(node)
    expanded = _expand(build, updates, build.permute(dest, addressing.permutation), addressing)
    return _scatter(node, dest, addressing, expanded, reduce)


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


def _along_axis(node: Node, given: dict[str, Any]) -> Scatter:
    dest, index, updates = given["self"], given["index"], given["source"]
    reduce = "sum" if node.target == aten.index_add.default else "last"
    _check_operands(dest, updates, [index], reduce)
    return _scatter(node, dest, along_axis(index, given["dim"] % value(dest).ndim), updates, reduce)


def _by_element(node: Node, given: dict[str, Any]) -> Scatter:
    dest, index, updates = given["self"], given["index"], given["src"]
    reduce = given.get("reduce", "sum" if node.target == aten.scatter_add.default else "last")
    reduce = _REDUCTIONS.get(reduce, reduce)
    _check_operands(dest, updates, [index], reduce)
    build = Builder(node)
    addressing = elementwise(build, dest, given["dim"], index)
    collisions.check_may_repeat_along(index, given["dim"])
    if reduce == "sum":
        _check_beats_pytorchs_sum(dest, addressing)
    for axis, extent in enumerate(build.extents(index)):
        if not always_equal([value(updates).shape[axis]], [value(index).shape[axis]]):
            updates = build.call(aten.slice.Tensor, updates, axis, 0, extent)
    updates = build.permute(updates, addressing.permutation)
    return _scatter(node, dest, addressing, updates, reduce, given.get("include_self", True))


def _check_beats_pytorchs_sum(dest: Node, addressing: Addressing) -> None:
    shape = [value(dest).shape[axis] for axis in addressing.permutation] or value(dest).shape
    is_short = count_row_elements(shape, addressing) < get_traits(dest).least_summed_row
    # On one thread, Inductor would round halves after each term. Without that setting, several
    # would add with atomics.
    if is_short and value(dest).element_size() > 2 and config.cpp.fallback_scatter_reduce_sum:
        raise Unsuitable("on a CPU, PyTorch's sum of such short rows is reproducible and no slower")


def _of_one_value(_node: Node, _given: dict[str, Any]) -> Scatter:
    raise Unsuitable(collisions.SAME_WRITES)


def _embedding_backward(node: Node, given: dict[str, Any]) -> Scatter:
    """Never refuses: `takes_embedding_backward` has had the unsuitable ones decomposed."""
    grad = given["grad_output"]
    extents = [given["num_weights"], Builder(node).extents(grad)[-1]]
    addressing = along_axis(given["indices"], 0)
    return Scatter(node, None, extents, addressing, grad, padding_row=given["padding_idx"])


def takes_embedding_backward(grad: Tensor, index: Tensor) -> bool:
    try:
        check_data(grad, grad, [index])
    except Unsuitable:
        return False
    return grad.ndim == index.ndim + 1


_RECOGNIZERS: dict[object, Callable[[Node, dict[str, Any]], Scatter]] = {
    aten.embedding_dense_backward.default: _embedding_backward,
    aten.index_add.default: _along_axis,
    aten.index_copy.default: _along_axis,
    aten.index_put.default: _index_put,
    aten._unsafe_index_put.default: _index_put,
    aten.scatter.value: _of_one_value,
    aten.scatter.value_reduce: _of_one_value,
    **dict.fromkeys(SCATTERS_BY_ELEMENT, _by_element),
}


def recognize(node: Node) -> Scatter | None:
    """Returns None if `node` is no scatter, and raises `Unsuitable` if it is one to leave.

    Adds the views that the result names, which are dead code until it is used.
    """
    recognizer = _RECOGNIZERS.get(node.target)
    if recognizer is None or not isinstance(node.meta.get("val"), torch.Tensor):
        return None
    return recognizer(node, arguments(node))
