# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operators whose forward pass is PyTorch's and whose backward pass is idx's."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from idx._native import Op, Role
from idx._ops.arguments import Views, get_shape, get_slice
from idx._ops.calls import Call
from idx.torch._ops.backend_ops import PUT_GRADIENTS, SELECT_GRADIENTS
from idx.torch._ops.library import define, define_call, define_composite, differentiate, linear
from idx.torch._ops.puts import fake_put, put
from idx.torch._ops.shapes import Shape
from idx.torch._ops.steps import EAGER, new_selection

Pair = tuple[Tensor | None, Tensor | None]


def _fake_pair(like: Tensor, shapes: Sequence[Shape], need: Sequence[bool]) -> tuple[Tensor, ...]:
    return tuple(like.new_empty(s if needed else 0) for s, needed in zip(shapes, need, strict=True))


def _drop_absent(gradients: Sequence[Tensor], need: Sequence[bool]) -> Pair:
    return (gradients[0] if need[0] else None, gradients[1] if need[1] else None)


def _fake_index_put_grad(
    grad: Tensor, _indices: Any, value_shape: Shape, _accumulate: bool, need: list[bool]
) -> tuple[Tensor, ...]:
    return _fake_pair(grad, (grad.shape, value_shape), need)


index_put = define(
    "index_put(Tensor x, Tensor value, Tensor[] indices, bool accumulate) -> Tensor", put, fake_put
)
index_put_grad = define_composite(
    "index_put_grad(Tensor grad, Tensor[] indices, SymInt[] value_shape, bool accumulate, "
    "bool[] need) -> (Tensor, Tensor)",
    PUT_GRADIENTS.call,
    _fake_index_put_grad,
)


def _save_index_put(
    ctx: Any, _x: Tensor, value: Tensor, indices: Sequence[Tensor], accumulate: bool
) -> None:
    ctx.save_for_backward(*indices)
    ctx.value_shape, ctx.accumulate = value.shape, accumulate


def _index_put_gradients(ctx: Any, grad: Tensor) -> Pair:
    need_x, need_value = ctx.needs_input_grad[:2]
    # With accumulate, x's gradient is `grad` itself, which needs no copy.
    need = [need_x and not ctx.accumulate, need_value]
    x_grad, value_grad = None, None
    if any(need):
        gradients = index_put_grad(grad, ctx.saved_tensors, ctx.value_shape, ctx.accumulate, need)
        x_grad, value_grad = _drop_absent(gradients, need)
    return (grad if need_x and ctx.accumulate else x_grad), value_grad


def _save_index_put_grad(
    ctx: Any, grad: Tensor, indices: Sequence[Tensor], _shape: Any, accumulate: bool, need: Any
) -> None:
    ctx.save_for_backward(*indices)
    ctx.shape, ctx.accumulate, ctx.need = grad.shape, accumulate, need


def _index_put_grad_gradients(ctx: Any, x_grad: Tensor, value_grad: Tensor) -> tuple[Tensor]:
    indices = ctx.saved_tensors
    result = x_grad if ctx.need[0] else value_grad.new_zeros(ctx.shape)
    if ctx.need[0] and not ctx.accumulate:
        result = index_put(result, result.new_zeros(()), indices, False)
    # Every duplicate writer got the gradient, so this adds even where the forward pass overwrote.
    return (index_put(result, value_grad, indices, True) if ctx.need[1] else result,)


differentiate(index_put, _save_index_put, _index_put_gradients, linear(index_put, 2))
differentiate(
    index_put_grad, _save_index_put_grad, _index_put_grad_gradients, linear(index_put_grad)
)


def _strided_slice(x: Tensor, starts: Shape, stops: Shape, steps: Shape) -> Tensor:
    reversed_axes = []
    for axis, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        if step < 0:  # PyTorch has no negative steps: take the same elements upwards, then flip.
            taken = range(x.shape[axis])[start:stop:step]
            start, stop, step = (taken[-1], taken[0] + 1, -step) if taken else (0, 0, 1)
            reversed_axes.append(axis)
        x = torch.ops.aten.slice(x, axis, start, stop, step)
    if reversed_axes:
        return x.flip(reversed_axes).contiguous()
    return x.clone(memory_format=torch.contiguous_format)


def slice_mirrored(x: Tensor, starts: Shape, stops: Shape, steps: Shape) -> Tensor:
    """Takes symbolic bounds. It flips more than it keeps, which costs nothing once compiled."""
    for axis, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        if step < 0:
            x, start, stop, step = x.flip(axis), -1 - start, -1 - stop, -step
        x = torch.ops.aten.slice(x, axis, start, stop, step)
    return x


def _fake_strided_slice(x: Tensor, *bounds: Shape) -> Tensor:
    return x.new_empty(slice_mirrored(x, *bounds).shape)


def _describe_slice_grad(_views: Views, x_shape: Any, starts: Any, stops: Any, steps: Any) -> Op:
    slices = map(slice, starts, stops, steps)
    return Op.strided_slice_grad(get_shape("x_shape", x_shape), list(map(get_slice, slices)))


_BOUNDS = "SymInt[] starts, SymInt[] stops, SymInt[] steps"
strided_slice = define(
    f"strided_slice(Tensor x, {_BOUNDS}) -> Tensor", _strided_slice, _fake_strided_slice
)
strided_slice_grad = define_call(
    f"strided_slice_grad(Tensor out_grad, SymInt[] x_shape, {_BOUNDS}) -> Tensor",
    Call(_describe_slice_grad, out_grad=Role.INPUT),
    lambda grad, x_shape, *_: grad.new_empty(x_shape),
)


def _save_slice(ctx: Any, data: Tensor, *rest: Shape) -> None:
    ctx.shape, ctx.bounds = data.shape, rest[-3:]


def _strided_slice_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    return (strided_slice_grad(grad, ctx.shape, *ctx.bounds),)


def _strided_slice_grad_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    return (strided_slice(grad, *ctx.bounds),)


differentiate(strided_slice, _save_slice, _strided_slice_gradients, linear(strided_slice))
differentiate(
    strided_slice_grad, _save_slice, _strided_slice_grad_gradients, linear(strided_slice_grad)
)


def _fake_select_grad(
    grad: Tensor, _cond: Tensor, x_shape: Shape, y_shape: Shape, need: list[bool]
) -> tuple[Tensor, ...]:
    return _fake_pair(grad, (x_shape, y_shape), need)


where = define("where(Tensor x, Tensor y, Tensor cond) -> Tensor", EAGER.where, new_selection)
select_grad = define_composite(
    "select_grad(Tensor grad, Tensor cond, SymInt[] x_shape, SymInt[] y_shape, bool[] need)"
    " -> (Tensor, Tensor)",
    SELECT_GRADIENTS.call,
    _fake_select_grad,
)


def _save_where(ctx: Any, x: Tensor, y: Tensor, cond: Tensor) -> None:
    ctx.save_for_backward(cond)
    ctx.shapes = x.shape, y.shape


def _where_gradients(ctx: Any, grad: Tensor) -> Pair:
    need = ctx.needs_input_grad[:2]
    return _drop_absent(select_grad(grad, *ctx.saved_tensors, *ctx.shapes, need), need)


def _save_select_grad(
    ctx: Any, grad: Tensor, cond: Tensor, _x_shape: Any, _y_shape: Any, need: list[bool]
) -> None:
    ctx.save_for_backward(cond)
    ctx.shape, ctx.need = grad.shape, need


def _select_grad_gradients(ctx: Any, *grads: Tensor) -> tuple[Tensor]:
    x, y = (g if needed else g.new_zeros(()) for g, needed in zip(grads, ctx.need, strict=True))
    return (where(x, y, *ctx.saved_tensors).expand(ctx.shape),)


differentiate(where, _save_where, _where_gradients, linear(where, 2))
differentiate(select_grad, _save_select_grad, _select_grad_gradients, linear(select_grad))
