# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Trains an embedding table whose rows are split between two local processes.

    python examples/torch/sharded_table.py

Every process sees all the ids. With `out_of_bounds="drop"`, those of another process's rows read
zeros and get no gradient, so nothing has to be masked or compacted, and no shape depends on data.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

import idx.torch

PROCESSES = 2
STEPS = 5
LEARNING_RATE = 10.0


class SumOverProcesses(torch.autograd.Function):
    """Every process computes the same loss from the sum, so the gradient needs no exchange."""

    @staticmethod
    def forward(ctx: Any, part: Tensor) -> Tensor:
        total = part.clone()
        dist.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return grad


class ShardedTable(nn.Module):
    def __init__(self, rows: Tensor, first_row: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(rows.clone())
        self.first_row = first_row

    def forward(self, ids: Tensor) -> Tensor:
        # The ids of earlier shards become negative, and must not count from the end.
        mine = idx.torch.gather(self.rows, ids - self.first_row, out_of_bounds="drop", wrap=False)
        total: Tensor = SumOverProcesses.apply(mine)  # type: ignore[no-untyped-call]
        return total


def make_problem() -> tuple[Tensor, Tensor, Tensor]:
    """Returns the initial table, the ids and the vectors that they should give."""
    generator = torch.Generator().manual_seed(0)
    table = torch.randn(21, 8, generator=generator)
    ids = torch.randint(len(table), (64,), generator=generator)
    return table, ids, torch.randn(table.shape, generator=generator)[ids]


def train_shard(rank: int, directory: Path) -> None:
    store = (directory / "store").as_uri()
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=PROCESSES)
    table, ids, targets = make_problem()
    shards = table.tensor_split(PROCESSES)
    model = ShardedTable(shards[rank], first_row=sum(map(len, shards[:rank])))
    for step in range(STEPS):
        loss = nn.functional.mse_loss(model(ids), targets)
        (gradient,) = torch.autograd.grad(loss, model.rows)
        with torch.no_grad():
            model.rows.sub_(gradient, alpha=LEARNING_RATE)
        if rank == 0:
            print(f"step {step}: loss {loss.item():.4f}")
    torch.save(model.rows.detach(), directory / f"shard{rank}.pt")
    dist.destroy_process_group()


def main() -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        torch.multiprocessing.spawn(train_shard, (directory,), PROCESSES)  # type: ignore[attr-defined,no-untyped-call]
        table = torch.cat([torch.load(directory / f"shard{rank}.pt") for rank in range(PROCESSES)])
    print("sum of each trained row:", *(f"{total:.5f}" for total in table.sum(1).tolist()))


if __name__ == "__main__":
    main()
