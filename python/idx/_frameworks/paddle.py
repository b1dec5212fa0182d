# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle tensors of the dynamic graph."""

import functools
from collections.abc import Callable
from typing import Any

import paddle

from idx._frameworks.adapter import Adapter, Export, Shape, export_capsule
from idx._native import ELEMENTS, HOST

# Paddle names these but cannot allocate them, and takes uint16 for bfloat16.
_ONLY_READ = ("uint16", "uint32", "uint64")
_DTYPES = {name: getattr(paddle, name) for name in ELEMENTS if hasattr(paddle, name)}


def _get_dtype(element: str) -> Any:
    if element not in _DTYPES or element in _ONLY_READ:
        raise TypeError(f"a result has the element type {element}, which Paddle cannot allocate")
    return _DTYPES[element]


@functools.cache
def _get_place(device: int) -> Any:
    return paddle.CPUPlace() if device == HOST else paddle.CUDAPlace(device)


def needs_gradient(array: Any) -> bool:
    if array is None or array.stop_gradient or not paddle.is_grad_enabled():
        return False
    # Integers that are cast from such a tensor keep its flag.
    return bool(array.is_floating_point() or array.is_complex())


class PaddleAdapter(Adapter):
    name = "Paddle"
    has_streams = True

    def check(self, array: Any, name: str, is_written: bool) -> Any:
        if array.is_sparse() or array.is_selected_rows() or array.is_dist():
            raise TypeError(f"{name} must be a dense tensor, not a sparse or distributed one")
        if not array.is_dense() or (not array._is_initialized() and array.size):
            raise ValueError(f"{name} has no memory: it was freed, or never initialized")
        if needs_gradient(array):
            raise ValueError(
                f"{name} requires a gradient, which this function would drop; "
                "use idx.paddle, or detach() it"
            )
        if is_written:
            array._bump_inplace_version()
        return array

    def export(self, array: Any, name: str) -> Export:
        # With a stream of -1, Paddle adds no wait.
        stream = -1 if array.place.is_gpu_place() else None
        return export_capsule(array.detach(), name, stream=stream), None

    def empty(self, shape: Shape, element: str, device: int) -> Any:
        return paddle.empty(shape, _get_dtype(element), device=_get_place(device))

    def view(self, owner: Any, element: str, shape: Shape, strides: Shape, offset: int) -> Any:
        dtype = _get_dtype(element)
        if 0 in shape:
            return paddle.empty(shape, dtype, device=owner.place)
        # Paddle counts an offset in bytes, from the start of the allocation.
        start, typed = owner.offset + offset, owner.detach()
        if typed.dtype != dtype:
            # Only bytes are viewed as another type, and Paddle wants a whole number of elements.
            size = paddle.base.core.size_of_dtype(dtype)
            typed = paddle.as_strided(typed, [size], [1]).view(dtype)
        return paddle.as_strided(typed, shape, strides, start)

    def get_stream(self, device: int) -> int:
        _version, address = paddle.device.current_stream(_get_place(device)).__cuda_stream__()
        return int(address)

    def watch_stream(self, device: int) -> Callable[[], object]:
        # `current_stream` makes a new wrapper each time, which does not keep the stream alive.
        return lambda: None


ADAPTER = PaddleAdapter()
