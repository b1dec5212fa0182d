# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""JAX arrays. JAX does not lend its stream, so a call waits for its inputs and its work."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from idx._frameworks.adapter import Adapter, Shape, reject_element
from idx._frameworks.numpy import get_dtype
from idx._native import ELEMENTS, HOST


def _get_dtype(element: str) -> np.dtype[Any]:
    dtype = get_dtype(element)
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(f"a result has the element type {element}, which needs jax_enable_x64")
    return dtype


def _get_device(device: int) -> Any:
    if device == HOST:
        return jax.local_devices(backend="cpu")[0]
    return next(gpu for gpu in jax.local_devices(backend="gpu") if gpu.local_hardware_id == device)


class JaxAdapter(Adapter):
    name = "JAX"

    def check(self, array: Any, name: str, is_written: bool) -> Any:
        if isinstance(array, jax.core.Tracer):
            raise TypeError(f"{name} must be a concrete array, but is being traced by JAX")
        if array.dtype.name not in ELEMENTS:
            raise reject_element(name, array.dtype)
        if is_written:
            raise ValueError(f"{name} is written, but JAX arrays are read-only")
        if array.is_deleted():
            raise ValueError(f"{name} has been deleted")
        return array.block_until_ready()

    def empty(self, shape: Shape, element: str, device: int) -> Any:
        # A computation's result has a buffer that nothing else shares.
        with jax.ensure_compile_time_eval():
            blank = jnp.zeros(shape, _get_dtype(element), device=_get_device(device))
            return (blank if shape else blank.copy()).block_until_ready()

    def view(self, owner: Any, element: str, shape: Shape, strides: Shape, offset: int) -> Any:
        # JAX has no strides, so this is a copy.
        dtype = _get_dtype(element)
        flat, start = owner.ravel().view(dtype), offset // dtype.itemsize
        if strides == tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))):
            return flat[start : start + math.prod(shape)].reshape(shape)
        steps = zip(jnp.indices(shape, sparse=True), strides, strict=True)
        return flat[start + sum(coordinate * stride for coordinate, stride in steps)]


ADAPTER = JaxAdapter()
