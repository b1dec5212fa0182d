# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""How a GPU (docs/scatter.md) and a CPU (docs/cpu.md) differ, for the choices."""

from dataclasses import dataclass

from torch.fx import Node

from idx.torch.backend._analysis.graph import value
from idx.torch.backend._analysis.traffic import CACHED_BYTES


@dataclass(frozen=True)
class Traits:
    # idx needs no sort for a sum of up to this many columns, and likewise for an extreme.
    unsorted_sum_columns: int
    unsorted_extreme_columns: int
    # Nor for up to this many indices, or a crowded destination of up to this many elements.
    unsorted_indices: int
    unsorted_dest_elements: int
    # Narrow updates of up to this size gain by an order that is there anyway.
    ordered_bytes: int
    # For shorter rows, PyTorch's own `scatter_add` is reproducible, and no slower.
    least_summed_row: int


TRAITS = {
    "cuda": Traits(
        unsorted_sum_columns=6,
        unsorted_extreme_columns=8,
        unsorted_indices=56 << 10,
        unsorted_dest_elements=0,
        ordered_bytes=2 * CACHED_BYTES,
        least_summed_row=0,
    ),
    "cpu": Traits(
        unsorted_sum_columns=4,
        unsorted_extreme_columns=4,
        unsorted_indices=0,
        unsorted_dest_elements=1 << 15,
        ordered_bytes=0,
        least_summed_row=4,
    ),
}


def get_traits(node: Node) -> Traits:
    return TRAITS[value(node).device.type]
