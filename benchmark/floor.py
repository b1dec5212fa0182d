# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The time in which a plain copy moves as many bytes as a computation must."""

import torch

from benchmark import timing
from benchmark.contender import synchronize


def measure_copy_rate(device: str) -> float:
    """Returns the bytes read and written in a second."""
    # Far larger than the caches.
    source = torch.randn(1 << (28 if device == "cuda" else 25), device=device)
    dest = torch.empty_like(source)
    elapsed = timing.microseconds(lambda: dest.copy_(source), lambda _: synchronize(device))
    return 2 * int(source.nbytes) / elapsed * 1e6


def microseconds(least_bytes: int, copy_rate: float) -> float:
    return least_bytes / copy_rate * 1e6
