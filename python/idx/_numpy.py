# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Calls on NumPy arrays: in place on the CPU, through copies on a device."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from idx._capi import ELEMENT_NAMES, Buffer
from idx._context import Context, get_context
from idx._function import Array, Call, Function, allocations, numpy_dtype

# The widest access that a kernel makes, in bytes.
_ALIGNMENT = 16


def call(function: Function, target: str, arguments: Sequence[Any]) -> list[Array]:
    """Calls `function` and waits for it."""
    pending, arrays = _start(function, arguments)
    context = get_context(target)
    context.bind(None, 0)
    with ExitStack() as memory:
        staged = {} if target == "cpu" else _stage(context, arrays, memory)
        for position, array in arrays.items():
            _set_array(pending, position, array, staged.get(position, 0))

        # A failed call may have queued work too: its writes must show, and its
        # device error must not be left for the next call.
        with ExitStack() as completion:
            for position, shift in staged.items():
                if function.parameters[position].is_written:
                    low, high = byte_bounds(arrays[position])
                    completion.callback(context.copy_to_host, low, low + shift, high - low)
            completion.callback(context.synchronize)
            results = pending.run(context)
            for allocation in allocations(results):
                memory.callback(context.free, allocation)
        return [_fetch(context, result) for result in results]


def scratch_bytes(function: Function, target: str, arguments: Sequence[Any]) -> int:
    pending, arrays = _start(function, arguments)
    # The query reads no array, so they can stay on the host.
    for position, array in arrays.items():
        _set_array(pending, position, array, 0)
    return pending.scratch_bytes(get_context(target))


def _start(function: Function, arguments: Sequence[Any]) -> tuple[Call, dict[int, Array]]:
    """Returns a call that has its scalars, and the arrays that it still needs."""
    pending = Call(function)
    arrays: dict[int, Array] = {}
    for position, (parameter, value) in enumerate(zip(function.parameters, arguments, strict=True)):
        if parameter.is_scalar:
            pending.set_scalar(position, value)
        else:
            _validate(position, value, parameter.is_written)
            arrays[position] = value
    return pending, arrays


def _set_array(pending: Call, position: int, array: Array, shift: int) -> None:
    pending.set_array(
        position,
        array.ctypes.data + shift,
        ELEMENT_NAMES.index(array.dtype.name),
        array.shape,
        [stride // array.itemsize for stride in array.strides],
    )


def _validate(position: int, array: Any, is_written: bool) -> None:
    """Rejects what an IdxBuffer cannot express; the library checks the rest."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"argument {position} must be a NumPy array, not {type(array).__name__}")
    if array.dtype.name not in ELEMENT_NAMES or not array.dtype.isnative:
        raise TypeError(f"argument {position} has the unsupported element type {array.dtype}")
    if is_written and not array.flags.writeable:
        raise ValueError(f"argument {position} is written, but the array is read-only")
    for extent, stride in zip(array.shape, array.strides, strict=True):
        if extent > 1 and stride % array.itemsize:
            raise ValueError(
                f"argument {position} has a stride of {stride} bytes, "
                f"which is no multiple of its element size, {array.itemsize}"
            )


def _stage(context: Context, arrays: dict[int, Array], memory: ExitStack) -> dict[int, int]:
    """Copies the non-empty arrays to the device; returns how far each address moved.

    Strides, misalignment and overlap all survive, so the library sees the layout
    that the caller made.
    """
    spans = {position: byte_bounds(array) for position, array in arrays.items() if array.size}
    shifts = {}
    for low, high in _merge(spans.values()):
        misalignment = low % _ALIGNMENT
        block = context.allocate(misalignment + high - low)
        memory.callback(context.free, block)
        context.copy_to_device(block + misalignment, low, high - low)
        for position, (start, _) in spans.items():
            if low <= start < high:
                shifts[position] = block + misalignment - low
    return shifts


def _merge(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins the half-open ranges that overlap."""
    merged: list[tuple[int, int]] = []
    for low, high in sorted(spans):
        if merged and low < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return merged


def _fetch(context: Context, result: Buffer) -> Array:
    """Copies a result into memory that NumPy owns."""
    dtype = numpy_dtype(result.element_type)
    shape = result.shape[: result.rank]
    if 0 in shape:
        return np.empty(shape, dtype)
    strides = [stride * dtype.itemsize for stride in result.strides[: result.rank]]
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    span = np.empty(sum(map(abs, reaches)) + dtype.itemsize, np.uint8)
    context.copy_to_host(span.ctypes.data, result.data - before, span.size)
    return np.ndarray(shape, dtype, span, before, strides)
