# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reports which of a model's indexing ops idx takes."""

import dataclasses
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import Node
from torch.utils._pytree import tree_leaves

from idx.torch import _switch
from idx.torch._ops.library import Operator
from idx.torch.backend._report import Decision, Report, find_location, get_name


def explain(model: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Calls `model(*args, **kwargs)` once, and reports what `backend="idx"` replaces in it.

    Under `enable()` it runs the model as it is, eager code too, and reports what ran where.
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
    backend = interpreting_backend(decisions)
    is_switched = _switch.is_enabled()
    # Dynamo compiles a function only a few times, and this must not count as one of them.
    torch.compiler.reset()
    try:
        if is_switched:
            with torch.compiler.set_stance(force_backend=backend):
                _observe(lambda: model(*args, **kwargs), decisions)
        else:
            torch.compile(model, backend=backend)(*args, **kwargs)
    finally:
        torch.compiler.reset()
    return Report(
        replaced=tuple(decision for decision in decisions if decision.replacement),
        left=tuple(decision for decision in decisions if not decision.replacement),
        has_eager_ops=is_switched,
    )


def _observe(run: Callable[[], object], decisions: list[Decision]) -> None:
    has_run_backward = False

    def note(op: Operator, replacement: str | None, reason: str) -> None:
        nonlocal has_run_backward
        node: Any = torch._C._current_autograd_node()
        has_run_backward |= bool(node)
        stack = traceback.extract_stack()
        # The ops of a graph have been decided on already.
        if any(frame.filename.startswith("<eval_with_key>") for frame in stack):
            return
        frames = node.metadata.get("traceback_", ()) if node else stack.format()
        location = find_location("".join(frames))
        decisions.append(Decision(get_name(op), replacement, reason, bool(node), location))

    with (
        _switch.observing(note),
        # This has each node of autograd remember its line.
        torch.autograd.set_detect_anomaly(True, check_nan=False),
        torch._functorch.config.patch(donated_buffer=False),
    ):
        results = [x for x in _find_tensors(run()) if x.grad_fn]
        if not has_run_backward:
            _run_backward(results)


def _find_tensors(result: object) -> Iterator[Tensor]:
    for leaf in tree_leaves(result):
        if isinstance(leaf, Tensor):
            yield leaf
        elif dataclasses.is_dataclass(leaf):
            yield from _find_tensors([getattr(leaf, f.name) for f in dataclasses.fields(leaf)])


def _run_backward(results: list[Tensor]) -> None:
    if leaves := _find_leaves(results):
        seeds = list(map(torch.ones_like, results))
        try:
            torch.autograd.grad(results, leaves, seeds, retain_graph=True, allow_unused=True)
        except RuntimeError as error:  # A reentrant checkpoint can only set `.grad`.
            warnings.warn(f"the report lacks part of the backward pass: {error}", stacklevel=4)


def _find_leaves(results: list[Tensor]) -> list[Tensor]:
    """Returns the tensors that `backward` would give gradients, which `explain` must not."""
    pending: list[Node | None] = [result.grad_fn for result in results]
    seen: dict[Any, None] = {}
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen[node] = None
            pending += (before for before, _ in node.next_functions)
    return [node.variable for node in seen if hasattr(node, "variable")]
