# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The backend on reductions other than sums, on overwrites, and on the rarer ways to index."""

import pytest
import torch
from torch.nn import functional

import idx.torch
from idx.torch.backend._rewrites import maps

from .support import assert_same, copy_to, data, indices, interpret, record_calls, replacements

pytestmark = [
    pytest.mark.usefixtures("fresh_compiler"),
    pytest.mark.filterwarnings("ignore:index_reduce.. is in beta"),
    pytest.mark.filterwarnings("ignore:The reduce argument of torch.scatter"),
]

ROWS, COUNT, WIDTH = 7, 20, 12
SUM, REDUCE = "scatter_add", "scatter_reduce"
FUSED_SUM, FUSED_REDUCE = "fused_scatter_add", "fused_scatter_reduce"
READS = ("aten::gather", "aten::index", "aten::slice_scatter")
MASK = torch.tensor([True, False, True, True])


def fixed(*shape):
    return data(*shape).detach()


def whole(*shape):
    """Has ties and zeros."""
    return (indices(4, *shape) - 1.0).double().requires_grad_()


def by_element(index, like):
    return index[:, None].expand_as(like)


def reduce_case(kind, include_self, expected):
    def model(x, i, u):
        return x.scatter_reduce(0, by_element(i, u), u, kind, include_self=include_self)

    return model, [whole(ROWS, WIDTH), indices(ROWS - 1, COUNT), whole(COUNT, WIDTH)], expected


def index_reduce_case(kind, include_self):
    def model(x, i, u):
        return x.index_reduce(-2, i, u, kind, include_self=include_self)

    return model, [fixed(2, 5, 3), indices(4, 9).int(), fixed(2, 9, 3)], [REDUCE]


def put(*places, accumulate=True):
    """`places` has the position of each index among the operands, or None for a whole axis."""

    def model(x, u, *given):
        index = [None if place is None else given[place] for place in places]
        return torch.ops.aten.index_put(x, index, u, accumulate)

    return model


def gather_max(x, i, j):
    return torch.zeros_like(x).scatter_reduce(
        0, by_element(j, x[i]), x[i], "amax", include_self=False
    )


def update_by_element(x, i, u):
    x.scatter_(1, i, u)
    return x.sum(0)


def write_twice(x, i, u):
    x[i] = u
    x[i + 3] = -u
    return x.sum(0)


def bag_case(expected, offsets=(0, 0, 9, 10), is_weighted=False, **options):
    def model(table, ids, offsets, weights=None):
        return functional.embedding_bag(ids, table, offsets, per_sample_weights=weights, **options)

    inputs = [whole(ROWS, WIDTH), indices(ROWS, COUNT), torch.tensor(offsets)]
    return model, inputs + [data(COUNT)] * is_weighted, expected


BAG = ["embedding_bag", "sum_rows"]

# Each case: a model, its inputs, and the operators that replace its scatters.
CASES = {
    "max": reduce_case("amax", True, [REDUCE, FUSED_SUM]),
    "min-without-self": reduce_case("amin", False, [REDUCE, FUSED_SUM]),
    "mean": reduce_case("mean", True, [REDUCE, SUM]),
    "mean-without-self": reduce_case("mean", False, [REDUCE, SUM]),
    "sum-without-self": reduce_case("sum", False, [REDUCE]),
    "product": reduce_case("prod", True, [REDUCE, REDUCE, FUSED_SUM, FUSED_REDUCE]),
    "product-without-self": reduce_case("prod", False, [REDUCE, REDUCE, FUSED_SUM, FUSED_REDUCE]),
    "max-with-zeros": (
        lambda i, u: u.new_zeros(4).scatter_reduce(0, i, -u.abs(), "amax"),
        [indices(4, 9), fixed(9)],
        [REDUCE + "_"],
    ),
    "overlapping-view": (
        lambda x, i, u: (x * 2).unfold(0, 4, 2).index_add(0, i, u),
        [fixed(12), indices(5, 9), fixed(9, 4)],
        [SUM],
    ),
    "multiply": (
        lambda x, i, u: x.scatter(1, i, u, reduce="multiply"),
        [fixed(3, 4), indices(4, 3, 9), fixed(3, 9)],
        [REDUCE],
    ),
    "index-max": index_reduce_case("amax", False),
    "index-mean": index_reduce_case("mean", True),
    "gather-max": (
        gather_max,
        [whole(ROWS, WIDTH), *indices(ROWS, 2, COUNT)],
        [FUSED_REDUCE, FUSED_SUM, FUSED_SUM],
    ),
    "counts": (
        lambda x, i: x.index_add(1, i, x.new_ones(3, COUNT, 4)),
        [data(3, ROWS, 4), indices(ROWS, COUNT)],
        [SUM],
    ),
    "put-duplicates": (put(0, accumulate=False), [data(4, 2), data(9, 2), indices(4, 9)], [REDUCE]),
    "put-integers": (
        put(None, 0, accumulate=False),
        [indices(99, 2, 4), indices(99, 2, 9), indices(4, 9) - 4],
        [REDUCE],
    ),
    "copy-into-a-temporary": (
        lambda x, i, u: x.sin().index_copy(0, i, u * x[0]),
        [fixed(4, WIDTH), indices(4, 9), fixed(9, WIDTH)],
        [FUSED_REDUCE + "_"],
    ),
    "write-an-input": (
        update_by_element,
        [fixed(2, 4, 3), indices(4, 2, 9, 3), fixed(2, 9, 3)],
        [REDUCE + "_"],
    ),
    "two-writes": (write_twice, [fixed(9, 2), indices(4, 9), fixed(9, 2)], [REDUCE + "_"] * 2),
    "own-index": (
        lambda p: (j := p.flip(0)).scatter(0, j, p * 2),
        [torch.tensor([2, 0, 3, 1])],
        [REDUCE + "_"],
    ),
    "into-a-scalar": (
        lambda x, i, u: x.scatter_add(0, i, u),
        [fixed(), indices(1, 9), fixed(9)],
        [SUM],
    ),
    "take": (torch.take, [data(3, 4), indices(12, 2, 9) - 12], [SUM]),
    "axes-apart": (
        put(0, None, 1),
        [data(4, 2, 5), data(3, 9, 2), indices(4, 9), indices(5, 3, 1)],
        [SUM],
    ),
    "axes-apart-backward": (lambda x, i: x[:, i, :, i], [data(2, 4, 3, 4), indices(4, 9)], [SUM]),
    "partial-index": (
        lambda x, i, u: x.scatter_add(1, i, u),
        [data(3, 4, 3), indices(4, 2, 9, 2), data(2, 9, 2)],
        [SUM],
    ),
    "partial-index-backward": (lambda x, i: x.gather(0, i), [data(4, 5), indices(4, 9, 2)], [SUM]),
    "mask": (put(0), [fixed(4, 2), fixed(3, 2), MASK], ["index_put"]),
    "inner-mask": (
        put(None, 0, accumulate=False),
        [fixed(5, 2, 2, 6), fixed(5, 3, 1), MASK.view(2, 2)],
        ["index_put"],
    ),
    "mask-and-duplicates": (
        put(0, None, 1, accumulate=False),
        [fixed(4, 2, 3), fixed(6, 3, 2), MASK, indices(3, 6, 1)],
        ["index_put"],
    ),
    "bag": bag_case(BAG, mode="sum"),
    "bag-weighted": bag_case(
        ["embedding_bag", "dot_rows", "sum_rows"], is_weighted=True, mode="sum", padding_idx=2
    ),
    "bag-mean": bag_case(BAG, (0, 9, 9, COUNT), include_last_offset=True, padding_idx=-1),
    "bag-max": bag_case([SUM], mode="max", padding_idx=0),
    "bag-matrix": (
        lambda table, ids: functional.embedding_bag(ids, table),
        [fixed(ROWS, 3), indices(ROWS, 4, 5).int()],
        ["embedding_bag"],
    ),
}


def on_a_cpu(model):
    """There, eager code lets the last of duplicate writers win."""

    def reference(*inputs):
        moved = [x.cpu() for x in inputs]
        result = model(*moved)
        if not (inputs[0].is_cpu or inputs[0].requires_grad):
            inputs[0].copy_(moved[0])
        return result.to(inputs[0].device)

    return reference


def check(name, compiled, device):
    model, inputs, _ = CASES[name]
    assert_same(compiled, on_a_cpu(model), inputs, device, strides=True)


@pytest.mark.parametrize("name", CASES)
def test_replaced(name, device):
    model, _, expected = CASES[name]
    rewritten, decisions = interpret(model)
    check(name, rewritten, device)
    assert replacements(decisions) == expected
    left = [d for d in decisions if not d.replacement and d.op not in READS]
    assert all("reproducible already" in decision.reason for decision in left), left


@pytest.mark.quick_cases(name=["bag-mean"])
@pytest.mark.parametrize("name", CASES)
def test_replaced_with_symbolic_shapes(name):
    rewritten, decisions = interpret(CASES[name][0], dynamic=True)
    check(name, rewritten, "cpu")
    assert replacements(decisions)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_with_inductors_code(name, device):
    check(name, torch.compile(CASES[name][0], backend="idx", fullgraph=True), device)


MESSAGES = {
    "tanh": lambda rows, w: (rows * w).tanh(),
    "fused-product": lambda rows, w: rows * w + w,
    "weighted": lambda rows, w: rows * w.sigmoid(),
}


def by_our_function(messages, index):
    return idx.torch.scatter_reduce((ROWS, WIDTH), index, messages, "max")


def by_pytorch(messages, index):
    zeros = messages.new_zeros(ROWS, WIDTH)
    return zeros.scatter_reduce(
        0, by_element(index, messages), messages, "amax", include_self=False
    )


@pytest.mark.slow
@pytest.mark.parametrize("reduce", [by_pytorch, by_our_function])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", MESSAGES)
def test_computed_terms_still_win(name, dtype, reduce, device):
    def model(x, w, i, j):
        return reduce(MESSAGES[name](x[i], w), j)

    # Distinct rows, so that no rounding can make or break a tie.
    inputs = [data(ROWS, WIDTH, dtype=dtype), data(ROWS, 1, dtype=dtype), indices(ROWS, ROWS)]
    tolerance = 1e-4 if dtype == torch.float32 else 0.1
    compiled = torch.compile(model, backend="idx", fullgraph=True)
    assert_same(
        compiled, model, [*inputs, torch.randperm(ROWS)], device, atol=tolerance, rtol=tolerance
    )


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_terms_that_only_idx_computes_still_win(dtype, device):
    def model(x, i, j):
        return by_pytorch((x[i] * 0.3 + x[j]).tanh(), j)

    inputs = [data(ROWS, WIDTH, dtype=dtype), indices(ROWS, ROWS), torch.randperm(ROWS)]
    tolerance = 1e-4 if dtype == torch.float32 else 0.1
    compiled = torch.compile(model, backend="idx", fullgraph=True)
    assert_same(compiled, model, inputs, device, atol=tolerance, rtol=tolerance)


@pytest.mark.quick_cases(name=["inexact"])
@pytest.mark.parametrize("name", ["exact", "inexact"])
def test_inductor_computes_only_exact_terms_again(name):
    def model(x, w, i, j):
        return by_pytorch((x[i].relu() if name == "exact" else x[i].tanh()) * w, j)

    rewritten, decisions = interpret(model)
    inputs = [data(ROWS, WIDTH, dtype=torch.float32), data(COUNT, 1, dtype=torch.float32)]
    assert_same(rewritten, model, [*inputs, indices(ROWS, COUNT), indices(ROWS, COUNT)], "cpu")
    assert replacements(decisions)[0] == FUSED_REDUCE
    assert ("fused_sum" in replacements(decisions)) == (name == "inexact")


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("shape", [(), (WIDTH,), (200, 1)], ids=str)
def test_a_bias_gets_all_the_gradient_of_the_winners(shape, dtype, dynamic, device):
    def model(x, bias, i, j):
        return by_pytorch((x[i] * 0.3 - x[j]).tanh() / 3 + bias, j)

    inputs = [data(ROWS, WIDTH, dtype=dtype), data(*shape, dtype=dtype), indices(ROWS, 200)]
    x, bias, i, j = copy_to(device, [*inputs, torch.arange(200) % ROWS])
    rewritten, decisions = interpret(model, dynamic=dynamic)
    (gradient,) = torch.autograd.grad(rewritten(x, bias, i, j).sum(), bias)
    assert gradient.double().sum().item() == pytest.approx(ROWS * WIDTH, abs=0.5)
    assert {FUSED_REDUCE, "fused_sum"} <= set(replacements(decisions))


def spread_maxima(y, j):
    return y.new_zeros(y.shape).scatter_reduce(0, by_element(j, y), y, "amax")[j]


# Each has terms meet a result that is one of them.
PICKS = {
    "amax": lambda y, _: y.amax(-1),
    "amin of sums": lambda y, _: y.sum(-1).view(-1, 4).amin(-1),
    "a norm": lambda y, _: y.norm(torch.inf, dim=-1),
    "segments": lambda y, j: torch.segment_reduce(y, "max", lengths=j[:50] * 0 + 4, unsafe=True),
    "a mask of winners": lambda y, _: y * (y == y.amax(-1, keepdim=True)),
    "a difference of zero": lambda y, _: y * (y - y.amax(-1, keepdim=True) == 0),
    "a threshold": lambda y, _: y * (y.abs() >= y.abs().topk(2).values[:, 1:]),
    "a root": lambda y, _: (y - y.detach().amin(-1, keepdim=True) + 1e-12).sqrt(),
    "a scatter's difference": lambda y, j: y * (y - spread_maxima(y, j) == 0),
    "a scatter's multiple": lambda y, j: y * (y * 2 == spread_maxima(y, j) * 2),
}


@pytest.mark.cpu_choices
@pytest.mark.quick_cases(name=["amax"])
@pytest.mark.quick_cases(width=[WIDTH])
@pytest.mark.parametrize("width", [3, WIDTH])
@pytest.mark.parametrize("name", PICKS)
def test_terms_still_win_wherever_they_are_picked(monkeypatch, name, width, device):
    def model(x, i, j):
        y = (x[i] - x[j]).exp()
        return PICKS[name](y, j), x.index_add(0, j, y)

    monkeypatch.setattr(maps, "LEAST_RESULT_BYTES", 0)
    inputs = [data(200, width, dtype=torch.float32), torch.arange(200), torch.arange(200).roll(1)]
    assert_same(interpret(model)[0], model, inputs, device, atol=1e-3, rtol=1e-3)


@pytest.mark.slow
def test_a_maximum_after_a_long_chain():
    def model(x):
        for _ in range(600):
            x = x * 0.5 + 1
        return x.amax(-1)

    assert_same(interpret(model)[0], model, [fixed(ROWS, WIDTH)], "cpu")


def test_exact_terms_of_a_dense_reduction_stay_fused(device):
    def model(x, i, j):
        return (x[i] - x[j]).amax(-1)

    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, [data(ROWS, WIDTH), *indices(ROWS, 2, COUNT)], device)
    assert replacements(decisions) == [FUSED_SUM + "_", FUSED_SUM]


@pytest.mark.slow
def test_stored_terms_leave_another_maximum_fused(device):
    def model(x, u, i, j):
        return by_pytorch(x[i].exp(), j), by_pytorch((x[i] + u).exp(), j)

    rewritten, decisions = interpret(model)
    inputs = [data(ROWS, WIDTH), data(COUNT, WIDTH), *indices(ROWS, 2, COUNT)]
    assert_same(rewritten, model, inputs, device)
    assert replacements(decisions)[:2] == [FUSED_REDUCE, REDUCE]


def test_an_overwrite_keeps_negative_zeros():
    rewritten, _ = interpret(lambda i, u: torch.full((4,), -0.0).index_copy(0, i, u))
    assert rewritten(torch.tensor([1, 1]), torch.ones(2)).signbit().tolist() == [1, 0, 1, 1]


def test_the_other_results_of_a_bag():
    rewritten, _ = interpret(lambda *given: torch.embedding_bag(*given, False, 1)[1:3])
    bags, sizes = rewritten(fixed(4, 2), indices(4, 5), torch.tensor([0, 2, 2]))
    assert (bags.tolist(), sizes.tolist()) == ([0, 0, 2, 2, 2], [2, 0, 3])


def test_a_bag_scaled_by_frequency(device):
    def model(table, ids):
        return functional.embedding_bag(ids, table, scale_grad_by_freq=True)

    def reference(table, ids):
        return functional.embedding(ids, table, scale_grad_by_freq=True).mean(1)

    assert_same(interpret(model)[0], reference, [data(ROWS, 3), indices(ROWS, 4, 5)], device)


@pytest.mark.slow
def test_the_sparse_gradient_of_a_bag_holds_no_sums(device):
    def model(table, ids):
        return functional.embedding_bag(ids, table, mode="sum", sparse=True)

    table, ids = copy_to(device, [data(ROWS, 3), indices(ROWS, 4, 5)])
    seeds = fixed(4, 3).to(device)
    rewritten, decisions = interpret(model)
    (gradient,) = torch.autograd.grad(rewritten(table, ids), table, seeds)
    assert torch.equal(gradient._indices()[0], ids.flatten())
    assert torch.equal(gradient._values(), seeds.repeat_interleave(5, 0))
    assert "reproducible already" in decisions[0].reason


@pytest.mark.gpu
def test_an_index_on_the_host():
    index = indices(ROWS, COUNT)
    rewritten, decisions = interpret(lambda x: x[index])
    assert_same(rewritten, lambda x: x[index], [data(ROWS, 3)], "cuda")
    assert replacements(decisions) == [SUM]


@pytest.mark.parametrize(("ids", "offsets"), [([0, -1], [0]), ([0, 1], [1]), ([0, 1], [0, 3])])
def test_bad_bags(ids, offsets, device):
    rewritten, _ = interpret(functional.embedding_bag)
    inputs = [torch.tensor(ids), fixed(4, 2), torch.tensor(offsets)]
    with pytest.raises((IndexError, RuntimeError)):
        functional.embedding_bag(*inputs)
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU raises at the wait.
        rewritten(*copy_to(device, inputs))
        idx.synchronize()


def test_a_mean_counts_once_for_each_row(device, monkeypatch):
    calls = record_calls(monkeypatch, lambda name, arguments: (name, arguments[2].shape))
    check("mean", interpret(CASES["mean"][0])[0], device)
    assert [shape for name, shape in calls if name == "scatter_add"] == [(COUNT, 1)]


def test_a_half_mean_of_many(device):
    def model(u, i):
        return u.new_zeros(1, WIDTH).scatter_reduce(
            0, by_element(i, u), u, "mean", include_self=False
        )

    u = torch.full([2048, WIDTH], 3, dtype=torch.bfloat16, device=device, requires_grad=True)
    result = interpret(model)[0](u, u[:, 0].long() - 3)
    result.sum().backward()
    assert (result.unique().item(), u.grad.unique().item()) == (3, 1 / 2048)


def test_a_symbolic_number_is_an_operand(device, monkeypatch):
    def model(x, i, scale):
        return x.index_add(0, i, torch.where(x[i] > scale, x[i] / i.shape[0], x[i] * scale))

    calls = record_calls(monkeypatch)
    rewritten, _ = interpret(model, dynamic=True)
    for stance, count, scale in [("default", 9, 0.5), ("fail_on_recompile", 11, -0.25)]:
        x, i = copy_to(device, [fixed(4, WIDTH), indices(4, count)])
        with torch.compiler.set_stance(stance):
            torch.testing.assert_close(rewritten(x, i, scale), model(x, i, scale))
    assert calls == [FUSED_SUM] * 2


@pytest.mark.parametrize(
    ("divisor", "is_mean"),
    [
        (lambda count, i: count(i).clamp(min=1)[:, None], True),
        (lambda count, i: count(i).clamp(min=2)[:, None], False),
        (lambda count, i: count(i // 2).clamp(min=1)[:, None], False),
        (lambda count, i: count(i).clamp(min=1)[None], False),
    ],
)
def test_a_sum_over_its_count_is_a_mean(device, divisor, is_mean):
    def model(x, source, target):
        def count(index):
            return x.new_zeros(16).scatter_add(0, index, x.new_ones(len(index)))

        return torch.zeros_like(x).index_add(0, target, x[source]) / divisor(count, target)

    rewritten, decisions = interpret(model)
    assert_same(rewritten, model, [data(16, 16), indices(16, 20), indices(16, 20)], device)
    assert ("fused_scatter_reduce" in replacements(decisions)) == is_mean
