# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks and then times every contender on a workload."""

import gc
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata

import torch
from torch import Tensor

from benchmark import data, floor, idx_contender, numpy_peers, reference, timing, torch_peers
from benchmark.check import check
from benchmark.contender import Spelling, synchronize
from benchmark.reference import Expected
from benchmark.results import (
    DETERMINISTIC_PEERS,
    IDX_CONTENDERS,
    PEERS,
    RELAXED_STRATEGIES,
    SCATTER_MODES,
    Attempt,
    Result,
)
from benchmark.traffic import least_bytes
from benchmark.workloads import Workload, is_scatter


class DeviceError(RuntimeError):
    """The device is missing, or a fault has left it unusable."""


@dataclass(frozen=True)
class Settings:
    device: str
    peers: tuple[str, ...]
    strategies: tuple[str, ...]
    dynamic: bool
    options: str
    backend: bool


class Runner:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._on_gpu = settings.device == "cuda"
        if self._on_gpu and not torch.cuda.is_available():
            raise DeviceError("PyTorch finds no CUDA GPU")
        self.device_name = torch.cuda.get_device_name() if self._on_gpu else "CPU"
        self.copy_bytes_per_second = floor.measure_copy_rate(settings.device)

    def run(self, w: Workload) -> Result:
        """Records failures in the result, so that one does not end the run."""
        start = time.perf_counter()
        result = Result(w.name)
        try:
            self._fill(result, w)
        except Exception as error:
            message = f"cannot prepare the workload: {describe(error)}"
            result.attempts.append(Attempt("default", status="failed", message=message))
        result.wall_seconds = time.perf_counter() - start
        return result

    def release_memory(self) -> None:
        gc.collect()
        try:
            synchronize(self._settings.device)
            torch.cuda.empty_cache()
        except RuntimeError as error:
            raise DeviceError(f"the GPU is unusable: {describe(error)}") from error

    def _fill(self, result: Result, w: Workload) -> None:
        drawn = data.draw(w, self._settings.device)
        expected = reference.expected(w, drawn.arguments)
        result.least_bytes = least_bytes(w, drawn.distinct)
        result.floor_microseconds = floor.microseconds(
            result.least_bytes, self.copy_bytes_per_second
        )
        settings = self._settings
        own = (*SCATTER_MODES, *settings.strategies) if is_scatter(w) else ("default",)
        peers = [p for p in settings.peers if is_scatter(w) or p not in DETERMINISTIC_PEERS]
        # Compiling takes most of a sweep's time. All of it ends before any timing starts.
        with ThreadPoolExecutor() as pool:
            builds = {contender: pool.submit(self._build, contender, w) for contender in own}
        backend = ["backend"] if settings.backend else []
        for contender in (*own, *backend, *peers):
            try:
                if contender in builds:
                    build = builds[contender].result()
                    spellings = [idx_contender.spelling(w, build, drawn.arguments)] if build else []
                else:
                    spellings = _framework_spellings(contender, w, drawn.arguments)
            except Exception as error:
                result.attempts.append(_failure(contender, "", error))
            else:
                result.attempts += [_attempt(contender, s, expected) for s in spellings]

    def _build(self, contender: str, w: Workload) -> idx_contender.Build | None:
        settings = self._settings
        return idx_contender.build(
            w, contender, settings.device, dynamic=settings.dynamic, options=settings.options
        )


def _framework_spellings(name: str, w: Workload, arguments: Sequence[Tensor]) -> list[Spelling]:
    # JAX has a pool of its own, and cannot use what PyTorch's holds.
    torch.cuda.empty_cache()
    match name:
        case "eager":
            return torch_peers.eager(w, arguments)
        case "compile":
            return torch_peers.compiled(w, arguments, "inductor")
        case "backend":
            return torch_peers.compiled(w, arguments, "idx")
        case "csr":
            return torch_peers.specialists(w, arguments)
        case "numpy":
            return numpy_peers.spellings(w, arguments)
        case "det-torch":
            return torch_peers.deterministic(w, arguments)
    # Imported here so that everything else runs without JAX.
    from benchmark import jax_peers

    return jax_peers.spellings(w, arguments, deterministic=name == "det-jax")


def versions() -> dict[str, str]:
    found = {"torch": str(torch.__version__), "numpy": metadata.version("numpy")}
    try:
        found["jax"] = metadata.version("jax")
    except metadata.PackageNotFoundError:
        found["jax"] = "missing"
    return found


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}"


def _failure(contender: str, spelling: str, error: Exception) -> Attempt:
    return Attempt(contender, spelling, status="failed", message=describe(error))


def _attempt(contender: str, spelling: Spelling, expected: list[Expected]) -> Attempt:
    try:
        with spelling.mode():
            if contender in IDX_CONTENDERS:
                # From the third call on, a sort can be reused.
                spelling.poison()
                spelling.poison()
            accurate = contender not in ("relaxed", *RELAXED_STRATEGIES, *PEERS)
            verdict = check(spelling.call_once(), expected, accurate=accurate)
            if verdict.problem:
                return Attempt(
                    contender, spelling.name, None, verdict.error, "wrong", verdict.problem
                )
            microseconds = timing.microseconds(spelling.bind(), spelling.wait)
    except Exception as error:
        return _failure(contender, spelling.name, error)
    return Attempt(
        contender,
        spelling.name,
        microseconds,
        verdict.error,
        strategy=spelling.strategy,
        scratch_bytes=spelling.scratch_bytes,
    )
