# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Paddle's two rules for slice bounds, `decrease_axis` and `infer_flags`."""

import itertools

import numpy as np
import paddle
import pytest

from . import paddle_forms, paddle_reference
from .harness import assert_same
from .paddle_reference import count_up

REFERENCE = "Paddle"

# The bounds on an axis of 5, and the elements that the new and the old rule select. The
# installed Paddle has the new one; the old one is read from its funcs/strided_slice.h of 2023.
RULES = [
    ((4, -1, -1), [], [4, 3, 2, 1, 0]),
    ((4, -6, -1), [4, 3, 2, 1, 0], [4, 3, 2, 1]),
    ((-7, -1, -1), [], [0]),
    ((9, 0, -2), [4, 2], [4, 2]),
    ((-7, 5, 2), [0, 2, 4], [0, 2, 4]),
]


def grad_with_run_time_bounds(idx, out_grad, shape, bounds):
    """The Python function resolves bounds itself; this leaves that to the op."""
    grad = f"tensor<{'?x' * len(shape)}f32>"
    init = f"tensor<{'x'.join(map(str, shape))}xf32>"
    names = [(f"%start{n}", f"%end{n}", f"%step{n}") for n in range(len(bounds))]
    parameters = ", ".join(f"{name}: index" for name in itertools.chain(*names))
    program = idx.compile(f"""
      func.func @main(%grad: {grad}, {parameters}) -> {init} {{
        %init = tensor.empty() : {init}
        %dx = idx.strided_slice_grad %grad into %init[{", ".join(map(":".join, names))}]
            : {grad} into {init}
        return %dx : {init}
      }}""")
    return program(out_grad, *itertools.chain(*bounds))


def run_paddle(shape, bounds, convert=list):
    starts, ends, strides = map(convert, zip(*bounds, strict=True))
    arguments = {"x": count_up(shape), "axes": list(range(len(bounds)))}
    arguments |= {"starts": starts, "ends": ends, "strides": strides}
    return paddle_reference.run(paddle.strided_slice, arguments)[1:]


def placed(out_grad, positions, shape):
    x_grad = np.zeros(shape, np.float32)
    x_grad.flat[np.asarray(positions, int).ravel()] = out_grad.ravel()
    return x_grad


@pytest.mark.parametrize(("bounds", "new", "old"), RULES, ids=str)
def test_the_two_rules(bounds, new, old, idx):
    for given, positions in [(bounds, new), (paddle_forms.from_old_rule(5, *bounds), old)]:
        out_grad, x_grad = run_paddle((5,), [given])
        assert_same(x_grad, placed(out_grad, positions, 5))
        assert_same(idx.strided_slice_grad(out_grad, 5, slice(*given)), x_grad)


@pytest.mark.quick_cases(stride=[2, -1])
@pytest.mark.parametrize("stride", [1, 2, 3, -1, -2, -3])
def test_every_pair_of_bounds(stride, idx):
    for start, end in itertools.product(range(-7, 8), repeat=2):
        bounds = [(start, end, stride)]
        out_grad, x_grad = run_paddle((5,), bounds)
        assert_same(grad_with_run_time_bounds(idx, out_grad, (5,), bounds), x_grad)


@pytest.mark.parametrize(
    "bounds",
    [[(1, 2, 1), (-1, 0, -1), (2, 4, 1)], [(1, 2**31 - 1, 1), (0, 2**31 - 1, 2), (2, 4, 1)]],
    ids=["reversed", "open-ended"],
)
def test_bounds_in_tensors(bounds, idx):
    shape = (3, 4, 5, 6)
    out_grad, x_grad = run_paddle(shape, bounds, convert=np.int32)
    assert_same(grad_with_run_time_bounds(idx, out_grad, shape, bounds), x_grad)


@pytest.mark.parametrize(
    ("starts", "ends", "strides", "infer_flags", "decrease_axis"),
    [
        ([1, 0], [2, 4], [1, 2], [1, 1], [0]),
        ([0, -2], [3, -1], [1, 1], [1, 1], [1]),
        ([2, 3], [3, 2], [1, -1], [1, 1], [0, 1]),
        ([-9, 3], [1, 0], [1, -1], [1, 1], [0]),
        ([1, 0], [2, 4], [1, 2], [-1, -1], [0]),
        ([0, -1], [3, 0], [2, -1], [1, -1], [1]),
        ([-1, -1], [0, 0], [-1, -1], [-1, -1], []),
    ],
    ids=str,
)
def test_decrease_axis_and_infer_flags(starts, ends, strides, infer_flags, decrease_axis, idx):
    attributes = {"axes": [0, 1], "starts": starts, "ends": ends, "strides": strides}
    attributes |= {"infer_flags": infer_flags, "decrease_axis": decrease_axis}
    x = np.arange(24, dtype=np.float32).reshape(3, 4, 2)
    # Paddle's gradient fails once an axis is decreased, so its forward kernel says which
    # elements the gradient goes to.
    positions = paddle_reference.legacy_strided_slice(x, attributes)
    out_grad = count_up(positions.shape)
    (x_grad,) = paddle_forms.strided_slice_grad(idx, out_grad, x, **attributes)
    assert_same(x_grad, placed(out_grad, positions, x.shape))
