# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The public functions. Those of `idx` say what the arguments mean."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from idx._derivatives.checks import Checks, normalize_axis
from idx._native import Op
from idx._ops.arguments import OutOfBounds, Reduce, get_reduction
from idx.jax import _primitives
from idx.jax._primitives import At, Combining, infer_shapes

Index: TypeAlias = Array | Sequence[Array]

_checks: Checks[Array] = Checks(Array | np.ndarray | np.generic, (int, np.integer))


def _get_array(value: Array, name: str) -> Array:
    _checks.check_tensor(value, name)
    return jnp.asarray(value)


def _get_index(value: Any, name: str = "index") -> Array:
    """JAX would cut NumPy's integers to 32 bits, and so bring a bad one into range."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iu":
        limits = np.iinfo(jax.dtypes.canonicalize_dtype(value.dtype))
        value = np.clip(value, limits.min, limits.max)
    return _get_array(value, name)


def _get_indices(index: Index) -> list[Array]:
    return [*map(_get_index, _checks.index_list(index))]


def _get_at(table: Array, *addressing: Any) -> At:
    at = At(*_checks.addressing(*addressing))
    return at._replace(axis=normalize_axis(int(at.axis), table.ndim))


def gather(
    x: Array,
    index: Index,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
) -> Array:
    """Reads `x` at `index` along `axis`, like `numpy.take`, with a reproducible gradient."""
    x = _get_array(x, "x")
    at = _get_at(x, axis, batch_dims, out_of_bounds, wrap)
    return _primitives.gather(x, _get_indices(index), at)


def scatter_reduce(
    dest: Array | int | Sequence[int],
    index: Index,
    updates: Array,
    reduce: Reduce,
    axis: int = 0,
    *,
    include_self: bool = True,
    return_arg: bool = False,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    sorted: bool = False,
    unique: bool = False,
    relaxed: bool = False,
) -> Any:
    """`idx.scatter_reduce` with derivatives. A shape as `dest` stands for zeros that are no term.

    The terms that tie for "max" or "min" share the gradient evenly, and a start value that is
    not included takes no share. Only the winner of "last" gets a gradient.
    """
    updates = _get_array(updates, "updates")
    _checks.reduction(reduce, "reduce")
    if isinstance(dest, int):
        dest = (dest,)
    if isinstance(dest, tuple | list):
        # Symbolic extents are JAX's to check.
        _checks.extents([n for n in dest if not jax.export.is_symbolic_dim(n)], "dest")
        dest, include_self = jnp.zeros(dest, updates.dtype), reduce == "sum"
    start = _get_array(dest, "dest, if not a shape,")
    at = _get_at(start, axis, batch_dims, out_of_bounds, wrap)
    combining = Combining(reduce, *map(bool, (include_self, return_arg, sorted, unique, relaxed)))
    results = _primitives.scatter(start, updates, _get_indices(index), at, combining)
    return tuple(results) if return_arg else results[0]


def scatter_add(
    dest: Array | int | Sequence[int],
    index: Index,
    updates: Array,
    axis: int = 0,
    *,
    batch_dims: int = 0,
    out_of_bounds: OutOfBounds = "error",
    wrap: bool = True,
    sorted: bool = False,
    unique: bool = False,
    relaxed: bool = False,
) -> Array:
    """Returns `dest` with `updates` added at `index`. A shape stands for zeros."""
    return scatter_reduce(
        dest,
        index,
        updates,
        "sum",
        axis,
        batch_dims=batch_dims,
        out_of_bounds=out_of_bounds,
        wrap=wrap,
        sorted=sorted,
        unique=unique,
        relaxed=relaxed,
    )


def _reduce_segments(
    updates: Array, ids: Array, count: int, reduce: Reduce, axis: int, **promises: bool
) -> Array:
    shape = (*updates.shape[:axis], count, *updates.shape[axis + 1 :])
    return scatter_reduce(
        shape, ids, updates, reduce, axis, out_of_bounds="drop", wrap=False, **promises
    )


def segment_reduce(updates: Array, offsets: Array, reduce: Reduce, axis: int = 0) -> Array:
    """Reduces `updates` from each offset up to the next, with the gradients of `scatter_reduce`."""
    updates, offsets = _get_array(updates, "updates"), _get_index(offsets, "offsets")
    _checks.check_integer(axis, "axis")
    axis = normalize_axis(axis, updates.ndim)
    ids = _primitives.segment_ids_p.bind(offsets, count=updates.shape[axis])
    return _reduce_segments(updates, ids, offsets.shape[0] - 1, reduce, axis, sorted=True)


def _widen(x: Array) -> Array:
    is_half = x.dtype in (jnp.float16, jnp.bfloat16)
    return x.astype(jnp.float32) if is_half else x


def embedding_bag(
    table: Array,
    ids: Array,
    offsets: Array,
    mode: Reduce = "sum",
    *,
    weights: Array | None = None,
    padding_idx: int | None = None,
) -> Array:
    """`idx.embedding_bag` with derivatives for `table` and `weights`."""
    _checks.check_bags(table, ids, offsets, weights)
    table, ids, offsets = jnp.asarray(table), _get_index(ids), _get_index(offsets)
    factors = [] if weights is None else [jnp.asarray(weights)]
    op = Op.embedding_bag(get_reduction("mode", mode), bool(factors), None)
    # No symbol stands for one less than another.
    extents = [1 if jax.export.is_symbolic_dim(n) else n for n in offsets.shape]
    some = jax.ShapeDtypeStruct(extents, offsets.dtype)
    infer_shapes(op, table=table, ids=ids, offsets=some, weights=factors)
    padding_row = _checks.padding_row(padding_idx, table.shape[0])

    bags = _primitives.segment_ids_p.bind(offsets, count=ids.shape[0])
    if padding_row >= 0:
        bags = jnp.where(ids.astype(bags.dtype) == padding_row, -1, bags)
    rows = _widen(gather(table, ids, wrap=False))
    for factor in factors:
        rows = rows * jnp.expand_dims(_widen(factor), range(1, rows.ndim))
    sums = _reduce_segments(rows, bags, offsets.shape[0] - 1, mode, 0, sorted=padding_row < 0)
    return sums.astype(table.dtype)


def _sum_exponentials(
    logits: Array, index: Array, size: int, axis: int
) -> tuple[Array, Array, Array, At]:
    """Returns the logits less their row's peak, the rows' sums and peaks, and the addressing."""
    _checks.check_tensor(logits, "logits")
    _checks.check_axis_count(axis, "axis")
    index = _get_index(index)
    infer_shapes(Op.scatter_logsumexp(axis, 1), logits=logits, index=index)
    wide, axis = _widen(jnp.asarray(logits)), axis + logits.ndim if axis < 0 else axis
    shape = (*wide.shape[:axis], size, *wide.shape[axis + index.ndim :])
    peaks = scatter_reduce(shape, index, jax.lax.stop_gradient(wide), "max", axis)
    peaks = jnp.where(jnp.isinf(peaks), 0, peaks)
    at = At(axis, out_of_bounds="drop")
    shifted = wide - _primitives.gather(peaks, [index], at)
    sums = _primitives.scatter_add(jnp.zeros(shape, wide.dtype), jnp.exp(shifted), [index], at)
    return shifted, sums, peaks, at


def scatter_softmax(
    logits: Array, index: Array, size: int, axis: int = 0, *, log: bool = False
) -> Array:
    """`idx.scatter_softmax` with derivatives, which a logit of -inf does not make NaN."""
    shifted, sums, _, at = _sum_exponentials(logits, index, size, axis)
    totals = _primitives.gather(sums, [_get_index(index)], at)
    totals = jnp.where(totals == 0, 1, totals)
    shares = shifted - jnp.log(totals) if log else jnp.exp(shifted) / totals
    return shares.astype(jnp.result_type(logits))


def scatter_logsumexp(logits: Array, index: Array, size: int, axis: int = 0) -> Array:
    """`idx.scatter_logsumexp` with derivatives, which a logit of -inf does not make NaN."""
    _, sums, peaks, _ = _sum_exponentials(logits, index, size, axis)
    logs = jnp.log(jnp.where(sums == 0, 1, sums)) + peaks
    return jnp.where(sums == 0, -jnp.inf, logs).astype(jnp.result_type(logits))
