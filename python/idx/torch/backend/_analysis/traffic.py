# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Predicts which values of a graph Inductor stores, and which it only passes within a kernel."""

import math
import operator
from collections.abc import Iterator

import torch
from torch.fx import Node
from torch.utils.checkpoint import CheckpointPolicy

from idx.torch._ops.library import Operator
from idx.torch.backend._analysis.graph import aten, estimate, is_view, operand, value, view_root

_PINNED = "idx_pinned"

# Tables of up to this size stay in the L2 cache of a large GPU while they are gathered from.
CACHED_BYTES = 32 << 20

_LIBRARY_CALLS = (
    "aten::_scaled_dot_product_",
    "aten::_scaled_mm",
    "aten::addmm",
    "aten::baddbmm",
    "aten::bmm",
    "aten::convolution",
    "aten::mm",
)
_LOWERED_NAMESPACES = ("aten", "inductor", "prims")
_MUTATING_CALLS = (
    torch.ops.higher_order.auto_functionalized,
    torch.ops.higher_order.auto_functionalized_v2,
)

# Their results are stored whether idx or Inductor scatters, but Inductor would fuse their updates.
_SCATTERS = (
    aten._unsafe_index_put.default,
    aten.embedding_dense_backward.default,
    aten.index_add.default,
    aten.index_copy.default,
    aten.index_put.default,
    aten.scatter.reduce,
    aten.scatter.src,
    aten.scatter_add.default,
    aten.scatter_reduce.two,
)


def count_elements(node: Node) -> int:
    return math.prod(map(estimate, value(node).shape))


def count_bytes(node: Node) -> int:
    return count_elements(node) * value(node).element_size()


def needs_memory(reader: Node) -> bool:
    """Whether `reader` is no code of Inductor's, so that its operands must be stored."""
    target = reader.target
    if isinstance(target, Operator):
        name = target._schema.name
        return target.namespace not in _LOWERED_NAMESPACES or name.startswith(_LIBRARY_CALLS)
    return reader.op == "output" or target in _MUTATING_CALLS


def readers(node: Node, *, of_parts: bool = True) -> Iterator[Node]:
    """Yields the users of the elements, through views. A view of a part may count as a user."""
    for user in node.users:
        if is_view(user) and (of_parts or count_elements(user) == count_elements(node)):
            yield from readers(user, of_parts=of_parts)
        elif user.target != aten.sym_size.int:
            yield user


def starts_in_memory(node: Node) -> bool:
    """Whether no kernel of Inductor's computes `node`, and could go on to use it."""
    root = view_root(node)
    if root.target is operator.getitem:
        root = operand(root)
    return root.op in ("placeholder", "get_attr") or root.target in _SCATTERS or needs_memory(root)


def expect_stored(node: Node) -> None:
    """Keeps the trees of later nodes from computing `node`, which an operator is going to store."""
    view_root(node).meta[_PINNED] = True


def pin(node: Node) -> None:
    """Has `node` stored and saved, so that neither idx nor a backward pass computes it again."""
    expect_stored(node)
    view_root(node).meta["recompute"] = CheckpointPolicy.MUST_SAVE


def is_pinned(node: Node) -> bool:
    return _PINNED in view_root(node).meta


def is_stored(node: Node) -> bool:
    if is_pinned(node) or starts_in_memory(node):
        return True
    return any(map(needs_memory, readers(view_root(node), of_parts=False)))


def is_overwritten(node: Node) -> bool:
    """Whether it is an input that the graph writes, so that a later read may differ."""
    root = view_root(node)
    return any(user.target == aten.copy_.default and user.args[0] is root for user in root.users)
