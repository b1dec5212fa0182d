# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps the old value of an input that a graph overwrites, for what reads it afterwards.

PyTorch takes the inputs for constants. It removes their clones, and its partitioner saves one in
order to gather from it again, although the forward pass ends by overwriting it.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput
from torch.fx import Graph, GraphModule, Node

from idx.torch import _backend_ops
from idx.torch._graph import Builder, arguments, aten, is_view, operand, value
from idx.torch._library import Operator

Passes = tuple[GraphModule, GraphModule]

_UPDATES = (
    aten._unsafe_index_put.default,
    aten.as_strided_scatter.default,
    aten.diagonal_scatter.default,
    aten.index_put.default,
    aten.select_scatter.default,
    aten.slice_scatter.default,
)


def partition(
    partitioner: Callable[..., Passes],
    joint: GraphModule,
    inputs: Sequence[object],
    *,
    num_fwd_outputs: int,
    static_lifetime_input_indices: Sequence[int] | None,
    **options: Any,
) -> Passes:
    """Runs `partitioner`, and has the forward pass copy what it both saves and overwrites."""
    placeholders = joint.graph.find_nodes(op="placeholder")
    overwritten = _find_overwritten(joint.graph)
    # Parameters and buffers count as free to save, which those that need a copy are not.
    free = [i for i in static_lifetime_input_indices or () if placeholders[i] not in overwritten]
    forward, backward = partitioner(
        joint,
        inputs,
        num_fwd_outputs=num_fwd_outputs,
        static_lifetime_input_indices=free,
        **options,
    )
    _save_copies(forward.graph, backward.graph, num_fwd_outputs)
    forward.recompile()
    return forward, backward


def restore_clones(graph: Graph) -> None:
    """Protects the values that are still needed once the graph starts to write its inputs."""
    written: dict[Node, Node] = {}
    for write in _find_writes(graph):
        source = arguments(write)["src"]
        if _find_owner(source) in written:  # As in a swap.
            source = _copy_at_once(source)
            write.update_arg(1, source)
        written[operand(write)] = _find_owner(source)

    # Inductor would make each of several updates in the input itself, and the last would win.
    for update in [*written.values(), *map(_find_owner, graph.output_node().all_input_nodes)]:
        if (dest := _find_destination(update)) is None:
            continue
        first = _find_owner(dest)
        while earlier := _find_destination(first):
            first = _find_owner(earlier)
        if written.get(first, update) is not update:
            copy = Builder(dest, before=update).call(aten.clone.default, dest)
            if "dest" in update.kwargs:
                update.update_kwarg("dest", copy)
            else:
                update.update_arg(0, copy)


def _find_destination(node: Node) -> Node | None:
    """Returns the operand in whose memory Inductor may put the result."""
    if (
        node.target is torch.ops.higher_order.auto_functionalized
        and node.args[0] in _backend_ops.IN_PLACE
    ):
        return cast(Node, node.kwargs["dest"])
    return operand(node) if node.target in _UPDATES else None


def _find_writes(graph: Graph) -> list[Node]:
    return list(graph.find_nodes(op="call_function", target=aten.copy_.default))


def _find_overwritten(graph: Graph) -> set[Node]:
    """Returns the inputs that the graph writes, or that its caller writes a result into."""
    results = graph.output_node().meta.get("desc") or ()
    by_caller = [r.mutated_input for r in results if isinstance(r, InputMutationAOTOutput)]
    return {
        *map(operand, _find_writes(graph)),
        *(n for n in graph.find_nodes(op="placeholder") if n.meta.get("desc") in by_caller),
    }


def _find_owner(node: Node) -> Node:
    """Looks through every kind of view. Fake storage cannot tell, once clones are removed."""
    while (
        is_view(node)
        or (isinstance(node.target, Operator) and node.target.is_view)
        or node.target is operator.getitem
    ):
        node = operand(node)
    return node


def _save_copies(forward: Graph, backward: Graph, result_count: int) -> None:
    output, overwritten = forward.output_node(), _find_overwritten(forward)
    receivers = {node.name: node for node in backward.find_nodes(op="placeholder")}
    results = list(cast(Sequence[Node], output.args[0]))
    for position, saved in enumerate(results[result_count:], result_count):
        if not isinstance(saved.meta.get("val"), Tensor) or _find_owner(saved) not in overwritten:
            continue
        receiver = receivers[saved.name]
        # A backward pass that writes the input needs the input itself.
        if receiver not in _find_overwritten(backward):
            results[position] = _copy_at_once(saved)
            receiver.meta = receiver.meta | {"val": value(results[position])}
    output.update_arg(0, tuple(results))


def _copy_at_once(node: Node) -> Node:
    successor = node.next
    while successor.op == "placeholder":
        successor = successor.next
    return Builder(node, before=successor).call(aten.clone.default, node)
