# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The one timing method, for idx, the peers and the copy rate alike."""

import gc
import statistics
import time
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]
# Blocks until the call that returned its argument, and all before it, are done.
Wait = Callable[[Any], object]

_BATCH_SECONDS = 0.03
_MAX_BATCH_CALLS = 40
# Launch gaps and jitter vanish in calls this long, and repeats are costly.
_SLOW_SECONDS = 0.02
_VERY_SLOW_SECONDS = 0.2


def batch(call: Call, wait: Wait, calls: int) -> float:
    """Returns the mean seconds of back-to-back calls."""
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    wait(result)
    return (time.perf_counter() - start) / calls


def microseconds(call: Call, wait: Wait) -> float:
    """Returns a call's median time over five batches of back-to-back calls."""
    # With the frameworks loaded, one collection outlasts a whole batch.
    gc.disable()
    try:
        # The lesser of two, since the first may have to grow a memory pool.
        once = min(batch(call, wait, 1) for _ in range(2))
        if once > _VERY_SLOW_SECONDS:
            return once * 1e6
        if once > _SLOW_SECONDS:
            batches, calls = 3, 1
        else:
            batches = 5
            calls = max(2, min(_MAX_BATCH_CALLS, int(_BATCH_SECONDS / once)))
        return statistics.median(batch(call, wait, calls) for _ in range(batches)) * 1e6
    finally:
        gc.enable()
