# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Replaces a walk with an operator of idx, whose reads follow the walk's order if it has one."""

import functools
from dataclasses import replace

from torch.fx import Node

from idx._native import TermKind
from idx.torch._ops import backend_ops
from idx.torch.backend._analysis.addressing import Addressing
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    aten,
    is_one,
    prims,
    value,
)
from idx.torch.backend._analysis.trees import Leaf, Read, get_view
from idx.torch.backend._analysis.updates import forbid_saving
from idx.torch.backend._analysis.walks import Walk
from idx.torch.backend._report import (
    Decision,
    decide,
    get_name,
    is_backward,
    mark_own,
)


def permute(build: Builder, array: Node, positions: Node) -> Node:
    return mark_own(build.call(aten._unsafe_index.Tensor, array, [positions]))


def _invert(build: Builder, positions: Node) -> Node:
    """Gathering by the result takes a third of the time of scattering by `positions`."""
    (count,) = build.find_extents(value(positions).shape)
    like = {"dtype": value(positions).dtype, "device": value(positions).device}
    ranks = build.call(prims.iota.default, count, start=0, step=1, requires_grad=False, **like)
    zeros = build.call(aten.full.default, [count], 0, **like)
    return build.call(aten._unsafe_index_put.default, zeros, [positions], ranks)


def _gather_in_order(
    build: Builder, walk: Walk, positions: Node, table: Node, addressing: Addressing
) -> Leaf:
    # The order has lost the value of a bad index, so a scatter must report that in time.
    in_time = [s for s in walk.scatters if is_backward(walk.node) or not is_backward(s.node)]
    if any(scatter.checks(table, addressing) for scatter in in_time):
        rows = build.call(aten.select.int, walk.order, 0, 0)
        return Leaf.gather(table, Addressing([rows], axis=0, wrap=False), drops=True)
    index = permute(build, addressing.index[0], positions)
    return Leaf.gather(table, replace(addressing, index=[index]))


def _read_in_order(build: Builder, walk: Walk, positions: Node, read: Read) -> Leaf | None:
    if read.addressing:
        return _gather_in_order(build, walk, positions, read.array, read.addressing)
    array, full = get_view(build, read), value(walk.tree.root).shape
    if value(array).ndim < len(full) or is_one(value(array).shape[0]):
        return None
    if not always_equal(value(array).shape, full):
        return Leaf(TermKind.READ, [permute(build, array, positions)])
    return Leaf.gather(array, Addressing([positions], axis=0, wrap=False), drops=True)


def replace_walk(walk: Walk) -> Decision:
    node, tree, build = walk.node, walk.tree, Builder(walk.node)
    forbid_saving(tree, node)
    shape = build.find_extents(value(tree.root).shape)
    if walk.order is None:
        positions, expression = None, tree.emit(build)
    else:
        positions = build.call(aten.select.int, walk.order, 0, 1)
        expression = tree.emit(build, functools.partial(_read_in_order, build, walk, positions))

    if walk.summed_axes:
        op = backend_ops.fused_sum
        kept = [1 if axis in walk.summed_axes else extent for axis, extent in enumerate(shape)]
        sums = build.call(op, *expression, kept, shape)
        if positions is not None and 0 not in walk.summed_axes:
            sums = permute(build, sums, _invert(build, positions))
        result = build.call(aten.view.default, sums, build.find_extents(value(node).shape))
    else:
        op = backend_ops.fused_put
        result = build.call(op, *expression, shape, positions)
    reason = "it fetches its gathered rows from memory less often"
    if walk.saves_memory:
        reason = "its terms are not stored"
    if walk.order or walk.is_in_order:
        reason += "; it shares a sort" if walk.order else "; its edges are sorted"
    decision = decide(node, get_name(op), reason)
    node.replace_all_uses_with(build.lay_out_like(result, value(node)))
    node.graph.erase_node(node)
    return decision
