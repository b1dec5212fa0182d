# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx's ops under JAX's transformations, and `rewrite`, which gives them to unchanged code."""

from idx.jax import _derivatives, _lowering
from idx.jax._functions import (
    embedding_bag,
    gather,
    scatter_add,
    scatter_logsumexp,
    scatter_reduce,
    scatter_softmax,
    segment_reduce,
)
from idx.jax._rewrite import rewrite

__all__ = [
    "embedding_bag",
    "gather",
    "rewrite",
    "scatter_add",
    "scatter_logsumexp",
    "scatter_reduce",
    "scatter_softmax",
    "segment_reduce",
]

_derivatives.register()
_lowering.register()
