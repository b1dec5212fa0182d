# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The gathers and scatters of JAX's own test harnesses, exported as StableHLO and imported."""

import functools
from typing import Any, NamedTuple

import numpy as np
from jax._src.internal_test_util import test_harnesses

from . import exported
from .harness import assert_close, assert_same, choose_quick, seed_of

REFERENCE = "JAX's harnesses"
TARGETS = exported.TARGETS

ROUNDED = ("scatter_add", "scatter_mul")
GROUPS = ("gather", "scatter", "scatter_max", "scatter_min", *ROUNDED)


class Case(NamedTuple):
    number: int
    harness: Any

    @property
    def dtype(self):
        return np.dtype(self.harness.dtype).name

    def __str__(self):
        return f"{self.harness.group_name}-{self.number}-{self.dtype}"


@functools.cache
def list_cases(is_quick):
    # JAX lists them in an order that differs from one process to the next.
    harnesses = sorted(test_harnesses.all_harnesses, key=lambda harness: harness.fullname)
    cases = [
        Case(number, harness)
        for number, harness in enumerate(harnesses)
        if harness.group_name in GROUPS and harness.filter(device_under_test="cpu")
    ]
    return choose_quick(cases, 1, lambda case: case.harness.group_name) if is_quick else cases


def test_harness(case, idx):
    print(case.harness.fullname)
    arguments = case.harness.dyn_args_maker(np.random.RandomState(seed_of(case)))
    actual, expected = exported.run_beside_jax(case.harness.dyn_fun, idx.target, *arguments)
    if case.harness.group_name not in ROUNDED:
        assert_same(actual, expected)
        return
    # XLA rounds after each term.
    largest = max(float(np.abs(array).max(initial=0)) for array in (*arguments, *expected))
    assert_close(actual, expected, rounded_terms=2 * largest)
