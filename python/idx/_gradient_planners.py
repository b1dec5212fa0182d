# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks a call of a gradient op, and writes its function."""

from typing import Any

from idx import _checks
from idx._addressing import Addressing
from idx._frameworks.adapter import Shape
from idx._kernels import Kernel, Place, Plan
from idx._native import Operand


def _add_gradients(kernel: Kernel, element: str, shapes: dict[str, Shape]) -> tuple[str, str]:
    """Adds outputs; returns the op's results and its clauses for them."""
    for name, shape in shapes.items():
        kernel.add_output(name, element, shape)
    results = ", ".join(f"%{name}.result" for name in shapes)
    return results, " ".join(f"{name}(%{name} : !{name})" for name in shapes)


def _get_width(shape: Shape) -> Shape:
    return shape[1:][-1:]


def plan_index_put_grad(
    place: Place,
    out_grad: Operand,
    indices: list[Operand],
    value_shape: Any,
    accumulate: Any,
    need: Any,
    *addressing: Any,
) -> Plan:
    rows = Addressing(out_grad.name, out_grad.shape, indices, *addressing, takes_masks=True)
    needs_x, needs_value = _checks.get_need(need)
    shapes = {"x_grad": out_grad.shape} if needs_x else {}
    if needs_value:
        shape = shapes["value_grad"] = _checks.get_shape("value_shape", value_shape)
        if _checks.check_broadcast("the value", shape, rows.addressed, "which the indices address"):
            _checks.check_summable(out_grad)
    clauses = rows.get_clauses(place) + " accumulate" * _checks.get_flag("accumulate", accumulate)

    kernel = Kernel("index_put_grad")
    if shapes:
        kernel.add_input("grad", out_grad)
        values, types = rows.add_indices(kernel)
        results, gradients = _add_gradients(kernel, out_grad.element, shapes)
        kernel.add_op(
            f"{results} = idx.index_put_grad %grad{values} {gradients} {clauses} : !grad{types}"
        )
    return kernel.plan(place, rows.inner)


def plan_select_grad(
    place: Place, out_grad: Operand, cond: Operand, x_shape: Any, y_shape: Any, need: Any
) -> Plan:
    if cond.element != "bool":
        raise TypeError(f"'cond' must hold bools, but holds {cond.element}")
    full, what = out_grad.shape, "the shape of 'out_grad'"
    _checks.check_broadcast(cond.name, cond.shape, full, what)
    shapes = {}
    for name, given, is_needed in zip(
        "xy", (x_shape, y_shape), _checks.get_need(need), strict=True
    ):
        if not is_needed:
            continue
        shape = full if given is None else _checks.get_shape(f"{name}_shape", given)
        if _checks.check_broadcast(name, shape, full, what):
            _checks.check_summable(out_grad)
        shapes[f"{name}_grad"] = shape

    kernel = Kernel("select_grad")
    if shapes:
        kernel.add_input("cond", cond)
        kernel.add_input("grad", out_grad)
        results, gradients = _add_gradients(kernel, out_grad.element, shapes)
        kernel.add_op(f"{results} = idx.select_grad %cond, %grad {gradients} : !cond, !grad")
    return kernel.plan(place, _get_width(full))


def _expand(slices: Any, rank: int) -> list[Any]:
    """Returns one entry for each axis."""
    entries = list(slices) if isinstance(slices, tuple) else [slices]
    ellipses = [position for position, entry in enumerate(entries) if entry is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError(f"'slices' must hold at most one Ellipsis, but holds {len(ellipses)}")
    count = len(entries) - len(ellipses)
    if count > rank:
        raise IndexError(f"'slices' must name at most the {rank} axes of x, but names {count}")
    start = ellipses[0] if ellipses else count
    entries[start : start + 1] = [slice(None)] * (rank - count)
    return entries


def _select(entry: Any, axis: int, extent: int) -> range:
    """Returns the coordinates that an entry of `slices` selects."""
    try:
        if isinstance(entry, slice):
            return range(extent)[entry]
        position = _checks.get_integer("slices", entry)
    except TypeError:
        raise TypeError(
            f"'slices' must hold integers, slices of integers or Ellipsis, but holds {entry!r}"
        ) from None
    except ValueError:
        raise ValueError(f"'slices' must have no step of 0, but holds {entry!r}") from None
    if not -extent <= position < extent:
        raise IndexError(
            f"index {position} in 'slices' is out of range for axis {axis}: "
            f"the valid range is [{-extent}, {extent})"
        )
    return range(extent)[position:][:1]


def plan_strided_slice_grad(place: Place, out_grad: Operand, x_shape: Any, slices: Any) -> Plan:
    shape = _checks.get_shape("x_shape", x_shape)
    kernel = Kernel("strided_slice_grad")
    kernel.add_output("x_grad", out_grad.element, shape)
    steps = add_slice_grad(kernel, out_grad, "x_grad", shape, slices)
    return kernel.plan(place, (*_get_width(shape), *steps))


def add_slice_grad(
    kernel: Kernel, out_grad: Operand, result: str, shape: Shape, slices: Any
) -> list[int]:
    """Adds `%result.result`, and returns the steps of the slices."""
    kernel.add_input(f"{result}_of_slice", out_grad)
    bounds, axes, squeezed, steps, sliced_shape = [], [], [], [], []
    for axis, (entry, extent) in enumerate(zip(_expand(slices, len(shape)), shape, strict=True)):
        selected = _select(entry, axis, extent)
        if isinstance(entry, slice):
            sliced_shape.append(len(selected))
            if selected == range(extent):
                continue
        else:
            squeezed.append(axis)
        step = selected.step if len(selected) > 1 else 1
        start, end = (selected[0], selected[-1] + (1 if step > 0 else -1)) if selected else (0, 0)
        # An end of -1 would count from the other side.
        end = end if end >= 0 else -extent - 1
        bounds.append(":".join(map(kernel.add_number, (start, end, step))))
        axes.append(axis)
        steps.append(step)
    _checks.check_shape(out_grad, tuple(sliced_shape), "that of x[slices]")

    kernel.add_op(
        f"%{result}.result = idx.strided_slice_grad %{result}_of_slice"
        f" into %{result}[{', '.join(bounds)}] axes {axes} squeeze {squeezed}"
        f" : !{result}_of_slice into !{result}"
    )
    return steps
