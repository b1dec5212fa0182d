# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend on a softmax over segments, as plain code spells it."""

from math import inf

import pytest
import torch
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from .support import (
    MANY_INDICES,
    assert_same,
    copy_to,
    data,
    indices,
    interpret,
    replacements,
    shrink_device,
)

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


def call_and_list_saved(function, inputs):
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        return function(*inputs), saved


@pytest.mark.parametrize("model", [by_advanced_index, by_element])
def test_gradient(model, device):
    logits = data(50, HEADS).detach() * 30
    logits[3] = -inf
    assert_same(interpret(model)[0], model, [logits.requires_grad_(), indices(ROWS, 50)], device)


@pytest.mark.parametrize("model", [by_advanced_index, by_element])
def test_no_terms_are_stored(model, device):
    inputs = [data(MANY_INDICES, HEADS, dtype=torch.float32), indices(ROWS, MANY_INDICES)]
    rewritten, decisions = interpret(model)
    inputs = copy_to(device, inputs)
    result, saved = call_and_list_saved(rewritten, inputs)
    large = [x for x in saved if x.untyped_storage().nbytes() >= result.nbytes]
    assert [x.data_ptr() for x in large] == [inputs[0].data_ptr()]
    assert replacements(decisions) == ["scatter_reduce", *["fused_scatter_add"] * 2]
    assert ["shares" in d.reason for d in decisions if d.replacement] == [False, True, True]


EDGES, WIDTH = 100, 16


def attend(weights, x, s, t):
    return torch.zeros_like(x).index_add(0, t, x[s] * weights[..., None])


def gat(x, a, s, t):
    scores = (x * a).sum(-1)
    return by_element(functional.leaky_relu(scores.index_select(0, s) - scores[t]), t)


def gat_v2(x, a, s, t):
    return by_element((functional.leaky_relu(x[s] + x.flip(2)[t]) * a).sum(-1), t)


def dot_product(x, a, s, t):
    return by_advanced_index((x[t] * (x * a)[s]).sum(-1) / WIDTH**0.5, t)


def graph():
    return [
        data(ROWS, HEADS, WIDTH),
        data(HEADS, WIDTH),
        indices(ROWS, EDGES),
        indices(ROWS, EDGES),
    ]


def list_saved_scores(function, inputs):
    _, saved = call_and_list_saved(function, inputs)
    return [x for x in saved if x.shape[:2] == (EDGES, HEADS) and x.dtype != torch.int64]


@pytest.fixture(params=["small", "large"])
def tables(request, monkeypatch):
    if request.param == "large":
        shrink_device(monkeypatch, cached_bytes=1 << 10)
    with torch._inductor.config.patch(force_disable_caches=request.param == "large"):
        yield request.param


def sorts_edges(decisions):
    return any("edges are sorted" in decision.reason for decision in decisions)


@pytest.mark.quick_cases(weigh=[dot_product])
@pytest.mark.quick_cases(tables=["large"])
@pytest.mark.quick_cases(dynamic=[False])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("weigh", [gat, gat_v2, dot_product])
def test_attention_saves_only_its_statistics(weigh, dynamic, tables, device):
    def model(x, a, s, t):
        return attend(weigh(x, a, s, t), x, s, t)

    rewritten, decisions = interpret(model, dynamic=dynamic)
    assert_same(rewritten, model, graph(), device)
    assert sorts_edges(decisions) == (tables == "large")
    assert list_saved_scores(rewritten, copy_to(device, graph())) == []


@pytest.mark.slow
@pytest.mark.parametrize("weigh", [gat, dot_product])
def test_attention_with_inductors_code(weigh, tables, device):
    def model(x, a, s, t):
        return attend(weigh(x, a, s, t), x, s, t)

    compiled = torch.compile(model, backend="idx", fullgraph=True)
    assert_same(compiled, model, graph(), device)
    assert list_saved_scores(compiled, copy_to(device, graph())) == []


@pytest.mark.slow
def test_attention_keeps_its_dropout(tables, device):
    def model(x, a, s, t, values):
        return attend(functional.dropout(dot_product(x, a, s, t)), values, s, t)

    *inputs, values = copy_to(device, [*graph(), data(ROWS, HEADS, WIDTH)])
    total = interpret(model)[0](*inputs, values).sum()
    # It is linear in the values, by the weights that the forward pass has drawn.
    (gradient,) = torch.autograd.grad(total, values)
    torch.testing.assert_close((gradient * values).sum(), total)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["returned", "matmul"])
def test_scores_that_are_not_computed_again(name):
    def model(x, a, s, t):
        if name == "matmul":
            return attend(by_element(x[s, 0] @ a.T, t), x, s, t)
        weights = dot_product(x, a, s, t)
        return attend(weights, x, s, t), weights

    rewritten, _ = interpret(model)
    assert_same(rewritten, model, graph(), "cpu")
    assert list_saved_scores(rewritten, graph())


# Each takes the weights, a tensor with a row for each edge, and the sources.
ORDERED = {
    "input": lambda weights, given, s: weights * given,
    "flip": lambda weights, given, s: weights.flip(0),
    "reshape": lambda weights, given, s: (weights.view(HEADS, EDGES) * s).view(EDGES, HEADS),
    "table": lambda weights, given, s: weights[s],
    "sums": lambda weights, given, s: weights + torch.zeros_like(given).index_add(0, s, weights),
}


@pytest.mark.slow
@pytest.mark.parametrize("tables", ["large"], indirect=True)
@pytest.mark.parametrize("name", ORDERED)
def test_edges_whose_order_shows_keep_it(name, tables, device):
    def model(x, a, s, t, given):
        return attend(ORDERED[name](dot_product(x, a, s, t), given, s), x, s, t)

    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, [*graph(), data(EDGES, HEADS).detach()], device)
    assert not sorts_edges(decisions)


@pytest.mark.slow
@pytest.mark.parametrize("tables", ["large"], indirect=True)
@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_layers_sort_the_columns_of_an_edge_list(is_checkpointed, tables, device):
    def layer(x, a, edges):
        weights = gat_v2(x, a, edges[:, 0] - ROWS, edges[:, 1])
        return attend(weights, x, edges[:, 0], edges[:, 1])

    def model(x, a, edges):
        x = checkpoint(layer, x, a, edges, use_reentrant=False) if is_checkpointed else x
        return layer(layer(x, a, edges), a, edges)

    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, [*graph()[:2], indices(ROWS, EDGES, 2)], device)
    assert sorts_edges(decisions)


@pytest.mark.slow
@pytest.mark.parametrize("tables", ["large"], indirect=True)
@pytest.mark.parametrize("bad", [ROWS, -1, 2**32 + 3])
def test_sorted_edges_keep_a_bad_index(bad, tables):
    rewritten, _ = interpret(lambda x, a, s, t: attend(dot_product(x, a, s, t), x, s, t))
    inputs = graph()
    inputs[3][5] = bad
    with pytest.raises(IndexError, match=f"index {bad} "):
        rewritten(*inputs)
