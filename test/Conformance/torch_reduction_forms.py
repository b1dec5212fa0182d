# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's reductions in terms of idx. docs/porting.md sums them up.

Indices are arrays. The other operands are arrays for `idx`, and tensors for `idx.torch`.
"""

import numpy as np

from .harness import not_expressible
from .paddle_forms import without_masks
from .tensors import broadcast_to, like
from .torch_forms import elements

_KINDS = {"amax": "max", "amin": "min", "add": "sum", "multiply": "prod", None: "last"}
_EMPTY_SEGMENTS = {"sum": 0, "mean": np.nan, "prod": 1, "max": -np.inf, "min": np.inf}


def get_kind(reduce):
    return _KINDS.get(reduce, reduce)


def _lift(*operands):
    """PyTorch lets `dim` name the one element of a 0-d tensor."""
    return (operand if operand.ndim else operand.reshape(1) for operand in operands)


def scatter_reduce(idx, input, dim, index, src, reduce, include_self=True):
    x, index, src = _lift(input, index, src)
    src, kind = src[tuple(map(slice, index.shape))], get_kind(reduce)
    at = elements(index, dim)
    out = idx.scatter_reduce(x, at, src, kind, include_self=include_self, wrap=False)
    return out.reshape(input.shape)


def scatter(idx, input, dim, index, src, reduce=None):
    if np.isscalar(src):
        src = like(input, np.full(index.shape, src))
    return scatter_reduce(idx, input, dim, index, src, reduce)


def index_reduce(idx, input, dim, index, source, reduce, include_self=True):
    x, index, source = _lift(input, index, source)
    kind = get_kind(reduce)
    out = idx.scatter_reduce(x, index, source, kind, dim, include_self=include_self, wrap=False)
    return out.reshape(input.shape)


def index_copy(idx, input, dim, index, source):
    return index_reduce(idx, input, dim, index, source, "last")


def index_put(idx, input, indices, values, accumulate):
    indices = without_masks(indices)
    addressed = np.broadcast_shapes(*map(np.shape, indices)) + tuple(input.shape[len(indices) :])
    kind = "sum" if accumulate else "last"
    return idx.scatter_reduce(input, indices, broadcast_to(values, addressed), kind)


def _to_offsets(lengths):
    return np.concatenate([[0], np.cumsum(lengths)])


def _reduce_segments(idx, data, lengths, reduce, axis, initial):
    if initial is None:
        rows = idx.segment_reduce(data, _to_offsets(lengths), reduce, axis)
        fill = np.where(lengths == 0, _EMPTY_SEGMENTS[reduce], 0)
        return rows + like(rows, fill.reshape(-1, *[1] * (data.ndim - axis - 1)))
    if reduce == "mean":
        not_expressible("segment_reduce's mean adds `initial` but does not count it")
    ids = np.repeat(np.arange(len(lengths)), lengths)
    start = np.full((*data.shape[:axis], len(lengths), *data.shape[axis + 1 :]), initial)
    covered = data[(*[slice(None)] * axis, slice(len(ids)))]
    return idx.scatter_reduce(like(data, start), ids, covered, reduce, axis, sorted=True)


def segment_reduce(idx, data, reduce, axis, lengths=None, offsets=None, initial=None, unsafe=False):
    lengths = np.diff(offsets) if lengths is None else lengths
    by_batch = lengths.reshape(-1, lengths.shape[-1])
    if (by_batch == by_batch[0]).all():
        return _reduce_segments(idx, data, by_batch[0], reduce, axis, initial)
    # Each batch has its own segments, so the batches are laid end to end.
    inner = data.shape[axis + 1 :]
    rows = _reduce_segments(idx, data.reshape(-1, *inner), lengths.ravel(), reduce, 0, initial)
    return rows.reshape(*lengths.shape, *inner)


def _bag_offsets(ids, offsets=None, include_last_offset=False):
    if ids.ndim == 2:
        return np.arange(len(ids) + 1) * ids.shape[1]
    return offsets if include_last_offset else np.append(offsets, len(ids))


def embedding_bag(
    idx,
    weight,
    ids,
    mode,
    offsets=None,
    per_sample_weights=None,
    padding_idx=None,
    include_last_offset=False,
    max_norm=None,
    **options,
):
    if max_norm is not None:
        not_expressible("embedding's max_norm rescales the table, which is not indexing")
    offsets = _bag_offsets(ids, offsets, include_last_offset)
    weights = None if per_sample_weights is None else per_sample_weights.reshape(-1)
    return idx.embedding_bag(
        weight, ids.ravel(), offsets, mode, weights=weights, padding_idx=padding_idx
    )
