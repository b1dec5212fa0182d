# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The table of decompositions: Inductor's, with those of the guards and rewrites in their place."""

from collections.abc import Callable
from typing import Any

from torch._inductor.decomposition import select_decomp_table

from idx.torch.backend._guards import decompositions as guards
from idx.torch.backend._rewrites import bags, spellings


class Decompositions(dict[Any, Callable[..., Any]]):
    def __init__(self) -> None:
        own = guards.DECOMPOSITIONS | spellings.DECOMPOSITIONS | bags.DECOMPOSITIONS
        super().__init__(select_decomp_table() | own)

    def __reduce__(self) -> tuple[Any, ...]:
        # Newer versions of PyTorch pickle the table for the cache key, which its entries refuse.
        return Decompositions, ()
