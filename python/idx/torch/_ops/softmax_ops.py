# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operators for a softmax and a logsumexp among the logits of each row."""

from typing import Any

from torch import Tensor

import idx
from idx._native import Op
from idx.torch._ops.inference import Symbols, describe
from idx.torch._ops.library import define, differentiate
from idx.torch._ops.reduction_gradients import Rows
from idx.torch._ops.shapes import Shape, check_one_device, widen

_ARGUMENTS = "Tensor logits, Tensor index, SymInt size, int axis"


def _infer_table(logits: Tensor, index: Tensor, size: int, axis: int) -> Shape:
    check_one_device(logits, index)
    symbols = Symbols()
    op = Op.scatter_logsumexp(axis, *symbols.encode([size]))
    (table,) = symbols.check(op, describe("logits", logits) + describe("index", index))
    return symbols.decode(table)


def _fake_softmax(logits: Tensor, index: Tensor, size: int, axis: int, _log: bool) -> Tensor:
    _infer_table(logits, index, size, axis)
    return logits.new_empty(logits.shape)


softmax = define(
    f"scatter_softmax({_ARGUMENTS}, bool log) -> Tensor",
    lambda logits, index, size, axis, log: idx.scatter_softmax(logits, index, size, axis, log=log),
    _fake_softmax,
)
logsumexp = define(
    f"scatter_logsumexp({_ARGUMENTS}) -> Tensor",
    lambda logits, index, size, axis: idx.scatter_logsumexp(logits, index, size, axis),
    lambda logits, *rest: logits.new_empty(_infer_table(logits, *rest)),
)


def _find_rows(logits: Tensor, index: Tensor, size: int, axis: int) -> Rows:
    axis += logits.ndim if axis < 0 else 0
    table = (*logits.shape[:axis], size, *logits.shape[axis + index.ndim :])
    # The forward pass has reported the bad indices.
    return Rows(table, logits.shape, [index], axis=axis, out_of_bounds="drop")


def _save_softmax(ctx: Any, result: Tensor, _logits: Tensor, index: Tensor, *options: Any) -> None:
    ctx.save_for_backward(result, index)
    ctx.size, ctx.axis, ctx.is_log = options


def _softmax_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    result, index = ctx.saved_tensors
    rows = _find_rows(result, index, ctx.size, ctx.axis)
    shares = widen(result).exp() if ctx.is_log else widen(result)
    of_logs = widen(grad) if ctx.is_log else grad * shares
    return ((of_logs - shares * rows.gather(rows.sum(of_logs))).to(grad.dtype),)


def _save_logsumexp(ctx: Any, logits: Tensor, index: Tensor, *options: Any) -> None:
    ctx.save_for_backward(logits, index)
    ctx.options = options


def _logsumexp_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    # Subtracting the result from the logits would lose their last digits.
    arguments = (*ctx.saved_tensors, *ctx.options)
    return (_find_rows(*arguments).gather(grad) * softmax(*arguments, False),)


def _softmax_tangent(tangents: Any, result: Tensor, *arguments: Any) -> Tensor:
    rows, is_log = _find_rows(*arguments[:4]), arguments[4]
    shares = widen(result).exp() if is_log else widen(result)
    of_logs: Tensor = tangents[0] - rows.gather(rows.sum(shares * tangents[0]))
    return (of_logs if is_log else shares * of_logs).to(result.dtype)


def _logsumexp_tangent(tangents: Any, result: Tensor, *arguments: Any) -> Tensor:
    terms = widen(softmax(*arguments, False)) * tangents[0]
    return _find_rows(*arguments).sum(terms).to(result.dtype)


differentiate(softmax, _save_softmax, _softmax_gradients, _softmax_tangent, saves_result=True)
differentiate(logsumexp, _save_logsumexp, _logsumexp_gradients, _logsumexp_tangent)
