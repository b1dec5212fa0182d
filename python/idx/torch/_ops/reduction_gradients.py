# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The derivatives of `scatter_reduce`, in terms of operators that have derivatives themselves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from idx.torch._ops import indexed_ops
from idx.torch._ops.library import define
from idx.torch._ops.shapes import Shape, widen

_NO_PROMISES = (False, False, False)


@dataclass(frozen=True)
class Rows:
    """Moves data between the updates of one scatter and the rows that they address."""

    table: Shape
    addressed: Shape
    index: Sequence[Tensor]
    order: Tensor | None = None
    axis: int = 0
    batch_dims: int = 0
    out_of_bounds: str = "error"
    wrap: bool = True

    def gather(self, rows: Tensor) -> Tensor:
        updates: Tensor = indexed_ops.gather(rows, *self._addressing)
        return updates

    def sum(self, updates: Tensor) -> Tensor:
        return self._sum(updates, self.table)

    def reduce(self, dest: Tensor | None, updates: Tensor, kind: str) -> Tensor:
        # By name, since the operator's module imports this one.
        rows: Tensor = torch.ops.idx.scatter_reduce.default(
            dest, updates, self.table, *self._addressing, *_NO_PROMISES, kind, True
        )
        return rows

    def count(self) -> Tensor:
        """Returns the number of updates of each row, which broadcasts to the table."""
        one = self.index[0].new_ones((), dtype=torch.int64)
        return self._sum(one.expand(self._narrow(self.addressed)), self._narrow(self.table))

    def are_last(self) -> Tensor:
        """Returns whether each update is the last of its row, which broadcasts to the updates."""
        shape = self._narrow(self.addressed)
        positions = torch.arange(math.prod(shape), device=self.index[0].device).view(shape)
        last = self.reduce(positions.new_zeros(self._narrow(self.table)), positions, "max")
        return self.gather(last) == positions

    @property
    def _addressing(self) -> tuple[Any, ...]:
        return self.index, self.order, self.axis, self.batch_dims, self.out_of_bounds, self.wrap

    def _sum(self, updates: Tensor, shape: Shape) -> Tensor:
        rows: Tensor = indexed_ops.scatter_add(
            None, updates, shape, *self._addressing, *_NO_PROMISES
        )
        return rows

    def _narrow(self, shape: Shape) -> Shape:
        """Gives the extent 1 to the axes on which no index depends."""
        axis = self.axis % len(self.table)
        inner = len(self.table) - axis - len(self.index)
        outer = [1] * (axis - self.batch_dims)
        return [*shape[: self.batch_dims], *outer, *shape[axis : len(shape) - inner], *[1] * inner]


@dataclass(frozen=True)
class Reduction:
    """One call of `scatter_reduce`. It holds only the tensors that its gradients need."""

    rows: Rows
    reduce: str
    include_self: bool
    dest: Tensor | None = None
    updates: Tensor | None = None
    result: Tensor | None = None

    def differentiate(self, grad: Tensor, needs_dest: bool) -> tuple[Tensor | None, Tensor]:
        """Returns the gradients of `dest` and of `updates`."""
        rule = {
            "sum": self._sum,
            "mean": self._mean,
            "prod": self._product,
            "max": self._extreme,
            "min": self._extreme,
            "last": self._last,
        }[self.reduce]
        as_term, of_updates = rule(grad)
        if not needs_dest:
            return None, of_updates
        if self.include_self and as_term is not None:
            return as_term.to(grad.dtype), of_updates
        return torch.where(self.rows.count() == 0, grad, 0), of_updates

    def find_tangent(self, of_dest: Tensor | None, of_updates: Tensor) -> Tensor:
        """Each term reaches one element, so the gradients of ones are the partial derivatives."""
        ones = widen(of_updates.new_ones(())).expand(self.rows.table)
        by_dest, by_updates = self.differentiate(ones, needs_dest=of_dest is not None)
        tangent = self.rows.sum(by_updates.conj() * of_updates)
        if by_dest is not None and of_dest is not None:
            tangent = tangent + by_dest.conj() * of_dest
        return tangent.to(of_updates.dtype)

    # Each rule returns the gradient that `dest` has as a term, if any, and that of `updates`.

    def _sum(self, grad: Tensor) -> tuple[Tensor, Tensor]:
        return grad, self.rows.gather(grad)

    def _mean(self, grad: Tensor) -> tuple[Tensor, Tensor]:
        return self._sum(share(grad, self.rows.count() + self.include_self))

    def _last(self, grad: Tensor) -> tuple[None, Tensor]:
        return None, torch.where(self.rows.are_last(), self.rows.gather(grad), 0)

    def _extreme(self, grad: Tensor) -> tuple[Tensor | None, Tensor]:
        assert self.updates is not None
        assert self.result is not None
        result = self.result.detach()
        wins = is_extreme(self.updates.detach(), self.rows.gather(result))
        ties = self.rows.sum(wins.int())
        own_win = None if self.dest is None else is_extreme(self.dest.detach(), result)
        shares = share(grad, ties if own_win is None else ties + own_win)
        as_term = None if own_win is None else torch.where(own_win, shares, 0)
        return as_term, torch.where(wins, self.rows.gather(shares), 0)

    def _product(self, grad: Tensor) -> tuple[Tensor, Tensor]:
        assert self.updates is not None
        rows, terms = self.rows, _Factors.split(self.updates)
        start = _Factors.split(torch.ones_like(grad) if self.dest is None else self.dest)
        whole = _Factors(
            rows.reduce(start.regular, terms.regular, "prod"),
            rows.sum(terms.zero_count) + start.zero_count,
            rows.sum(terms.zero_sum) + start.zero_sum,
            rows.sum(terms.unbounded_count) + start.unbounded_count,
            rows.reduce(start.unbounded, terms.unbounded, "prod"),
        )
        others = _Factors(*map(rows.gather, whole)).without(terms)
        return grad * whole.without(start).conj(), (rows.gather(grad) * others.conj()).to(
            grad.dtype
        )


def share(grad: Tensor, counts: Tensor) -> Tensor:
    """Divides with one rounding, since a half cannot hold every count."""
    return (widen(grad) / counts.clamp(min=1)).to(grad.dtype)


# As an operator, it gets the very terms that were reduced. A compiler would compute them again for
# a plain comparison, perhaps with other roundings, and then find no winner.
is_extreme = define(
    "is_extreme(Tensor terms, Tensor extreme) -> Tensor",
    lambda terms, extreme: ((terms == extreme) | terms.isnan()).contiguous(),
    lambda terms, _: terms.new_empty(terms.shape, dtype=torch.bool),
)


class _Factors(NamedTuple):
    """A product in float64, from which a factor can be taken out even if it is 0 or not finite."""

    regular: Tensor
    zero_count: Tensor
    # It is 0, but carries the derivative by a lone zero.
    zero_sum: Tensor
    unbounded_count: Tensor
    unbounded: Tensor

    @staticmethod
    def split(terms: Tensor) -> "_Factors":
        terms = terms.to(torch.promote_types(terms.dtype, torch.float64))
        is_zero, is_unbounded = terms == 0, ~terms.isfinite()
        return _Factors(
            terms.masked_fill(is_zero | is_unbounded, 1),
            is_zero.int(),
            torch.where(is_zero, terms, 0),
            is_unbounded.int(),
            torch.where(is_unbounded, terms.detach(), 1),
        )

    def without(self, factor: "_Factors") -> Tensor:
        count = self.zero_count - factor.zero_count
        zeros = torch.where(count == 1, self.zero_sum - factor.zero_sum, count == 0)
        unbounded = torch.where(self.unbounded_count > factor.unbounded_count, self.unbounded, 1)
        # The regular factors may overflow beside a zero, whose product with them is still 0.
        quotient = self.regular / factor.regular
        return torch.where((count > 0) & quotient.isinf(), 0, quotient) * zeros * unbounded
