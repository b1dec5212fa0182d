# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend on scatters with more axes than idx takes."""

import pytest
import torch
from torch.nn import functional

import idx

from .support import assert_same, copy_to, data, indices, interpret, replacements
from .test_rewrite_reductions import MASK, fixed, on_a_cpu, put

pytestmark = pytest.mark.usefixtures("fresh_compiler")

SHAPE = (2, 1, 3, 4, 2, 1, 2, 2, 3)
SPREAD = (2, 1, 3, 9, 2, 1, 2, 2, 3)


def get_transposed(*shape):
    return data(*reversed(shape)).detach().permute(*range(len(shape))[::-1]).requires_grad_()


# Each case: a model and its inputs.
CASES = {
    "index-add": (
        lambda x, i, u: x.index_add(-6, i, u),
        [get_transposed(*SHAPE), indices(4, 9), data(*SPREAD)],
    ),
    "index-copy": (
        lambda x, i, u: x.index_copy(3, i, u),
        [fixed(*SHAPE), indices(4, 9), fixed(*SPREAD)],
    ),
    "index-select": (lambda x, i: x.index_select(3, i), [data(*SHAPE), indices(4, 9)]),
    "maximum": (
        lambda x, i, u: x.scatter_reduce(3, i, u, "amax", include_self=False),
        [data(*SHAPE), indices(4, *SPREAD), data(*SPREAD)],
    ),
    "partial-index": (
        lambda x, i, u: x.scatter_add(3, i, u),
        [fixed(*SHAPE), indices(4, *SPREAD[:-1], 2), fixed(*SPREAD)],
    ),
    "adjacent": (
        put(None, None, 0, 1),
        [get_transposed(*SHAPE), data(5, 1, 2, 1, 2, 1, 3), indices(3, 5, 1) - 3, indices(4, 9)],
    ),
    "apart": (
        lambda x, i, j: x[:, :, i, :, j],
        [data(*SHAPE), indices(3, 5, 1).int(), indices(2, 9) - 1],
    ),
    "an-index-for-each-axis": (
        lambda x, i: x[(*i,)],
        [data(*[2] * 9), indices(4, 9, 700) - 2],
    ),
    "many-positions": (lambda x, i: x[i], [data(4, 3), indices(4, *SHAPE)]),
    "embedding": (
        lambda x, i: functional.embedding(i, x, padding_idx=1),
        [data(4, 3), indices(4, *SHAPE)],
    ),
    "mask": (
        put(0, None, 1, accumulate=False),
        [fixed(2, 2, *SHAPE[1:]), fixed(6, 3, 1, *SHAPE[3:]), MASK.view(2, 2), indices(3, 6, 1)],
    ),
}


def check(name, compiled, device):
    model, inputs = CASES[name]
    assert_same(compiled, on_a_cpu(model), inputs, device, strides=True)


@pytest.mark.quick_cases(name=["index-add", "adjacent"])
@pytest.mark.quick_cases(dynamic=[False])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_replaced(name, dynamic, device):
    rewritten, decisions = interpret(CASES[name][0], dynamic=dynamic)
    check(name, rewritten, device)
    assert replacements(decisions)
    assert not any("axes" in decision.reason for decision in decisions)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["maximum", "adjacent", "mask"])
def test_with_inductors_code(name, device):
    check(name, torch.compile(CASES[name][0], backend="idx", fullgraph=True), device)


@pytest.mark.slow
@pytest.mark.parametrize("bad", [4, -5])
def test_a_bad_index_does_not_reach_the_next_row(bad, device):
    rewritten, _ = interpret(put(None, None, 0, 1))
    inputs = [fixed(*SHAPE), fixed(3), torch.tensor([1, 1]), torch.tensor([0, bad])]
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU raises at the wait.
        rewritten(*copy_to(device, inputs))
        idx.synchronize()
