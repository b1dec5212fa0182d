# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The workloads in idx."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import torch
from torch import Tensor

import idx
from benchmark import mlir
from benchmark.contender import Spelling, synchronize, torch_binder
from benchmark.workloads import Workload


def spellings(
    w: Workload,
    arguments: Sequence[Tensor],
    *,
    dynamic: bool,
    relaxed: bool,
    options: str,
) -> list[Spelling]:
    device = arguments[0].device.type
    source = mlir.generate(w, dynamic=dynamic, relaxed=relaxed)
    program = idx.compile(source.text, target=device, options=options)

    def wait(_: object) -> None:
        idx.synchronize()
        # The figures must not rest on idx's own word that its work is done.
        synchronize(device)

    if device == "cuda":
        return [Spelling("", torch_binder(w, program, [*arguments, *source.scalars]), wait)]

    def on_host(*tensors: Tensor) -> object:
        return program(*map(_to_numpy, tensors), *source.scalars)

    return [Spelling("", torch_binder(w, on_host, arguments), wait, _from_numpy)]


def _to_numpy(tensor: Tensor) -> Any:
    # PyTorch does not know NumPy's bfloat16, so it crosses as integers.
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def _from_numpy(array: Any) -> Tensor:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)
