# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Contexts: one for each thread, target and device."""

import contextlib
import ctypes
import threading
import weakref
from typing import Protocol

from idx._capi import Allocator, check, library


class Framework(Protocol):
    """An array library whose memory and streams a context borrows."""

    allocator: Allocator

    def wait(self) -> None:
        """Waits for the work on all of its streams."""


class Context:
    """Owns an IdxContext."""

    def __init__(self, target: str, device: int) -> None:
        self._library = library()
        self.handle = ctypes.c_void_p()
        check(self._library.idxContextCreate(target.encode(), device, ctypes.byref(self.handle)))
        # At exit the driver may already be gone, and there is nothing to gain.
        weakref.finalize(self, self._library.idxContextDestroy, self.handle).atexit = False
        self.framework: Framework | None = None
        self._stream = 0

    def bind(self, framework: Framework | None, stream: int) -> None:
        """Runs later calls on `stream`, with the framework's allocator or else the default."""
        if framework is not self.framework:
            self._wait_for_framework()
            allocator = framework.allocator if framework else None
            check(self._library.idxContextSetAllocator(self.handle, allocator))
            self.framework = framework
        if stream != self._stream:
            check(self._library.idxContextSetStream(self.handle, stream))
            self._stream = stream

    def synchronize(self) -> None:
        self._wait_for_framework()
        check(self._library.idxContextSynchronize(self.handle))

    def allocate(self, size: int) -> int:
        memory = ctypes.c_void_p()
        check(self._library.idxContextAllocate(self.handle, size, ctypes.byref(memory)))
        return memory.value or 0

    def free(self, memory: int) -> None:
        check(self._library.idxContextFree(self.handle, memory))

    def copy_to_device(self, device: int, host: int, size: int) -> None:
        check(self._library.idxContextCopyToDevice(self.handle, device, host, size))

    def copy_to_host(self, host: int, device: int, size: int) -> None:
        check(self._library.idxContextCopyToHost(self.handle, host, device, size))

    def _wait_for_framework(self) -> None:
        # The library knows only the latest stream, but earlier calls and graph
        # replays may still be running on others.
        if self.framework:
            self.framework.wait()


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.contexts: dict[tuple[str, int], Context] = {}


_thread = _ThreadState()


def get_context(target: str, device: int = 0) -> Context:
    """Returns the calling thread's context, which the first call creates."""
    context = _thread.contexts.get((target, device))
    if context is None:
        context = _thread.contexts[target, device] = Context(target, device)
    return context


def synchronize() -> None:
    """Waits for the calling thread's calls, then raises and clears a pending device error."""
    # The stack reaches every context even if one of them raises.
    with contextlib.ExitStack() as stack:
        for context in _thread.contexts.values():
            stack.callback(context.synchronize)
