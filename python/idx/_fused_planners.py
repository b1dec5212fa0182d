# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes the function of a formula, as ops that the compiler fuses into one kernel."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from idx import _checks, _formulas
from idx._addressing import Addressing, get_known
from idx._formulas import Term
from idx._frameworks.adapter import Shape
from idx._gradient_planners import add_slice_grad
from idx._indexed_planners import add_destination, add_gather, add_order
from idx._kernels import Kernel, Place, Plan
from idx._native import Operand


class _Formula:
    """Adds a formula's ops to `kernel`, for a result of `shape`."""

    def __init__(
        self,
        kernel: Kernel,
        place: Place,
        shape: Shape,
        inputs: list[Operand],
        bounds: Sequence[int],
    ) -> None:
        self._kernel, self._place, self._shape = kernel, place, shape
        self._inputs: Iterator[Operand] = iter(inputs)
        self._bounds = iter(bounds)
        # Those of the slices, which make for better kernels if they are static.
        self.steps: list[int] = []

    def add(self, terms: list[Term], result: str) -> None:
        """Adds `%result.result`. The caller declares `%result`."""
        if [term.op for term in terms] == ["gather"]:
            self._add_gather(terms[0], result)
            return
        reads = [term for term in terms if term.op in _formulas.READS]
        values, types, shapes = zip(
            *(self._add_read(term, f"read{number}") for number, term in enumerate(reads)),
            strict=True,
        )
        maps = ", ".join(map(self._get_map, [*shapes, self._shape]))
        iterators = ", ".join(['"parallel"'] * len(self._shape))
        self._kernel.add_op(
            f"%{result}.result = linalg.generic"
            f" {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
            f" ins({', '.join(values)} : {', '.join(types)}) outs(%{result} : !{result})"
            f" {{\n{_formulas.write_block(terms)}\n}} -> !{result}"
        )

    def _add_read(self, term: Term, name: str) -> tuple[str, str, Shape]:
        """Returns its value, type and shape."""
        if term.op == "read":
            array = next(self._inputs)
            _checks.check_broadcast(array.name, array.shape, self._shape, "that of the result")
            self._kernel.add_input(name, array)
            return f"%{name}", f"!{name}", array.shape
        self._kernel.add_temporary(name, term.element, self._shape)
        if term.op == "gather":
            self._add_gather(term, name)
        else:
            self._add_slice_grad(term, name)
        return f"%{name}.result", f"!{name}", self._shape

    def _add_gather(self, term: Term, name: str) -> None:
        count, axis, batch_dims, wrap = term.arguments
        table, *index = islice(self._inputs, 1 + count)
        rows = Addressing(table.name, table.shape, index, axis, batch_dims, wrap=wrap)
        self._kernel.add_input(f"{name}_table", table)
        add_gather(self._kernel, self._place, rows, f"{name}_table", name)

    def _add_slice_grad(self, term: Term, name: str) -> None:
        slices = [slice(*islice(self._bounds, 3)) for _ in self._shape]
        entries = tuple(s.start if axis in term.arguments else s for axis, s in enumerate(slices))
        self.steps += add_slice_grad(self._kernel, next(self._inputs), name, self._shape, entries)

    def _get_map(self, shape: Shape) -> str:
        loops = [f"d{axis}" for axis in range(len(self._shape))]
        steps = [
            loops[axis] if extent == self._shape[axis] else "0"
            for axis, extent in enumerate(shape, len(loops) - len(shape))
        ]
        return f"affine_map<({', '.join(loops)}) -> ({', '.join(steps)})>"


def plan_fused_map(
    place: Place, inputs: list[Operand], text: str, bounds: Sequence[int], result_shape: Any
) -> Plan:
    terms, shape = _formulas.parse(text), _checks.get_shape("shape", result_shape)
    kernel = Kernel("fused_map")
    kernel.add_output("out", terms[-1].element, shape)
    formula = _Formula(kernel, place, shape, inputs, bounds)
    formula.add(terms, "out")
    return kernel.plan(place, (*shape[1:][-1:], *formula.steps))


def plan_fused_scatter_add(
    place: Place,
    inputs: list[Operand],
    dest: Operand | None,
    index: list[Operand],
    order: Operand | None,
    out: Operand | None,
    text: str,
    bounds: Sequence[int],
    dest_shape: Any,
    axis: int,
    batch_dims: int,
    wrap: bool,
) -> Plan:
    terms = _formulas.parse(text)
    shape = dest.shape if dest else _checks.get_shape("dest", dest_shape)
    rows = Addressing("'dest'", shape, index, axis, batch_dims, wrap=wrap)

    kernel = Kernel("fused_scatter_add")
    kernel.add_temporary("updates", terms[-1].element, get_known(rows.addressed))
    formula = _Formula(kernel, place, get_known(rows.addressed), inputs, bounds)
    formula.add(terms, "updates")
    values, types = rows.add_indices(kernel)
    start = add_destination(kernel, terms[-1].element, dest, out, shape)
    kernel.add_op(
        f"%out.result = idx.scatter_add %updates.result into {start}{values}"
        f" {add_order(kernel, order, rows)} {rows.get_clauses(place)}"
        f"{' zero_init' * (not dest)} : !updates into !out{types}"
    )
    return kernel.plan(place, (*rows.inner, *formula.steps))
