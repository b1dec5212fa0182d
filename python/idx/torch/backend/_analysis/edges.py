# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds code on a graph's edges whose results do not depend on the order of the edges.

It starts at gathers and ends at sums or extremes. In between, each edge has a row of its own.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fx import Node

from idx.torch.backend._analysis.graph import (
    always_equal,
    arguments,
    aten,
    get_fill,
    is_one,
    is_pointwise,
    operand,
    value,
)

# With the first extent unchanged, these keep each row in its place.
_RESHAPES = (
    aten._unsafe_view.default,
    aten.alias.default,
    aten.detach.default,
    aten.squeeze.dim,
    aten.squeeze.dims,
    aten.unsqueeze.default,
    aten.view.default,
)
_SCATTERS = (
    aten.index_add.default,
    aten.index_put.default,
    aten.scatter_add.default,
    aten.scatter_reduce.two,
)


@dataclass(frozen=True)
class EdgeCode:
    # In the order of the graph, with the reductions that end it.
    nodes: list[Node]
    # The vectors that it reads, and that are all that it knows of the edges.
    indices: set[Node]


def find_edge_code(start: Node) -> EdgeCode | None:
    """Returns the code that is connected to `start`, unless other code sees its edges."""
    operands: dict[Node, list[Node]] = {}
    indices: set[Node] = set()
    pending = [start]
    while pending:
        node = pending.pop()
        if node in operands or node.target == aten.sym_size.int:
            continue
        found = _find_edge_operands(node)
        if found is None or any(map(_ends_edges, found)):
            return None
        operands[node] = found
        indices.update(filter(_is_index, found))
        pending += [given for given in found if not _is_index(given) and get_fill(given) is None]
        pending += [] if _ends_edges(node) else node.users

    if not _keeps_edges_apart(operands, indices, start):
        return None
    return EdgeCode([node for node in start.graph.nodes if node in operands], indices)


def _keeps_edges_apart(operands: dict[Node, list[Node]], indices: set[Node], start: Node) -> bool:
    """Whether no value with a row for each edge is reshaped, broadcast or used as a table."""
    by_edge = indices | {node for node in operands if not _ends_edges(node)}
    return (
        indices.isdisjoint(operands)
        and all(_has_as_many_rows(node, start) for node in by_edge)
        and by_edge.isdisjoint(operand(node) for node in operands if get_index(node))
        and all(by_edge & set(node.all_input_nodes) <= set(own) for node, own in operands.items())
    )


def get_index(node: Node) -> Node | None:
    """Returns None unless `node` gathers or scatters along the first axis, by one index."""
    if node.target in (aten.index.Tensor, aten.index_put.default):
        index, *others = arguments(node)["indices"]
        return index if index and not others and _is_index(index) else None
    if node.target in (aten.gather.default, *_SCATTERS):
        given = arguments(node)
        return given["index"] if given["dim"] in (0, -value(node).ndim) else None
    return arguments(node)["indices"] if node.target == aten.embedding.default else None


def is_scatter(node: Node) -> bool:
    return node.target in _SCATTERS


def sums_each_row(node: Node) -> bool:
    if node.target != aten.sum.dim_IntList or not value(operand(node)).ndim:
        return False
    axes = arguments(node)["dim"] or [0]
    return all(axis % value(operand(node)).ndim for axis in axes)


def _is_index(node: Node) -> bool:
    return value(node).ndim == 1 and value(node).dtype in (torch.int32, torch.int64)


def _ends_edges(node: Node) -> bool:
    is_sum = node.target in (aten.sum.default, aten.sum.dim_IntList)
    return is_scatter(node) or (is_sum and not sums_each_row(node))


def _has_as_many_rows(node: Node, other: Node) -> bool:
    return always_equal(value(node).shape[:1], value(other).shape[:1])


def _find_edge_operands(node: Node) -> list[Node] | None:
    """Returns those with a row for each edge, or None if `node` may mix up the rows."""
    if not isinstance(node.meta.get("val"), Tensor):
        return None
    if index := get_index(node):
        return _find_scattered(node, index) if is_scatter(node) else [index]
    if node.target in (*_RESHAPES, aten.sum.default, aten.sum.dim_IntList):
        return [operand(node)]
    if is_pointwise(node) or node.target == aten.expand.default:
        tensors = [x for x in node.all_input_nodes if isinstance(x.meta.get("val"), Tensor)]
        rank = value(node).ndim
        return [x for x in tensors if 0 < value(x).ndim == rank and not is_one(value(x).shape[0])]
    return None


def _find_scattered(node: Node, index: Node) -> list[Node] | None:
    given = arguments(node)
    updates = given.get("values") or given.get("source") or given["src"]
    has_rows = value(updates).ndim == value(node).ndim and _has_as_many_rows(updates, index)
    return [index, updates] if has_rows and given.get("accumulate", True) else None
