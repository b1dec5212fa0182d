# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Refuses forward-mode differentiation of a compiled graph, whose kernels would drop tangents."""

import functools
from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.autograd import forward_ad
from torch.fx import GraphModule

from idx._frameworks.torch import has_tangent


def _refuse(values: Any) -> None:
    if any(isinstance(value, Tensor) and has_tangent(value) for value in values):
        raise NotImplementedError(
            "the backend 'idx' does not support forward-mode differentiation, "
            "and would drop the tangent of a dual tensor"
        )


def refuse_dual_results(module: GraphModule) -> None:
    """For the tangents that the graph makes itself."""
    if forward_ad._current_level >= 0:
        _refuse(n.meta.get("example_value") for n in module.graph.output_node().all_input_nodes)


def refusing_dual_arguments(compiled: Callable[..., Any]) -> Callable[..., Any]:
    """Checks each call, since no guard of Dynamo's tells a dual tensor from a plain one."""

    @functools.wraps(compiled)
    def checked(*arguments: Any) -> Any:
        if forward_ad._current_level >= 0:
            _refuse(arguments)
        return compiled(*arguments)

    return checked
