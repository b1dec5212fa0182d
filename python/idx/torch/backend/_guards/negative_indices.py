# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Makes Inductor's kernels refuse a negative index in the ops where eager code does.

Those kernels wrap an index and then check it, so a negative one is first moved out of reach.
Inductor fuses that into the kernel. On a CPU an operator checks the index instead, as a failure in
a loop of several threads ends the process. This is the last rewrite, so the others see plain
indices.
"""

import torch
from torch._inductor.utils import needs_fallback_due_to_atomic_add_limitations
from torch.fx import Graph, Node

from idx.torch._ops.checks import check_index
from idx.torch.backend._analysis.graph import CONVERT, Builder, arguments, aten, value
from idx.torch.backend._analysis.traffic import count_bytes


def refuse_negative_indices(graph: Graph) -> None:
    for node in list(graph.nodes):
        if node.target == aten.gather.default:
            given = arguments(node)
            node.update_arg(2, _unwrappable(node, given["index"], given["self"], given["dim"]))
        elif node.target == aten.embedding.default:
            given = arguments(node)
            node.update_arg(1, _unwrappable(node, given["indices"], given["weight"], 0))
        elif node.target == aten.index_copy.default or (
            node.target == aten.index_add.default and not _suits_the_eager_kernel(node)
        ):
            _replace_with_index_put(node)


def _suits_the_eager_kernel(index_add: Node) -> bool:
    """Whether Inductor has no kernel of its own, and the index costs more to copy than the sums."""
    is_short = count_bytes(index_add) <= count_bytes(arguments(index_add)["index"])
    return is_short and needs_fallback_due_to_atomic_add_limitations(value(index_add).dtype)


def _replace_with_index_put(node: Node) -> None:
    given, build = arguments(node), Builder(node)
    dest = given["self"]
    axis = given["dim"] % value(dest).ndim
    indices = [*[None] * axis, _unwrappable(node, given["index"], dest, axis)]
    accumulate = node.target == aten.index_add.default
    result = build.call(aten.index_put.default, dest, indices, given["source"], accumulate)
    node.replace_all_uses_with(build.lay_out_like(result, value(node)))
    node.graph.erase_node(node)


def _unwrappable(user: Node, index: Node, table: Node, axis: int) -> Node:
    """Returns `index` once it is checked, or less the extent of the axis where it is negative.

    Unlike a `where`, this arithmetic vanishes if Inductor can tell the sign, as of an `arange`.
    """
    build = Builder(user)
    (extent,) = build.find_extents([value(table).shape[axis] if value(table).ndim else 1])
    if value(index).is_cpu:
        return build.call(check_index, index, extent, False)
    if value(index).dtype != torch.int64:
        index = build.call(CONVERT, index, torch.int64)
    sign = build.call(aten.clamp_min.default, build.call(aten.clamp_max.default, index, 0), -1)
    return build.call(aten.add.Tensor, index, build.call(aten.mul.Tensor, sign, extent))
