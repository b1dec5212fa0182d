# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's reductions and overwrites, with gradients through `idx.torch`."""

import functools
import math

import numpy as np
import paddle

from . import paddle_reduction_forms as forms
from . import paddle_reference
from .harness import (
    HALVES,
    assert_close,
    assert_reduced,
    differs,
    has_duplicates,
    make_data,
    seed_of,
    widen,
)
from .paddle_cases import FLOATS, Data
from .paddle_reduction_cases import CASES

REFERENCE = "Paddle"


def segment_pool(data, segment_ids, reduce):
    return getattr(paddle.geometric, f"segment_{reduce}")(data, segment_ids)


FUNCTIONS = {
    "scatter": paddle.scatter,
    "put_along_axis": paddle.put_along_axis,
    "segment_pool": segment_pool,
    "segment_pool_by_offsets": segment_pool,
    "send_u_recv": paddle.geometric.send_u_recv,
}


def get_kind(case):
    if case.op == "scatter":
        return "last" if case.arguments["overwrite"] else "sum"
    return forms.get_kind(case.arguments.get("reduce") or case.arguments["reduce_op"])


def choose_one_of_each_op(cases):
    groups = {op: [c for c in cases if (c.op, c.dtype) == (op, "float32")] for op in FUNCTIONS}
    return [group[seed_of(op) % len(group)] for op, group in groups.items()]


def list_cases(is_quick):
    return choose_one_of_each_op(CASES) if is_quick else CASES


def list_gradient_cases(is_quick):
    # Halves have too few values to do without ties.
    cases = [case for case in CASES if case.dtype in FLOATS and case.dtype not in HALVES]
    return choose_one_of_each_op(cases) if is_quick else cases


def make_arguments(case, make_operand):
    return {
        name: make_operand(value.shape) if isinstance(value, Data) else value
        for name, value in case.arguments.items()
    }


@functools.lru_cache(maxsize=1)
def run_paddle(case):
    rng = np.random.default_rng(seed_of(case))
    arguments = make_arguments(case, lambda shape: make_data(rng, shape, case.dtype))
    if get_kind(case) == "mean" and case.op != "put_along_axis" and case.dtype not in FLOATS:
        # These round a negative mean towards 0, as test_differences.py shows.
        arguments = make_arguments(case, lambda shape: abs(make_data(rng, shape, case.dtype)))
    widened = {
        name: widen(value) if isinstance(value, np.ndarray) else value
        for name, value in arguments.items()
    }
    out, _ = paddle_reference.run(FUNCTIONS[case.op], widened, differentiated=())
    return arguments, out.astype(case.dtype)


def test_result(case, idx):
    arguments, expected = run_paddle(case)
    assert_reduced(getattr(forms, case.op)(idx, **arguments), expected, get_kind(case))


def test_gradient(gradient_case, idx_torch):
    case, rng = gradient_case, np.random.default_rng(seed_of(gradient_case))
    given = case.arguments
    if given.get("overwrite") and has_duplicates(given["x"].shape, (given["index"],)):
        differs("An overwritten update gets no gradient")

    # Paddle's gradients differ at ties and zeros, so no value is 0 and none occurs twice.
    pool = iter((rng.permutation(4096) - 2047.5) / 512)

    def make_operand(shape):
        return np.fromiter(pool, case.dtype, math.prod(shape)).reshape(shape)

    arguments = make_arguments(case, make_operand)
    operands = [name for name, value in case.arguments.items() if isinstance(value, Data)]
    _, out_grad, *expected = paddle_reference.run(
        FUNCTIONS[case.op], arguments, operands, lambda shape: make_data(rng, shape, case.dtype)
    )
    actual = idx_torch.differentiate(getattr(forms, case.op), out_grad, **arguments)
    assert_close(actual, tuple(expected))
