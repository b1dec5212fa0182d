# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Formulas: element-wise code as a string, which can be an argument of a PyTorch operator.

A formula lists terms, of which the last is the result. Each has an op, an element type and
arguments, which are the positions of earlier terms. `x[index] * 0.5` is

    gather bfloat16 1 0 0 1; constant float64 0.5; mul bfloat16 0 1

The *reads* take the arrays of a call in order, and have other arguments:

    read        An array, which broadcasts.
    gather      A table and its indices: their count, then axis, batch_dims and wrap.
    slice_grad  The gradient of a slice: the axes that it lacks. The call has the bounds.

16-bit floats are computed in 32 bits. Only `convert` and the result round to them.
"""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from idx._native import MLIR_ELEMENTS

READS = ("read", "gather", "slice_grad")

_ARITHMETIC = {
    "abs": "math.absf",
    "add": "arith.addf",
    "and": "arith.andi",
    "div": "arith.divf",
    "maximum": "arith.maximumf",
    "minimum": "arith.minimumf",
    "mul": "arith.mulf",
    "neg": "arith.negf",
    "or": "arith.ori",
    "rsqrt": "math.rsqrt",
    "sqrt": "math.sqrt",
    "sub": "arith.subf",
}

# The predicates for floats and for integers. Only `ne` holds of a NaN.
COMPARISONS = {
    "eq": ("oeq", "eq"),
    "ge": ("oge", "sge"),
    "gt": ("ogt", "sgt"),
    "le": ("ole", "sle"),
    "lt": ("olt", "slt"),
    "ne": ("une", "ne"),
}

_WIDENED = {"f16": "f32", "bf16": "f32", "i32": "i64"}


class Term(NamedTuple):
    op: str
    element: str
    arguments: tuple[Any, ...] = ()


def write(terms: Sequence[Term]) -> str:
    return "; ".join(" ".join([op, element, *map(repr, rest)]) for op, element, rest in terms)


def parse(formula: str) -> list[Term]:
    terms = []
    for op, element, *rest in map(str.split, formula.split(";")):
        number = float if (op, element) == ("constant", "float64") else int
        terms.append(Term(op, element, tuple(map(number, rest))))
    return terms


class _Value(NamedTuple):
    name: str
    type: str


class _Block:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, text: str, result_type: str) -> _Value:
        name = f"%value{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return _Value(name, result_type)

    def cast(self, value: _Value, to: str) -> _Value:
        if value.type == to:
            return value
        if value.type.startswith("i"):
            op = "extsi" if to == "i64" else "uitofp" if value.type == "i1" else "sitofp"
        else:
            op = "extf" if int(to[-2:]) > int(value.type[-2:]) else "truncf"
        return self.add(f"arith.{op} {value.name} : {value.type} to {to}", to)

    def widen(self, value: _Value) -> _Value:
        return self.cast(value, _WIDENED.get(value.type, value.type))

    def compute(self, term: Term, values: list[_Value]) -> _Value:
        element = MLIR_ELEMENTS[term.element]
        wide = _WIDENED.get(element, element)
        if term.op == "constant":
            (number,) = term.arguments
            # Only its bits can spell an infinity or a NaN.
            spelled = f"0x{struct.pack('>d', number).hex()}" if wide == "f64" else number
            return self.add(f"arith.constant {spelled} : {wide}", wide)
        operands = [values[position] for position in term.arguments]
        if term.op in COMPARISONS:
            left, right = operands
            of_floats, of_integers = COMPARISONS[term.op]
            op = f"cmpi {of_integers}" if left.type == "i64" else f"cmpf {of_floats}"
            return self.add(f"arith.{op}, {left.name}, {right.name} : {left.type}", "i1")
        if term.op == "not":
            true = self.add("arith.constant true", "i1")
            return self.add(f"arith.xori {operands[0].name}, {true.name} : i1", "i1")
        if term.op == "convert":
            return self.widen(self.cast(self.cast(operands[0], wide), element))
        op = f"arith.select {operands.pop(0).name}," if term.op == "where" else _ARITHMETIC[term.op]
        names = [self.cast(operand, wide).name for operand in operands]
        return self.add(f"{op} {', '.join(names)} : {wide}", wide)


def write_block(terms: Sequence[Term]) -> str:
    """Returns the body of a `linalg.generic` that has an input for each read."""
    block = _Block()
    parameters: list[_Value] = []
    values: list[_Value] = []
    for term in terms:
        if term.op in READS:
            parameters.append(_Value(f"%element{len(parameters)}", MLIR_ELEMENTS[term.element]))
            values.append(block.widen(parameters[-1]))
        else:
            values.append(block.compute(term, values))
    result = block.cast(values[-1], MLIR_ELEMENTS[terms[-1].element])
    parameters.append(_Value("%unused", result.type))
    header = f"^bb0({', '.join(': '.join(parameter) for parameter in parameters)}):"
    return "\n".join([header, *block.lines, f"linalg.yield {result.name} : {result.type}"])
