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


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _RewritePass(CustomGraphPass):
    """Runs the pass that the user has put in the same slot, if any, and then the rewrite."""

    def __init__(self, users_pass: Callable[[Graph], None] | None) -> None:
        self._users_pass = users_pass

    def __call__(self, graph: Graph) -> None:
        if self._users_pass is not None:
            self._users_pass(graph)
        for decision in rewrite(graph):
            _logger.info("%s", decision)

    def uuid(self) -> Any:
        """Part of the keys of Inductor's and AOTAutograd's caches. None turns them off."""
        if self._users_pass is None:
            return _source_digest()
        if isinstance(self._users_pass, CustomGraphPass) and self._users_pass.uuid():
            return (_source_digest(), self._users_pass.uuid())
        return None


def _decompositions() -> dict[Any, Callable[..., Any]]:
    """Inductor's table, except that an embedding's gradient reaches the rewrite in one piece.

    Decomposed, it would mask and widen the whole incoming gradient before the sum.
    """
    table = dict(select_decomp_table())
    backward = torch.ops.aten.embedding_dense_backward.default
    decompose = table[backward]

    def unless_taken(grad: Any, index: Any, rows: Any, padding: Any, scale: bool) -> Any:
        if takes_embedding_backward(grad, index, scale):
            return NotImplemented
        return decompose(grad, index, rows, padding, scale)

    return table | {backward: unless_taken}


def compile_with_rewrite(
    module: GraphModule, inputs: Sequence[Any], mode: str | None, options: Mapping[str, Any]
) -> Any:
    # The wrapper turns a mode and options into settings, and checks them, as for plain Inductor.
    settings = torch._TorchCompileInductorWrapper(mode, dict(options), None).config  # type: ignore[no-untyped-call]
    slot = "joint_custom_pre_pass"
    settings[slot] = _RewritePass(settings.get(slot, getattr(torch._inductor.config, slot)))
    # These patches last only while this graph's forward and backward passes are compiled.
    return compile_fx(module, inputs, config_patches=settings, decompositions=_decompositions())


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
        decompositions=_decompositions(),
        keep_inference_input_mutations=True,
    )
