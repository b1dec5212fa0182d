# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A DLRM after facebookresearch/dlrm, with dense gradients."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmark.models.task import Source, Task

_DENSE_FEATURES = 13


class _Dlrm(nn.Module):
    pairs: Tensor

    def __init__(self, rows: Sequence[int], width: int, hidden: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.EmbeddingBag(count, width, mode="sum") for count in rows)
        for weight in self.tables.parameters():
            nn.init.normal_(weight, std=0.05)
        self.register_buffer("pairs", torch.tril_indices(len(rows) + 1, len(rows) + 1, -1))
        self.bottom = nn.Sequential(
            nn.Linear(_DENSE_FEATURES, hidden), nn.ReLU(), nn.Linear(hidden, width), nn.ReLU()
        )
        self.top = nn.Sequential(
            nn.Linear(width + self.pairs.shape[1], hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden // 2),
            nn.ReLU(),
            nn.Linear(hidden // 2, 1),
        )

    def forward(self, dense: Tensor, ids: list[Tensor], offsets: list[Tensor]) -> Tensor:
        x = self.bottom(dense)
        bags = [table(*bag) for table, *bag in zip(self.tables, ids, offsets, strict=True)]
        features = torch.stack([x, *bags], 1)
        products = torch.bmm(features, features.transpose(1, 2))
        logits: Tensor = self.top(torch.cat([x, products[:, self.pairs[0], self.pairs[1]]], 1))
        return logits


def dlrm(source: Source) -> Task:
    batch, width, hidden = source.size((8192, 64, 512), (32, 16, 16))
    rows = source.size([1_000_000, 500_000, 200_000, 100_000, 20_000, 5_000, 500, 20], [500, 20])
    mean_lengths = source.size([20, 40, 10, 5, 3, 1, 1, 1], [5, 2])
    lengths = [source.rng.integers(1, 2 * mean, batch) for mean in mean_lengths]
    ids = [source.power_law(r, int(n.sum()), 1.05) for r, n in zip(rows, lengths, strict=True)]
    offsets = [source.tensor(np.cumsum(n) - n) for n in lengths]
    clicks = source.tensor(source.rng.integers(0, 2, (batch, 1))).float()
    with torch.device(source.device):
        module = _Dlrm(rows, width, hidden)
    return Task(
        module,
        (source.normal(batch, _DENSE_FEATURES), ids, offsets),
        lambda logits: functional.binary_cross_entropy_with_logits(logits, clicks),
        f"batch {batch}, {len(rows)} tables, {sum(rows)} rows of {width}, {sum(map(len, ids))} ids",
    )
