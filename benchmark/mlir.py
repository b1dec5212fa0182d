# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Each workload as a function in the idx dialect."""

from collections.abc import Sequence

from benchmark.mlir_builder import Dim, Function, Source, Tensor, dims, names, types
from benchmark.workloads import (
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    SliceGrad,
    Workload,
    is_sorted,
)


def generate(
    w: Workload, *, dynamic: bool = False, relaxed: bool = False, prepared: bool = False
) -> Source:
    """`dynamic` makes every extent `?`; `relaxed` and `prepared` apply to scatters.

    A `prepared` one takes the result of `generate_sort` after its other tensors.
    """
    f = Function(dynamic)
    scatter_clauses = ["sorted"] * is_sorted(w) + ["relaxed"] * relaxed
    match w:
        case Gather():
            results = _gather(f, w)
        case GatherNd():
            results = _gather_nd(f, w)
        case ScatterAdd():
            results = _scatter_add(f, w, scatter_clauses, prepared)
        case IndexPutGrad():
            results = _index_put_grad(f, w)
        case MaskPutGrad():
            results = _mask_put_grad(f, w)
        case SliceGrad():
            results = _slice_grad(f, w)
        case SelectGrad():
            results = _select_grad(f, w)
        case MessagePassing():
            results = _message_passing(f, w, scatter_clauses, prepared)
        case EvenOddGrad():
            results = _even_odd_grad(f, w)
    return f.finish(results)


def generate_sort(w: ScatterAdd | MessagePassing) -> Source:
    """(index,) -> the order of a scatter's indices."""
    f = Function(dynamic=False)
    index = f.argument("index", (w.count,), "i64")
    order = f.empty("order", [2, w.count], "i32")
    results = f.op(
        [order],
        f"idx.sort_indices [{index}] over [{w.rows}] into {order}",
        f": [{index.type}] into {order.type}",
    )
    return f.finish(results)


def _gather_op(
    f: Function, table: Tensor, indices: Sequence[Tensor], dest: Tensor, axis: int = 0
) -> list[Tensor]:
    return f.op(
        [dest],
        f"idx.gather {table}[{names(indices)}] into {dest} axis({axis})",
        f": {table.type}[{types(indices)}] into {dest.type}",
    )


def _scatter_add_op(
    f: Function, updates: Tensor, index: Tensor, dest: Tensor, clauses: list[str], prepared: bool
) -> list[Tensor]:
    if prepared:
        order = f.argument("order", (2, *index.shape), "i32")
        clauses = [f"order({order} : {order.type})", *clauses]
    return f.op(
        [dest],
        f"idx.scatter_add {updates} into {dest}[{index}] {' '.join(clauses)}",
        f": {updates.type} into {dest.type}[{index.type}]",
    )


def _index_put_grad_op(
    f: Function,
    grad: Tensor,
    indices: Sequence[Tensor],
    x: Tensor,
    value: Tensor,
    *clauses: str,
) -> list[Tensor]:
    return f.op(
        [x, value],
        f"idx.index_put_grad {grad}[{names(indices)}]",
        f"x_grad({x} : {x.type})",
        " ".join([f"value_grad({value} : {value.type})", *clauses]),
        f": {grad.type}[{types(indices)}]",
    )


def _slice_text(s: slice) -> str:
    bounds = (s.start, s.stop) if s.step is None else (s.start, s.stop, s.step)
    return ":".join("" if bound is None else str(bound) for bound in bounds)


def _slice_grad_op(
    f: Function, grad: Tensor, dest: Tensor, slices: dict[int, slice]
) -> list[Tensor]:
    bounds = ", ".join(map(_slice_text, slices.values()))
    return f.op(
        [dest],
        f"idx.strided_slice_grad {grad} into {dest}[{bounds}] axes {list(slices)}",
        f": {grad.type} into {dest.type}",
    )


def _elementwise_op(
    f: Function, op: str, element: str, lhs: Tensor, rhs: Tensor, dest: Tensor
) -> list[Tensor]:
    """An operand of lower rank than `dest` lies along its leading axes."""
    loops = [f"d{axis}" for axis in range(len(dest.shape))]
    maps = ", ".join(
        f"affine_map<({', '.join(loops)}) -> ({', '.join(loops[: len(t.shape)])})>"
        for t in (lhs, rhs, dest)
    )
    iterators = ", ".join(['"parallel"'] * len(loops))
    return f.op(
        [dest],
        f"linalg.generic {{indexing_maps = [{maps}],",
        f"iterator_types = [{iterators}]}}",
        f"ins({lhs}, {rhs} : {lhs.type}, {rhs.type}) outs({dest} : {dest.type}) {{",
        f"^bb0(%lhs: {element}, %rhs: {element}, %old: {element}):",
        f"  %new = {op} %lhs, %rhs : {element}",
        f"  linalg.yield %new : {element}",
        f"}} -> {dest.type}",
    )


def _tuple_arguments(f: Function, w: GatherNd | IndexPutGrad) -> list[Tensor]:
    return [f.argument(f"index{i}", (w.count,), "i64") for i in range(w.depth)]


def _gather(f: Function, w: Gather) -> list[Tensor]:
    table = f.argument("table", w.shape, w.dtype)
    index = f.argument("index", (w.count,), "i64")
    extents = dims(table)
    extents[w.axis] = Dim(index, 0)
    return _gather_op(f, table, [index], f.empty("rows", extents, w.dtype), w.axis)


def _gather_nd(f: Function, w: GatherNd) -> list[Tensor]:
    table = f.argument("table", w.shape, w.dtype)
    indices = _tuple_arguments(f, w)
    extents = dims(indices[0]) + dims(table)[w.depth :]
    return _gather_op(f, table, indices, f.empty("rows", extents, w.dtype))


def _scatter_add(f: Function, w: ScatterAdd, clauses: list[str], prepared: bool) -> list[Tensor]:
    clauses = [f"axis({w.axis})", *clauses]
    dest = None
    if w.in_place:
        dest = f.argument("sums_init", w.shape, w.dtype, writable=True)
    index = f.argument("index", (w.count,), "i64")
    updates = f.argument("updates", w.addressed_shape, w.dtype)
    if dest is None:
        extents = dims(updates)
        extents[w.axis] = w.rows
        dest = f.empty("sums", extents, w.dtype)
        clauses.append("zero_init")
    return _scatter_add_op(f, updates, index, dest, clauses, prepared)


def _index_put_grad(f: Function, w: IndexPutGrad) -> list[Tensor]:
    grad = f.argument("grad", w.shape, w.dtype)
    indices = _tuple_arguments(f, w)
    row = dims(grad)[w.depth :]
    extents = row if w.broadcast else dims(indices[0]) + row
    x = f.empty("x_grad", dims(grad), w.dtype)
    value = f.empty("value_grad", extents, w.dtype)
    return _index_put_grad_op(f, grad, indices, x, value, "unique")


def _mask_put_grad(f: Function, w: MaskPutGrad) -> list[Tensor]:
    grad = f.argument("grad", w.shape, w.dtype)
    mask = f.argument("mask", w.shape, "i1")
    x = f.empty("x_grad", dims(grad), w.dtype)
    value = f.empty("value_grad", [], w.dtype)
    return _index_put_grad_op(f, grad, [mask], x, value, "unique")


def _slice_grad(f: Function, w: SliceGrad) -> list[Tensor]:
    grad = f.argument("grad", w.grad_shape, w.dtype)
    extents = dims(grad)
    for axis in w.sliced_axes:
        extents[axis] = w.shape[axis]
    slices = {axis: w.slices[axis] for axis in w.sliced_axes}
    return _slice_grad_op(f, grad, f.empty("x_grad", extents, w.dtype), slices)


def _select_grad(f: Function, w: SelectGrad) -> list[Tensor]:
    grad = f.argument("grad", w.shape, w.dtype)
    cond = f.argument("cond", w.cond_shape, "i1")
    x = f.empty("x_grad", dims(grad), w.dtype)
    y = f.empty("y_grad", dims(grad)[-len(w.other_shape) :], w.dtype)
    return f.op(
        [x, y],
        f"idx.select_grad {cond}, {grad}",
        f"x_grad({x} : {x.type}) y_grad({y} : {y.type})",
        f": {cond.type}, {grad.type}",
    )


def _message_passing(
    f: Function, w: MessagePassing, clauses: list[str], prepared: bool
) -> list[Tensor]:
    x = f.argument("x", w.shape, w.dtype)
    sources = f.argument("sources", (w.count,), "i64")
    targets = f.argument("targets", (w.count,), "i64")
    weights = f.argument("weights", (w.count,), w.dtype)
    edges = [Dim(sources, 0), Dim(x, 1)]
    [rows] = _gather_op(f, x, [sources], f.empty("rows", edges, w.dtype))
    [messages] = _elementwise_op(
        f, "arith.mulf", w.dtype, rows, weights, f.empty("messages", edges, w.dtype)
    )
    sums = f.empty("sums", dims(x), w.dtype)
    return _scatter_add_op(f, messages, targets, sums, [*clauses, "zero_init"], prepared)


def _even_odd_grad(f: Function, w: EvenOddGrad) -> list[Tensor]:
    even = f.argument("even", w.half_shape, w.dtype)
    odd = f.argument("odd", w.half_shape, w.dtype)
    last = len(w.shape) - 1
    extents = [*dims(even)[:last], w.shape[last]]
    first = f.empty("from_even", extents, w.dtype)
    second = f.empty("from_odd", dims(first), w.dtype)
    total = f.empty("x_grad", dims(first), w.dtype)
    [lhs] = _slice_grad_op(f, even, first, {last: slice(0, None, 2)})
    [rhs] = _slice_grad_op(f, odd, second, {last: slice(1, None, 2)})
    return _elementwise_op(f, "arith.addf", w.dtype, lhs, rhs, total)
