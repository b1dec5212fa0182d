# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Gives one sort to all the operators that would use one of the same index."""

from dataclasses import replace

from torch.fx import Graph, Node

from idx.torch._ops import indexed_ops
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.addressing import Addressing
from idx.torch.backend._analysis.devices import get_traits
from idx.torch.backend._analysis.graph import Builder, always_equal, are_equal, value
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.walks import Walk

User = Scatter | Walk

# With more than this, even few indices are sorted (docs/scatter.md).
_FEW_BYTES = 16 << 20


def share_sorts(graph: Graph, scatters: list[Scatter], walks: list[Walk]) -> list[User]:
    """Returns the scatters and walks in the order of the graph, some now with an `order`."""
    users = {user.node: user for user in list[User]([*scatters, *walks])}
    numbers = {node: number for number, node in enumerate(graph.nodes)}
    unsorted = [walk for walk in walks if walk.sortable and not walk.is_in_order]
    for group in _group_by_index(scatters):
        first = group[0]
        riders = [
            walk
            for walk in unsorted
            if _find_gather(walk, first, is_earlier=numbers[walk.node] < numbers[first.node])
        ]
        # A lone scatter sorts for itself, and can take its weights along.
        if all(map(_is_small, group)) or len(group) + len(riders) < 2:
            continue
        if not any(scatter.needs_sort for scatter in group):
            continue
        # If one of them refuses a negative index, the call fails whatever the others do.
        wrap = all(scatter.addressing.wrap for scatter in group)
        earliest = min((first.node, *(walk.node for walk in riders)), key=numbers.__getitem__)
        order = _sort(first, users[earliest], wrap)
        sharing = [
            replace(s, addressing=replace(s.addressing, wrap=wrap), order=order) for s in group
        ]
        users.update({scatter.node: scatter for scatter in sharing})
        for walk in riders:
            users[walk.node] = replace(walk, order=order, scatters=sharing)
            unsorted.remove(walk)
    return [users[node] for node in sorted(users, key=numbers.__getitem__)]


def _is_small(scatter: Scatter) -> bool:
    is_few = scatter.count <= get_traits(scatter.node).unsorted_indices
    return is_few and traffic.count_bytes(scatter.updates) <= _FEW_BYTES


def _group_by_index(scatters: list[Scatter]) -> list[list[Scatter]]:
    groups: list[list[Scatter]] = []
    for scatter in filter(_gains_by_order, scatters):
        if group := next((group for group in groups if _sort_alike(group[0], scatter)), None):
            group.append(scatter)
        else:
            groups.append([scatter])
    return groups


def _sort_alike(first: Scatter, second: Scatter) -> bool:
    return (
        first.addressing.batch_dims == second.addressing.batch_dims
        and always_equal(*([s.shape[axis] for axis in _sorted_axes(s)] for s in (first, second)))
        and are_equal(first.addressing.index, second.addressing.index)
    )


def _gains_by_order(scatter: Scatter) -> bool:
    """An order has the updates read at random, which narrow ones bear only within the cache."""
    is_cached = traffic.count_bytes(scatter.updates) <= get_traits(scatter.node).ordered_bytes
    return scatter.needs_sort or (is_cached and not scatter.takes_atomics)


def _sorted_axes(scatter: Scatter) -> list[int]:
    """The axes of the destination on which a sort depends: the batch and the addressed ones."""
    addressing = scatter.addressing
    addressed = range(addressing.axis, addressing.axis + len(addressing.index))
    return [*range(addressing.batch_dims), *addressed]


def _find_gather(walk: Walk, scatter: Scatter, is_earlier: bool) -> tuple[Node, Addressing] | None:
    """Ahead of the scatter, only a table with as many rows is sure to tell their count."""
    for table, addressing in walk.sortable:
        tells_rows = always_equal(value(table).shape[:1], scatter.shape[:1])
        if scatter.addressing.has_index_of(addressing) and (tells_rows or not is_earlier):
            return table, addressing
    return None


def _sort(scatter: Scatter, earliest: User, wrap: bool) -> Node:
    """Sorts the index of `scatter` ahead of `earliest`, which has an equal one."""
    build, addressing = Builder(earliest.node), scatter.addressing
    rows = [scatter.extents[axis] for axis in _sorted_axes(scatter)]
    if isinstance(earliest, Walk) and (gather := _find_gather(earliest, scatter, is_earlier=True)):
        table, addressing = gather
        rows = build.find_extents(value(table).shape[:1])
    batch_dims = addressing.batch_dims
    return build.call(
        indexed_ops.sort_indices,
        list(addressing.index),
        rows,
        batch_dims,
        batch_dims,
        "error",
        wrap,
    )
