# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Casts the operands of the public functions as their counterparts do under autocast."""

import torch
from torch import Tensor

_HALVES = (torch.float16, torch.bfloat16)


def _is_autocast(x: Tensor) -> bool:
    return (x.is_cuda or x.is_cpu) and torch.is_autocast_enabled(x.device.type)


def promote_on_cuda(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """The rule of `torch.index_put` and `torch.scatter_add`, which have none on a CPU."""
    if x.dtype != y.dtype and x.is_cuda and _is_autocast(x):
        narrow, wide = (x, y) if x.dtype in _HALVES else (y, x)
        if narrow.dtype in _HALVES and wide.dtype == torch.float32:
            return x.float(), y.float()
    return x, y


def promote_like_where(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """`torch.where` always promotes. Ours does where autocast may have chosen the dtypes."""
    if x.dtype != y.dtype and x.is_floating_point() and y.is_floating_point() and _is_autocast(x):
        # A 0-d tensor widens no other. `torch.result_type` knows that, but cannot be traced.
        deciding = [tensor for tensor in (x, y) if tensor.ndim] or [x, y]
        common = torch.promote_types(deciding[0].dtype, deciding[-1].dtype)
        return x.to(common), y.to(common)
    return x, y
