# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Sorts the edges of graph attention by their destination, once for all of its code.

A dot product of rows from large tables walks the edges in that order anyway. Its result then need
not be put back, and the code after it reads the scores and the softmax's statistics in sequence.
"""

from typing import Any

from torch.fx import Graph, Node, map_arg
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols, is_concrete_int

from idx.torch._ops import indexed_ops
from idx.torch.backend._analysis.edges import (
    EdgeCode,
    find_edge_code,
    get_index,
    is_scatter,
    sums_each_row,
)
from idx.torch.backend._analysis.graph import (
    Builder,
    are_equal,
    aten,
    is_view,
    operand,
    skip_idle_views,
    value,
)
from idx.torch.backend._analysis.walks import gains_by_sort, mark_sorted
from idx.torch.backend._rewrites.walks import permute


def sort_edges(graph: Graph) -> None:
    seen: set[Node] = set()
    for powers in graph.find_nodes(op="call_function", target=aten.exp.default):
        if powers not in seen and (code := find_edge_code(powers)):
            seen.update(code.nodes)
            _sort_by_first_scatter(code)
    if seen:
        graph.eliminate_dead_code()


def _sort_by_first_scatter(code: EdgeCode) -> None:
    scatter = next(filter(is_scatter, code.nodes), None)
    if not scatter or not (key := _find_vector(scatter, code)) or not _pays(code, key):
        return
    first, rows = code.nodes[0], value(scatter).shape[0]
    if _is_known_from_the_start(rows) and _hoist(key, first):
        _permute_indices(code, key, _sort(Builder(first), key, rows))


def _find_vector(node: Node, code: EdgeCode) -> Node | None:
    """Returns the one among the indices of `code` by which `node` gathers or scatters."""
    index = get_index(node)
    while index and index not in code.indices:
        index = operand(index) if is_view(index) else None
    return index and skip_idle_views(index)


def _pays(code: EdgeCode, key: Node) -> bool:
    if value(key).device.type not in ("cpu", "cuda") or not any(map(sums_each_row, code.nodes)):
        return False
    return any(
        are_equal([index], [key]) and gains_by_sort(operand(node), node)
        for node in code.nodes
        if not is_scatter(node) and (index := _find_vector(node, code))
    )


def _is_known_from_the_start(extent: Any) -> bool:
    return is_concrete_int(extent) or (
        extent.node.expr.is_Symbol and not has_free_unbacked_symbols(extent)
    )


def _sort(build: Builder, key: Node, rows: int) -> Node:
    """Returns the positions in the order of `key`. Its other users refuse a bad index."""
    extents = build.find_extents([rows])
    order = build.call(indexed_ops.sort_indices, [key], extents, 0, 0, "clamp", True)
    return build.call(aten.select.int, order, 0, 1)


def _permute_indices(code: EdgeCode, key: Node, positions: Node) -> None:
    permuted: dict[Node, Node] = {}
    for node in code.nodes:
        build = Builder(node)
        for index in node.all_input_nodes:
            if index in code.indices and index not in permuted:
                vector = skip_idle_views(index)
                permuted[index] = permute(build, vector, positions)
                if are_equal([vector], [key]):
                    mark_sorted(permuted[index])
        arguments = map_arg(node.args, lambda given: permuted.get(given, given))
        if is_view(node) and arguments != node.args:  # Its strides and offset may change.
            permuted[node] = build.call(node.target, *arguments, **node.kwargs)
        else:
            node.args = arguments


def _hoist(node: Node, user: Node) -> bool:
    """Moves `node` ahead of `user` if it takes only views, such as `edges[1]`."""
    if node < user:
        return True
    if not is_view(node) or not all(_hoist(given, user) for given in node.all_input_nodes):
        return False
    user.prepend(node)
    return True
