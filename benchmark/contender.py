# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the runner needs to know of an implementation in order to try it."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from benchmark.timing import Call, Wait
from benchmark.workloads import Workload, is_in_place


@dataclass(frozen=True)
class Spelling:
    """One way in which a contender computes a workload."""

    name: str
    # Returns a call on the workload's data. A call that works in place gets a
    # copy of the destination, since all contenders share the data.
    bind: Callable[[], Call]
    wait: Wait
    to_torch: Callable[[Any], Tensor] = torch.as_tensor
    # Entered around all calls.
    mode: Callable[[], AbstractContextManager[object]] = nullcontext
    # For a scatter in idx: the strategy that it takes, and the scratch that it holds.
    strategy: str = ""
    scratch_bytes: int | None = None

    def call_once(self) -> list[Tensor]:
        returned = self.bind()()
        self.wait(returned)
        results = returned if isinstance(returned, tuple) else (returned,)
        return [self.to_torch(result) for result in results]

    def poison(self) -> None:
        """Leaves NaN in the memory that the allocator will hand the next call.

        An element that is never written could otherwise pass on an earlier right
        answer, or on the zeros of fresh memory.
        """
        for result in self.call_once():
            result.fill_(math.nan)


def synchronize(device: str) -> None:
    if device == "cuda":
        torch.cuda.synchronize()


def torch_binder(
    w: Workload, function: Callable[..., Any], arguments: Sequence[Any]
) -> Callable[[], Call]:
    """Returns `Spelling.bind` for a function that takes PyTorch's tensors."""

    def bind() -> Call:
        own = list(arguments)
        if is_in_place(w):
            own[0] = own[0].clone()
        return lambda: function(*own)

    return bind
