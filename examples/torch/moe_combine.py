# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Trains a mixture-of-experts layer, whose dispatch and combine share one sort.

    python examples/torch/moe_combine.py

The combine sums each token's expert outputs, and the backward pass of the dispatch sums each
token's gradients. Both add at the same indices, so one prepared sort serves them.
"""

import torch
from torch import Tensor, nn

import idx.torch


class MixtureOfExperts(nn.Module):
    def __init__(self, width: int, experts: int, chosen: int) -> None:
        super().__init__()
        self.chosen = chosen
        self.router = nn.Linear(width, experts)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
            for _ in range(experts)
        )

    def forward(self, x: Tensor) -> Tensor:
        scores, choices = self.router(x).topk(self.chosen)
        # A slot is one choice of one token. Sorted by expert, each expert's slots are a block.
        slots = choices.flatten().argsort(stable=True)
        tokens = slots // self.chosen
        gates = scores.softmax(-1).flatten()[slots]
        loads = choices.flatten().bincount(minlength=len(self.experts)).tolist()

        order = idx.torch.sort_indices(tokens, x.shape)
        blocks = torch.split(idx.torch.gather(x, tokens, order=order), loads)
        outputs = torch.cat([run(block) for run, block in zip(self.experts, blocks, strict=True)])
        return idx.torch.scatter_add(x.shape, tokens, outputs * gates[:, None], order=order)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    layer = MixtureOfExperts(width=16, experts=4, chosen=2).to(device)
    x = torch.randn(128, 16, device=device)
    optimizer = torch.optim.Adam(layer.parameters(), lr=0.01)
    for step in range(5):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(layer(x), x.sin())
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
