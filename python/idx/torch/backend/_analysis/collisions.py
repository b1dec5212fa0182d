# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Finds the scatters whose result cannot depend on the order of their updates.

Those are left to Inductor, which fuses them with their producers.
"""

import math
import operator

from torch.fx import Node

from idx.torch.backend._analysis.addressing import Addressing, Unsuitable, repeats
from idx.torch.backend._analysis.graph import (
    always_equal,
    arguments,
    aten,
    estimate,
    get_fill,
    is_one,
    operand,
    prims,
    skip_idle_views,
    value,
    view_root,
)

SAME_WRITES = "its writers all write the same, so it is reproducible already"
NO_DUPLICATES = "no two of its updates can meet, so it is reproducible already"
_SORTS = (aten.sort.default, aten.sort.stable, aten.topk.default)


def check_may_collide(addressing: Addressing) -> None:
    positions = addressing.positions
    if is_one(math.prod(positions[addressing.batch_dims :])) or any(
        (_counts_upwards(index) or _is_sort_order(index, 0, rank=1))
        and always_equal([value(index).numel()], [math.prod(positions)])
        for index in addressing.index
    ):
        raise Unsuitable(NO_DUPLICATES)


def check_may_repeat_along(index: Node, axis: int) -> None:
    """For an index with an entry for each element, as in the gradient of a sort."""
    if _is_sort_order(index, axis, value(index).ndim):
        raise Unsuitable(NO_DUPLICATES)


def check_writers_differ(addressing: Addressing, updates: Node) -> None:
    count = len(addressing.positions) - addressing.batch_dims
    axes = range(addressing.axis, addressing.axis + count)
    if get_fill(updates) is not None or all(repeats(value(updates), axis) for axis in axes):
        raise Unsuitable(SAME_WRITES)


def _counts_upwards(index: Node) -> bool:
    root = view_root(index)
    if root.target != prims.iota.default or 0 in map(estimate, value(index).stride()):
        return False
    return all(isinstance(n := root.kwargs[key], int) and n >= 0 for key in ("start", "step"))


def _is_sort_order(index: Node, axis: int, rank: int) -> bool:
    root = skip_idle_views(index)
    if root.target is not operator.getitem or root.args[1] != 1 or value(root).ndim != rank:
        return False
    sort = operand(root)
    return sort.target in _SORTS and (arguments(sort)["dim"] - axis) % rank == 0
