# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""How a GPU (docs/scatter.md) and a CPU (docs/cpu.md) differ, for the choices."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch.fx import Node

from idx.torch.backend._analysis.graph import value
from idx.torch.backend._analysis.traffic import CACHED_BYTES


class Crowd(NamedTuple):
    """Scatters with at most these columns and elements, and at least these updates for each."""

    columns: float
    elements: int
    updates: int


@dataclass(frozen=True)
class Traits:
    # idx needs no sort for a sum of up to this many columns, and likewise for an extreme.
    unsorted_sum_columns: int
    unsorted_extreme_columns: int
    # Nor for up to this many indices, or for these, which add to copies of the destination.
    unsorted_indices: int
    crowds: tuple[Crowd, ...]
    # Narrow updates of up to this size gain by an order that is there anyway.
    ordered_bytes: int
    # For shorter rows, PyTorch's own `scatter_add` is reproducible, and no slower.
    least_summed_row: int
    # Inductor's code is several times slower than idx's if it stores bools,
    stores_bools_slowly: bool
    # if it computes on gathered rows that are shorter than this,
    slow_row_bytes: int
    # or if its result is this large, and so lies in fresh pages. idx asks for huge ones.
    slow_result_bytes: float


TRAITS = {
    "cuda": Traits(
        unsorted_sum_columns=6,
        unsorted_extreme_columns=8,
        unsorted_indices=56 << 10,
        crowds=(),
        ordered_bytes=2 * CACHED_BYTES,
        least_summed_row=0,
        stores_bools_slowly=False,
        slow_row_bytes=0,
        slow_result_bytes=math.inf,
    ),
    "cpu": Traits(
        unsorted_sum_columns=4,
        unsorted_extreme_columns=4,
        unsorted_indices=0,
        crowds=(Crowd(math.inf, 1 << 15, 4), Crowd(16, 1 << 19, 16)),
        ordered_bytes=0,
        least_summed_row=4,
        stores_bools_slowly=True,
        # It copies part of a vector through the stack, where AVX-512 has a cheap mask.
        slow_row_bytes=32 if torch.backends.cpu.get_cpu_capability() == "AVX2" else 0,
        slow_result_bytes=32 << 20,
    ),
}


def get_traits(node: Node) -> Traits:
    """idx takes nothing on another device, for which any will do."""
    return TRAITS.get(value(node).device.type, TRAITS["cuda"])
