# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A compiled function's signature, and the part of a call that all arrays share."""

import ctypes
import functools
import importlib
import numbers
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from idx._capi import ELEMENT_NAMES, MAX_RANK, VALUE_SCALAR, Buffer, check, library
from idx._context import Context

Array = NDArray[Any]

# An IdxBuffer of each rank: one `pack_into` is much faster than setting its fields.
_BUFFER_LAYOUTS = [
    struct.Struct(f"Pii{rank}q{8 * (MAX_RANK - rank)}x{rank}q") for rank in range(MAX_RANK + 1)
]
_BUFFER_SIZE = ctypes.sizeof(Buffer)


@functools.cache
def numpy_dtype(element_type: int) -> np.dtype[Any]:
    name = ELEMENT_NAMES[element_type]
    if name.startswith(("bfloat", "float8")):
        # The import registers these names; only those who use them need the package.
        importlib.import_module("ml_dtypes")
    return np.dtype(name)


class Parameter(NamedTuple):
    is_scalar: bool
    is_written: bool
    element_type: int


class Function:
    """An IdxFunction, valid as long as its program."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self.handle = handle
        self.num_results: int = library().idxFunctionGetNumResults(handle)
        types = [
            library().idxFunctionGetArgumentType(handle, position).contents
            for position in range(library().idxFunctionGetNumArguments(handle))
        ]
        self.parameters = [
            Parameter(type.kind == VALUE_SCALAR, type.is_written, type.element_type)
            for type in types
        ]


class Call:
    """The arguments of one call, as the C API takes them."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._buffers = (Buffer * len(function.parameters))()
        # Keeps alive the memory that the buffers point to.
        self._scalars: list[Array] = []

    def set_array(
        self,
        position: int,
        data: int,
        element_type: int,
        shape: Sequence[int],
        strides: Sequence[int],
    ) -> None:
        rank = len(shape)
        if rank > MAX_RANK:
            raise ValueError(f"argument {position} has rank {rank}; the limit is {MAX_RANK}")
        _BUFFER_LAYOUTS[rank].pack_into(
            self._buffers, position * _BUFFER_SIZE, data, element_type, rank, *shape, *strides
        )

    def set_scalar(self, position: int, value: Any) -> None:
        element_type = self._function.parameters[position].element_type
        dtype = numpy_dtype(element_type)
        if isinstance(value, np.generic):
            value = value.item()
        if not isinstance(value, numbers.Integral if dtype.kind in "biu" else numbers.Number):
            raise TypeError(
                f"argument {position} must be a scalar of type {dtype}, not {type(value).__name__}"
            )
        try:
            scalar = np.array(value, dtype)
        except OverflowError:
            raise ValueError(
                f"argument {position} is {value}, which does not fit {dtype}"
            ) from None
        self._scalars.append(scalar)
        self.set_array(position, scalar.ctypes.data, element_type, (), ())

    def run(self, context: Context) -> list[Buffer]:
        """Queues the call. The caller frees the results' `allocations`."""
        arguments, results = self._buffers, (Buffer * self._function.num_results)()
        status = library().idxFunctionCall(
            self._function.handle, context.handle, arguments, len(arguments), results, len(results)
        )
        check(status)
        return results[:]

    def scratch_bytes(self, context: Context) -> int:
        arguments, size = self._buffers, ctypes.c_size_t()
        status = library().idxFunctionGetScratchSize(
            self._function.handle, context.handle, arguments, len(arguments), ctypes.byref(size)
        )
        check(status)
        return size.value


def allocations(results: Sequence[Buffer]) -> set[int]:
    """Returns the memory that `results` own, once each."""
    return {result.allocation for result in results if result.allocation}
