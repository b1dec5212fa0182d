# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What all the pytest tests share."""

import gc
import os

import pytest

# Keeps the tests, and the processes that they start, out of the user's disk cache.
os.environ["IDX_CACHE_DIR"] = ""
# JAX would take most of a GPU in each worker.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Idle threads would spin on the cores of the other workers.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

pytest_plugins = ["Selection.devices", "Selection.length"]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The tests and the frameworks that they import live to the end, so none need be scanned."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture
def gpu_choices(monkeypatch):
    """Has `idx.torch` choose on a CPU as on a GPU, for which the tests there stand in."""
    from idx.torch._switch.operators import TAKEN
    from idx.torch.backend._analysis.devices import TRAITS

    for by_device in [TRAITS, *(taken.demands.gains for taken in TAKEN)]:
        cpu, cuda = sorted(by_device)
        monkeypatch.setitem(by_device, cpu, by_device[cuda])
