# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The expressions that idx computes, and the element-wise ATen operators that they may hold."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from idx._native import TermKind
from idx.torch._ops.shapes import REAL_FLOATS
from idx.torch.backend._analysis.graph import CONVERT, Builder, arguments, aten, value

READABLE = (*REAL_FLOATS, torch.bool, torch.int32, torch.int64)
COMPARISONS = (TermKind.EQ, TermKind.NE, TermKind.LT, TermKind.LE, TermKind.GT, TermKind.GE)


@dataclass(frozen=True, eq=False)
class Expression:
    """A term (see `idx._ops.terms`) and its operands, with the node whose value it has, if any."""

    kind: TermKind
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


# Each operator's kind, and the names of its operands.
_UNARY, _BINARY = ("self",), ("self", "other")
_ARITHMETIC: dict[object, tuple[TermKind, tuple[object, ...]]] = {
    CONVERT: (TermKind.CONVERT, ("a",)),
    aten.abs.default: (TermKind.ABS, _UNARY),
    aten.add.Scalar: (TermKind.ADD, _BINARY),
    aten.add.Tensor: (TermKind.ADD, _BINARY),
    aten.clamp_max.default: (TermKind.MINIMUM, ("self", "max")),
    aten.clamp_min.default: (TermKind.MAXIMUM, ("self", "min")),
    aten.cos.default: (TermKind.COS, _UNARY),
    aten.div.Scalar: (TermKind.DIV, _BINARY),
    aten.div.Tensor: (TermKind.DIV, _BINARY),
    aten.erf.default: (TermKind.ERF, _UNARY),
    aten.exp.default: (TermKind.EXP, _UNARY),
    aten.log.default: (TermKind.LOG, _UNARY),
    aten.maximum.default: (TermKind.MAXIMUM, _BINARY),
    aten.minimum.default: (TermKind.MINIMUM, _BINARY),
    aten.mul.Scalar: (TermKind.MUL, _BINARY),
    aten.mul.Tensor: (TermKind.MUL, _BINARY),
    aten.neg.default: (TermKind.NEG, _UNARY),
    aten.pow.Scalar: (TermKind.POW, ("self", "exponent")),
    aten.pow.Tensor_Scalar: (TermKind.POW, ("self", "exponent")),
    aten.pow.Tensor_Tensor: (TermKind.POW, ("self", "exponent")),
    aten.reciprocal.default: (TermKind.DIV, (1, "self")),
    aten.relu.default: (TermKind.MAXIMUM, ("self", 0)),
    aten.rsqrt.default: (TermKind.RSQRT, _UNARY),
    aten.sigmoid.default: (TermKind.SIGMOID, _UNARY),
    aten.sin.default: (TermKind.SIN, _UNARY),
    aten.sqrt.default: (TermKind.SQRT, _UNARY),
    aten.sub.Scalar: (TermKind.SUB, _BINARY),
    aten.sub.Tensor: (TermKind.SUB, _BINARY),
    aten.tanh.default: (TermKind.TANH, _UNARY),
    aten.where.self: (TermKind.WHERE, ("condition", "self", "other")),
}
_LOGIC: dict[object, tuple[TermKind, tuple[object, ...]]] = {
    aten.bitwise_and.Tensor: (TermKind.AND, _BINARY),
    aten.bitwise_not.default: (TermKind.NOT, _UNARY),
    aten.bitwise_or.Tensor: (TermKind.OR, _BINARY),
    aten.logical_and.default: (TermKind.AND, _BINARY),
    aten.logical_not.default: (TermKind.NOT, _UNARY),
    aten.logical_or.default: (TermKind.OR, _BINARY),
}
_COMPARISONS: dict[object, tuple[TermKind, tuple[object, ...]]] = {
    getattr(getattr(aten, kind.name.lower()), overload): (kind, _BINARY)
    for kind in COMPARISONS
    for overload in ("Scalar", "Tensor")
}
_OPERATORS = _ARITHMETIC | _LOGIC | _COMPARISONS

# A GPU's kernels have these only up to float32.
_SINGLE_PRECISION = (TermKind.COS, TermKind.ERF, TermKind.POW, TermKind.SIN, TermKind.TANH)
# The powers that eager code computes by cheaper ops, and how many times these take the base.
_SIMPLE_POWERS = {
    -0.5: (TermKind.RSQRT, 1),
    0.5: (TermKind.SQRT, 1),
    1: (TermKind.CONVERT, 1),
    2: (TermKind.MUL, 2),
}
_ZERO_AT_ZERO = (
    TermKind.ABS,
    TermKind.ADD,
    TermKind.AND,
    TermKind.CONVERT,
    TermKind.ERF,
    TermKind.MAXIMUM,
    TermKind.MINIMUM,
    TermKind.NEG,
    TermKind.OR,
    TermKind.SIN,
    TermKind.SLICE_GRAD,
    TermKind.SQRT,
    TermKind.SUB,
    TermKind.TANH,
)

# The position of the value among the arguments of an operator that fills a tensor.
_FILLS: dict[object, int] = {aten.full.default: 1, aten.scalar_tensor.default: 0}


_LEFT = "idx_left"


def is_elementwise(node: Node) -> bool:
    """Whether it is an operator that an expression may hold."""
    return node.target in _OPERATORS and _LEFT not in node.meta


def leave_to_inductor(node: Node) -> None:
    node.meta[_LEFT] = True


def compares_tensors(node: Node) -> bool:
    return node.target in _COMPARISONS and isinstance(node.args[1], Node)


def _constant(number: float, dtype: torch.dtype = torch.float64) -> Expression:
    return Expression(
        TermKind.CONSTANT, dtype, number=float(number) if dtype in REAL_FLOATS else int(number)
    )


def as_constant(node: Node) -> Expression | None:
    if node.target not in _FILLS or value(node).dtype not in REAL_FLOATS:
        return None
    fill = node.args[_FILLS[node.target]]
    if not isinstance(fill, int | float):
        return None
    return Expression(TermKind.CONVERT, value(node).dtype, (_constant(fill),))


def get_number(expression: Expression) -> float | None:
    """Returns the value of a constant, before any rounding."""
    if expression.kind == TermKind.CONVERT:
        return get_number(expression.operands[0])
    return expression.number if expression.kind == TermKind.CONSTANT else None


def _is_operand(given: Any, result: Tensor) -> bool:
    if not isinstance(given, Node):
        return isinstance(given, int | float)
    fake = given.meta.get("val")
    return isinstance(fake, Tensor) and (
        as_constant(given) is not None or (fake.dtype in READABLE and fake.device == result.device)
    )


def _move_scalar(given: Any, user: Node) -> Any:
    """Makes a tensor on the device of a symbolic number, or of a 0-d tensor on the host."""
    fake, result = given.meta.get("val") if isinstance(given, Node) else None, value(user)
    if isinstance(fake, torch.SymInt | torch.SymFloat):
        dtype = torch.int64 if isinstance(fake, torch.SymInt) else torch.float64
    elif isinstance(fake, Tensor) and fake.ndim == 0 and fake.is_cpu and not result.is_cpu:
        dtype = fake.dtype
    else:
        return given
    # Inductor passes such a factor to its kernel as an argument, and copies nothing.
    build = Builder(user)
    one = build.call(aten.full.default, [], 1, dtype=dtype, device=result.device)
    return build.call(aten.mul.Tensor, one, given)


def translate(node: Node, visit: Callable[[Node], Expression]) -> Expression | None:
    """Returns None unless an expression can compute `node`. `visit` translates its operands."""
    if not is_elementwise(node):
        return None
    (kind, names), result, given = _OPERATORS[node.target], value(node), arguments(node)
    raw: list[Any] = [given[name] if isinstance(name, str) else name for name in names]
    if kind == TermKind.POW and raw[1] in _SIMPLE_POWERS:
        kind, count = _SIMPLE_POWERS[raw[1]]
        raw = raw[:1] * count
    if kind in _SINGLE_PRECISION and result.dtype == torch.float64:
        return None
    if result.ndim:
        raw = [x if isinstance(x, Node) and as_constant(x) else _move_scalar(x, node) for x in raw]
    alpha = given.get("alpha", 1)
    if not isinstance(alpha, int | float) or not all(_is_operand(x, result) for x in raw):
        return None
    fakes = [value(x) if isinstance(x, Node) else x for x in raw]
    if kind in COMPARISONS:
        return _compare(node, kind, raw, torch.result_type(*fakes), visit)
    if node.target in _LOGIC:
        if any(fake.dtype != torch.bool for fake in fakes):
            return None
    elif result.dtype not in REAL_FLOATS:
        return None
    operands = [visit(x) if isinstance(x, Node) else _constant(x) for x in raw]
    if alpha != 1:
        operands[1] = Expression(TermKind.MUL, result.dtype, (operands[1], _constant(alpha)))
    return Expression(kind, result.dtype, tuple(operands), node)


def _compare(
    node: Node,
    kind: TermKind,
    raw: list[Any],
    common: torch.dtype,
    visit: Callable[[Node], Expression],
) -> Expression | None:
    if common in REAL_FLOATS:
        # Rounded as in eager code, where bfloat16's 0.1 equals the number 0.1.
        sides = [visit(x) if isinstance(x, Node) else _constant(x) for x in raw]
        sides = [Expression(TermKind.CONVERT, common, (side,)) for side in sides]
    elif all(value(x).dtype == common if isinstance(x, Node) else abs(x) < 2**31 for x in raw):
        if common == torch.bool:
            return None
        sides = [visit(x) if isinstance(x, Node) else _constant(x, torch.int64) for x in raw]
    else:
        return None
    return Expression(kind, torch.bool, tuple(sides), node)


def vanishes(expression: Expression) -> bool:
    """Whether it is sure to be zero where all that it reads is."""
    zeros: set[Expression] = set()
    for part in expression.walk():
        if _is_zero(part, [operand in zeros for operand in part.operands]):
            zeros.add(part)
    return expression in zeros


def _is_zero(expression: Expression, are_zero: list[bool]) -> bool:
    kind = expression.kind
    if kind == TermKind.CONSTANT:
        return expression.number == 0
    if kind == TermKind.WHERE:
        return all(are_zero[1:])
    if kind in (TermKind.MUL, TermKind.DIV):
        # A factor within float16's range is neither rounded to zero nor to infinity.
        sizes = [abs(get_number(operand) or math.nan) for operand in expression.operands]
        is_modest = [2**-14 <= size <= 2**15 for size in sizes]
        if kind == TermKind.DIV:
            return are_zero[0] and is_modest[1]
        return any(are_zero) and all(map(max, are_zero, is_modest))
    return kind in _ZERO_AT_ZERO and all(are_zero)
