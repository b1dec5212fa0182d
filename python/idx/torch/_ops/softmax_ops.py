# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The operators for a softmax and a logsumexp among the logits of each row."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from idx._derivatives import softmax as rules
from idx._native import Op
from idx._ops.reductions import LOGSUMEXP, SOFTMAX
from idx.torch._ops.arrays import ARRAYS
from idx.torch._ops.inference import Symbols, describe
from idx.torch._ops.library import define_call, differentiate
from idx.torch._ops.shapes import Shape, check_one_device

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


softmax = define_call(f"scatter_softmax({_ARGUMENTS}, bool log) -> Tensor", SOFTMAX, _fake_softmax)
logsumexp = define_call(
    f"scatter_logsumexp({_ARGUMENTS}) -> Tensor",
    LOGSUMEXP,
    lambda logits, *rest: logits.new_empty(_infer_table(logits, *rest)),
)


def _save_softmax(ctx: Any, result: Tensor, _logits: Tensor, index: Tensor, *options: Any) -> None:
    ctx.save_for_backward(result, index)
    ctx.size, ctx.axis, ctx.is_log = options


def _softmax_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    result, index = ctx.saved_tensors
    rows = rules.find_rows(ARRAYS, result, index, ctx.size, ctx.axis)
    return (rules.differentiate_softmax(rows, grad, result, ctx.is_log),)


def _save_logsumexp(ctx: Any, logits: Tensor, index: Tensor, *options: Any) -> None:
    ctx.save_for_backward(logits, index)
    ctx.options = options


def _logsumexp_gradients(ctx: Any, grad: Tensor) -> tuple[Tensor]:
    arguments = (*ctx.saved_tensors, *ctx.options)
    rows = rules.find_rows(ARRAYS, *arguments)
    return (rules.differentiate_logsumexp(rows, grad, softmax(*arguments, False)),)


def _softmax_tangent(tangents: Sequence[Tensor], result: Tensor, *arguments: Any) -> Tensor:
    rows = rules.find_rows(ARRAYS, *arguments[:4])
    return rules.find_softmax_tangent(rows, tangents[0], result, arguments[4])


def _logsumexp_tangent(tangents: Sequence[Tensor], _result: Tensor, *arguments: Any) -> Tensor:
    shares: Tensor = softmax(*arguments, False)
    return rules.find_logsumexp_tangent(rules.find_rows(ARRAYS, *arguments), tangents[0], shares)


differentiate(softmax, _save_softmax, _softmax_gradients, _softmax_tangent, saves_result=True)
differentiate(logsumexp, _save_logsumexp, _logsumexp_gradients, _logsumexp_tangent)
