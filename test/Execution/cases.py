# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""One use of an op on given arrays: its syntax, its operands and its expected results.

A keyword that is not named here is a clause of the op, such as `axis=1` or `relaxed=True`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import reference
from arrays import poison


@dataclass
class Case:
    op: str
    # Operand `n` is `%an`, and `{n}` stands for its type. Outputs follow inputs.
    syntax: str
    inputs: list
    # The destinations' initial contents.
    outputs: list
    expected: Callable[[], list]
    reads_outputs: bool = False
    packed: bool = False
    # The position of the first index operand.
    first_index: int = 1
    # The values of `%b0`, `%b1` and so on.
    bounds: tuple = ()

    @property
    def operands(self):
        return self.inputs + self.outputs


def _clauses(clauses):
    return " ".join(
        name if value is True else f"{name}({value})" for name, value in clauses.items() if value
    )


def _index_operands(indices, first=1):
    """Returns the indices as a list, then their names and types."""
    indices = list(indices) if isinstance(indices, list | tuple) else [indices]
    positions = range(first, first + len(indices))
    names = ", ".join(f"%a{n}" for n in positions)
    return indices, names, ", ".join(f"{{{n}}}" for n in positions)


def _gradients(first, shapes, dtype):
    """Returns the syntax and the destinations of the gradients that have a shape."""
    present = {name: shape for name, shape in shapes.items() if shape is not None}
    syntax = " ".join(f"{name}(%a{n} : {{{n}}})" for n, name in enumerate(present, first))
    return syntax, [poison(shape, dtype) for shape in present.values()]


def gather(table, indices, shape=None, **clauses):
    indices, names, types = _index_operands(indices)
    if shape is None:
        shape = reference.addressed_shape(table.shape, indices, **clauses)
    dest = len(indices) + 1
    return Case(
        "gather",
        f"%a0[{names}] into %a{dest} {_clauses(clauses)} : {{0}}[{types}] into {{{dest}}}",
        [table, *indices],
        [poison(shape, table.dtype)],
        lambda: [reference.gather(table, indices, **clauses)],
        packed=clauses.get("packed", False),
    )


def scatter_add(dest, indices, updates, order=None, **clauses):
    """`dest` is an array, or a shape that stands for `zero_init`."""
    indices, names, types = _index_operands(indices)
    if isinstance(dest, tuple):
        dest, clauses["zero_init"] = poison(dest, updates.dtype), True
    inputs, syntax = [updates, *indices], _clauses(clauses)
    if order is not None:
        syntax = f"order(%a{len(inputs)} : {{{len(inputs)}}}) {syntax}"
        inputs.append(order)
    last = len(inputs)
    return Case(
        "scatter_add",
        f"%a0 into %a{last}[{names}] {syntax} : {{0}} into {{{last}}}[{types}]",
        inputs,
        [dest],
        lambda: [reference.scatter_add(dest, indices, updates, **clauses)],
        reads_outputs=not clauses.get("zero_init"),
        packed=clauses.get("packed", False),
    )


def scatter(dest, indices, updates, **clauses):
    """The op always has `unique`, so the indices that are in range must differ."""
    indices, names, types = _index_operands(indices)
    last = len(indices) + 1
    syntax = _clauses(clauses | {"unique": True})
    return Case(
        "scatter",
        f"%a0 into %a{last}[{names}] {syntax} : {{0}} into {{{last}}}[{types}]",
        [updates, *indices],
        [dest],
        lambda: [reference.scatter(dest, indices, updates, **clauses)],
        reads_outputs=True,
        packed=clauses.get("packed", False),
    )


def scatter_reduce(kind, dest, indices, updates, order=None, arg=False, **clauses):
    """`dest` is an array, or a shape that stands for `zero_init`."""
    case = scatter_add(dest, indices, updates, order, **clauses)
    (start,), listed = case.outputs, _index_operands(indices)[0]
    clauses["zero_init"] = not case.reads_outputs

    def expected():
        result = reference.scatter_reduce(kind, start, listed, updates, **clauses)
        found = [reference.winners(kind, result, listed, updates, **clauses)] if arg else []
        return [result, *found]

    syntax, last = case.syntax, len(case.operands)
    if arg:
        syntax = syntax.replace("] ", f"] arg(%a{last} : {{{last}}}) ", 1)
        case.outputs.append(poison(start.shape, np.int64))
    return replace(case, op="scatter_reduce", syntax=f"{kind} {syntax}", expected=expected)


def segment_ids(offsets, count):
    return Case(
        "segment_ids",
        "%a0 into %a1 : {0} into {1}",
        [offsets],
        [poison((count,), np.int64)],
        lambda: [reference.segment_ids(offsets, count)],
    )


def segment_offsets(ids, room):
    return Case(
        "segment_offsets",
        "%a0 into %a1, %a2 : {0} into {1}, {2}",
        [ids],
        [poison((room,), np.int64), poison((), np.int64)],
        lambda: reference.segment_offsets(ids, room),
    )


def sum_to(source, shape):
    return Case(
        "sum_to",
        "%a0 into %a1 : {0} into {1}",
        [source],
        [poison(shape, source.dtype)],
        lambda: [reference.sum_to(source, shape)],
    )


def sort_indices(indices, extents, dtype=np.int32, run_time=False, shape=None, **clauses):
    """With `run_time`, the extents are operands."""
    indices, names, types = _index_operands(indices, first=0)
    order = reference.sort_indices(indices, extents, **clauses).astype(dtype)
    over = ", ".join(f"%b{n}" if run_time else str(extent) for n, extent in enumerate(extents))
    dest = len(indices)
    return Case(
        "sort_indices",
        f"[{names}] over [{over}] into %a{dest} {_clauses(clauses)} : [{types}] into {{{dest}}}",
        indices,
        [poison(shape or order.shape, dtype)],
        lambda: [order],
        packed=clauses.get("packed", False),
        first_index=0,
        bounds=tuple(extents) if run_time else (),
    )


def index_put_grad(out_grad, indices, value=None, x=..., **clauses):
    """`value` and `x` are the gradients' shapes, or None for one that is absent."""
    indices, names, types = _index_operands(indices)
    x = out_grad.shape if x is ... else x
    shapes = {"x_grad": x, "value_grad": value}
    gradients, outputs = _gradients(len(indices) + 1, shapes, out_grad.dtype)

    def expected():
        results = [] if x is None else [reference.index_put_x_grad(out_grad, indices, **clauses)]
        if value is not None:
            results.append(reference.index_put_value_grad(out_grad, indices, value, **clauses))
        return results

    return Case(
        "index_put_grad",
        f"%a0[{names}] {gradients} {_clauses(clauses)} : {{0}}[{types}]",
        [out_grad, *indices],
        outputs,
        expected,
        packed=clauses.get("packed", False),
    )


def strided_slice_grad(out_grad, shape, slices, axes=None, squeeze=(), run_time=()):
    """`run_time` names the bounds, of "start", "stop" and "step", that become operands."""
    slices = slices if isinstance(slices, tuple) else (slices,)
    bounds = []

    def spell(one, name):
        bound = getattr(one, name)
        if bound is None or name not in run_time:
            return "" if bound is None else str(bound)
        bounds.append(bound)
        return f"%b{len(bounds) - 1}"

    spelt = [
        ":".join(spell(one, name) for name in ("start", "stop", "step")).removesuffix(":")
        for one in slices
    ]
    lists = {"axes": axes, "squeeze": squeeze}
    clauses = " ".join(f"{name} {list(values)}" for name, values in lists.items() if values)
    return Case(
        "strided_slice_grad",
        f"%a0 into %a1[{', '.join(spelt)}] {clauses} : {{0}} into {{1}}",
        [out_grad],
        [poison(shape, out_grad.dtype)],
        lambda: [reference.strided_slice_grad(out_grad, shape, slices, axes, squeeze)],
        bounds=tuple(bounds),
    )


def select_grad(cond, out_grad, x=..., y=..., **clauses):
    """`x` and `y` are the gradients' shapes, or None for one that is absent."""
    x, y = (out_grad.shape if shape is ... else shape for shape in (x, y))
    gradients, outputs = _gradients(2, {"x_grad": x, "y_grad": y}, out_grad.dtype)
    return Case(
        "select_grad",
        f"%a0, %a1 {gradients} {_clauses(clauses)} : {{0}}, {{1}}",
        [cond, out_grad],
        outputs,
        lambda: [
            reference.select_grad(side, out_grad, shape)
            for side, shape in ((cond, x), (np.logical_not(cond), y))
            if shape is not None
        ],
    )
