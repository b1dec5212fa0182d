# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyG's networks that classify the nodes of one large graph."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import nn as geometric

from benchmark.models.task import Source, Task

# The nodes, edges and classes of ogbn-arxiv.
_ARXIV, _CLASSES = (169_343, 1_166_243), 40


class _Transformer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = geometric.TransformerConv(width, width // 4, heads=4)
        self.second = geometric.TransformerConv(width, width // 4, heads=4)
        self.out = nn.Linear(width, _CLASSES)

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        logits: Tensor = self.out(self.second(self.first(x, edges).relu(), edges).relu())
        return logits


def _classify(
    source: Source, make: Callable[[int], nn.Module], layers: int, size: tuple[int, int] = _ARXIV
) -> Task:
    """`make` takes the width."""
    (nodes, count), width = source.size(size, (200, 1500)), source.size(128, 16)
    edges = torch.stack([source.power_law(nodes, count, exponent) for exponent in (0.5, 0.7)])
    labels = source.tensor(source.rng.integers(0, 16, nodes))
    degree = int(edges[1].bincount().max())
    return Task(
        make(width).to(source.device),
        (source.normal(nodes, width), edges),
        lambda logits: functional.cross_entropy(logits, labels),
        f"{nodes} nodes, {count} edges, in-degree up to {degree}, width {width}, {layers} layers",
    )


def gcn(source: Source) -> Task:
    layers = source.size(3, 2)
    return _classify(source, lambda width: geometric.GCN(width, width, layers, _CLASSES), layers)


def sage(source: Source) -> Task:
    layers = source.size(3, 2)
    return _classify(
        source,
        lambda width: geometric.GraphSAGE(width, width, layers, _CLASSES, aggr="mean"),
        layers,
    )


def gat(source: Source) -> Task:
    return _classify(source, lambda width: geometric.GAT(width, width, 2, width, heads=4), 2)


def tconv(source: Source) -> Task:
    return _classify(source, _Transformer, 2, (80_000, 550_000))
