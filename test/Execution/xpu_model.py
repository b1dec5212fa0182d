# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The hooks of the host model behind `xpu-sim`, which Model/Control.h describes."""

import contextlib
import ctypes
import functools
from ctypes import c_char_p, c_int64

import idx


def _library_path():
    """The shared library that `idx` has loaded; another copy would have another model."""
    return idx._capi.library()._name


@functools.cache
def _library():
    loaded = ctypes.CDLL(_library_path())
    loaded.idxXpuModelFailCall.argtypes = [c_int64]
    loaded.idxXpuModelGetFailedCall.restype = c_char_p
    loaded.idxXpuModelTakeTrace.restype = c_char_p
    loaded.idxXpuModelCountLive.restype = c_int64
    return loaded


def count_live():
    """Returns how many allocations, guards and contexts are alive."""
    return _library().idxXpuModelCountLive()


@contextlib.contextmanager
def tracing():
    """Gives a list that, after the block, holds the names of the calls made in it."""
    calls = []
    _library().idxXpuModelStartTrace()
    try:
        yield calls
    finally:
        calls += _library().idxXpuModelTakeTrace().decode().split()


@contextlib.contextmanager
def failing(number):
    """Makes the call of this number in the block fail; 0 is the first."""
    _library().idxXpuModelFailCall(number)
    try:
        yield
    finally:
        _library().idxXpuModelFailCall(-1)


def failed_call():
    """Returns the name of the call that the latest `failing` block made fail, or ""."""
    return _library().idxXpuModelGetFailedCall().decode()
