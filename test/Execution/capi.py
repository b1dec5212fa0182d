# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The C API on the memory of NumPy arrays, for what the Python package hides."""

import ctypes
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p

from idx import _native

# The extension links the library, so its handle finds the library's symbols.
LIBRARY = ctypes.CDLL(_native.__file__)
LIBRARY.idxGetLastError.restype = c_char_p

Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_void_p)
Deallocate = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p)


class Allocator(ctypes.Structure):
    _fields_ = (("allocate", Allocate), ("deallocate", Deallocate), ("user_data", c_void_p))


class Buffer(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("element_type", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
        ("allocation", c_void_p),
    )


class Failure(Exception):
    pass


def _check(status):
    if status:
        raise Failure(LIBRARY.idxGetLastError().decode())


def _describe(arrays):
    buffers = (Buffer * len(arrays))()
    for buffer, array in zip(buffers, arrays, strict=True):
        buffer.data, buffer.rank = array.ctypes.data, array.ndim
        buffer.element_type = list(_native.MLIR_ELEMENTS).index(array.dtype.name)
        buffer.shape[: array.ndim] = array.shape
        buffer.strides[: array.ndim] = [stride // array.itemsize for stride in array.strides]
    return buffers, c_size_t(len(arrays))


class Function:
    """A program's function, with a context of its own."""

    def __init__(self, text, target, options="", allocator=None):
        self._program, self._function, self._context = c_void_p(), c_void_p(), c_void_p()
        text, target, options = text.encode(), target.encode(), options.encode()
        size, program = c_size_t(len(text)), byref(self._program)
        _check(LIBRARY.idxProgramCompile(text, size, None, target, options, program))
        _check(LIBRARY.idxProgramLookupFunction(self._program, None, byref(self._function)))
        _check(LIBRARY.idxContextCreate(target, 0, byref(self._context)))
        _check(LIBRARY.idxContextSetAllocator(self._context, allocator and byref(allocator)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        LIBRARY.idxContextDestroy(self._context)
        LIBRARY.idxProgramDestroy(self._program)

    def call(self, arrays, num_results=0):
        results, count = (Buffer * num_results)(), c_size_t(num_results)
        arguments = _describe(arrays)
        _check(LIBRARY.idxFunctionCall(self._function, self._context, *arguments, results, count))
        return results

    def has_error(self):
        return bool(LIBRARY.idxContextHasError(self._context) & 0xFF)

    def synchronize(self):
        _check(LIBRARY.idxContextSynchronize(self._context))

    def scratch_bytes(self, arrays):
        size, arguments = c_size_t(), _describe(arrays)
        _check(
            LIBRARY.idxFunctionGetScratchSize(
                self._function, self._context, *arguments, byref(size)
            )
        )
        return size.value
