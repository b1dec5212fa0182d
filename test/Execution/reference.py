# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops in plain NumPy. Floats are summed in f64, and integers wrap.

A bad index reads 0 and skips its write; whether the call also fails is for each test to say.
"""

import math

import numpy as np


def _index_vectors(indices, packed):
    """Returns the index shape, and one index array for each addressed axis."""
    if packed:
        (tuples,) = indices
        return tuples.shape[:-1], list(np.moveaxis(tuples, -1, 0))
    shapes, vectors = [], []
    for index in indices:
        if index.dtype == bool:
            shapes.append((int(np.count_nonzero(index)),))
            vectors += np.nonzero(index) if index.ndim else ()
        else:
            shapes.append(index.shape)
            vectors.append(index)
    return np.broadcast_shapes(*shapes), vectors


def addressed_shape(shape, indices, axis=0, batch_dims=0, packed=False, **_):
    axis += len(shape) if axis < 0 else 0
    index_shape, vectors = _index_vectors(indices, packed)
    return (*shape[:axis], *index_shape[batch_dims:], *shape[axis + len(vectors) :])


def _resolve(index, extent, no_wrap=False, out_of_bounds="error", **_):
    if index.dtype == np.uint64:
        index = np.minimum(index, 2**63 - 1)  # Still out of range, and now fits.
    index = index.astype(np.int64)
    if not no_wrap:
        index = index + extent * ((-extent <= index) & (index < 0))
    return np.clip(index, 0, extent - 1) if out_of_bounds == "clamp" else index


def _address(shape, indices, axis=0, batch_dims=0, packed=False, **bounds):
    """Returns which addressed elements are in range, and their row-major offsets in the table."""
    axis += len(shape) if axis < 0 else 0
    index_shape, vectors = _index_vectors(indices, packed)
    addressed = addressed_shape(shape, indices, axis, batch_dims, packed)
    grid = np.indices(addressed, sparse=True)
    tail = axis + len(index_shape) - batch_dims
    in_index = grid[:batch_dims] + grid[axis:tail]
    looked_up = [
        _resolve(np.broadcast_to(vector, index_shape)[in_index], extent, **bounds)
        for vector, extent in zip(vectors, shape[axis:], strict=False)
    ]
    valid, offsets = np.ones(addressed, bool), np.zeros(addressed, np.int64)
    for coordinate, extent in zip((*grid[:axis], *looked_up, *grid[tail:]), shape, strict=True):
        valid &= (coordinate >= 0) & (coordinate < extent)
        offsets *= extent
        offsets += coordinate
    return valid, offsets[valid]


def _widen(values):
    wide = {"i": np.uint64, "u": np.uint64, "c": np.complex128}.get(values.dtype.kind, np.float64)
    return values.astype(wide)


def sum_to(values, shape):
    """Undoes the broadcast of `shape` to the shape of `values`."""
    aligned = ((1,) * values.ndim + tuple(shape))[len(shape) :]
    axes = tuple(axis for axis, extent in enumerate(aligned) if extent != values.shape[axis])
    if axes:
        values = _widen(values).sum(axes, keepdims=True).astype(values.dtype)
    return values.reshape(shape)


def gather(table, indices, **addressing):
    valid, offsets = _address(table.shape, indices, **addressing)
    result = np.zeros(valid.shape, table.dtype)
    result[valid] = table.reshape(-1)[offsets]
    return result


def scatter_add(dest, indices, updates, zero_init=False, **addressing):
    valid, offsets = _address(dest.shape, indices, **addressing)
    result = np.zeros(dest.size, dest.dtype) if zero_init else dest.flatten()
    touched, slots = np.unique(offsets, return_inverse=True)
    sums = _widen(result[touched])
    np.add.at(sums, slots, _widen(updates[valid]))
    result[touched] = sums.astype(dest.dtype)
    return result.reshape(dest.shape)


def scatter(dest, indices, updates, **addressing):
    valid, offsets = _address(dest.shape, indices, **addressing)
    assert len(np.unique(offsets)) == len(offsets), "equal indices have no defined result"
    result = dest.flatten()
    result[offsets] = updates[valid]
    return result.reshape(dest.shape)


def _reduce_runs(kind, terms, starts):
    """Reduces `terms` from each start up to the next."""
    ends = np.append(starts[1:], len(terms))
    if kind == "last":
        return terms[ends - 1]
    is_float = terms.dtype.kind not in "iub"
    if kind in ("max", "min"):
        wide = _widen(terms) if is_float else terms
        extremes = {"max": np.maximum, "min": np.minimum}[kind].reduceat(wide, starts)
        if is_float:
            sign = 1 if kind == "max" else -1
            has_zero = np.logical_or.reduceat((wide == 0) & (np.copysign(1, wide) == sign), starts)
            extremes = np.where(extremes == 0, np.where(has_zero, sign, -sign) * 0.0, extremes)
        return extremes.astype(terms.dtype)
    if kind == "mean" and not is_float:
        totals = np.add.reduceat(terms.astype(object), starts)
        return (totals // (ends - starts).astype(object)).astype(terms.dtype)
    totals = (np.multiply if kind == "prod" else np.add).reduceat(_widen(terms), starts)
    if kind == "mean":
        totals = (totals.view(np.float64).reshape(len(starts), -1).T / (ends - starts)).T
        totals = totals.copy().view(_widen(terms).dtype).reshape(-1)
    if is_float and terms.itemsize == 2:
        totals = totals.astype(np.float32)
    return totals.astype(terms.dtype)


def scatter_reduce(kind, dest, indices, updates, zero_init=False, exclude_self=False, **addressing):
    valid, offsets = _address(dest.shape, indices, **addressing)
    result = np.zeros(dest.size, dest.dtype) if zero_init else dest.flatten()
    touched, terms = np.unique(offsets), updates[valid]
    if not exclude_self:
        offsets, terms = np.append(touched, offsets), np.append(result[touched], terms)
    if len(touched):
        order = np.argsort(offsets, kind="stable")
        starts = np.searchsorted(offsets[order], touched)
        with np.errstate(all="ignore"):
            result[touched] = _reduce_runs(kind, terms[order], starts)
    return result.reshape(dest.shape)


def winners(kind, result, indices, updates, axis=0, batch_dims=0, packed=False, **bounds):
    """Returns the `arg` of the `scatter_reduce` that gave `result`."""
    axis += result.ndim if axis < 0 else 0
    own = _index_vectors(indices, packed)[0][batch_dims:]
    valid, offsets = _address(result.shape, indices, axis, batch_dims, packed, **bounds)
    numbers = np.arange(math.prod(own)).reshape(own + (1,) * (valid.ndim - axis - len(own)))
    positions = np.broadcast_to(numbers, valid.shape)[valid]
    arg = np.full(result.size, numbers.size)
    if kind == "last":
        arg[offsets] = positions
    else:
        terms, raw = updates[valid], f"V{result.itemsize}"
        wins = (terms.view(raw) == result.reshape(-1)[offsets].view(raw)) | (terms != terms)
        np.minimum.at(arg, offsets[wins], positions[wins])
    return arg.reshape(result.shape)


def segment_ids(offsets, count):
    return np.searchsorted(offsets.astype(np.int64), np.arange(count), side="right") - 1


def segment_offsets(ids, room):
    starts = [n for n in range(len(ids)) if n == 0 or ids[n] != ids[n - 1]]
    return [np.array((starts + [len(ids)] * room)[:room], np.int64), np.array(len(starts))]


def sort_indices(indices, extents, batch_dims=0, clamp=False, **addressing):
    mode = "clamp" if clamp else "drop"
    valid, offsets = _address(
        extents, indices, batch_dims, batch_dims, out_of_bounds=mode, **addressing
    )
    rows = np.full(valid.size, math.prod(extents))
    rows[valid.reshape(-1)] = offsets
    positions = np.argsort(rows, kind="stable")
    return np.stack([rows[positions], positions])


def index_put_x_grad(out_grad, indices, accumulate=False, **addressing):
    result = out_grad.flatten()
    if not accumulate:
        result[_address(out_grad.shape, indices, **addressing)[1]] = np.zeros((), result.dtype)
    return result.reshape(out_grad.shape)


def index_put_value_grad(out_grad, indices, shape, **addressing):
    return sum_to(gather(out_grad, indices, **addressing), shape)


def slice_key(rank, slices, axes=None):
    """Returns the NumPy index that applies `slices` to `axes`."""
    key = [slice(None)] * rank
    for axis, bounds in zip(axes or range(len(slices)), slices, strict=True):
        key[axis] = bounds
    return (*key, ...)


def strided_slice_grad(out_grad, shape, slices, axes=None, squeeze=()):
    result = np.zeros(shape, out_grad.dtype)
    result[slice_key(len(shape), slices, axes)].squeeze(tuple(squeeze))[...] = out_grad
    return result


def select_grad(cond, out_grad, shape):
    """Returns `x_grad`; `y_grad` is that of the inverted condition."""
    selected = np.zeros(out_grad.shape, out_grad.dtype)
    np.copyto(selected, out_grad, where=cond)
    return sum_to(selected, shape)
