# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Decides whether a scatter computes its updates itself, as for a graph network's messages."""

from torch.fx import Node
from torch.utils.checkpoint import CheckpointPolicy

from idx._native import TermKind
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.addressing import Addressing, Unsuitable
from idx.torch.backend._analysis.expressions import Expression, is_elementwise
from idx.torch.backend._analysis.graph import value, view_root
from idx.torch.backend._analysis.scatters import Scatter, count_row_elements, has_wide_rows
from idx.torch.backend._analysis.trees import Read, Tree, get_reads
from idx.torch.backend._report import is_backward

_SECTOR_BYTES = 32
# Read at random, a sector costs twice what it does in sequence.
_MOST_NARROW_READS = 2


def grow_fusable_tree(root: Node, user: Node, own: Addressing | None = None) -> Tree | None:
    """Returns the tree of `root` for an operator that takes the place of `user`."""

    def prefers_leaf(node: Node, expression: Expression, is_broadcast: bool) -> bool:
        # Inductor computes a weight once, where idx would for each vector of its row.
        if is_broadcast:
            return bool(get_reads(expression))
        return is_backward(user) and not is_backward(node) and _is_cheaper_to_save(node, expression)

    if value(root).device.type not in ("cpu", "cuda"):
        return None
    tree = Tree(root, prefers_leaf, own)
    try:
        tree.check()
    except Unsuitable:
        return None
    return tree


def forbid_saving(tree: Tree, user: Node) -> None:
    """The partitioner would save a mask of the tree's size, although the tree's arrays are."""
    if not is_backward(user):
        return
    # It also merges a mask of the forward pass with its twin in the tree.
    others = {other for node in tree.nodes for other in node.users if is_elementwise(other)}
    for node in tree.nodes | {
        other for other in others if tree.nodes >= set(other.all_input_nodes)
    }:
        if not is_backward(node):
            node.meta.setdefault("recompute", CheckpointPolicy.MUST_RECOMPUTE)


def find_tree(scatter: Scatter, updates: Node) -> Tree | None:
    """Returns None unless fusing moves or keeps less memory than storing the updates would."""
    is_narrow = not has_wide_rows(scatter.shape, scatter.addressing)
    row_bytes = (
        count_row_elements(scatter.shape, scatter.addressing) * value(updates).element_size()
    )
    # Rows below a sector take less memory than their sort, and idx has better strategies for them.
    if traffic.is_stored(updates) or (is_narrow and row_bytes < _SECTOR_BYTES):
        return None
    tree = grow_fusable_tree(updates, scatter.node, scatter.addressing if is_narrow else None)
    if tree is None:
        return None
    full_reads = [read for read in tree.reads if not (read.addressing or read.is_broadcast)]
    if is_narrow and len(full_reads) > _MOST_NARROW_READS:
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
    sizes = {
        read.array: traffic.count_bytes(read.array)
        for read in get_reads(expression)
        if not (read.addressing and view_root(read.array).op == "placeholder")
    }
    own = traffic.count_bytes(node)
    return sum(size for size in sizes.values() if size >= own) > own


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
    # At its own rows, a scatter loads each only once.
    return sum(
        read.bytes
        for read in repeated
        if not (read.addressing and scatter.addressing.has_index_of(read.addressing))
    )
