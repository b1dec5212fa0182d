# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Lets processes compile at the same time, but use the GPU one at a time.

Inductor tunes a kernel by timing it at its first launch, which needs an idle GPU.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch._dynamo.callback import on_compile_end, on_compile_start
from torch._inductor.runtime.benchmarking import benchmarker


class GpuLock:
    """A lock on a file or folder, since the system frees that of a process that dies."""

    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        # Whether it is held, in each of the scopes that are open.
        self._scopes = [False]

    @contextmanager
    def held(self) -> Iterator[None]:
        self._enter(True)
        try:
            yield
        finally:
            self._leave()

    def release_while_compiling(self) -> None:
        """Compilation happens inside the first steps, and takes most of their time."""

        def start(event: Any) -> None:
            self._enter(event.callback_trigger.name not in ("DYNAMO", "LAZY_BACKWARD"))

        on_compile_start(start)
        on_compile_end(lambda _: self._leave())
        # The compiler times matmuls itself, to decide whether to pad them.
        benchmarker.benchmark_gpu = self.held()(benchmarker.benchmark_gpu)  # type: ignore[method-assign]

    def _enter(self, is_held: bool) -> None:
        self._scopes.append(is_held)
        self._apply()

    def _leave(self) -> None:
        self._scopes.pop()
        self._apply()

    def _apply(self) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_EX if self._scopes[-1] else fcntl.LOCK_UN)
