# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend of `torch.compile(model, backend="idx")`."""

import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

import torch

from idx.torch.backend._guards.tangents import refuse_dual_results, refusing_dual_arguments

__all__ = ["compile_graph"]


def compile_graph(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: Mapping[str, Any] | None = None,
    name: str | None = None,
) -> Any:
    """Compiles a graph with Inductor, after giving its sums at indices and its fusions to idx.

    `torch.compile` calls this. `mode`, `options` and `name` are Inductor's.
    """
    from idx.torch.backend._inductor import compile_with_rewrite

    refuse_dual_results(module)
    compiled = compile_with_rewrite(module, example_inputs, mode, options or {}, name)
    return refusing_dual_arguments(compiled)


def _free_cuda_graphs() -> None:
    """Called by `torch.compiler.reset()`."""
    if trees := sys.modules.get("torch._inductor.cudagraph_trees"):
        trees.reset_cudagraph_trees()


compile_graph.reset = _free_cuda_graphs  # type: ignore[attr-defined]


# Dynamo registers an entry point itself once it has imported it, and refuses a name twice.
if not entry_points(group="torch_dynamo_backends", name="idx"):
    torch._dynamo.register_backend(compile_graph, name="idx")
