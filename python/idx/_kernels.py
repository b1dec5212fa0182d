# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes an op's function in MLIR, and decides which of its sizes are static.

The first call of a kind is compiled for its exact sizes. A later one with other
sizes gets a program in which those that differed are dynamic, so a kind is
compiled at most once more than it has sizes.
"""

import math
from typing import NamedTuple

from idx import _cache, _native
from idx._errors import CompileError
from idx._frameworks.adapter import Shape
from idx._native import MLIR_ELEMENTS, Operand

# The target, and the GPU that holds the arrays or `_native.HOST`.
Place = tuple[str, int]

# The sizes of a function in order, with None for each that is dynamic.
Known = tuple[int | None, ...]

# A static width makes for better kernels, and a model has few. A kind keeps this
# many apart before it lets them be dynamic.
_MOST_WIDTHS = 8

_variants: dict[object, dict[Shape | None, list[tuple[Known, _native.Program]]]] = {}


class Plan(NamedTuple):
    """`program` takes the call's arrays at `positions`, new `outputs`, then `numbers`."""

    program: _native.Program
    positions: list[int]
    outputs: list[tuple[Shape, str]]
    numbers: list[int]


class _Tensor(NamedTuple):
    name: str
    element: str
    shape: Shape
    # What messages call it.
    label: str
    is_written: bool = False


class Kernel:
    """A function under construction. Its body calls a value `%name`, and its type `!name`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._inputs: list[_Tensor] = []
        self._positions: list[int] = []
        self._outputs: list[_Tensor] = []
        self._temporaries: list[_Tensor] = []
        self._numbers: dict[str, int] = {}
        self._lines: list[str] = []

    def add_input(self, name: str, operand: Operand, *, is_written: bool = False) -> None:
        label = operand.name.strip("'")
        self._inputs.append(_Tensor(name, operand.element, operand.shape, label, is_written))
        self._positions.append(operand.position)

    def add_output(self, name: str, element: str, shape: Shape) -> None:
        self._outputs.append(_Tensor(name, element, _check_size(shape), name, is_written=True))

    def add_temporary(self, name: str, element: str, shape: Shape) -> None:
        self._temporaries.append(_Tensor(name, element, _check_size(shape), name))

    def add_number(self, value: int) -> str:
        """Returns the name of an `index` value."""
        name = f"%number{len(self._numbers)}"
        self._numbers[name] = value
        return name

    def add_op(self, text: str) -> None:
        """A written tensor `%name` must end as the value `%name.result`."""
        # A place in this text would mean nothing to the reader of a message.
        self._lines.append(f"{text} loc(unknown)")

    def plan(self, place: Place, width: Shape, fixed: object = None) -> Plan:
        """`width` has the sizes that matter most to speed; `fixed` any that must be static."""
        tensors = [*self._inputs, *self._outputs, *self._temporaries]
        types = tuple(tensor._replace(shape=(len(tensor.shape),)) for tensor in tensors)
        by_width = _variants.setdefault((place, self._name, *self._lines, types, fixed), {})
        is_kept_apart = width in by_width or len(by_width) < _MOST_WIDTHS
        variants = by_width.setdefault(width if is_kept_apart else None, [])

        sizes = [*(size for tensor in tensors for size in tensor.shape), *self._numbers.values()]
        known: Known = tuple(sizes)
        program = None
        for earlier, candidate in variants:
            known = tuple(a if a == b else None for a, b in zip(earlier, sizes, strict=True))
            if known == earlier:
                program = candidate
                break
        text, numbers = self._write(known)
        if program is None:
            program = self._compile(text, place)
            variants.append((known, program))
        outputs = [(tensor.shape, tensor.element) for tensor in self._outputs]
        return Plan(program, self._positions, outputs, numbers)

    def _compile(self, text: str, place: Place) -> _native.Program:
        target, device = place
        try:
            return _native.Program(
                text.encode(), f"idx.{self._name}", target, "", None, _cache.get_directory(), device
            )
        except CompileError as error:
            # That is how LLVM prints the place that `add_op` leaves out.
            raise CompileError(error.diagnostics.replace("<unknown>:0: error: ", "")) from None

    def _write(self, known: Known) -> tuple[str, list[int]]:
        """Returns the module, and the numbers that its function takes."""
        remaining = iter(known)
        aliases, parameters, prologue = [], [], []
        numbers: dict[str, int] = {}
        for tensor in [*self._inputs, *self._outputs, *self._temporaries]:
            name, extents = tensor.name, [next(remaining) for _ in tensor.shape]
            spelled = "".join("?x" if extent is None else f"{extent}x" for extent in extents)
            aliases.append(f"!{name} = tensor<{spelled}{MLIR_ELEMENTS[tensor.element]}>")
            if tensor not in self._temporaries:
                attribute = " {bufferization.writable = true}" * tensor.is_written
                parameters.append(f'%{name}: !{name}{attribute} loc("{tensor.label}")')
                continue
            dynamic = {
                f"%{name}.size{axis}": size
                for axis, size in enumerate(tensor.shape)
                if extents[axis] is None
            }
            numbers |= dynamic
            prologue.append(f"%{name} = tensor.empty({', '.join(dynamic)}) : !{name}")
        for (name, value), static in zip(self._numbers.items(), remaining, strict=True):
            if static is None:
                numbers[name] = value
            else:
                prologue.append(f"{name} = arith.constant {value} : index")
        parameters += [f"{name}: index" for name in numbers]

        written = [tensor.name for tensor in self._inputs + self._outputs if tensor.is_written]
        types = ", ".join(f"!{name}" for name in written)
        results = ", ".join(f"%{name}.result" for name in written)
        lines = [
            *aliases,
            f"func.func @{self._name}({', '.join(parameters)}) -> ({types}) {{",
            *prologue,
            *self._lines,
            f"return {results} : {types}" if written else "return",
            "}",
        ]
        return "\n".join(lines), list(numbers.values())


def _check_size(shape: Shape) -> Shape:
    if len(shape) > _native.MAX_RANK:
        raise ValueError(
            f"an array must have at most {_native.MAX_RANK} dimensions, "
            f"but these arguments make one of the shape {shape}"
        )
    # Kernels multiply any of the extents, by up to 16 bytes.
    if math.prod(max(extent, 1) for extent in shape) >= 2**59:
        raise ValueError(f"the shape {shape} is too large for an array")
    return shape
