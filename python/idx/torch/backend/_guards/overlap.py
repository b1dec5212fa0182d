# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Refuses a sum in place into overlapping memory, as eager code does.

This reads Dynamo's graph, since the later ones have no ops in place.
"""

import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import guard_or_false

_SUMS = ("index_add_", "scatter_add_", "scatter_reduce_")


def refuse_overlap(module: GraphModule) -> None:
    for part in module.modules():
        if isinstance(part, GraphModule):
            for node in part.graph.find_nodes(op="call_method"):
                if node.target in _SUMS or (node.target == "index_put_" and _accumulates(node)):
                    _check(node)


def _accumulates(put: Node) -> bool:
    return put.kwargs.get("accumulate", put.args[-1]) is True


def _check(node: Node) -> None:
    dest, *operands = _list_values(node)
    if not isinstance(dest, FakeTensor):
        return
    # Eager index_put_ only warns of this.
    if node.target in _SUMS and _is_expanded(dest):
        raise ValueError(f"the destination of {node.target} is expanded; clone() it")
    if any(isinstance(other, FakeTensor) and _overlap(dest, other) for other in operands):
        raise ValueError(f"an operand of {node.target} overlaps its destination; clone() it")


def _list_values(node: Node) -> list[object]:
    """Unlike `all_input_nodes`, this lists an operand as often as it is given."""
    values: list[object] = []
    torch.fx.map_arg((node.args, node.kwargs), lambda n: values.append(n.meta.get("example_value")))
    return values


def _is_expanded(tensor: Tensor) -> bool:
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return any(guard_or_false(stride == 0) and guard_or_false(n > 1) for n, stride in axes)


def _overlap(first: Tensor, second: Tensor) -> bool:
    """Like eager code, this gives tensors with gaps the benefit of the doubt."""
    return first.untyped_storage() is second.untyped_storage() and all(
        guard_or_false(one.numel() > 0)
        and torch.ops.aten.is_non_overlapping_and_dense(one)
        and guard_or_false(_find_byte(one, 0) < _find_byte(other, other.numel()))
        for one, other in ((first, second), (second, first))
    )


def _find_byte(tensor: Tensor, element: int) -> int | torch.SymInt:
    return (tensor.storage_offset() + element) * tensor.element_size()
