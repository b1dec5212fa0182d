# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes the text of one MLIR function on tensors, static or dynamic."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.workloads import Shape


@dataclass(frozen=True)
class Source:
    """A function, and the `index` arguments that follow its tensors."""

    text: str
    scalars: tuple[int, ...]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    type: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Dim:
    """An extent that a tensor has."""

    tensor: Tensor
    axis: int


# A plain number is an extent that no tensor has, so a dynamic function is told it.
Extent = Dim | int


def dims(tensor: Tensor) -> list[Extent]:
    return [Dim(tensor, axis) for axis in range(len(tensor.shape))]


def names(tensors: Sequence[Tensor]) -> str:
    return ", ".join(tensor.name for tensor in tensors)


def types(tensors: Sequence[Tensor]) -> str:
    return ", ".join(tensor.type for tensor in tensors)


class Function:
    def __init__(self, dynamic: bool) -> None:
        self._dynamic = dynamic
        self._arguments: list[str] = []
        self._scalars: list[int] = []
        self._values: set[str] = set()
        self._body: list[str] = []

    def argument(self, name: str, shape: Shape, element: str, *, writable: bool = False) -> Tensor:
        tensor = self._tensor(name, shape, element)
        attributes = " {bufferization.writable = true}" if writable else ""
        self._arguments.append(f"{tensor}: {tensor.type}{attributes}")
        return tensor

    def empty(self, name: str, extents: Sequence[Extent], element: str) -> Tensor:
        shape = tuple(e.tensor.shape[e.axis] if isinstance(e, Dim) else e for e in extents)
        tensor = self._tensor(f"{name}_init", shape, element)
        sizes = ", ".join(map(self._size, extents)) if self._dynamic else ""
        self._body.append(f"{tensor} = tensor.empty({sizes}) : {tensor.type}")
        return tensor

    def op(self, dests: Sequence[Tensor], *lines: str) -> list[Tensor]:
        """Adds a destination-style op, and returns a result for each destination."""
        results = [Tensor(dest.name.removesuffix("_init"), dest.shape, dest.type) for dest in dests]
        self._body.append(f"{names(results)} = " + "\n      ".join(lines))
        return results

    def finish(self, results: Sequence[Tensor]) -> Source:
        scalars = [f"%extent{i}: index" for i in range(len(self._scalars))]
        arguments = ", ".join(self._arguments + scalars)
        body = [*self._body, f"return {names(results)} : {types(results)}"]
        text = (
            f"func.func @main({arguments})\n    -> ({types(results)}) {{\n"
            + "".join(f"  {line}\n" for line in body)
            + "}\n"
        )
        return Source(text, tuple(self._scalars))

    def _tensor(self, name: str, shape: Shape, element: str) -> Tensor:
        extents = "".join("?x" if self._dynamic else f"{n}x" for n in shape)
        return Tensor(f"%{name}", shape, f"tensor<{extents}{element}>")

    def _size(self, extent: Extent) -> str:
        if not isinstance(extent, Dim):
            self._scalars.append(extent)
            return f"%extent{len(self._scalars) - 1}"
        tensor, axis = extent.tensor, extent.axis
        position = self._once(f"%c{axis}", f"arith.constant {axis} : index")
        return self._once(f"{tensor}_dim{axis}", f"tensor.dim {tensor}, {position} : {tensor.type}")

    def _once(self, name: str, op: str) -> str:
        if name not in self._values:
            self._values.add(name)
            self._body.append(f"{name} = {op}")
        return name
