# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiled programs."""

import ctypes
import sys
import weakref
from typing import Any

from idx import _numpy
from idx._capi import check, decode, library
from idx._function import Function


class Program:
    """A compiled function; `compile` makes one. Several threads may call it at once."""

    def __init__(self, handle: ctypes.c_void_p, target: str, function: str | None) -> None:
        weakref.finalize(self, library().idxProgramDestroy, handle).atexit = False
        self._handle = handle
        self._target = target
        found = ctypes.c_void_p()
        name = None if function is None else function.encode()
        check(library().idxProgramLookupFunction(handle, name, ctypes.byref(found)))
        self._function = Function(found)

    @property
    def ptx(self) -> str:
        """The kernels' PTX; empty unless the target is "cuda"."""
        return decode(library().idxProgramGetPTX(self._handle))

    @property
    def diagnostics(self) -> str:
        """The compiler's warnings and remarks, which with `print-plan` include the plans."""
        return decode(library().idxProgramGetDiagnostics(self._handle))

    def __call__(self, *arguments: Any) -> Any:
        """Calls the function; returns None, its one result, or a tuple of its results.

        With NumPy arrays, the call waits and raises every error. With PyTorch
        tensors on "cuda", it is queued on the current stream, and `synchronize`
        raises what a kernel finds. To capture it in a CUDA graph, call it once
        beforehand, and keep the program for as long as the graph.
        """
        self._check_count(arguments)
        if self._target == "cuda" and self._has_torch_tensor(arguments):
            from idx import _torch

            results: list[Any] = _torch.call(self._function, arguments)
        else:
            results = _numpy.call(self._function, self._target, arguments)
        return results[0] if len(results) == 1 else tuple(results) or None

    def scratch_bytes(self, *arguments: Any) -> int:
        """Returns the most scratch that a call with these arguments would hold at one time.

        Results do not count. Nothing is allocated or launched, and no array is read.
        The target "cpu" has no such query, and raises ValueError.
        """
        self._check_count(arguments)
        if self._target == "cuda" and self._has_torch_tensor(arguments):
            from idx import _torch

            return _torch.scratch_bytes(self._function, arguments)
        return _numpy.scratch_bytes(self._function, self._target, arguments)

    def _check_count(self, arguments: tuple[Any, ...]) -> None:
        expected = len(self._function.parameters)
        if len(arguments) != expected:
            raise TypeError(f"the function takes {expected} arguments, but got {len(arguments)}")

    @staticmethod
    def _has_torch_tensor(arguments: tuple[Any, ...]) -> bool:
        # Whoever has a tensor has imported torch already.
        torch = sys.modules.get("torch")
        return torch is not None and any(isinstance(value, torch.Tensor) for value in arguments)


def compile(
    mlir_text: str,
    target: str = "cpu",
    *,
    options: str = "",
    function: str | None = None,
    name: str = "<source>",
) -> Program:
    """Compiles a module for `target`: "cpu", "cuda" or "cuda-sim".

    `options` are those of the target's pipeline, such as "chip=sm_80 print-plan".
    `function` names the one to call, by default the only public one or `main`.
    `name` is the file name in messages.
    """
    source = mlir_text.encode()
    handle = ctypes.c_void_p()
    status = library().idxProgramCompile(
        source, len(source), name.encode(), target.encode(), options.encode(), ctypes.byref(handle)
    )
    check(status)
    return Program(handle, target, function)
