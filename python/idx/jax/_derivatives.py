# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The tangents of the primitives, and the transposes from which JAX makes their gradients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.interpreters import ad

from idx._derivatives.arrays import Addressing, Shape
from idx._derivatives.reductions import Reduction
from idx._derivatives.rows import Rows
from idx.jax._primitives import At, Combining, gather, gather_p, scatter, scatter_add, scatter_p


def _silence(at: At) -> At:
    """The op itself reports the bad indices."""
    return at._replace(out_of_bounds="drop") if at.out_of_bounds == "error" else at


@dataclass(frozen=True)
class _JaxArrays:
    """The protocol `Arrays`, for the rows of one scatter."""

    at: At

    def gather(self, x: Array, at: Addressing[Array]) -> Array:
        return gather(x, at[0], self.at)

    def scatter_add(self, shape: Shape, updates: Array, at: Addressing[Array]) -> Array:
        return scatter_add(jnp.zeros(shape, updates.dtype), updates, at[0], self.at)

    def scatter_reduce(
        self, dest: Array | None, shape: Shape, updates: Array, reduce: str, at: Addressing[Array]
    ) -> Array:
        start = jnp.zeros(shape, updates.dtype) if dest is None else dest
        return scatter(start, updates, at[0], self.at, Combining(reduce, dest is not None))[0]

    def is_extreme(self, terms: Array, extreme: Array) -> Array:
        # JAX's own rule gives a NaN no gradient.
        return (terms == extreme) | (jnp.isnan(terms) & (not self.at.is_rewritten))

    def where(self, condition: Array, x: Array | int, y: Array | int) -> Array:
        return jnp.where(condition, x, y)

    def ones(self, shape: Shape, beside: Array, element: str | None = None) -> Array:
        return jnp.ones(shape, jax.dtypes.canonicalize_dtype(element or beside.dtype))

    def arange(self, count: int, beside: Array) -> Array:
        return jnp.arange(count)

    def cast(self, x: Array, like: Array) -> Array:
        return x.astype(like.dtype)

    def convert(self, x: Array, element: str) -> Array:
        return x.astype(jax.dtypes.canonicalize_dtype(element))

    def widen(self, x: Array, element: str = "float32") -> Array:
        return self.convert(x, jnp.promote_types(x.dtype, element).name)

    def divide_by_counts(self, x: Array, counts: Array) -> Array:
        return x / jnp.maximum(counts, 1).astype(x.dtype)

    def sum_each_row(self, x: Array) -> Array:
        return x.sum(range(1, x.ndim))

    def detach(self, x: Array) -> Array:
        return jax.lax.stop_gradient(x)

    def conj(self, x: Array) -> Array:
        return x.conj()

    def exp(self, x: Array) -> Array:
        return jnp.exp(x)

    def is_finite(self, x: Array) -> Array:
        return jnp.isfinite(x)

    def is_infinite(self, x: Array) -> Array:
        return jnp.isinf(x)


def _differentiate_gather(
    primals: Sequence[Array], tangents: Sequence[Any], *, at: At
) -> tuple[Array, Array]:
    x, *index = primals
    return gather(x, index, at), gather(ad.instantiate_zeros(tangents[0]), index, _silence(at))


def _transpose_gather(grad: Any, x: Any, *index: Array, at: At) -> list[Any]:
    zeros = ad.instantiate_zeros(ad.Zero(x.aval))
    x_grad = scatter_add(zeros, ad.instantiate_zeros(grad), index, _silence(at))
    return [x_grad, *[None] * len(index)]


def _differentiate_scatter(
    primals: Sequence[Array], tangents: Sequence[Any], *, at: At, combining: Combining
) -> tuple[list[Array], list[Any]]:
    dest, updates, *index = primals
    results = scatter(dest, updates, index, at, combining)
    of_results = [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    if not jnp.issubdtype(dest.dtype, jnp.inexact):
        return results, of_results

    quiet, of_updates = _silence(at), ad.instantiate_zeros(tangents[1])
    if combining.reduce == "sum" and combining.include_self:
        of_dest = ad.instantiate_zeros(tangents[0])
        return results, scatter(of_dest, of_updates, index, quiet, combining)
    # A gather that clamped would hand a dropped update the result of another row.
    arrays = _JaxArrays(
        quiet._replace(out_of_bounds="drop") if at.out_of_bounds == "xla" else quiet
    )
    rows = Rows(arrays, dest.shape, updates.shape, index, None, at.axis, at.batch_dims)
    own_term = dest if combining.include_self else None
    reduction = Reduction(rows, *combining[:2], own_term, updates, results[0])
    of_dest = None if isinstance(tangents[0], ad.Zero) else tangents[0]
    return results, [reduction.find_tangent(of_dest, of_updates), *of_results[1:]]


def _transpose_scatter(
    grads: Sequence[Any], dest: Any, updates: Any, *index: Array, at: At, combining: Combining
) -> list[Any]:
    if combining[:2] != ("sum", True):
        raise NotImplementedError("only a sum that includes its destination can be transposed")
    grad = ad.instantiate_zeros(grads[0])
    return [
        grad if ad.is_undefined_primal(dest) else None,
        gather(grad, index, _silence(at)) if ad.is_undefined_primal(updates) else None,
        *[None] * len(index),
    ]


def register() -> None:
    ad.primitive_jvps[gather_p] = _differentiate_gather
    ad.primitive_transposes[gather_p] = _transpose_gather
    ad.primitive_jvps[scatter_p] = _differentiate_scatter
    ad.primitive_transposes[scatter_p] = _transpose_scatter
