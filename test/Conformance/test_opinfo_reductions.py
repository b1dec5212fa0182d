# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""PyTorch's OpInfo samples of reductions and overwrites, with gradients through `idx.torch`."""

import functools
import warnings
from typing import NamedTuple

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from . import torch_reduction_forms as forms
from .harness import (
    assert_close,
    assert_reduced,
    differs,
    has_duplicates,
    make_data,
    not_expressible,
    seed_of,
    widen,
)
from .opinfo_samples import (
    INFOS,
    get_samples,
    is_differentiable,
    list_dtypes,
    narrowed,
    to_widened_leaf,
)
from .tensors import to_numpy
from .torch_forms import elements

REFERENCE = "PyTorch"

OPS = (
    *(f"scatter_reduce.{reduce}" for reduce in ("sum", "prod", "mean", "amax", "amin")),
    *(f"index_reduce.{reduce}" for reduce in ("prod", "mean", "amax", "amin")),
    "segment_reduce.lengths",
    "segment_reduce.offsets",
    "embedding_bag",
    "scatter",
    "index_copy",
    "index_put",
)
# The keywords of the samples that may have no form in idx.
_INEXPRESSIBLE = {"max_norm", "scale_grad_by_freq", "initial"}


class Case(NamedTuple):
    op: str
    dtype: str
    number: int

    @property
    def function(self):
        return self.op.partition(".")[0]

    def __str__(self):
        return f"{self.op}-{self.number}-{self.dtype}"


def get_call(case):
    sample = get_samples(case.op, case.dtype)[case.number]
    keywords = dict(sample.kwargs)
    # Each sample comes with an `initial` of 1 and of 2, but the usual call has none.
    if keywords.get("initial") == 1:
        del keywords["initial"]
    return (sample.input, *sample.args), keywords


def get_kind(case):
    arguments, keywords = get_call(case)
    names = [value for value in (*arguments, *keywords.values()) if isinstance(value, str)]
    return forms.get_kind(names[0] if names else "sum" if keywords.get("accumulate") else None)


def has_gradient(case):
    arguments, keywords = get_call(case)
    # PyTorch has no derivative for the `reduce` of scatter.
    return is_differentiable(arguments[0]) and "reduce" not in keywords


def choose_cases(is_quick, is_wanted):
    """A quick run has one f32 case of each op."""
    chosen = []
    for op in OPS:
        cases = [
            Case(op, dtype, number)
            for dtype in list_dtypes(op, 0 if is_quick else None)
            for number in range(len(get_samples(op, dtype)))
        ]
        cases = [*filter(is_wanted, cases)]
        if is_quick:
            cases = [case for case in cases if not _INEXPRESSIBLE & set(get_call(case)[1])]
            cases = [cases[seed_of(op) % len(cases)]]
        chosen += cases
    return chosen


def list_cases(is_quick):
    return choose_cases(is_quick, lambda case: True)


def list_gradient_cases(is_quick):
    return choose_cases(is_quick, has_gradient)


@functools.lru_cache(maxsize=1)
def run_torch(case):
    """Returns the arguments and keywords of the case's form, PyTorch's result, and its leaves."""
    if case.dtype == "complex32":
        not_expressible("idx has no complex<f16>")
    given = get_call(case)
    leaves, leaf_keywords = tree_map_only(torch.Tensor, to_widened_leaf, given)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"index_reduce\(\) is in beta|The reduce argument of")
        out = INFOS[case.op](*leaves, **leaf_keywords)
    inputs = [*filter(is_differentiable, tree_leaves((leaves, leaf_keywords)))]
    return *tree_map_only(torch.Tensor, to_numpy, given), out, inputs


def test_sample(case, idx):
    arguments, keywords, out, _ = run_torch(case)
    actual = getattr(forms, case.function)(idx, *arguments, **keywords)
    assert_reduced(actual, narrowed(out, case.dtype), get_kind(case))


def overwrites_twice(case, x, *arguments):
    if case.function == "index_put":
        return has_duplicates(x.shape, tuple(arguments[0]))
    dim, index, shape = arguments[0], np.atleast_1d(arguments[1]), x.shape or (1,)
    if case.function == "index_copy":
        return has_duplicates((shape[dim],), (index,))
    return has_duplicates(shape, elements(index, dim))


def ties_with_excluded_start(case, result):
    (start, *others), keywords = tree_map_only(torch.Tensor, to_widened_leaf, get_call(case))
    is_updated = ~INFOS[case.op](torch.full_like(start, torch.nan), *others, **keywords).isnan()
    return (is_updated & (start == result)).any()


def has_tied_segment(data, result, initial):
    (shares,) = torch.autograd.grad(result.sum(), data, retain_graph=True)
    return shares.frac().any() or (initial is not None and (shares[data == initial]).any())


def leave_out_differences(case, arguments, keywords, out, inputs):
    kind = get_kind(case)
    if keywords.get("scale_grad_by_freq"):
        not_expressible("embedding's scale_grad_by_freq takes a mean, not a sum")
    if kind == "last" and overwrites_twice(case, *arguments):
        differs("An overwritten update gets no gradient")
    if kind not in ("max", "min"):
        return
    if keywords.get("include_self") is False and ties_with_excluded_start(case, out):
        differs("A start value that is left out takes no share")
    if case.function == "segment_reduce" and has_tied_segment(
        *inputs, out, keywords.get("initial")
    ):
        differs("Ties in a segment share the gradient evenly")


def test_gradient(gradient_case, idx_torch):
    case = gradient_case
    arguments, keywords, out, inputs = run_torch(case)
    leave_out_differences(case, arguments, keywords, out, inputs)
    grad = make_data(np.random.default_rng(seed_of(case)), tuple(out.shape), case.dtype)
    actual = idx_torch.differentiate(getattr(forms, case.function), grad, *arguments, **keywords)
    expected = torch.autograd.grad(out, inputs, torch.from_numpy(widen(grad)), retain_graph=True)
    expected = tuple(narrowed(gradient, case.dtype) for gradient in expected)
    assert_close(actual, expected)
