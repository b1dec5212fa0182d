# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's ops in terms of idx. docs/porting.md sums them up.

A gradient takes `grad` and the op's arguments, and returns one array for each float operand.
"""

import numpy as np

from . import paddle_forms
from .harness import not_expressible


def _lift(*arrays):
    """PyTorch lets `dim` name the one element of a 0-d tensor."""
    return map(np.atleast_1d, arrays)


def elements(index, dim):
    coordinates = list(np.indices(index.shape, sparse=True))
    coordinates[dim] = index
    return tuple(coordinates)


def index_select(idx, input, dim, index):
    x, index = _lift(input, index)
    out = idx.gather(x, index, dim, wrap=False)
    return out if input.ndim else out.reshape(())


def index_select_grad(idx, grad, input, dim, index):
    grad, x, index = _lift(grad, input, index)
    return (idx.scatter_add(x.shape, index, grad, dim, wrap=False).reshape(input.shape),)


def index_add(idx, input, dim, index, source, alpha=1):
    x, index, source = _lift(input, index, source)
    alpha = np.array(alpha).astype(x.dtype)
    return idx.scatter_add(x, index, alpha * source, dim, wrap=False).reshape(input.shape)


def index_add_grad(idx, grad, input, dim, index, source, alpha=1):
    alpha = np.array(alpha).astype(grad.dtype)
    return grad, np.asarray(alpha * index_select(idx, grad, dim, index))


def _to_same_rank(x, index):
    """Ranks differ only for a 0-d operand or an empty index."""
    rank = max(x.ndim, index.ndim, 1)
    return (np.array(array, copy=None, ndmin=rank) for array in (x, index))


def gather(idx, input, dim, given):
    x, index = _to_same_rank(input, given)
    return idx.gather(x, elements(index, dim), wrap=False).reshape(given.shape)


def gather_grad(idx, grad, input, dim, index):
    return (scatter_add(idx, np.zeros_like(input), dim, index, grad),)


def scatter_add(idx, input, dim, index, src):
    x, index = _to_same_rank(input, index)
    src = np.atleast_1d(src)[tuple(map(slice, index.shape))]
    return idx.scatter_add(x, elements(index, dim), src, wrap=False).reshape(input.shape)


def scatter_add_grad(idx, grad, input, dim, index, src):
    return grad, gather(idx, grad, dim, index)


def take(idx, x, index):
    return idx.gather(x.ravel(), index)


def take_grad(idx, grad, x, index):
    return (idx.scatter_add(x.size, index, grad).reshape(x.shape),)


def _along(x, index, dim):
    coordinates = list(np.indices(x.shape, sparse=True))
    coordinates[dim] = index
    return tuple(coordinates)


def take_along_dim(idx, x, index, dim=None):
    return take(idx, x, index.ravel()) if dim is None else idx.gather(x, _along(x, index, dim))


def take_along_dim_grad(idx, grad, x, index, dim=None):
    if dim is None:
        return take_grad(idx, grad, x, index.ravel())
    return (idx.scatter_add(x.shape, _along(x, index, dim), grad),)


def embedding(idx, weight, ids, max_norm=None, **options):
    if max_norm is not None:
        not_expressible("embedding's max_norm rescales the table, which is not indexing")
    return idx.gather(weight, ids, wrap=False)


def embedding_grad(idx, grad, weight, ids, padding_idx=None, scale_grad_by_freq=False, **options):
    if scale_grad_by_freq:
        not_expressible("embedding's scale_grad_by_freq takes a mean, not a sum")
    n = len(weight)
    if padding_idx is not None:
        ids = np.where(ids == padding_idx % n, n, ids)
    return (idx.scatter_add(weight.shape, ids, grad, out_of_bounds="drop"),)


def _parse_key(key, rank):
    """Returns the indices in `x[key]`, their first axis, and an order that makes them adjacent."""
    entries = key if isinstance(key, tuple) else (key,)
    arrays = {
        axis: np.asarray(entry)
        for axis, entry in enumerate(entries)
        if isinstance(entry, list | np.ndarray)
    }
    if not arrays:
        return None
    indices, axes = paddle_forms.without_masks(arrays.values()), list(arrays)
    if axes[-1] - axes[0] < len(axes):
        return indices, axes[0], list(range(rank))
    return indices, 0, axes + [axis for axis in range(rank) if axis not in axes]


def getitem(idx, x, key):
    if not (parsed := _parse_key(key, x.ndim)):
        not_expressible("A slice is a view; idx has only its gradient")
    indices, axis, order = parsed
    return idx.gather(x.transpose(order), indices, axis)


def getitem_grad(idx, grad, x, key):
    if not (parsed := _parse_key(key, x.ndim)):
        return (idx.strided_slice_grad(grad, x.shape, key),)
    indices, axis, order = parsed
    x_grad = idx.scatter_add(x.transpose(order).shape, indices, grad, axis)
    return (x_grad.transpose(np.argsort(order)),)


index_put, index_put_grad = paddle_forms.index_put, paddle_forms.index_put_grad


def where_grad(idx, grad, x, condition, y):
    """Numbers and integer tensors get no gradient, and a real tensor gets the real part."""
    need = [isinstance(each, np.ndarray) and each.dtype.kind not in "biu" for each in (x, y)]
    gradients = idx.select_grad(condition, grad, np.shape(x), np.shape(y), need=need)
    return tuple(
        gradient if np.iscomplexobj(operand) else gradient.real.astype(operand.dtype)
        for operand, gradient in zip((x, y), gradients, strict=True)
        if gradient is not None
    )


def masked_fill_grad(idx, grad, x, mask, value):
    is_tensor = isinstance(value, np.ndarray)
    value_grad, x_grad = idx.select_grad(mask, grad, (), x.shape, need=(is_tensor, True))
    return (x_grad, value_grad) if is_tensor else (x_grad,)


def _grad_along(idx, grad, x, dim, entry):
    key = (*[slice(None)] * (dim % x.ndim), entry)
    return (idx.strided_slice_grad(grad, x.shape, key),)


def slice_grad(idx, grad, x, dim=0, start=None, end=None, step=1):
    return _grad_along(idx, grad, x, dim, slice(start, end, step))


def narrow_grad(idx, grad, x, dim, start, length):
    start = int(start) + (x.shape[dim] if start < 0 else 0)
    return _grad_along(idx, grad, x, dim, slice(start, start + length))


def select_grad(idx, grad, x, dim, index):
    return _grad_along(idx, grad, x, dim, index)
