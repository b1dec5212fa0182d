# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The hooks of the host model behind `xpu-sim`, which Model/Control.h describes."""

import contextlib
from ctypes import c_char_p, c_int64

from capi import LIBRARY

LIBRARY.idxXpuModelFailCall.argtypes = [c_int64]
LIBRARY.idxXpuModelGetFailedCall.restype = c_char_p
LIBRARY.idxXpuModelTakeTrace.restype = c_char_p
LIBRARY.idxXpuModelCountLive.restype = c_int64


def count_live():
    """Returns how many allocations, guards and contexts are alive."""
    return LIBRARY.idxXpuModelCountLive()


@contextlib.contextmanager
def tracing():
    """Gives a list that, after the block, holds the names of the calls made in it."""
    calls = []
    LIBRARY.idxXpuModelStartTrace()
    try:
        yield calls
    finally:
        calls += LIBRARY.idxXpuModelTakeTrace().decode().split()


@contextlib.contextmanager
def failing(number):
    """Makes the call of this number in the block fail; 0 is the first."""
    LIBRARY.idxXpuModelFailCall(number)
    try:
        yield
    finally:
        LIBRARY.idxXpuModelFailCall(-1)


def failed_call():
    """Returns the name of the call that the latest `failing` block made fail, or ""."""
    return LIBRARY.idxXpuModelGetFailedCall().decode()
