# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Operators that have idx check what PyTorch's own kernels go on to use."""

import functools

import torch
from torch import Tensor
from torch.fx.node import has_side_effect

from idx._ops.gradients import INDEX_PUT_GRAD
from idx._ops.indexed import GATHER
from idx.torch._ops.library import Resolve, define_call, define_composite

_CLAUSES = {"axis": 0, "batch_dims": 0, "out_of_bounds": "error"}

# Both take a table of zeros, and give zeros unless they fail.
_check_range = define_call(
    "check_range(Tensor x, Tensor index, bool wrap) -> Tensor",
    GATHER,
    lambda x, index, _wrap: x.new_empty(index.shape),
    **_CLAUSES,
    order=None,
)
check_put = define_call(
    "check_put(Tensor out_grad, Tensor[] indices, SymInt[] value_shape) -> Tensor",
    INDEX_PUT_GRAD,
    lambda table, _indices, value_shape: table.new_empty(value_shape),
    **_CLAUSES,
    wrap=True,
    accumulate=False,
    need=(False, True),
)
# Nothing reads its result if there are no values, which may still not fit a mask.
has_side_effect(check_put)


def follow(zeros: Tensor, integers: Tensor) -> Tensor:
    """Adds a check's zero to `integers`, so that any kernel of a graph that reads them is later."""
    from torch.fx.experimental.symbolic_shapes import statically_known_true  # Slow to import.

    zero = zeros.flatten()[0] if statically_known_true(zeros.numel() > 0) else zeros.sum()
    return integers + zero.to(integers.dtype)


def _check_index(resolve: Resolve, index: Tensor, extent: int, wrap: bool) -> Tensor:
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    distinct = index
    for axis, stride in enumerate(index.stride()):
        if statically_known_true(stride == 0):
            distinct = torch.ops.aten.slice(distinct, axis, 0, 1)
    table = index.new_zeros((), dtype=torch.int8).expand(extent)
    zeros = resolve(_check_range)(table, distinct.reshape(-1), wrap)
    return follow(zeros, distinct).expand(index.shape)


trace_index_check = functools.partial(_check_index, lambda operator: operator)

# Returns `index` once it is checked. On a CPU, a bad one in Inductor's threads ends the process.
check_index = define_composite(
    "check_index(Tensor index, SymInt extent, bool wrap) -> Tensor", _check_index, trace_index_check
)
