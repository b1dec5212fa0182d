# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The trees that become formulas, and the element-wise ATen operators that they may hold."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from idx._formulas import COMPARISONS
from idx.torch.backend._analysis.graph import CONVERT, arguments, aten, value

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
READABLE = (*FLOATS, torch.bool, torch.int32, torch.int64)


@dataclass(frozen=True, eq=False)
class Expression:
    """A term of a formula (see `idx._formulas`), with the node whose value it has, if any."""

    op: str
    dtype: torch.dtype
    operands: tuple["Expression", ...] = ()
    node: Node | None = None
    number: float = 0

    def walk(self, seen: set["Expression"] | None = None) -> Iterator["Expression"]:
        """Yields each expression once, after its operands."""
        seen = set() if seen is None else seen
        if self not in seen:
            seen.add(self)
            for operand in self.operands:
                yield from operand.walk(seen)
            yield self


# Each operator's op, and the names of its operands.
_UNARY, _BINARY = ("self",), ("self", "other")
_ARITHMETIC: dict[object, tuple[str, tuple[object, ...]]] = {
    CONVERT: ("convert", ("a",)),
    aten.abs.default: ("abs", _UNARY),
    aten.add.Scalar: ("add", _BINARY),
    aten.add.Tensor: ("add", _BINARY),
    aten.clamp_max.default: ("minimum", ("self", "max")),
    aten.clamp_min.default: ("maximum", ("self", "min")),
    aten.div.Scalar: ("div", _BINARY),
    aten.div.Tensor: ("div", _BINARY),
    aten.maximum.default: ("maximum", _BINARY),
    aten.minimum.default: ("minimum", _BINARY),
    aten.mul.Scalar: ("mul", _BINARY),
    aten.mul.Tensor: ("mul", _BINARY),
    aten.neg.default: ("neg", _UNARY),
    aten.reciprocal.default: ("div", (1, "self")),
    aten.relu.default: ("maximum", ("self", 0)),
    aten.rsqrt.default: ("rsqrt", _UNARY),
    aten.sqrt.default: ("sqrt", _UNARY),
    aten.sub.Scalar: ("sub", _BINARY),
    aten.sub.Tensor: ("sub", _BINARY),
    aten.where.self: ("where", ("condition", "self", "other")),
}
_LOGIC: dict[object, tuple[str, tuple[object, ...]]] = {
    aten.bitwise_and.Tensor: ("and", _BINARY),
    aten.bitwise_not.default: ("not", _UNARY),
    aten.bitwise_or.Tensor: ("or", _BINARY),
    aten.logical_and.default: ("and", _BINARY),
    aten.logical_not.default: ("not", _UNARY),
    aten.logical_or.default: ("or", _BINARY),
}
_COMPARISONS: dict[object, tuple[str, tuple[object, ...]]] = {
    getattr(getattr(aten, op), overload): (op, _BINARY)
    for op in COMPARISONS
    for overload in ("Scalar", "Tensor")
}
_OPERATORS = _ARITHMETIC | _LOGIC | _COMPARISONS

# The position of the value among the arguments of an operator that fills a tensor.
_FILLS: dict[object, int] = {aten.full.default: 1, aten.scalar_tensor.default: 0}


def is_elementwise(node: Node) -> bool:
    return node.target in _OPERATORS


def _constant(number: float, dtype: torch.dtype = torch.float64) -> Expression:
    return Expression("constant", dtype, number=float(number) if dtype in FLOATS else int(number))


def as_constant(node: Node) -> Expression | None:
    if node.target not in _FILLS or value(node).dtype not in FLOATS:
        return None
    fill = node.args[_FILLS[node.target]]
    if not isinstance(fill, int | float):
        return None
    return Expression("convert", value(node).dtype, (_constant(fill),))


def get_number(expression: Expression) -> float | None:
    """Returns the value of a constant, before any rounding."""
    if expression.op == "convert":
        return get_number(expression.operands[0])
    return expression.number if expression.op == "constant" else None


def _is_operand(given: Any, result: Tensor) -> bool:
    if not isinstance(given, Node):
        return isinstance(given, int | float)
    fake = given.meta.get("val")
    return isinstance(fake, Tensor) and (
        as_constant(given) is not None or (fake.dtype in READABLE and fake.device == result.device)
    )


def translate(node: Node, visit: Callable[[Node], Expression]) -> Expression | None:
    """Returns None unless a formula can compute `node`. `visit` translates its operands."""
    if not is_elementwise(node):
        return None
    (op, names), result, given = _OPERATORS[node.target], value(node), arguments(node)
    raw: list[Any] = [given[name] if isinstance(name, str) else name for name in names]
    alpha = given.get("alpha", 1)
    if not isinstance(alpha, int | float) or not all(_is_operand(x, result) for x in raw):
        return None
    fakes = [value(x) if isinstance(x, Node) else x for x in raw]
    if op in COMPARISONS:
        return _compare(node, op, raw, torch.result_type(*fakes), visit)
    if node.target in _LOGIC:
        if any(fake.dtype != torch.bool for fake in fakes):
            return None
    elif result.dtype not in FLOATS:
        return None
    operands = [visit(x) if isinstance(x, Node) else _constant(x) for x in raw]
    if alpha != 1:
        operands[1] = Expression("mul", result.dtype, (operands[1], _constant(alpha)))
    return Expression(op, result.dtype, tuple(operands), node)


def _compare(
    node: Node, op: str, raw: list[Any], common: torch.dtype, visit: Callable[[Node], Expression]
) -> Expression | None:
    if common in FLOATS:
        # Rounded as in eager code, where bfloat16's 0.1 equals the number 0.1.
        sides = [visit(x) if isinstance(x, Node) else _constant(x) for x in raw]
        sides = [Expression("convert", common, (side,)) for side in sides]
    elif all(value(x).dtype == common if isinstance(x, Node) else abs(x) < 2**31 for x in raw):
        if common == torch.bool:
            return None
        sides = [visit(x) if isinstance(x, Node) else _constant(x, torch.int64) for x in raw]
    else:
        return None
    return Expression(op, torch.bool, tuple(sides), node)


def vanishes(expression: Expression) -> bool:
    """Whether it is sure to be zero where all that it reads is."""
    zeros: set[Expression] = set()
    for part in expression.walk():
        if _is_zero(part, [operand in zeros for operand in part.operands]):
            zeros.add(part)
    return expression in zeros


def _is_zero(expression: Expression, are_zero: list[bool]) -> bool:
    op = expression.op
    if op == "constant":
        return expression.number == 0
    if op == "where":
        return all(are_zero[1:])
    if op in ("mul", "div"):
        # A factor within float16's range is neither rounded to zero nor to infinity.
        sizes = [abs(get_number(operand) or math.nan) for operand in expression.operands]
        is_modest = [2**-14 <= size <= 2**15 for size in sizes]
        if op == "div":
            return are_zero[0] and is_modest[1]
        return any(are_zero) and all(map(max, are_zero, is_modest))
    return op not in (*COMPARISONS, "not", "rsqrt") and all(are_zero)
