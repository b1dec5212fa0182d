# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has plain `torch.compile` use the backend while the switch is on."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import GraphModule

from idx.torch.backend import compile_graph


@functools.cache
def watch(is_enabled: Callable[[], bool]) -> None:
    """Makes the state of the switch a guard of every graph from now on.

    That goes on while the switch is off, so that turning it back and forth compiles nothing anew.
    """
    wrapper: Any = torch._TorchCompileInductorWrapper
    compile_plainly = wrapper.__call__

    @functools.wraps(compile_plainly)
    def compile_by_switch(
        self: Any, module: GraphModule, inputs: Sequence[Any], **more: Any
    ) -> Any:
        _guard(is_enabled)
        if not is_enabled():
            return compile_plainly(self, module, inputs, **more)
        options = self.config | (more.get("config_patches") or {})
        return compile_graph(module, inputs, options=options, name=getattr(self, "name", None))

    wrapper.__call__ = compile_by_switch
    # The graphs so far lack that guard.
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset_code_caches()


def _guard(is_enabled: Callable[[], bool]) -> None:
    from torch._dynamo.guards import install_guard
    from torch._dynamo.source import GlobalStateSource
    from torch._guards import TracingContext

    was_on = is_enabled()

    def IDX_SWITCH(builder: Any, _guard: object) -> None:  # Dynamo's logs show this name.
        reason = f"idx.torch.enable() is {'on' if was_on else 'off'}"
        builder.guard_manager.root.add_lambda_guard(
            lambda _: is_enabled() == was_on, [reason], None
        )

    if TracingContext.try_get():
        install_guard(GlobalStateSource().make_guard(IDX_SWITCH))
