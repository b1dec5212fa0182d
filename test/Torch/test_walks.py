# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend on sums and maps of gathered rows, with a cache so small that they outgrow it."""

import pytest
import torch
from torch.nn import functional

import idx
from idx.torch.backend._analysis import traffic

from .support import assert_same, copy_to, data, indices, interpret, replacements, shrink_device

ROWS, COUNT, WIDTH = 40, 200, 64


@pytest.fixture(autouse=True)
def _small_cache(monkeypatch, fresh_compiler):
    shrink_device(monkeypatch, cached_bytes=8 << 10)
    with torch._inductor.config.patch(force_disable_caches=True):
        yield


def collect(x, j, updates):
    return torch.zeros_like(x).index_add(0, j, updates)


def by_head(x):
    return x.view(-1, 4, WIDTH // 4)


def weighted(x, i, j, w):
    return collect(x, j, x[i] * w[:, :1])


def additive_attention(x, i, j, w):
    hidden = functional.leaky_relu(by_head(x)[i] + by_head(x)[j])
    scores = (hidden * by_head(w[0])[0]).sum(-1)
    return collect(by_head(x), j, by_head(x)[i] * scores.tanh()[..., None])


def extreme(x, i, j, w):
    return x.scatter_reduce(0, j[:, None].expand_as(w), w, "amax", include_self=False)


def edge_network(x, i, j, w):
    return collect(x, j, (x[i] - x[j]).relu() @ w[:WIDTH])


def rows_that_others_read(x, i, j, w):
    rows = x[i]
    return (rows * w).sum(-1), rows.amax(-1)


# Each case: a model, and the sums and maps that idx takes in it.
CASES = {
    "edge-weights": (weighted, ["fused_sum"]),
    "edge-dot": (lambda x, i, j, w: (x[i] * x[j]).sum(-1) + w[:, 0], ["fused_sum"]),
    "kept-axis": (lambda x, i, j, w: (x[i] * w).sum(1, keepdim=True), ["fused_sum", "fused_put"]),
    "additive-attention": (additive_attention, ["fused_sum"] * 3),
    "extreme": (extreme, ["fused_put"]),
    "edge-network": (edge_network, ["fused_put"] * 2),
    "rows-that-others-read": (rows_that_others_read, ["fused_put"]),
}


def operands():
    return [data(ROWS, WIDTH), indices(ROWS, COUNT) - 9, indices(ROWS, COUNT), data(COUNT, WIDTH)]


def get_walks(decisions):
    return [name for name in replacements(decisions) if name in ("fused_sum", "fused_put")]


@pytest.mark.quick_cases(dynamic=[False])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_replaced(name, dynamic, device):
    model, expected = CASES[name]
    rewritten, decisions = interpret(model, dynamic=dynamic)
    assert_same(rewritten, model, operands(), device, strides=True)
    assert get_walks(decisions) == expected


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_compiled(name, dynamic, device):
    model, _ = CASES[name]
    compiled = torch.compile(model, backend="idx", fullgraph=True, dynamic=dynamic)
    assert_same(compiled, model, operands(), device, strides=True)


def test_an_absorbed_add_stays_a_scatter(device):
    def model(x, i, j, w):
        return x[i] + torch.zeros_like(w).index_add(0, j[:9], w[:9])

    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, operands(), device)
    assert "aten::index_add" in [d.op for d in decisions if d.replacement]


def test_a_row_count_that_is_known_only_after_the_walk(device):
    def model(x, i, j, w):
        scores = (x[i] * x[j]).sum(-1, keepdim=True)
        return x.new_zeros(j.max().item() + 1, WIDTH).index_add(0, j, w * scores)

    assert_same(interpret(model)[0], model, [x.detach() for x in operands()], device)


def test_tables_that_fit_the_cache_are_left(monkeypatch):
    monkeypatch.setattr(traffic, "CACHED_BYTES", 45 << 10)
    rewritten, decisions = interpret(weighted)
    assert_same(rewritten, weighted, operands(), "cpu")
    assert get_walks(decisions) == []


@pytest.mark.parametrize("bad", [ROWS, 2**32 + 3])
def test_a_bad_index_fails_the_forward_pass(bad, device):
    rewritten, _ = interpret(CASES["edge-dot"][0])
    inputs = copy_to(device, operands())
    inputs[2][5] = bad
    with pytest.raises(IndexError, match=f"index {bad} "):  # noqa: PT012 - a GPU raises later.
        rewritten(*inputs)
        idx.synchronize()
