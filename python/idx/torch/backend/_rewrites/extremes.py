# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps the terms of a maximum or minimum equal to its result, wherever the two are compared.

PyTorch's gradient finds the winners by such a comparison. If idx computed the terms for the one
and Inductor for the other, a difference in the last bit would lose the gradient.
"""

import itertools
from collections.abc import Callable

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
from idx.torch.backend._analysis.graph import get_fill, is_pointwise, is_view, value, view_root
from idx.torch.backend._analysis.scatters import Scatter
from idx.torch.backend._analysis.trees import GATHERS, Read
from idx.torch.backend._analysis.updates import find_tree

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


def leave_terms_of_other_reductions(graph: Graph, scatters: list[Scatter]) -> None:
    """Has only Inductor compute inexact terms that are compared with a result of its own."""
    taken = {scatter.node for scatter in scatters if scatter.reduce in ("max", "min")}
    compared: set[Node] = set()
    for node in filter(compares_tensors, graph.nodes):
        for terms, result in itertools.permutations(node.all_input_nodes, 2):
            is_taken = not taken.isdisjoint(_find_sources(result, _moves_elements))
            if not is_taken and view_root(terms) in _find_sources(result, lambda _: True):
                compared |= _find_sources(terms, lambda n: is_pointwise(n) or _moves_elements(n))

    found: dict[Node, Expression] = {}

    def look_up(node: Node) -> Expression:
        return found.get(view_root(node)) or Expression(TermKind.READ, value(node).dtype)

    for node in [node for node in graph.nodes if node in compared]:
        if expression := as_constant(node) or translate(node, look_up):
            found[node] = expression
            if not all(map(_is_exact, expression.walk())):
                leave_to_inductor(node)


def _moves_elements(node: Node) -> bool:
    return is_view(node) or node.target in GATHERS


def _find_sources(start: Node, looks_past: Callable[[Node], bool]) -> set[Node]:
    found, pending = set[Node](), [start]
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += node.all_input_nodes if looks_past(node) else []
    return found


def find_inexact_terms(scatter: Scatter) -> set[Node]:
    """Returns the nodes of compared updates, if Inductor might compute them with other bits."""
    if scatter.reduce not in ("max", "min") or not _is_compared(scatter.updates):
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
    if scatter.reduce not in ("max", "min"):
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
    if scatter.reduce in ("max", "min") and get_traits(scatter.node).stores_bools_slowly:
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
