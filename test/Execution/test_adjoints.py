# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Each gradient is the adjoint of its forward op: <forward(x), dy> == <x, grad(dy)>.

This needs no reference for the gradients. The data are whole numbers, so both sides are exact.
"""

import math

import numpy as np
import pytest

from arrays import ELEMENTS, data
from cases import gather, index_put_grad, scatter_add, select_grad, strided_slice_grad
from random_cases import draw_condition, draw_gradient_shape, draw_slicing
from random_draws import chance, dense_shape, one_of, start, weighted
from random_indices import draw_addressing
from reference import slice_key
from sources import DYNAMIC, MEMREF, STATIC

# conftest.py gives each test this share of `--random-cases`.
SHARE_OF_SEEDS = 1 / 40


@pytest.fixture
def draw(seed):
    """Returns a maker of arrays. Their type is one that every target sums, and exactly."""
    start(seed)
    element = one_of(["f32", "i32", "i64"])
    return lambda shape: data(shape, limit=9).astype(ELEMENTS[element])


def run(runner, case):
    return runner.run(case, weighted({STATIC: 3, MEMREF: 3, DYNAMIC: 1}))


def dot(one, other):
    assert one.shape == other.shape
    return math.fsum(np.ravel(one.astype(np.float64) * other))


def test_scatter_add_is_the_adjoint_of_gather(runner, draw):
    at = draw_addressing(always=["valid"])
    x, dy = draw(at.geometry.table), draw(at.geometry.addressed)
    (y,) = run(runner, gather(x, at.indices, **at.clauses))
    (dx,) = run(runner, scatter_add(x.shape, at.indices, dy, **at.clauses))
    assert dot(y, dy) == dot(x, dx)


@pytest.mark.parametrize("accumulate", [False, True])
def test_index_put_grad(runner, draw, accumulate):
    # NumPy has no batches, tuples or other bounds modes.
    traits = ["valid", "masks"] if chance(0.4) else ["valid"]
    while (at := draw_addressing(["error"], traits, never=["packed"])).geometry.batch:
        pass
    x, dy = draw(at.geometry.table), draw(at.geometry.table)
    value = draw(draw_gradient_shape(at.geometry.addressed))

    y, key = x.copy(), (*[slice(None)] * at.geometry.axis, *at.indices, ...)
    written = np.arange(x.size).reshape(x.shape)[key]
    spread = np.empty(written.shape, x.dtype)
    spread[...] = value
    if at.is_unique and not accumulate:
        y[key] = value
    else:
        # Every duplicate writer gets a gradient, as if all were added to a cleared element.
        if not accumulate:
            y[key] = 0
        np.add.at(y.reshape(-1), written.ravel(), spread.ravel())

    case = index_put_grad(dy, at.indices, value.shape, accumulate=accumulate, **at.clauses)
    dx, dvalue = run(runner, case)
    assert dot(y, dy) == dot(x, dx) + dot(value, dvalue)


def test_strided_slice_grad(runner, draw):
    sliced, slicing = draw_slicing()
    x, dy = draw(slicing["shape"]), draw(sliced)
    y = x[slice_key(x.ndim, slicing["slices"], slicing["axes"])].reshape(sliced)
    (dx,) = run(runner, strided_slice_grad(dy, **slicing))
    assert dot(y, dy) == dot(x, dx)


def test_select_grad(runner, draw):
    full = dense_shape()
    cond = draw_condition(full).copy()
    x, y, dz = draw(draw_gradient_shape(full)), draw(draw_gradient_shape(full)), draw(full)
    z = np.empty_like(dz)
    z[...] = np.where(cond, x, y)
    dx, dy = run(runner, select_grad(cond, dz, x.shape, y.shape))
    assert dot(z, dz) == dot(x, dx) + dot(y, dy)
