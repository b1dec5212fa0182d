# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Converts between NumPy's arrays and PyTorch's tensors, bf16 included."""

import ml_dtypes
import numpy as np
import torch


def to_numpy(tensor):
    """Keeps the strides, as some samples are not contiguous."""
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def to_torch(array):
    if array.dtype == ml_dtypes.bfloat16:
        return to_torch(array.view(np.int16)).view(torch.bfloat16)
    return torch.tensor(array)


def like(operand, array):
    """Returns `array` in the type of `operand`, and as a tensor if that is one."""
    if isinstance(operand, torch.Tensor):
        return operand.new_tensor(array)
    return np.asarray(array).astype(operand.dtype)


def broadcast_to(operand, shape):
    package = torch if isinstance(operand, torch.Tensor) else np
    return package.broadcast_to(operand, shape)
