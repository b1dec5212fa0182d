# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The workloads in idx."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

import idx
from benchmark import mlir
from benchmark.arrays import from_numpy, to_numpy
from benchmark.contender import Spelling, synchronize, torch_binder
from benchmark.results import RELAXED_STRATEGIES, STRATEGIES
from benchmark.workloads import Workload, is_scatter

_SCATTER_PLAN = re.compile(rf"dest: strategy = ({'|'.join(STRATEGIES)}|direct)\b")


@dataclass(frozen=True)
class Build:
    """A compiled workload."""

    program: idx.Program
    scalars: tuple[int, ...]
    # Makes the order that a prepared scatter takes.
    sort: idx.Program | None = None
    # Of a scatter, on a target that has strategies.
    strategy: str = ""


def build(w: Workload, contender: str, device: str, *, dynamic: bool, options: str) -> Build | None:
    """Compiles one of IDX_CONTENDERS; returns None for a strategy that does not apply."""
    forced, prepared = contender in STRATEGIES, contender == "prepared"
    relaxed = contender in ("relaxed", *RELAXED_STRATEGIES)
    target = "cuda-sim" if forced and device == "cpu" else device
    # The calls that are timed have equal indices, but stand for calls with new ones.
    if is_scatter(w) and target != "cpu" and contender != "repeated":
        options += " reuse-sorts=false"
    if forced:
        options += f" scatter-strategy={contender}"

    def compile_text(text: str, more: str = "") -> idx.Program:
        return idx.compile(text, target, options=f"{options} {more}".strip())

    source = mlir.generate(w, dynamic=dynamic, relaxed=relaxed, prepared=prepared)
    if not is_scatter(w):
        return Build(compile_text(source.text), source.scalars)
    sort = compile_text(mlir.generate_sort(w).text) if prepared else None
    if target == "cpu":
        return Build(compile_text(source.text), source.scalars, sort)
    if contender == "binned" and w.dtype == "f64":
        return None

    # A dynamic program holds every strategy, and takes the one that a static one plans.
    static = compile_text(mlir.generate(w, relaxed=relaxed, prepared=prepared).text, "print-plan")
    strategy = _SCATTER_PLAN.findall(static.diagnostics)[0]
    if forced and strategy != contender:
        return None
    return Build(compile_text(source.text) if dynamic else static, source.scalars, sort, strategy)


def spelling(w: Workload, built: Build, arguments: Sequence[Tensor]) -> Spelling:
    device = arguments[0].device.type
    on_gpu = device == "cuda"

    def wait(_: object) -> None:
        idx.synchronize()
        # The figures must not rest on idx's own word that its work is done.
        synchronize(device)

    def on_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
        if on_gpu:
            return function
        return lambda *values: function(
            *(to_numpy(value) if isinstance(value, Tensor) else value for value in values)
        )

    to_torch = torch.as_tensor if on_gpu else from_numpy
    # Both kinds of scatter have their indices second to last.
    order = [to_torch(on_tensors(built.sort)(arguments[-2]))] if built.sort else []
    values = [*arguments, *order, *built.scalars]
    return Spelling(
        "",
        torch_binder(w, on_tensors(built.program), values),
        wait,
        to_torch,
        strategy=built.strategy,
        scratch_bytes=on_tensors(built.program.scratch_bytes)(*values) if built.strategy else None,
    )
