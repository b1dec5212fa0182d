# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reads and extends an FX graph of ATen operators, whose nodes carry fake tensors."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch._dispatch.python import enable_python_dispatcher
from torch.fx import Node, map_arg
from torch.fx.experimental.symbolic_shapes import (
    guard_or_false,
    is_concrete_int,
    statically_known_true,
)

from idx.torch._ops import indexed_ops
from idx.torch._ops.library import Operator
from idx.torch._ops.shapes import Shape
from idx.torch.backend._report import is_backward

aten = torch.ops.aten
prims = torch.ops.prims

CONVERT = prims.convert_element_type.default

_VIEWS = {
    aten.alias.default,
    aten.detach.default,
    aten.expand.default,
    aten.permute.default,
    aten.reshape.default,  # What Inductor calls a view, once the passes are apart.
    aten.select.int,
    aten.slice.Tensor,
    aten.squeeze.dim,
    aten.squeeze.dims,
    aten.unsqueeze.default,
    aten.view.default,
    aten._unsafe_view.default,
}

# Marks the nodes of graph attention, until it is known which operators compute them.
IN_ATTENTION = "idx_in_attention"

# What a new node inherits: its place in the source, and how the partitioner is to treat it.
_INHERITED = (
    IN_ATTENTION,
    "ac_graph_id",
    "custom",
    "nn_module_stack",
    "partitioner_tag",
    "recompute",
    "seq_nr",
    "source_fn_stack",
    "stack_trace",
)


def value(node: Node) -> Tensor:
    fake: Tensor = node.meta["val"]
    return fake


def operand(node: Node) -> Node:
    first = node.args[0]
    assert isinstance(first, Node)
    return first


def arguments(node: Node) -> dict[str, Any]:
    """Returns the arguments of an operator by name, with the defaults filled in."""
    assert isinstance(node.target, Operator)
    schema = node.target._schema.arguments
    return (
        {argument.name: argument.default_value for argument in schema}
        | {argument.name: given for argument, given in zip(schema, node.args, strict=False)}
        | dict(node.kwargs)
    )


def always_equal(first: Shape, second: Shape) -> bool:
    return len(first) == len(second) and all(
        statically_known_true(a == b) for a, b in zip(first, second, strict=True)
    )


def guard_equal(first: Shape, second: Shape) -> bool:
    """Compares extents, and makes the compiled graph depend on the answer."""
    return len(first) == len(second) and all(
        guard_or_false(a == b) for a, b in zip(first, second, strict=True)
    )


def is_one(extent: int) -> bool:
    return statically_known_true(extent == 1)


def estimate(extent: int | torch.SymInt) -> int:
    """Returns the extent in the traced call, for choices that cannot change a result's meaning."""
    hint = extent.node.hint if isinstance(extent, torch.SymInt) else extent
    return 2**20 if hint is None else int(hint)


def _layout(tensor: Tensor) -> Shape:
    strides = (0 if is_one(n) else s for n, s in zip(tensor.shape, tensor.stride(), strict=True))
    return (*tensor.shape, *strides, cast(int, tensor.storage_offset()))


def is_contiguous(tensor: Tensor) -> bool:
    """Unlike the method, this adds no guard."""
    return all(
        is_one(extent) or statically_known_true(stride == math.prod(tensor.shape[axis + 1 :]))
        for axis, (extent, stride) in enumerate(zip(tensor.shape, tensor.stride(), strict=True))
    )


def is_view(node: Node) -> bool:
    return node.target in _VIEWS


def is_pointwise(node: Node) -> bool:
    """Whether each element depends only on those at its place in the broadcast operands."""
    is_tagged = torch.Tag.pointwise in getattr(node.target, "tags", ())
    return node.target == CONVERT or (is_tagged and _is_function_of_arguments(node))


def is_alias(node: Node) -> bool:
    """Unlike `is_view`, this holds of every kind of view, and of a part of a call's results."""
    if isinstance(node.target, Operator):
        return node.target.is_view or is_view(node)
    return node.target is operator.getitem


def is_temporary(node: Node) -> bool:
    """Whether a call of the graph gives it memory of its own, in which no elements overlap."""
    if node.target is operator.getitem:
        return is_temporary(operand(node))
    return node.op == "call_function" and not is_alias(node)


def find_reachable(starts: Iterable[Node], get_next: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found, pending = set[Node](), list(starts)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += get_next(node)
    return found


def view_root(node: Node) -> Node:
    while node.target in _VIEWS:
        node = operand(node)
    return node


def skip_idle_views(node: Node) -> Node:
    """Returns the earliest node of which `node` is a view that changes nothing."""
    earliest, layout = node, _layout(value(node))
    while node.target in _VIEWS:
        node = operand(node)
        if always_equal(_layout(value(node)), layout):
            earliest = node
    return earliest


def get_fill(node: Node) -> float | None:
    """Returns the number that fills `node`, before any rounding, or None if it is not known."""
    while node.target in _VIEWS or node.target in (aten.clone.default, CONVERT):
        node = operand(node)
    if node.target not in (aten.full.default, aten.full_like.default):
        return None
    fill = node.args[1]
    return fill if isinstance(fill, int | float) else None


def is_zeros(node: Node) -> bool:
    fill = get_fill(node)
    return fill == 0 and math.copysign(1, fill) > 0


def are_equal(first: Sequence[Node], second: Sequence[Node]) -> bool:
    """Whether the nodes are sure to compute the same values, pair by pair."""
    pending: list[tuple[Any, Any]] = [(first, second)]
    seen: set[tuple[Node, Node]] = set()
    while pending:
        a, b = pending.pop()
        if isinstance(a, list | tuple) and isinstance(b, list | tuple) and len(a) == len(b):
            pending += zip(a, b, strict=True)
        elif not (isinstance(a, Node) and isinstance(b, Node)):
            if repr(a) != repr(b):  # Which tells 1 from 1.0.
                return False
        elif a is not b and (a, b) not in seen and not _are_one_extent(a, b):
            if (a.target, a.kwargs) != (b.target, b.kwargs) or not _is_function_of_arguments(a):
                return False
            seen.add((a, b))
            pending.append((a.args, b.args))
    return True


def _are_one_extent(*nodes: Node) -> bool:
    a, b = (node.meta.get("val") for node in nodes)
    return all(isinstance(n, torch.SymInt) for n in (a, b)) and statically_known_true(a == b)


def _is_function_of_arguments(node: Node) -> bool:
    target = node.target
    return target is operator.getitem or (
        isinstance(target, Operator)
        and (target.namespace in ("aten", "prims") or target == indexed_ops.sort_indices)
        and not target._schema.is_mutable
        and torch.Tag.nondeterministic_seeded not in target.tags
        and "empty" not in target._schema.name
    )


class Builder:
    """Adds nodes as parts of the same line of the model as `anchor`, by default just before it."""

    def __init__(self, anchor: Node, before: Node | None = None) -> None:
        self._anchor, self._before = anchor, before or anchor

    def call(self, target: Any, *args: Any, **kwargs: Any) -> Node:
        fake_args, fake_kwargs = map_arg((args, kwargs), value)
        with self._anchor.meta["val"].fake_mode, enable_python_dispatcher():
            result = target(*fake_args, **fake_kwargs)
        with self._anchor.graph.inserting_before(self._before):
            node = self._anchor.graph.call_function(target, args, kwargs)
        node.meta.update({k: self._anchor.meta[k] for k in _INHERITED if k in self._anchor.meta})
        node.meta["val"] = result
        return node

    def extents(self, node: Node) -> list[int | Node]:
        return [
            int(extent) if is_concrete_int(extent) else self.call(aten.sym_size.int, node, axis)
            for axis, extent in enumerate(value(node).shape)
        ]

    def find_extents(self, shape: Shape) -> list[int | Node]:
        """Unlike `extents`, this does not keep alive the node that has the shape."""
        return [int(extent) if is_concrete_int(extent) else self._find(extent) for extent in shape]

    def _find(self, extent: Any) -> Node:
        wanted = extent.node.expr
        node: Node
        for node in self._anchor.graph.nodes:
            # The partitioner would move whatever depends on a gradient to the backward pass.
            if node.name.startswith("tangents") and not is_backward(self._anchor):
                continue
            fake = node.meta.get("val")
            if isinstance(fake, torch.SymInt) and fake.node.expr == wanted:
                return node
            for axis, other in enumerate(fake.shape if isinstance(fake, Tensor) else ()):
                if isinstance(other, torch.SymInt) and other.node.expr == wanted:
                    return self.call(aten.sym_size.int, node, axis)
        raise AssertionError(f"no node has the extent {extent}")

    def expand(self, node: Node, shape: Shape) -> Node:
        if always_equal(value(node).shape, shape):
            return node
        return self.call(aten.expand.default, node, self.find_extents(shape))

    def permute(self, node: Node, axes: Sequence[int]) -> Node:
        is_idle = list(axes) == sorted(axes)
        return node if is_idle else self.call(aten.permute.default, node, list(axes))

    def unpermute(self, node: Node, axes: Sequence[int]) -> Node:
        return self.permute(node, sorted(range(len(axes)), key=axes.__getitem__))

    def lay_out_like(self, node: Node, model: Tensor) -> Node:
        """Gives `node` the strides of the dense `model`, on which later views and callers rely."""
        if always_equal(_layout(value(node)), _layout(model)):
            return node
        axes = sorted(range(model.ndim), key=lambda axis: -estimate(model.stride()[axis]))
        dense = self.call(
            aten.clone.default, self.permute(node, axes), memory_format=torch.contiguous_format
        )
        return self.unpermute(dense, axes)
