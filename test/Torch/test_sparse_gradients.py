# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""With `sparse=True`, a table's gradient is coalesced and holds only the rows in use."""

import pytest
import torch
from torch.nn import functional

import idx.torch as ops

from .support import copy_to, data

IDS, OFFSETS = torch.tensor([5, 1, 5, 2, 7, 1]), torch.tensor([0, 3, 3, 6])


def bags(mode):
    return (
        lambda x, i, o: ops.embedding_bag(x, i, o, mode, padding_idx=2, sparse=True),
        lambda x, i, o: functional.embedding_bag(
            i, x, o, mode=mode, include_last_offset=True, padding_idx=2
        ),
    )


LOOKUPS = {
    "embedding": (
        lambda x, i, _: ops.embedding(i.view(2, -1), x, 2, sparse=True),
        lambda x, i, _: functional.embedding(i.view(2, -1), x, 2),
    ),
    **{mode: bags(mode) for mode in ("sum", "mean", "max")},
}


def find_gradient(function, inputs):
    function(*inputs).sin().sum().backward()
    return inputs[0].grad


@pytest.mark.parametrize("name", LOOKUPS)
def test_gradient(name, device):
    inputs = [data(9, 3), IDS, OFFSETS]
    actual, expected = (find_gradient(f, copy_to(device, inputs)) for f in LOOKUPS[name])
    assert actual.is_coalesced()
    assert actual.indices().tolist() == [[1, 5, 7]]
    torch.testing.assert_close(actual.to_dense(), expected)


def test_opcheck(device):
    table, ids, offsets = copy_to(device, [data(9, 3), IDS, OFFSETS])
    # The other check compiles the backward pass, which cannot return a sparse gradient.
    checks = ("test_schema", "test_autograd_registration", "test_faketensor")
    for operator, arguments in [
        (torch.ops.idx.sparse_embedding, (table, ids, None, 2)),
        (torch.ops.idx.sparse_embedding_bag, (table, None, ids, offsets, "mean", 2)),
    ]:
        verdicts = torch.library.opcheck(operator, arguments, test_utils=checks)
        assert verdicts == dict.fromkeys(checks, "SUCCESS")


@pytest.mark.parametrize("name", ["embedding", "max"])
def test_a_table_too_large_for_memory(name, device):
    table = torch.ones(3, device=device).expand(10**15, 3).requires_grad_()
    result = LOOKUPS[name][0](table, *copy_to(device, [IDS * 10**14, OFFSETS]))
    (gradient,) = torch.autograd.grad(result.sum(), table)
    assert gradient.values().sum().item() == pytest.approx(result.sum().item())


@pytest.mark.parametrize("name", ["embedding", "sum"])
def test_no_ids(name, device):
    inputs = copy_to(device, [data(9, 3), IDS[:0], OFFSETS * 0])
    lookup = (lambda x, i, _: ops.embedding(i, x, sparse=True), LOOKUPS[name][0])[name == "sum"]
    assert find_gradient(lookup, inputs).values().shape == (0, 3)


@pytest.mark.parametrize(
    "optimizer", [torch.optim.SparseAdam, torch.optim.Adagrad, torch.optim.SGD]
)
def test_optimizers(optimizer, device):
    def train(lookup):
        table, ids = copy_to(device, [start, IDS])
        steps = optimizer([table], lr=0.1)
        for _ in range(2):
            steps.zero_grad()
            lookup(ids, table, sparse=True).sin().sum().backward()
            steps.step()
        return table

    start = data(9, 3)
    torch.testing.assert_close(train(ops.embedding), train(functional.embedding))


@pytest.mark.usefixtures("fresh_compiler")
def test_in_compiled_code():
    ours, theirs = LOOKUPS["embedding"]
    compiled = torch.compile(lambda *inputs: ours(*inputs) * 2, backend="aot_eager")
    inputs = [data(9, 3), IDS, OFFSETS]
    expected = find_gradient(lambda *inputs: theirs(*inputs) * 2, copy_to("cpu", inputs))
    torch.testing.assert_close(find_gradient(compiled, inputs).to_dense(), expected)
