# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs every test that takes `device` on the CPU, and on a GPU if there is one."""

import dataclasses
import os

import pytest

from Selection.devices import why_absent

pytest.register_assert_rewrite(f"{__package__}.support")

# The graphs are tiny, and a pool of compiling processes takes longer to start than it saves.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")


def pytest_runtest_setup(item):
    import torch

    if item.get_closest_marker("gpu") and not why_absent("cuda") and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def _choices(request, monkeypatch):
    from idx.torch.backend._analysis.devices import TRAITS

    if request.node.get_closest_marker("cpu_choices"):
        # Those for AVX2, whatever this machine has.
        monkeypatch.setitem(TRAITS, "cpu", dataclasses.replace(TRAITS["cpu"], slow_row_bytes=32))
    else:
        request.getfixturevalue("gpu_choices")


@pytest.fixture(autouse=True)
def _fixed_seed():
    import torch

    torch.manual_seed(0)


@pytest.fixture
def fresh_compiler():
    import torch

    torch.compiler.reset()
    yield
    torch.compiler.reset()
