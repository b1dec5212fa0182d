# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Which trees of element-wise code the backend gives to idx, and that they match eager code."""

import math

import pytest
import torch
from torch.nn import functional

import idx.torch

from .support import (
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

ROWS, COUNT, WIDTH = 7, 30, 12
SCATTER, MAP = "fused_scatter_add", "fused_map"


@pytest.fixture
def any_size(monkeypatch):
    """Not for Inductor's code, whose caches would not know of the change."""
    monkeypatch.setattr("idx.torch.backend._rewrites.maps.LEAST_RESULT_BYTES", 0)


def operands(dtype=torch.float64):
    """A table, two indices, a row for each index, and a weight for each."""
    x, rows, weights = (data(*s, dtype=dtype) for s in [(ROWS, WIDTH), (COUNT, WIDTH), (COUNT, 1)])
    return [x, *indices(ROWS, 2, COUNT), rows, weights]


def untracked(inputs):
    return [x.detach() for x in inputs]


def summed(updates):
    return lambda x, i, j, e, w: torch.zeros_like(x).index_add(0, j, updates(x, i, j, e, w))


def messages(x, i, j, e, w):
    return functional.leaky_relu(x[i] - x[j]) * w / (e.abs() + 1) * 0.5


def stored_messages(x, i, j, e, w):
    kept = x[i] * w
    return torch.zeros_like(x).index_add(0, j, kept), kept


def add_own_rows(x, i, j, e, w):
    table = x.repeat(20, 1) @ e[:WIDTH]
    return table + torch.zeros_like(table).index_add(0, j, table[i] * w)


def shared_messages(x, i, j, e, _):
    shared = x[i] * x[j - 1] * e
    return torch.zeros_like(x).index_add(0, j, shared), shared.sum(1)


# Each case: a model of `operands`, and the operators that replace its scatters.
SUMS = {
    "factors": (summed(messages), [SCATTER]),
    "no-gather": (summed(lambda x, i, j, e, w: e * w), [SCATTER]),
    "alpha": (lambda x, i, j, e, w: x.index_add(0, j, x[i].sub(e, alpha=3), alpha=2), [SCATTER]),
    "gathered-weight": (summed(lambda x, i, j, e, w: x[i] * x[j, :1].exp()), [SCATTER]),
    "in-place": (lambda x, i, j, e, w: x.index_add_(0, j, e * w), ["fused_scatter_add_"]),
    "reads-destination": (lambda x, i, j, e, w: x.index_add_(0, j, x[i] * w), ["scatter_add_"]),
    "reads-addend": (add_own_rows, ["scatter_add_"]),
    "unknown-op": (summed(lambda x, i, j, e, w: e.sin() * w), ["scatter_add"]),
    "two-unknown-ops": (summed(lambda x, i, j, e, w: x[i] * e.sin() * e.cos()), ["scatter_add"]),
    "stored-anyway": (stored_messages, ["scatter_add"]),
    "read-by-a-reduction": (shared_messages, ["scatter_add"]),
}


@pytest.mark.parametrize("name", SUMS)
def test_updates(name, device):
    model, expected = SUMS[name]
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, untracked(operands()), device, strides=True)
    assert replacements(decisions) == expected


def test_sliced_updates_with_symbolic_shapes():
    def model(x, _, j, e, w):
        return torch.zeros_like(x[:, 1:]).index_add(0, j, (e * w)[:, 1:]), x[:, 1:] * 2

    rewritten, decisions = interpret(model, dynamic=True)
    assert_same(rewritten, model, operands(), "cpu")
    assert replacements(decisions) == [SCATTER]


def test_gradients_of_messages_save_no_rows(device):
    model = summed(lambda x, i, j, e, w: (x[i] + e).relu() * w * 3)
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, operands(), device)
    assert replacements(decisions)[0] == SCATTER

    sizes = []
    x, i, j, _, w = copy_to(device, operands())
    rewritten, _ = interpret(summed(lambda x, i, j, e, w: (x[i] - x[j]).relu() * w * 3))
    with torch.autograd.graph.saved_tensors_hooks(lambda t: sizes.append(t.nbytes), lambda t: t):
        rewritten(x, i, j, None, w)
    assert 0 < max(sizes) <= x.nbytes


@pytest.mark.parametrize("rows", [ROWS, 200])
def test_gradient_of_a_scaled_and_tied_embedding(rows, device):
    def model(table, tokens):
        return functional.linear(functional.embedding(tokens, table, padding_idx=1) * 3, table)

    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, [data(rows, WIDTH), indices(3, 2, 4)], device)
    assert replacements(decisions) == ["fused_scatter_add_"]


def rotate(x, cos, sin):
    half = x.shape[-1] // 2
    return x * cos + torch.cat([-x[..., half:], x[..., :half]], -1) * sin


def rotate_inputs(batch=2, length=5, width=WIDTH, dtype=torch.float64):
    angles = untracked(data(length, width, dtype=dtype) for _ in range(2))
    return [data(batch, length, width, dtype=dtype), *angles]


def embed(words, places, tokens, positions):
    return functional.embedding(tokens, words) * 2 + functional.embedding(positions, places)


def embed_inputs(batch=3, length=5, width=WIDTH):
    tables = [data(ROWS, width), data(9, width)]
    return [*tables, indices(ROWS, batch, length), indices(9, length)]


def of_operands(model, count):
    return model, untracked(operands()), count


# Each case: a model, its inputs, and how many gathers and gradients become one call.
MAPS = {
    "scale-and-add": of_operands(lambda x, i, j, e, w: x[i] * w + e, 1),
    "cast": of_operands(lambda x, i, *_: x.index_select(0, i).float(), 1),
    "two-gathers": of_operands(lambda x, i, j, e, w: (x[i] - x[j]) / w[0, 0], 2),
    "into-a-matmul": of_operands(lambda x, i, j, e, w: (1 - x[i]).T @ e, 1),
    "masked": of_operands(lambda x, i, j, *_: x[i].masked_fill(j[:, None] == 2, -math.inf), 1),
    "positions": (embed, embed_inputs(), 2),
    "index-pairs": (
        lambda x, i, j: -x[:, i, j],
        [data(2, 4, 5, WIDTH).detach(), indices(4, 6, 1) - 4, indices(5, 3)],
        1,
    ),
    "batched": (
        lambda x, i: x.gather(1, i.expand(-1, -1, WIDTH)) + 1,
        [data(2, 4, WIDTH).detach(), indices(4, 2, 6, 1)],
        1,
    ),
    "rope": (rotate, rotate_inputs(), 2),
    "interleaved": (lambda x: (x[:, ::2] * 2, x[:, 1::2] / 4), [data(4, 9)], 2),
    "nested-slices": (lambda x: (x[:, -1] * 2, x[1:, 1:-1:2].relu()), [data(4, 6, 5)], 4),
    "where": (lambda x, c: torch.where(c, x * 3, 1.0), [data(4, 5), indices(2, 4, 1) > 0], 1),
}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("name", MAPS)
def test_maps(name, device, monkeypatch):
    model, inputs, count = MAPS[name]
    calls = record_calls(monkeypatch)
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, inputs, device, strides=True)
    assert replacements(decisions).count(MAP) == count
    assert calls.count(MAP) == 1


def among_zeros(x, part):
    return torch.zeros_like(x).slice_scatter(part, 1, 2, 2 + part.shape[1])


def two_results(x, i, j, e, w):
    rows = x[i]
    return rows + e, rows.sum(1)


# Each case: a model of `operands`, and words from the reason.
LEFT = {
    "alone": (lambda x, i, *_: x[i], "fuses a gather"),
    "layer-norm": (lambda x, i, j, e, w: functional.layer_norm(x[i] + e, [WIDTH]), "other users"),
    "kept-and-reduced": (lambda x, i, j, e, w: (y := x[i] + e, y.sum(1)), "fuses a gather"),
    "other-user": (two_results, "its other users"),
    "computed-operand": (lambda x, i, j, e, w: x[i] + e.sin(), "only for idx"),
    "computed-index": (lambda x, i, j, e, w: x[i // 2] + e, "only for idx"),
    "kept-operand": (lambda x, i, j, e, w: (y := e.sin(), x[i] + y), "share a pass"),
    "shared-operand": (lambda x, i, j, e, w: (x[i] + e, e.sin()), "share a pass"),
    "transposed": (lambda x, i, j, e, w: x[i] + e.view(WIDTH, COUNT).T, "strided"),
    "narrow": (lambda x, i, j, e, w: x[i, :3] * w, "fuses a gather"),
    "slice-alone": (lambda x, i, j, e, w: among_zeros(e, w), "no code follows"),
    "not-zero-outside": (lambda x, i, j, e, w: among_zeros(e, w + 1) * e, "only for idx"),
    "one-at-zero": (lambda x, i, j, e, w: among_zeros(e, e[:, :3].exp()) * e, "only for idx"),
    "zero-by-zero": (lambda x, i, j, e, w: among_zeros(e, w / w) * e, "only for idx"),
    "images": (
        lambda x, i, j, e, w: functional.conv2d(x[i.view(1, 1, -1)] * 2, w.view(1, 1, -1, 1)),
        "layout",
    ),
}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("name", LEFT)
def test_left(name):
    model, words = LEFT[name]
    report = idx.torch.explain(model, *untracked(operands()))
    assert not report.replaced
    assert words in report.left[0].reason


def test_explain_runs_random_ops():
    report = idx.torch.explain(lambda x, i: functional.dropout(x[i]), *operands()[:2])
    assert [decision.is_backward for decision in report.replaced] == [True]


def test_small_results_are_left():
    def explain(count):
        return idx.torch.explain(lambda x, i: x[i] * 2, torch.ones(4, 256), indices(4, count))

    assert "so small" in explain(1023).left[0].reason
    assert replacements(explain(1024).replaced) == [MAP]


OPS = {
    "extremes": lambda a, b: torch.where(b > 0, torch.maximum(a, b), torch.minimum(a, b).relu()),
    "clamp": lambda a, b: a.clamp(-1, 0.1) * b,
    "conditions": lambda a, b: torch.where((a < b) | ~(a >= 0.1) & (b != 1) | (a == 0.1), a, -b),
    "roots": lambda a, b: a.abs().sqrt() + b.rsqrt() + a.reciprocal().abs(),
    "casts": lambda a, b: a.half() * (b <= 0),
}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("name", OPS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64], ids=str)
def test_special_values(name, dtype, device):
    def model(x, i, y):
        return OPS[name](x[i], y)

    values = torch.tensor([math.nan, math.inf, -math.inf, 0, 0.1, 1, -2, 3, 1e5], dtype=dtype)
    count = len(values)
    inputs = [values.repeat(2, 1), indices(2, count), values[:, None].repeat(1, count)]
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, inputs, device, equal_nan=True)
    assert MAP in replacements(decisions)


FUNCTIONS = {
    "exponentials": lambda a, b: torch.where(b > 0, a.exp(), a.log()) + b.sigmoid(),
    "waves": lambda a, b: a.sin() * b.cos() + a.tanh() - b.erf(),
    "powers": lambda a, b: torch.where(b > 0, a**b + 2**a, a**2 + a**0.5 + a**-1.5),
}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name, device):
    def model(x, i, y):
        return FUNCTIONS[name](x[i], y)

    values = torch.tensor([math.nan, math.inf, -math.inf, 0, 0.1, 1, -2, 3, 1e5])
    inputs = [values.repeat(2, 1), indices(2, 9), values[:, None].repeat(1, 9)]
    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, inputs, device, equal_nan=True)
    assert MAP in replacements(decisions)


@pytest.mark.usefixtures("any_size")
def test_halves_round_once(device):
    def model(x, i, j, e, w):
        return (x[i] * w + e) * 1.001 - e

    inputs = untracked(operands(torch.bfloat16))
    widened = [x.float() if x.is_floating_point() else x for x in inputs]
    (actual,) = outcome(interpret(model)[0], inputs, device)["results"]
    torch.testing.assert_close(actual.cpu(), model(*widened).bfloat16(), rtol=2**-7, atol=1e-5)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("model", [summed(messages), lambda x, i, j, e, w: x[i] * w])
def test_bad_index(model, device):
    x, i, *rest = copy_to(device, untracked(operands()))
    rewritten, _ = interpret(model)
    with pytest.raises(IndexError, match=r"idx\.gather"):  # noqa: PT012 - a GPU raises at the wait.
        rewritten(x, i + ROWS, *rest)
        idx.synchronize()


def embed_and_rotate(words, places, tokens, positions, x, cos, sin):
    return embed(words, places, tokens, positions), rotate(x, cos, sin)


def large_inputs(batch, length, width):
    return [*embed_inputs(batch, length, width), *rotate_inputs(batch, length, width)]


@pytest.mark.slow
def test_inductor_with_dynamic_shapes(device, monkeypatch):
    inputs = large_inputs(8, 130, 128)
    report = idx.torch.explain(embed_and_rotate, *copy_to(device, inputs))
    assert replacements(report.replaced).count(MAP) == 4
    calls = record_calls(monkeypatch)
    compiled = torch.compile(embed_and_rotate, backend="idx", dynamic=True, fullgraph=True)
    assert_same(compiled, embed_and_rotate, inputs, device, strides=True)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(compiled, embed_and_rotate, large_inputs(3, 11, 22), device, strides=True)
    assert calls.count(MAP) == 4


def test_inductor_sums_in_place(device, monkeypatch):
    def model(x, i, j, e, w):
        table = x.repeat(20, 1).sin()
        return x.index_add_(0, j, e * w), table + torch.zeros_like(table).index_add(0, j, e / w)

    calls = record_calls(monkeypatch)
    assert_same(torch.compile(model, backend="idx"), model, untracked(operands()), device)
    assert calls == ["fused_scatter_add_"] * 2


@pytest.mark.gpu
def test_cuda_graphs(monkeypatch):
    calls = record_calls(monkeypatch)
    compiled = torch.compile(embed_and_rotate, backend="idx", mode="reduce-overhead")
    for _ in range(6):
        torch.compiler.cudagraph_mark_step_begin()
        assert_same(compiled, embed_and_rotate, large_inputs(8, 130, 128), "cuda")
    # A step has two of these calls, and a replay makes none.
    assert 0 < calls.count(MAP) <= 2 * 3
