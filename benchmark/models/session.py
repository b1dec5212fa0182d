# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What a model's own process does: it checks and times the modes that it is asked to."""

import gc
import importlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch._dynamo.pgo import reset_code_state
from torch._inductor.async_compile import shutdown_compile_workers

import idx
from benchmark import timing
from benchmark.check import check_norms
from benchmark.contender import synchronize
from benchmark.models.catalog import Model
from benchmark.models.gpu_lock import GpuLock
from benchmark.models.results import Measurement
from benchmark.models.task import Source, Task
from benchmark.models.trainer import Trainer

# CUDA graphs are replayed from the third step on.
_WARM_UP_STEPS = 3
_CHECKED_STEPS = 4
_BATCH_STEPS = 10


def check_gradients(steps: Iterator[Tensor], expected: Tensor, tolerance: float) -> Measurement:
    # `check_norms` is lenient with norms below 1.
    scale = expected.norm()
    first, error, has_equal_bits = None, 0.0, True
    for gradients in steps:
        verdict = check_norms([gradients / scale], [expected / scale], tolerance)
        if verdict.problem:
            problem = verdict.problem.replace("result 0", "the gradient")
            return Measurement("wrong", problem, verdict.error)
        bits = gradients.view(torch.int32)
        first = bits if first is None else first
        error = max(error, verdict.error or 0.0)
        has_equal_bits &= torch.equal(bits, first)
    return Measurement(error=error, has_equal_bits=has_equal_bits)


class Session:
    def __init__(self, model: Model, device: str, lock: GpuLock) -> None:
        self._model, self._device, self._lock = model, device, lock
        self._trainers: dict[str, Trainer] = {}
        build = getattr(importlib.import_module(f"{__package__}.{model.module}"), model.name)
        with self._using_gpu():
            self._task: Task = build(Source(device))
            self._expected = Trainer(self._task, "eager").compute_gradients()

    def describe(self) -> str:
        return self._task.description

    def check(self, mode: str) -> Measurement:
        """Also compiles the mode and warms it up."""
        # Dynamo makes dynamic the sizes that it has seen change, also under an earlier mode.
        reset_code_state()
        with self._using_gpu():
            trainer = self._trainers[mode] = Trainer(self._task, mode)
            with self._turn(trainer):
                for _ in range(_WARM_UP_STEPS):
                    trainer.step()
                steps = (trainer.compute_gradients() for _ in range(_CHECKED_STEPS))
                return check_gradients(steps, self._expected, self._model.tolerance)

    def settle(self) -> None:
        """Leaves nothing that would wake up while this process or another is timed."""
        shutdown_compile_workers()
        # With the frameworks loaded, one full collection outlasts a whole batch.
        gc.freeze()

    def time_batch(self, mode: str) -> float:
        """Returns the milliseconds of a step."""
        trainer = self._trainers[mode]
        with self._turn(trainer):
            # Another mode has had the caches and the memory pool.
            trainer.step()
            synchronize(self._device)
            return 1e3 * timing.batch(
                trainer.step, lambda _: synchronize(self._device), _BATCH_STEPS
            )

    @contextmanager
    def _using_gpu(self) -> Iterator[None]:
        with self._lock.held():
            yield
            # The other processes need the memory.
            torch.cuda.empty_cache()

    @contextmanager
    def _turn(self, trainer: Trainer) -> Iterator[None]:
        with trainer.context():
            yield
        # A fault must show in the turn of the mode that caused it.
        idx.synchronize()
        synchronize(self._device)
        # Another mode's CUDA graphs may overwrite the gradients.
        trainer.module.zero_grad()
