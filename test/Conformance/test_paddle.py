# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's kernels and their gradients, on the shapes of its own tests."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import pytest

from . import paddle_forms, paddle_reference
from .harness import assert_same, choose_quick, make_data, not_expressible, seed_of, widen
from .paddle_cases import CASES, Case, Data, Indices

REFERENCE = "Paddle"


class KernelCase(NamedTuple):
    kernel: str
    inputs: Case

    def __str__(self):
        return f"{self.kernel}-{self.inputs.label}-{self.inputs.dtype}"


def list_cases(is_quick):
    small = [case for case in CASES if not case.is_large]
    cases = choose_quick(small, 5, lambda case: case.op) if is_quick else CASES
    # Of where and strided_slice, idx has only the gradients.
    return [
        KernelCase(kernel, case)
        for case in cases
        for kernel in (case.op, f"{case.op}_grad")
        if kernel not in ("where", "strided_slice")
    ]


@functools.lru_cache(maxsize=1)
def run_paddle(case):
    """Returns the case's arguments, Paddle's result, a gradient for it, and Paddle's gradients."""
    rng = np.random.default_rng(seed_of(case))
    arguments, widened, operands = dict(case.arguments), dict(case.arguments), []
    for name, value in case.arguments.items():
        if isinstance(value, Data):
            arguments[name] = make_data(rng, value.shape, case.dtype)
            widened[name] = widen(arguments[name])
            operands.append(name)
        elif isinstance(value, Indices):
            arguments[name] = widened[name] = rng.integers(value.low, value.high, value.shape)

    def make_out_grad(shape):
        return widen(make_data(rng, shape, case.dtype))

    needed = list(itertools.compress(operands, widened.pop("need", (True, True))))
    function = paddle_reference.get_function(case.op)
    results = paddle_reference.run(function, widened, needed, make_out_grad)
    out, out_grad, *gradients = (array.astype(case.dtype, copy=False) for array in results)
    by_name = dict(zip(needed, gradients, strict=True))
    return arguments, out, out_grad, tuple(map(by_name.get, operands))


def has_misfit_value(x, indices, value, accumulate):
    try:
        np.broadcast_to(value, x[indices].shape)
    except ValueError:
        return True
    return False


def test_kernel(case, idx):
    arguments, out, out_grad, gradients = run_paddle(case.inputs)
    form, expected = getattr(paddle_forms, case.kernel), out
    if case.kernel.endswith("_grad"):
        form, expected = functools.partial(form, out_grad=out_grad), gradients

    if case.inputs.op == "index_put" and has_misfit_value(**arguments):
        assert not arguments["indices"][0].any()
        with pytest.raises(ValueError, match=r"broadcast|more dimensions|the masks select"):
            form(idx, **arguments)
        not_expressible("The value must broadcast even if the mask is all false")
    assert_same(form(idx, **arguments), expected)
