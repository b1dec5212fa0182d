# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import os
import sys
from pathlib import Path
from unittest import mock

import pytest

# The benchmark is not installed; it runs from the repository's root.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))


@pytest.fixture(autouse=True)
def _restoring_threads():
    """A run on the CPU sets its process's counts of threads, which later tests must not inherit."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    from torch._inductor import config

    before = torch.get_num_threads()
    with mock.patch.dict(os.environ), config.patch({"cpp.threads": config.cpp.threads}):
        yield
    torch.set_num_threads(before)
