# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Avoids a kernel of Inductor's that faults with a misaligned address.

It tiles the outputs of a sum over the first axis in two dimensions, if an operand is broadcast
along the last: the gradient of a GAT's attention vectors is such a sum.
"""

import torch
from torch.fx import Graph, Node

from idx.torch.backend._analysis.graph import arguments, aten, estimate, operand, value

# The caller must have patched it, so that its value comes back.
SETTING = "triton.coalesce_tiling_analysis"


def avoid_tiled_sums(graph: Graph) -> None:
    if any(map(_may_be_tiled, graph.find_nodes(op="call_function", target=aten.sum.dim_IntList))):
        torch._inductor.config.triton.coalesce_tiling_analysis = False


def _may_be_tiled(node: Node) -> bool:
    terms = value(operand(node))
    summed = {axis % max(terms.ndim, 1) for axis in arguments(node)["dim"] or ()}
    kept = [axis for axis, n in enumerate(terms.shape) if axis not in summed and estimate(n) > 1]
    return terms.is_cuda and 0 in summed and len(kept) > 1 and _has_broadcast(operand(node))


def _has_broadcast(terms: Node) -> bool:
    given = [x.meta.get("val") for x in terms.all_input_nodes]
    return any(
        estimate(x.shape[-1]) == 1 or estimate(x.stride(-1)) == 0
        for x in given
        if isinstance(x, torch.Tensor) and x.ndim > 1
    )
