# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tells which values of a graph may share memory, once Inductor has made updates work in place."""

from torch.fx import Graph, Node

from idx.torch._ops import backend_ops
from idx.torch.backend._analysis.graph import aten, is_alias, operand

# The ops whose result may end up in the memory of their first operand.
UPDATES = (
    aten._unsafe_index_put.default,
    aten.as_strided_scatter.default,
    aten.diagonal_scatter.default,
    aten.index_add.default,
    aten.index_copy.default,
    aten.index_put.default,
    aten.select_scatter.default,
    aten.slice_scatter.default,
    *(forms.on_copy for forms in backend_ops.IN_PLACE),
)


def find_writes(graph: Graph) -> list[Node]:
    return list(graph.find_nodes(op="call_function", target=aten.copy_.default))


def find_written(graph: Graph) -> set[Node]:
    return set(map(operand, find_writes(graph)))


def find_owner(node: Node) -> Node:
    while is_alias(node):
        node = operand(node)
    return node


def find_memory(node: Node) -> Node:
    """Returns the earliest node in whose memory Inductor may put `node`."""
    while (node := find_owner(node)).target in UPDATES:
        node = operand(node)
    return node
