# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Recognises updates that are gathered rows, weighted or not: the messages of a graph network."""

from dataclasses import dataclass

import torch
from torch.fx import Node

from idx.torch import _addressing
from idx.torch._addressing import Addressing, Unsuitable
from idx.torch._graph import (
    CONVERT,
    Builder,
    always_equal,
    arguments,
    aten,
    estimate,
    operand,
    skip_idle_views,
    value,
    view_root,
)
from idx.torch._scatters import Scatter

_REAL_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


@dataclass(frozen=True)
class Messages:
    """The updates are `table[source] * weights`, and are summed in the dtype of these two."""

    table: Node
    source: Addressing
    weights: Node | None


def recognize(scatter: Scatter) -> Messages | None:
    """Adds the conversions that the result names, which are dead code until it is used."""
    # Narrow messages take less memory than their sort, and idx has better strategies for them.
    if not (scatter.addressing.is_by_rows and scatter.is_wide and scatter.padding_row == -1):
        return None
    product = _before_conversion(scatter.updates)
    candidates: list[tuple[object, object]] = [(product, None)]
    if product.target == aten.mul.Tensor:
        left, right = product.args
        candidates = [(left, right), (right, left)]
    for rows, weights in candidates:
        if isinstance(rows, Node) and isinstance(weights, Node | None):
            messages = _match(scatter, product, rows, weights)
            if messages is not None:
                return messages
    return None


def _match(scatter: Scatter, product: Node, rows: Node, weights: Node | None) -> Messages | None:
    build, result = Builder(scatter.node), value(scatter.node)
    if not _is_real_tensor(rows, result) or not (
        weights is None or _is_real_tensor(weights, result)
    ):
        return None
    lookup = _row_lookup(build, _before_conversion(rows))
    if lookup is None or not always_equal(value(rows).shape, value(scatter.updates).shape):
        return None
    table, source = lookup
    if value(source.index[0]).device != result.device or _is_overwritten(table):
        return None

    # Under autocast the factors and the sum differ in dtype. Converting rows before they are
    # gathered gives the same values, but pays only if the table is no larger than the messages.
    dtype = torch.promote_types(value(product).dtype, result.dtype)
    converted = build.convert(build.convert(table, value(rows).dtype), dtype)
    largest = max(estimate(value(table).shape[0]), estimate(result.shape[0]))
    if (converted is not table or dtype != result.dtype) and largest > scatter.count:
        return None
    return Messages(converted, source, None if weights is None else build.convert(weights, dtype))


def _is_real_tensor(node: Node, result: torch.Tensor) -> bool:
    fake = node.meta.get("val")
    return (
        isinstance(fake, torch.Tensor)
        and fake.dtype in _REAL_FLOATS
        and result.dtype in _REAL_FLOATS
        and fake.device == result.device
    )


def _before_conversion(node: Node) -> Node:
    node = skip_idle_views(node)
    if node.target == CONVERT and value(operand(node)).dtype in _REAL_FLOATS:
        return skip_idle_views(operand(node))
    return node


def _row_lookup(build: Builder, node: Node) -> tuple[Node, Addressing] | None:
    try:
        if node.target in (aten.index.Tensor, aten._unsafe_index.Tensor):
            source = _addressing.advanced(arguments(node)["indices"])
        elif node.target == aten.embedding.default:
            source = _addressing.along_axis(arguments(node)["indices"], 0, wrap=False)
        elif node.target == aten.gather.default:
            given = arguments(node)
            source = _addressing.elementwise(build, given["self"], given["dim"], given["index"])
        else:
            return None
    except Unsuitable:
        return None
    return (operand(node), source) if source.is_by_rows else None


def _is_overwritten(table: Node) -> bool:
    """Whether the table is an input that the graph writes, so that a later read may differ."""
    root = view_root(table)
    return any(user.target == aten.copy_.default and user.args[0] is root for user in root.users)
