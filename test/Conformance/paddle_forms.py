# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's kernels in terms of idx. docs/porting.md lists them."""

import numpy as np

from .harness import has_duplicates


def gather(idx, x, index, axis):
    return idx.gather(x, index, axis)


def gather_grad(idx, out_grad, x, index, axis):
    return (idx.scatter_add(x.shape, index, out_grad, axis),)


index_select, index_select_grad = gather, gather_grad


def gather_nd(idx, x, index):
    return idx.gather(x, index, packed=True)


def gather_nd_grad(idx, out_grad, x, index):
    return (idx.scatter_add(x.shape, index, out_grad, packed=True),)


def scatter_nd_add(idx, x, index, updates):
    return idx.scatter_add(x, index, updates, packed=True)


def scatter_nd_add_grad(idx, out_grad, x, index, updates):
    return out_grad, idx.gather(out_grad, index, packed=True)


def index_add(idx, x, index, axis, value, alpha=1):
    alpha = x.dtype.type(alpha)
    return idx.scatter_add(x, index, alpha * value, axis)


def index_add_grad(idx, out_grad, x, index, axis, value, alpha=1):
    alpha = x.dtype.type(alpha)
    return out_grad, alpha * idx.gather(out_grad, index, axis)


def without_masks(indices):
    return tuple(
        vector
        for index in indices
        for vector in (np.nonzero(index) if index.dtype == bool else [index])
    )


def index_put(idx, x, indices, value, accumulate):
    indices = without_masks(indices)
    addressed = np.broadcast_shapes(*(index.shape for index in indices)) + x.shape[len(indices) :]
    updates = np.broadcast_to(value, addressed)
    if accumulate:
        return idx.scatter_add(x, indices, updates)
    if has_duplicates(x.shape, indices):
        return idx.scatter_reduce(x, indices, updates, "last")
    return idx.scatter(x, indices, updates)


def index_put_grad(idx, out_grad, x, indices, value, accumulate):
    return idx.index_put_grad(out_grad, indices, value.shape, accumulate=accumulate)


def where_grad(idx, out_grad, condition, x, y, need=(True, True)):
    return idx.select_grad(condition, out_grad, x.shape, y.shape, need=need)


def from_old_rule(n, start, end, stride):
    if end == -1 and stride < 0:
        return max(start, -n), -n - 1, stride
    return max(start, -n), max(end, -n), stride


def to_slices(shape, axes, starts, ends, strides, infer_flags=(), decrease_axis=()):
    slices = [slice(None)] * len(shape)
    for i, axis in enumerate(axes):
        slices[axis] = slice(starts[i], ends[i], strides[i])
        if axis in decrease_axis:
            is_last = (starts[i], ends[i], infer_flags[i]) == (-1, 0, -1)
            slices[axis] = -1 if is_last else range(shape[axis])[slices[axis]][0]
    return tuple(slices)


def strided_slice_grad(idx, out_grad, x, **attributes):
    slices = to_slices(x.shape, **attributes)
    return (idx.strided_slice_grad(out_grad, x.shape, slices),)
