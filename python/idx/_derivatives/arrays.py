# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the derivatives need of a framework, beyond arithmetic, comparisons and `reshape`."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

Array = TypeVar("Array", bound=Any)
Shape = Sequence[int]

# The index, order, axis, batch_dims, out_of_bounds and wrap of a call.
Addressing = tuple[Sequence[Array], Array | None, int, int, str, bool]


class Arrays(Protocol[Array]):
    """The framework differentiates these in turn, which gives the higher derivatives.

    Extents may be symbolic, so a rule must not branch on one or pass it to `int`.
    """

    def gather(self, x: Array, at: Addressing[Array]) -> Array: ...

    def scatter_add(self, shape: Shape, updates: Array, at: Addressing[Array]) -> Array: ...

    def scatter_reduce(
        self, dest: Array | None, shape: Shape, updates: Array, reduce: str, at: Addressing[Array]
    ) -> Array:
        """`dest` is one more term. Without it, the rows that have no updates are 0."""

    def is_extreme(self, terms: Array, extreme: Array) -> Array:
        """Whether each term equals `extreme` or is NaN, by the very bits that were reduced."""

    def where(self, condition: Array, x: Array | int, y: Array | int) -> Array:
        """At most one of `x` and `y` is a number."""

    def ones(self, shape: Shape, beside: Array, element: str | None = None) -> Array:
        """They have the device of `beside`, and by default its type."""

    def arange(self, count: int, beside: Array) -> Array: ...

    def cast(self, x: Array, like: Array) -> Array: ...

    def convert(self, x: Array, element: str) -> Array: ...

    def widen(self, x: Array, element: str = "float32") -> Array:
        """Gives floats at least the precision of `element`. Complex ones stay complex."""

    def divide_by_counts(self, x: Array, counts: Array) -> Array:
        """`counts` are integers, of which 0 stands for 1."""

    def sum_each_row(self, x: Array) -> Array:
        """Sums over all axes but the first."""

    def detach(self, x: Array) -> Array: ...

    def conj(self, x: Array) -> Array: ...

    def exp(self, x: Array) -> Array: ...

    def is_finite(self, x: Array) -> Array: ...

    def is_infinite(self, x: Array) -> Array: ...
