# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's reductions in terms of idx. docs/porting.md lists them.

Indices are arrays. The other operands are arrays for `idx`, and tensors for `idx.torch`.
"""

import numpy as np

from .torch_forms import elements

_KINDS = {"assign": "last", "add": "sum", "mul": "prod", "amax": "max", "amin": "min"}


def get_kind(reduce):
    return _KINDS.get(reduce, reduce)


def scatter(idx, x, index, updates, overwrite):
    return idx.scatter_reduce(x, index, updates, "last" if overwrite else "sum", include_self=False)


def put_along_axis(idx, arr, indices, values, axis, reduce, include_self, broadcast):
    assert not broadcast
    at = elements(indices, axis)
    return idx.scatter_reduce(arr, at, values, get_kind(reduce), include_self=include_self)


def segment_pool(idx, data, segment_ids, reduce):
    shape = (int(segment_ids[-1]) + 1, *data.shape[1:])
    return idx.scatter_reduce(shape, segment_ids, data, reduce, sorted=True)


def segment_pool_by_offsets(idx, data, segment_ids, reduce):
    offsets = np.searchsorted(segment_ids, np.arange(segment_ids[-1] + 2))
    return idx.segment_reduce(data, offsets, reduce)


def send_u_recv(idx, x, src_index, dst_index, reduce_op, out_size):
    shape = (out_size or len(x), *x.shape[1:])
    return idx.scatter_reduce(shape, dst_index, idx.gather(x, src_index), reduce_op)
