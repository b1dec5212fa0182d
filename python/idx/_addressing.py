# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""How index arrays address a table; docs/ops.md has the rules."""

from typing import Any

from idx._checks import get_flag, get_integer
from idx._frameworks.adapter import Shape
from idx._kernels import Kernel, Place
from idx._native import MAX_RANK, Operand

_MODES = ("error", "clamp", "drop", "assume")


class Addressing:
    """The checked addressing of the table `table_name`, whose shape is `table`."""

    def __init__(
        self,
        table_name: str,
        table: Shape,
        indices: list[Operand],
        axis: Any = 0,
        batch_dims: Any = 0,
        packed: Any = False,
        out_of_bounds: Any = "error",
        wrap: Any = True,
        *,
        takes_masks: bool = False,
    ) -> None:
        self.table, self.indices = table, indices
        self.batch_dims = get_integer("batch_dims", batch_dims)
        self.is_packed = get_flag("packed", packed)
        self.wraps = get_flag("wrap", wrap)
        self.mode = _get_mode(out_of_bounds)
        self._check_indices(takes_masks)
        self.num_axes = sum(map(self._count_axes, indices))
        self.axis = self._get_axis(table_name, get_integer("axis", axis))
        self._check_masks(table_name)

        # None stands for the count of a mask's true elements.
        self.index_shape = self._broadcast()
        self._check_batch(table_name)
        self.inner = table[self.axis + self.num_axes :]
        self.addressed = (*table[: self.axis], *self.index_shape[self.batch_dims :], *self.inner)
        if len(self.addressed) > MAX_RANK:
            raise ValueError(
                f"the addressed elements must have at most {MAX_RANK} dimensions, "
                f"but have the shape {self.addressed}"
            )

    def add_indices(self, kernel: Kernel, prefix: str = "index") -> tuple[str, str]:
        """Makes the indices inputs of `kernel`; returns their values and types, in brackets."""
        names = [f"{prefix}{number}" for number in range(len(self.indices))]
        for name, index in zip(names, self.indices, strict=True):
            kernel.add_input(name, index)
        return f"[%{', %'.join(names)}]", f"[!{', !'.join(names)}]"

    def get_tuple_clauses(self) -> str:
        """Returns the clauses that say what a tuple of indices is."""
        return (
            f"batch_dims({self.batch_dims})"
            + " packed" * self.is_packed
            + " no_wrap" * (not self.wraps)
        )

    def get_clauses(self, place: Place) -> str:
        # On the host, a broken promise would take the interpreter down.
        mode = "error" if (self.mode, place[0]) == ("assume", "cpu") else self.mode
        return f"axis({self.axis}) {self.get_tuple_clauses()} out_of_bounds({mode})"

    def _count_axes(self, index: Operand) -> int:
        if self.is_packed:
            return index.shape[-1]
        return len(index.shape) if index.element == "bool" else 1

    def _check_indices(self, takes_masks: bool) -> None:
        if not self.indices:
            raise ValueError("the tuple of indices must hold an array, but is empty")
        for index in self.indices:
            if not index.element.startswith(("int", "uint", "bool" if takes_masks else "int")):
                kinds = "integers or bools" if takes_masks else "integers"
                raise TypeError(f"{index.name} must hold {kinds}, but holds {index.element}")
        if self.is_packed and (len(self.indices) > 1 or not self.indices[0].shape):
            shapes = " and ".join(str(index.shape) for index in self.indices)
            raise ValueError(
                "with packed=True, 'index' must be one array with the tuples in its last "
                f"dimension, but has the shape {shapes}"
            )

    def _get_axis(self, table_name: str, axis: int) -> int:
        first = axis + len(self.table) if axis < 0 else axis
        if not 0 <= first <= len(self.table) - self.num_axes:
            axes = "1 axis" if self.num_axes == 1 else f"{self.num_axes} axes"
            raise ValueError(
                f"the indices address {axes} from axis={axis} on, which must lie within "
                f"{table_name}, but its shape is {self.table}"
            )
        return first

    def _check_masks(self, table_name: str) -> None:
        axis = self.axis
        for index in self.indices:
            extents = self.table[axis : axis + self._count_axes(index)]
            if index.element == "bool" and index.shape != extents:
                raise ValueError(
                    f"{index.name} is a mask, so it must have the shape {extents} of the axes "
                    f"of {table_name} that it addresses, but has {index.shape}"
                )
            axis += len(extents)

    def _broadcast(self) -> tuple[int | None, ...]:
        if self.is_packed:
            return self.indices[0].shape[:-1]
        shapes = [(None,) if index.element == "bool" else index.shape for index in self.indices]
        result: list[int | None] = []
        for axis in range(-max(map(len, shapes)), 0):
            extents = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
            if len(extents - {None}) > 1:
                found = ", ".join(f"{index.name} has {index.shape}" for index in self.indices)
                raise ValueError(f"the shapes of the indices must broadcast, but {found}")
            result.append(next(iter(extents - {None} or extents or {1})))
        return tuple(result)

    def _check_batch(self, table_name: str) -> None:
        count, limit = self.batch_dims, min(self.axis, len(self.index_shape))
        if not 0 <= count <= limit:
            raise ValueError(
                f"'batch_dims' must be from 0 to {limit}, the lesser of 'axis' and the "
                f"dimensions of the indices, but is {count}"
            )
        if self.table[:count] != self.index_shape[:count]:
            raise ValueError(
                f"with batch_dims={count}, the shape of the indices must start with "
                f"{self.table[:count]}, as that of {table_name} does, but is {self.index_shape}"
            )


def _get_mode(value: Any) -> str:
    if isinstance(value, str) and value in _MODES:
        return value
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"'out_of_bounds' must be 'error', 'clamp', 'drop' or 'assume', but is {value!r}")


def get_known(shape: tuple[int | None, ...]) -> Shape:
    """Returns a shape of an op that takes no masks."""
    return tuple(extent for extent in shape if extent is not None)
