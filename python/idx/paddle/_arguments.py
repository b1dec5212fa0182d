# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks the arguments of the public functions."""

from collections.abc import Sequence
from typing import TypeAlias

from paddle import Tensor

from idx._derivatives.checks import Checks

Index: TypeAlias = Tensor | Sequence[Tensor]

checks: Checks[Tensor] = Checks(Tensor, (int,))


def refuse_sparse(sparse: bool) -> None:
    if sparse:
        raise NotImplementedError("idx.paddle has no sparse gradients; leave out sparse=True")
