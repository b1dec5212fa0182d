# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Hooks the rewrite into Inductor. Slow to import, so it is loaded at the first compilation."""

import functools
import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from functorch.compile import make_boxed_func  # type: ignore[import-untyped,unused-ignore]
from torch import Tensor
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._inductor.compile_fx import compile_fx
from torch._inductor.custom_graph_pass import CustomGraphPass
from torch._inductor.decomposition import select_decomp_table
from torch.fx import Graph, GraphModule

from idx.torch._report import Decision
from idx.torch._rewrite import rewrite
from idx.torch._scatters import takes_embedding_backward

_logger = logging.getLogger("idx.torch")

_EMBEDDING_BACKWARD = torch.ops.aten.embedding_dense_backward.default


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _RewritePass(CustomGraphPass):
    """Runs the passes that the user has put in the same slot, and then the rewrite."""

    def __init__(self, slot: Any) -> None:
        # Newer versions of PyTorch also allow a list there.
        self._users_passes = list(filter(None, slot if isinstance(slot, list | tuple) else [slot]))

    def __call__(self, graph: Graph) -> None:
        for users_pass in self._users_passes:
            users_pass(graph)
        for decision in rewrite(graph):
            _logger.info("%s", decision)

    def uuid(self) -> Any:
        """Part of the keys of Inductor's and AOTAutograd's caches. None turns them off."""
        keys = [p.uuid() if isinstance(p, CustomGraphPass) else None for p in self._users_passes]
        return (_source_digest(), *keys) if all(keys) else None


class _Decompositions(dict[Any, Callable[..., Any]]):
    """Inductor's table, except that an embedding's gradient reaches the rewrite in one piece.

    Decomposed, it would mask and widen the whole incoming gradient before the sum.
    """

    def __init__(self) -> None:
        super().__init__(select_decomp_table())
        self[_EMBEDDING_BACKWARD] = _decompose_embedding_backward

    def __reduce__(self) -> tuple[Any, ...]:
        # Newer versions of PyTorch pickle the table for the cache key, which its entries refuse.
        return _Decompositions, ()


def _decompose_embedding_backward(
    grad: Tensor, index: Tensor, rows: int, padding_row: int, scale_by_frequency: bool
) -> Any:
    if not takes_embedding_backward(grad, index):
        decompose = select_decomp_table()[_EMBEDDING_BACKWARD]
        return decompose(grad, index, rows, padding_row, scale_by_frequency)
    if not scale_by_frequency:
        return NotImplemented
    counts = index.new_zeros(rows).index_put((index,), torch.ones_like(index), accumulate=True)
    frequency = torch.ops.aten.index(counts, [index]).unsqueeze(-1)
    return _EMBEDDING_BACKWARD(grad / frequency, index, rows, padding_row, False)


def compile_with_rewrite(
    module: GraphModule, inputs: Sequence[Any], mode: str | None, options: Mapping[str, Any]
) -> Any:
    # The wrapper turns a mode and options into settings, and checks them, as for plain Inductor.
    settings = torch._TorchCompileInductorWrapper(mode, dict(options), None).config  # type: ignore[no-untyped-call]
    slot = "joint_custom_pre_pass"
    settings[slot] = _RewritePass(settings.get(slot, getattr(torch._inductor.config, slot)))
    # These patches last only while this graph's forward and backward passes are compiled.
    return compile_fx(module, inputs, config_patches=settings, decompositions=_Decompositions())


def interpreting_backend(decisions: list[Decision]) -> Callable[..., Any]:
    """Returns a backend that rewrites as the real one does, but generates and caches no code."""

    def apply(module: GraphModule) -> GraphModule:
        for part in module.modules():
            if isinstance(part, GraphModule):
                decisions.extend(rewrite(part.graph))
                part.recompile()
        return module

    def partition(module: GraphModule, inputs: Any, **options: Any) -> Any:
        return min_cut_rematerialization_partition(apply(module), inputs, **options)

    return aot_autograd(
        fw_compiler=lambda module, _: make_boxed_func(module),
        inference_compiler=lambda module, _: make_boxed_func(apply(module)),
        partition_fn=partition,
        decompositions=_Decompositions(),
        keep_inference_input_mutations=True,
    )
