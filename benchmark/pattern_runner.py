# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks and then measures a pattern's forward and backward pass in each mode."""

import functools
import gc
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

import idx
import idx.torch
from benchmark import pattern_models, timing
from benchmark.check import check_norms
from benchmark.contender import synchronize
from benchmark.pattern_file import Pattern
from benchmark.pattern_models import Graph, Model
from benchmark.pattern_results import Measurement, Result
from benchmark.runner import describe

BACKENDS: dict[str, Any] = {"idx": "idx", "compile": "inductor"}

_CHECKED_CALLS = 3
_TOLERANCE = 1e-4
# Atomics add the terms of a crowded row one by one, and drift.
_PEER_TOLERANCE = 1e-2

# Returns the result and then the gradients.
Step = Callable[[], list[Tensor]]


def _step(model: Model, graph: Graph, inputs: Sequence[Tensor], out_grad: Tensor) -> list[Tensor]:
    out = model(graph, *inputs)
    return [out.detach(), *torch.autograd.grad(out, inputs, out_grad)]


def _in_mode(model: Model, mode: str) -> Model:
    if mode == "eager":
        return model
    # Past a few recompilations of one function, PyTorch would fall back to eager.
    torch.compiler.reset()
    return torch.compile(model, backend=BACKENDS[mode], dynamic=False, fullgraph=True)


def _have_equal_bits(results: Sequence[Tensor], others: Sequence[Tensor]) -> bool:
    pairs = zip(results, others, strict=True)
    return all(torch.equal(one.view(torch.int32), other.view(torch.int32)) for one, other in pairs)


def _check(step: Step, expected: Sequence[Tensor], tolerance: float) -> Measurement:
    # Leaves NaN in the memory of the next call, so that an element that it never writes shows.
    for result in step():
        result.fill_(math.nan)
    del result
    calls = [step() for _ in range(_CHECKED_CALLS)]
    idx.synchronize()
    verdicts = [check_norms(results, expected, tolerance) for results in calls]
    for verdict in verdicts:
        if verdict.problem:
            return Measurement("wrong", verdict.problem, verdict.error)
    return Measurement(
        error=max(verdict.error or 0.0 for verdict in verdicts),
        has_equal_bits=all(_have_equal_bits(calls[0], results) for results in calls[1:]),
    )


def _measure_peak_bytes(step: Step) -> int:
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return torch.cuda.max_memory_allocated() - before


def measure(step: Step, expected: Sequence[Tensor], mode: str, device: str) -> Measurement:
    checked = _check(step, expected, _TOLERANCE if mode == "idx" else _PEER_TOLERANCE)
    if checked.status != "ok":
        return checked
    return replace(
        checked,
        peak_bytes=_measure_peak_bytes(step) if device == "cuda" else None,
        microseconds=timing.microseconds(step, lambda _: synchronize(device)),
    )


def run(pattern: Pattern, modes: Sequence[str], device: str) -> Result:
    """Records failures in the result, so that one does not end the run."""
    try:
        model, graph, inputs = pattern_models.draw(pattern, device)
        with torch.no_grad():
            out_grad = torch.randn_like(model(graph, *inputs))
        expected = _step(model, graph, [x.double() for x in inputs], out_grad.double())
    except Exception as error:
        failure = Measurement("failed", f"cannot prepare the pattern: {describe(error)}")
        return Result(pattern.name, dict.fromkeys(modes, failure))

    by_mode = {}
    for mode in modes:
        try:
            step = functools.partial(_step, _in_mode(model, mode), graph, inputs, out_grad)
            by_mode[mode] = measure(step, expected, mode, device)
        except Exception as error:
            by_mode[mode] = Measurement("failed", describe(error))
    return Result(pattern.name, by_mode)
