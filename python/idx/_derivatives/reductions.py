# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The derivatives of `scatter_reduce`, in terms of operations that have derivatives themselves."""

from dataclasses import dataclass
from typing import Generic, NamedTuple

from idx._derivatives.arrays import Array, Arrays
from idx._derivatives.rows import Rows

# The reductions whose gradients read the result, and those whose gradients read the terms.
EXTREMES = ("max", "min")
NONLINEAR = (*EXTREMES, "prod")


@dataclass(frozen=True)
class Reduction(Generic[Array]):
    """One call of `scatter_reduce`. It holds only the arrays that its gradients need."""

    rows: Rows[Array]
    reduce: str
    include_self: bool
    dest: Array | None = None
    updates: Array | None = None
    result: Array | None = None

    def differentiate(self, grad: Array, needs_dest: bool) -> tuple[Array | None, Array]:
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
            return self.rows.arrays.cast(as_term, grad), of_updates
        return self.rows.arrays.where(self.rows.count() == 0, grad, 0), of_updates

    def find_tangent(self, of_dest: Array | None, of_updates: Array) -> Array:
        """Each term reaches one element, so the gradients of ones are the partial derivatives."""
        arrays = self.rows.arrays
        ones = arrays.ones(self.rows.table, arrays.widen(arrays.ones((), of_updates)))
        by_dest, by_updates = self.differentiate(ones, needs_dest=of_dest is not None)
        tangent = self.rows.sum(arrays.conj(by_updates) * of_updates)
        if by_dest is not None and of_dest is not None:
            tangent = tangent + arrays.conj(by_dest) * of_dest
        return arrays.cast(tangent, of_updates)

    # Each rule returns the gradient that `dest` has as a term, if any, and that of `updates`.

    def _sum(self, grad: Array) -> tuple[Array | None, Array]:
        return grad, self.rows.gather(grad)

    def _mean(self, grad: Array) -> tuple[Array | None, Array]:
        return self._sum(share(self.rows.arrays, grad, self.rows.count() + int(self.include_self)))

    def _last(self, grad: Array) -> tuple[Array | None, Array]:
        return None, self.rows.arrays.where(self.rows.are_last(), self.rows.gather(grad), 0)

    def _extreme(self, grad: Array) -> tuple[Array | None, Array]:
        assert self.updates is not None
        assert self.result is not None
        rows, arrays = self.rows, self.rows.arrays
        result = arrays.detach(self.result)
        wins = arrays.is_extreme(arrays.detach(self.updates), rows.gather(result))
        ties = rows.sum(arrays.convert(wins, "int32"))
        own_win = None if self.dest is None else arrays.is_extreme(arrays.detach(self.dest), result)
        shares = share(arrays, grad, ties if own_win is None else ties + arrays.cast(own_win, ties))
        as_term = None if own_win is None else arrays.where(own_win, shares, 0)
        return as_term, arrays.where(wins, rows.gather(shares), 0)

    def _product(self, grad: Array) -> tuple[Array | None, Array]:
        assert self.updates is not None
        rows, arrays = self.rows, self.rows.arrays
        terms = _split(arrays, self.updates)
        start = _split(arrays, arrays.ones(grad.shape, grad) if self.dest is None else self.dest)
        whole = _Factors(
            rows.reduce(start.regular, terms.regular, "prod"),
            rows.sum(terms.zero_count) + start.zero_count,
            rows.sum(terms.zero_sum) + start.zero_sum,
            rows.sum(terms.unbounded_count) + start.unbounded_count,
            rows.reduce(start.unbounded, terms.unbounded, "prod"),
        )
        others = _take_out(arrays, _Factors(*map(rows.gather, whole)), terms)
        as_term = arrays.cast(grad, others) * arrays.conj(_take_out(arrays, whole, start))
        of_updates = arrays.cast(rows.gather(grad), others) * arrays.conj(others)
        return as_term, arrays.cast(of_updates, grad)


def share(arrays: Arrays[Array], grad: Array, counts: Array) -> Array:
    """Divides with one rounding, since a half cannot hold every count."""
    return arrays.cast(arrays.divide_by_counts(arrays.widen(grad), counts), grad)


class _Factors(NamedTuple, Generic[Array]):
    """A product in float64, from which a factor can be taken out even if it is 0 or not finite."""

    regular: Array
    zero_count: Array
    # It is 0, but carries the derivative by a lone zero.
    zero_sum: Array
    unbounded_count: Array
    unbounded: Array


def _split(arrays: Arrays[Array], terms: Array) -> _Factors[Array]:
    terms = arrays.widen(terms, "float64")
    is_zero, is_unbounded = terms == 0, ~arrays.is_finite(terms)
    return _Factors(
        arrays.where(is_zero | is_unbounded, 1, terms),
        arrays.convert(is_zero, "int32"),
        arrays.where(is_zero, terms, 0),
        arrays.convert(is_unbounded, "int32"),
        arrays.where(is_unbounded, arrays.detach(terms), 1),
    )


def _take_out(arrays: Arrays[Array], whole: _Factors[Array], factor: _Factors[Array]) -> Array:
    count = whole.zero_count - factor.zero_count
    lone_zero = whole.zero_sum - factor.zero_sum
    zeros = arrays.where(count == 1, lone_zero, arrays.cast(count == 0, lone_zero))
    unbounded = arrays.where(whole.unbounded_count > factor.unbounded_count, whole.unbounded, 1)
    # The regular factors may overflow beside a zero, whose product with them is still 0.
    quotient = whole.regular / factor.regular
    regular = arrays.where((count > 0) & arrays.is_infinite(quotient), 0, quotient)
    others: Array = regular * zeros * unbounded
    return others
