# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Waiting for calls: on request, and at exit."""

import atexit
import os
import warnings

from idx import _native


def synchronize() -> None:
    """Waits for the calls on PyTorch, CuPy and Paddle arrays, and raises an error they found.

    It covers the streams on which this thread has called idx, its current ones, and the calls
    that `idx.jax` has launched, but no other work. The error is then cleared. Calls on other
    arrays wait by themselves.

    >>> idx.synchronize()
    """
    _native.synchronize()


os.register_at_fork(after_in_child=_native.forget_other_threads)
os.register_at_fork(after_in_child=_native.forget_streams)


@atexit.register
def _finish() -> None:
    _native.finish_calls()
    try:
        _native.synchronize_at_exit()
    except (IndexError, ValueError) as error:
        message = f"idx.synchronize() was not called after this error: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    except RuntimeError:
        pass  # The device has failed. Its framework says so.
