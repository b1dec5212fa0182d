# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Replaces the scatters of a graph with idx's operators.

The graph holds both the forward and the backward pass. The partitioner, which runs later, thus
chooses what to save knowing that the messages are gone, and a sort can serve both passes.
"""

from torch.fx import Graph, Node

from idx.torch.backend._analysis.addressing import Unsuitable
from idx.torch.backend._analysis.scatters import Scatter, recognize
from idx.torch.backend._analysis.walks import find_walks
from idx.torch.backend._report import Decision, decide, report_decomposed
from idx.torch.backend._rewrites import addends, attention, extremes, masks
from idx.torch.backend._rewrites.calls import replace_scatter
from idx.torch.backend._rewrites.edge_order import sort_edges
from idx.torch.backend._rewrites.means import restate_means
from idx.torch.backend._rewrites.sorts import share_sorts
from idx.torch.backend._rewrites.walks import replace_walk

Decisions = dict[Node, Decision]


def rewrite(graph: Graph) -> list[Decision]:
    """Returns what was decided for each scatter and walk, in the order of the graph."""
    restate_means(graph)
    sort_edges(graph)
    nodes = list(graph.nodes)
    scatters, decisions = _find_scatters(graph)
    extremes.leave_picked_terms(graph, scatters)
    decisions |= _replace(graph, scatters, _find_unshared_terms(graph, scatters))
    return [decisions[node] for node in nodes if node in decisions]


def _find_scatters(graph: Graph) -> tuple[list[Scatter], Decisions]:
    """Also returns the decisions on the ops that it leaves or replaces at once."""
    nodes = list(graph.nodes)
    # First, since a scatter names the nodes that it reads.
    decisions = {node: masks.replace_put(node) for node in filter(masks.is_masked_put, nodes)}
    scatters = []
    for node in [node for node in nodes if node not in decisions]:
        try:
            scatter = recognize(node)
        except Unsuitable as reason:
            decisions[node] = decide(node, None, str(reason))
        else:
            scatters += [scatter] if scatter else []
        if decision := report_decomposed(node):
            decisions[node] = decision
    return scatters, decisions


def _replace(graph: Graph, scatters: list[Scatter], unshared: set[Node]) -> Decisions:
    for scatter in scatters:
        extremes.pin_terms(scatter, unshared)
        extremes.forbid_saving_winners(scatter)
    attention.mark(graph, scatters)
    scatters = addends.absorb(graph, scatters)
    decisions = {}
    # Backwards, so that the nodes that one names have not been replaced yet.
    for user in reversed(share_sorts(graph, scatters, find_walks(graph, scatters, unshared))):
        if isinstance(user, Scatter):
            decisions[user.summand or user.node] = replace_scatter(user)
        elif user.pays:
            decisions[user.node] = replace_walk(user)
    graph.eliminate_dead_code()
    attention.forbid_saving(graph)
    return decisions


def _find_unshared_terms(graph: Graph, scatters: list[Scatter]) -> set[Node]:
    """Returns the inexact terms of those extremes for which Inductor would compute none."""
    groups = list(filter(None, map(extremes.find_inexact_terms, scatters)))
    while (terms := set[Node]().union(*groups)) and (left := _find_left(graph, terms)):
        groups = list(filter(left.isdisjoint, groups))
    return terms


def _find_left(graph: Graph, terms: set[Node]) -> set[Node]:
    """Tries on a copy which of the `terms` would still have a user that idx does not take."""
    trial, copies = Graph(), dict[Node, Node]()
    trial.output(trial.graph_copy(graph, copies))
    _replace(trial, _find_scatters(trial)[0], {copies[node] for node in terms})
    left = set(trial.nodes)
    return {node for node in terms if copies[node] in left}
