# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The C API on NumPy arrays or device memory, for what the Python package hides."""

import copy
import ctypes
import math
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p

import numpy as np

from idx import _native

# The extension links the library, so its handle finds the library's symbols.
LIBRARY = ctypes.CDLL(_native.__file__)
LIBRARY.idxGetLastError.restype = c_char_p

Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_void_p)
Deallocate = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p)


class Allocator(ctypes.Structure):
    _fields_ = (("allocate", Allocate), ("deallocate", Deallocate), ("user_data", c_void_p))


class CountingAllocator:
    """Hands out host memory, which is the simulator's device memory."""

    def __init__(self):
        self.blocks, self.peak = {}, 0
        # How many more requests are met.
        self.allowance = math.inf
        self.allocator = Allocator(Allocate(self._allocate), Deallocate(self._deallocate), None)

    def _allocate(self, _user_data, size, _stream):
        if self.allowance == 0:
            return None
        self.allowance -= 1
        block = np.empty(size, np.uint8)
        self.blocks[block.ctypes.data] = block
        self.peak = max(self.peak, sum(block.size for block in self.blocks.values()))
        return block.ctypes.data

    def _deallocate(self, _user_data, address, _stream):
        del self.blocks[address]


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


def _describe(array):
    if isinstance(array, Buffer):
        return array
    element = list(_native.ELEMENTS).index(array.dtype.name)
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return Buffer(array.ctypes.data, element, array.ndim, array.shape, strides)


def _describe_all(arrays):
    return (Buffer * len(arrays))(*map(_describe, arrays)), c_size_t(len(arrays))


class Function:
    """A program's function, with a context of its own."""

    def __init__(self, text, target, options="", allocator=None):
        self._program, self._function, self._context = c_void_p(), c_void_p(), c_void_p()
        text, target, options = text.encode(), target.encode(), options.encode()
        size, program = c_size_t(len(text)), byref(self._program)
        _check(LIBRARY.idxProgramCompile(text, size, None, target, options, program))
        _check(LIBRARY.idxProgramLookupFunction(self._program, None, byref(self._function)))
        self._target = target
        _check(LIBRARY.idxContextCreate(target, 0, byref(self._context)))
        _check(LIBRARY.idxContextSetAllocator(self._context, allocator and byref(allocator)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        LIBRARY.idxContextDestroy(self._context)
        LIBRARY.idxProgramDestroy(self._program)

    def with_new_context(self):
        """Shares the program, which stays this one's to destroy."""
        other = copy.copy(self)
        other._program, other._context = None, c_void_p()
        _check(LIBRARY.idxContextCreate(self._target, 0, byref(other._context)))
        return other

    def set_stream(self, stream):
        _check(LIBRARY.idxContextSetStream(self._context, stream))

    def allocate(self, size):
        memory = c_void_p()
        _check(LIBRARY.idxContextAllocate(self._context, c_size_t(size), byref(memory)))
        return memory.value

    def free(self, address):
        _check(LIBRARY.idxContextFree(self._context, c_void_p(address)))

    def upload(self, array):
        """Copies a dense array to memory that lasts as long as the context."""
        buffer = _describe(array)
        host, buffer.data = c_void_p(buffer.data), self.allocate(array.nbytes)
        device, size = c_void_p(buffer.data), c_size_t(array.nbytes)
        _check(LIBRARY.idxContextCopyToDevice(self._context, device, host, size))
        return buffer

    def download(self, buffer):
        array = np.empty(buffer.shape[: buffer.rank], list(_native.ELEMENTS)[buffer.element_type])
        host, device = c_void_p(array.ctypes.data), c_void_p(buffer.data)
        _check(LIBRARY.idxContextCopyToHost(self._context, host, device, c_size_t(array.nbytes)))
        return array

    def call(self, arrays, num_results=0):
        results, count = (Buffer * num_results)(), c_size_t(num_results)
        arguments = _describe_all(arrays)
        _check(LIBRARY.idxFunctionCall(self._function, self._context, *arguments, results, count))
        return results

    def has_error(self):
        return bool(LIBRARY.idxContextHasError(self._context) & 0xFF)

    def synchronize(self):
        _check(LIBRARY.idxContextSynchronize(self._context))

    def scratch_bytes(self, arrays):
        size, arguments = c_size_t(), _describe_all(arrays)
        _check(
            LIBRARY.idxFunctionGetScratchSize(
                self._function, self._context, *arguments, byref(size)
            )
        )
        return size.value
