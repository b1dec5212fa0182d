# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The workloads in NumPy, on the very memory that holds PyTorch's data."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from benchmark.arrays import Array, from_numpy, to_numpy
from benchmark.contender import Spelling
from benchmark.timing import Call
from benchmark.workloads import (
    EvenOddGrad,
    Gather,
    GatherNd,
    IndexPutGrad,
    MaskPutGrad,
    MessagePassing,
    ScatterAdd,
    SelectGrad,
    Shape,
    SliceGrad,
    Workload,
    is_in_place,
    is_sorted,
)

Function = Callable[..., Any]
# Takes (dest, index, updates), and adds in place. `dest` and `updates` are contiguous, with the
# axes (outer, indexed, inner).
Adder = Callable[[Array, Array, Array], None]

# From this many elements on, an iteration of Python costs less than `add.at` spends on a row.
_WIDE_ROW = 512


def spellings(w: Workload, tensors: Sequence[Tensor]) -> list[Spelling]:
    arguments = [to_numpy(tensor) for tensor in tensors]

    def bind(function: Function) -> Call:
        own = [arguments[0].copy(), *arguments[1:]] if is_in_place(w) else arguments
        return lambda: function(*own)

    return [spelling(name, partial(bind, function)) for name, function in _functions(w).items()]


def spelling(name: str, bind: Callable[[], Call]) -> Spelling:
    return Spelling(name, bind, lambda _: None, from_numpy)


def _functions(w: Workload) -> dict[str, Function]:
    match w:
        case Gather():
            outer = (slice(None),) * w.axis
            return {
                "take": lambda x, index: x.take(index, w.axis),
                "x[i]": lambda x, index: x[(*outer, index)],
            }
        case GatherNd():
            return {"take": _take_tuples, "x[i,j,k]": lambda x, *indices: x[indices]}
        case ScatterAdd():
            return _scatter_add(w)
        case IndexPutGrad():
            return {"copy+take": partial(_index_put_grad, w)}
        case MaskPutGrad():
            return {"where": _mask_put_grad}
        case SliceGrad():
            return {"zeros+copy": partial(_slice_grad, w)}
        case SelectGrad():
            if w.broadcast and w.cond_shape == (*w.shape[:-1], 1):
                return {"where": partial(_select_grad, w), "x[mask]": _select_rows_grad}
            return {"where": partial(_select_grad, w)}
        case MessagePassing():
            return {name: partial(_message_passing, add) for name, add in _adders(w, 0).items()}
        case EvenOddGrad():
            return {"stack": lambda even, odd: np.stack([even, odd], -1).reshape(w.shape)}


def _take_tuples(x: Array, *indices: Array) -> Array:
    extents, row_shape = x.shape[: len(indices)], x.shape[len(indices) :]
    return x.reshape(-1, *row_shape).take(np.ravel_multi_index(indices, extents), 0)


def _add_at(dest: Array, index: Array, updates: Array) -> None:
    np.add.at(dest, (slice(None), index), updates)  # type: ignore[arg-type]


def _add_at_vectors(dest: Array, index: Array, updates: Array) -> None:
    """`add.at` has its fast loop only for vectors, so each element gets an index."""
    inner = dest.shape[2]
    flat = index if inner == 1 else (index[:, None] * inner + np.arange(inner)).ravel()
    for vector, terms in zip(dest, updates, strict=True):
        np.add.at(vector.ravel(), flat, terms.ravel())


def _add_rows(dest: Array, index: Array, updates: Array) -> None:
    for position, row in enumerate(index.tolist()):
        dest[:, row] += updates[:, position]


def _add_runs(dest: Array, index: Array, updates: Array) -> None:
    starts = np.flatnonzero(np.diff(index, prepend=-1))
    dest[:, index[starts]] += np.add.reduceat(updates, starts, axis=1)


def _adders(w: ScatterAdd | MessagePassing, axis: int) -> dict[str, Adder]:
    if math.prod(w.shape[axis + 1 :]) >= _WIDE_ROW:
        return {"loop": _add_rows}
    adders: dict[str, Adder] = {"add.at of vectors": _add_at_vectors}
    # With short vectors the loop over them dominates, and ml_dtypes has no fast loop at all.
    if w.count < _WIDE_ROW or w.dtype == "bf16":
        adders["add.at"] = _add_at
    if is_sorted(w):
        adders["reduceat"] = _add_runs
    return adders


def _scatter_add(w: ScatterAdd) -> dict[str, Function]:
    outer, inner = math.prod(w.shape[: w.axis]), math.prod(w.shape[w.axis + 1 :])

    def into(add: Adder, dest: Array, index: Array, updates: Array) -> Array:
        add(dest.reshape(outer, -1, inner), index, updates.reshape(outer, -1, inner))
        return dest

    def into_zeros(add: Adder, index: Array, updates: Array) -> Array:
        return into(add, np.zeros(w.shape, updates.dtype), index, updates)

    functions: dict[str, Function] = {
        name: partial(into if w.in_place else into_zeros, add)
        for name, add in _adders(w, w.axis).items()
    }
    if len(w.shape) == 1 and not w.in_place:
        functions["bincount"] = lambda i, u: np.bincount(i, u, w.rows).astype(u.dtype, copy=False)
    return functions


def _message_passing(add: Adder, x: Array, sources: Array, targets: Array, weights: Array) -> Array:
    messages, sums = x.take(sources, 0), np.zeros(x.shape, x.dtype)
    messages *= weights[:, None]
    add(sums[None], targets, messages[None])
    return sums


def _sum_down(terms: Array, shape: Shape) -> Any:
    """Adds in at least f32, as the other peers do."""
    wide = np.promote_types(terms.dtype, np.float32)
    return terms.sum(tuple(range(terms.ndim - len(shape))), wide).astype(terms.dtype)


def _index_put_grad(w: IndexPutGrad, grad: Array, *indices: Array) -> tuple[Array, Array]:
    x_grad, rows = grad.copy(), _take_tuples(grad, *indices)
    x_grad[indices] = 0
    return x_grad, _sum_down(rows, w.value_shape) if w.broadcast else rows


def _mask_put_grad(grad: Array, mask: Array) -> tuple[Array, Array]:
    zero = grad.dtype.type(0)
    return np.where(mask, zero, grad), _sum_down(np.where(mask, grad, zero), ())


def _slice_grad(w: SliceGrad, grad: Array) -> Array:
    x_grad = np.zeros(w.shape, grad.dtype)
    x_grad[w.slices] = grad
    return x_grad


def _select_grad(w: SelectGrad, grad: Array, cond: Array) -> tuple[Array, Array]:
    zero = grad.dtype.type(0)
    x_grad, y_grad = np.where(cond, grad, zero), np.where(cond, zero, grad)
    return x_grad, _sum_down(y_grad, w.other_shape) if w.broadcast else y_grad


def _select_rows_grad(grad: Array, cond: Array) -> tuple[Array, Array]:
    x_grad, others = grad.copy(), ~cond[..., 0]
    x_grad[others] = 0
    return x_grad, _sum_down(grad[others], grad.shape[-1:])
