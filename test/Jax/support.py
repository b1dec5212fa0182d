# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Data, and comparisons with plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np

# Negative and repeated ones, and none for the rows 1 and 5.
IDS = np.array([3, -1, 3, 0, 2, 4, 3], np.int32)


def draw(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def assert_close(actual, expected, tolerance=1e-5):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for one, other in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        np.testing.assert_allclose(one, other, rtol=tolerance, atol=tolerance)


def with_derivatives(function):
    """Returns a function that also gives a tangent, and gradients of the first two orders."""

    def find_all(*floats):
        def loss(floats):
            return jnp.sin(function(*floats)).sum()

        def slope(floats):
            return sum((part**2).sum() for part in jax.grad(loss)(floats))

        directions = tuple(jnp.cos(3 * x) for x in floats)
        return (
            jax.jvp(function, floats, directions),
            jax.grad(loss)(floats),
            jax.grad(slope)(floats),
        )

    return jax.jit(find_all)


def compile_to_text(function, *arguments):
    return jax.jit(function).lower(*arguments).compile().as_text()


def count_calls(function, *arguments):
    return compile_to_text(function, *arguments).count('custom_call_target="idx_call"')
