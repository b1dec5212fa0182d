# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The declarations of include/idx-c, and its statuses as exceptions."""

import ctypes
import functools
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

MAX_RANK = 8
VALUE_SCALAR = 0

# Indexed by IdxElementType. NumPy, ml_dtypes and PyTorch agree on these names.
ELEMENT_NAMES = (
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "float8_e5m2",
    "float8_e4m3",
    "float8_e4m3fn",
    "float8_e5m2fnuz",
    "float8_e4m3fnuz",
    "float8_e4m3b11fnuz",
    "float8_e3m4",
    "float8_e8m0fnu",
)


class CompileError(Exception):
    """The source does not parse, verify or lower."""

    def __init__(self, diagnostics: str) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics


class UnavailableError(RuntimeError):
    """The target needs a toolkit, driver or device that is missing."""


class Buffer(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("element_type", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("allocation", c_void_p),
    )


class ValueType(ctypes.Structure):
    _fields_ = (
        ("kind", c_int32),
        ("element_type", c_int32),
        ("rank", c_int32),
        ("is_written", c_bool),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
    )


Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_void_p)
Deallocate = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p)


class Allocator(ctypes.Structure):
    _fields_ = (("allocate", Allocate), ("deallocate", Deallocate), ("user_data", c_void_p))


_Status = c_int
_Out = POINTER(c_void_p)
_SizeOut = POINTER(c_size_t)
_Buffers = POINTER(Buffer)

# The result type, then the parameter types.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "idxGetLastError": (c_char_p,),
    "idxContextCreate": (_Status, c_char_p, c_int, _Out),
    "idxContextDestroy": (None, c_void_p),
    "idxContextSetStream": (_Status, c_void_p, c_void_p),
    "idxContextSetAllocator": (_Status, c_void_p, POINTER(Allocator)),
    "idxContextSynchronize": (_Status, c_void_p),
    "idxContextAllocate": (_Status, c_void_p, c_size_t, _Out),
    "idxContextFree": (_Status, c_void_p, c_void_p),
    "idxContextCopyToDevice": (_Status, c_void_p, c_void_p, c_void_p, c_size_t),
    "idxContextCopyToHost": (_Status, c_void_p, c_void_p, c_void_p, c_size_t),
    "idxProgramCompile": (_Status, c_char_p, c_size_t, c_char_p, c_char_p, c_char_p, _Out),
    "idxProgramDestroy": (None, c_void_p),
    "idxProgramGetDiagnostics": (c_char_p, c_void_p),
    "idxProgramGetPTX": (c_char_p, c_void_p),
    "idxProgramLookupFunction": (_Status, c_void_p, c_char_p, _Out),
    "idxFunctionGetNumArguments": (c_size_t, c_void_p),
    "idxFunctionGetNumResults": (c_size_t, c_void_p),
    "idxFunctionGetArgumentType": (POINTER(ValueType), c_void_p, c_size_t),
    "idxFunctionCall": (_Status, c_void_p, c_void_p, _Buffers, c_size_t, _Buffers, c_size_t),
    "idxFunctionGetScratchSize": (_Status, c_void_p, c_void_p, _Buffers, c_size_t, _SizeOut),
}

# By IdxStatus; any other failure is a RuntimeError.
_EXCEPTIONS: dict[int, type[Exception]] = {
    1: IndexError,
    2: ValueError,
    3: TypeError,
    4: ValueError,
    5: CompileError,
    6: MemoryError,
    7: UnavailableError,
}


@functools.cache
def library() -> ctypes.CDLL:
    """Returns the C library, which the first call loads."""
    checkout = Path(__file__).resolve().parents[2]
    path = os.environ.get("IDX_LIBRARY") or str(checkout / "build" / "lib" / "libidx.so")
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise RuntimeError(
            f"cannot load the idx library: {error}. Build it with `tools/dev demo`, "
            "or set IDX_LIBRARY to the path of libidx.so"
        ) from None
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype = result
        function.argtypes = parameters
    return loaded


def decode(text: bytes | None) -> str:
    # Diagnostics quote the source, which need not be UTF-8.
    return (text or b"").decode(errors="replace")


def check(status: int) -> None:
    """Raises the calling thread's latest failure unless `status` is IdxStatusOk."""
    if status:
        raise _EXCEPTIONS.get(status, RuntimeError)(decode(library().idxGetLastError()))
