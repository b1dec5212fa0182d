# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Under autocast each function takes the dtypes that its counterpart does, and gives the same."""

import contextlib
import itertools
import re

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.nn import functional

import idx.torch as ops

from .support import assert_same, data, outcome

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)

# Each case: ours and PyTorch's, on two vectors of floats and an index.
PAIRS = {
    "gather": (lambda x, y, i: ops.gather(x, i), lambda x, y, i: x.gather(0, i)),
    "scatter_add": (
        lambda x, y, i: ops.scatter_add(x, i, y),
        lambda x, y, i: x.scatter_add(0, i, y),
    ),
    "index_add": (
        lambda x, y, i: ops.index_add(x, 0, i, y, alpha=2),
        lambda x, y, i: x.index_add(0, i, y, alpha=2),
    ),
    "embedding": (
        lambda x, y, i: ops.embedding(i, x.view(-1, 1)),
        lambda x, y, i: functional.embedding(i, x.view(-1, 1)),
    ),
    "index_put": (
        lambda x, y, i: ops.index_put(x, i, y, True),
        lambda x, y, i: x.index_put((i,), y, True),
    ),
    "strided_slice": (
        lambda x, y, i: ops.strided_slice(x, slice(1)),
        lambda x, y, i: x.narrow(0, 0, 1),
    ),
    "where": (lambda x, y, i: ops.where(i > 0, x, y), lambda x, y, i: torch.where(i > 0, x, y)),
    "where-0d": (
        lambda x, y, i: ops.where(i > 0, x, y[0]),
        lambda x, y, i: torch.where(i > 0, x, y[0]),
    ),
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("half", FLOATS[:2], ids=str)
def test_values_and_refusals(name, half, device):
    ours, theirs = (torch.autocast(device, half)(function) for function in PAIRS[name])
    for dtypes in itertools.product([half, *FLOATS[2:]], repeat=2):
        inputs = [*(data(3, dtype=dtype) for dtype in dtypes), torch.tensor([2, 0, 1])]
        inputs[1].requires_grad_(name in ("scatter_add", "index_add", "index_put", "where"))
        on_device = [x.to(device) for x in inputs]
        try:
            theirs(*on_device)
        except RuntimeError:
            with pytest.raises(TypeError):
                ours(*on_device)
        else:
            assert_same(ours, theirs, inputs, device)


@pytest.mark.parametrize("name", ["gather", "scatter_add", "index_add", "embedding", "index_put"])
def test_the_switch_keeps_pytorchs_rules(name, device):
    function = torch.autocast(device, torch.bfloat16)(PAIRS[name][1])
    for dtypes in itertools.product([torch.bfloat16, torch.float32], repeat=2):
        inputs = [*(data(3, dtype=dtype) for dtype in dtypes), torch.tensor([2, 0, 1])]
        inputs[1].requires_grad_(name not in ("gather", "embedding"))
        try:
            expected = outcome(function, inputs, device)
        except RuntimeError as error:
            with ops.enable(), pytest.raises(RuntimeError, match=re.escape(str(error))):
                outcome(function, inputs, device)
        else:
            with ops.enable():
                torch.testing.assert_close(outcome(function, inputs, device), expected)


@contextlib.contextmanager
def autocast_on_a_fake_gpu():
    """`torch.autocast` would turn itself off without a real one."""
    torch.set_autocast_enabled("cuda", True)
    try:
        with FakeTensorMode():
            yield
    finally:
        torch.set_autocast_enabled("cuda", False)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("dtypes", [*itertools.product(FLOATS[::2], repeat=2)], ids=str)
def test_cuda_rules_without_a_gpu(name, dtypes):
    ours, theirs = PAIRS[name]
    with autocast_on_a_fake_gpu():
        inputs = [torch.empty(3, dtype=dtype, device="cuda") for dtype in (*dtypes, torch.long)]
        if name == "index_add" and dtypes[0] != dtypes[1]:  # PyTorch's fake kernel checks nothing.
            with pytest.raises(TypeError):
                ours(*inputs)
        else:
            assert ours(*inputs).dtype == theirs(*inputs).dtype


@pytest.mark.usefixtures("fresh_compiler")
def test_promotion_is_traced(device):
    ours, theirs = (torch.autocast(device, torch.bfloat16)(f) for f in PAIRS["where"])
    inputs = [data(3, dtype=torch.bfloat16), data(3, dtype=torch.float32), torch.tensor([2, 0, 1])]
    assert_same(torch.compile(ours, backend="aot_eager", fullgraph=True), theirs, inputs, device)
