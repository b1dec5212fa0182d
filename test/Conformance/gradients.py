# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Differentiates the forms of the reductions through `idx.torch`."""

import functools

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_map_only

import idx.torch

from .tensors import to_numpy, to_torch


class OnDevice:
    """`idx.torch` on one device. It takes arrays as well, so that a form serves both packages."""

    def __init__(self, device):
        if device == "cuda" and not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
        self.device = device
        for name in (
            "gather",
            "scatter_reduce",
            "segment_reduce",
            "embedding_bag",
            "scatter_softmax",
            "scatter_logsumexp",
        ):
            setattr(self, name, functools.partial(self._call, getattr(idx.torch, name)))

    def differentiate(self, form, out_grad, *arguments, **keywords):
        """Returns the gradient of `form(self, ...)` for each array of floats, in their order."""
        leaves = []

        def track(array):
            if array.dtype.kind in "biu":
                return array
            leaves.append(self._to_device(array).requires_grad_())
            return leaves[-1]

        arguments, keywords = tree_map_only(np.ndarray, track, (arguments, keywords))
        out = form(self, *arguments, **keywords)
        gradients = torch.autograd.grad(out, leaves, self._to_device(out_grad))
        return tuple(to_numpy(gradient.cpu()) for gradient in gradients)

    def _to_device(self, array):
        return to_torch(array).to(self.device)

    def _call(self, function, *arguments, **keywords):
        arguments, keywords = tree_map_only(np.ndarray, self._to_device, (arguments, keywords))
        return function(*arguments, **keywords)
