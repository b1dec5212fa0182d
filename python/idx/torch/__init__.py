# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx's ops for PyTorch: differentiable functions, and the `torch.compile` backend "idx"."""

from idx.torch import _versions  # noqa: F401 - first, as it refuses an unsupported PyTorch.
from idx.torch._explain import explain
from idx.torch._ops import batching  # noqa: F401 - registers the rules for torch.vmap.
from idx.torch._ops.functions import (
    embedding,
    gather,
    index_add,
    index_put,
    scatter_add,
    sort_indices,
    strided_slice,
    where,
)
from idx.torch._ops.reductions import (
    embedding_bag,
    scatter_logsumexp,
    scatter_reduce,
    scatter_softmax,
    segment_reduce,
)
from idx.torch._switch import disable, enable
from idx.torch.backend._report import Decision, Report

__all__ = [
    "Decision",
    "Report",
    "disable",
    "embedding",
    "embedding_bag",
    "enable",
    "explain",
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
