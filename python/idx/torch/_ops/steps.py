# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The steps of a put or a selection that a graph takes differently from eager code."""

from collections.abc import Sequence

import torch
from torch import Tensor

from idx.torch._ops import backend_ops, checks
from idx.torch._ops.library import Kernel, Operator, kernels
from idx.torch._ops.shapes import SUMMED_FLOATS, broadcast


def new_selection(x: Tensor, y: Tensor, cond: Tensor) -> Tensor:
    return x.new_empty(broadcast(cond.shape, x.shape, y.shape, what="condition, x and y"))


class Steps:
    """Those of eager code. Results are new and contiguous."""

    # The types that idx adds. PyTorch adds the others.
    summed: tuple[torch.dtype, ...] = SUMMED_FLOATS

    def resolve(self, operator: Operator) -> Kernel:
        return kernels[operator]

    def where(self, x: Tensor, y: Tensor, cond: Tensor) -> Tensor:
        return torch.where(cond, x, y, out=new_selection(x, y, cond))

    def write(self, x: Tensor, value: Tensor, at: Sequence[Tensor], accumulate: bool) -> Tensor:
        """PyTorch's put at integers."""
        result = x.clone(memory_format=torch.contiguous_format)
        return result.index_put_(tuple(at), value, accumulate)

    def follow(self, _zeros: Tensor, integers: Tensor) -> Tensor:
        """Returns `integers`, once the check that gave the zeros has run."""
        return integers


class _TracedSteps(Steps):
    """These change no tensor, and leave it to Inductor to save the copies."""

    # Triton has no atomic add of narrow integers.
    summed = (*SUMMED_FLOATS, torch.int8, torch.uint8, torch.int16)

    def resolve(self, operator: Operator) -> Kernel:
        return operator

    def where(self, x: Tensor, y: Tensor, cond: Tensor) -> Tensor:
        return torch.where(cond, x, y).contiguous()

    def write(self, x: Tensor, value: Tensor, at: Sequence[Tensor], accumulate: bool) -> Tensor:
        if x.is_cpu:
            at = [checks.trace_index_check(index, x.shape[i], True) for i, index in enumerate(at)]
        result: Tensor = backend_ops.copy(x.contiguous())
        return result.index_put(tuple(at), value, accumulate)

    def follow(self, zeros: Tensor, integers: Tensor) -> Tensor:
        return checks.follow(zeros, integers)


EAGER, TRACED = Steps(), _TracedSteps()
