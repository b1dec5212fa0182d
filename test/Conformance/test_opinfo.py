# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's OpInfo samples in every type that it has on the CPU, with gradients by autograd."""

import functools
import warnings
from typing import NamedTuple

import ml_dtypes
import numpy as np
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map_only

from . import torch_forms
from .harness import assert_same, choose_quick, make_data, not_expressible, seed_of, widen

REFERENCE = "PyTorch"

GATHERS = ("index_select", "gather", "take", "take_along_dim", "embedding", "getitem")
SCATTERS = ("index_add", "scatter_add", "index_put")
GRADIENT_ONLY = ("where", "masked_fill", "slice", "narrow", "select")

_BY_NAME = {info.full_name.removeprefix("nn.functional.").strip("_"): info for info in op_db}
INFOS = {op: _BY_NAME[op] for op in (*GATHERS, *SCATTERS, *GRADIENT_ONLY)}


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


@functools.cache
def get_samples(op, dtype):
    # These include the sample inputs. OpInfo seeds the generators before each.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "ComplexHalf support is experimental")
        return list(INFOS[op].reference_inputs("cpu", getattr(torch, dtype)))


def is_differentiable(value):
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def list_cases(is_quick):
    cases = []
    for op, info in INFOS.items():
        dtypes = sorted(str(dtype).removeprefix("torch.") for dtype in info.supported_dtypes("cpu"))
        if is_quick:
            # Making the samples takes longer than running some, so the types are chosen first.
            dtypes.remove("float32")
            dtypes = [
                "float32",
                *map(str, np.random.default_rng(seed_of(op)).choice(dtypes, 2, False)),
            ]
        for dtype in dtypes:
            for number, sample in enumerate(get_samples(op, dtype)):
                if op not in GRADIENT_ONLY:
                    cases.append(Case(op, dtype, number))
                if any(map(is_differentiable, (sample.input, *sample.args))):
                    cases.append(Case(op, dtype, number, is_gradient=True))
    return choose_quick(cases, 3, lambda case: case.form) if is_quick else cases


def to_numpy(tensor):
    """Keeps the strides, as some samples are not contiguous."""
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def to_widened_leaf(tensor):
    is_half = tensor.dtype in (torch.float16, torch.bfloat16)
    leaf = tensor.to(torch.float32 if is_half else tensor.dtype, copy=True)
    return leaf.requires_grad_(is_differentiable(leaf))


def narrowed(tensor, dtype):
    """Undoes `to_widened_leaf`."""
    array = tensor.detach().to_dense().numpy()
    return array.astype(dtype) if array.dtype == np.float32 else array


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
