# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws a workload's arguments, on the device so that set-up stays short."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from benchmark.workloads import (
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    Shape,
    SliceGrad,
    Workload,
)

_DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}


@dataclass(frozen=True)
class Data:
    arguments: tuple[Tensor, ...]
    # The number of different indices or tuples, where the traffic depends on it.
    distinct: int = 0


def draw(w: Workload, device: str) -> Data:
    """Seeded afresh, so that a workload's data does not depend on the filter."""
    torch.manual_seed(0)
    with torch.device(device):
        return _draw(w)


def _draw(w: Workload) -> Data:
    def normal(shape: Shape) -> Tensor:
        return torch.randn(shape, dtype=_DTYPES[w.dtype])

    match w:
        case Gather():
            index = draw_indices(w.distribution, w.count, w.rows)
            return Data((normal(w.shape), index), len(torch.unique(index)))
        case GatherNd():
            flat = draw_indices("uniform", w.count, math.prod(w.shape[: w.depth]))
            indices = _unravel(flat, w.shape[: w.depth])
            return Data((normal(w.shape), *indices), len(torch.unique(flat)))
        case ScatterAdd():
            index = draw_indices(w.distribution, w.count, w.rows)
            updates = normal(w.addressed_shape)
            if w.in_place:
                return Data((normal(w.shape), index, updates), len(torch.unique(index)))
            return Data((index, updates))
        case IndexPutGrad():
            flat = torch.randperm(math.prod(w.shape[: w.depth]))[: w.count]
            return Data((normal(w.shape), *_unravel(flat, w.shape[: w.depth])))
        case MaskPutGrad():
            return Data((normal(w.shape), torch.rand(w.shape) < w.density))
        case SliceGrad():
            return Data((normal(w.grad_shape),))
        case SelectGrad():
            return Data((normal(w.shape), torch.rand(w.cond_shape) < 0.5))
        case MessagePassing():
            sources = draw_indices("uniform", w.count, w.shape[0])
            targets = draw_indices(w.distribution, w.count, w.shape[0])
            return Data((normal(w.shape), sources, targets, normal((w.count,))))
        case EvenOddGrad():
            return Data((normal(w.half_shape), normal(w.half_shape)))


def draw_indices(distribution: str, count: int, rows: int) -> Tensor:
    if distribution == "zipf":
        cumulative = (1 / torch.arange(1, rows + 1, dtype=torch.float64)).cumsum(0)
        draws = torch.rand(count, dtype=torch.float64) * cumulative[-1]
        # Shuffled, so that the popular rows are not neighbours.
        return torch.randperm(rows)[torch.searchsorted(cumulative, draws)]
    if distribution == "balanced":
        return torch.randperm(count) % rows
    index = torch.randint(rows, (count,))
    if distribution == "half-zero":
        return index.masked_fill(torch.rand(count) < 0.5, 0)
    return index.sort().values if distribution == "sorted" else index


def _unravel(flat: Tensor, extents: Shape) -> list[Tensor]:
    return [flat // math.prod(extents[axis + 1 :]) % extent for axis, extent in enumerate(extents)]
