# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes the MLIR function that runs a case."""

from dataclasses import dataclass

import numpy as np

from arrays import ELEMENTS

_NAMES = {np.dtype(dtype): name for name, dtype in ELEMENTS.items()}

# Whether an extent is dynamic, given its operand and axis.
_EXTENTS = {
    "static": lambda operand, axis: False,
    "dynamic": lambda operand, axis: True,
    "rows": lambda operand, axis: axis == 0,
    # Extents that must agree are then often static on one side only.
    "mixed": lambda operand, axis: (operand + axis) % 2 == 0,
}


@dataclass(frozen=True)
class Form:
    """How a case's operands are typed."""

    container: str  # "tensor", "memref" or "strided"
    extents: str
    # Spells one element type as another with the same buffers, such as i64 as index.
    rename: tuple = ()

    def __str__(self):
        return f"{self.extents}-{self.container}"


STATIC = Form("tensor", "static")
DYNAMIC = Form("tensor", "dynamic")
MIXED = Form("tensor", "mixed")
ROWS = Form("tensor", "rows")
MEMREF = Form("memref", "static")
DYNAMIC_MEMREF = Form("memref", "dynamic")
STRIDED = Form("strided", "dynamic")


def _dynamic_axes(case, form, position):
    rank = case.operands[position].ndim
    if case.packed and position == case.first_index:
        rank -= 1  # The length of a tuple is always static.
    return [axis for axis in range(rank) if _EXTENTS[form.extents](position, axis)]


def _type(case, form, position):
    operand, dynamic = case.operands[position], _dynamic_axes(case, form, position)
    element = _NAMES[operand.dtype]
    if form.rename and element == form.rename[0]:
        element = form.rename[1]
    extents = ["?" if axis in dynamic else str(n) for axis, n in enumerate(operand.shape)]
    body = "x".join([*extents, element])
    if form.container == "strided":
        return f"memref<{body}, strided<[{', '.join('?' * operand.ndim)}], offset: ?>>"
    return f"{form.container}<{body}>"


def _is_argument(case, form, position):
    """A tensor destination that is not read comes from `tensor.empty` instead."""
    return position < len(case.inputs) or form.container != "tensor" or case.reads_outputs


def source(case, form):
    types = [_type(case, form, position) for position in range(len(case.operands))]
    parameters, body = [], []
    for position, type in enumerate(types):
        if _is_argument(case, form, position):
            parameters.append(f"%a{position}: {type}")
        else:
            sizes = [f"%a{position}_{axis}" for axis in _dynamic_axes(case, form, position)]
            parameters += [f"{size}: index" for size in sizes]
            body.append(f"%a{position} = tensor.empty({', '.join(sizes)}) : {type}")
    parameters += [f"%b{n}: index" for n in range(len(case.bounds))]

    op = f"idx.{case.op} {case.syntax.format(*types)}"
    signature = f"@main({', '.join(parameters)})"
    if form.container == "tensor":
        results = ", ".join(f"%r{n}" for n in range(len(case.outputs)))
        result_types = ", ".join(types[len(case.inputs) :])
        signature += f" -> ({result_types})"
        body += [f"{results} = {op}", f"return {results} : {result_types}"]
    else:
        body += [op, "return"]
    return f"func.func {signature} {{\n" + "".join(f"  {line}\n" for line in body) + "}\n"


def arguments(case, form, operands):
    """Returns what `source(case, form)` takes, with `operands` in place of the case's own."""
    values = []
    for position, operand in enumerate(operands):
        if _is_argument(case, form, position):
            values.append(operand)
        else:
            values += [operand.shape[axis] for axis in _dynamic_axes(case, form, position)]
    return [*values, *case.bounds]
