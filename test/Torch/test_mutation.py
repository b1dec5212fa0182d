# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A graph that reads an input and then overwrites it gives what eager code does."""

import pytest
import torch
from torch.nn import functional

from .support import assert_same, copy_to, data, indices, interpret, record_calls

pytestmark = pytest.mark.usefixtures("fresh_compiler")

ROWS, COUNT, WIDTH = 4, 30, 12


def operands():
    """Weights, which have a gradient, a table and an index."""
    return [data(COUNT, WIDTH), data(ROWS, WIDTH).detach(), indices(ROWS, COUNT)]


def then_overwriting(read):
    def model(w, table, index):
        result = read(w, table, index)
        table.mul_(2)
        index.zero_()
        return result

    return model


READS = {
    "index": lambda w, t, i: t[i] * w,
    "index_select": lambda w, t, i: t.index_select(0, i) * w,
    "gather": lambda w, t, i: t.gather(0, i[:, None].expand_as(w)) * w,
    "embedding": lambda w, t, i: functional.embedding(i, t) * w,
    "cloned-index": lambda w, t, i: w[i.clone()],
    "cloned-embedding": lambda w, t, i: functional.embedding(i.clone(), w, padding_idx=1),
    "computed-index": lambda w, t, i: w.index_select(0, i + 1),
    "cloned-table": lambda w, t, i: t.clone() * w[:ROWS],
    "cloned-view": lambda w, t, i: w[i.clone()[1::2]] * t.clone().diagonal()[1],
    "split": lambda w, t, i: t.split(6, 1)[1][i] * w[:, :6],
    "fused": lambda w, t, i: w.index_add(0, i.clone(), t[i] * w[i.clone()]),
}


@pytest.mark.parametrize("name", READS)
def test_reads(name, device):
    model = then_overwriting(READS[name])
    assert_same(interpret(model)[0], model, operands(), device)


@pytest.mark.quick_cases(dynamic=[False])
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_with_inductors_code(dynamic, device):
    model = then_overwriting(lambda *inputs: tuple(read(*inputs) for read in READS.values()))
    compiled = torch.compile(model, backend="idx", dynamic=dynamic, fullgraph=True)
    assert_same(compiled, model, operands(), device)


def test_only_a_strided_view_is_saved(device):
    model = then_overwriting(lambda w, t, i: w[i.clone()[1::3]] * t.clone()[1:3, ::2].reshape(-1))
    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, operands(), device)


def test_sum_into_the_table(device):
    def model(w, table, index):
        messages = table[index] * w
        table.index_add_(0, index, messages.detach())
        return messages

    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, operands(), device)


@pytest.mark.parametrize("is_training", [False, True], ids=["inference", "training"])
def test_old_values_written_to_other_inputs(is_training, device):
    def model(w, table, index, other, backup):
        old, old_other = table.clone(), other.clone()
        table.index_add_(0, index, w.detach())
        other.copy_(old)
        backup.copy_(old_other.T)
        return old[index] * w

    w, table, index = operands()
    inputs = [w.requires_grad_(is_training), table, index, table + 1, table.T + 2]
    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, inputs, device)


@pytest.mark.parametrize("is_training", [False, True], ids=["inference", "training"])
def test_old_values_used_after_a_sum_in_place(is_training, device):
    def model(w, table, index, backup):
        temporary = table.repeat(40, 1) @ w[:WIDTH].detach()
        doubled, rows, halved = table * 2, table[index], temporary / 2
        table.index_add_(0, index, w.detach())
        sums = temporary + torch.zeros_like(temporary).index_add(0, index, w.detach() * rows)
        backup.copy_(doubled)
        return (table[index] - rows) * w, sums * halved

    w, table, index = operands()
    inputs = [w.requires_grad_(is_training), table, index, table + 1]
    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, inputs, device)


def test_value_between_two_updates(device):
    def model(w, table, index):
        table.index_copy_(0, index[:1], w[:1].detach())
        between = table.clone() @ w[:WIDTH]
        table.index_add_(0, index, w.detach())
        return between

    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, operands(), device)


@pytest.mark.slow
def test_a_table_that_is_updated_again_is_not_copied(monkeypatch, device):
    def model(w, table, index):
        table.index_add_(0, index, w.detach())
        rows = table[index]
        table.index_add_(0, index, rows)
        table.mul_(0.5)
        return rows

    addresses = record_calls(monkeypatch, lambda name, args: (name, args[0].data_ptr()))
    compiled = torch.compile(model, backend="idx", fullgraph=True)
    assert_same(compiled, model, operands(), device)
    addresses.clear()
    inputs = copy_to(device, operands())
    compiled(*inputs)
    written = [address for name, address in addresses if name.endswith("scatter_add_")]
    assert written == [inputs[1].data_ptr()] * 2


UPDATES = {
    "sum": lambda w, t, i: t.index_add(0, i, w),
    "two-sums": lambda w, t, i: t.index_add(0, i, w).index_add(0, i.flip(0), w),
    "idle-factor": lambda w, t, i: t.index_add(0, i, w) * 1,
    "one-row": lambda w, t, i: t.index_put((i[:1],), w[:1]),
    "mask": lambda w, t, i: t.index_put((torch.arange(ROWS, device=t.device) == i[0],), w[:1]),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", UPDATES)
def test_a_result_outlives_the_table_that_it_came_from(name, device):
    def model(w, table, index):
        updated = UPDATES[name](w.detach(), table, index)
        table.zero_()
        return updated.T

    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, operands(), device)


def test_loops_on_both_sides_of_a_sum_in_place(device):
    def model(w, table, index, other):
        before = table.index_select(0, index) * w
        other.index_add_(0, index, w.detach())
        rows = other[index] * w
        product = other * table
        table.index_add_(0, index, (w * before).detach())
        return product - table, rows + before + table[:COUNT]

    w, table, index = operands()
    inputs = [w, table.repeat(10, 1), index, table.repeat(10, 1) + 1]
    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, inputs, device)


def test_table_with_a_gradient(device):
    """PyTorch writes such an input after the graph has run."""

    def model(w, table, index):
        messages = table[index] * w
        table.mul_(2)
        return messages, table.sin()

    def on_a_temporary(function):
        return lambda w, table, index: function(w, table * 1, index)

    w, table, index = operands()
    compiled = torch.compile(model, backend="idx", fullgraph=True)
    inputs = [w, table.requires_grad_(), index]
    assert_same(on_a_temporary(compiled), on_a_temporary(model), inputs, device)


def test_the_backward_pass_spares_an_input_that_was_cloned(device):
    def model(w, table):
        return table.clone()[2:] * w

    inputs = [data(2, WIDTH), data(ROWS, WIDTH).detach()]
    assert_same(torch.compile(model, backend="idx", fullgraph=True), model, inputs, device)


STEPS = {
    "gather": lambda w, t, i: t[i] * w,
    "saved-view": lambda w, t, i: t.clone()[1:] * w[: ROWS - 1],
    "returned-clone": lambda w, t, i: t.clone(),
    "returned-copy": lambda w, t, i: torch.empty_like(t).copy_(t),
    "returned-view": lambda w, t, i: t.clone().clone()[1:],
}


@pytest.mark.parametrize("name", STEPS)
def test_a_second_step_spares_the_first(name, device):
    def step(w, table, index):
        table.scatter_add_(0, index[:, None].expand_as(w), w.detach())
        return STEPS[name](w, table, index)

    def twice(function):
        return lambda *inputs: (function(*inputs), function(*inputs))

    compiled = torch.compile(step, backend="idx", fullgraph=True)
    assert_same(twice(compiled), twice(step), operands(), device, strides=True)


def test_a_large_buffer_is_not_copied(device):
    class Memory(torch.nn.Module):
        def __init__(self, table):
            super().__init__()
            self.register_buffer("table", table)

        def forward(self, w, index):
            messages = self.table[index] * w
            self.table.index_add_(0, index, messages.detach())
            return messages

    sizes = []
    w, table, index = copy_to(device, operands())
    rewritten, _ = interpret(Memory(table.repeat(100, 1)))
    with torch.autograd.graph.saved_tensors_hooks(
        lambda t: sizes.append(t.numel()) or t, lambda t: t
    ):
        rewritten(w, index).sum().backward()
    assert torch.equal(w.grad, table[index])
    assert max(sizes) == w.numel()


def test_an_index_that_eager_code_saves_is_still_refused():
    model = then_overwriting(lambda w, t, i: w[i])
    for function in (model, torch.compile(model, backend="idx")):
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            function(*operands()).sum().backward()
