# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The examples, as scripts and against plain PyTorch."""

import copy
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.nn import functional

import idx

from .support import EXAMPLES, load_example, record_calls


def run_script(name):
    path = [os.environ.get("PYTHONPATH"), str(Path(idx.__file__).parents[1])]
    process = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def losses(output):
    return [float(loss) for loss in re.findall(r"loss (\S+)", output)]


def assert_same_gradients(actual, expected, leaves):
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual.square().sum(), leaves),
        torch.autograd.grad(expected.square().sum(), leaves),
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["graph_network", "embedding_padding", "moe_combine"])
def test_script_learns(name):
    first, *_, last = losses(run_script(name))
    assert last < first


@pytest.mark.usefixtures("fresh_compiler")
def test_graph_network(device, monkeypatch):
    example = load_example("graph_network")
    # The script's sizes, so that the two share their compiled code.
    graph = example.make_graph(200, 2000, 16, device, seed=1)
    plain = example.GraphNetwork(16, hidden=32).to(device)
    ours = copy.deepcopy(plain)
    compiled = torch.compile(ours, backend="idx", fullgraph=True)
    optimizers = [torch.optim.SGD(model.parameters(), lr=0.5) for model in (ours, plain)]
    calls = record_calls(monkeypatch)
    for _ in range(3):
        calls.clear()
        torch.testing.assert_close(
            example.train_step(compiled, optimizers[0], graph),
            example.train_step(plain, optimizers[1], graph),
        )
    torch.testing.assert_close(ours.state_dict(), plain.state_dict(), atol=1e-4, rtol=1e-4)
    assert sorted(calls) == ["fused_scatter_add"] * 6 + ["scatter_add_"]


def test_embedding_padding(device):
    example = load_example("embedding_padding")
    tokens, _ = example.make_batch(32, 12, 20, device)
    model = example.BagOfTokens(20, 16).to(device, torch.float64)
    vectors = functional.embedding(tokens, model.table, padding_idx=example.PADDING)
    expected = model.classifier(vectors.sum(1) / tokens.count_nonzero(1)[:, None])
    assert_same_gradients(model(tokens), expected, list(model.parameters()))


def test_moe_combine(device):
    layer = load_example("moe_combine").MixtureOfExperts(16, 4, 2).to(device, torch.float64)
    x = torch.randn(150, 16, dtype=torch.float64, device=device, requires_grad=True)
    # Every expert on every token, with a gate of 0 where it was not chosen.
    scores, choices = layer.router(x).topk(2)
    gates = x.new_zeros(150, 4).scatter(1, choices, scores.softmax(-1))
    expected = sum(gates[:, [e]] * expert(x) for e, expert in enumerate(layer.experts))
    assert_same_gradients(layer(x), expected, [x, *layer.parameters()])


@pytest.mark.slow
@pytest.mark.skipif(not torch.distributed.is_available(), reason="PyTorch lacks torch.distributed")
def test_sharded_table():
    example = load_example("sharded_table")
    table, ids, targets = example.make_problem()
    expected_losses = []
    for _ in range(example.STEPS):
        loss = functional.mse_loss(table.requires_grad_()[ids], targets)
        table = (table - example.LEARNING_RATE * torch.autograd.grad(loss, table)[0]).detach()
        expected_losses.append(loss.item())

    output = run_script("sharded_table")
    assert losses(output) == pytest.approx(expected_losses, abs=1e-4)
    row_sums = [float(total) for total in output.rpartition("trained row:")[2].split()]
    assert row_sums == pytest.approx(table.sum(1).tolist(), abs=1e-4)
