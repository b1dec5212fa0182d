# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps Inductor from moving the reads of a tensor across a write to it."""

import functools
from collections.abc import Callable
from itertools import product
from typing import Any

from torch import Tensor
from torch._inductor import ir
from torch._inductor.dependencies import Dep, MemoryDep, WeakDep
from torch._inductor.scheduler import BaseSchedulerNode, SchedulerNode
from torch._inductor.virtualized import V
from torch.fx import Graph, Node
from torch.utils._ordered_set import OrderedSet

from idx.torch._ops import backend_ops
from idx.torch.backend._analysis.graph import aten, is_alias, operand
from idx.torch.backend._analysis.memory import UPDATES, find_memory


def finish_reads_before_writes(graph: Graph) -> None:
    """Inductor defers element-wise code, and may not see that it reads a view of another dtype."""
    viewed = set(map(find_memory, filter(_changes_dtype, graph.nodes)))
    for node in graph.nodes:
        if node.target in (*UPDATES, aten.copy_.default) and find_memory(operand(node)) in viewed:
            with graph.inserting_before(node):
                graph.call_function(backend_ops.finish_reads)


def _changes_dtype(node: Node) -> bool:
    if not is_alias(node):
        return False
    view, base = node.meta.get("val"), operand(node).meta.get("val")
    return isinstance(view, Tensor) and isinstance(base, Tensor) and view.dtype != base.dtype


def fence_complex_writes(nodes: list[BaseSchedulerNode]) -> None:
    """Views of complex tensors are calls, so Inductor cannot tell who reads what is written."""
    calls = [node.node for node in nodes if isinstance(node.node, ir.FallbackKernel)]
    views = [call for call in calls if getattr(call.op_overload, "is_view", False)]
    viewed = {name for view in views for name in view.alias_names}
    fence, since = list[BaseSchedulerNode](), list[BaseSchedulerNode]()
    for node in nodes:
        written = (name for buffer in node.get_outputs() for name in buffer.get_mutations())
        if any(name in viewed or V.graph.get_dtype(name).is_complex for name in written):
            _await(node, fence + since)
            fence, since = [node], []
        else:
            _await(node, fence)
            since.append(node)


def _await(node: BaseSchedulerNode, earlier: list[BaseSchedulerNode]) -> None:
    for other, part in product(earlier, {node, *node.get_nodes()}):
        names = other.get_buffer_names()
        order = OrderedSet[Dep](WeakDep(name, part.get_name(), is_fake=True) for name in names)
        part.set_read_writes(part.read_writes.with_read(order))
        part.ancestors |= other.ancestors | other.get_operation_names()


def keep_order_when_fused(nodes: list[BaseSchedulerNode]) -> None:
    """To fuse loops for a CPU, PyTorch 2.11 reshapes one and forgets the writes that it awaits."""
    for node in nodes:
        if isinstance(node, SchedulerNode) and node.is_cpu():
            reshape = functools.partial(_reshape, node, node.recompute_size_and_body)
            node.recompute_size_and_body = reshape  # type: ignore[method-assign]


def _reshape(node: SchedulerNode, reshape: Callable[..., None], **options: Any) -> None:
    awaited = OrderedSet(dep for dep in node.read_writes.reads if not isinstance(dep, MemoryDep))
    reshape(**options)
    node.set_read_writes(node.read_writes.rename(node.mutation_renames).with_read(awaited))
