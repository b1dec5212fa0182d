# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the adapter of an array's library, without importing any that is not in use."""

import importlib
import sys

from idx._frameworks.adapter import Adapter
from idx._frameworks.numpy import ADAPTER as NUMPY
from idx._frameworks.numpy import OTHER_ADAPTER

__all__ = ["NUMPY", "find"]

# Each library's module, and its types of arrays.
_ARRAY_TYPES = {
    "numpy": ("ndarray", "generic"),
    "torch": ("Tensor",),
    "cupy": ("ndarray",),
    "jax": ("Array",),
    "paddle": ("Tensor",),
}


def find(array: object, name: str) -> Adapter:
    """Returns the adapter for all arrays of this one's type."""
    for library, types in _ARRAY_TYPES.items():
        module = sys.modules.get(library)
        if isinstance(array, tuple(getattr(module, kind, ()) for kind in types)):
            adapter: Adapter = importlib.import_module(f"{__name__}.{library}").ADAPTER
            return adapter
    if hasattr(type(array), "__dlpack__"):
        return OTHER_ADAPTER
    raise TypeError(
        f"{name} must be a NumPy, PyTorch, CuPy, JAX or Paddle array, but is {type(array).__name__}"
    )
