# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyG's networks on batches of small molecules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import nn as geometric

from benchmark.models.task import Source, Task

_ELEMENTS = 119
_CUTOFF = 5.0

# Returns the edges of a molecule, given the positions of its atoms.
_Connect = Callable[[np.random.Generator, NDArray[Any]], NDArray[Any]]


@dataclass(frozen=True)
class _Batch:
    count: int
    # For each atom, its molecule.
    owners: Tensor
    positions: Tensor
    edges: Tensor

    def describe(self) -> str:
        return f"{self.count} molecules, {len(self.owners)} atoms, {self.edges.shape[1]} edges"


def _bonds(rng: np.random.Generator, positions: NDArray[Any]) -> NDArray[Any]:
    """A tree and one ring, in both directions."""
    children = np.arange(1, len(positions))
    parents = np.maximum(children - rng.integers(1, 4, len(children)), 0)
    edges = np.stack([np.r_[children, 0], np.r_[parents, 5]])
    return np.concatenate([edges, edges[::-1]], 1)


def _neighbours(_: np.random.Generator, positions: NDArray[Any]) -> NDArray[Any]:
    distances = np.linalg.norm(positions[:, None] - positions[None], axis=-1)
    return np.stack(np.nonzero((distances < _CUTOFF) & (distances > 0)))


def _draw(source: Source, count: int, atoms: tuple[int, int], connect: _Connect) -> _Batch:
    rng = source.rng
    sizes = rng.integers(*atoms, count)
    positions, edges = [], []
    for size, start in zip(sizes, np.cumsum(sizes) - sizes, strict=True):
        # Atoms lie near the points of a grid, so that none are too close.
        side = int(np.ceil(size ** (1 / 3)))
        cells = np.stack(np.unravel_index(rng.permutation(side**3)[:size], (side,) * 3), 1)
        positions.append(cells * 1.9 + rng.normal(0, 0.2, (size, 3)))
        edges.append(connect(rng, positions[-1]) + start)
    return _Batch(
        count,
        source.tensor(np.repeat(np.arange(count), sizes)),
        source.tensor(np.concatenate(positions).astype(np.float32)),
        source.tensor(np.concatenate(edges, 1)),
    )


class _Gin(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.atom, self.out = nn.Embedding(_ELEMENTS, width), nn.Linear(width, 1)
        self.gin = geometric.GIN(width, width, layers, norm="batch_norm")

    def forward(self, elements: Tensor, edges: Tensor, owners: Tensor, count: int) -> Tensor:
        atoms = self.gin(self.atom(elements), edges)
        prediction: Tensor = self.out(geometric.global_mean_pool(atoms, owners, count))
        return prediction


def gin(source: Source) -> Task:
    width, layers = source.size((300, 5), (16, 2))
    batch = _draw(source, source.size(1024, 8), (10, 42), _bonds)
    target = source.normal(batch.count, 1)
    elements = source.power_law(_ELEMENTS, len(batch.owners), 2.5)
    return Task(
        _Gin(width, layers).to(source.device),
        (elements, batch.edges, batch.owners, batch.count),
        lambda prediction: functional.mse_loss(prediction, target),
        f"{batch.describe()}, width {width}, {layers} layers",
    )


class _Forces(nn.Module):
    def __init__(self, batch: _Batch, width: int, layers: int, gaussians: int) -> None:
        super().__init__()
        edges, add = batch.edges, geometric.SumAggregation()

        def find_neighbours(positions: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
            return edges, (positions[edges[0]] - positions[edges[1]]).norm(dim=-1)

        self.net = geometric.SchNet(width, width, layers, gaussians, _CUTOFF, find_neighbours)
        # SchNet's own would read the number of molecules from the device.
        del self.net.readout
        self.net.readout = lambda x, owners, dim: add.reduce(x, owners, None, batch.count, dim)

    def forward(self, elements: Tensor, positions: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        positions = positions.detach().requires_grad_()
        energies = self.net(elements, positions, owners)
        return energies, -torch.autograd.grad(energies.sum(), positions, create_graph=True)[0]


def schnet(source: Source) -> Task:
    width, layers, gaussians = source.size((128, 3, 50), (16, 1, 10))
    batch = _draw(source, source.size(128, 3), source.size((15, 45), (6, 12)), _neighbours)
    elements = source.power_law(9, len(batch.owners), 1.5) + 1
    energies, forces = source.normal(batch.count, 1), source.normal(len(elements), 3)
    return Task(
        _Forces(batch, width, layers, gaussians).to(source.device),
        (elements, batch.positions, batch.owners),
        lambda out: (
            functional.mse_loss(out[0], energies) + 10 * functional.mse_loss(out[1], forces)
        ),
        f"{batch.describe()}, width {width}, {layers} layers, with forces",
        differentiates=True,
    )
