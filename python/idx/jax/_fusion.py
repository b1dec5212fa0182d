# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the code that computes a scatter's updates, so that they are never stored.

That happens as the scatter is lowered, in the StableHLO that stands before it. So it sees the
program after `grad`, `vmap` and all else. XLA removes the ops that nothing uses any more.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

from idx._native import ELEMENTS, TermKind
from idx.jax._ffi import encode_addressing
from idx.jax._primitives import At

_FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
_KINDS = {
    "stablehlo.add": TermKind.ADD,
    "stablehlo.convert": TermKind.CONVERT,
    "stablehlo.divide": TermKind.DIV,
    "stablehlo.maximum": TermKind.MAXIMUM,
    "stablehlo.minimum": TermKind.MINIMUM,
    "stablehlo.multiply": TermKind.MUL,
    "stablehlo.negate": TermKind.NEG,
    "stablehlo.subtract": TermKind.SUB,
}
# Each term takes registers in the kernel.
_MOST_TERMS = 15


class Gather(NamedTuple):
    operands: Sequence[Any]
    at: At


def get_gathers(context: Any) -> dict[Any, Gather]:
    """Returns the gathers that have been lowered, by their results."""
    cache = context.module_context.cached_primitive_lowerings
    gathers: dict[Any, Gather] = cache.setdefault(__name__, {})
    return gathers


def _get_op_name(value: Any) -> str:
    return "" if isinstance(value.owner, ir.Block) else str(value.owner.operation.name)


def _strip_broadcasts(value: Any) -> tuple[Any, list[int]]:
    """Returns the array that `value` repeats, and the axis that each of its axes becomes."""
    axes = list(range(value.type.rank))
    while _get_op_name(value) == "stablehlo.broadcast_in_dim":
        axes = [axes[axis] for axis in value.owner.attributes["broadcast_dimensions"]]
        value = value.owner.operands[0]
    return value, axes


def is_zeros(value: Any) -> bool:
    source, _ = _strip_broadcasts(value)
    is_complex = isinstance(source.type.element_type, ir.ComplexType)
    if is_complex or _get_op_name(source) != "stablehlo.constant":
        return False
    elements = source.owner.attributes["value"]
    if not (isinstance(elements, ir.DenseElementsAttr) and elements.is_splat):
        return False
    number = elements.get_splat_value().value
    return bool(number == 0 and math.copysign(1, number) > 0)


class Expression:
    """The terms of `IdxExpression`, and the arrays that they read."""

    def __init__(self, context: Any, updates: Any) -> None:
        self.terms: list[list[int]] = []
        self.operands: list[Any] = []
        self._gathers = get_gathers(context)
        self._positions: dict[Any, int] = {}
        self._visit_count = self._gather_count = self._whole_read_count = 0
        self._is_fit = updates.type.has_static_shape and self._add(updates) is not None

    @property
    def pays(self) -> bool:
        """Several arrays of the updates' size may be values that XLA would never have stored."""
        return self._is_fit and self._gather_count > 0 and self._whole_read_count <= 1

    def _add(self, value: Any) -> int | None:
        element = _FLOATS.get(str(value.type.element_type))
        if element is None or value in self._positions:
            return self._positions.get(value)
        self._visit_count += 1
        if self._visit_count > _MOST_TERMS:
            return None

        arguments, addressing = [], [0] * 5
        if gather := self._gathers.get(value):
            kind = TermKind.GATHER
            addressing = [len(gather.operands) - 1, *encode_addressing(gather.at, is_gather=True)]
            self.operands += gather.operands
            self._gather_count += 1
        elif self._is_computable(value):
            kind = _KINDS[_get_op_name(value)]
            for operand in value.owner.operands:
                if (position := self._add(operand)) is None:
                    return None
                arguments.append(position)
        else:
            kind = TermKind.READ
            self.operands.append(self._read(value))
        self._positions[value] = len(self.terms)
        self.terms.append([kind.value, ELEMENTS[element], *[*arguments, 0, 0, 0][:3], *addressing])
        return self._positions[value]

    def _is_computable(self, value: Any) -> bool:
        return _get_op_name(value) in _KINDS and all(
            str(operand.type.element_type) in _FLOATS for operand in value.owner.operands
        )

    def _read(self, value: Any) -> Any:
        """Returns an array that broadcasts to `value` as in NumPy."""
        source, axes = _strip_broadcasts(value)
        shape = [1] * value.type.rank
        for axis, extent in zip(axes, source.type.shape, strict=True):
            shape[axis] = extent
        if axes != sorted(axes) or shape == value.type.shape:
            self._whole_read_count += 1
            return value
        return stablehlo.reshape(ir.RankedTensorType.get(shape, value.type.element_type), source)
