# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The hooks of the host model behind `xpu-sim`, which Model/Control.h describes."""

import contextlib
import functools
from ctypes import CDLL, c_char_p, c_int64

import idx


@functools.cache
def _get_model():
    # Once the runtime has loaded the library, its name alone finds it.
    idx.compile("func.func @main() { return }", "xpu-sim")
    model = CDLL("libidx-xpu-sim.so")
    model.idxXpuModelFailCall.argtypes = [c_int64]
    model.idxXpuModelGetFailedCall.restype = c_char_p
    model.idxXpuModelTakeTrace.restype = c_char_p
    model.idxXpuModelCountLive.restype = c_int64
    return model


def count_live():
    """Returns how many allocations, guards and contexts are alive."""
    return _get_model().idxXpuModelCountLive()


@contextlib.contextmanager
def tracing():
    """Gives a list that, after the block, holds the names of the calls made in it."""
    calls = []
    _get_model().idxXpuModelStartTrace()
    try:
        yield calls
    finally:
        calls += _get_model().idxXpuModelTakeTrace().decode().split()


@contextlib.contextmanager
def failing(number):
    """Makes the call of this number in the block fail; 0 is the first."""
    _get_model().idxXpuModelFailCall(number)
    try:
        yield
    finally:
        _get_model().idxXpuModelFailCall(-1)


def failed_call():
    """Returns the name of the call that the latest `failing` block made fail, or ""."""
    return _get_model().idxXpuModelGetFailedCall().decode()
