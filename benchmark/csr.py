# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Products with a graph in CSR form, and their gradients.

PyTorch's own gradients of these transpose the matrix in every call, which takes longer than the
products do. Here the transpose is prepared with the matrix.
"""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor


class Structure:
    """Where a matrix has entries. Edges that repeat share one, as CSR's invariants demand."""

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        self._edges, self._shape = (rows, columns), shape
        height, width = shape
        keys, self._entries = torch.unique(rows * width + columns, return_inverse=True)
        self._offsets = torch.searchsorted(keys, torch.arange(height + 1) * width).int()
        self._columns = (keys % width).int()
        with warnings.catch_warnings():
            # PyTorch says, once, that CSR is in beta.
            warnings.simplefilter("ignore", UserWarning)
            self.ones = self._matrix(torch.ones(len(keys)))

    @cached_property
    def transposed(self) -> "Structure":
        return Structure(*self._edges[::-1], self._shape[::-1])

    @cached_property
    def counts(self) -> Tensor:
        return self.weighted(torch.ones(len(self._entries)))

    def weighted(self, weights: Tensor) -> Tensor:
        """Takes a weight for each edge."""
        values = weights.new_zeros(len(self._columns))
        return self._matrix(values.scatter_add_(0, self._entries, weights))

    def sample(self, left: Tensor, right: Tensor) -> Tensor:
        """Returns `left @ right.T` at each edge."""
        products: Tensor = torch.sparse.sampled_addmm(self.ones, left, right.T, beta=0)
        return products.values().index_select(0, self._entries)

    def _matrix(self, values: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(
            self._offsets, self._columns, values, self._shape, check_invariants=False
        )


def multiply(matrix: Tensor, x: Tensor, reduce: str = "sum") -> Tensor:
    product: Tensor = torch.sparse.mm(matrix, x, reduce)
    return product


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graph: Structure, x: Tensor) -> Tensor:
        ctx.graph = graph
        return multiply(graph.counts, x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, multiply(ctx.graph.transposed.counts, grad)


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graph: Structure, x: Tensor, weights: Tensor) -> Tensor:
        ctx.graph = graph
        ctx.save_for_backward(x, weights)
        return multiply(graph.weighted(weights), x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        graph, (x, weights) = ctx.graph, ctx.saved_tensors
        return None, multiply(graph.transposed.weighted(weights), grad), graph.sample(grad, x)


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graph: Structure, left: Tensor, right: Tensor) -> Tensor:
        ctx.graph = graph
        ctx.save_for_backward(left, right)
        return graph.sample(left, right)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        graph, (left, right) = ctx.graph, ctx.saved_tensors
        left_grad = multiply(graph.weighted(grad), right)
        return None, left_grad, multiply(graph.transposed.weighted(grad), left)


gather_sum: Callable[[Structure, Tensor], Tensor] = _Sum.apply
weighted_sum: Callable[[Structure, Tensor, Tensor], Tensor] = _WeightedSum.apply
dots: Callable[[Structure, Tensor, Tensor], Tensor] = _Dots.apply
