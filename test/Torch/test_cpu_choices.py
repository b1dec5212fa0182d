# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""On a CPU, the switch and the backend leave what PyTorch does as well."""

import pytest
import torch
from torch._inductor import config

import idx.torch

from .support import assert_same, data, indices, interpret, record_calls, replacements

pytestmark = [pytest.mark.cpu_choices, pytest.mark.usefixtures("fresh_compiler")]


def by_rows(index, like):
    return index[:, None].expand_as(like)


def add_rows(x, index, updates):
    return x.index_add(0, index, updates)


def add_elements(x, index, updates):
    return x.scatter_add(0, by_rows(index, updates), updates)


# Each has a call, its count of indices, the width of its rows, and whether idx takes it.
EAGER_CALLS = {
    "few rows": (add_rows, 50, 16, False),
    "many rows": (add_rows, 1 << 16, 16, True),
    "many scalars": (add_rows, 1 << 20, 1, False),
    "an expanded index": (add_elements, 1 << 16, 16, True),
    "an index for each element": (
        lambda x, i, u: x.scatter_add(0, by_rows(i, u).contiguous(), u),
        1 << 16,
        16,
        False,
    ),
    "a put, which threads would share": (lambda x, i, u: x.index_put((i,), u, True), 50, 1, True),
    "a small gather": (lambda x, i, _: x[i], 50, 16, False),
    "a large gather": (lambda x, i, _: x[i], 1 << 12, 16, True),
    "many narrow rows": (lambda x, i, _: x.index_select(0, i), 1 << 15, 2, True),
}


@pytest.mark.parametrize("name", EAGER_CALLS)
def test_the_switch(name):
    call, count, width, is_taken = EAGER_CALLS[name]
    inputs = data(90, width).detach(), indices(90, count), data(count, width).detach()
    with idx.torch.enable():
        result, report = call(*inputs), idx.torch.explain(call, *inputs)
    torch.testing.assert_close(result, call(*inputs))
    assert (bool(report.replaced), bool(report.left)) == (is_taken, not is_taken)


@pytest.mark.parametrize("model", [add_rows, add_elements])
def test_sums_of_halves_are_never_left(model):
    ones = torch.ones(1024, 1, dtype=torch.bfloat16)
    inputs = ones.new_zeros(2, 1), indices(1, 1024), ones
    with idx.torch.enable():
        assert idx.torch.explain(model, *inputs).replaced
        assert model(*inputs).tolist() == [[1024], [0]]
    rewritten, decisions = interpret(model)
    assert rewritten(*inputs).tolist() == [[1024], [0]]
    assert replacements(decisions) == ["scatter_add"]


@pytest.mark.filterwarnings("ignore:index_reduce")
def test_deterministic_mode_refuses_nothing_that_is_left():
    x, index, updates = torch.ones(2, 1), torch.tensor([1, 1]), torch.tensor([[2.0], [3.0]])
    torch.use_deterministic_algorithms(True)
    try:
        with idx.torch.enable():
            by_slice = x.index_reduce(0, index, updates, "prod")
            by_element = x.scatter_reduce(0, index[:, None], updates, "prod")
    finally:
        torch.use_deterministic_algorithms(False)
    assert by_slice.tolist() == by_element.tolist() == [[1], [6]]


@pytest.mark.parametrize(
    ("model", "width", "has_atomics", "is_taken"),
    [
        (add_elements, 2, False, False),
        (add_elements, 2, True, True),
        (add_elements, 16, False, True),
        (add_rows, 2, False, True),
    ],
)
def test_the_backend_leaves_pytorch_short_rows(model, width, has_atomics, is_taken):
    rewritten, decisions = interpret(model)
    with config.patch({"cpp.fallback_scatter_reduce_sum": not has_atomics}):
        assert_same(rewritten, model, [data(9, width), indices(9, 50), data(50, width)], "cpu")
    assert replacements(decisions) == ["scatter_add"] * is_taken


@pytest.mark.parametrize(("rows", "width", "sorts"), [(200, 16, 1), (200, 4, 0), (9, 16, 0)])
def test_the_backend_shares_a_sort_of_few_indices(monkeypatch, rows, width, sorts):
    def model(x, index, updates):
        return add_rows(add_rows(x, index, updates).sin(), index, updates)

    calls = record_calls(monkeypatch)
    inputs = [data(rows, width), indices(rows, 300), data(300, width)]
    assert_same(interpret(model)[0], model, inputs, "cpu")
    assert calls.count("sort_indices") == sorts


@pytest.mark.slow
@pytest.mark.parametrize(("count", "sorts"), [(40_000, 1), (80_000, 0)])
def test_crowded_short_rows_need_no_sort(monkeypatch, count, sorts):
    def model(x, index, updates):
        return add_rows(add_rows(x, index, updates).sin(), index, updates)

    calls = record_calls(monkeypatch)
    inputs = [data(5000, 8), indices(5000, count), data(count, 8)]
    assert_same(interpret(model)[0], model, inputs, "cpu")
    assert calls.count("sort_indices") == sorts


def find_distances(x, i, j):
    differences = x[i] - x[j]
    return differences, differences.square().sum(-1)


# Each has a model, the shape of its gathered rows, and whether idx takes its map.
MAPS = {
    "short rows": (find_distances, (100_000, 3), True),
    "whole vectors": (find_distances, (100_000, 8), False),
    "few short rows": (find_distances, (1000, 3), False),
    "a copy of short rows": (lambda x, i, _: x[i], (100_000, 3), False),
    "a large copy": (lambda x, i, _: x[i], (1 << 15, 256), True),
    "a smaller copy": (lambda x, i, _: x[i], (1 << 14, 256), False),
}


@pytest.mark.quick_cases(name=["short rows", "a large copy"])
@pytest.mark.parametrize("name", MAPS)
def test_the_backend_takes_gathers_that_are_slow_in_inductor(name):
    model, (count, width), is_taken = MAPS[name]
    rewritten, decisions = interpret(model)
    table = data(90, width, dtype=torch.float32).detach()
    assert_same(rewritten, model, [table, *indices(90, 2, count)], "cpu")
    assert set(replacements(decisions)) == ({"fused_map"} if is_taken else set())


@pytest.mark.slow
@pytest.mark.parametrize("bad", [-1, 90])
def test_a_gather_that_is_taken_refuses_a_bad_index(bad):
    rewritten, decisions = interpret(lambda x, i: x.index_select(0, i).exp())
    with pytest.raises(IndexError, match=f"index {bad} is out of range"):
        rewritten(torch.ones(90, 3), torch.full((100_000,), bad))
    assert replacements(decisions) == ["fused_map"]


@pytest.mark.slow
def test_the_winners_of_a_maximum_are_not_saved():
    def model(x, index, updates):
        return x.scatter_reduce(0, by_rows(index, updates), updates, "amax")

    rewritten, saved = interpret(model)[0], []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        rewritten(*(inputs := [data(9, 16), indices(9, 50), data(50, 16)]))
    assert saved
    assert all(x.dtype != torch.bool for x in saved)
    assert_same(rewritten, model, inputs, "cpu")
