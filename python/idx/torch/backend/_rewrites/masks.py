# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Replaces an `index_put` with masks, for whose count Inductor would make the host wait."""

from collections.abc import Sequence

import torch
from torch.fx import Node

from idx.torch._ops import gradient_ops
from idx.torch.backend._analysis import collisions
from idx.torch.backend._analysis.addressing import Unsuitable, is_mask
from idx.torch.backend._analysis.graph import CONVERT, Builder, arguments, aten, is_one, value
from idx.torch.backend._analysis.scatters import check_data, updates_an_input
from idx.torch.backend._report import Decision, decide, get_name


def is_masked_put(node: Node) -> bool:
    return node.target == aten.index_put.default and any(map(is_mask, arguments(node)["indices"]))


def replace_put(node: Node) -> Decision:
    try:
        result = _emit(node)
    except Unsuitable as reason:
        return decide(node, None, str(reason))
    decision = decide(
        node, get_name(gradient_ops.index_put), "the host does not wait for its masks"
    )
    node.replace_all_uses_with(Builder(node).lay_out_like(result, value(node)))
    node.graph.erase_node(node)
    return decision


def _emit(node: Node) -> Node:
    given, build = arguments(node), Builder(node)
    dest, source, accumulate = given["self"], given["values"], given["accumulate"]
    present = [index for index in given["indices"] if index is not None]
    # Inductor makes a `where` of one value, and writes an input without a copy.
    if len(present) == 1 and (is_one(value(source).numel()) or updates_an_input(node)):
        raise Unsuitable(collisions.NO_DUPLICATES)
    if any(is_mask(index) and not value(index).ndim for index in present):
        raise Unsuitable("its mask has no axes")
    check_data(
        value(dest), value(source), list(map(value, present)), "sum" if accumulate else "last"
    )

    axes = _list_addressed_axes(given["indices"])
    others = [axis for axis in range(value(dest).ndim) if axis not in axes]
    rank = max(1 if is_mask(index) else value(index).ndim for index in present)
    if value(source).ndim > rank + len(others):
        raise Unsuitable("its values have more axes than it addresses")
    if axes[0] and axes[-1] - axes[0] + 1 == len(axes):
        source = _move_to_front(build, source, range(axes[0], axes[0] + rank), rank + len(others))
    indices = [
        build.call(CONVERT, i, torch.bool) if value(i).dtype == torch.uint8 else i for i in present
    ]
    table = build.permute(dest, [*axes, *others])
    result = build.call(gradient_ops.index_put, table, source, indices, accumulate)
    return build.unpermute(result, [*axes, *others])


def _list_addressed_axes(indices: Sequence[Node | None]) -> list[int]:
    is_addressed: list[bool] = []
    for index in indices:
        is_addressed += [index is not None] * (value(index).ndim if index and is_mask(index) else 1)
    return [axis for axis, holds in enumerate(is_addressed) if holds]


def _move_to_front(build: Builder, source: Node, axes: range, rank: int) -> Node:
    """`axes` count as they would once `source` is broadcast to `rank`."""
    while value(source).ndim < rank:
        source = build.call(aten.unsqueeze.default, source, 0)
    return build.permute(source, [*axes, *(axis for axis in range(rank) if axis not in axes)])
