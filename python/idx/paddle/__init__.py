# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx's ops for Paddle's dynamic graph: the differentiable functions of `idx.torch`."""

from idx.paddle._functions import (
    embedding,
    gather,
    index_add,
    index_put,
    scatter_add,
    sort_indices,
    strided_slice,
    where,
)
from idx.paddle._reductions import (
    embedding_bag,
    scatter_logsumexp,
    scatter_reduce,
    scatter_softmax,
    segment_reduce,
)

__all__ = [
    "embedding",
    "embedding_bag",
    "gather",
    "index_add",
    "index_put",
    "scatter_add",
    "scatter_logsumexp",
    "scatter_reduce",
    "scatter_softmax",
    "segment_reduce",
    "sort_indices",
    "strided_slice",
    "where",
]
