# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.torch.scatter against plain PyTorch. test/Conformance compares it with torch_scatter."""

import doctest
import math

import numpy as np
import pytest
import torch

import idx
import idx.torch.scatter as ts
from idx.torch._ops import reductions

from .support import assert_same, check_operators, data, indices, interpret

INF, NAN = math.inf, math.nan
ROWS = 4
SHAPE = (2, 5, 3)

# Each is for axis 1 of SHAPE, and leaves the last row empty.
INDICES = {"vector": indices(3, 5), "last axis": indices(3, 1, 5, 3)}

# The reduction of a row's elements, and the value of an empty row.
REDUCTIONS = {
    "sum": (torch.sum, 0),
    "mul": (torch.prod, 1),
    "mean": (torch.mean, 0),
    "min": (torch.min, 0),
    "max": (torch.max, 0),
    "logsumexp": (lambda terms: terms.logsumexp(0), 0),
    "std": (lambda terms: terms.std() if len(terms) > 1 else terms.sum() * 0, 0),
}


@pytest.fixture
def tensor(device):
    return lambda values, **options: torch.tensor(values, device=device, **options)


def stretch(index):
    return index.view(1, 5, 1).expand(SHAPE) if index.ndim == 1 else index.expand(SHAPE)


def reduce_in_loops(src, index, name):
    reduce, empty = REDUCTIONS[name]
    result = src.new_full((2, ROWS, 3), empty)
    for i, row, k in np.ndindex(result.shape):
        if len(terms := src[i, :, k][stretch(index)[i, :, k] == row]):
            result[i, row, k] = reduce(terms)
    return result


@pytest.mark.covering("layout", "name")
@pytest.mark.parametrize("layout", INDICES)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name, layout, device):
    def scatter(src, index):
        if name in ("logsumexp", "std"):
            return getattr(ts, f"scatter_{name}")(src, index, 1, dim_size=ROWS)
        return ts.scatter(src, index, -2, dim_size=ROWS, reduce=name)

    inputs = [data(*SHAPE), INDICES[layout]]
    assert_same(scatter, lambda *x: reduce_in_loops(*x, name), inputs, device, strides=True)


@pytest.mark.parametrize("layout", INDICES)
def test_softmax(layout, device):
    def softmaxes(src, index):
        return ts.scatter_softmax(src, index, 1, ROWS), ts.scatter_log_softmax(src, index, 1)

    def reference(src, index):
        logs = src - reduce_in_loops(src, index, "logsumexp").gather(1, stretch(index))
        return logs.exp(), logs

    assert_same(softmaxes, reference, [data(*SHAPE), INDICES[layout]], device, strides=True)


@pytest.mark.parametrize(
    ("index", "shape", "batch_dims"),
    [
        (lambda make: make(5), (5,), 0),
        (lambda make: make(1, 5, 1).expand(SHAPE), (5,), 0),
        (lambda make: make(2, 5), (2, 5), 1),
        (lambda make: make(5, 3).expand(SHAPE), (3, 5), 1),
    ],
)
def test_a_repeated_index_addresses_whole_rows(index, shape, batch_dims, device, monkeypatch):
    calls = []

    def record(dest, index, updates, *_, batch_dims, **__):
        calls.append((index.shape, batch_dims))
        return updates.new_zeros(dest)

    monkeypatch.setattr(reductions, "scatter_reduce", record)
    index = index(lambda *extents: indices(ROWS, *extents).to(device))
    ts.scatter_mean(torch.ones(SHAPE, device=device), index, 1, dim_size=ROWS)
    assert calls == [(shape, batch_dims)]


def test_the_first_of_a_tie_gets_the_whole_gradient(tensor):
    src = tensor([3.0, 1.0, 3.0], requires_grad=True)
    values, arg = ts.scatter_max(src, tensor([1, 1, 1]), dim_size=3)
    values.sum().backward()
    assert (values.tolist(), arg.tolist(), src.grad.tolist()) == ([0, 3, 0], [3, 0, 3], [1, 0, 0])


def test_out_wins_a_tie(tensor):
    src, start = tensor([3.0, 1.0, 3.0], requires_grad=True), tensor([0.0, 3.0, -5.0])
    out = start.requires_grad_().clone()
    values, arg = ts.scatter_max(src, tensor([1, 0, 1]), out=out)
    values.sum().backward()
    assert values is out
    assert (out.tolist(), arg.tolist()) == ([1, 3, -5], [1, 3, 3])
    assert (src.grad.tolist(), start.grad.tolist()) == ([0, 1, 0], [0, 1, 1])


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (ts.scatter_add, [7, 12, 9]),
        (ts.scatter_mul, [7, 18, 9]),
        (ts.scatter_mean, [7, 4, 9]),
        (ts.segment_sum_coo, [7, 12, 9]),
        (ts.scatter_logsumexp, [7, math.log(sum(map(math.exp, (1, 2, 3, 6)))), 9]),
    ],
)
def test_out_takes_part(function, expected, tensor):
    def call(src, start):
        out = start.clone()
        assert function(src, tensor([1, 1, 1]), out=out) is out
        return out

    start = [7.0, 3.0 if function is ts.scatter_mul else 6.0, 9.0]
    inputs = [tensor(x, dtype=torch.float64, requires_grad=True) for x in ([1, 2, 3], start)]
    assert call(*inputs).tolist() == pytest.approx(expected)
    assert torch.autograd.gradcheck(call, inputs, fast_mode=True)


@pytest.mark.parametrize("name", ["sum", "mean", "max"])
def test_segments(name, device):
    # The first batch leaves out its first and last positions, which get no row.
    indptr = torch.tensor([[1, 3, 3, 4, 4], [0, 1, 3, 5, 5]])
    index = torch.tensor([[-1, 0, 0, 2, 4], [0, 1, 1, 2, 2]])

    def segments(src, indptr, index):
        by_index = ts.segment_coo(src, index.clamp(0, 2), dim_size=ROWS, reduce=name)
        return ts.segment_csr(src, indptr, reduce=name), by_index

    def reference(src, _, index):
        return tuple(reduce_in_loops(src, i[..., None], name) for i in (index, index.clamp(0, 2)))

    assert_same(segments, reference, [data(*SHAPE), indptr, index], device)


def test_gathers(tensor):
    src = tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
    assert ts.gather_coo(src, tensor([[0, 1, 1]])).tolist() == [[1, 2, 2], [3, 4, 4]]
    assert ts.gather_csr(src, tensor([[0, 1, 3]])).tolist() == [[1, 2, 2], [3, 4, 4]]
    out = ts.gather_csr(src, tensor([[1, 1, 2], [0, 2, 3]]), src.new_full((2, 3), 9))
    out.sum().backward()
    assert (out.tolist(), src.grad.tolist()) == ([[9, 2, 9], [3, 3, 4]], [[0, 1], [2, 1]])


def test_integer_means_round_as_in_torch_scatter(tensor):
    src = tensor([-1, -2])
    assert ts.scatter_mean(src, tensor([0, 0])).tolist() == [-2]
    assert ts.segment_mean_csr(src, tensor([0, 2])).tolist() == [-1]


def test_sizes(tensor):
    src, index = tensor([1.0, 2.0, 3.0]), tensor([2, 0, 2])
    for dim_size in (None, index.max() + 1, np.int64(3)):
        assert ts.scatter(src, index, dim_size=dim_size).tolist() == [2, 0, 4]
    assert ts.scatter(src[:0], index[:0]).shape == ts.segment_csr(src[:0], index[:0]).shape == (0,)
    values, arg = ts.scatter_min(src[:0].requires_grad_(), index[:0], dim_size=2)
    assert (values.tolist(), arg.tolist(), values.requires_grad) == ([0, 0], [0, 0], True)


def test_masked_logits(tensor):
    src, index = tensor([-INF, -INF, 0.0], requires_grad=True), tensor([0, 1, 1])
    shares, totals = ts.scatter_softmax(src, index), ts.scatter_logsumexp(src, index, dim_size=3)
    (shares.sum() + totals.sum()).backward()
    assert (shares.tolist(), totals.tolist()) == ([0, 0, 1], [-INF, 0, 0])
    assert src.grad.tolist() == [0, 0, 1]


def test_infinities_and_nans_are_extremes(tensor):
    values, arg = ts.scatter_max(tensor([-INF, 1.0, NAN]), tensor([0, 1, 1]), dim_size=3)
    torch.testing.assert_close(values, tensor([-INF, NAN, 0]), equal_nan=True)
    assert arg.tolist() == [0, 2, 3]


def test_a_zero_factor_has_a_gradient(tensor):
    src = tensor([2.0, 0.0, 3.0], requires_grad=True)
    ts.scatter_mul(src, tensor([0, 0, 0]), dim_size=3)[0].backward()
    assert src.grad.tolist() == [0, 6, 0]


def test_counts_are_exact_in_halves(tensor):
    src, index = tensor([1.0, 3.0] * 300, dtype=torch.bfloat16), tensor([0] * 600)
    assert ts.scatter_mean(src, index).tolist() == [2]
    assert ts.scatter_std(src, index, unbiased=False).tolist() == [1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, i: ts.scatter(x, [0]), TypeError, "index must be a tensor, not list"),
        (lambda x, i: ts.scatter(x, x), TypeError, "index must be .* not torch.float32"),
        (lambda x, i: ts.scatter(x, i, 2), ValueError, r"dim 2 is out of range .* \(2, 3\)"),
        (lambda x, i: ts.scatter(x, i, 0), ValueError, r"index must broadcast .* \(3,\)"),
        (lambda x, i: ts.scatter(x, i, reduce="amax"), ValueError, "reduce must .* not 'amax'"),
        (lambda x, i: ts.scatter(x, i, dim_size=-1), ValueError, "dim_size must .* is -1"),
        (lambda x, i: ts.scatter(x, i, dim_size=i), TypeError, "dim_size must be an integer"),
        (lambda x, i: ts.scatter(x, i, out=x[:1]), ValueError, r"out must .* not \(1, 3\)"),
        (lambda x, i: ts.scatter(x, i, out=x.long()), TypeError, "out is torch.int64"),
        (lambda x, i: ts.scatter(x, i + 1, dim_size=3), IndexError, "index 3 is out of range"),
        (lambda x, i: ts.scatter(x, i - 1, dim_size=3), IndexError, "index -1 is out of range"),
        (lambda x, i: ts.scatter_mean(x.bool(), i), TypeError, "src must .* not torch.bool"),
        (lambda x, i: ts.scatter_max(x.cfloat(), i), TypeError, "src must .* not torch.complex"),
        (lambda x, i: ts.scatter_softmax(i, i), TypeError, "src must .* not torch.int64"),
        (lambda x, i: ts.scatter_softmax(x, i.repeat(2, 1), 1, 2), IndexError, "index 2 is out"),
        (lambda x, i: ts.segment_coo(x[0], i.flip(0)), IndexError, "position 1 is less"),
        (lambda x, i: ts.segment_csr(x, i[0]), ValueError, "indptr must have at least one axis"),
        (lambda x, i: ts.segment_csr(x, i, x[:1]), ValueError, "out must have the extent 2"),
        (lambda x, i: ts.segment_csr(x, (i + 2).repeat(2, 1)), IndexError, "index 4 is out"),
        (lambda x, i: ts.gather_csr(x, i[:2]), ValueError, "indptr must have 3 offsets.* not 2"),
    ],
)
def test_bad_input(call, error, message, device):
    with pytest.raises(error, match=message):  # noqa: PT012 - a GPU raises later.
        call(torch.ones(2, 3, device=device), torch.arange(3, device=device))
        idx.synchronize()


def call_all(src, index, indptr):
    ascending = index.sort().values[None]
    return (
        *(ts.scatter(src, index, 1, None, ROWS, name) for name in ("sum", "mul", "mean", "min")),
        *ts.scatter_max(src, stretch(index), 1, src.new_zeros(2, ROWS, 3)),
        ts.scatter_softmax(src, index.repeat(2, 1), 1, ROWS),
        ts.scatter_logsumexp(src, index, 1, dim_size=ROWS),
        ts.scatter_std(src, index, 1, dim_size=ROWS),
        ts.gather_coo(ts.segment_coo(src, ascending, dim_size=ROWS), ascending),
        ts.gather_csr(ts.segment_csr(src, indptr, reduce="max"), indptr, torch.zeros_like(src)),
    )


def test_the_host_reads_no_index_if_the_size_is_given():
    inputs = data(*SHAPE), INDICES["vector"], torch.tensor([[0, 2, 5], [1, 1, 4]])
    assert all(result.is_meta for result in call_all(*(x.to("meta") for x in inputs)))


@pytest.mark.slow
@pytest.mark.usefixtures("fresh_compiler")
@pytest.mark.parametrize("dynamic", [False, True])
def test_compiles_to_one_graph(dynamic, device):
    compiled, _ = interpret(call_all, dynamic=dynamic)
    inputs = [data(*SHAPE), INDICES["vector"], torch.tensor([[0, 2, 5], [1, 1, 4]])]
    assert_same(compiled, call_all, inputs, device)


@pytest.mark.parametrize("module", [ts._unsorted, ts._coo, ts._csr, ts.composite, ts.utils])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module, extraglobs={"torch": torch})
    assert attempted
    assert not failed


@pytest.mark.slow
def test_opcheck(device):
    def model(x, index, offsets):
        return (
            ts.scatter_max(x, index, 0, dim_size=4)[0],
            ts.scatter_std(x, index, 0, dim_size=4),
            ts.scatter_softmax(x, index, 0, dim_size=4),
            ts.gather_csr(ts.segment_mean_csr(x, offsets), offsets),
            ts.gather_coo(ts.segment_sum_coo(x, index, dim_size=4), index),
        )

    inputs = [data(6, 3), torch.tensor([0, 0, 1, 1, 3, 3]), torch.tensor([0, 2, 2, 6])]
    check_operators(model, inputs, device)
