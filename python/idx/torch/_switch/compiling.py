# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Has plain `torch.compile` use the backend while the switch is on.

Each turn of the switch guards the graphs that were compiled since the last one. So nothing need
watch compilations while it is off, and turning it back and forth compiles nothing anew.
"""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.fx import GraphModule

from idx.torch.backend import compile_graph

_Inductor: Any = torch._TorchCompileInductorWrapper

# For each state of the switch, whether it is in it.
_holds = {"off": True, "on": False}


@contextlib.contextmanager
def using_backend() -> Iterator[None]:
    compile_plainly = _Inductor.__call__
    _leave("off")
    _Inductor.__call__ = _compile
    try:
        yield
    finally:
        _Inductor.__call__ = compile_plainly
        _leave("on")


def _compile(self: Any, module: GraphModule, inputs: Sequence[Any], **more: Any) -> Any:
    options = self.config | (more.get("config_patches") or {})
    return compile_graph(module, inputs, options=options, name=getattr(self, "name", None))


def _leave(state: str) -> None:
    # A guard is given the frame's locals, which `get` takes for its default. No Python runs.
    guard = functools.partial(_holds.get, state)
    for guards in _find_guards():
        if not hasattr(guards, "idx_switch"):
            guards.idx_switch = state
            # The second has what the stance `skip_guard_eval_unsafe` checks.
            for root in filter(None, (guards.root, guards.diff_guard_root)):
                root.add_lambda_guard(guard, [f"idx.torch.enable() is {state}"], None)
    _holds.update({each: each != state for each in _holds})


def _find_guards() -> Iterator[Any]:
    """Yields those of each graph that plain `torch.compile` has cached."""
    converter = sys.modules.get("torch._dynamo.convert_frame")
    for reference in converter.input_codes.seen if converter else ():
        if code := reference():
            for entry in torch._C._dynamo.eval_frame._debug_get_cache_entry_list(code):
                if isinstance(entry.backend, _Inductor):
                    yield entry.guard_manager
