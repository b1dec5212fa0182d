# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws PyTorch's OpInfo samples, and widens their halves for the reference."""

import functools
import warnings

import numpy as np
import torch
from torch.testing._internal.common_methods_invocations import op_db

from .harness import seed_of

INFOS = {info.full_name.removeprefix("nn.functional.").strip("_"): info for info in op_db}


def list_dtypes(op, others=None):
    """Returns all the types of `op`, or f32 and some `others`, as making samples is slow."""
    dtypes = sorted(
        str(dtype).removeprefix("torch.") for dtype in INFOS[op].supported_dtypes("cpu")
    )
    if others is None:
        return dtypes
    dtypes.remove("float32")
    return ["float32", *map(str, np.random.default_rng(seed_of(op)).choice(dtypes, others, False))]


@functools.cache
def get_samples(op, dtype):
    # These include the sample inputs. OpInfo seeds the generators before each.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "ComplexHalf support is experimental")
        return list(INFOS[op].reference_inputs("cpu", getattr(torch, dtype)))


def is_differentiable(value):
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def to_widened_leaf(tensor):
    is_half = tensor.dtype in (torch.float16, torch.bfloat16)
    leaf = tensor.to(torch.float32 if is_half else tensor.dtype, copy=True)
    return leaf.requires_grad_(is_differentiable(leaf))


def narrowed(tensor, dtype):
    """Undoes `to_widened_leaf`."""
    array = tensor.detach().to_dense().numpy()
    return array.astype(dtype) if array.dtype == np.float32 else array
