# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Chooses the operator of idx that takes the place of one scatter, and calls it."""

import functools
from dataclasses import replace
from typing import Any

import torch
from torch.fx import Node

from idx.torch._ops import backend_ops, indexed_ops, reduction_ops
from idx.torch._ops.library import Operator
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.expressions import is_elementwise
from idx.torch.backend._analysis.graph import CONVERT, Builder, aten, operand, value
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.trees import Leaf, Read, Tree
from idx.torch.backend._analysis.updates import find_tree, forbid_saving
from idx.torch.backend._report import Decision, decide, get_name
from idx.torch.backend._rewrites import addends

# The operator, and the node that has the scatter's result.
Call = tuple[Operator, Node]

_GAINS = {
    "last": "the last of its duplicate writers wins",
    "max": "it needs no compare-and-swap loop",
    "min": "it needs no compare-and-swap loop",
    "mean": "its mean becomes reproducible",
    "prod": "its product becomes reproducible",
    "sum": "its sum becomes reproducible",
}


def replace_scatter(scatter: Scatter) -> Decision:
    node, build = scatter.node, Builder(scatter.node)
    marks = scatter.dest if _adds_to_marks(scatter) else None
    if marks:
        scatter = replace(scatter, dest=None)
    reason = _GAINS[scatter.reduce]
    is_in_place = (scatter.updates_an_input or scatter.reuses_a_temporary) and not scatter.counts
    if scatter.counts:
        op, result = _emit_count(build, scatter)
        reason += ", and counts once for each row"
    elif tree := _find_tree(scatter):
        forbid_saving(tree, node)
        op, result = _emit_fused(build, scatter, tree, is_in_place)
        reason += ", and its updates are not stored"
    elif scatter.padding_row != -1:
        op, result = _emit_embedding_grad(build, scatter)
    elif is_in_place:
        in_place = _get_operators(scatter).in_place
        op, result = _emit_in_place(build, in_place, scatter, scatter.updates)
    else:
        op, result = _emit_plain(
            build, scatter, _permute_dest(build, scatter), scatter.updates, scatter.extents
        )
    if scatter.summand is not None:
        reason += "; it sums straight into the tensor that it is added to"
    if scatter.order is not None:
        reason += "; it shares its sort"
    decision = decide(scatter.summand or node, get_name(op), reason)

    if not is_in_place:
        result = build.unpermute(result, scatter.addressing.permutation)
    if marks:
        result = build.call(aten.add.Tensor, marks, result)
    node.replace_all_uses_with(build.lay_out_like(result, value(node)))
    node.graph.erase_node(node)
    return decision


def _adds_to_marks(scatter: Scatter) -> bool:
    """Whether it starts from a mask that need not be stored, as the count of a maximum's ties does.

    Inductor then adds the mask in the code that reads the sums.
    """
    dest = scatter.dest
    if dest is None or dest.target != CONVERT or not scatter.is_plain_sum or scatter.summand:
        return False
    is_mask = value(operand(dest)).dtype == torch.bool and not traffic.is_stored(dest)
    return is_mask and all(map(is_elementwise, traffic.readers(scatter.node)))


def _find_tree(scatter: Scatter) -> Tree | None:
    tree = find_tree(scatter, scatter.updates)
    if tree is None or scatter.padding_row == -1:
        return tree
    return find_tree(scatter, addends.without_padding(scatter))


def _read_at_own_rows(scatter: Scatter, read: Read) -> Leaf | None:
    addressing = read.addressing
    if not addressing or read.is_broadcast or not scatter.addressing.has_index_of(addressing):
        return None
    is_checked = scatter.checks(read.array, addressing)
    return Leaf.gather(read.array, replace(addressing, index=()), drops=is_checked)


def _get_operators(scatter: Scatter) -> backend_ops.Scatters:
    return backend_ops.SUMS if scatter.is_plain_sum else backend_ops.REDUCTIONS


def _permute_dest(build: Builder, scatter: Scatter) -> Node | None:
    return scatter.dest and build.permute(scatter.dest, scatter.addressing.permutation)


def _list_reduction(scatter: Scatter) -> list[Any]:
    return [] if scatter.is_plain_sum else [scatter.reduce, scatter.include_self]


def _list_options(scatter: Scatter) -> list[Any]:
    addressing = scatter.addressing
    return [
        list(addressing.index),
        scatter.order,
        addressing.axis,
        addressing.batch_dims,
        addressing.wrap,
        *_list_reduction(scatter),
    ]


def _emit_in_place(
    build: Builder, forms: backend_ops.InPlace, scatter: Scatter, *updates: Any
) -> Call:
    """Saves copying a large table twice, unless its old values are read."""
    axes = list(scatter.addressing.permutation) if scatter.addressing.permutes else []
    return forms.mutating, build.call(
        forms.on_copy, scatter.dest, axes, *updates, *_list_options(scatter)
    )


def _emit_fused(build: Builder, scatter: Scatter, tree: Tree, is_in_place: bool) -> Call:
    expression = tree.emit(build, functools.partial(_read_at_own_rows, scatter))
    operators = _get_operators(scatter)
    if is_in_place:
        return _emit_in_place(build, operators.fused_in_place, scatter, *expression)
    return operators.fused, build.call(
        operators.fused,
        *expression,
        scatter.extents,
        _permute_dest(build, scatter),
        *_list_options(scatter),
    )


def _emit_embedding_grad(build: Builder, scatter: Scatter) -> Call:
    return indexed_ops.embedding_grad, build.call(
        indexed_ops.embedding_grad,
        scatter.updates,
        scatter.addressing.index[0],
        scatter.order,
        scatter.padding_row,
        scatter.extents[0],
    )


def _emit_plain(
    build: Builder, scatter: Scatter, dest: Node | None, updates: Node, extents: list[int | Node]
) -> Call:
    addressing = scatter.addressing
    op = indexed_ops.scatter_add if scatter.is_plain_sum else reduction_ops.scatter_reduce
    is_sorted = is_unique = is_relaxed = False
    return op, build.call(
        op,
        dest,
        updates,
        extents,
        list(addressing.index),
        scatter.order,
        addressing.axis,
        addressing.batch_dims,
        "error",
        addressing.wrap,
        is_sorted,
        is_unique,
        is_relaxed,
        *_list_reduction(scatter),
    )


def _emit_count(build: Builder, scatter: Scatter) -> Call:
    """Leaves it to Inductor to spread the counts over the columns, in the code that reads them."""
    addressing, result = scatter.addressing, value(scatter.node)
    batch = scatter.extents[: addressing.batch_dims]
    outer = [1] * (addressing.axis - addressing.batch_dims)
    rows = scatter.extents[addressing.axis :][: len(addressing.index)]
    inner = [1] * (result.ndim - addressing.axis - len(rows))
    positions = build.find_extents(addressing.positions[addressing.batch_dims :])
    ones = build.call(
        aten.full.default,
        [*batch, *outer, *positions, *inner],
        1,
        dtype=torch.int64,
        device=result.device,
    )
    op, counts = _emit_plain(build, scatter, None, ones, [*batch, *outer, *rows, *inner])
    sums = build.call(CONVERT, counts, torch.promote_types(result.dtype, torch.float32))
    if dest := _permute_dest(build, scatter):
        sums = build.call(aten.add.Tensor, dest, sums)
    spread = build.call(
        aten.expand.default, build.call(CONVERT, sums, result.dtype), scatter.extents
    )
    return op, spread
