# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Enters a finished result in Paddle's graph."""

from collections.abc import Callable, Sequence
from typing import Any

from paddle import Tensor
from paddle.autograd import PyLayer

from idx._frameworks.paddle import needs_gradient

# Takes the gradient of the result, and returns that of each operand that `needs_gradient`.
Rule = Callable[[Tensor], Sequence[Tensor | None]]


class IdxFunction(PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, get_result: Callable[[], Tensor], rule: Rule, *_operands: Tensor) -> Any:
        ctx.rule = rule
        return get_result()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Sequence[Tensor | None]:
        rule: Rule = ctx.rule
        return rule(grad)


def record(
    result: Tensor,
    operands: Sequence[Tensor | None],
    rule: Rule,
    reads: Sequence[Tensor | None] = (),
) -> Tensor:
    """Returns `result` as a function of `operands`. `reads` are the tensors that `rule` reads.

    A rule that is made of recorded calls can be differentiated in turn.
    """
    needed = [(i, x) for i, x in enumerate(operands) if x is not None and needs_gradient(x)]
    if not needed:
        return result
    dtypes = [(i, x.dtype) for i, x in needed]
    # A PyLayer does not notice that a saved tensor was overwritten.
    versions = [(x, x.inplace_version) for x in reads if x is not None]

    def differentiate(grad: Tensor) -> tuple[Tensor, ...]:
        if any(x.inplace_version != version for x, version in versions):
            raise RuntimeError(
                "a tensor that the gradient of an idx.paddle function needs was changed in place"
            )
        gradients: Sequence[Any] = rule(grad)
        return tuple(gradients[i].astype(dtype) for i, dtype in dtypes)

    # The graph gets an alias. If a rule held the recorded tensor, Paddle would never free it.
    return IdxFunction.apply(result.detach, differentiate, *(x for _, x in needed))
