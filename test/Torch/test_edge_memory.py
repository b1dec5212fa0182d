# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""No array of edges times features is stored for the layers of graph networks."""

import pytest
import torch
from torch.nn import functional
from torch.profiler import profile

import idx.torch

from .support import assert_same, data, indices, outcome

pytestmark = [pytest.mark.usefixtures("fresh_compiler")]

NODES, EDGES, HEADS, WIDTH = 20, 600, 2, 48


def reduce_rows(values, target, how):
    index = target.view(-1, *[1] * (values.ndim - 1)).expand_as(values)
    zeros = values.new_zeros(NODES, *values.shape[1:])
    return zeros.scatter_reduce(0, index, values, how, include_self=False)


def attend(scores, values, source, target):
    terms = (scores - reduce_rows(scores.detach(), target, "amax")[target]).exp()
    shares = terms / (reduce_rows(terms, target, "sum") + 1e-16)[target]
    return reduce_rows(values[source] * shares[..., None], target, "sum")


def gat(x, a, s, t):
    scores = (x * a).sum(-1)
    return attend(functional.leaky_relu(scores[s] - scores[t], 0.2), x, s, t)


def gat_v2(x, a, s, t):
    return attend(
        (functional.leaky_relu(x.index_select(0, s) + x.flip(2).index_select(0, t), 0.2) * a).sum(
            -1
        ),
        x,
        s,
        t,
    )


def dot_attention(x, a, s, t):
    return attend((x[t] * (x * a)[s]).sum(-1) / WIDTH**0.5, x.flip(2), s, t)


def bags(mode):
    def model(x, a, s, t):
        weights = a.flatten()[t] if mode == "sum" else None
        offsets = torch.arange(NODES) * (EDGES // NODES)
        table = (x + a).flatten(1)
        return functional.embedding_bag(s, table, offsets, mode=mode, per_sample_weights=weights)

    return model


MODELS = {
    "gather-max": lambda x, a, s, t: reduce_rows((x * a)[s], t, "amax"),
    "edge-conv": lambda x, a, s, t: reduce_rows((x[s] - (x * a)[t]).relu(), t, "amax"),
    "inexact-max": lambda x, a, s, t: reduce_rows((x[s] * 3 + (x * a)[t]).sigmoid(), t, "amax"),
    "weighted-max": lambda x, a, s, t: reduce_rows(
        (x[s] * a.flatten()[t, None, None] + a).sigmoid() * a[0, 0], t, "amax"
    ),
    "exact-max": lambda x, a, s, t: reduce_rows(
        (x[s] + a).relu() * a.flatten()[t, None, None], t, "amax"
    ),
    "weight-and-bias": lambda x, a, s, t: reduce_rows(
        functional.silu(x[s] * a.flatten()[t, None, None] + x[t] * a), t, "sum"
    ),
    "biased-max": lambda x, a, s, t: reduce_rows((x[s] + a - x[t]).relu(), t, "amax"),
    "gated-mean": lambda x, a, s, t: reduce_rows((x[s] + (x * a)[t]).sigmoid() * x[s], t, "mean"),
    "weighted": lambda x, a, s, t: reduce_rows(x[s] * a.flatten()[t, None, None], t, "sum"),
    "edge-dot": lambda x, a, s, t: (x[s] * (x * a)[t]).sum(-1),
    "gat": gat,
    "gat-v2": gat_v2,
    "dot-attention": dot_attention,
    "bag-sum": bags("sum"),
    "bag-max": bags("max"),
}


def operands():
    return [data(NODES, HEADS, WIDTH), data(HEADS, WIDTH), *indices(NODES, 2, EDGES)]


def assert_stores_no_edge_rows(function):
    with profile(profile_memory=True) as recorded:
        outcome(function, operands(), "cpu")
    events = recorded.profiler.kineto_results.events()
    largest = max(event.nbytes() for event in events if event.name() == "[memory]")
    # Not even one of bools.
    assert NODES * HEADS * WIDTH <= largest < EDGES * HEADS * WIDTH


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_the_backend(name):
    compiled = torch.compile(MODELS[name], backend="idx", fullgraph=True)
    assert_same(compiled, MODELS[name], operands(), "cpu")
    assert_stores_no_edge_rows(compiled)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_eager_bags(mode):
    def model(x, a, s, t):
        weights = None if mode == "max" else a.flatten()[t]
        return idx.torch.embedding_bag(x + a, s, torch.tensor([0, 9, EDGES]), mode, weights=weights)

    assert_stores_no_edge_rows(model)
