# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A model's training step in one mode."""

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx

import idx.torch
from benchmark.models.catalog import MODES
from benchmark.models.task import Task


def _trace(module: nn.Module, arguments: tuple[Any, ...]) -> tuple[nn.Module, tuple[Any, ...]]:
    """Returns a graph of ATen ops with the module's own calls of autograd, and its arguments."""
    parameters = dict(module.named_parameters())

    def call(values: list[Tensor], *rest: Any) -> Any:
        return torch.func.functional_call(module, dict(zip(parameters, values, strict=True)), rest)

    arguments = (list(parameters.values()), *arguments)
    traced = make_fx(call)(*arguments)
    # Saved tensors are traced as detached, which would cut the second derivative.
    for node in traced.graph.find_nodes(op="call_function", target=torch.ops.aten.detach.default):
        node.replace_all_uses_with(node.args[0])
        traced.graph.erase_node(node)
    traced.recompile()
    return traced, arguments


class Trainer:
    """Has its own copy of the model, so that modes can take turns."""

    def __init__(self, task: Task, mode: str) -> None:
        self._task, self._mode = task, mode
        self.module = copy.deepcopy(task.module)
        self._call: Callable[..., Any] = self.module
        self._arguments = task.arguments
        if backend := MODES[mode].backend:
            if task.differentiates:
                self._call, self._arguments = _trace(self.module, task.arguments)
            graphs = "reduce-overhead" if MODES[mode].graphs_of else None
            self._call = torch.compile(self._call, backend=backend, mode=graphs)

    def context(self) -> AbstractContextManager[object]:
        """To be entered around the steps."""
        return idx.torch.enable() if self._mode == "enable" else nullcontext()

    def step(self) -> None:
        torch.compiler.cudagraph_mark_step_begin()  # type: ignore[no-untyped-call]
        self.module.zero_grad()
        loss = self._task.loss(self._call(*self._arguments, **self._task.keywords))
        torch.autograd.backward(loss)

    def compute_gradients(self) -> Tensor:
        """Takes a step, and returns a copy of all gradients as one vector."""
        self.step()
        parts = [
            torch.zeros_like(p) if p.grad is None else p.grad for p in self.module.parameters()
        ]
        return torch.cat([part.flatten() for part in parts]).float()
