# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Softmax, logsumexp and compact sums, which PyTorch has only for sparse or masked matrices."""

import numpy as np
import pytest
import torch

from .harness import assert_close, assert_same, make_data, widen
from .opinfo_samples import narrowed

REFERENCE = "PyTorch"

ROWS = 12
# Sorted, as a coalesced matrix is, and with some rows empty.
INDEX = np.sort(np.random.default_rng(0).choice([0, 1, 2, 5, 7, 8, 10], 40))
ORDER = np.random.default_rng(1).permutation(len(INDEX))

pytestmark = [
    pytest.mark.filterwarnings("ignore:Sparse invariant checks"),
    pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"]),
    pytest.mark.quick_cases(dtype=["float32"]),
    pytest.mark.quick_cases(target=["cpu"]),
]


def to_matrix(values):
    """Gives each value a column of its own, in its row."""
    places = torch.tensor(np.stack([INDEX, np.arange(len(INDEX))]))
    shape = (ROWS, *values.shape)
    return torch.sparse_coo_tensor(places, values, shape, check_invariants=True).coalesce()


def masked_logsumexp(logits):
    is_in_row = torch.tensor(np.arange(ROWS)[:, None] == INDEX)
    return torch.where(is_in_row[..., None], logits, -torch.inf).logsumexp(1)


# PyTorch's function, and its form on shuffled logits.
FUNCTIONS = {
    "softmax": (
        lambda x: torch.sparse.softmax(to_matrix(x), 1).values()[ORDER],
        lambda idx, x: idx.scatter_softmax(x[ORDER], INDEX[ORDER], ROWS),
    ),
    "log_softmax": (
        lambda x: torch.sparse.log_softmax(to_matrix(x), 1).values()[ORDER],
        lambda idx, x: idx.scatter_softmax(x[ORDER], INDEX[ORDER], ROWS, log=True),
    ),
    "logsumexp": (
        masked_logsumexp,
        lambda idx, x: idx.scatter_logsumexp(x[ORDER], INDEX[ORDER], ROWS),
    ),
}


def make_values(dtype):
    return make_data(np.random.default_rng(2), (len(INDEX), 3), dtype)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_result(name, dtype, idx):
    (reference, form), logits = FUNCTIONS[name], make_values(dtype)
    assert_close(form(idx, logits), narrowed(reference(torch.tensor(widen(logits))), dtype))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradient(name, dtype, idx_torch):
    (reference, form), logits = FUNCTIONS[name], make_values(dtype)
    leaf = torch.tensor(widen(logits), requires_grad=True)
    out = reference(leaf)
    grad = make_data(np.random.default_rng(3), tuple(out.shape), dtype)
    (expected,) = torch.autograd.grad(out, leaf, torch.tensor(widen(grad)))
    (actual,) = idx_torch.differentiate(form, grad, logits)
    # As in PyTorch, the backward pass starts from the rounded softmax.
    assert_close(actual, narrowed(expected, dtype), rounded_terms=8)


def test_coalesce(dtype, idx):
    index, values = INDEX[ORDER], make_values(dtype)
    matrix = torch.sparse_coo_tensor(index[None], widen(values), (ROWS, 3), check_invariants=True)
    expected = matrix.coalesce()
    rows, sums, count = idx.compact_sum(index, values, ROWS)
    assert_same(rows[:count], expected.indices()[0].numpy())
    assert_same(sums[:count], narrowed(expected.values(), dtype))
