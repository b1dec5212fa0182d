# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's operations for the shared derivatives. The backend traces them."""

from typing import Any

import torch
from torch import Tensor

from idx._derivatives.arrays import Addressing, Arrays
from idx.torch._ops import indexed_ops
from idx.torch._ops.library import define
from idx.torch._ops.shapes import Shape, widen

_NO_PROMISES = (False, False, False)
_DTYPES = {name: getattr(torch, name) for name in ("int32", "int64", "float32", "float64")}

# As an operator, it gets the very terms that were reduced. A compiler would compute them again for
# a plain comparison, perhaps with other roundings, and then find no winner.
is_extreme = define(
    "is_extreme(Tensor terms, Tensor extreme) -> Tensor",
    lambda terms, extreme: ((terms == extreme) | terms.isnan()).contiguous(),
    lambda terms, _: terms.new_empty(terms.shape, dtype=torch.bool),
)


class _TorchArrays:
    def gather(self, x: Tensor, at: Addressing[Tensor]) -> Any:
        return indexed_ops.gather(x, *at)

    def scatter_add(self, shape: Shape, updates: Tensor, at: Addressing[Tensor]) -> Any:
        return indexed_ops.scatter_add(None, updates, shape, *at, *_NO_PROMISES)

    def scatter_reduce(
        self,
        dest: Tensor | None,
        shape: Shape,
        updates: Tensor,
        reduce: str,
        at: Addressing[Tensor],
    ) -> Any:
        # By name, since the operator's module imports this one.
        operator = torch.ops.idx.scatter_reduce.default
        return operator(dest, updates, shape, *at, *_NO_PROMISES, reduce, True)

    def is_extreme(self, terms: Tensor, extreme: Tensor) -> Any:
        return is_extreme(terms, extreme)

    def where(self, condition: Tensor, x: Any, y: Any) -> Any:
        return y.masked_fill(condition, x) if isinstance(x, int) else torch.where(condition, x, y)

    def ones(self, shape: Shape, beside: Tensor, element: str | None = None) -> Tensor:
        return beside.new_ones((), dtype=_DTYPES[element] if element else None).expand(shape)

    def arange(self, count: int, beside: Tensor) -> Tensor:
        return torch.arange(count, device=beside.device)

    def cast(self, x: Tensor, like: Tensor) -> Tensor:
        return x if x.dtype == like.dtype else x.to(like.dtype)

    def convert(self, x: Tensor, element: str) -> Tensor:
        return x.to(dtype=_DTYPES[element])

    def widen(self, x: Tensor, element: str = "float32") -> Tensor:
        return widen(x, _DTYPES[element])

    def divide_by_counts(self, x: Tensor, counts: Tensor) -> Tensor:
        return x / counts.clamp(min=1)

    def sum_each_row(self, x: Tensor) -> Tensor:
        return x.unsqueeze(-1).flatten(1).sum(1)

    def detach(self, x: Tensor) -> Tensor:
        return x.detach()

    def conj(self, x: Tensor) -> Tensor:
        return x.conj()

    def exp(self, x: Tensor) -> Tensor:
        return x.exp()

    def is_finite(self, x: Tensor) -> Tensor:
        return x.isfinite()

    def is_infinite(self, x: Tensor) -> Tensor:
        return x.isinf()


ARRAYS: Arrays[Tensor] = _TorchArrays()
