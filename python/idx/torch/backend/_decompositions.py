# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The table of decompositions: Inductor's, with those of the guards and rewrites in their place."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from torch._inductor.decomposition import select_decomp_table

from idx.torch.backend._guards import decompositions as guards
from idx.torch.backend._rewrites import bags, spellings

_OWN = (guards.DECOMPOSITIONS, spellings.DECOMPOSITIONS, bags.DECOMPOSITIONS)


def _try_in_turn(entries: Sequence[Callable[..., Any]], *args: Any, **kwargs: Any) -> Any:
    results = (entry(*args, **kwargs) for entry in entries)
    return next((result for result in results if result is not NotImplemented), NotImplemented)


class Decompositions(dict[Any, Callable[..., Any]]):
    def __init__(self) -> None:
        super().__init__(select_decomp_table())
        for op in {op for table in _OWN for op in table}:
            self[op] = functools.partial(_try_in_turn, [table[op] for table in _OWN if op in table])

    def __reduce__(self) -> tuple[Any, ...]:
        # Newer versions of PyTorch pickle the table for the cache key, which its entries refuse.
        return Decompositions, ()
