# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The kinds of workload.

Each docstring names the arguments, which every implementation takes in that
order. Index arrays are vectors of `count` elements.
"""

from dataclasses import dataclass
from typing import TypeGuard

Shape = tuple[int, ...]

ELEMENT_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "f64": 8}
DISTRIBUTIONS = ("uniform", "sorted", "zipf", "balanced", "half-zero")


@dataclass(frozen=True)
class _Base:
    name: str
    dtype: str
    # Of the array that is indexed, sliced or selected from.
    shape: Shape


@dataclass(frozen=True)
class _AlongAxis(_Base):
    axis: int
    count: int
    distribution: str

    @property
    def rows(self) -> int:
        return self.shape[self.axis]

    @property
    def addressed_shape(self) -> Shape:
        return (*self.shape[: self.axis], self.count, *self.shape[self.axis + 1 :])


@dataclass(frozen=True)
class _ByTuples(_Base):
    # The number of leading axes that are indexed, each by a vector of its own.
    depth: int
    count: int

    @property
    def row_shape(self) -> Shape:
        return self.shape[self.depth :]

    @property
    def addressed_shape(self) -> Shape:
        return (self.count, *self.row_shape)


@dataclass(frozen=True)
class Gather(_AlongAxis):
    """(table, index) -> the indexed slices along `axis`."""


@dataclass(frozen=True)
class GatherNd(_ByTuples):
    """(table, *indices) -> table[indices], for uniform tuples."""


@dataclass(frozen=True)
class ScatterAdd(_AlongAxis):
    """(index, updates) -> their sums; in place, (dest, index, updates) -> dest."""

    in_place: bool


@dataclass(frozen=True)
class IndexPutGrad(_ByTuples):
    """(grad, *indices) -> both gradients of x[indices] = value, for unique tuples."""

    # Whether the value is one row, whose gradient is then a sum.
    broadcast: bool

    @property
    def value_shape(self) -> Shape:
        return self.row_shape if self.broadcast else self.addressed_shape


@dataclass(frozen=True)
class MaskPutGrad(_Base):
    """(grad, mask) -> both gradients of x[mask] = scalar."""

    density: float


@dataclass(frozen=True)
class SliceGrad(_Base):
    """(grad,) -> the gradient of x[slices]."""

    # One for each axis.
    slices: tuple[slice, ...]

    @property
    def sliced_axes(self) -> list[int]:
        return [axis for axis, s in enumerate(self.slices) if s != slice(None)]

    @property
    def spans(self) -> list[range]:
        return [range(n)[s] for n, s in zip(self.shape, self.slices, strict=True)]

    @property
    def grad_shape(self) -> Shape:
        return tuple(len(span) for span in self.spans)


@dataclass(frozen=True)
class SelectGrad(_Base):
    """(grad, cond) -> both gradients of where(cond, x, y)."""

    cond_shape: Shape
    # Whether y is a vector along the last axis, whose gradient is then a sum.
    broadcast: bool

    @property
    def other_shape(self) -> Shape:
        return self.shape[-1:] if self.broadcast else self.shape


@dataclass(frozen=True)
class MessagePassing(_Base):
    """(x, sources, targets, weights) -> x[sources] * weights, summed by target."""

    count: int
    # Of the targets; the sources are uniform.
    distribution: str

    @property
    def rows(self) -> int:
        return self.shape[0]


@dataclass(frozen=True)
class EvenOddGrad(_Base):
    """(even, odd) -> the summed gradients of x[..., 0::2] and x[..., 1::2]."""

    @property
    def half_shape(self) -> Shape:
        return (*self.shape[:-1], self.shape[-1] // 2)


Workload = (
    Gather
    | GatherNd
    | ScatterAdd
    | IndexPutGrad
    | MaskPutGrad
    | SliceGrad
    | SelectGrad
    | MessagePassing
    | EvenOddGrad
)


def is_scatter(w: Workload) -> TypeGuard[ScatterAdd | MessagePassing]:
    """Whether atomics compete with reproducible sums on this workload."""
    return isinstance(w, ScatterAdd | MessagePassing)


def is_in_place(w: Workload) -> bool:
    """Whether a call changes its first argument."""
    return isinstance(w, ScatterAdd) and w.in_place


def is_sorted(w: Workload) -> bool:
    """Whether a scatter may be promised that its indices ascend."""
    return isinstance(w, ScatterAdd | MessagePassing) and w.distribution == "sorted"
