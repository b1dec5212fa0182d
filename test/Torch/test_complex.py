# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Complex tensors under the backend. Inductor has no code for them, and their signs may be lazy."""

import pytest
import torch

import idx.torch as ops

from .support import assert_same, copy_to, data, find_our_python, indices, record_calls

pytestmark = pytest.mark.usefixtures("fresh_compiler")


def operands():
    """Updates, which have a gradient, a table and an index."""
    updates, table = (data(rows, 3, dtype=torch.complex128) for rows in (9, 4))
    return [updates, table.detach(), indices(4, 9)]


def compile_whole(model):
    return torch.compile(model, backend="idx", fullgraph=True)


@pytest.mark.quick_cases(name=["index"])
@pytest.mark.parametrize("name", ["index", "gather"])
def test_a_gradient_that_arrives_conjugated(name, device):
    compiled = compile_whole({"index": lambda x, i: x[i], "gather": ops.gather}[name])
    assert_same(
        lambda x, _, i: compiled(x, i).conj(), lambda x, _, i: x[i].conj(), operands(), device
    )


PARTS = {
    "index": lambda x, i, _: x[i[:1], 0],
    "gather": lambda x, i, gather: gather(x[:, 0], i[:1]),
    "sum": lambda x, i, gather: gather(x, i).sum(),
    "strided": lambda x, i, gather: gather(x[:, 0], i)[::2],
    "strided-rows": lambda x, i, gather: gather(x.repeat(1, 2), i).sin()[:, ::2],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PARTS)
def test_a_gradient_that_arrives_negated(name, device):
    def as_imaginary_part(model, gather):
        def run(x, index):
            part = model(x, index, gather)
            return torch.complex(torch.ones_like(part), part).conj() * (1 + 2j)

        return run

    ours = as_imaginary_part(compile_whole(PARTS[name]), ops.gather)
    eager = as_imaginary_part(PARTS[name], lambda x, i: x[i])
    assert_same(ours, eager, [data(4, 3), indices(4, 9)], device)


LAZY_SUMS = {
    "conjugated": lambda u, t, i: t.conj().index_add(0, i, u.conj()).abs(),
    "negated": lambda u, t, i: t.conj().imag.index_add(0, i, u.conj().imag),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LAZY_SUMS)
def test_lazy_operands_need_no_python(name, device):
    compiled = compile_whole(LAZY_SUMS[name])
    assert_same(compiled, LAZY_SUMS[name], operands(), device)
    assert find_our_python(compiled, copy_to(device, operands())) == set()


ON_NEGATED_TABLES = {
    "read": lambda u, t, i: t[i] * u * u,
    "sum": lambda u, t, i: t.index_add_(0, i, u.detach()).sum() * u,
    "overwrite": lambda u, t, i: t.index_copy_(0, i[:1], u[:1].detach()).sum() * u,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ON_NEGATED_TABLES)
def test_an_input_that_is_lazily_negated(name, device):
    def with_each_sign(model):
        return lambda u, t, i: tuple(model(u.real, part, i) for part in (t.imag, t.conj().imag))

    model = ON_NEGATED_TABLES[name]
    assert_same(with_each_sign(compile_whole(model)), with_each_sign(model), operands(), device)


def test_a_sum_in_place(monkeypatch, device):
    def model(updates, table, index):
        table.index_add_(0, index, updates.detach())
        return table[1:].sum(0)

    calls = record_calls(monkeypatch)
    assert_same(compile_whole(model), model, operands(), device)
    assert calls == ["scatter_add_"]


def add_own_rows(updates, table, index):
    table.index_add_(0, index[:4], table.clone())
    return table * updates[:4]


def return_old_values(updates, table, index):
    old = table.clone()
    table.index_add_(0, index, updates.detach())
    return old, old.conj() * updates[:4]


def read_between_writes(updates, table, index):
    table.index_copy_(0, index[:1], updates[:1].detach())
    between = table.clone() @ updates[:3]
    table.index_add_(0, index, updates.detach())
    return between


def read_after_a_write_to_a_view(updates, table, index):
    before = table.index_add(0, index, updates)
    table[1:].index_add_(0, index % 3, updates.detach())
    return before, table.index_add(0, index, updates)


def add_a_view_of_a_temporary(updates, table, index):
    product = table @ updates[:3]
    return product.index_add(0, index[:3], product[1:])


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        add_own_rows,
        add_a_view_of_a_temporary,
        return_old_values,
        read_between_writes,
        read_after_a_write_to_a_view,
    ],
)
def test_reads_and_writes_keep_their_order(model, device):
    assert_same(compile_whole(model), model, operands(), device)


WRITES = {
    "sum": lambda u, t, i: t.index_add_(0, i, u),
    "row": lambda u, t, i: t.index_copy_(0, i[:1], u[:1]),
    "element": lambda u, t, i: t.scatter_(0, i[:1, None], u[:1]),
    "slice": lambda u, t, _: t[1].copy_(u[0]),
}
VIEWS = {
    "real-parts": (torch.complex128, lambda table: table.real),
    "pairs": (torch.float64, lambda table: torch.view_as_complex(table).real),
    "bits": (torch.float64, lambda table: table.view(torch.int16)),
}


@pytest.mark.slow
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("write", WRITES)
def test_a_view_of_another_dtype_is_read_on_both_sides_of_a_write(write, view, device):
    dtype, reinterpret = VIEWS[view]

    def model(updates, table, index):
        before = reinterpret(table) // 2
        WRITES[write](updates, table, index)
        return before + reinterpret(table)

    # Sums of whole numbers have the same bits in any order.
    updates, table = (indices(99, rows, 2).to(dtype) for rows in (9, 4))
    assert_same(compile_whole(model), model, [updates, table, indices(4, 9)], device)


@pytest.mark.slow
def test_old_real_parts_are_written_to_another_input(device):
    def model(table, parts):
        before = table.real * 2
        table.mul_(3)
        parts.copy_(before)
        return table * 1

    assert_same(compile_whole(model), model, [operands()[1], data(4, 3).detach()], device)
