# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Fast, checked and reproducible indexing ops for NumPy, PyTorch, CuPy, JAX and Paddle arrays.

>>> import idx, numpy as np
>>> idx.scatter_add((3,), np.array([0, 2, 0]), np.array([1.0, 2.0, 4.0]))
array([5., 0., 2.])

`idx.torch` adds operators with gradients, and a backend for `torch.compile`. `idx.paddle` has
its functions for Paddle, and `idx.jax` those for JAX's transformations.
"""

import importlib
from types import ModuleType

from idx._ops import (
    compact_sum,
    embedding_bag,
    gather,
    index_put_grad,
    scatter_add,
    scatter_logsumexp,
    scatter_reduce,
    scatter_softmax,
    segment_reduce,
    select_grad,
    sort_indices,
    strided_slice_grad,
)
from idx._program import Program, Stage, compile
from idx._runtime.errors import CompileError, UnavailableError
from idx._runtime.streams import synchronize

__version__ = "0.1.0"

__all__ = [
    "CompileError",
    "Program",
    "Stage",
    "UnavailableError",
    "compact_sum",
    "compile",
    "embedding_bag",
    "gather",
    "index_put_grad",
    "scatter_add",
    "scatter_logsumexp",
    "scatter_reduce",
    "scatter_softmax",
    "segment_reduce",
    "select_grad",
    "sort_indices",
    "strided_slice_grad",
    "synchronize",
]


def __getattr__(name: str) -> ModuleType:
    # These frameworks take seconds to import, and may be missing.
    if name in ("jax", "paddle", "torch"):
        return importlib.import_module(f"idx.{name}")
    raise AttributeError(f"module 'idx' has no attribute {name!r}")
