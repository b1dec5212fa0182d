# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times a graph network's training step under `backend="idx"`, beside plain `torch.compile`.

python -m benchmark.python_api --only training
"""

import copy
from collections.abc import Iterator
from typing import Any

import torch
from examples.torch import graph_network
from torch import Tensor

import idx
import idx.torch
from benchmark import timing
from benchmark.contender import synchronize

# Nodes, edges, features and the mode of `torch.compile`. Without CUDA graphs, the first one's step
# can take the host longer than the GPU.
_GRAPHS = [
    (170_000, 1_200_000, 128, "default"),
    (170_000, 1_200_000, 128, "reduce-overhead"),
    (250_000, 4_000_000, 128, "default"),
    (100_000, 10_000_000, 64, "default"),
]
_CPU_GRAPHS = [
    (nodes // 16, edges // 16, features, mode)
    for nodes, edges, features, mode in _GRAPHS
    if mode == "default"
]
_SMALL_GRAPHS = [(30, 200, 8, "default")]


def _get_gradients(model: Any, graph: graph_network.Graph) -> Tensor:
    model.zero_grad()
    model(graph).backward()
    return torch.cat([parameter.grad.flatten() for parameter in model.parameters()])


def _time_step(nodes: int, edges: int, features: int, mode: str, device: str) -> str:
    torch.manual_seed(0)
    graph = graph_network.make_graph(nodes, edges, features, device)
    original = graph_network.GraphNetwork(features).to(device)
    expected = _get_gradients(original, graph)

    torch.compiler.reset()
    # Compiling keeps other processes busy, so all of it comes before any timing.
    models: dict[str, Any] = {}
    for backend in ("idx", "inductor"):
        models[backend] = torch.compile(copy.deepcopy(original), backend=backend, mode=mode)
        _get_gradients(models[backend], graph)

    def measure(backend: str) -> tuple[float, str]:
        model = models[backend]
        runs = [_get_gradients(model, graph) for _ in range(5)]
        if not (runs[0] - expected).norm() <= 1e-3 * expected.norm():
            raise AssertionError(f"the gradients of the backend '{backend}' are wrong")
        optimizer = torch.optim.Adam(model.parameters())
        microseconds = timing.microseconds(
            lambda: graph_network.train_step(model, optimizer, graph), lambda _: synchronize(device)
        )
        is_reproducible = all(torch.equal(run, runs[0]) for run in runs)
        return microseconds / 1e3, "same bits" if is_reproducible else "bits vary"

    (own, own_bits), (peer, peer_bits) = measure("idx"), measure("inductor")
    idx.synchronize()
    return (
        f"{nodes} nodes, {edges} edges, {features} features, {mode}: "
        f"idx {own:.2f} ms ({own_bits}), "
        f"torch.compile {peer:.2f} ms ({peer_bits}), ratio {peer / own:.2f}"
    )


def time_steps(device: str, is_small: bool) -> Iterator[str]:
    for graph in _SMALL_GRAPHS if is_small else _CPU_GRAPHS if device == "cpu" else _GRAPHS:
        yield _time_step(*graph, device)
