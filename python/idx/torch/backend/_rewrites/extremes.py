# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps the terms of a maximum or minimum equal to its result, wherever the two are compared.

PyTorch's gradient finds the winners by such a comparison. If idx computed the terms for the one
and Inductor for the other, a difference in the last bit would lose the gradient.
"""

import re

import torch
from torch.fx import Graph, Node
from torch.utils.checkpoint import CheckpointPolicy

from idx._native import TermKind
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.devices import get_traits
from idx.torch.backend._analysis.expressions import (
    COMPARISONS,
    Expression,
    as_constant,
    compares_tensors,
    get_number,
    leave_to_inductor,
    translate,
)
from idx.torch.backend._analysis.graph import (
    aten,
    find_reachable,
    get_fill,
    is_alias,
    is_pointwise,
    value,
    view_root,
)
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.trees import GATHERS, Read
from idx.torch.backend._analysis.updates import find_tree
from idx.torch.backend._report import get_name, is_backward

_EXTREMES = ("max", "min")
_SELECTIONS = (
    TermKind.ABS,
    TermKind.AND,
    TermKind.MAXIMUM,
    TermKind.MINIMUM,
    TermKind.NEG,
    TermKind.NOT,
    TermKind.OR,
    TermKind.WHERE,
    *COMPARISONS,
)
# In the names of the operators that may pick some of their terms.
_PICKING = re.compile("max|min|sort|topk|median|mode|kthvalue|unique|dist|vector_norm|_reduce")


def leave_picked_terms(graph: Graph, scatters: list[Scatter]) -> None:
    """Has only Inductor compute inexact terms that may meet a result which is one of them.

    A scatter that idx takes needs none of that if the two are just compared: see `pin_terms`.
    """
    taken = {scatter.node for scatter in scatters}
    picked = [
        node
        for node in graph.nodes
        if node not in taken and not is_pointwise(node) and _PICKING.search(get_name(node.target))
    ]
    terms = [given for node in picked for given in node.all_input_nodes]
    terms += [s.updates for s in scatters if s.reduce in _EXTREMES and _meets_its_terms(s)]
    for node in _find_inexact_sources(graph, terms):
        leave_to_inductor(node)


def _find_inexact_sources(graph: Graph, terms: list[Node]) -> set[Node]:
    sources = find_reachable(
        terms, lambda n: [] if traffic.starts_in_memory(n) else n.all_input_nodes
    )
    inexact, products = set[Node](), set[Node]()

    def summarize(node: Node) -> Expression:
        """Stands for all the code before `node`, which may be too deep to walk."""
        kind = TermKind.MUL if view_root(node) in products else TermKind.READ
        return as_constant(view_root(node)) or Expression(kind, value(node).dtype)

    for node in [node for node in graph.nodes if node in sources]:
        if expression := translate(node, summarize):
            parts, operands = list(expression.walk()), map(view_root, node.all_input_nodes)
            if any(part.kind == TermKind.MUL for part in parts):
                products.add(node)
            if not (inexact.isdisjoint(operands) and all(map(_is_exact, parts))):
                inexact.add(node)
    return inexact


def _meets_its_terms(scatter: Scatter) -> bool:
    """Whether the forward pass uses the result with the terms, other than to compare or shift."""

    def get_users(node: Node) -> list[Node]:
        users = (user for user in node.users if not is_backward(user))
        return [u for u in users if is_pointwise(u) or is_alias(u) or u.target in GATHERS]

    size = traffic.count_elements(scatter.updates)
    sources = _find_inexact_sources(scatter.node.graph, [scatter.updates])
    results = find_reachable([scatter.node], get_users)
    terms = (
        find_reachable((n for n in sources if traffic.count_elements(n) == size), get_users)
        - results
    )
    meetings = {user for node in terms for user in get_users(node)} & results
    compared = set(filter(compares_tensors, traffic.readers(view_root(scatter.updates))))
    return not all(map(_shifts_logits, meetings - compared))


def _shifts_logits(node: Node) -> bool:
    """A softmax is the same whatever it subtracts."""
    return node.target == aten.sub.Tensor and any(
        reader.target == aten.exp.default for reader in traffic.readers(node)
    )


def find_inexact_terms(scatter: Scatter) -> set[Node]:
    """Returns the nodes of compared updates, if Inductor might compute them with other bits."""
    if scatter.reduce not in _EXTREMES or not _is_compared(scatter.updates):
        return set()
    tree = find_tree(scatter, scatter.updates)
    parts = list(tree.expression.walk()) if tree else []
    if all(map(_is_exact, parts)):
        return set()
    return {part.node for part in parts if part.node and not isinstance(part, Read)}


def pin_terms(scatter: Scatter, unshared: set[Node]) -> None:
    """Has those terms stored that another kernel might compute with other bits.

    Only idx computes the `unshared` ones.
    """
    if scatter.reduce not in _EXTREMES:
        return
    if scatter.dest and _is_compared(scatter.dest):
        _pin(scatter.dest)
    if not _is_compared(scatter.updates):
        return
    tree = find_tree(scatter, scatter.updates)
    if tree and find_inexact_terms(scatter) <= unshared:
        for read in tree.reads:
            _pin(read.array)
    else:
        _pin(scatter.updates)


def forbid_saving_winners(scatter: Scatter) -> None:
    """Has the backward pass compare the terms, where the forward pass would store bools slowly."""
    if scatter.reduce in _EXTREMES and get_traits(scatter.node).stores_bools_slowly:
        readers = [*traffic.readers(scatter.node), *traffic.readers(view_root(scatter.updates))]
        for node in filter(compares_tensors, readers):
            node.meta.setdefault("recompute", CheckpointPolicy.MUST_RECOMPUTE)


def _pin(node: Node) -> None:
    if get_fill(node) is None and not traffic.starts_in_memory(node):
        traffic.pin(node)


def _is_compared(node: Node) -> bool:
    return any(map(compares_tensors, traffic.readers(view_root(node))))


def _is_exact(part: Expression) -> bool:
    """Whether every compiler gives it the same bits, for the same operands."""
    if not part.operands or part.kind in _SELECTIONS or get_number(part) == 0:
        return True
    if part.kind == TermKind.CONVERT and part.operands[0].dtype == part.dtype:
        return True
    # Compilers differ in where they round a half.
    if part.dtype not in (torch.float32, torch.float64):
        return False
    if part.kind in (TermKind.ADD, TermKind.SUB):  # One might be fused with a product.
        return all(inner.kind != TermKind.MUL for inner in part.walk())
    return part.kind in (TermKind.CONVERT, TermKind.MUL)
