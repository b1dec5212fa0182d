# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What the backend replaces and leaves. The rewritten graphs run without generated code."""

import pytest
import torch
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

import idx.torch

from .support import (
    MANY_INDICES,
    assert_same,
    copy_to,
    data,
    indices,
    interpret,
    outcome,
    record_calls,
    replacements,
)

pytestmark = pytest.mark.usefixtures("fresh_compiler")

NODES, EDGES, WIDTH = 7, 300, 12


def graph(dtype=torch.float64):
    """Node features, sources, destinations and edge weights."""
    edges = indices(NODES, 2, EDGES)
    return [data(NODES, WIDTH, dtype=dtype), *edges, data(EDGES, dtype=dtype)]


def pass_messages(x, source, destination, weights):
    return torch.zeros_like(x).index_add(0, destination, x[source] * weights[:, None])


def pass_messages_by_scatter(x, source, destination, weights):
    messages = weights.view(-1, 1) * x.index_select(0, source)
    index = destination.view(-1, 1).expand_as(messages)
    return x.new_zeros(x.shape).scatter_add_(0, index, messages)


def pass_messages_by_gather(x, source, destination, _):
    messages = x.gather(0, source[:, None].expand(-1, x.shape[1]))
    return x.detach().scatter_add(0, destination[:, None].repeat(1, x.shape[1]), messages)


def attend(x, source, destination, weights):
    heads = x.unflatten(1, (2, -1))
    attention = torch.stack([weights, -weights], 1).sigmoid()
    return heads.index_put((destination,), heads[source] * attention[..., None], accumulate=True)


def update_input(x, index, updates):
    x.index_add_(0, index, updates)
    return x * 2


def update_view(x, index, updates):
    y = x * 2
    y[:, 1:3].index_add_(0, index, updates)
    return y, y[0]


def read_before_update(x, index, updates):
    old = x.clone()
    x.index_add_(0, index, updates)
    return old, x.sum()


def read_then_overwrite(x, source, destination, memory):
    messages = memory[source]
    memory.add_(1)
    return x.index_add(0, destination, messages)


def scatter_case(shape, dim, index_shape, updates_shape, expansion=None):
    def model(x, index, updates):
        return x.scatter_add(dim, index.expand(expansion or index.shape), updates)

    inputs = [data(*shape), indices(shape[dim], *index_shape), data(*updates_shape)]
    if updates_shape != (expansion or index_shape):
        inputs[2].requires_grad_(False)  # PyTorch has no gradient for surplus updates.
    return model, inputs, ["scatter_add"]


# Each case: a model, its inputs, and the operators that replace its scatters.
REPLACED = {
    "index-add": (
        lambda x, i, u: x.index_add(1, i, u, alpha=3),
        [data(2, 4, 3), indices(4, 9), data(2, 9, 3)],
        ["scatter_add"],
    ),
    "put-broadcast": (
        lambda x, i, j, v: x.index_put((i, j), v, accumulate=True),
        [data(4, 5, 3), indices(4, 6, 1) - 4, indices(5, 2), data(3)],
        ["scatter_add"],
    ),
    "transposed-destination": (
        lambda x, i, u: x.permute(2, 0, 1).index_put((i,), u, True).permute(1, 2, 0).view(-1),
        [data(2, 3, 4), indices(4, 9), data(9, 2, 3)],
        ["scatter_add"],
    ),
    "scatter-last-axis": scatter_case((3, 4), -1, (3, 9), (3, 9)),
    "scatter-first-axis": scatter_case((4, 3), 0, (9, 3), (9, 3)),
    "scatter-surplus-updates": scatter_case((3, 4), 1, (3, 9), (5, 11)),
    "scatter-batch-rows": scatter_case((2, 4, 3), 1, (2, 9, 1), (2, 9, 3), (2, 9, 3)),
    "scatter-mixed": scatter_case((2, 4, 3), 1, (1, 9, 3), (2, 9, 3), (2, 9, 3)),
    "scatter-one-row": scatter_case((4, 3), 0, (1, 1), (9, 3), (9, 3)),
    "scatter-reduce": (
        lambda x, i, u: x.scatter_reduce(0, i, u, "sum"),
        [data(4), indices(4, 9), data(9)],
        ["scatter_add"],
    ),
    "index-backward": (lambda x, i: x[:, i], [data(3, 4), indices(4, 2, 5)], ["scatter_add"]),
    "gather-backward": (
        lambda x, i: x.gather(1, i),
        [data(3, 4), indices(4, 3, 9)],
        ["scatter_add"],
    ),
    "embedding": (functional.embedding, [indices(4, 3, 5), data(4, 2)], ["scatter_add"]),
    "embedding-padding": (
        lambda i, w: functional.embedding(i, w, padding_idx=-2),
        [indices(4, 3, 5).int(), data(4, 2)],
        ["embedding_grad"],
    ),
    "embedding-by-frequency": (
        lambda i, w: functional.embedding(i, w, padding_idx=0, scale_grad_by_freq=True),
        [indices(4, 3, 5), data(4, 2)],
        ["embedding_grad"],
    ),
    "messages": (pass_messages, graph(), ["fused_scatter_add"] * 2),
    "messages-by-scatter": (pass_messages_by_scatter, graph(), ["fused_scatter_add"] * 2),
    "messages-by-gather": (
        pass_messages_by_gather,
        [*graph()[:3], torch.ones(1)],
        ["fused_scatter_add"] * 2,
    ),
    "messages-with-heads": (attend, graph(), ["fused_scatter_add"] * 2),
    "messages-checkpointed": (
        lambda *inputs: checkpoint(
            lambda *a: pass_messages(*a).sin(), *inputs, use_reentrant=False
        ),
        graph(),
        ["fused_scatter_add"] * 2,
    ),
    "table-overwritten": (
        read_then_overwrite,
        [*graph()[:3], data(NODES, WIDTH).detach()],
        ["scatter_add"],
    ),
    "narrow-messages": (pass_messages, [data(NODES, 3), *graph()[1:]], ["scatter_add"] * 2),
    "complex-messages": (pass_messages, graph(torch.complex128), ["scatter_add"] * 2),
    "input-in-place": (
        update_input,
        [data(4, 2).detach(), indices(4, 9), data(9, 2).detach()],
        ["scatter_add_"],
    ),
    "input-read-first": (
        read_before_update,
        [data(4, 2).detach(), indices(4, 9), data(9, 2).detach()],
        ["scatter_add_"],
    ),
    "view-in-place": (update_view, [data(4, 5), indices(4, 9), data(9, 2)], ["scatter_add"]),
}


@pytest.mark.parametrize("name", REPLACED)
def test_replaced(name, device):
    model, inputs, expected = REPLACED[name]
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, inputs, device, strides=True)
    assert replacements(decisions) == expected


@pytest.mark.parametrize("name", ["put-broadcast", "scatter-mixed", "embedding-padding"])
def test_replaced_with_symbolic_shapes(name):
    model, inputs, expected = REPLACED[name]
    rewritten, decisions = interpret(model, dynamic=True)
    assert_same(rewritten, model, inputs, "cpu", strides=True)
    assert replacements(decisions) == expected


def test_edge_count_that_depends_on_data(device):
    def model(x, source, destination, weights):
        (kept,) = (weights > 0).nonzero(as_tuple=True)
        edges = source[kept], destination[kept], weights[kept]
        return pass_messages(pass_messages(x, *edges), *edges)

    *inputs, weights = graph()
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, [*inputs, weights.detach()], device)
    assert replacements(decisions) == ["fused_scatter_add"] * 4


def add_at(x, index, updates):
    return x.index_put((index,), updates, accumulate=True)


# Each case: a model, its inputs, and words from the reason.
LEFT = {
    "integers": (add_at, [indices(9, 4), indices(4, 9), indices(9, 9)], "integers"),
    "booleans": (add_at, [indices(2, 4) > 0, indices(4, 9), indices(2, 9) > 0], "bools"),
    "mask-fill": (
        lambda x, m: x.index_put((m,), x[0, 0]),
        [torch.rand(4, 2), torch.arange(4) > 1],
        "can meet",
    ),
    "empty": (add_at, [torch.ones(4), indices(4, 0), torch.ones(0)], "no elements"),
    "one-value": (
        lambda x, i: x.scatter(0, i, 0.3, reduce="add"),
        [torch.ones(4), indices(4, 9)],
        "write the same",
    ),
    "segments": (
        lambda x, lengths: torch.segment_reduce(x, "sum", lengths=lengths),
        [data(5, 3), torch.tensor([2, 0, 3])],
        "fixed order",
    ),
    "integer-maximum": (
        lambda x, i, u: x.scatter_reduce(0, i, u, "amax"),
        [indices(9, 4), indices(4, 9), indices(9, 9)],
        "integers",
    ),
    "one-row-for-all": (
        lambda x, i, u: x.index_put((i,), u),
        [torch.ones(4, 2), indices(4, 9), torch.rand(2)],
        "write the same",
    ),
    "zeros-written": (
        lambda x, i: x.scatter(0, i, torch.zeros(9)),
        [torch.ones(4), indices(4, 9)],
        "write the same",
    ),
    "sort-backward": (lambda x: x.sort(0).values, [data(5, 3)], "can meet"),
    "unsort": (
        lambda x: x.index_put((x[:, 0].argsort(),), x * 2),
        [torch.rand(5, 3)],
        "can meet",
    ),
    "one-a-row": (lambda x, i: x.gather(1, i), [data(3, 4), indices(4, 3, 1)], "can meet"),
    "arange": (
        lambda x, i: x[torch.arange(3, device=x.device), i],
        [data(3, 4), indices(4, 3)],
        "can meet",
    ),
    "gather": (lambda x, i: x[i], [torch.rand(4), indices(4, 9)], "fuses a gather"),
}


@pytest.mark.parametrize("name", LEFT)
def test_left(name):
    model, inputs, words = LEFT[name]
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, inputs, "cpu")
    assert replacements(decisions) == []
    assert words in decisions[0].reason


@pytest.mark.parametrize(("count", "sorts"), [(EDGES, 0), (MANY_INDICES, 2)])
def test_layers_share_the_sorts_of_many_indices(device, monkeypatch, count, sorts):
    def model(x, edges, weights):
        for _ in range(3):
            # Each layer makes its index afresh, as libraries of graph layers do.
            x = pass_messages_by_scatter(x, edges[0].long(), edges[1].long(), weights).tanh()
        return x

    calls = record_calls(monkeypatch)
    inputs = [data(NODES, WIDTH), indices(NODES, 2, count).int(), data(count) / count]
    assert_same(interpret(model)[0], model, inputs, device)
    assert sorted(calls) == ["fused_scatter_add"] * 6 + ["sort_indices"] * sorts


def test_sorts_of_other_indices_or_tables_are_kept_apart(device, monkeypatch):
    def model(index, updates):
        targets = [(NODES, index), (NODES + 1, index), (NODES, index.flip(0))]
        return tuple(updates.new_zeros(n, WIDTH).index_add(0, i, updates) for n, i in targets)

    calls = record_calls(monkeypatch)
    inputs = [indices(NODES, MANY_INDICES), data(MANY_INDICES, WIDTH)]
    assert_same(interpret(model)[0], model, inputs, device)
    assert calls.count("scatter_add") == 3
    assert "sort_indices" not in calls


def test_messages_are_not_saved():
    sizes = []

    def pack(tensor):
        sizes.append(tensor.numel())
        return tensor

    rewritten, _ = interpret(lambda x, *edges: pass_messages(pass_messages(x, *edges), *edges))
    with torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        rewritten(*graph())
    assert 0 < max(sizes) < EDGES * WIDTH


def test_autocast(device):
    def model(x, source, destination, weights, matrix):
        with torch.autocast(device, torch.bfloat16):
            messages = (x @ matrix)[source] * weights[:, None]
            return messages.new_zeros(x.shape).index_add(0, destination, messages)

    # Inductor pads a matmul if that times faster. Only small integers then give the same product.
    x, matrix = ((indices(5, n, WIDTH) - 2.0).requires_grad_() for n in (NODES, WIDTH))
    inputs = [x, *graph(torch.float32)[1:], matrix]
    rewritten, decisions = interpret(model)
    actual, expected = outcome(rewritten, inputs, device), outcome(model, inputs, device)
    assert replacements(decisions) == ["fused_scatter_add"] * 2
    torch.testing.assert_close(actual["results"], expected["results"], atol=1e-3, rtol=1e-4)
    # PyTorch rounds to bfloat16 after each term of a gradient, and idx only once.
    for ours, theirs in zip(actual["gradients"], expected["gradients"], strict=True):
        assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_bfloat16_sum_does_not_stall(device):
    ones = torch.ones(4096, dtype=torch.bfloat16, device=device)
    rewritten, _ = interpret(lambda x, i, u: x.index_add(0, i, u, alpha=2))
    assert rewritten(ones[:2] - 1, ones.long(), ones).tolist() == [0, 8192]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("padding_idx", [None, 0])
@pytest.mark.parametrize("width", [2, WIDTH])
def test_half_gradient_by_frequency_rounds_once(dtype, padding_idx, width, device):
    def model(weight, index):
        return functional.embedding(index, weight, padding_idx, scale_grad_by_freq=True)

    def find_gradient(function, dtype):
        weight = torch.zeros(4, width, dtype=dtype, device=device, requires_grad=True)
        function(weight, index).backward(grad.to(dtype))
        return weight.grad

    # The quotients of the first term underflow in float16, and the sum of the second overflows.
    index = torch.arange(4, device=device).repeat(3000)
    terms = torch.tensor([1, 1e-4, 100, 1.7], dtype=dtype, device=device)
    grad = terms[index, None].repeat(1, width)
    expected = find_gradient(model, torch.float64).to(dtype)
    assert torch.equal(find_gradient(interpret(model)[0], dtype), expected)


def test_report(device):
    report = idx.torch.explain(pass_messages, *copy_to(device, graph()))
    line = pass_messages.__code__.co_firstlineno + 1
    assert [(d.replacement, d.is_backward, d.location) for d in report.replaced] == [
        ("idx::fused_scatter_add", False, f"test_rewrite.py:{line}"),
        ("idx::fused_scatter_add", True, f"test_rewrite.py:{line}"),
    ]
    assert {d.op for d in report.left} == {"aten::gather", "aten::index"}
    assert "Replaced by idx: 2\n" in str(report)
    assert f"test_rewrite.py:{line}: aten::index left: Inductor fuses" in str(report)
