# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend on a softmax over segments, as plain code spells it."""

from math import inf

import pytest
import torch

from .support import MANY_INDICES, assert_same, copy_to, data, indices, interpret, replacements

pytestmark = pytest.mark.usefixtures("fresh_compiler")

ROWS, HEADS = 7, 8


def get_powers(logits, index):
    by_element = index[:, None].expand_as(logits)
    highest = logits.new_zeros(ROWS, HEADS).scatter_reduce(
        0, by_element, logits.detach(), "amax", include_self=False
    )
    return (logits - highest[index]).exp()


def add_up(powers, index):
    return powers.new_zeros(ROWS, HEADS).index_add(0, index, powers)


def by_advanced_index(logits, index):
    powers = get_powers(logits, index)
    return powers / (add_up(powers, index) + 1e-16)[index]


def by_element(logits, index):
    powers, spread = get_powers(logits, index), index[:, None].expand_as(logits)
    sums = powers.new_zeros(ROWS, HEADS).scatter_add(0, spread, powers)
    return powers / (sums + 1e-16).index_select(0, index)


@pytest.mark.parametrize("model", [by_advanced_index, by_element])
def test_gradient(model, device):
    logits = data(50, HEADS).detach() * 30
    logits[3] = -inf
    assert_same(interpret(model)[0], model, [logits.requires_grad_(), indices(ROWS, 50)], device)


@pytest.mark.parametrize("model", [by_advanced_index, by_element])
def test_no_terms_are_stored(model, device):
    inputs = [data(MANY_INDICES, HEADS, dtype=torch.float32), indices(ROWS, MANY_INDICES)]
    rewritten, decisions = interpret(model)
    saved = []
    inputs = copy_to(device, inputs)
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        result = rewritten(*inputs)
    large = [x for x in saved if x.untyped_storage().nbytes() >= result.nbytes]
    assert [x.data_ptr() for x in large] == [inputs[0].data_ptr()]
    assert replacements(decisions) == ["scatter_reduce", *["fused_scatter_add"] * 2]
    assert ["shares" in d.reason for d in decisions if d.replacement] == [False, True, True]
