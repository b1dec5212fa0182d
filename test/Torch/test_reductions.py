# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions for reductions other than a plain sum: values and gradients to second order."""

import doctest
import itertools
import math

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import idx
import idx.torch as ops
from idx.torch._ops import reductions

from .support import assert_same, check_operators, copy_to, data, indices

KINDS = ["sum", "mean", "prod", "max", "min", "last"]
INDEX, OFFSETS = torch.tensor([2, 0, 2, -2, 3, 0]), torch.tensor([1, 4, 4, 5])
INF = math.inf


def reduce_terms(kind, terms, otherwise):
    """Autograd's own rules for these ops share a gradient among ties, and allow for zeros."""
    if not terms:
        return otherwise
    stack = torch.stack(terms)
    return (
        stack[-1]
        if kind == "last"
        else getattr(stack, {"max": "amax", "min": "amin"}.get(kind, kind))(0)
    )


def by_rows(kind, dest, index, updates, include_self):
    """The reference for a vector of indices into the first axis."""
    rows = []
    for row, start in enumerate(dest):
        terms = [
            u for u, i in zip(updates, index.tolist(), strict=True) if i in (row, row - len(dest))
        ]
        rows.append(reduce_terms(kind, [start] * include_self + terms, start))
    return torch.stack(rows)


def by_segments(kind, updates, offsets, keeps=lambda _: True):
    zeros = updates.new_zeros(updates.shape[1:])
    segments = itertools.starmap(range, itertools.pairwise(offsets.tolist()))
    return torch.stack(
        [reduce_terms(kind, [updates[i] for i in s if keeps(i)], zeros) for s in segments]
    )


def whole(*shape):
    """Has ties and zeros."""
    return (indices(4, *shape) - 1.0).double().requires_grad_()


def assert_smooth(function, inputs, device):
    assert gradcheck(function, copy_to(device, inputs), fast_mode=True)
    assert gradgradcheck(function, copy_to(device, inputs), fast_mode=True)


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_scatter_reduce(kind, include_self, device):
    def ours(x, i, u):
        return ops.scatter_reduce(x, i, u, kind, include_self=include_self)

    def theirs(x, i, u):
        return by_rows(kind, x, i, u, include_self)

    assert_same(ours, theirs, [whole(4, 30), INDEX, whole(6, 30)], device)
    assert_smooth(ours, [data(4, 2), INDEX, data(6, 2)], device)


@pytest.mark.parametrize("kind", KINDS)
def test_batches_outer_axes_and_dropped_updates(kind, device):
    def ours(x, i, u):
        return ops.scatter_reduce(x, i, u, kind, -2, batch_dims=1, out_of_bounds="drop")

    def theirs(x, i, u):
        batches = zip(x.movedim(2, 1), i, u.movedim(2, 1), strict=True)
        return torch.stack([by_rows(kind, *batch, True) for batch in batches]).movedim(1, 2)

    index = torch.tensor([[2, 0, 0, 1], [0, -3, 1, 1]])
    assert_same(ours, theirs, [whole(2, 3, 2, 5), index, whole(2, 3, 4, 5)], device)


@pytest.mark.parametrize("kind", KINDS)
def test_index_pairs_into_a_shape(kind, device):
    def ours(i, j, u):
        return ops.scatter_reduce((2, 3, 4), (i, j), u, kind)

    def theirs(i, j, u):
        rows = by_rows(kind, u.new_zeros(6, 4), (i * 3 + j).flatten(), u.flatten(0, 1), False)
        return rows.view(2, 3, 4)

    assert_same(ours, theirs, [indices(2, 4, 1), indices(2, 3), whole(4, 3, 4)], device)


def find_gradient(function, values, device, dtype=torch.float32):
    x = torch.tensor(values, dtype=dtype, device=device, requires_grad=True)
    result = function(x)
    return torch.autograd.grad(result, x, torch.ones_like(result))[0].tolist()


@pytest.mark.parametrize(
    ("kind", "updates", "index", "expected"),
    [
        ("max", [4, 4, 1], [0, 0, 0], [0.5, 0.5, 0]),
        ("max", [0, -3], [0, 0], [1, 0]),
        ("min", [math.nan, 3, INF, INF], [0, 0, 1, 1], [1, 0, 0.5, 0.5]),
        ("prod", [0, 2, 5, 0, 0], [0, 0, 0, 1, 1], [10, 0, 0, 0, 0]),
        ("prod", [0, 2**100, 2**100], [0, 0, 0], [INF, 0, 0]),
        ("prod", [2**-100, 2**-100, 2**100, 2**100], [0, 0, 1, 1], [2**-100] * 2 + [2**100] * 2),
        ("prod", [INF, 2, math.nan], [0, 0, 5], [2, INF, 0]),
        ("last", [1, 1, 1], [1, 0, 1], [0, 1, 1]),
    ],
)
def test_known_gradients(kind, updates, index, expected, device):
    def reduce(x):
        rows = torch.tensor(index, device=device)
        return ops.scatter_reduce(
            x.new_zeros(2), rows, x, kind, include_self=False, out_of_bounds="drop"
        )

    assert find_gradient(reduce, updates, device) == expected


def test_second_derivatives_of_products_with_zeros(device):
    inputs = [whole(3, 12), torch.tensor([0, 0, 2, 2, 2]), whole(5, 12)]
    assert_smooth(lambda x, i, u: ops.scatter_reduce(x, i, u, "prod"), inputs, device)


@pytest.mark.parametrize("kind", ["mean", "prod"])
def test_complex_gradients(kind, device):
    inputs = [data(4, dtype=torch.complex128), INDEX, data(6, dtype=torch.complex128)]
    assert_smooth(lambda x, i, u: ops.scatter_reduce(x, i, u, kind), inputs, device)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("kind", ["mean", "max"])
def test_counts_that_a_half_cannot_hold(kind, dtype, device):
    count = 70_000
    x = torch.full([count], 3, dtype=dtype, device=device, requires_grad=True)
    result = ops.scatter_reduce((1,), x.long() - 3, x, kind)
    result.backward(torch.full_like(result, 1024))
    assert result.item() == 3
    assert torch.equal(x.grad, torch.full_like(x, 1024 / count))


def test_arg(device):
    updates = torch.tensor([4.0, 4, 1], device=device, requires_grad=True)
    result, arg = ops.scatter_reduce((2,), updates.long() * 0, updates, "max", return_arg=True)
    result.sum().backward()
    assert (result.tolist(), arg.tolist()) == ([4, 0], [0, 3])
    assert updates.grad.tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("kind", KINDS)
def test_segment_reduce(kind, device):
    def ours(u, offsets):
        return ops.segment_reduce(u, offsets, kind, -1)

    assert_same(ours, lambda u, o: by_segments(kind, u.T, o).T, [whole(9, 6), OFFSETS], device)


def among_rows(function, logits, index):
    result = torch.zeros_like(logits)
    for row in range(4):
        members = index % 4 == row
        result[:, members] = function(logits[:, members], 1)
    return result


@pytest.mark.parametrize("log", [False, True])
def test_softmax(log, device):
    def ours(logits, index):
        return ops.scatter_softmax(logits, index, 4, -2, log=log)

    def theirs(logits, index):
        return among_rows(torch.log_softmax if log else torch.softmax, logits, index)

    assert_same(ours, theirs, [data(2, 6, 3), INDEX], device)
    assert_smooth(ours, [data(2, 6, 3), INDEX], device)


def test_logsumexp(device):
    def ours(logits, index):
        return ops.scatter_logsumexp(logits, index, 3, 1)

    def theirs(logits, index):
        return torch.stack([logits[:, index == row].logsumexp(1) for row in range(3)], 1)

    inputs = [data(2, 2, 3, 4), torch.arange(6).view(2, 3) % 3]
    assert_same(ours, theirs, inputs, device)
    assert_smooth(ours, inputs, device)


def test_masked_logits_give_no_nan(device):
    logits, index = [-INF, -INF, 800, 800], torch.tensor([0, 0, 1, 1], device=device)
    scales = torch.arange(4, device=device)
    for function, expected in [
        (lambda x: ops.scatter_softmax(x, index, 3) * scales, [0, 0, -0.25, 0.25]),
        (lambda x: ops.scatter_softmax(x, index, 3, log=True) * scales, [0, 1, -0.5, 0.5]),
        (lambda x: ops.scatter_logsumexp(x, index, 3), [0, 0, 0.5, 0.5]),
    ]:
        assert find_gradient(function, logits, device) == pytest.approx(expected)


@pytest.mark.covering("mode", "is_weighted")
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("mode", KINDS)
def test_embedding_bag(mode, is_weighted, device):
    def ours(table, ids, offsets, weights=None):
        return ops.embedding_bag(table, ids, offsets, mode, weights=weights, padding_idx=-3)

    def theirs(table, ids, offsets, weights=None):
        rows = table[ids] if weights is None else table[ids] * weights[:, None, None]
        return by_segments(mode, rows, offsets, lambda i: ids[i] != 1)

    ids, offsets = torch.tensor([3, 2, 1, 0, 2, 1, 3, 0]).int(), torch.tensor([1, 1, 5, 6, 7])
    weights = [data(8)] * is_weighted
    assert_same(ours, theirs, [whole(4, 2, 6), ids, offsets, *weights], device)
    assert_smooth(ours, [data(4, 2), ids, offsets, *weights], device)


def test_half_products_are_not_rounded(device):
    table = torch.tensor([[300.0, -300], [-300, 300]], device=device).half().requires_grad_()
    weights = table.new_tensor([300, 300, -300, -300]).requires_grad_()
    ids, offsets = copy_to(device, [torch.tensor([0, 1, 0, 1]), torch.tensor([0, 4])])
    bags = ops.embedding_bag(table, ids, offsets, weights=weights)
    bags.backward(torch.full_like(bags, 300))
    assert not any(result.any() for result in (bags, table.grad, weights.grad))


@pytest.mark.parametrize("mode", ["sum", "max"])
@pytest.mark.parametrize(("count", "offsets"), [(0, [0, 0]), (3, [0])])
def test_no_ids_or_no_bags(mode, count, offsets, device):
    table = torch.ones(4, 2, device=device, requires_grad=True)
    bags = ops.embedding_bag(
        table, indices(4, count).to(device), table.new_tensor(offsets).long(), mode
    )
    bags.sum().backward()
    assert bags.tolist() == [[0, 0]] * (len(offsets) - 1)
    assert not table.grad.any()


def all_functions(x, index, offsets, weights):
    rows = ops.scatter_softmax(x[index], index, x.shape[0])
    largest, _ = ops.scatter_reduce(x, index, rows, "max", return_arg=True)
    return (
        ops.scatter_reduce(x, index, rows, "prod") + largest,
        ops.segment_reduce(rows, offsets, "last"),
        ops.scatter_logsumexp(rows, index, x.shape[0]).exp(),
        ops.embedding_bag(x, index, offsets, "mean", weights=weights),
        ops.embedding_bag(x, index, offsets, "max"),
    )


def all_operands(rows, count, bags):
    offsets = torch.linspace(0, count, bags + 1).long()
    return [data(rows, 3), torch.arange(count) % rows, offsets, data(count)]


@pytest.mark.slow
def test_opcheck(device):
    check_operators(all_functions, all_operands(4, 7, 5), device)


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
def test_one_graph_serves_all_sizes(device):
    compiled = torch.compile(all_functions, backend="aot_eager", dynamic=True, fullgraph=True)
    assert_same(compiled, all_functions, all_operands(4, 7, 5), device)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(compiled, all_functions, all_operands(5, 11, 8), device)


X = torch.ones(6, 2)
BAD_CALLS = [
    (lambda x, i, o: ops.scatter_reduce((4, 2), i, x, "amax"), ValueError, "reduce must be .*amax"),
    (lambda x, i, o: ops.scatter_reduce((4, 3), i, x, "max"), ValueError, "'updates' must have"),
    (lambda x, i, o: ops.scatter_reduce((4, 2), i, x, "sum", return_arg=True), ValueError, "arg"),
    (lambda x, i, o: ops.segment_reduce(x, o[:0], "sum"), ValueError, "at least one offset"),
    (lambda x, i, o: ops.segment_reduce(x, [0, 6], "sum"), TypeError, "offsets must be a tensor"),
    (lambda x, i, o: ops.segment_reduce(x, o, "sum", 2), ValueError, "axis 2"),
    (lambda x, i, o: ops.scatter_softmax(x, i, -1), ValueError, "size .*-1"),
    (lambda x, i, o: ops.scatter_softmax(x.long(), i, 4), TypeError, "'logits' must hold"),
    (lambda x, i, o: ops.scatter_logsumexp(x, i[1:], 4), ValueError, "'logits' must have"),
    (lambda x, i, o: ops.embedding_bag(x, i, o, padding_idx=6), IndexError, "padding_idx 6"),
    (lambda x, i, o: ops.embedding_bag(x, i, o, weights=x), ValueError, "'weights' must have"),
]


@pytest.mark.parametrize("place", ["cpu", "meta"])
@pytest.mark.parametrize(("call", "error", "words"), BAD_CALLS)
def test_bad_arguments(call, error, words, place):
    with pytest.raises(error, match=words):
        call(X.to(place), INDEX.abs().to(place), OFFSETS.to(place))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, i, o: ops.scatter_reduce((3, 2), i, x, "min"),
        lambda x, i, o: ops.segment_reduce(x, o.flip(0), "mean"),
        lambda x, i, o: ops.scatter_softmax(x, i, 3),
        lambda x, i, o: ops.embedding_bag(x, i, o),
    ],
)
def test_bad_indices(call, device):
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU raises at the wait.
        call(*copy_to(device, [X, INDEX, OFFSETS]))
        idx.synchronize()


def test_docstrings():
    failed, attempted = doctest.testmod(reductions, extraglobs={"idx": idx, "torch": torch})
    assert (failed, attempted > 0) == (0, True)
