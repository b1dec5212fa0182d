# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The rules of shapes for the forward passes that are Paddle's own."""

import numpy as np
from paddle import Tensor

from idx._derivatives.arrays import Shape


def broadcast(*shapes: Shape, what: str) -> Shape:
    try:
        return np.broadcast_shapes(*map(tuple, shapes))
    except ValueError:
        listed = ", ".join(str(tuple(shape)) for shape in shapes)
        raise ValueError(f"{what} have the shapes {listed}, which do not broadcast") from None


def expand(x: Tensor, shape: Shape) -> Tensor:
    return x if tuple(x.shape) == tuple(shape) else x.expand(shape)
