# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the sums and maps of gathered rows whose tables outgrow the cache.

Inductor fetches each row from memory. idx *walks* the positions in the order of one index, so that
each of its rows is fetched once, and a sum also takes the columns in slices that stay in the cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.fx import Graph, Node

from idx._native import TermKind
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.addressing import Addressing, Unsuitable
from idx.torch.backend._analysis.expressions import is_elementwise
from idx.torch.backend._analysis.graph import (
    always_equal,
    arguments,
    aten,
    estimate,
    is_contiguous,
    operand,
    value,
    view_root,
)
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.trees import Read, Tree
from idx.torch.backend._analysis.updates import find_tree, grow_tree
from idx.torch.backend._report import (
    is_backward,
    reason_to_leave,
)

_LINE_BYTES = 128
# The lengths for which idx sums rows in slices (`sum-pieces` in docs/compiling.md).
_SHORT_ROWS = range(8, 4097)


@dataclass(frozen=True, eq=False)
class Walk:
    """`node` is the root of `tree`, or its sum over `summed_axes`."""

    node: Node
    tree: Tree
    summed_axes: frozenset[int]
    # The gathers in the order of whose index it gains, with their tables.
    sortable: list[tuple[Node, Addressing]]
    order: Node | None = None
    # Those that have the same `order`.
    scatters: Sequence[Scatter] = ()

    @property
    def pays(self) -> bool:
        # Inductor's sum over the positions runs at a twentieth of the speed of memory.
        if self.order is not None or 0 in self.summed_axes:
            return True
        tables = {view_root(read.array) for read in self.tree.reads if read.addressing}
        size = sum(map(traffic.count_bytes, tables))
        lines = _count_row_bytes(self.tree) // _LINE_BYTES
        gains_by_slices = traffic.CACHED_BYTES < size <= traffic.CACHED_BYTES * lines
        return bool(self.summed_axes) and gains_by_slices


def find_walks(graph: Graph, scatters: list[Scatter]) -> list[Walk]:
    fused = {scatter.node for scatter in scatters}
    walks = [walk for node in list(graph.nodes) if node not in fused and (walk := _find_walk(node))]
    if not walks:
        return []
    for tree in filter(None, (find_tree(scatter, scatter.updates) for scatter in scatters)):
        fused |= tree.nodes
    for walk in walks:
        fused |= {walk.node, *walk.tree.nodes}
    return [walk for walk in walks if not _shares_loads(walk, fused)]


def _find_walk(node: Node) -> Walk | None:
    result = node.meta.get("val")
    if not (isinstance(result, Tensor) and result.device.type in ("cpu", "cuda")):
        return None
    summed_axes = _find_summed_axes(node)
    if not summed_axes and not _is_stored_map(node):
        return None
    root = operand(node) if summed_axes else node
    if traffic.count_bytes(root) <= 2 * traffic.CACHED_BYTES:
        return None
    tree = grow_tree(root, node)
    try:
        tree.check()
    except Unsuitable:
        return None
    has_gather = any(read.addressing for read in tree.reads)
    if not has_gather or _count_row_bytes(tree) < 2 * _LINE_BYTES or not _is_cheap_to_feed(tree):
        return None
    sortable = _find_sortable(tree)
    return Walk(node, tree, summed_axes, sortable) if summed_axes or sortable else None


def _find_summed_axes(node: Node) -> frozenset[int]:
    """Returns none unless `node` is a sum that idx is fast at, of terms that need not be stored."""
    if node.target != aten.sum.dim_IntList:
        return frozenset()
    terms = operand(node)
    rank = max(value(terms).ndim, 1)
    axes = frozenset(axis % rank for axis in arguments(node)["dim"] or ())
    count = traffic.count_elements(terms) // max(traffic.count_elements(node), 1)
    sums_columns = 0 in axes and len(axes) < rank
    sums_short_rows = 0 not in axes and rank - 1 in axes and count in _SHORT_ROWS
    is_plain = value(node).dtype == value(terms).dtype and not traffic.is_stored(terms)
    return axes if is_plain and (sums_columns or sums_short_rows) else frozenset()


def _is_stored_map(node: Node) -> bool:
    return (
        (is_elementwise(node) or reason_to_leave(node) is not None)
        and value(node).ndim in (2, 3)
        and is_contiguous(value(node))
        and traffic.is_stored(node)
        and all(map(traffic.needs_memory, _get_readers_in_pass(node, node)))
    )


def _find_sortable(tree: Tree) -> list[tuple[Node, Addressing]]:
    if not all(_can_permute(read, tree) for read in tree.reads):
        return []
    return [
        (read.array, read.addressing)
        for read in tree.reads
        if read.addressing
        and 2 * traffic.CACHED_BYTES < traffic.count_bytes(read.array) <= read.bytes // 2
    ]


def _get_readers_in_pass(node: Node, user: Node) -> list[Node]:
    return [
        reader
        for reader in traffic.readers(node)
        if reader.op == "output" or is_backward(reader) == is_backward(user)
    ]


def _count_row_bytes(tree: Tree) -> int:
    return traffic.count_bytes(tree.root) // estimate(value(tree.root).shape[0])


def _is_cheap_to_feed(tree: Tree) -> bool:
    """Whether Inductor has little to store only for idx."""
    unstored = {view_root(read.array) for read in tree.reads if not traffic.is_stored(read.array)}
    return sum(map(traffic.count_bytes, unstored)) <= traffic.count_bytes(tree.root) // 4


def _shares_loads(walk: Walk, fused: set[Node]) -> bool:
    """Whether Inductor would have to gather the rows too, for code that idx does not take."""
    return any(
        reader not in fused
        for node in walk.tree.nodes - {walk.node}
        if traffic.count_elements(node) == traffic.count_elements(walk.tree.root)
        for reader in _get_readers_in_pass(node, walk.node)
    )


def _can_permute(read: Read, tree: Tree) -> bool:
    if not (addressing := read.addressing):
        return read.kind == TermKind.READ
    positions = value(tree.root).shape[:1]
    is_plain = (addressing.axis, len(addressing.index)) == (0, 1) and not read.is_broadcast
    return (
        is_plain
        and always_equal(value(addressing.index[0]).shape, positions)
        and value(read.node).ndim == value(tree.root).ndim
    )
