# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Builds the expression of a fused operator from tensors."""

from typing import Any

import torch
from torch import Tensor

from idx._native import TermKind
from idx._ops.terms import Term, flatten
from idx.torch._ops.shapes import get_element_name


class Formula:
    """Lists terms and their inputs. Each method that adds a term returns its position."""

    def __init__(self) -> None:
        self._terms: list[Term] = []
        self._inputs: list[Tensor] = []

    def apply(self, kind: TermKind, dtype: torch.dtype, *arguments: Any) -> int:
        self._terms.append(Term(kind, get_element_name(dtype), arguments))
        return len(self._terms) - 1

    def read(self, x: Tensor) -> int:
        self._inputs.append(x)
        return self.apply(TermKind.READ, x.dtype)

    def gather(self, x: Tensor, index: Tensor) -> int:
        self._inputs += (x, index)
        count, axis, batch_dims, wrap, drops = 1, 0, 0, 0, 1
        return self.apply(TermKind.GATHER, x.dtype, count, axis, batch_dims, wrap, drops)

    def finish(self) -> tuple[list[Tensor], list[int], list[float], list[int]]:
        return self._inputs, *flatten(self._terms), []
