# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The derivatives of `embedding_bag` in any mode, which store a row for each id."""

from typing import Generic, NamedTuple

from idx._derivatives.arrays import Array, Arrays
from idx._derivatives.reductions import EXTREMES, Reduction
from idx._derivatives.rows import Rows


def find_edges(
    arrays: Arrays[Array], ids: Array, segments: Array, bag_count: int, padding_row: int
) -> tuple[Array, Array]:
    """Returns the row and the bag of each id. Both are -1 if it is in no bag."""
    rows = arrays.convert(ids, "int64")
    is_left_out = (segments < 0) | (segments >= bag_count) | (rows == padding_row)
    return arrays.where(is_left_out, -1, rows), arrays.where(is_left_out, -1, segments)


def address_rows(arrays: Arrays[Array], table: Array, index: Array) -> Rows[Array]:
    addressed = (index.shape[0], *table.shape[1:])
    return Rows(arrays, table.shape, addressed, [index], out_of_bounds="drop", wrap=False)


def _weigh(rows: Array, weights: Array | None) -> Array:
    if weights is None:
        return rows
    weighted: Array = rows * weights.reshape((weights.shape[0], *[1] * (rows.ndim - 1)))
    return weighted


class Bags(NamedTuple, Generic[Array]):
    """One call, with the `rows` and `bags` of `find_edges`."""

    arrays: Arrays[Array]
    table: Array
    weights: Array | None
    rows: Array
    bags: Array
    mode: str

    def differentiate(self, grad: Array) -> tuple[Array, Array | None]:
        """Returns the gradients of `table` and of `weights`, in at least float32."""
        arrays, gathered = self.arrays, self._gather(self.table)
        reduction = self._describe_reduction(gathered, grad)
        _, of_terms = reduction.differentiate(arrays.widen(grad), needs_dest=False)
        of_table = address_rows(arrays, self.table, self.rows).sum(_weigh(of_terms, self.weights))
        return of_table, None if self.weights is None else arrays.sum_each_row(of_terms * gathered)

    def find_tangent(self, of_table: Array, of_weights: Array | None, result: Array) -> Array:
        gathered = self._gather(self.table)
        of_terms = _weigh(self._gather(of_table), self.weights)
        if self.weights is not None:
            of_terms = of_terms + _weigh(gathered, of_weights)
        tangent = self._describe_reduction(gathered, result).find_tangent(None, of_terms)
        return self.arrays.cast(tangent, result)

    def _gather(self, table: Array) -> Array:
        return self.arrays.widen(address_rows(self.arrays, table, self.rows).gather(table))

    def _describe_reduction(self, gathered: Array, like_result: Array) -> Reduction[Array]:
        terms, mode = _weigh(gathered, self.weights), self.mode
        by_bag = address_rows(self.arrays, like_result, self.bags)
        result = by_bag.reduce(None, self.arrays.detach(terms), mode) if mode in EXTREMES else None
        return Reduction(by_bag, mode, False, None, terms, result)
