# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend of `torch.compile(model, backend="idx")`."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

import torch

from idx.torch.backend._guards.tangents import refuse_dual_results, refusing_dual_arguments
from idx.torch.backend._report import Decision, Report

__all__ = ["compile_graph", "explain"]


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


def explain(model: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Calls `model(*args, **kwargs)` once, and reports what `backend="idx"` replaces in it.

    The backward pass is covered if a result requires a gradient. No code is generated. Like
    `torch._dynamo.explain`, this calls `torch.compiler.reset()`.

    >>> def count(index):
    ...     return torch.zeros(4).index_add(0, index, torch.ones(3))
    >>> report = idx.torch.explain(count, torch.tensor([1, 1, 3]))
    >>> [decision.replacement for decision in report.replaced]
    ['idx::scatter_add']
    """
    from idx.torch.backend._inductor import interpreting_backend

    if not callable(model):
        raise TypeError(f"model must be a module or a function, not {type(model).__name__}")
    decisions: list[Decision] = []
    # Dynamo compiles a function only a few times, and this must not count as one of them.
    torch.compiler.reset()
    try:
        torch.compile(model, backend=interpreting_backend(decisions))(*args, **kwargs)
    finally:
        torch.compiler.reset()
    return Report(
        replaced=tuple(decision for decision in decisions if decision.replacement),
        left=tuple(decision for decision in decisions if not decision.replacement),
    )


# Dynamo registers an entry point itself once it has imported it, and refuses a name twice.
if not entry_points(group="torch_dynamo_backends", name="idx"):
    torch._dynamo.register_backend(compile_graph, name="idx")
