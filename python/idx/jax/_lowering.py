# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Chooses between the library and XLA for each primitive."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.interpreters import mlir

from idx._ops.arguments import get_reduction
from idx.jax import _ffi, _fusion
from idx.jax._ffi import OpKind
from idx.jax._primitives import At, Combining, gather_p, scatter_p, segment_ids_p

_PLATFORMS = ("cpu", "cuda")
_XLA_METHODS = {"sum": "add", "prod": "multiply", "max": "max", "min": "min", "last": "set"}
# From here on, staging the rows in shared memory gains more than a call costs.
_LEAST_STAGED_ELEMENTS = 1 << 20
# On a CPU, a sort pays for so many updates, and for fewer in long rows if XLA has more to do.
_MANY_UPDATES, _SOME_UPDATES, _LONG_ROW = 1 << 23, 1 << 20, 16


def _get_platforms(context: Any) -> set[str]:
    return set(context.platforms or context.module_context.platforms)


def _can_call(context: Any) -> bool:
    """XLA cannot split a custom call among devices, and would give all of it to each."""
    axes = context.module_context.axis_context
    if isinstance(axes, mlir.SPMDAxisContext):
        shares = [size for name, size in axes.mesh.shape.items() if name not in axes.manual_axes]
    else:
        shares = [getattr(axes, "num_devices", 1)]
    return math.prod(shares) == 1 and _get_platforms(context) <= {*_PLATFORMS}


def _widen_index(index: Array) -> Array:
    """`Array.at` computes in the signed type that is as wide as the index."""
    if index.dtype.itemsize < 4:
        return index.astype(jnp.int32)
    if index.dtype not in (jnp.uint32, jnp.uint64):
        return index
    return jnp.minimum(index, index.dtype.type(jnp.iinfo(index.dtype).max // 2))


def _index_by_xla(
    method: str,
    at: At,
    table: Array,
    data: Sequence[Array],
    index: Sequence[Array],
    **keywords: Any,
) -> Array:
    """Returns `table.at[index].method(*data)`."""
    mode = "clip" if _ffi.get_mode(at, is_gather=not data) in ("clamp", "assume") else "fill"
    outer = [slice(None)] * (at.axis - at.batch_dims)

    def apply(table: Array, data: Sequence[Array], index: Sequence[Array]) -> Array:
        call = getattr(table.at[(*outer, *index)], method)
        return call(*data, mode=mode, wrap_negative_indices=at.wrap, **keywords)

    batched: Callable[..., Array] = apply
    for _ in range(at.batch_dims):
        batched = jax.vmap(batched)
    return batched(table, data, jnp.broadcast_arrays(*map(_widen_index, index)))


def _gather_by_xla(x: Array, *index: Array, at: At) -> Array:
    drops = at.out_of_bounds == "drop"
    return _index_by_xla("get", at, x, [], index, fill_value=x.dtype.type(0) if drops else None)


def _scatter_by_xla(
    dest: Array, updates: Array, *index: Array, at: At, combining: Combining
) -> list[Array]:
    method = _XLA_METHODS[combining.reduce]
    if not combining.include_self:
        dest = _index_by_xla("set", at, dest, [updates], index)
    return [_index_by_xla(method, at, dest, [updates], index)]


def _is_better_called(context: Any, at: At) -> bool:
    """XLA's gather of rows is as fast as idx's, and fuses with what reads it."""
    (x, *index), (result,) = context.avals_in, context.avals_out
    if at.out_of_bounds == "error" or x.size == 0:
        return True
    return (
        at.batch_dims == 0
        and 0 < at.axis == x.ndim - len(index)
        and not jax.export.is_symbolic_dim(result.size)
        and result.size >= _LEAST_STAGED_ELEMENTS
        and "cpu" not in _get_platforms(context)
        and _can_call(context)
    )


def _lower_gather(context: Any, *operands: Any, at: At) -> list[Any]:
    if _is_better_called(context, at):
        addressing = _ffi.encode_addressing(at, is_gather=True)
        (result,) = _ffi.call(context, operands, op=OpKind.GATHER, addressing=addressing)
    else:
        (result,) = mlir.lower_fun(_gather_by_xla, multiple_results=False)(
            context, *operands, at=at
        )
    _fusion.get_gathers(context)[result] = _fusion.Gather(operands, at)
    return [result]


def _gains_on_cpu(context: Any, at: At, combining: Combining, terms: Sequence[object]) -> bool:
    """XLA's scatter is one loop there, and reproducible already. `terms` are the fused ones."""
    dest, updates, *index = context.avals_in
    adds_halves = combining.reduce in ("sum", "prod") and dest.dtype in (jnp.float16, jnp.bfloat16)
    if adds_halves or jax.export.is_symbolic_dim(updates.size):
        return True
    row = math.prod(dest.shape[at.axis + len(index) :])
    is_costly = row >= _LONG_ROW and (terms or combining.reduce in ("max", "min"))
    return bool(updates.size >= (_SOME_UPDATES if is_costly else _MANY_UPDATES))


def _lower_scatter(
    context: Any, dest: Any, updates: Any, *index: Any, at: At, combining: Combining
) -> Sequence[Any]:
    sources, terms = [updates], []
    if not combining.return_arg and (expression := _fusion.Expression(context, updates)).pays:
        sources, terms = expression.operands, expression.terms
    is_on_cpu = _get_platforms(context) == {"cpu"}
    if at.is_rewritten and (
        not _can_call(context) or (is_on_cpu and not _gains_on_cpu(context, at, combining, terms))
    ):
        lower = mlir.lower_fun(functools.partial(_scatter_by_xla, at=at, combining=combining))
        by_xla: Sequence[Any] = lower(context, dest, updates, *index)
        return by_xla

    dests = [] if _fusion.is_zeros(dest) else [dest]
    return _ffi.call(
        context,
        [*sources, *dests, *index] if terms else [*dests, *sources, *index],
        updated=(len(sources) if terms else 0) if dests else None,
        gives_positions=combining.return_arg,
        op=OpKind.SCATTER_REDUCE,
        addressing=_ffi.encode_addressing(at, is_gather=False),
        terms=list(itertools.chain(*terms)),
        from_zeros=not dests,
        **combining._asdict() | {"reduce": get_reduction("reduce", combining.reduce).value},
    )


def _lower_segment_ids(context: Any, offsets: Any, *, count: int) -> list[Any]:
    return _ffi.call(context, [offsets], gives_positions=True, op=OpKind.SEGMENT_IDS)


def register() -> None:
    _ffi.register()
    # A rule that is cached sees the arguments of a function, and not the ops before it.
    mlir.register_lowering(gather_p, _lower_gather, cacheable=False)
    mlir.register_lowering(scatter_p, _lower_scatter, cacheable=False)
    mlir.register_lowering(segment_ids_p, _lower_segment_ids)
