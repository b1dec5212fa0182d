# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps Inductor from moving the reads of a tensor past a write to it."""

import functools
from collections.abc import Callable
from typing import Any

from torch._inductor import lowering
from torch._inductor.dependencies import MemoryDep
from torch._inductor.scheduler import BaseSchedulerNode, SchedulerNode
from torch.utils._ordered_set import OrderedSet

from idx.torch._ops import backend_ops

lowering.register_lowering(backend_ops.copy, type_promotion_kind=None)(lowering.clone)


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
