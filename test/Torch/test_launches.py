# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""How a compiled graph reaches idx: without Python, and with each index checked once."""

import functools

import pytest
import torch
from torch.nn import functional as F

import idx
import idx.torch as ops
from idx._native import TermKind
from idx._ops.terms import unflatten
from idx.torch._ops import backend_ops, library
from idx.torch.backend._rewrites import maps

from .support import assert_same, copy_to, data, find_our_python, indices, interpret, record_calls

pytestmark = pytest.mark.usefixtures("fresh_compiler")


def layers(x, source, target):
    for _ in range(3):
        x = torch.zeros_like(x).index_add(0, target, x[source]).sin()
    return x


@pytest.mark.quick_cases(dynamic=[True])
@pytest.mark.quick_cases(cpp_wrapper=[False])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("cpp_wrapper", [False, True])
def test_no_python_of_ours_runs_in_a_graph(device, dynamic, cpp_wrapper):
    def model(table, counts, ids, weights):
        offsets = torch.arange(0, 8, 2, device=ids.device)
        counts.index_add_(0, ids, weights.detach())
        bags = F.embedding_bag(ids, table, offsets, mode="sum", per_sample_weights=weights)
        return bags.sum() + F.embedding(ids, table, padding_idx=1).sin().sum()

    def draw(rows, count):
        return [data(rows, 16), data(rows).detach(), indices(rows, count), data(count)]

    options = {"cpp_wrapper": cpp_wrapper}
    compiled = torch.compile(model, backend="idx", dynamic=dynamic, options=options)
    for sizes in [(5, 9), (6, 11), (7, 13)][: 3 if dynamic else 1]:
        assert_same(compiled, model, draw(*sizes), device)
    inputs = copy_to(device, draw(8, 15) if dynamic else draw(5, 9))
    assert find_our_python(compiled, inputs) == set()


def put_at_masks(x, values, mask, index):
    return x.index_put((mask,), values), x.index_put((mask, index[:1]), values[0, 0], True)


def put_by_function(x, values, mask, index):
    return (
        ops.index_put(x, mask, values, accumulate=True),
        ops.index_put(x, mask, values[0]),
        ops.index_put(x, index[:1], values[0]),
    )


def put_by_pytorch(x, values, mask, index):
    return (
        x.index_put((mask,), values, accumulate=True),
        x.index_put((mask,), values[0]),
        x.index_put((index[:1],), values[0]),
    )


def select(x, values, mask, _index, where=torch.where):
    return where(mask[:, None], x, values[0]), where(mask[:, None], x.detach(), values[:1])


def find_maxima(x, values, _mask, index):
    return x.scatter_reduce(0, index[:, None].expand_as(values), values, "amax")


def slice_by_function(x, values, *_):
    backwards = slice(None, 1, -2), slice(1, None)
    return ops.strided_slice(x, backwards), ops.strided_slice(values, ...)


def halve(x, values, *_):
    return x[:, : x.shape[1] // 2] * 2, x[:, x.shape[1] // 2 :].relu(), values * 2


# Each has a model, what eager PyTorch has for it, and an operator that it must reach.
KINDS = {
    "masks": (put_at_masks, put_at_masks, "check_put"),
    "index_put": (put_by_function, put_by_pytorch, "both_index_put_grads"),
    "where": (functools.partial(select, where=ops.where), select, "both_select_grads"),
    "strided_slice": (
        slice_by_function,
        lambda x, y, *_: (x[2:].flip(0)[::2, 1:], y.clone()),
        "strided_slice_grad",
    ),
    "extremes": (
        lambda x, values, _, index: ops.scatter_reduce(x, index, values, "max"),
        find_maxima,
        "fused_map",
    ),
    "slice-bounds": (halve, halve, "fused_map"),
}


def draw_for_kinds(rows, count):
    mask = torch.arange(rows).roll(2) < count
    return [data(rows, 2 * rows + 2), data(count, 2 * rows + 2), mask, indices(rows, count)]


@pytest.mark.quick_cases(kind=["masks"])
@pytest.mark.quick_cases(dynamic=[True])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_no_python_of_ours_runs_for_other_kinds(monkeypatch, device, kind, dynamic):
    model, reference, launch = KINDS[kind]
    monkeypatch.setattr(maps, "LEAST_RESULT_BYTES", 0 if kind == "slice-bounds" else 2**20)
    compiled = torch.compile(model, backend="idx", dynamic=dynamic, fullgraph=True)
    batches = [draw_for_kinds(*sizes) for sizes in [(7, 3), (9, 5), (11, 4)][: 3 if dynamic else 1]]
    with monkeypatch.context() as patches:
        calls = record_calls(patches)
        for inputs in batches:
            assert_same(compiled, reference, inputs, device)
    assert launch in calls
    if dynamic:
        batches.append(draw_for_kinds(13, 6))
    for inputs in batches:
        assert find_our_python(compiled, copy_to(device, inputs)) == set()
    assert_same(compiled, reference, batches[-1], device)


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_no_python_of_ours_runs_under_the_cpp_wrapper(monkeypatch, device, kind, dynamic):
    model, reference, _ = KINDS[kind]
    monkeypatch.setattr(maps, "LEAST_RESULT_BYTES", 0 if kind == "slice-bounds" else 2**20)
    compiled = torch.compile(model, backend="idx", dynamic=dynamic, options={"cpp_wrapper": True})
    inputs = draw_for_kinds(7, 3)
    assert_same(compiled, reference, inputs, device)
    assert find_our_python(compiled, copy_to(device, inputs)) == set()


def test_each_operator_comes_to_launches():
    from torch._inductor.lowering import lowerings

    from idx.torch.backend import _launches, _lowerings

    _lowerings.register_lowerings()
    lowered = {op for forms in backend_ops.IN_PLACE for op in (forms.on_copy, forms.mutating)}
    lowered |= {backend_ops.copy, backend_ops.finish_reads, backend_ops.resolve_sign}
    assert lowered <= lowerings.keys()
    others = library.kernels.keys() - _launches._EXPANSIONS.keys() - lowered
    assert {op._opname for op in others} - vars(library.launches).keys() == set()


def test_each_index_is_checked_once(monkeypatch, device):
    def count_checks(_name, arguments):
        terms = unflatten(*arguments[2:4])
        return sum(term.kind == TermKind.GATHER and not term.arguments[-1] for term in terms)

    counts = record_calls(monkeypatch, count_checks)
    inputs = [data(5, 16).detach(), indices(5, 9), indices(5, 9)]
    assert_same(interpret(layers)[0], layers, inputs, device)
    assert counts == [1, 0, 0]


def wraps_first(x, index):
    first = torch.zeros_like(x).index_put((index,), x[index], accumulate=True)
    return first.index_add(0, index.abs(), x.index_select(0, index))


def longer_first(x, index):
    return x.index_add(0, index - 3, x[index])[:4].index_add(0, index - 3, x[:4][index])


@pytest.mark.parametrize(("model", "bad"), [(wraps_first, -1), (longer_first, 4)])
def test_a_weaker_check_spares_no_other(device, model, bad):
    rewritten, _ = interpret(model)
    inputs = copy_to(device, [data(5, 16).detach(), torch.tensor([3, bad, 3])])
    with pytest.raises(IndexError):  # noqa: PT012 - a GPU raises at the wait.
        rewritten(*inputs)
        idx.synchronize()


@pytest.mark.gpu
def test_the_gradient_of_attention_vectors():
    def model(x, left, right):
        return (x * left).sum(-1), (x * right).sum(-1)

    shapes = [(169_343, 4, 32), (1, 4, 32), (1, 4, 32)]
    inputs = [data(*shape, dtype=torch.float32) for shape in shapes]
    assert_same(torch.compile(model, backend="idx"), model, inputs, "cuda", atol=0.05, rtol=1e-3)
    assert torch._inductor.config.triton.coalesce_tiling_analysis
