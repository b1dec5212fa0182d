# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks a call of an op that takes indices, and writes its function.

`addressing` is always axis, batch_dims, packed, out_of_bounds and wrap.
"""

import math
from typing import Any

from idx import _checks
from idx._addressing import Addressing, get_known
from idx._frameworks.adapter import Shape
from idx._kernels import Kernel, Place, Plan
from idx._native import Operand


def plan_gather(place: Place, x: Operand, index: list[Operand], *addressing: Any) -> Plan:
    rows = Addressing(x.name, x.shape, index, *addressing)
    kernel = Kernel("gather")
    kernel.add_input("x", x)
    kernel.add_output("rows", x.element, get_known(rows.addressed))
    add_gather(kernel, place, rows, "x", "rows")
    return kernel.plan(place, rows.inner, rows.num_axes)


def add_gather(kernel: Kernel, place: Place, rows: Addressing, table: str, result: str) -> None:
    values, types = rows.add_indices(kernel, f"{result}_index")
    kernel.add_op(
        f"%{result}.result = idx.gather %{table}{values} into %{result} {rows.get_clauses(place)}"
        f" : !{table}{types} into !{result}"
    )


def plan_sort_indices(place: Place, index: list[Operand], shape: Any, *addressing: Any) -> Plan:
    rows = Addressing("'shape'", _checks.get_shape("shape", shape), index, *addressing)
    extents = rows.table[: rows.batch_dims] + rows.table[rows.axis :][: rows.num_axes]
    if math.prod(max(extent, 1) for extent in extents) >= 2**63:
        raise ValueError(f"'shape' is too large for an array: {rows.table}")
    count = math.prod(get_known(rows.index_shape))
    element = "int32" if max(count, math.prod(extents)) < 2**31 else "int64"

    kernel = Kernel("sort_indices")
    values, types = rows.add_indices(kernel)
    kernel.add_output("order", element, (2, count))
    kernel.add_op(
        f"%order.result = idx.sort_indices {values}"
        f" over [{', '.join(map(kernel.add_number, extents))}] into %order"
        f" {rows.get_tuple_clauses()}{' clamp' * (rows.mode == 'clamp')} : {types} into !order"
    )
    return kernel.plan(place, (), rows.num_axes)


def add_destination(
    kernel: Kernel, element: str, dest: Operand | None, out: Operand | None, shape: Shape
) -> str:
    """Adds `%out`. Returns the value to add into, which is `%out` if it needs no copy."""
    if out is None:
        kernel.add_output("out", element, shape)
    else:
        _checks.check_shape(out, shape, "that of 'dest'")
        kernel.add_input("out", out, is_written=True)
    if dest is None or (out is not None and out.identity == dest.identity):
        return "%out"
    kernel.add_input("dest", dest)
    # One of the two types may be more static than the other.
    kernel.add_op("%same = tensor.cast %dest : !dest to !out")
    kernel.add_op(
        "%copy = bufferization.materialize_in_destination %same in %out : (!out, !out) -> !out"
    )
    return "%copy"


def add_order(kernel: Kernel, order: Operand | None, rows: Addressing) -> str:
    """Returns the clause for a prepared sort."""
    if order is None:
        return ""
    if order.element not in ("int32", "int64"):
        raise TypeError(f"'order' must hold int32 or int64, but holds {order.element}")
    count = math.prod(get_known(rows.index_shape))
    _checks.check_shape(order, (2, count), "as sort_indices gives for these indices")
    kernel.add_input("order", order)
    return "order(%order : !order)"


def plan_scatter_add(
    place: Place,
    dest: Operand | None,
    updates: Operand,
    index: list[Operand],
    order: Operand | None,
    out: Operand | None,
    dest_shape: Any,
    is_sorted: Any,
    unique: Any,
    relaxed: Any,
    *addressing: Any,
) -> Plan:
    shape = dest.shape if dest else _checks.get_shape("dest", dest_shape)
    rows = Addressing("'dest'", shape, index, *addressing)
    _checks.check_summable(updates)
    _checks.check_shape(updates, get_known(rows.addressed), "which the indices address")
    flags = {"sorted": is_sorted, "unique": unique, "relaxed": relaxed, "zero_init": not dest}
    clauses = " ".join(name for name, value in flags.items() if _checks.get_flag(name, value))

    for array in filter(None, (dest, out)):
        _checks.check_same_element(array, updates)

    kernel = Kernel("scatter_add")
    kernel.add_input("updates", updates)
    values, types = rows.add_indices(kernel)
    start = add_destination(kernel, updates.element, dest, out, shape)
    kernel.add_op(
        f"%out.result = idx.scatter_add %updates into {start}{values}"
        f" {add_order(kernel, order, rows)} {rows.get_clauses(place)} {clauses}"
        f" : !updates into !out{types}"
    )
    return kernel.plan(place, rows.inner, rows.num_axes)
