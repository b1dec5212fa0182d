# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ops whose backward pass is one of idx's gradient ops, which is linear and their transpose."""

from collections.abc import Sequence

import paddle
from paddle import Tensor

import idx
from idx._derivatives.arrays import Shape
from idx._frameworks.paddle import needs_gradient
from idx.paddle._autograd import record
from idx.paddle._puts import put
from idx.paddle._shapes import broadcast, expand

Gradients = list[Tensor | None]


def fill(shape: Shape, value: int, like: Tensor) -> Tensor:
    return paddle.full(shape, value, like.dtype, device=like.place)


def index_put(x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool) -> Tensor:
    # With accumulate, the gradient of x is `grad` itself, which needs no copy.
    need = needs_gradient(x) and not accumulate, needs_gradient(value)
    shape, value_shape = x.shape, tuple(value.shape)

    def transpose_x(outer: Tensor) -> Gradients:
        return [index_put(outer, indices, fill((), 0, outer), False)]

    def transpose_value(outer: Tensor) -> Gradients:
        # Every duplicate writer got the gradient, so this adds even where the op overwrote.
        return [index_put(fill(shape, 0, outer), indices, outer, True)]

    def differentiate(grad: Tensor) -> Gradients:
        if not any(need):
            return [grad]
        of_x, of_value = idx.index_put_grad(
            grad.detach(), tuple(indices), value_shape, accumulate=accumulate, need=need
        )
        return [
            record(of_x, [grad], transpose_x, indices) if need[0] else grad,
            record(of_value, [grad], transpose_value, indices) if need[1] else None,
        ]

    result = put(x.detach(), indices, value.detach(), accumulate)
    return record(result, [x, value], differentiate, indices)


def strided_slice(x: Tensor, slices: tuple[slice, ...]) -> Tensor:
    shape = tuple(x.shape)

    def differentiate(grad: Tensor) -> Gradients:
        of_x = idx.strided_slice_grad(grad.detach(), shape, slices)
        return [record(of_x, [grad], lambda outer: [strided_slice(outer, slices)])]

    return record(_copy_slice(x.detach(), slices), [x], differentiate)


def _copy_slice(x: Tensor, slices: tuple[slice, ...]) -> Tensor:
    # Paddle clamps bounds otherwise than NumPy does, so it gets none that need it.
    taken = [range(extent)[item] for extent, item in zip(x.shape, slices, strict=False)]
    shape = [*map(len, taken), *x.shape[len(taken) :]]
    if 0 in shape:
        return paddle.empty(shape, x.dtype, device=x.place)
    view = x[tuple(map(_tighten, taken))] if taken else x
    return view.clone() if view.is_contiguous() else view.contiguous()


def _tighten(taken: range) -> slice:
    if len(taken) == 1:
        return slice(taken[0], taken[0] + 1)
    if taken.step > 0:
        return slice(taken[0], taken[-1] + 1, taken.step)
    return slice(taken[0], taken[-1] - 1 if taken[-1] else None, taken.step)


def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    need, shapes = (needs_gradient(x), needs_gradient(y)), (tuple(x.shape), tuple(y.shape))
    shape = broadcast(condition.shape, *shapes, what="condition, x and y")

    def transpose_x(outer: Tensor) -> Gradients:
        return [where(condition, outer, fill(shape, 0, outer))]

    def transpose_y(outer: Tensor) -> Gradients:
        return [where(condition, fill(shape, 0, outer), outer)]

    def differentiate(grad: Tensor) -> Gradients:
        of_x, of_y = idx.select_grad(condition, grad.detach(), *shapes, need=need)
        return [
            record(of_x, [grad], transpose_x, [condition]) if need[0] else None,
            record(of_y, [grad], transpose_y, [condition]) if need[1] else None,
        ]

    result = _select(condition, x.detach(), y.detach(), shape)
    return record(result, [x, y], differentiate, [condition])


def _select(condition: Tensor, x: Tensor, y: Tensor, shape: Shape) -> Tensor:
    # Paddle's CPU kernel lacks the narrow types, all of whose values float32 holds.
    is_lacking = x.place.is_cpu_place() and x.element_size() < 4
    sides = [side.astype("float32") if is_lacking else side for side in (x, y)]
    return paddle.where(*(expand(each, shape) for each in (condition, *sides))).astype(x.dtype)
