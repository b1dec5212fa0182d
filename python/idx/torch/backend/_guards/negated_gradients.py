# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Resolves the sign of a gradient that arrives as the imaginary part of a lazy conjugate.

Neither a launch nor a kernel of Inductor's would see that sign. PyTorch resolves it only if it must
copy the gradient to give it the traced strides.
"""

from torch import Tensor
from torch.fx import Graph

from idx.torch._ops import backend_ops
from idx.torch.backend._analysis.graph import Builder, is_one


def resolve_negated_gradients(graph: Graph) -> None:
    inputs = graph.find_nodes(op="placeholder")
    for node in inputs:
        if node.name.startswith("tangents") and _may_be_imaginary_part(node.meta.get("val")):
            resolved = Builder(node, before=inputs[-1].next).call(backend_ops.resolve_sign, node)
            node.replace_all_uses_with(resolved)
            resolved.update_arg(0, node)


def _may_be_imaginary_part(gradient: object) -> bool:
    """No two elements of such a view are adjacent."""
    return (
        isinstance(gradient, Tensor)
        and gradient.is_floating_point()
        and all(
            is_one(extent) or not is_one(stride)
            for extent, stride in zip(gradient.shape, gradient.stride(), strict=True)
        )
    )
