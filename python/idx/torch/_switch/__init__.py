# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The switch that gives idx the indexing ops of eager PyTorch and of plain `torch.compile`."""

import atexit
import contextlib
import threading
from collections.abc import Iterator

from idx._native import Binding
from idx.torch._switch import compiling, routing

_lock = threading.RLock()
_routes: contextlib.ExitStack | None = None
_compiling = contextlib.ExitStack()


def enable() -> contextlib.AbstractContextManager[None]:
    """Gives idx the indexing ops of eager code and of plain `torch.compile`, in all threads.

    As a context manager, it puts the switch back at the end as it was.

    >>> with idx.torch.enable():
    ...     torch.zeros(2).index_add(0, torch.tensor([1, 1]), torch.ones(2))
    tensor([0., 2.])
    """
    with _lock:
        restoring = _Restoring(is_enabled())
        _set(True)
    return restoring


def disable() -> None:
    """Gives PyTorch back the ops and the compiler that `enable` took.

    >>> idx.torch.disable()
    """
    _set(False)


def is_enabled() -> bool:
    return _routes is not None


class _Restoring(contextlib.AbstractContextManager[None]):
    def __init__(self, was_on: bool) -> None:
        self._was_on = was_on

    def __exit__(self, *_: object) -> None:
        _set(self._was_on)


def _set(is_on: bool) -> None:
    global _routes
    with _lock:
        if is_on and _routes is None:
            with contextlib.ExitStack() as undo:
                undo.enter_context(compiling.using_backend())
                _routes = routing.open_routes(None)
                _compiling.push(undo.pop_all())
        elif not is_on and _routes is not None:
            _routes.close()
            _routes = None
            _compiling.close()
        Binding.asserts_on_device = is_on


@contextlib.contextmanager
def observing(observer: routing.Observer) -> Iterator[None]:
    """Tells `observer` of each indexing op that runs meanwhile. The switch must be on."""
    try:
        _reopen_routes(observer)
        yield
    finally:
        _set(True)
        _reopen_routes(None)


def _reopen_routes(observer: routing.Observer | None) -> None:
    global _routes
    with _lock:
        assert _routes is not None
        _routes.close()
        _routes = routing.open_routes(observer)


# PyTorch frees the kernels that are in Python before the routes to them would go.
atexit.register(disable)
