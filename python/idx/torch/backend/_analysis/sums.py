# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the sums for which Inductor would store a row for each index, whatever their size."""

from collections import Counter

from torch.fx import Graph, Node

from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.expressions import is_elementwise
from idx.torch.backend._analysis.graph import arguments, aten, operand, value
from idx.torch.backend._analysis.trees import Tree
from idx.torch.backend._analysis.updates import grow_fusable_tree


def find_summed_axes(node: Node) -> frozenset[int]:
    """Returns none unless `node` is a sum of terms that need not be stored."""
    if node.target not in (aten.sum.default, aten.sum.dim_IntList):
        return frozenset()
    terms = operand(node)
    if value(node).dtype != value(terms).dtype or traffic.is_stored(terms):
        return frozenset()
    axes, rank = arguments(node).get("dim"), value(terms).ndim
    return frozenset(axis % rank for axis in axes) if axes and rank else frozenset(range(rank))


def find_sums(graph: Graph) -> dict[Node, Tree]:
    """Returns those that idx can compute, with the trees of their terms."""
    sums = list(filter(find_summed_axes, graph.nodes))
    return {node: tree for node in sums if (tree := grow_fusable_tree(operand(node), node))}


def find_storing(sums: dict[Node, Tree]) -> set[Node]:
    """Returns those of gathered rows for which Inductor may store values of the full shape.

    It stores what two sums share, and parts of a long expression that it sums over the positions.
    """
    computed = {
        node: set(filter(is_elementwise, tree.full_nodes))
        for node, tree in sums.items()
        if _count_gathers(tree) and _is_larger_than_its_arrays(tree)
    }
    uses = Counter(part for parts in computed.values() for part in parts)
    return {
        node
        for node, parts in computed.items()
        if any(uses[part] > 1 for part in parts)
        or (0 in find_summed_axes(node) and _count_gathers(sums[node]) > 1)
    }


def _count_gathers(tree: Tree) -> int:
    return sum(read.addressing is not None for read in tree.reads)


def _is_larger_than_its_arrays(tree: Tree) -> bool:
    size = traffic.count_elements(tree.root)
    return all(traffic.count_elements(read.array) < size for read in tree.reads)
