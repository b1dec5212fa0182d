# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the sums and maps of gathered rows whose tables outgrow the cache.

Inductor fetches each row from memory. idx *walks* the positions in the order of one index, so that
each of its rows is fetched once, and a sum also takes the columns in slices that stay in the cache.

A sum of any size is taken if its terms would otherwise be stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.fx import Graph, Node

from idx._native import TermKind
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.addressing import Addressing
from idx.torch.backend._analysis.expressions import is_elementwise
from idx.torch.backend._analysis.graph import (
    always_equal,
    estimate,
    is_contiguous,
    operand,
    value,
    view_root,
)
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.sums import find_storing, find_summed_axes, find_sums
from idx.torch.backend._analysis.trees import Read, Tree
from idx.torch.backend._analysis.updates import find_tree, grow_fusable_tree
from idx.torch.backend._report import (
    is_backward,
    reason_to_leave,
)

_SORTED = "idx_sorted"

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
    saves_memory: bool
    order: Node | None = None
    # Those that have the same `order`.
    scatters: Sequence[Scatter] = ()

    @property
    def is_in_order(self) -> bool:
        """Whether it is a sum, and one of those indices is sorted as it is."""
        indices = (addressing.index[0] for _, addressing in self.sortable)
        return bool(self.summed_axes) and any(_SORTED in index.meta for index in indices)

    @property
    def pays(self) -> bool:
        if self.saves_memory or self.is_in_order:
            return True
        # Inductor's sum over the positions runs at a twentieth of the speed of memory.
        if self.order is not None or 0 in self.summed_axes:
            return True
        tables = {view_root(read.array) for read in self.tree.reads if read.addressing}
        size = sum(map(traffic.count_bytes, tables))
        lines = _count_row_bytes(self.tree) // _LINE_BYTES
        gains_by_slices = traffic.CACHED_BYTES < size <= traffic.CACHED_BYTES * lines
        return bool(self.summed_axes) and gains_by_slices


def mark_sorted(index: Node) -> None:
    index.meta[_SORTED] = True


def gains_by_sort(table: Node, rows: Node) -> bool:
    """Whether the table outgrows the cache, and its gathered `rows` read it twice on average."""
    return _outgrows_cache(table) and traffic.count_bytes(table) <= traffic.count_bytes(rows) // 2


def find_walks(graph: Graph, scatters: list[Scatter], unshared: set[Node]) -> list[Walk]:
    """Takes every sum that holds one of the `unshared` nodes, which Inductor must not compute."""
    fused = {scatter.node for scatter in scatters}
    sums = find_sums(graph)
    required = {node for node, tree in sums.items() if not unshared.isdisjoint(tree.nodes)}
    saving = required | find_storing(sums)
    walks = []
    for node in [node for node in graph.nodes if node not in fused]:
        if tree := grow_fusable_tree(node, node) if _is_stored_map(node) else sums.get(node):
            walk = Walk(node, tree, find_summed_axes(node), _find_sortable(tree), node in saving)
            walks += [walk] if walk.saves_memory or _may_gain_time(walk) else []
    if not walks:
        return []
    for tree in filter(None, (find_tree(scatter, scatter.updates) for scatter in scatters)):
        fused |= tree.nodes
    for walk in walks:
        fused |= {walk.node, *walk.tree.nodes}
    return [walk for walk in walks if walk.node in required or not _shares_loads(walk, fused)]


def _may_gain_time(walk: Walk) -> bool:
    is_fast = _is_fast_sum(walk.node, walk.summed_axes) if walk.summed_axes else bool(walk.sortable)
    return (
        is_fast
        and _outgrows_cache(walk.tree.root)
        and any(read.addressing for read in walk.tree.reads)
        and _has_long_rows(walk.tree)
        and _is_cheap_to_feed(walk.tree)
    )


def _outgrows_cache(node: Node) -> bool:
    return traffic.count_bytes(node) > 2 * traffic.CACHED_BYTES


def _is_fast_sum(node: Node, axes: frozenset[int]) -> bool:
    rank = value(operand(node)).ndim
    if 0 in axes:
        return len(axes) < rank
    count = traffic.count_elements(operand(node)) // max(traffic.count_elements(node), 1)
    return rank - 1 in axes and count in _SHORT_ROWS


def _is_stored_map(node: Node) -> bool:
    return (
        (is_elementwise(node) or reason_to_leave(node) is not None)
        and isinstance(node.meta.get("val"), Tensor)
        and value(node).ndim in (2, 3)
        and _outgrows_cache(node)
        and is_contiguous(value(node))
        and traffic.is_stored(node)
        and all(map(traffic.needs_memory, _get_readers_in_pass(node, node)))
    )


def _find_sortable(tree: Tree) -> list[tuple[Node, Addressing]]:
    if not _has_long_rows(tree) or not all(_can_permute(read, tree) for read in tree.reads):
        return []
    return [
        (read.array, read.addressing)
        for read in tree.reads
        if read.addressing and gains_by_sort(read.array, read.node)
    ]


def _get_readers_in_pass(node: Node, user: Node) -> list[Node]:
    return [
        reader
        for reader in traffic.readers(node)
        if reader.op == "output" or is_backward(reader) == is_backward(user)
    ]


def _count_row_bytes(tree: Tree) -> int:
    return traffic.count_bytes(tree.root) // max(estimate(value(tree.root).shape[0]), 1)


def _has_long_rows(tree: Tree) -> bool:
    return _count_row_bytes(tree) >= 2 * _LINE_BYTES


def _is_cheap_to_feed(tree: Tree) -> bool:
    """Whether Inductor has little to store only for idx."""
    unstored = {view_root(read.array) for read in tree.reads if not traffic.is_stored(read.array)}
    return sum(map(traffic.count_bytes, unstored)) <= traffic.count_bytes(tree.root) // 4


def _shares_loads(walk: Walk, fused: set[Node]) -> bool:
    """Whether Inductor would have to gather the rows too, for code that idx does not take."""
    return any(
        reader not in fused
        for node in walk.tree.full_nodes - {walk.node}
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
