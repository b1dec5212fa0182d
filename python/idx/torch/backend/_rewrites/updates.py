# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decides whether a scatter computes its updates itself, as for a graph network's messages."""

from torch.fx import Node

from idx._native import TermKind
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.addressing import Unsuitable
from idx.torch.backend._analysis.expressions import Expression
from idx.torch.backend._analysis.graph import view_root
from idx.torch.backend._analysis.scatters import Scatter, has_wide_rows
from idx.torch.backend._analysis.trees import Read, Tree, get_reads
from idx.torch.backend._report import is_backward


def find_tree(scatter: Scatter, updates: Node) -> Tree | None:
    """Returns None unless fusing moves or keeps less memory than storing the updates would."""
    # Narrow updates take less memory than their sort, and idx has better strategies for them.
    if not has_wide_rows(scatter.shape, scatter.addressing) or traffic.is_stored(updates):
        return None
    in_backward = is_backward(scatter.node)

    def prefers_leaf(node: Node, expression: Expression, is_broadcast: bool) -> bool:
        # Inductor computes a weight once, where the scatter would for each vector of its row.
        if is_broadcast:
            return bool(get_reads(expression))
        return in_backward and not is_backward(node) and _is_cheaper_to_save(node, expression)

    tree = Tree(updates, prefers_leaf)
    try:
        tree.check()
    except Unsuitable:
        return None
    if isinstance(tree.expression, Read) and tree.expression.kind == TermKind.READ:
        return None
    written = _count_written_bytes(tree, scatter)
    has_gather = any(read.kind == TermKind.GATHER for read in tree.reads)
    # With only gathers, the updates would be the one array with a row for each index.
    if has_gather and all(r.addressing or r.is_broadcast for r in tree.reads):
        return tree if written <= traffic.count_bytes(updates) else None
    saved, added = (
        2 * traffic.count_bytes(updates),
        2 * written + _count_repeated_bytes(tree, scatter),
    )
    # On a tie, the partitioner at least has no gathered rows to save.
    return tree if added < saved or (added == saved and has_gather) else None


def _is_cheaper_to_save(node: Node, expression: Expression) -> bool:
    """Whether computing `node` again in the backward pass would keep more memory alive."""
    return any(
        traffic.count_bytes(read.array) >= traffic.count_bytes(node)
        for read in get_reads(expression)
        if not (read.addressing and view_root(read.array).op == "placeholder")
    )


def _count_written_bytes(tree: Tree, scatter: Scatter) -> int:
    """Counts the leaves that are stored only for idx."""
    written = {
        view_root(read.array)
        for read in tree.reads
        if not (traffic.is_stored(read.array) or (read.is_broadcast and not read.addressing))
    }
    # A scatter in place would have to copy a temporary that it also reads.
    if scatter.dest and scatter.reuses_a_temporary:
        written |= {view_root(read.array) for read in tree.reads} & {view_root(scatter.dest)}
    return sum(map(traffic.count_bytes, written))


def _count_repeated_bytes(tree: Tree, scatter: Scatter) -> int:
    """Counts the loads that other code repeats."""
    own = {*tree.nodes, scatter.node, scatter.summand}
    repeated: set[Read] = set()
    for part in tree.expression.walk():
        if part.node in tree.nodes and any(
            reader not in own and is_backward(reader) == is_backward(scatter.node)
            for reader in traffic.readers(part.node)
        ):
            repeated.update(read for read in get_reads(part) if not read.is_broadcast)
    return sum(read.bytes for read in repeated)
