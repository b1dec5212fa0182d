# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Replaces the scatters of a graph with idx's operators.

The graph holds both the forward and the backward pass. The partitioner, which runs later, thus
chooses what to save knowing that the messages are gone, and a sort can serve both passes.
"""

from collections import defaultdict
from dataclasses import replace

from torch.fx import Graph, Node

from idx.torch._ops import indexed_ops
from idx.torch.backend._analysis.addressing import Unsuitable
from idx.torch.backend._analysis.graph import Builder, number_values
from idx.torch.backend._analysis.scatters import Scatter, recognize
from idx.torch.backend._report import Decision, decide, report_decomposed
from idx.torch.backend._rewrites import addends, extremes, masks
from idx.torch.backend._rewrites.calls import replace_scatter

# Up to this many indices, idx can sum in one kernel and without a sort (docs/scatter.md).
_FEW_INDICES = 56 << 10


def rewrite(graph: Graph) -> list[Decision]:
    """Returns what was decided for each scatter, in the order of the graph."""
    nodes = list(graph.nodes)
    decisions: dict[Node, Decision] = {}
    scatters = []
    # First, since a scatter names the nodes that it reads.
    for node in filter(masks.is_masked_put, nodes):
        decisions[node] = masks.replace_put(node)
    for node in [node for node in nodes if node not in decisions]:
        try:
            scatter = recognize(node)
        except Unsuitable as reason:
            decisions[node] = decide(node, None, str(reason))
        else:
            scatters += [scatter] if scatter else []
        if decision := report_decomposed(node):
            decisions[node] = decision

    for scatter in scatters:
        extremes.pin_terms(scatter)
    scatters = addends.absorb(graph, scatters)
    scatters = _share_sorts(graph, scatters)
    # Backwards, so that the nodes that a scatter names have not been replaced yet.
    for scatter in reversed(scatters):
        decisions[scatter.summand or scatter.node] = replace_scatter(scatter)
    if decisions:
        graph.eliminate_dead_code()
    return [decisions[node] for node in nodes if node in decisions]


def _share_sorts(graph: Graph, scatters: list[Scatter]) -> list[Scatter]:
    """Adds a sort for each index that several scatters use, and gives it to them."""
    first_equal = number_values(graph) if len(scatters) > 1 else {}
    groups: dict[object, list[Scatter]] = defaultdict(list)
    for scatter in scatters:
        addressing = scatter.addressing
        index = tuple(first_equal.get(part) for part in addressing.index)
        rows = tuple(str(scatter.shape[axis]) for axis in _sorted_axes(scatter))
        groups[index, rows, addressing.batch_dims].append(scatter)

    sharing = {}
    for group in groups.values():
        first = group[0]
        # A lone scatter sorts for itself if it needs to, and narrow ones seldom do.
        if len(group) > 1 and first.count > _FEW_INDICES and any(s.is_wide for s in group):
            # If one of them refuses a negative index, the call fails whatever the others do.
            wrap = all(scatter.addressing.wrap for scatter in group)
            order = Builder(first.node).call(
                indexed_ops.sort_indices,
                list(first.addressing.index),
                [first.extents[axis] for axis in _sorted_axes(first)],
                first.addressing.batch_dims,
                first.addressing.batch_dims,
                "error",
                wrap,
            )
            for scatter in group:
                addressing = replace(scatter.addressing, wrap=wrap)
                sharing[scatter.node] = replace(scatter, addressing=addressing, order=order)
    return [sharing.get(scatter.node, scatter) for scatter in scatters]


def _sorted_axes(scatter: Scatter) -> list[int]:
    """The axes of the destination on which a sort depends: the batch and the addressed ones."""
    addressing = scatter.addressing
    addressed = range(addressing.axis, addressing.axis + len(addressing.index))
    return [*range(addressing.batch_dims), *addressed]
