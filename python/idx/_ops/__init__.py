# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops as functions on arrays.

Each hands its arrays and options to a `Call`. For one that is unlike the earlier ones, that
asks a `_describe` function for the `Op`, which the library checks, builds and compiles.
"""

from idx._ops.gradients import index_put_grad, select_grad, strided_slice_grad
from idx._ops.indexed import gather, scatter_add, sort_indices
from idx._ops.reductions import (
    compact_sum,
    embedding_bag,
    scatter_logsumexp,
    scatter_reduce,
    scatter_softmax,
    segment_reduce,
)

__all__ = [
    "compact_sum",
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
]
