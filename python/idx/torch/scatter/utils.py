# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The rule by which an index is stretched over the data."""

from torch import Tensor

from idx.torch._ops.arguments import checks
from idx.torch.scatter import _operands


def broadcast(src: Tensor, other: Tensor, dim: int) -> Tensor:
    """Expands `src` to the shape of `other`: a vector lies along `dim`, all else starts at axis 0.

    >>> broadcast(torch.tensor([4, 7]), torch.empty(2, 3), 0).tolist()
    [[4, 4, 4], [7, 7, 7]]
    """
    checks.check_tensor(src, "src")
    checks.check_tensor(other, "other")
    dim = _operands.find_axis(dim, other, "other")
    return _operands.align(src, other.shape, dim, "src", "other").expand(other.shape)
