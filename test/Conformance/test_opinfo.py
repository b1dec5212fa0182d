# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's OpInfo samples in every type that it has on the CPU, with gradients by autograd."""

import functools
from typing import NamedTuple

import numpy as np
import torch
from torch.utils._pytree import tree_map_only

from . import torch_forms
from .harness import assert_same, choose_quick, make_data, not_expressible, seed_of, widen
from .opinfo_samples import (
    INFOS,
    get_samples,
    is_differentiable,
    list_dtypes,
    narrowed,
    to_widened_leaf,
)
from .tensors import to_numpy

REFERENCE = "PyTorch"

GATHERS = ("index_select", "gather", "take", "take_along_dim", "embedding", "getitem")
SCATTERS = ("index_add", "scatter_add", "index_put")
GRADIENT_ONLY = ("where", "masked_fill", "slice", "narrow", "select")


class Case(NamedTuple):
    op: str
    dtype: str
    number: int
    is_gradient: bool = False

    @property
    def form(self):
        return self.op + "_grad" * self.is_gradient

    def __str__(self):
        return f"{self.form}-{self.number}-{self.dtype}"


def list_cases(is_quick):
    cases = []
    for op in (*GATHERS, *SCATTERS, *GRADIENT_ONLY):
        for dtype in list_dtypes(op, 2 if is_quick else None):
            for number, sample in enumerate(get_samples(op, dtype)):
                if op not in GRADIENT_ONLY:
                    cases.append(Case(op, dtype, number))
                if any(map(is_differentiable, (sample.input, *sample.args))):
                    cases.append(Case(op, dtype, number, is_gradient=True))
    return choose_quick(cases, 3, lambda case: case.form) if is_quick else cases


@functools.lru_cache(maxsize=1)
def run_torch(case):
    """Returns the arguments and keywords of the case's form, and a getter of PyTorch's result."""
    sample = get_samples(case.op, case.dtype)[case.number]
    given = ((sample.input, *sample.args), sample.kwargs)
    arguments, keywords = tree_map_only(torch.Tensor, to_numpy, given)
    leaves, leaf_keywords = tree_map_only(torch.Tensor, to_widened_leaf, given)
    out = INFOS[case.op](*leaves, **leaf_keywords)
    result = narrowed(out, case.dtype)
    if not case.is_gradient:
        return arguments, keywords, lambda: result
    grad = make_data(np.random.default_rng(seed_of(case)), result.shape, result.dtype)

    # Late, as autograd refuses one sample that idx cannot express either.
    @functools.cache
    def get_gradients():
        inputs = [*filter(is_differentiable, leaves)]
        gradients = torch.autograd.grad(out, inputs, torch.from_numpy(widen(grad)))
        return tuple(narrowed(gradient, case.dtype) for gradient in gradients)

    return (grad, *arguments), keywords, get_gradients


def test_sample(case, idx):
    if case.dtype == "complex32":
        not_expressible("idx has no complex<f16>")
    arguments, keywords, get_expected = run_torch(case)
    actual = getattr(torch_forms, case.form)(idx, *arguments, **keywords)
    # Only these add the samples' own values, which are on no grid.
    is_rounded_sum = case.form in SCATTERS and keywords.get("accumulate", True)
    assert_same(actual, get_expected(), is_rounded_sum=is_rounded_sum)
