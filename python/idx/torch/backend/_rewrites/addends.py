# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Turns `addend + scatter(zeros)` into `scatter(addend)`, as for a tied embedding's gradient.

Apart, the two write the zeros, read both tensors and write their sum. Together they read and write
only the rows that have updates, after a copy if the addend is still needed.
"""

import math
from dataclasses import replace

from torch import Tensor
from torch.fx import Graph, Node

from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    arguments,
    aten,
    estimate,
    is_contiguous,
    is_temporary,
    skip_idle_views,
    value,
)
from idx.torch.backend._analysis.scatters import Scatter

# With fewer, little is saved, and Inductor may save more by fusing the add with its neighbours.
_LEAST_ROWS_PER_INDEX = 4


def absorb(graph: Graph, scatters: list[Scatter]) -> list[Scatter]:
    """Returns the scatters in the order of the graph, some of them in the place of their add."""
    by_node: dict[Node, Scatter] = {}
    for scatter in scatters:
        found = _find_add(scatter)
        # Of two scatters that are added to each other, one is the addend.
        if found is None or found[0] in by_node or not _pays(scatter, *found):
            by_node[scatter.node] = scatter
            continue
        add, addend = found
        traffic.expect_stored(add)
        by_node[add] = replace(
            scatter,
            node=add,
            dest=addend,
            include_self=True,
            updates_an_input=_is_written_to(add, addend),
            updates=without_padding(scatter),
            padding_row=-1,
            summand=scatter.node,
        )
    return [by_node[node] for node in graph.nodes if node in by_node]


def _is_written_to(add: Node, addend: Node) -> bool:
    return any(user.target == aten.copy_.default and user.args[0] is addend for user in add.users)


def _pays(scatter: Scatter, add: Node, addend: Node) -> bool:
    elements = math.prod(map(estimate, scatter.shape))
    if elements >= _LEAST_ROWS_PER_INDEX * traffic.count_elements(scatter.updates):
        return True
    # The add would be a kernel of its own, and the addend needs no copy.
    return (
        is_temporary(addend)
        and traffic.starts_in_memory(addend)
        and set(traffic.readers(addend)) == {add}
        and all(map(traffic.needs_memory, traffic.readers(add)))
    )


def _find_add(scatter: Scatter) -> tuple[Node, Node] | None:
    """Returns the scatter's only user and its other operand, if that is a plain add."""
    if scatter.dest is not None or not scatter.is_plain_sum or scatter.addressing.permutes:
        return None
    if [user.target for user in scatter.node.users] != [aten.add.Tensor]:
        return None
    (add,) = scatter.node.users
    given = arguments(add)
    addend = given["other"] if given["self"] is scatter.node else given["self"]
    if given["alpha"] != 1 or not isinstance(addend, Node) or addend is scatter.node:
        return None
    sums = value(scatter.node)
    # Other layouts would cost a transposition, or be overwritten through a broadcast.
    if not all(_is_dense_like(node.meta.get("val"), sums) for node in (addend, add)):
        return None
    return add, skip_idle_views(addend)


def _is_dense_like(tensor: object, model: Tensor) -> bool:
    return (
        isinstance(tensor, Tensor)
        and (tensor.dtype, tensor.device) == (model.dtype, model.device)
        and always_equal(tensor.shape, model.shape)
        and is_contiguous(tensor)
    )


def without_padding(scatter: Scatter) -> Node:
    """Returns updates that leave the padding row as it is, so that it need not be cleared."""
    if scatter.padding_row == -1:
        return scatter.updates
    build = Builder(scatter.node)
    is_padding = build.call(aten.eq.Scalar, scatter.addressing.index[0], scatter.padding_row)
    updates = value(scatter.updates)
    zero = build.call(aten.full.default, [], 0, dtype=updates.dtype, device=updates.device)
    by_row = build.call(aten.unsqueeze.default, is_padding, -1)
    return build.call(aten.where.self, by_row, zero, scatter.updates)
