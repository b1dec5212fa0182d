# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A scatter into zeros that is added to a tensor becomes a scatter into that tensor."""

import pytest
import torch
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from .support import assert_same, data, indices, interpret, record_calls, replacements

pytestmark = pytest.mark.usefixtures("fresh_compiler")

ROWS, COUNT, WIDTH = 40, 6, 12


def operands(count=COUNT):
    """An addend, an index with duplicates, and updates."""
    return [data(ROWS, WIDTH), indices(3, count), data(count, WIDTH)]


def untracked():
    return [operand.detach() for operand in operands()]


def sums(index, updates):
    return updates.new_zeros(ROWS, WIDTH).index_add(0, index, updates)


def tied(table, tokens, padding_idx=None):
    return functional.linear(functional.embedding(tokens, table, padding_idx).tanh(), table)


def tied_inputs(rows=ROWS):
    return [data(rows, WIDTH), indices(3, 2, 4)]


def keep_addend(x, index, updates):
    addend = x.sin()
    return addend + sums(index, updates), addend


def count_absorbed(decisions):
    return sum("the tensor that it is added to" in decision.reason for decision in decisions)


# Each case: a model, its inputs, the operators that replace its scatters, and the adds absorbed.
ABSORBED = {
    "tied": (tied, tied_inputs(), ["fused_scatter_add_"], 1),
    "tied-padding": (lambda w, i: tied(w, i, 1), tied_inputs(), ["fused_scatter_add_"], 1),
    "input": (lambda x, i, u: sums(i, u) + x, operands(), ["scatter_add"], 1),
    "input-in-place": (lambda x, i, u: x.add_(sums(i, u)), untracked(), ["scatter_add_"], 1),
    "later-addend": (lambda x, i, u: sums(i, u) + x.exp(), operands(), ["scatter_add_"], 1),
    "addend-is-kept": (keep_addend, operands(), ["scatter_add_"], 1),
    "checkpointed": (
        lambda *inputs: checkpoint(
            lambda *a: keep_addend(*a)[0].sin(), *inputs, use_reentrant=False
        ),
        operands(),
        ["scatter_add_"],
        1,
    ),
    "three-scatters": (
        lambda _, i, u: sums(i, u) + (sums(i + 1, u) + sums(i + 2, u)),
        [data(1).detach(), *operands()[1:]],
        ["scatter_add_", "scatter_add_", "scatter_add"],
        2,
    ),
    "messages": (lambda x, i, _: x + sums(i, x[i + 1]), untracked(), ["fused_scatter_add"], 1),
}


@pytest.mark.parametrize("name", ABSORBED)
def test_absorbed(name, device):
    model, inputs, expected, count = ABSORBED[name]
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, inputs, device, strides=True)
    assert replacements(decisions) == expected
    assert count_absorbed(decisions) == count


def use_twice(x, index, updates):
    scattered = sums(index, updates)
    return x + scattered, scattered


def double(x, index, updates):
    scattered = sums(index, updates)
    return scattered + scattered


APART = {
    "many-indices": lambda x, i, u: x + sums(i.repeat(2), u.repeat(2, 1)),
    "used-twice": use_twice,
    "added-to-itself": double,
    "not-zeros": lambda x, i, u: x + x.index_add(0, i, u),
    "alpha": lambda x, i, u: x.add(sums(i, u), alpha=2),
    "number": lambda x, i, u: sums(i, u) + 1,
    "broadcast": lambda x, i, u: sums(i, u) + x[0],
    "expanded": lambda x, i, u: sums(i, u) + x[0].sin().expand_as(x),
    "transposed": lambda x, i, u: x.view(WIDTH, ROWS).T + sums(i, u),
    "other-dtype": lambda x, i, u: x.float() + sums(i, u),
}


@pytest.mark.parametrize("name", APART)
def test_apart(name):
    rewritten, decisions = interpret(APART[name])
    assert_same(rewritten, APART[name], untracked(), "cpu", strides=True)
    assert replacements(decisions) == ["scatter_add"]
    assert count_absorbed(decisions) == 0


@pytest.mark.slow
def test_a_tied_gradient_is_summed_in_place(device, monkeypatch):
    def model(table, tokens):
        return tied(table, tokens, padding_idx=1)

    calls = record_calls(monkeypatch)
    compiled = torch.compile(model, backend="idx", dynamic=True, fullgraph=True)
    assert_same(compiled, model, tied_inputs(), device, strides=True)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(compiled, model, tied_inputs(rows=5), device, strides=True)
    assert calls == ["fused_scatter_add_"] * 2


@pytest.mark.slow
def test_inductor_overwrites_no_addend_that_is_still_needed(device):
    def model(x, index, updates):
        saved, own = x.exp(), x.cos()
        constant = torch.tensor([[1.0, 2.0, 3.0] * 4] * ROWS, dtype=x.dtype, device=x.device)
        return (
            *keep_addend(x, index, updates),
            saved + sums(index + 1, updates),
            own + sums(index + 2, own[:COUNT]),
            x.clone() + sums(index + 3, updates),
            constant + sums(index + 4, updates),
        )

    compiled = torch.compile(model, backend="idx", fullgraph=True)
    for _ in range(2):
        assert_same(compiled, model, operands(), device, strides=True)
