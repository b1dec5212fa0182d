# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the tree of element-wise code, gathers and slice gradients that computes a node.

The compiler fuses nothing into the operand of a slice gradient, so that gradient moves to the
leaves: `pad(g[:h] * s[:h])` becomes `pad(g[:h]) * pad(s[:h])`, whose operands are only views.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from torch import Tensor
from torch.fx import Node

from idx._native import MAX_RANK, TermKind
from idx._ops.terms import Term, flatten
from idx.torch._ops.shapes import REAL_FLOATS, get_element_name
from idx.torch.backend._analysis import expressions, traffic
from idx.torch.backend._analysis.addressing import (
    Addressing,
    Unsuitable,
    advanced,
    along_axis,
    elementwise,
)
from idx.torch.backend._analysis.expressions import Expression
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    arguments,
    aten,
    estimate,
    is_view,
    is_zeros,
    operand,
    skip_idle_views,
    value,
    view_root,
)
from idx.torch.backend._analysis.scatters import fills_no_vector, has_wide_rows

# A fusion has at most 16 ops, two of which are the element-wise one and a scatter.
_MOST_READS = 14
_MOST_NODES = 64

GATHERS = (
    aten._unsafe_index.Tensor,
    aten.embedding.default,
    aten.gather.default,
    aten.index.Tensor,
)
SLICE_GRADIENTS = (aten.slice_scatter.default, aten.select_scatter.default)
_SLICES = (aten.slice.Tensor, aten.select.int)
_END = 2**62

Number = int | Node
# A slice's start, stop and step, or the coordinate of an axis that is selected.
Entry = tuple[Number, Number, Number] | Number
_WHOLE = (0, _END, 1)


@dataclass(frozen=True)
class _Context:
    """What becomes of a node's value on its way to the root."""

    # It is broadcast to the shape of this node,
    frame: Node
    # then sliced by these nodes in turn,
    slices: tuple[Node, ...] = ()
    # and then, in the shape of `placed`, put among zeros: with an entry for each axis of the root.
    placed: Node | None = None
    entries: tuple[Entry, ...] = ()

    def broadcasts(self, node: Node) -> bool:
        return traffic.count_elements(node) < traffic.count_elements(self.frame)


@dataclass(frozen=True, eq=False, kw_only=True)
class Read(Expression):
    """A leaf of a tree. `array` is the tensor that it reads, or the table of a gather."""

    node: Node = field()
    array: Node
    context: _Context
    addressing: Addressing | None = None

    @property
    def arrays(self) -> list[Node]:
        return [self.array, *(self.addressing.index if self.addressing else ())]

    @property
    def bytes(self) -> int:
        """How many it loads, if all repetitions by a broadcast hit the cache."""
        loaded = [self.node, *self.context.slices[-1:]]
        return min(map(traffic.count_bytes, loaded))

    @property
    def is_broadcast(self) -> bool:
        return self.context.broadcasts(self.node)


class Leaf(NamedTuple):
    """A read as an operator takes it: a term's kind and arguments, and its inputs."""

    kind: TermKind
    arrays: list[Node]
    arguments: tuple[Any, ...] = ()

    @staticmethod
    def gather(table: Node, addressing: Addressing, *, drops: bool = False) -> "Leaf":
        clauses = addressing.axis, addressing.batch_dims, int(addressing.wrap), int(drops)
        return Leaf(TermKind.GATHER, [table, *addressing.index], (len(addressing.index), *clauses))


def get_reads(expression: Expression) -> list[Read]:
    return [part for part in expression.walk() if isinstance(part, Read)]


@dataclass
class Tree:
    """The tree under `root`. It ends at stored values, and where `prefers_leaf` says so."""

    root: Node
    # Takes a node, its expression, and whether it is broadcast.
    prefers_leaf: Callable[[Node, Expression, bool], bool] = lambda *_: False
    # A gather by this index is fused even if its rows are narrow.
    own: Addressing | None = None
    # Whether to fuse those, too, that fill no vector of Inductor's.
    takes_short_rows: bool = False
    _found: dict[tuple[Node, _Context], Expression] = field(default_factory=dict)
    _visits: int = 0

    def __post_init__(self) -> None:
        self.expression = self._visit(self.root, _Context(self.root))
        self.reads = get_reads(self.expression)
        self.nodes = self._list_nodes()

    @property
    def full_nodes(self) -> set[Node]:
        """Those of its nodes that are not broadcast."""
        size = traffic.count_elements(self.root)
        return {node for node in self.nodes if traffic.count_elements(node) == size}

    def check(self) -> None:
        """Raises `Unsuitable` unless one kernel can compute the tree, and at full speed."""
        if not 0 < len(self.reads) <= _MOST_READS:
            raise Unsuitable(f"idx fuses from 1 to {_MOST_READS} operands")
        if value(self.root).dtype not in REAL_FLOATS:
            raise Unsuitable("idx only fuses code whose result is real floats")
        for read in self.reads:
            for array in read.arrays:
                if value(array).device != value(self.root).device:
                    raise Unsuitable("its operands are on different devices")
                if max(value(array).ndim, value(self.root).ndim) > MAX_RANK:
                    raise Unsuitable(f"idx takes at most {MAX_RANK} axes")
                if traffic.is_overwritten(array):
                    raise Unsuitable("the graph overwrites one of its operands")
            if not (read.addressing or read.is_broadcast or _has_dense_rows(value(read.array))):
                raise Unsuitable("an operand is strided along its last axis")

    def _list_nodes(self) -> set[Node]:
        """Returns the nodes whose work the tree does: those between its root and its arrays."""
        arrays = {view_root(array) for read in self.reads for array in read.arrays}
        nodes: set[Node] = set()
        pending = [self.root]
        visited = {node for node, _ in self._found}
        while pending:
            node = pending.pop()
            if node not in nodes and node not in arrays and (node in visited or is_view(node)):
                nodes.add(node)
                pending += node.all_input_nodes
        return {node for node in nodes if not (is_view(node) or expressions.as_constant(node))}

    def _visit(self, node: Node, context: _Context) -> Expression:
        if (node, context) not in self._found:
            self._visits += 1
            found = expressions.as_constant(node) or self._look_into(node, context)
            if found is None or self.prefers_leaf(node, found, context.broadcasts(node)):
                found = self._read(node, context)
            self._found[node, context] = found
        return self._found[node, context]

    def _read(self, node: Node, context: _Context) -> Read:
        kind = TermKind.SLICE_GRAD if context.placed else TermKind.READ
        return Read(kind, value(node).dtype, node=node, array=node, context=context)

    def _look_into(self, node: Node, context: _Context) -> Expression | None:
        if node.target == aten.expand.default:
            return self._visit(operand(node), context)
        if (earliest := skip_idle_views(node)) is not node:
            return self._visit(earliest, context)
        if self._visits > _MOST_NODES or (node is not self.root and traffic.is_stored(node)):
            return None
        if node.target in _SLICES:
            source = operand(node)
            if not always_equal(value(node).shape, value(context.frame).shape):
                return None
            slices = (node, *context.slices)
            return self._visit(source, replace(context, frame=source, slices=slices))
        if node.target in SLICE_GRADIENTS:
            return self._place(node, context)
        if (addressing := _find_addressing(node)) and not addressing.permutes:
            return self._gather(node, addressing, context)
        return expressions.translate(node, lambda given: self._visit(given, context))

    def _gather(self, node: Node, addressing: Addressing, context: _Context) -> Read | None:
        table, shape, full = operand(node), value(node).shape, value(self.root).shape
        inner = value(table).shape[addressing.axis + len(addressing.index) :]
        if context != _Context(self.root) or value(table).dtype not in REAL_FLOATS:
            return None
        # Only an index can be broadcast, since a kernel loads whole vectors from a row.
        is_fusable = always_equal(shape, full) or (
            addressing.axis == 0 and always_equal(inner, full[len(full) - len(inner) :])
        )
        is_own = self.own is not None and self.own.has_index_of(addressing)
        is_wanted = self.takes_short_rows and fills_no_vector(table, addressing)
        if not is_fusable or not (
            is_own or is_wanted or has_wide_rows(value(table).shape, addressing)
        ):
            return None
        dtype = value(node).dtype
        return Read(
            TermKind.GATHER, dtype, node=node, array=table, context=context, addressing=addressing
        )

    def _place(self, node: Node, context: _Context) -> Expression | None:
        given, result = arguments(node), value(node)
        if context.slices or not always_equal(result.shape, value(context.frame).shape):
            return None
        source = given["src"]
        if not is_zeros(given["self"]) or result.dtype not in REAL_FLOATS:
            return None
        entries = list(context.entries or [_WHOLE] * result.ndim)
        axis = [a for a, entry in enumerate(entries) if isinstance(entry, tuple)][given["dim"]]
        if entries[axis] != _WHOLE or value(source).dtype != result.dtype:
            return None
        if node.target == aten.select_scatter.default:
            entries[axis] = given["index"]
        else:
            end = _END if given["end"] is None else given["end"]
            entries[axis] = (given["start"] or 0, end, given["step"])

        inside = _Context(source, (), source, tuple(entries))
        moved = self._visit(source, inside)
        reads = get_reads(moved)
        # Placed, an operand is expanded, and a kernel cannot load a vector of one element.
        has_vectors = all(_fills_rows(read) for read in reads if read.node is not source)
        if reads and has_vectors and expressions.vanishes(moved):
            return moved
        return self._read(source, inside)

    def emit(
        self, build: Builder, restate: Callable[[Read], Leaf | None] = lambda _: None
    ) -> tuple[list[Node], list[int], list[float], list[Number]]:
        """Returns the inputs, codes, reals and bounds that an operator takes."""
        arrays: list[Node] = []
        bounds: list[Number] = []
        terms: list[Term] = []
        positions: dict[Expression, int] = {}
        for part in self.expression.walk():
            kind, rest = part.kind, tuple[Any, ...](positions[given] for given in part.operands)
            if kind == TermKind.CONSTANT:
                rest = (part.number,)
            elif isinstance(part, Read):
                kind, inputs, rest = restate(part) or self._state(build, part)
                arrays += inputs
                for entry in part.context.entries:
                    bounds += entry if isinstance(entry, tuple) else (entry, _END, 1)
            positions[part] = len(terms)
            terms.append(Term(kind, get_element_name(part.dtype), rest))
        return arrays, *flatten(terms), bounds

    def _state(self, build: Builder, read: Read) -> Leaf:
        if not (addressing := read.addressing):
            entries = read.context.entries
            lacking = (axis for axis, entry in enumerate(entries) if not isinstance(entry, tuple))
            return Leaf(read.kind, [get_view(build, read)], tuple(lacking))
        full = value(self.root).shape
        if not always_equal(value(read.node).shape, full):
            positions = full[: len(full) - value(read.array).ndim + len(addressing.index)]
            index = [build.expand(part, positions) for part in addressing.index]
            addressing = replace(addressing, index=index)
        return Leaf.gather(read.array, addressing)


def get_view(build: Builder, read: Read) -> Node:
    array = read.array
    for view in read.context.slices:
        whole = build.expand(array, value(operand(view)).shape)
        array = build.call(view.target, whole, *view.args[1:], **view.kwargs)
    placed = read.context.placed
    return build.expand(array, value(placed).shape) if placed else array


def _has_dense_rows(tensor: Tensor) -> bool:
    strides = [s for n, s in zip(tensor.shape, tensor.stride(), strict=True) if estimate(n) > 1]
    return not strides or estimate(strides[-1]) == 1


def _fills_rows(read: Read) -> bool:
    return always_equal(value(read.array).shape[-1:], value(read.context.frame).shape[-1:])


def _find_addressing(node: Node) -> Addressing | None:
    try:
        if node.target in (aten.index.Tensor, aten._unsafe_index.Tensor):
            return advanced(arguments(node)["indices"], value(operand(node)).ndim)
        if node.target == aten.embedding.default:
            return along_axis(arguments(node)["indices"], 0)
        if node.target == aten.gather.default:
            return _find_elementwise(node)
    except Unsuitable:
        pass
    return None


def _find_elementwise(node: Node) -> Addressing | None:
    given = arguments(node)
    table, dim, index = given["self"], given["dim"], given["index"]
    # To compare other extents would add a guard, for which a backward pass comes too late.
    shapes = [list(value(tensor).shape) for tensor in (table, index)]
    for shape in filter(None, shapes):
        del shape[dim]
    if not always_equal(*shapes):
        return None
    return elementwise(Builder(node), table, dim, index)
