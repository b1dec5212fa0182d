# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""NumPy arrays, and those of other libraries on the host, whose results are NumPy's."""

import functools
import importlib
from typing import Any

import numpy as np

from idx._frameworks.adapter import Adapter, Export, Shape, export_capsule, reject_element
from idx._native import ELEMENTS

# DLPack's numbers for ordinary and for pinned memory.
_ON_HOST = (1, 3)


def _is_extension(element: str) -> bool:
    return element.startswith(("bfloat", "float8"))


@functools.cache
def get_dtype(element: str) -> np.dtype[Any]:
    if _is_extension(element):
        importlib.import_module("ml_dtypes")  # It registers these names.
    return np.dtype(element)


@functools.cache
def _get_element(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy takes microseconds to spell it.


def _has_whole_strides(array: Any) -> bool:
    steps = zip(array.shape, array.strides, strict=True)
    return not any(extent > 1 and stride % array.itemsize for extent, stride in steps)


class NumPyAdapter(Adapter):
    name = "NumPy"
    buffer_type = np.ndarray

    def check(self, array: Any, name: str, is_written: bool) -> Any:
        if type(array) is not np.ndarray:
            if np.ma.is_masked(array):
                raise ValueError(f"{name} must have no masked elements; call filled() first")
            if is_written and isinstance(array, np.generic):
                raise TypeError(f"{name} is written, so it must be an array, but is a scalar")
            array = np.asarray(array)
        dtype = array.dtype
        if _get_element(dtype) not in ELEMENTS:
            raise reject_element(name, dtype)
        if is_written and not array.flags.writeable:
            raise ValueError(f"{name} is written, but the array is read-only")
        if dtype.isnative and array.flags.aligned and _has_whole_strides(array):
            return array
        if is_written:
            raise ValueError(
                f"{name} is written, so its elements must be aligned and in this machine's byte "
                f"order, but it has the type {dtype.str} and the strides {array.strides}"
            )
        return array.astype(dtype.newbyteorder("="), order="C")

    def export(self, array: Any, name: str) -> Export:
        element = _get_element(array.dtype)
        # NumPy does not export the types of ml_dtypes.
        bits = array.view(f"u{array.itemsize}") if _is_extension(element) else array
        return export_capsule(bits, name), element

    def empty(self, shape: Shape, element: str, device: int) -> Any:
        return np.empty(shape, get_dtype(element))

    def view(self, owner: Any, element: str, shape: Shape, strides: Shape, offset: int) -> Any:
        dtype = get_dtype(element)
        return np.ndarray(shape, dtype, owner, offset, [step * dtype.itemsize for step in strides])


class OtherAdapter(NumPyAdapter):
    name = "another library"

    def check(self, array: Any, name: str, is_written: bool) -> Any:
        if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] not in _ON_HOST:
            raise TypeError(
                f"{name} is not on the host, so it must be a PyTorch, CuPy, JAX or Paddle array, "
                f"but is {type(array).__name__}; their from_dlpack converts it"
            )
        return array

    def export(self, array: Any, name: str) -> Export:
        if isinstance(array, np.ndarray):
            return super().export(array, name)
        return export_capsule(array, name), None


ADAPTER = NumPyAdapter()
OTHER_ADAPTER = OtherAdapter()
