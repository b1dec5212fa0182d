# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The rules by which `torch.vmap` runs each operator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from idx.torch._ops import bag_ops, edge_ops, gradient_ops, indexed_ops, reduction_ops, softmax_ops
from idx.torch._ops.arrays import is_extreme
from idx.torch._ops.library import Operator, vectorize

Named = dict[str, Any]
# The results, and the mapped axis of all or of each.
Mapped = tuple[Any, int | tuple[int | None, ...]]


def _is_mapped(axis: Any) -> bool:
    return any(map(_is_mapped, axis)) if isinstance(axis, list) else axis is not None


def _put_first(x: Tensor, axis: int | None, size: int) -> Tensor:
    return x.expand(size, *x.shape) if axis is None else x.movedim(axis, 0)


def _select(value: Any, axis: Any, position: int) -> Any:
    if isinstance(axis, list):
        return [_select(*pair, position) for pair in zip(value, axis, strict=True)]
    return value if axis is None else value.select(axis, position)


@dataclass(frozen=True)
class _Rule:
    operator: Operator
    # The tensors that take an axis more at the end, and the shapes that do.
    data: Sequence[str] = ()
    shapes: Sequence[str] = ()
    # For a call in which another tensor is mapped. By default there is a call for each position.
    otherwise: Callable[["_Rule", int, Named, Named], Mapped] | None = None

    def __call__(self, size: int, axes: Named, arguments: Named) -> Mapped:
        if not any(_is_mapped(axes[name]) for name in axes if name not in self.data):
            return self._widen_rows(size, axes, arguments)
        if self.otherwise:
            return self.otherwise(self, size, axes, arguments)
        return self.call_each(size, axes, arguments)

    def _widen_rows(self, size: int, axes: Named, arguments: Named) -> Mapped:
        """The indices and their order then serve all positions."""
        for name in self.data:
            if (x := arguments[name]) is not None:
                last = _put_first(x, axes[name], size).movedim(0, -1)
                arguments[name] = last if axes[name] is None else last.contiguous()
        for name in self.shapes:
            arguments[name] = [*arguments[name], size]
        if arguments.get("axis", 0) < 0:
            arguments["axis"] -= 1
        need = arguments.get("need")
        mapped = -1 if need is None else tuple(-1 if needed else None for needed in need)
        return self.operator(*arguments.values()), mapped

    def call_each(self, size: int, axes: Named, arguments: Named) -> Mapped:
        calls = [
            self.operator(*(_select(arguments[name], axes[name], position) for name in axes))
            for position in range(size)
        ]
        if isinstance(calls[0], Tensor):
            return torch.stack(calls), 0
        return tuple(map(torch.stack, zip(*calls, strict=True))), 0


def _add_batch_axis(rule: _Rule, size: int, axes: Named, arguments: Named) -> Mapped:
    """For the operators that have `batch_dims`."""
    for name in rule.data:
        if arguments[name] is not None:
            arguments[name] = _put_first(arguments[name], axes[name], size)
    for name in rule.shapes:
        arguments[name] = [size, *arguments[name]]
    index = [
        _put_first(*pair, size) for pair in zip(arguments["index"], axes["index"], strict=True)
    ]
    rank = max(part.ndim for part in index)
    aligned = [part[(slice(None), *[None] * (rank - part.ndim))] for part in index]
    arguments |= {"index": aligned, "order": None, "batch_dims": arguments["batch_dims"] + 1}
    arguments["axis"] += arguments["axis"] >= 0
    return rule.operator(*arguments.values()), 0


def _look_up_all(rule: _Rule, size: int, axes: Named, arguments: Named) -> Mapped:
    if _is_mapped(axes["x"]):
        return rule.call_each(size, axes, arguments)
    index = _put_first(arguments["index"], axes["index"], size)
    return rule.operator(arguments["x"], index, None, arguments["padding_row"]), 0


def _sum_each_table(_rule: _Rule, size: int, axes: Named, arguments: Named) -> Mapped:
    grad, index = (_put_first(arguments[name], axes[name], size) for name in ("grad", "index"))
    inner = grad.shape[index.ndim :]
    is_padding = (index.long() == arguments["padding_row"]).view(*index.shape, *[1] * len(inner))
    shape, updates = (size, arguments["rows"], *inner), grad.masked_fill(is_padding, 0)
    addressing, promises = (1, 1, "error", False), (False, False, False)
    return indexed_ops.scatter_add(None, updates, shape, [index], None, *addressing, *promises), 0


_SCATTERED = ("dest", "updates")

for _rule in (
    _Rule(indexed_ops.sort_indices),
    _Rule(indexed_ops.gather, ["x"], otherwise=_add_batch_axis),
    _Rule(indexed_ops.scatter_add, _SCATTERED, ["shape"], _add_batch_axis),
    _Rule(indexed_ops.embedding, ["x"], otherwise=_look_up_all),
    _Rule(indexed_ops.embedding_grad, ["grad"], otherwise=_sum_each_table),
    _Rule(reduction_ops.scatter_reduce, _SCATTERED, ["shape"], _add_batch_axis),
    _Rule(reduction_ops.scatter_reduce_with_arg, _SCATTERED, ["shape"], _add_batch_axis),
    _Rule(reduction_ops.segment_ids),
    _Rule(is_extreme, ["terms", "extreme"]),
    _Rule(softmax_ops.softmax, ["logits"]),
    _Rule(softmax_ops.logsumexp, ["logits"]),
    _Rule(bag_ops.embedding_bag, ["table"]),
    _Rule(edge_ops.sum_rows, ["x"]),
    _Rule(edge_ops.dot_rows),
    _Rule(edge_ops.sum_matches, ["x", "at_source", "at_target"]),
    _Rule(gradient_ops.index_put, ["x", "value"]),
    _Rule(gradient_ops.index_put_grad, ["grad"], ["value_shape"]),
    _Rule(gradient_ops.strided_slice, ["x"]),
    _Rule(gradient_ops.strided_slice_grad, ["out_grad"], ["x_shape"]),
    _Rule(gradient_ops.where, ["x", "y", "cond"]),
    _Rule(gradient_ops.select_grad, ["grad", "cond"], ["x_shape", "y_shape"]),
):
    vectorize(_rule.operator, _rule)
