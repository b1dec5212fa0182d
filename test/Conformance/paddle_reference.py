# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs Paddle's CPU kernels on NumPy arrays."""

import itertools

import numpy as np
import paddle

paddle.set_device("cpu")
# Slices would otherwise be views, and never reach the kernels that idx replaces.
paddle.set_flags({"FLAGS_use_stride_kernel": False})
# The loop of index_put is parallel and not atomic, so threads would lose duplicates.
paddle.base.core.set_num_threads(1)


def get_function(op):
    if op == "scatter_nd_add":
        # paddle.scatter_nd_add skips the kernel if the index is empty, and returns x + updates.
        return lambda x, index, updates: paddle._C_ops.scatter_nd_add(x, index, updates)
    return getattr(paddle, op)


def to_paddle(value):
    if isinstance(value, tuple):
        return tuple(map(to_paddle, value))
    return paddle.to_tensor(value) if isinstance(value, np.ndarray) else value


def count_up(shape):
    """Returns an array whose elements all differ, and are not 0."""
    return np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)


def forward(function, *arguments):
    return function(*to_paddle(arguments)).numpy()


def legacy_strided_slice(x, attributes):
    """Only this op takes `infer_flags` and `decrease_axis`."""
    bound_tensors, pairs = [None] * 6, itertools.chain(*attributes.items())
    return forward(paddle._legacy_C_ops.strided_slice, x, *bound_tensors, *pairs)


def run(function, arguments, differentiated=("x",), make_out_grad=count_up):
    """Returns the result, its gradient, then the gradient of each `differentiated` argument."""
    tensors = {name: to_paddle(value) for name, value in arguments.items()}
    inputs = [tensors[name] for name in differentiated]
    for tensor in inputs:
        tensor.stop_gradient = False
    out = function(**tensors)
    out_grad = make_out_grad(tuple(out.shape))
    gradients = paddle.grad([out], inputs, [to_paddle(out_grad)]) if inputs else ()
    return out.numpy(), out_grad, *(gradient.numpy() for gradient in gradients)
