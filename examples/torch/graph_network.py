# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Trains a graph convolutional network, written in plain PyTorch, with the idx backend.

    python examples/torch/graph_network.py

Each layer's gather, multiplication and sum become one kernel in either direction, and the edges
are sorted once for the forward pass and once for the backward pass.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

import idx.torch

CLASSES = 40


class Graph(NamedTuple):
    features: Tensor  # [nodes, features]
    source: Tensor  # [edges]
    destination: Tensor  # [edges]
    weights: Tensor  # [edges]
    labels: Tensor  # [nodes]


def make_graph(
    nodes: int, edges: int, features: int, device: torch.device | str = "cpu", seed: int = 0
) -> Graph:
    """Returns a random graph whose edges are in no order. A seed means the same on any device."""
    generator = torch.Generator().manual_seed(seed)
    graph = Graph(
        features=torch.randn(nodes, features, generator=generator),
        source=torch.randint(nodes, (edges,), generator=generator),
        destination=torch.randint(nodes, (edges,), generator=generator),
        weights=torch.rand(edges, generator=generator),
        labels=torch.randint(CLASSES, (nodes,), generator=generator),
    )
    return Graph(*(tensor.to(device) for tensor in graph))


class GraphConvolution(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, graph: Graph, edge_scale: Tensor, own_scale: Tensor) -> Tensor:
        hidden: Tensor = self.linear(x)
        messages = hidden[graph.source] * edge_scale[:, None]
        received = messages.new_zeros(hidden.shape).index_add(0, graph.destination, messages)
        return received + hidden * own_scale[:, None] + self.bias


class GraphNetwork(nn.Module):
    """Classifies nodes. Calling it gives the loss, so that the loss is compiled with it."""

    def __init__(self, features: int, hidden: int = 128, layers: int = 3) -> None:
        super().__init__()
        widths = [features, *[hidden] * (layers - 1), CLASSES]
        self.layers = nn.ModuleList(GraphConvolution(*pair) for pair in pairwise(widths))

    def logits(self, graph: Graph) -> Tensor:
        # Symmetric normalisation, with a loop of weight 1 at each node.
        loops = graph.weights.new_ones(graph.features.shape[0])
        degree = loops.index_add(0, graph.destination, graph.weights)
        scale = degree.rsqrt()
        edge_scale = scale[graph.source] * graph.weights * scale[graph.destination]
        x = graph.features
        for depth, layer in enumerate(self.layers):
            x = layer(x.relu() if depth else x, graph, edge_scale, 1 / degree)
        return x

    def forward(self, graph: Graph) -> Tensor:
        return nn.functional.cross_entropy(self.logits(graph), graph.labels)


def train_step(
    model: Callable[[Graph], Tensor], optimizer: torch.optim.Optimizer, graph: Graph
) -> Tensor:
    """Takes one step with a `GraphNetwork`, compiled or not, and returns the loss before it."""
    optimizer.zero_grad()
    loss = model(graph)
    loss.backward()  # type: ignore[no-untyped-call]
    optimizer.step()
    return loss.detach()


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    graph = make_graph(nodes=200, edges=2000, features=16, device=device)
    model = GraphNetwork(features=16, hidden=32).to(device)
    print(idx.torch.explain(model, graph))

    compiled = torch.compile(model, backend="idx")
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(5):
        print(f"step {step}: loss {train_step(compiled, optimizer, graph):.4f}")


if __name__ == "__main__":
    main()
