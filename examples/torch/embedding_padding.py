# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Trains a bag-of-tokens classifier on padded sequences.

    python examples/torch/embedding_padding.py

Half of the tokens are padding. Atomic adds would queue up on that one row, while the time of
idx's sum hardly depends on how the indices are spread.
"""

import torch
from torch import Tensor, nn

import idx.torch

PADDING = 0


def make_batch(
    sequences: int, length: int, vocabulary: int, device: torch.device | str = "cpu", seed: int = 0
) -> tuple[Tensor, Tensor]:
    """Returns padded tokens, and for each sequence whether its first token is odd."""
    generator = torch.Generator().manual_seed(seed)
    tokens = torch.randint(1, vocabulary, (sequences, length), generator=generator)
    lengths = torch.randint(1, length + 1, (sequences, 1), generator=generator)
    tokens[torch.arange(length) >= lengths] = PADDING
    return tokens.to(device), (tokens[:, 0] % 2).to(device)


class BagOfTokens(nn.Module):
    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(vocabulary, width))
        with torch.no_grad():
            self.table[PADDING] = 0  # It gets no gradient, so it stays zero.
        self.classifier = nn.Linear(width, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        vectors = idx.torch.embedding(tokens, self.table, padding_idx=PADDING)
        lengths = (tokens != PADDING).sum(1, keepdim=True)
        logits: Tensor = self.classifier(vectors.sum(1) / lengths)
        return logits


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    tokens, labels = make_batch(sequences=64, length=12, vocabulary=50, device=device)
    model = BagOfTokens(vocabulary=50, width=16).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    for step in range(5):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(tokens), labels)
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        print(f"step {step}: loss {loss.item():.4f}")
    print(f"largest entry of the padding row: {model.table[PADDING].abs().max().item()}")


if __name__ == "__main__":
    main()
