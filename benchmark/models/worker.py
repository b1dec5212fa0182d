# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Keeps a model's `Session` in a process of its own, as a fault leaves a process without a GPU."""

import multiprocessing
import traceback
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from benchmark.models.catalog import Model

_EXIT_SECONDS = 10


class WorkerError(RuntimeError):
    """The process raised an exception or died. It takes no more calls."""


def _serve(connection: Connection, model: Model, device: str, lock_path: str) -> None:
    warnings.simplefilter("ignore")
    try:
        # Imported here so that the parent process loads no framework.
        import torch

        from benchmark.models.gpu_lock import GpuLock
        from benchmark.models.session import Session

        # The modes share code objects, and past the limit PyTorch would fall back to eager.
        torch._dynamo.config.recompile_limit = 64
        lock = GpuLock(lock_path)
        lock.release_while_compiling()
        session = Session(model, device, lock)
        while True:
            method, arguments = connection.recv()
            connection.send(getattr(session, method)(*arguments))
    except Exception as error:
        summary = "".join(traceback.format_exception_only(error)).strip()
        with suppress(OSError):  # The parent ends a worker by closing its pipe.
            connection.send(WorkerError(f"{summary}\n\n{traceback.format_exc()}"))


class Worker:
    """Is blocked between calls."""

    def __init__(self, model: Model, device: str, lock_path: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, model, device, lock_path))
        self._process.start()
        theirs.close()

    def call(self, method: str, *arguments: object) -> Any:
        """Calls a method of the `Session`."""
        with suppress(OSError):  # It may have left an answer before it ended.
            self._connection.send((method, arguments))
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            self._process.join()
            raise WorkerError(f"the process died with status {self._process.exitcode}") from None
        if isinstance(answer, WorkerError):
            raise answer
        return answer

    def close(self) -> None:
        self._connection.close()
        # After a fault, an orderly exit may hang.
        self._process.join(_EXIT_SECONDS)
        self._process.kill()
        self._process.join()
