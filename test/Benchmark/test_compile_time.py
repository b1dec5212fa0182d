# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The modules whose compilation is timed are valid, and hold the ops that they are counted as."""

import pytest
from benchmark.compile_time import MODULES

import idx


@pytest.mark.parametrize("name", MODULES)
def test_a_module_compiles(name):
    text = MODULES[name](7)
    assert text.count("idx.") == 7
    idx.compile(text, "cpu")
