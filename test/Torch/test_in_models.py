# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions in a module that is exported, checkpointed or distributed."""

import io

import pytest
import torch
from torch import distributed, nn
from torch.utils.checkpoint import checkpoint

import idx.torch as ops

from .support import assert_same, data, indices


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Parameter(data(5, 4))

    def forward(self, x, source, target):
        rows = ops.gather(x, source) * ops.embedding(target, self.table)
        shares = ops.scatter_softmax(rows, target, x.shape[0])
        return ops.scatter_reduce(x, target, shares * rows, "max")


def operands(edges=11):
    return [data(5, 4), *indices(5, 2, edges)]


@pytest.mark.usefixtures("fresh_compiler")
def test_export():
    model, edges = Attention(), {0: torch.export.Dim("edges")}
    exported = torch.export.export(model, tuple(operands()), dynamic_shapes=[None, edges, edges])
    stored = io.BytesIO()
    torch.export.save(exported.run_decompositions(), stored)
    assert_same(torch.export.load(stored).module(), model, operands(23), "cpu")


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_checkpoint(is_reentrant, device):
    def find_gradients(call):
        model.zero_grad()
        x, *edges = (x.detach().to(device) for x in inputs)
        call(x.requires_grad_(), *edges).sin().sum().backward()
        return x.grad, model.table.grad

    model, inputs = Attention().to(device), operands()
    actual = find_gradients(lambda *given: checkpoint(model, *given, use_reentrant=is_reentrant))
    torch.testing.assert_close(actual, find_gradients(model), atol=0, rtol=0)


def test_distributed_data_parallel():
    model, inputs = Attention(), operands()
    (expected,) = torch.autograd.grad(model(*inputs).sum(), model.table)
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    try:
        nn.parallel.DistributedDataParallel(model)(*inputs).sum().backward()
    finally:
        distributed.destroy_process_group()
    assert torch.equal(model.table.grad, expected)
