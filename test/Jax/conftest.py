# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs every test that takes `target` with that device as JAX's default."""

import jax
import pytest

# For the tests of `shard_map`. It must be set before any test asks for a device.
jax.config.update("jax_num_cpu_devices", 2)


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("targets")
        metafunc.parametrize("target", marker.args if marker else ["cpu", "cuda"])


@pytest.fixture
def device(target, request, monkeypatch):
    if not request.node.get_closest_marker("cpu_choices"):
        monkeypatch.setattr("idx.jax._lowering._gains_on_cpu", lambda *_: True)
    device = jax.devices(target)[0]
    with jax.default_device(device), jax.default_matmul_precision("highest"):
        yield device
