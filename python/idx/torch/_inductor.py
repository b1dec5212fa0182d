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
from torch._inductor.compile_fx import compile_fx
from torch._inductor.custom_graph_pass import CustomGraphPass
from torch._inductor.decomposition import select_decomp_table
from torch.fx import Graph, GraphModule

from idx import _formulas
from idx.torch._maps import fuse_maps
from idx.torch._report import Decision
from idx.torch._rewrite import rewrite
from idx.torch._scatters import takes_embedding_backward

_logger = logging.getLogger("idx.torch")

Rewrite = Callable[[Graph], list[Decision]]

# Inductor's slots for passes: before the graph is partitioned, and on each of its parts.
_JOINT_SLOT = "joint_custom_pre_pass"
_REWRITES: dict[str, Rewrite] = {_JOINT_SLOT: rewrite, "post_grad_custom_pre_pass": fuse_maps}

_EMBEDDING_BACKWARD = torch.ops.aten.embedding_dense_backward.default


@functools.cache
def _source_digest() -> str:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(_formulas.__file__)]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _RewritePass(CustomGraphPass):
    """Runs the passes that the user has put in the same slot, and then the rewrite."""

    def __init__(self, slot: Any, own: Rewrite) -> None:
        self._own = own
        # Newer versions of PyTorch also allow a list there.
        self._users_passes = list(filter(None, slot if isinstance(slot, list | tuple) else [slot]))

    def __call__(self, graph: Graph) -> None:
        for users_pass in self._users_passes:
            users_pass(graph)
        for decision in self._own(graph):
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
    for slot, own in _REWRITES.items():
        settings[slot] = _RewritePass(
            settings.get(slot, getattr(torch._inductor.config, slot)), own
        )
    # These patches last only while this graph's forward and backward passes are compiled.
    return compile_fx(module, inputs, config_patches=settings, decompositions=_Decompositions())


def interpreting_backend(decisions: list[Decision]) -> Callable[..., Any]:
    """Returns a backend that rewrites as the real one does, but generates and caches no code."""

    def interpret(module: GraphModule, *_: Any, **_options: Any) -> Any:
        for part in module.modules():
            if isinstance(part, GraphModule):
                decisions.extend(fuse_maps(part.graph))
                part.recompile()
        return make_boxed_func(module)

    # Inductor's own passes and partitioner run between the two rewrites, and affect the second.
    def backend(module: GraphModule, inputs: Sequence[Any]) -> Any:
        settings = {_JOINT_SLOT: lambda graph: decisions.extend(rewrite(graph))}
        with torch._functorch.config.patch(
            enable_autograd_cache=False,
            enable_remote_autograd_cache=False,
            force_non_lazy_backward_lowering=True,
        ):
            return compile_fx(module, inputs, interpret, settings, _Decompositions())

    return backend
