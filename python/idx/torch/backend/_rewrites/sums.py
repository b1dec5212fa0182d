# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Replaces the scatters of a graph with idx's operators.

The graph holds both the forward and the backward pass. The partitioner, which runs later, thus
chooses what to save knowing that the messages are gone, and a sort can serve both passes.
"""

import operator
from collections import defaultdict
from dataclasses import replace
from typing import Any

import torch
from torch.fx import Graph, Node

from idx.torch._ops import backend_ops, indexed_ops
from idx.torch._ops.library import Operator
from idx.torch.backend._analysis.addressing import Unsuitable
from idx.torch.backend._analysis.graph import Builder, aten, is_view, number_values, value
from idx.torch.backend._analysis.scatters import Scatter, recognize
from idx.torch.backend._analysis.trees import Tree
from idx.torch.backend._report import Decision, decide
from idx.torch.backend._rewrites import addends
from idx.torch.backend._rewrites.updates import find_tree

# Up to this many indices, idx can sum in one kernel and without a sort (docs/scatter.md).
_FEW_INDICES = 56 << 10


def rewrite(graph: Graph) -> list[Decision]:
    """Returns what was decided for each scatter, in the order of the graph."""
    nodes = list(graph.nodes)
    decisions: dict[Node, Decision] = {}
    scatters = []
    for node in nodes:
        try:
            scatter = recognize(node)
        except Unsuitable as reason:
            decisions[node] = decide(node, None, str(reason))
        else:
            scatters += [scatter] if scatter else []

    scatters = addends.absorb(graph, scatters)
    scatters = _share_sorts(graph, scatters)
    # Backwards, so that the nodes that a scatter names have not been replaced yet.
    for scatter in reversed(scatters):
        decisions[scatter.summand or scatter.node] = _replace(scatter)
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


def _replace(scatter: Scatter) -> Decision:
    node, build = scatter.node, Builder(scatter.node)
    reason = "its sum becomes reproducible"
    is_in_place = _updates_an_input(scatter) or _adds_to_a_temporary(scatter)
    if tree := _find_tree(scatter):
        name = "fused_scatter_add" + "_" * is_in_place
        result = _emit_fused(build, scatter, tree, is_in_place)
        reason += ", and its updates are not stored"
    elif scatter.padding_row != -1:
        name, result = "embedding_grad", _emit_embedding_grad(build, scatter)
    elif is_in_place:
        operands = {"updates": scatter.updates, **_name_addressing(scatter)}
        name = "scatter_add_"
        result = _emit_in_place(build, backend_ops.scatter_add_in_place, scatter, operands)
    else:
        name, result = "scatter_add", _emit_scatter_add(build, scatter)
    if scatter.summand is not None:
        reason += "; it sums straight into the tensor that it is added to"
    if scatter.order is not None:
        reason += "; it shares its sort"
    decision = decide(scatter.summand or node, f"idx::{name}", reason)

    result = build.unpermute(result, scatter.addressing.permutation)
    node.replace_all_uses_with(build.lay_out_like(result, value(node)))
    node.graph.erase_node(node)
    return decision


def _find_tree(scatter: Scatter) -> Tree | None:
    tree = find_tree(scatter, scatter.updates)
    if tree is None or scatter.padding_row == -1:
        return tree
    return find_tree(scatter, addends.without_padding(scatter))


def _updates_an_input(scatter: Scatter) -> bool:
    dest = scatter.dest
    return (
        dest is not None
        and dest.op == "placeholder"
        and any(
            user.target == aten.copy_.default and user.args[0] is dest
            for user in scatter.node.users
        )
    )


def _adds_to_a_temporary(scatter: Scatter) -> bool:
    dest = scatter.dest
    if scatter.summand is None or dest is None:
        return False
    return dest.op == "call_function" and not is_view(dest)


def _name_addressing(scatter: Scatter) -> dict[str, Any]:
    addressing = scatter.addressing
    return {
        "index": list(addressing.index),
        "order": scatter.order,
        "axis": addressing.axis,
        "batch_dims": addressing.batch_dims,
        "wrap": addressing.wrap,
    }


def _emit_in_place(
    build: Builder, op: Operator, scatter: Scatter, operands: dict[str, Any]
) -> Node:
    """Saves copying a large table twice. Inductor restores the copy if the old values are read."""
    functional = torch.ops.higher_order.auto_functionalized
    return build.call(
        operator.getitem, build.call(functional, op, dest=scatter.dest, **operands), 1
    )


def _emit_fused(build: Builder, scatter: Scatter, tree: Tree, is_in_place: bool) -> Node:
    expression = dict(zip(("inputs", "codes", "reals", "bounds"), tree.emit(build), strict=True))
    addressing = _name_addressing(scatter)
    if is_in_place:
        operands = expression | addressing
        return _emit_in_place(build, backend_ops.fused_scatter_add_in_place, scatter, operands)
    return build.call(
        backend_ops.fused_scatter_add,
        *expression.values(),
        scatter.extents,
        scatter.dest,
        *addressing.values(),
    )


def _emit_embedding_grad(build: Builder, scatter: Scatter) -> Node:
    return build.call(
        indexed_ops.embedding_grad,
        scatter.updates,
        scatter.addressing.index[0],
        scatter.order,
        scatter.padding_row,
        scatter.extents[0],
    )


def _emit_scatter_add(build: Builder, scatter: Scatter) -> Node:
    addressing = scatter.addressing
    is_sorted = is_unique = is_relaxed = False
    return build.call(
        indexed_ops.scatter_add,
        scatter.dest,
        scatter.updates,
        scatter.extents,
        list(addressing.index),
        scatter.order,
        addressing.axis,
        addressing.batch_dims,
        "error",
        addressing.wrap,
        is_sorted,
        is_unique,
        is_relaxed,
    )
