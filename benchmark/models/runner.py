# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Prepares several models at once, and then times each while the others are idle."""

import functools
import importlib.util
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchmark.models.catalog import MODES, Model
from benchmark.models.results import Measurement, Result
from benchmark.models.worker import Worker, WorkerError

_BATCHES = 7


class _Job:
    """One model. After a mode has failed, a new process starts over with the others."""

    def __init__(self, model: Model, modes: Sequence[str], device: str, lock_path: str) -> None:
        self._start = functools.partial(Worker, model, device, lock_path)
        self._worker: Worker | None = None
        self._is_cancelled = False
        self.result = Result(model.name, {mode: Measurement() for mode in modes})
        if model.package and not importlib.util.find_spec(model.package):
            self._drop(modes, "skipped", f"the package {model.package} is not installed")

    def prepare(self) -> None:
        while self._modes and not self._worker and not self._is_cancelled:
            worker = self._worker = self._start()
            at_fault = self._modes
            try:
                self.result.description = worker.call("describe")
                for mode in self._modes:
                    at_fault = [mode]
                    checked = self.result.by_mode[mode] = worker.call("check", mode)
                    self._log(mode, checked.status)
                worker.call("settle")
            except WorkerError as error:
                self._fail(at_fault, error)

    def time(self) -> None:
        """The modes take turns, so that the noise of the host hits all."""
        while self._modes and self._worker:
            batches: dict[str, list[float]] = {mode: [] for mode in self._modes}
            try:
                for mode in self._modes * _BATCHES:
                    batches[mode].append(self._worker.call("time_batch", mode))
            except WorkerError as error:
                self._fail([mode], error)
                self.prepare()
            else:
                for mode, times in batches.items():
                    self.result.by_mode[mode] = replace(
                        self.result.by_mode[mode],
                        milliseconds=statistics.median(times),
                        batches=times,
                    )
                break

    def close(self) -> None:
        self._is_cancelled = True
        self._stop_worker()

    @property
    def _modes(self) -> list[str]:
        return [mode for mode, m in self.result.by_mode.items() if m.status == "ok"]

    def _stop_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def _fail(self, modes: Sequence[str], error: WorkerError) -> None:
        self._stop_worker()
        self._drop(modes, "failed", str(error))
        # Each failure costs a new process, and the same kernels would fail again.
        for mode in self._modes:
            if MODES[mode].graphs_of in modes:
                self._drop([mode], "skipped", f"{MODES[mode].graphs_of} failed")

    def _drop(self, modes: Sequence[str], status: str, message: str) -> None:
        for mode in modes:
            self.result.by_mode[mode] = Measurement(status, message)
            self._log(mode, status)

    def _log(self, mode: str, status: str) -> None:
        sys.stderr.write(f"{self.result.name}, {mode}: {status}\n")


def run(models: Sequence[Model], modes: Sequence[str], device: str, jobs: int) -> Iterator[Result]:
    """Records failures in the results, so that one does not end the run."""
    with tempfile.TemporaryDirectory() as lock_path, ThreadPoolExecutor(jobs) as pool:
        for start in range(0, len(models), jobs):
            group = [
                _Job(model, modes, device, lock_path) for model in models[start : start + jobs]
            ]
            try:
                list(pool.map(_Job.prepare, group))
                for job in group:
                    job.time()
                    job.close()
                    yield job.result
            finally:
                for job in group:
                    job.close()
