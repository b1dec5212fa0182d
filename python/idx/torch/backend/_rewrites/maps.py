# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Gives idx the element-wise code after gathers and gradients, where that costs no extra pass.

This runs on the forward and the backward graph apart, when it is known what each must store.
Inductor makes one kernel of such code too, and also of what surrounds it. So idx takes a tree only
if nothing surrounds it, so that memory is on both sides, or if Inductor's kernel would be so slow
that more passes pay.
"""

from torch import Tensor
from torch.fx import Graph, Node

from idx._native import TermKind
from idx.torch._ops import backend_ops
from idx.torch.backend._analysis import traffic
from idx.torch.backend._analysis.addressing import Unsuitable
from idx.torch.backend._analysis.devices import get_traits
from idx.torch.backend._analysis.expressions import (
    COMPARISONS,
    Expression,
    get_number,
    is_elementwise,
)
from idx.torch.backend._analysis.graph import Builder, aten, is_contiguous, value, view_root
from idx.torch.backend._analysis.scatters import fills_no_vector
from idx.torch.backend._analysis.trees import GATHERS, SLICE_GRADIENTS, Read, Tree
from idx.torch.backend._report import Decision, decide, reason_to_leave

# For a smaller result, the host takes longer to call an operator than the GPU does to write it.
LEAST_RESULT_BYTES = 2**20

_NO_WORK = (
    TermKind.AND,
    TermKind.CONSTANT,
    TermKind.NOT,
    TermKind.OR,
    TermKind.WHERE,
    *COMPARISONS,
)


def fuse_maps(graph: Graph) -> list[Decision]:
    """Returns what was decided for each indexing operator that is no scatter."""
    nodes = list(graph.nodes)
    has_images = any(map(_convolves_images, nodes))
    decisions: dict[Node, Decision] = {}
    reasons: dict[Node, str] = {}
    has_grown = False
    for root in filter(_may_be_root, nodes):
        tree = Tree(root, takes_short_rows=True)
        has_grown |= len(graph.nodes) > len(nodes)
        is_slow = _is_slow_in_inductor(tree)
        if not is_slow and (root.target in GATHERS or not _ends_in_memory(root)):
            continue
        indexing = [node for node in tree.nodes if reason_to_leave(node)]
        indexing += [p.node for p in tree.expression.walk() if p.node and _selects_or_zeroes(p)]
        if not indexing:
            continue
        try:
            _check(tree, has_images)
            if not is_slow:
                _check_adds_no_pass(tree)
        except Unsuitable as reason:
            reasons.update(dict.fromkeys(indexing, str(reason)))
            continue
        why = "one kernel computes it and the element-wise code after it"
        if is_slow:
            why = "Inductor's code is slow for such short rows, or for so large a result"
        decisions.update({node: decide(node, "idx::fused_map", why) for node in indexing})
        _replace(tree)
    if decisions or has_grown:
        graph.eliminate_dead_code()

    for node in nodes:
        why_not = reason_to_leave(node)
        if why_not and node not in decisions and any(traffic.readers(node)):
            decisions[node] = decide(node, None, reasons.get(node, why_not))
    return [decisions[node] for node in nodes if node in decisions]


def _convolves_images(node: Node) -> bool:
    convolutions = (aten.convolution.default, aten.convolution_backward.default)
    return node.target in convolutions and value(node.all_input_nodes[0]).ndim == 4


def _may_be_root(node: Node) -> bool:
    is_term = is_elementwise(node) or node.target in (*SLICE_GRADIENTS, *GATHERS)
    return (
        is_term
        and isinstance(node.meta.get("val"), Tensor)
        and any(map(traffic.needs_memory, traffic.readers(node, of_parts=False)))
    )


def _ends_in_memory(node: Node) -> bool:
    return all(map(traffic.needs_memory, traffic.readers(node, of_parts=False)))


def _is_slow_in_inductor(tree: Tree) -> bool:
    gathers = [(read.array, read.addressing) for read in tree.reads if read.addressing]
    if traffic.count_bytes(tree.root) >= get_traits(tree.root).slow_result_bytes:
        return bool(gathers)
    return _computes(tree.expression) and any(fills_no_vector(*gather) for gather in gathers)


def _selects_or_zeroes(expression: Expression) -> bool:
    """Whether it is a gradient of `where`."""
    return expression.kind == TermKind.WHERE and 0 in map(get_number, expression.operands[1:])


def _check(tree: Tree, has_images: bool) -> None:
    result = value(tree.root)
    if result.device.type not in ("cpu", "cuda"):
        raise Unsuitable(f"idx does not run on {result.device.type}")
    if traffic.count_bytes(tree.root) < LEAST_RESULT_BYTES:
        raise Unsuitable("its result is so small that a call of idx would cost more")
    tree.check()
    # Around convolutions, Inductor moves the channels last within its element-wise kernels.
    if not is_contiguous(result) or (has_images and result.ndim == 4):
        raise Unsuitable("Inductor would change the layout in the same kernel")


def _check_adds_no_pass(tree: Tree) -> None:
    if not _computes(tree.expression):
        raise Unsuitable("no code follows it that idx could fuse")
    for node in tree.nodes - {tree.root}:
        if traffic.count_elements(node) >= _count_full(tree) and _is_read_outside(node, tree):
            raise Unsuitable("Inductor would compute its other users in the same kernel")
    for read in tree.reads:
        _check_read(read, tree)


def _computes(expression: Expression) -> bool:
    if isinstance(expression, Read) or get_number(expression) is not None:
        return False
    if expression.kind == TermKind.WHERE:
        return any(
            branch.kind in (TermKind.GATHER, TermKind.SLICE_GRAD) or _computes(branch)
            for branch in expression.operands[1:]
        )
    return expression.kind not in _NO_WORK


def _count_full(tree: Tree) -> int:
    """Values with fewer elements are broadcast, and cost little to compute twice."""
    return min(traffic.count_elements(read.context.placed or tree.root) for read in tree.reads)


def _is_read_outside(node: Node, tree: Tree) -> bool:
    return any(
        reader not in tree.nodes and not traffic.needs_memory(reader)
        for reader in traffic.readers(view_root(node))
    )


def _check_read(read: Read, tree: Tree) -> None:
    if not all(traffic.is_stored(array) or not value(array).ndim for array in read.arrays):
        raise Unsuitable("Inductor would have to store an operand only for idx")
    if not (read.addressing or read.is_broadcast) and (
        not traffic.starts_in_memory(read.array) or _is_read_outside(read.array, tree)
    ):
        raise Unsuitable("Inductor would share a pass over an operand with other code")


def _replace(tree: Tree) -> None:
    root, build = tree.root, Builder(tree.root)
    shape = build.find_extents(value(root).shape)
    root.replace_all_uses_with(build.call(backend_ops.fused_map, *tree.emit(build), shape))
