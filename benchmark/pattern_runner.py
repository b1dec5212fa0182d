# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks and then measures a pattern's forward and backward pass in each mode."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

import idx
import idx.torch
from benchmark import floor, pattern_models, pattern_numpy, pattern_sparse, timing
from benchmark.check import check_norms
from benchmark.contender import Spelling, synchronize
from benchmark.pattern_file import Pattern
from benchmark.pattern_models import Model, Problem
from benchmark.pattern_results import Measurement, Result
from benchmark.pattern_traffic import least_bytes
from benchmark.runner import describe
from benchmark.timing import Call

BACKENDS: dict[str, Any] = {"idx": "idx", "compile": "inductor"}

_CHECKED_CALLS = 3
_TOLERANCE = 1e-4
# Atomics add the terms of a crowded row one by one, and drift.
_PEER_TOLERANCE = 1e-2


def _in_torch(problem: Problem, model: Model) -> Spelling:
    """Like every mode, it returns the result and then the gradients."""

    def step() -> tuple[Tensor, ...]:
        out = model(problem.graph, *problem.inputs)
        return out.detach(), *torch.autograd.grad(out, problem.inputs, problem.out_grad)

    return Spelling("", lambda: step, lambda _: synchronize(problem.out_grad.device.type))


def _spelling(problem: Problem, mode: str) -> Spelling | None:
    """Returns None if the mode cannot express the pattern."""
    match mode:
        case "eager":
            return _in_torch(problem, problem.model)
        case "sparse":
            model = pattern_sparse.model(problem)
            return _in_torch(problem, model) if model else None
        case "numpy":
            return pattern_numpy.spelling(problem)
        case "jax":
            # Imported here so that everything else runs without JAX.
            from benchmark import pattern_jax

            return pattern_jax.spelling(problem)
    # Past a few recompilations of one function, PyTorch would fall back to eager.
    torch.compiler.reset()
    compiled = torch.compile(problem.model, backend=BACKENDS[mode], dynamic=False, fullgraph=True)
    return _in_torch(problem, compiled)


def _reference(problem: Problem) -> list[Tensor]:
    inputs, out_grad = [x.double() for x in problem.inputs], problem.out_grad.double()
    return _in_torch(problem._replace(inputs=inputs, out_grad=out_grad), problem.model).call_once()


def _have_equal_bits(results: Sequence[Tensor], others: Sequence[Tensor]) -> bool:
    pairs = zip(results, others, strict=True)
    return all(torch.equal(one.view(torch.int32), other.view(torch.int32)) for one, other in pairs)


def _check(spelling: Spelling, expected: Sequence[Tensor], tolerance: float) -> Measurement:
    spelling.poison()
    calls = [spelling.call_once() for _ in range(_CHECKED_CALLS)]
    idx.synchronize()
    verdicts = [check_norms(results, expected, tolerance) for results in calls]
    for verdict in verdicts:
        if verdict.problem:
            return Measurement("wrong", verdict.problem, verdict.error)
    return Measurement(
        error=max(verdict.error or 0.0 for verdict in verdicts),
        has_equal_bits=all(_have_equal_bits(calls[0], results) for results in calls[1:]),
    )


def _measure_peak_bytes(step: Call) -> int:
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return torch.cuda.max_memory_allocated() - before


def measure(spelling: Spelling, expected: Sequence[Tensor], mode: str, device: str) -> Measurement:
    checked = _check(spelling, expected, _TOLERANCE if mode == "idx" else _PEER_TOLERANCE)
    if checked.status != "ok":
        return checked
    return replace(
        checked,
        peak_bytes=_measure_peak_bytes(spelling.bind()) if device == "cuda" else None,
        microseconds=timing.microseconds(spelling.bind(), spelling.wait),
    )


def run(pattern: Pattern, modes: Sequence[str], device: str, copy_rate: float | None) -> Result:
    """Records failures in the result, so that one does not end the run."""
    try:
        problem = pattern_models.draw(pattern, device)
        expected = _reference(problem)
    except Exception as error:
        failure = Measurement("failed", f"cannot prepare the pattern: {describe(error)}")
        return Result(pattern.name, dict.fromkeys(modes, failure))

    by_mode = {}
    for mode in modes:
        try:
            if spelling := _spelling(problem, mode):
                by_mode[mode] = measure(spelling, expected, mode, device)
        except Exception as error:
            by_mode[mode] = Measurement("failed", describe(error))
    if copy_rate is None:
        return Result(pattern.name, by_mode)
    traffic = least_bytes(problem)
    return Result(pattern.name, by_mode, traffic, floor.microseconds(traffic, copy_rate))
