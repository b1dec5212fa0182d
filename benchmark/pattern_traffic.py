# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The least memory traffic of a pattern's two passes, which sets its bandwidth floor."""

from itertools import zip_longest

import torch
from torch import Tensor

from benchmark.pattern_models import Problem


def least_bytes(problem: Problem) -> int:
    """Counts each needed input byte and each output byte once, as for a workload."""
    indices, gathers = _addressing(problem)
    read = sum(
        x.nbytes if index is None else len(index.unique()) * x[0].nbytes
        for x, index in zip_longest(problem.inputs, gathers)
    )
    gradients = sum(x.nbytes for x in problem.inputs)
    # The result is as large as its gradient.
    return sum(index.nbytes for index in indices) + read + 2 * problem.out_grad.nbytes + gradients


def _addressing(problem: Problem) -> tuple[list[Tensor], list[Tensor]]:
    """Returns the indices that it reads, and the rows that it gathers of each leading input."""
    _, source, target, offsets = problem.graph
    both = [source, target]
    return {
        "gather-max": (both, [source]),
        "weighted-messages": (both, [source]),
        "gat": (both, [source, source, target]),
        "gatv2": (both, [source, target]),
        "dot-attention": (both, [target, source, source]),
        "edge-dot": (both, [torch.cat(both)]),
        "bag": ([target, offsets], [target]),
    }.get(problem.pattern.op, ([target], []))
