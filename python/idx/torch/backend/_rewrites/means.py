# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Turns `sum / count.clamp(min=1)`, as PyG spells a mean, into one scatter.

The division would take a pass of its own over the sums.
"""

import contextlib
import math

from torch.fx import Graph, Node

from idx.torch.backend._analysis.addressing import Unsuitable, repeats
from idx.torch.backend._analysis.graph import (
    Builder,
    always_equal,
    aten,
    is_contiguous,
    operand,
    value,
)
from idx.torch.backend._analysis.scatters import Scatter, recognize

_SUMS = (aten.index_add.default, aten.scatter_add.default)
_SPREADS = (aten.expand.default, aten.unsqueeze.default, aten.view.default)


def restate_means(graph: Graph) -> None:
    for quotient in graph.find_nodes(op="call_function", target=aten.div.Tensor):
        sums = _find_sum(quotient.args[0])
        if sums and list(sums.node.users) == [quotient] and _is_count(quotient.args[1], sums):
            _restate(quotient, sums)


def _find_sum(node: object) -> Scatter | None:
    """Returns None unless `node` sums whole rows into zeros, by one vector of indices."""
    with contextlib.suppress(Unsuitable):
        if isinstance(node, Node) and node.target in _SUMS and (sums := recognize(node)):
            addressing = sums.addressing
            is_by_rows = addressing.axis == 0 and len(addressing.positions) == 1
            return sums if sums.dest is None and is_by_rows and not addressing.permutes else None
    return None


def _is_count(divisor: object, sums: Scatter) -> bool:
    if not isinstance(divisor, Node) or not hasattr(divisor.meta.get("val"), "shape"):
        return False
    spread, clamped, rows = value(divisor), divisor, sums.shape[:1]
    while clamped.target in _SPREADS:
        clamped = operand(clamped)
    if clamped.target != aten.clamp_min.default or clamped.args[1] != 1:
        return False
    counts = _find_sum(operand(clamped))
    return (
        counts is not None
        and counts.counts
        and counts.addressing.has_index_of(sums.addressing)
        and always_equal([math.prod(counts.shape), counts.shape[0], spread.shape[0]], [*rows] * 3)
        and spread.ndim == len(sums.shape)
        and all(repeats(spread, axis) for axis in range(1, spread.ndim))
    )


def _restate(quotient: Node, sums: Scatter) -> None:
    result = value(sums.node)
    is_alike = value(quotient).dtype == result.dtype and all(
        map(is_contiguous, (result, value(quotient)))
    )
    # Narrow sums have faster strategies than narrow means.
    if not (is_alike and result.is_floating_point() and sums.is_wide):
        return
    build, (index,) = Builder(quotient), sums.addressing.index
    for _ in range(1, result.ndim):
        index = build.call(aten.unsqueeze.default, index, -1)
    index = build.call(aten.expand.default, index, build.extents(sums.updates))
    operands = operand(sums.node), 0, index, sums.updates
    mean = build.call(aten.scatter_reduce.two, *operands, "mean", include_self=False)
    quotient.replace_all_uses_with(mean)
    quotient.graph.erase_node(quotient)
    quotient.graph.erase_node(sums.node)
