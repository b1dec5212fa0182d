# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's OpInfo samples and error inputs, with `idx.torch.enable()` and without."""

import warnings

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

import idx.torch

PREFIXES = ("index_", "scatter", "take", "nn.functional.embedding")
INFOS = {
    info.full_name: info
    for info in op_db
    if info.name.startswith(PREFIXES) or info.name in ("gather", "put", "__getitem__", "sort")
}
DTYPES = ("float32", "float64", "float16", "bfloat16", "complex64", "int64", "uint8", "bool")

pytestmark = [
    pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]),
    pytest.mark.usefixtures("gpu_choices"),
]


def run(op, sample):
    """Returns the results, and the gradients of their sums."""

    def copy(x):
        return x.detach().clone().requires_grad_(x.requires_grad)

    args, kwargs = tree_map_only(torch.Tensor, copy, ((sample.input, *sample.args), sample.kwargs))
    leaves = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.requires_grad]
    results = tree_leaves(op(*args, **kwargs))
    tracked = [x for x in results if x.requires_grad]
    seeds = list(map(torch.ones_like, tracked))
    gradients = torch.autograd.grad(tracked, leaves, seeds, allow_unused=True) if tracked else ()
    return results, [x.stride() for x in results], gradients


def in_place(info):
    return lambda x, *args, **kwargs: info.inplace_variant(x.clone(), *args, **kwargs)


def list_samples(info, device, dtype):
    has_gradients = dtype in info.supported_backward_dtypes(device) and info.supports_autograd
    samples = list(info.sample_inputs(device, dtype, requires_grad=has_gradients))
    return samples + [sample.noncontiguous() for sample in samples]


@pytest.mark.quick_cases(dtype=["float32"])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", INFOS)
def test_samples(device, name, dtype):
    info, dtype = INFOS[name], getattr(torch, dtype)
    if not info.supports_dtype(dtype, device):
        pytest.skip("PyTorch lacks the type")
    # PyTorch rounds a sum of halves after each term.
    tolerances = {"rtol": 0.05, "atol": 0.25} if dtype in (torch.float16, torch.bfloat16) else {}
    ops = [info, in_place(info)] if info.inplace_variant else [info]
    with warnings.catch_warnings(action="ignore"):
        calls = [(op, sample) for sample in list_samples(info, device, dtype) for op in ops]
        expected = [run(*call) for call in calls]
        with idx.torch.enable():
            actual = [run(*call) for call in calls]
    assert calls
    torch.testing.assert_close(actual, expected, equal_nan=True, **tolerances)


@pytest.mark.parametrize("name", [name for name, info in INFOS.items() if info.error_inputs_func])
def test_error_inputs(device, name):
    errors = list(INFOS[name].error_inputs(device))
    with idx.torch.enable():
        for error in errors:
            sample = error.sample_input
            with pytest.raises(error.error_type, match=error.error_regex or None):
                INFOS[name](sample.input, *sample.args, **sample.kwargs)
