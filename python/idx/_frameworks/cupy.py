# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""CuPy arrays."""

import weakref
from collections.abc import Callable
from typing import Any

import cupy

from idx._frameworks.adapter import Adapter, Export, Shape, export_capsule, reject_element
from idx._frameworks.numpy import get_dtype
from idx._native import ELEMENTS


class CuPyAdapter(Adapter):
    name = "CuPy"
    has_streams = True
    has_unsigned_strides = True

    def check(self, array: Any, name: str, is_written: bool) -> Any:
        if array.dtype.name not in ELEMENTS:
            raise reject_element(name, array.dtype)
        return array

    def export(self, array: Any, name: str) -> Export:
        # With a stream of -1, CuPy adds no wait.
        with array.device:
            return export_capsule(array, name, stream=-1), None

    def empty(self, shape: Shape, element: str, device: int) -> Any:
        with cupy.cuda.Device(device):
            return cupy.empty(shape, get_dtype(element))

    def view(self, owner: Any, element: str, shape: Shape, strides: Shape, offset: int) -> Any:
        dtype = get_dtype(element)
        steps = tuple(step * dtype.itemsize for step in strides)
        return cupy.ndarray(shape, dtype, owner.data + offset, steps)

    def get_stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def watch_stream(self, device: int) -> Callable[[], object]:
        stream = cupy.cuda.get_current_stream(device)
        is_own = isinstance(stream, cupy.cuda.Stream) and stream != cupy.cuda.Stream.ptds
        return weakref.ref(stream) if is_own else lambda: None


ADAPTER = CuPyAdapter()
