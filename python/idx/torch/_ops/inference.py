# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Asks the library to check an op and to infer its shapes, whose extents may be symbolic.

The library is given a negative number for each symbol, and says which must equal what.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from idx._native import ELEMENTS, Addressing, Op
from idx.torch._ops.shapes import Shape, get_element_name, is_known


class Operand(NamedTuple):
    name: str
    dtype: torch.dtype
    shape: Shape


def describe(name: str, tensor: Tensor | None) -> list[Operand]:
    return [] if tensor is None else [Operand(name, tensor.dtype, tensor.shape)]


def describe_indices(name: str, index: Sequence[Tensor]) -> list[Operand]:
    # The library stretches no symbol, so it must be told of those that are 1.
    return [
        Operand(f"{name}[{i}]", part.dtype, find_ones(part.shape) if index[1:] else part.shape)
        for i, part in enumerate(index)
    ]


def find_ones(shape: Shape) -> Shape:
    return tuple(1 if is_known(extent == 1) else extent for extent in shape)


def _get_element(operand: Operand) -> int:
    element = ELEMENTS.get(get_element_name(operand.dtype))
    if element is None:
        raise TypeError(f"'{operand.name}' has the unsupported element type {operand.dtype}")
    return element


class Symbols:
    """The symbols of one op."""

    def __init__(self) -> None:
        self._symbols: list[int] = []

    def encode(self, shape: Shape) -> list[int]:
        return [extent if isinstance(extent, int) else self._add(extent) for extent in shape]

    def check(self, op: Op, operands: Sequence[Operand]) -> list[tuple[int, ...]]:
        """Returns the encoded shapes of the results."""
        shapes, equalities = op.infer_shapes(
            [(each.name, _get_element(each), self.encode(each.shape)) for each in operands]
        )
        for name, *extents in equalities:
            _require_equal(name, *self.decode(extents))
        return shapes

    def decode(self, shape: Shape) -> Shape:
        return tuple(extent if extent >= 0 else self._symbols[~extent] for extent in shape)

    def _add(self, symbol: int) -> int:
        self._symbols.append(symbol)
        return -len(self._symbols)


def _require_equal(name: str, extent: int, wanted: int) -> None:
    torch._check_value(  # type: ignore[no-untyped-call]
        extent == wanted, lambda: f"{name} must have the extent {wanted}, but has {extent}"
    )


def addressed_shape(table: Operand, index: list[Operand], axis: int, batch_dims: int) -> Shape:
    symbols = Symbols()
    (shape,) = symbols.check(Op.gather(Addressing(axis, batch_dims)), [table, *index])
    return symbols.decode(shape)
