# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The three primitives of which all is made, with their shapes and their batching."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import batching

from idx._frameworks.adapter import reject_element
from idx._native import ELEMENTS, Addressing, Destination, Op
from idx._ops.arguments import get_reduction


class At(NamedTuple):
    """How indices address a table. `axis` is not negative."""

    axis: int = 0
    batch_dims: int = 0
    # One of idx's modes, or "xla": a gather clamps, and a scatter drops.
    out_of_bounds: str = "error"
    wrap: bool = True
    # Whether it stands for an op of XLA, which then runs where idx cannot.
    is_rewritten: bool = False


class Combining(NamedTuple):
    """The keywords of `idx.scatter_reduce`."""

    reduce: str = "sum"
    include_self: bool = True
    return_arg: bool = False
    sorted: bool = False
    unique: bool = False
    relaxed: bool = False


gather_p = Primitive("idx_gather")
scatter_p = Primitive("idx_scatter")
scatter_p.multiple_results = True
segment_ids_p = Primitive("idx_segment_ids")


def _vary_alike(*arrays: Array) -> list[Array]:
    """Under `shard_map`, the cast is what sums the gradient of an array that all devices have."""
    varying = [jax.typeof(array).manual_axis_type.varying for array in arrays]
    every = frozenset().union(*varying)
    return [
        jax.lax.pcast(array, tuple(sorted(every - own)), to="varying") if own != every else array
        for array, own in zip(arrays, varying, strict=True)
    ]


def gather(x: Array, index: Sequence[Array], at: At) -> Array:
    return gather_p.bind(*_vary_alike(x, *index), at=at)


def scatter(
    dest: Array, updates: Array, index: Sequence[Array], at: At, combining: Combining
) -> list[Array]:
    results: list[Array] = scatter_p.bind(
        *_vary_alike(dest, updates, *index), at=at, combining=combining
    )
    return results


def scatter_add(dest: Array, updates: Array, index: Sequence[Array], at: At) -> Array:
    return scatter(dest, updates, index, at, Combining())[0]


# Shapes.


def infer_shapes(op: Op, **operands: Any) -> list[tuple[Any, ...]]:
    """Asks the library to check `op`. An operand is an array, or a sequence of them."""
    symbols: list[Any] = []

    def encode(extent: Any) -> int:
        if not jax.export.is_symbolic_dim(extent):
            return int(extent)
        symbols.append(extent)
        return -len(symbols)

    def decode(shape: Sequence[int]) -> tuple[Any, ...]:
        return tuple(extent if extent >= 0 else symbols[~extent] for extent in shape)

    described = []
    for name, operand in operands.items():
        arrays = operand if isinstance(operand, tuple | list) else [operand]
        for position, array in enumerate(arrays):
            label = f"{name}[{position}]" if len(arrays) > 1 else name
            if array.dtype.name not in ELEMENTS:
                raise reject_element(f"'{label}'", array.dtype)
            described.append((label, ELEMENTS[array.dtype.name], [*map(encode, array.shape)]))
    shapes, equalities = op.infer_shapes(described)
    for name, *extents in equalities:
        extent, wanted = decode(extents)
        if extent != wanted:
            raise ValueError(f"{name} must have the extent {wanted}, but has {extent}")
    return [*map(decode, shapes)]


def _make_positions(like: Any, shape: Sequence[Any], spec: Any) -> Any:
    """They vary over the devices that `like` does."""
    sharding = like.sharding.update(spec=spec)
    return like.update(shape=shape, dtype=get_position_type(), weak_type=False, sharding=sharding)


def get_position_type() -> Any:
    return jax.dtypes.canonicalize_dtype(jnp.int64)


def _infer_gather(x: Any, *index: Any, at: At) -> Any:
    (shape,) = infer_shapes(Op.gather(Addressing(at.axis, at.batch_dims)), x=x, index=index)
    own, of_index = [*x.sharding.spec], [*max(index, key=lambda part: part.ndim).sharding.spec]
    spec = jax.P(*own[: at.axis], *of_index[at.batch_dims :], *own[at.axis + len(index) :])
    return x.update(shape=shape, sharding=x.sharding.update(spec=spec))


def _infer_scatter(dest: Any, updates: Any, *index: Any, at: At, combining: Combining) -> Any:
    op = Op.scatter_reduce(
        Addressing(at.axis, at.batch_dims),
        Destination(None),
        get_reduction("reduce", combining.reduce),
        has_arg=combining.return_arg,
    )
    infer_shapes(op, dest=dest, updates=updates, index=index)
    arg = _make_positions(dest, dest.shape, dest.sharding.spec)
    return [dest, arg] if combining.return_arg else [dest]


def _infer_segment_ids(offsets: Any, *, count: int) -> Any:
    infer_shapes(Op.segment_ids(0), offsets=offsets)
    return _make_positions(offsets, (count,), jax.P())


gather_p.def_abstract_eval(_infer_gather)
scatter_p.def_abstract_eval(_infer_scatter)
segment_ids_p.def_abstract_eval(_infer_segment_ids)

# Calls outside `jit`.


@functools.cache
def _compile(primitive: Primitive, **parameters: Any) -> Callable[..., Any]:
    compiled: Callable[..., Any] = jax.jit(functools.partial(primitive.bind, **parameters))
    return compiled


def _run(primitive: Primitive, *arrays: Array, **parameters: Any) -> Any:
    with jax.disable_jit(False):
        return _compile(primitive, **parameters)(*arrays)


for _primitive in (gather_p, scatter_p, segment_ids_p):
    _primitive.def_impl(functools.partial(_run, _primitive))


# Batching.

Axes = Sequence[int | None]


def _find_size(arrays: Sequence[Array], axes: Axes) -> int:
    size: int = next(
        x.shape[axis] for x, axis in zip(arrays, axes, strict=True) if axis is not None
    )
    return size


def _batch_indices(index: Sequence[Array], axes: Axes, size: int) -> list[Array]:
    """Puts the batch first. The indices broadcast, so they are also given one rank."""
    parts = [
        batching.bdim_at_front(part, axis, size) for part, axis in zip(index, axes, strict=True)
    ]
    rank = max(part.ndim for part in parts)
    return [jnp.expand_dims(part, range(1, 1 + rank - part.ndim)) for part in parts]


def _widen(at: At, index: Sequence[Array], axes: Axes, size: int) -> tuple[Sequence[Array], At]:
    """Returns the addressing of a table that has a batch in front."""
    if at.batch_dims == 0 and all(axis is None for axis in axes):
        return index, at._replace(axis=at.axis + 1)
    paired = at._replace(axis=at.axis + 1, batch_dims=at.batch_dims + 1)
    return _batch_indices(index, axes, size), paired


def _batch_gather(arrays: Sequence[Array], axes: Axes, *, at: At) -> tuple[Array, int]:
    (x, *index), size = arrays, _find_size(arrays, axes)
    if axes[0] is None:
        # The table is not repeated: the batch is one more axis of the indices.
        parts = _batch_indices(index, axes[1:], size)
        return gather(x, [jnp.moveaxis(part, 0, at.batch_dims) for part in parts], at), at.axis
    return gather(batching.bdim_at_front(x, axes[0], size), *_widen(at, index, axes[1:], size)), 0


def _batch_scatter(
    arrays: Sequence[Array], axes: Axes, *, at: At, combining: Combining
) -> tuple[list[Array], list[int]]:
    size = _find_size(arrays, axes)
    dest, updates = (batching.bdim_at_front(arrays[n], axes[n], size) for n in range(2))
    results = scatter(dest, updates, *_widen(at, arrays[2:], axes[2:], size), combining)
    return results, [0] * len(results)


def _batch_segment_ids(arrays: Sequence[Array], axes: Axes, *, count: int) -> tuple[Array, int]:
    offsets = batching.bdim_at_front(arrays[0], axes[0], _find_size(arrays, axes))
    return jax.lax.map(functools.partial(segment_ids_p.bind, count=count), offsets), 0


batching.primitive_batchers[gather_p] = _batch_gather
batching.primitive_batchers[scatter_p] = _batch_scatter
batching.primitive_batchers[segment_ids_p] = _batch_segment_ids
