# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks the arguments of the public functions, whose faults the dispatcher would word badly."""

from collections.abc import Sequence

import torch
from torch import Tensor

from idx._derivatives.checks import Checks
from idx._derivatives.checks import SliceItem as SliceItem
from idx._ops.arguments import OutOfBounds as OutOfBounds
from idx._ops.arguments import Reduce as Reduce

Index = Tensor | Sequence[Tensor]

checks = Checks(Tensor, (int, torch.SymInt))
