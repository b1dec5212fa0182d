# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The table of decompositions: Inductor's, with those of the guards and rewrites in their place."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from torch._inductor.decomposition import select_decomp_table

from idx.torch.backend._guards import decompositions as guards
from idx.torch.backend._rewrites import bags, ranks, spellings

Decomposition = Callable[..., Any]


def _try_in_turn(entries: list[Decomposition], *args: Any, **kwargs: Any) -> Any:
    for entry in entries:
        if (result := entry(*args, **kwargs)) is not NotImplemented:
            return result
    return NotImplemented


class Decompositions(dict[Any, Decomposition]):
    def __init__(self) -> None:
        super().__init__(select_decomp_table())
        tables = [module.DECOMPOSITIONS for module in (guards, spellings, ranks, bags)]
        for op in itertools.chain(*tables):
            self[op] = functools.partial(_try_in_turn, [own[op] for own in tables if op in own])

    def __reduce__(self) -> tuple[Any, ...]:
        # Newer versions of PyTorch pickle the table for the cache key, which its entries refuse.
        return Decompositions, ()
