# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Random choices and shapes. They share the generator of the test data, so one seed fixes all."""

import math

import numpy as np

from arrays import rng

MAX_RANK = 8
# The most elements in an array that is not meant to be large.
SMALL = 6000


def start(seed):
    rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state


def chance(probability):
    return bool(rng.random() < probability)


def between(low, high):
    """Includes both ends."""
    return int(rng.integers(low, high + 1))


def one_of(choices):
    choices = list(choices)
    return choices[rng.integers(len(choices))]


def weighted(weights):
    """Returns a key of `weights`."""
    shares = np.array(list(weights.values()), float)
    return list(weights)[rng.choice(len(shares), p=shares / shares.sum())]


def near(*sizes):
    return one_of(sizes) + weighted({-1: 1, 0: 2, 1: 1})


def draw_rank():
    return weighted({0: 1, 1: 5, 2: 10, 3: 8, 4: 4, 5: 2, 6: 1, 7: 1, 8: 1.5})


def _extent():
    kind = weighted({"unit": 2, "small": 8, "vectors": 4, "warps": 3, "blocks": 2, "any": 1})
    return {
        "unit": 1,
        "small": between(2, 9),
        "vectors": one_of([2, 4, 8, 16]) * between(1, 3),
        "warps": near(16, 32, 64),
        "blocks": near(128, 256, 512, 1024),
        "any": between(10, 400),
    }[kind]


def small_shapes(ranks, count_elements):
    """Returns a shape of each rank, such that `count_elements(*shapes)` is at most SMALL."""
    shapes = [[_extent() for _ in range(rank)] for rank in ranks]
    axes = [(shape, axis) for shape in shapes for axis in range(len(shape))]
    while count_elements(*shapes) > SMALL:
        shape, axis = one_of(axes)
        if shape[axis] > 2 or chance(0.1):
            shape[axis] = between(min(2, shape[axis] // 2 or 1), min(shape[axis] - 1, 8) or 1)
    for _ in range(weighted({0: 30, 1: 3, 2: 1}) if axes else 0):
        shape, axis = one_of(axes)
        shape[axis] = 0
    return [tuple(shape) for shape in shapes]


def split(size):
    """Returns a shape of `size` elements, which has no axes if that is 1."""
    divisors = [divisor for divisor in range(2, min(size, 40)) if size % divisor == 0]
    if divisors and chance(0.3):
        divisor = one_of(divisors)
        return one_of([(divisor, size // divisor), (size // divisor, divisor)])
    return (size,) if size > 1 else ()


def dense_shape():
    """A shape for the ops without indices."""
    if chance(0.85):
        return small_shapes([draw_rank()], math.prod)[0]
    # Past the 2^14 scalars from which stores are joined, and long enough for sums of sums.
    long = one_of([near(2048, 8192), between(1000, 9000)])
    short = between(2**14 // long + 1, 2**16 // long)
    first, second = one_of([(long, short), (short, long), (near(128, 256), near(128, 256))])
    return split(first) + split(second)


def broadcasting_to(shape, surplus=False):
    """A shape that broadcasts to `shape`; with `surplus` it may have more leading 1s."""
    share = one_of([0.3, 0.6, 1])
    result = tuple(1 if chance(share) else extent for extent in shape)
    if surplus and chance(0.1):
        return (1,) * min(between(1, 2), MAX_RANK - len(shape)) + result
    return without_leading_ones(result)


def without_leading_ones(shape):
    """Drops some of them, all or none."""
    while shape[:1] == (1,) and chance(0.6):
        shape = shape[1:]
    return shape


def with_stride_0(values):
    """Repeats the first elements of some axes, as an expanded tensor does."""
    kept = [slice(1) if chance(0.6) else slice(None) for _ in values.shape]
    return np.broadcast_to(values[(*kept, ...)], values.shape)
