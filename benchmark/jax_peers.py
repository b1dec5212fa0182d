# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The workloads in JAX, on the very memory that holds PyTorch's data."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import torch
from jax import Array

from benchmark.contender import Spelling, synchronize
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

_DETERMINISTIC_OPTIONS = {
    "xla_gpu_deterministic_ops": True,
    # Without it, a deterministic scatter is a serial loop over the indices.
    "xla_gpu_enable_scatter_determinism_expander": True,
}


def with_narrow_indices(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """JAX gets the i32 indices that it has by default."""
    return [t.int() if t.dtype == torch.int64 else t for t in tensors]


def spellings(
    w: Workload, tensors: Sequence[torch.Tensor], *, deterministic: bool
) -> list[Spelling]:
    options = _DETERMINISTIC_OPTIONS if deterministic else None
    return [jit(w, _function(w), with_narrow_indices(tensors), options)]


def jit(
    w: Workload,
    function: Function,
    tensors: Sequence[torch.Tensor],
    options: dict[str, bool] | None = None,
) -> Spelling:
    arguments = share(tensors, x64=w.dtype == "f64")
    donated = (0,) if is_in_place(w) else ()
    step = jax.jit(function, donate_argnums=donated, compiler_options=options)

    def bind() -> Call:
        if not is_in_place(w):
            return lambda: step(*arguments)
        dest, rest = jnp.copy(arguments[0]), arguments[1:]

        def call() -> Any:
            nonlocal dest
            dest = step(dest, *rest)
            return dest

        return call

    return spelling(bind)


def share(tensors: Sequence[torch.Tensor], *, x64: bool) -> list[Array]:
    jax.config.update("jax_enable_x64", x64)
    synchronize(tensors[0].device.type)
    return [jax.dlpack.from_dlpack(tensor) for tensor in tensors]


def spelling(bind: Callable[[], Call]) -> Spelling:
    return Spelling("", bind, jax.block_until_ready, torch.utils.dlpack.from_dlpack)


def _function(w: Workload) -> Function:
    match w:
        case Gather():
            outer = (slice(None),) * w.axis
            return lambda x, index: x[(*outer, index)]
        case GatherNd():
            return lambda x, *indices: x[indices]
        case ScatterAdd():
            return _scatter_add(w)
        case IndexPutGrad():
            return _index_put_grad(w)
        case MaskPutGrad():
            return lambda grad, mask: (
                jnp.where(mask, 0, grad),
                jnp.where(mask, grad, 0).sum(),
            )
        case SliceGrad():
            return lambda grad: _pull_back(lambda x: x[w.slices], grad, w.shape)
        case SelectGrad():
            return lambda grad, cond: _pull_back(
                lambda x, y: jnp.where(cond, x, y), grad, w.shape, w.other_shape
            )
        case MessagePassing():
            return _message_passing(w)
        case EvenOddGrad():
            return lambda even, odd: _pull_back(
                lambda x: (x[..., 0::2], x[..., 1::2]), (even, odd), w.shape
            )


def _pull_back(forward: Function, grads: Any, *shapes: Shape) -> Any:
    """Returns the gradients that JAX derives for a linear function."""
    dtype = jax.tree.leaves(grads)[0].dtype
    _, backward = jax.vjp(forward, *[jnp.zeros(shape, dtype) for shape in shapes])
    return backward(grads)


def _scatter_add(w: ScatterAdd) -> Function:
    outer = (slice(None),) * w.axis

    def add(dest: Array, index: Array, updates: Array) -> Array:
        return dest.at[(*outer, index)].add(updates, indices_are_sorted=is_sorted(w))

    if w.in_place:
        return add
    return lambda index, updates: add(jnp.zeros(w.shape, updates.dtype), index, updates)


def _index_put_grad(w: IndexPutGrad) -> Function:
    def function(grad: Array, *indices: Array) -> tuple[Array, Array]:
        x_grad, rows = grad.at[indices].set(0, unique_indices=True), grad[indices]
        return x_grad, rows.sum(0) if w.broadcast else rows

    return function


def _message_passing(w: MessagePassing) -> Function:
    def function(x: Array, sources: Array, targets: Array, weights: Array) -> Array:
        messages = x[sources] * weights[:, None]
        sums = jnp.zeros_like(x).at[targets]
        return sums.add(messages, indices_are_sorted=is_sorted(w))

    return function
