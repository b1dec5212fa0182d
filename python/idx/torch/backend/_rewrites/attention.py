# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has the backward pass of graph attention compute its scores and weights again.

The forward pass then saves only the softmax's maxima and sums, which have a row for each node.
"""

import torch
from torch import Tensor
from torch.fx import Graph, Node
from torch.utils.checkpoint import CheckpointPolicy

from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.graph import (
    CONVERT,
    IN_ATTENTION,
    aten,
    estimate,
    find_reachable,
    get_fill,
    is_pointwise,
    is_view,
    operand,
    value,
)
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.trees import GATHERS
from idx.torch.backend._report import is_backward


def mark(graph: Graph, scatters: list[Scatter]) -> None:
    """Marks the code around each softmax. The operators that replace it inherit the mark."""
    for scatter in scatters:
        if powers := _find_summed_powers(scatter):
            edges = estimate(scatter.addressing.positions[-1])
            region = _find_connected(powers, _find_derived(graph, edges))
            # What is returned costs nothing to save.
            if region.isdisjoint(graph.output_node().all_input_nodes):
                for node in region:
                    node.meta[IN_ATTENTION] = True


def forbid_saving(graph: Graph) -> None:
    """Leaves out the integers: the sort, its inverse and the indices in its order serve both."""
    for node in graph.nodes:
        if node.meta.pop(IN_ATTENTION, False) and _is_data(node):
            node.meta.setdefault("recompute", CheckpointPolicy.MUST_RECOMPUTE)


def _is_data(node: Node) -> bool:
    fake = node.meta.get("val")
    return isinstance(fake, Tensor) and (fake.is_floating_point() or fake.dtype == torch.bool)


def _find_summed_powers(scatter: Scatter) -> Node | None:
    terms = scatter.updates
    while is_view(terms) or terms.target == CONVERT:
        terms = operand(terms)
    is_sum = scatter.reduce == "sum" and not is_backward(scatter.node)
    return terms if is_sum and terms.target == aten.exp.default else None


def _find_derived(graph: Graph, edges: int) -> set[Node]:
    """Returns what is cheap to compute from indices and from tensors without an axis of edges."""

    def is_at_hand(node: Node) -> bool:
        if node in derived or not isinstance(node.meta.get("val"), Tensor):
            return True
        return edges not in map(estimate, value(node).shape) or get_fill(node) is not None

    derived: set[Node] = set()
    for node in filter(_is_data, graph.nodes):
        if is_backward(node) or traffic.is_pinned(node):
            continue
        if node.target in GATHERS:
            is_derived = traffic.count_elements(operand(node)) < traffic.count_elements(node)
        else:
            inputs = node.all_input_nodes
            is_cheap = _is_cheap(node) and all(map(is_at_hand, inputs))
            is_derived = is_cheap and not derived.isdisjoint(inputs)
        if is_derived:
            derived.add(node)
    return derived


def _is_cheap(node: Node) -> bool:
    return is_pointwise(node) or is_view(node) or node.target == aten.sum.dim_IntList


def _find_connected(start: Node, nodes: set[Node]) -> set[Node]:
    return find_reachable({start} & nodes, lambda n: nodes & {*n.all_input_nodes, *n.users})
