# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Hooks the rewrite into Inductor. Slow to import, so it is loaded at the first compilation."""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
from functorch.compile import make_boxed_func  # type: ignore[import-untyped,unused-ignore]
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._inductor import custom_graph_pass
from torch._inductor.compile_fx import compile_fx, get_cpp_wrapper_config
from torch._inductor.custom_graph_pass import CustomGraphPass, CustomPartitionerFn
from torch.fx import Graph, GraphModule

from idx._native import ELEMENTS, TermKind
from idx.torch.backend._decompositions import Decompositions
from idx.torch.backend._guards import tiling
from idx.torch.backend._guards.negated_gradients import resolve_negated_gradients
from idx.torch.backend._guards.negative_indices import refuse_negative_indices
from idx.torch.backend._guards.overlap import refuse_overlap
from idx.torch.backend._guards.overwritten import (
    Passes,
    copy_between_inputs,
    keep_returned_clones,
    keep_returned_updates,
    partition,
)
from idx.torch.backend._guards.write_order import (
    fence_complex_writes,
    finish_reads_before_writes,
    keep_order_when_fused,
)
from idx.torch.backend._launches import call_launches, expand_operators
from idx.torch.backend._lowerings import register_lowerings
from idx.torch.backend._report import Decision
from idx.torch.backend._rewrites.checks import drop_repeated_checks
from idx.torch.backend._rewrites.maps import fuse_maps
from idx.torch.backend._rewrites.scatters import rewrite

_logger = logging.getLogger("idx.torch")

Rewrite = Callable[[Graph], list[Decision]]


def _start(graph: Graph) -> list[Decision]:
    decisions = rewrite(graph)
    keep_returned_clones(graph)
    return decisions


def _finish(graph: Graph) -> list[Decision]:
    decisions = fuse_maps(graph)
    graph.eliminate_dead_code()
    drop_repeated_checks(graph)
    refuse_negative_indices(graph)
    copy_between_inputs(graph)
    keep_returned_updates(graph)
    return decisions


def _finish_for_inductor(graph: Graph) -> list[Decision]:
    decisions = _finish(graph)
    expand_operators(graph)
    resolve_negated_gradients(graph)
    tiling.avoid_tiled_sums(graph)
    return decisions


def _guard_updates(graph: Graph) -> list[Decision]:
    """By now Inductor has removed the copies that it thinks idle, so all aliases show."""
    finish_reads_before_writes(graph)
    return []


# Inductor's slots. The joint one comes before the partitioner, and the others get each part.
_JOINT_SLOT = "joint_custom_pre_pass"
_PARTITIONER_SLOT = "custom_partitioner_fn"
_SCHEDULER_SLOT = "_pre_fusion_custom_pass"
_REWRITES: dict[str, Rewrite] = {
    _JOINT_SLOT: _start,
    "post_grad_custom_pre_pass": _finish_for_inductor,
    "post_grad_custom_post_pass": _guard_updates,
}


@functools.cache
def _source_digest() -> str:
    """Covers all that decides what a rewritten graph holds, and what its numbers mean."""
    sources = sorted(Path(__file__).resolve().parents[2].rglob("*.py"))
    codes = repr((ELEMENTS, {kind.name: kind.value for kind in TermKind})).encode()
    return hashlib.sha256(b"".join([codes, *map(Path.read_bytes, sources)])).hexdigest()


class _Pass:
    """Runs the passes that the user has put in the same slot, and then ours."""

    def __init__(self, slot: Any) -> None:
        # Newer versions of PyTorch also allow a list there.
        self._users_passes = list(filter(None, slot if isinstance(slot, list | tuple) else [slot]))

    def uuid(self) -> Any:
        """Part of the keys of Inductor's and AOTAutograd's caches. None turns them off."""
        keys = [p.uuid() if hasattr(p, "uuid") else None for p in self._users_passes]
        return (_source_digest(), *keys) if all(keys) else None


class _RewritePass(_Pass, CustomGraphPass):
    def __init__(self, slot: Any, own: Rewrite) -> None:
        super().__init__(slot)
        self._own = own

    def __call__(self, graph: Graph) -> None:
        for users_pass in self._users_passes:
            users_pass(graph)
        for decision in self._own(graph):
            _logger.info("%s", decision)


# Newer versions of PyTorch give these passes a class of their own.
_CustomSchedulerPass: Any = getattr(custom_graph_pass, "CustomSchedulerPass", CustomGraphPass)


class _SchedulerPass(_Pass, _CustomSchedulerPass):  # type: ignore[misc]
    def __call__(self, nodes: list[Any]) -> list[Any]:
        for users_pass in self._users_passes:
            nodes = users_pass(nodes)
        fence_complex_writes(nodes)
        keep_order_when_fused(nodes)
        call_launches(nodes)
        return nodes


class _Partitioner(CustomPartitionerFn):
    """Wraps the partitioner that the user has put in the slot, or else Inductor's."""

    def __init__(self, users: CustomPartitionerFn | None = None) -> None:
        self._users = users

    def __call__(self, gm: GraphModule, joint_inputs: Sequence[object], **options: Any) -> Passes:
        partitioner = self._users or min_cut_rematerialization_partition
        return partition(partitioner, gm, joint_inputs, **options)

    def uuid(self) -> Any:
        return self._users.uuid() if self._users else _source_digest()


def compile_with_rewrite(
    module: GraphModule,
    inputs: Sequence[Any],
    mode: str | None,
    options: Mapping[str, Any],
    name: str | None,
) -> Any:
    refuse_overlap(module)
    if any(isinstance(x, torch.Tensor) and x.is_neg() for x in inputs):
        # Inductor's kernels would read and write such an input without its sign.
        return interpreting_backend([])(module, inputs)
    register_lowerings()
    # The wrapper turns a mode and options into settings, and checks them, as for plain Inductor.
    settings = torch._TorchCompileInductorWrapper(mode, dict(options), None).config  # type: ignore[no-untyped-call]

    def get_users(slot: str) -> Any:
        return settings.get(slot, attrgetter(slot)(torch._inductor.config))

    for slot, own in _REWRITES.items():
        settings[slot] = _RewritePass(get_users(slot), own)
    settings[_PARTITIONER_SLOT] = _Partitioner(get_users(_PARTITIONER_SLOT))
    settings[_SCHEDULER_SLOT] = _SchedulerPass(get_users(_SCHEDULER_SLOT))
    settings[tiling.SETTING] = get_users(tiling.SETTING)
    if get_users("cpp_wrapper"):
        # Inductor forgets what this option implies when it compiles a backward pass later.
        with torch._inductor.config.patch(settings):
            settings |= get_cpp_wrapper_config()
    # The older versions of PyTorch have no names for compiled regions.
    takes_name = "compile_region_name" in inspect.signature(compile_fx).parameters
    naming: dict[str, Any] = {"compile_region_name": name} if takes_name else {}
    # These patches last only while this graph's forward and backward passes are compiled.
    return compile_fx(
        module, inputs, config_patches=settings, decompositions=Decompositions(), **naming
    )


def interpreting_backend(decisions: list[Decision]) -> Callable[..., Any]:
    """Returns a backend that rewrites as the real one does, but generates and caches no code."""

    def interpret(module: GraphModule, *_: Any, **_options: Any) -> Any:
        for part in module.modules():
            if isinstance(part, GraphModule):
                decisions.extend(_finish(part.graph))
                part.recompile()
        return make_boxed_func(module)

    # Inductor's own passes and partitioner run between the two rewrites, and affect the second.
    def backend(module: GraphModule, inputs: Sequence[Any]) -> Any:
        settings = {
            _JOINT_SLOT: lambda graph: decisions.extend(_start(graph)),
            _PARTITIONER_SLOT: _Partitioner(),
        }
        with torch._functorch.config.patch(
            enable_autograd_cache=False,
            enable_remote_autograd_cache=False,
            force_non_lazy_backward_lowering=True,
        ):
            return compile_fx(module, inputs, interpret, settings, Decompositions())

    return backend
