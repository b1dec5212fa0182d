# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A model with its data, and the means to draw the data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_Size = TypeVar("_Size")


@dataclass(frozen=True)
class Task:
    module: nn.Module
    arguments: tuple[Any, ...]
    # Of the module's result.
    loss: Callable[[Any], Tensor]
    description: str
    keywords: dict[str, Any] = field(default_factory=dict)
    # Whether the forward pass calls autograd, which `torch.compile` refuses.
    differentiates: bool = False


class Source:
    """Seeded afresh, so that a model's data and weights do not depend on the filter."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.rng = np.random.default_rng(0)
        torch.manual_seed(0)

    def size(self, full: _Size, tiny: _Size) -> _Size:
        return tiny if self.device == "cpu" else full

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(array)).to(self.device)

    def normal(self, *shape: int) -> Tensor:
        return self.tensor(self.rng.standard_normal(shape, dtype=np.float32))

    def power_law(self, rows: int, count: int, exponent: float) -> Tensor:
        """The r-th most popular row has a weight of r to the -`exponent`, and lies anywhere."""
        cumulative = np.cumsum(np.arange(1, rows + 1) ** -exponent)
        ranks = np.searchsorted(cumulative, self.rng.random(count) * cumulative[-1])
        return self.tensor(self.rng.permutation(rows)[ranks.clip(max=rows - 1)])
