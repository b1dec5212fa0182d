# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Copies what must outlive the writes of a graph to its inputs.

PyTorch takes the inputs for constants. It removes clones, saves an input in order to gather from it
again, and later moves each update of an input into that input's memory.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch._dispatch.python import enable_python_dispatcher
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput
from torch._subclasses import FakeTensor
from torch.fx import Graph, GraphModule, Node, map_arg

from idx.torch._ops import backend_ops
from idx.torch._ops.library import Operator
from idx.torch.backend._analysis.graph import (
    Builder,
    arguments,
    aten,
    find_reachable,
    is_alias,
    operand,
    value,
)
from idx.torch.backend._analysis.memory import (
    UPDATES,
    find_memory,
    find_owner,
    find_writes,
    find_written,
)

Passes = tuple[GraphModule, GraphModule]

# The copies that Inductor removes, and the position of the operand that takes their place.
_CLONES: dict[object, int] = {aten.clone.default: 0, aten.copy.default: 1}


def keep_returned_clones(graph: Graph) -> None:
    """Without its clone, a result would change with the input at the next call."""
    written = find_written(graph)
    for clone in dict.fromkeys(map(find_owner, graph.output_node().all_input_nodes)):
        origin = clone
        while origin.target in _CLONES:
            origin = find_memory(_get_cloned(origin))
        if origin is not clone and origin in written:
            clone.update_arg(_CLONES[clone.target], _copy_at_once(_get_cloned(clone)))


def _get_cloned(clone: Node) -> Node:
    return cast(Node, clone.args[_CLONES[clone.target]])


def copy_between_inputs(graph: Graph) -> None:
    """An input that is written to another may have been overwritten by then, as in a swap."""
    written = find_written(graph)
    for write in find_writes(graph):
        source = arguments(write)["src"]
        if find_memory(source) in written - {operand(write)}:
            write.update_arg(1, _copy_at_once(source))


def keep_returned_updates(graph: Graph) -> None:
    """An update would work in the input's memory, though its result outlives the write there."""
    for write in find_writes(graph):
        table, find_heirs = operand(write), functools.partial(_find_heirs, write)
        for update in [user for user in table.users if user.target in UPDATES]:
            is_returned = graph.output_node() in find_reachable([update], find_heirs)
            if is_returned and operand(update) is table:
                update.update_arg(0, _copy_at_once(table))


def _find_heirs(write: Node, node: Node) -> list[Node]:
    """Returns the users whose results may lie in the memory of `node` when `write` spoils it."""
    if node is arguments(write)["src"]:
        return []
    return [
        user
        for user in node.users
        if is_alias(user)
        or not isinstance(user.target, Operator)
        or (user.target in UPDATES and operand(user) is node)
    ]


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
    _retrace_views(joint.graph)
    placeholders = joint.graph.find_nodes(op="placeholder")
    overwritten = find_written(joint.graph) | _find_written_by_caller(joint.graph)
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


def _retrace_views(graph: Graph) -> None:
    """The view of a removed clone still claims its memory, which the backward pass would reuse."""
    for node in filter(is_alias, graph.nodes):
        owner, view = find_owner(node).meta.get("val"), node.meta.get("val")
        if not isinstance(owner, FakeTensor) or owner.layout != torch.strided:
            continue
        if not isinstance(view, Tensor) or view.untyped_storage() is not owner.untyped_storage():
            args, kwargs = map_arg((node.args, node.kwargs), value)
            with owner.fake_mode, enable_python_dispatcher():
                node.meta["val"] = cast(Operator, node.target)(*args, **kwargs)


def _save_copies(forward: Graph, backward: Graph, result_count: int) -> None:
    written, written_by_caller = find_written(forward), _find_written_by_caller(forward)
    receivers = {node.name: node for node in backward.find_nodes(op="placeholder")}
    output = forward.output_node()
    results = list(cast(Sequence[Node], output.args[0]))
    for position, saved in enumerate(results[result_count:], result_count):
        if find_memory(saved) in written or find_owner(saved) in written_by_caller:
            receiver = receivers[saved.name]
            # A backward pass that writes the input needs the input itself.
            if receiver not in find_written(backward):
                results[position] = _copy_at_once(saved)
                receiver.meta = receiver.meta | {"val": value(results[position])}
    output.update_arg(0, tuple(results))


def _copy_at_once(node: Node) -> Node:
    successor = node.next
    while successor.op == "placeholder":
        successor = successor.next
    return Builder(node, before=successor).call(backend_ops.copy, node)


def _find_written_by_caller(graph: Graph) -> set[Node]:
    """An input that has a gradient gets its new value from a result of the graph."""
    results = graph.output_node().meta.get("desc") or ()
    written = [r.mutated_input for r in results if isinstance(r, InputMutationAOTOutput)]
    return {n for n in graph.find_nodes(op="placeholder") if n.meta.get("desc") in written}
