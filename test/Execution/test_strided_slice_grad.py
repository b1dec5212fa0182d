# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.strided_slice_grad."""

import itertools

import numpy as np
import pytest
from numpy import s_

from arrays import ELEMENTS, INT64_MAX, INT64_MIN, bits
from cases import strided_slice_grad
from reference import slice_key
from runner import message_prefix
from samples import one_type_of_each_size, shape_of_rank
from sources import DYNAMIC, MEMREF, STATIC, STRIDED

ALL_BOUNDS = ("start", "stop", "step")


def sliced(shape, slices, element="f32", axes=None, squeeze=(), **clauses):
    """A case whose `out_grad` has the shape that NumPy gives the slice."""
    slices = slices if isinstance(slices, tuple) else (slices,)
    view = np.empty(shape)[slice_key(len(shape), slices, axes)].squeeze(tuple(squeeze))
    return strided_slice_grad(bits(view.shape, element), shape, slices, axes, squeeze, **clauses)


@one_type_of_each_size
@pytest.mark.parametrize("element", ELEMENTS)
def test_element_types(runner, element):
    runner.check(sliced((5, 48), s_[1:4, ::2], element), MEMREF)


@pytest.mark.parametrize("rank", range(9))
def test_ranks(runner, rank):
    slices = s_[::-1, 1:, :, ::2, -2:, ::-1, :1, 1::3][8 - rank :]
    runner.check(sliced(shape_of_rank(rank), slices), MEMREF)


# The shape, the slices, and the clauses.
SLICES = {
    "no-slices": ((4, 8), (), {}),
    "whole": ((4, 8), s_[:, :], {}),
    "leading-axis": ((6, 8), s_[2:5], {}),
    "aligned-window": ((3, 32), s_[:, 8:24], {}),
    "misaligned-start": ((3, 32), s_[:, 1:17], {}),
    "misaligned-end": ((3, 32), s_[:, 4:19], {}),
    "odd-elements": ((3, 32), s_[:, 1::2], {}),
    "even-elements-of-an-odd-row": ((3, 33), s_[:, ::2], {}),
    "every-third": ((3, 32), s_[:, 2::3], {}),
    "every-fourth": ((3, 32), s_[:, 3:20:4], {}),
    "reversed": ((3, 32), s_[::-1, ::-1], {}),
    "backwards-by-2": ((3, 32), s_[:, -2::-2], {}),
    "step-past-the-end": ((3, 32), s_[1::7, 5::-40], {}),
    "huge-bounds": ((3, 32), s_[-INT64_MAX:INT64_MAX, INT64_MAX:-INT64_MAX:-1], {}),
    "huge-steps": ((3, 32), s_[1::INT64_MAX, ::-INT64_MAX], {}),
    "empty-slice": ((3, 32), s_[:, 9:2], {}),
    "empty-array": ((0, 32), s_[::-1, 1:], {}),
    "axes": ((4, 5, 6), s_[1::2, :-1], {"axes": [2, 0]}),
    "negative-axes": ((4, 5, 6), s_[::-2, 1:4], {"axes": [-1, -2]}),
    "squeeze": ((4, 5, 6), s_[1:3, 2:3], {"squeeze": [1]}),
    "squeeze-named-axes": ((4, 5, 6), s_[-1:, 1:2], {"axes": [-1, 0], "squeeze": [0, -1]}),
    "squeeze-to-0d": ((4, 5), s_[3:1:-2, -1:], {"squeeze": [0, 1]}),
}


@pytest.mark.parametrize("name", SLICES)
def test_constant_bounds(runner, name):
    shape, slices, clauses = SLICES[name]
    runner.check(sliced(shape, slices, **clauses), MEMREF)


@pytest.mark.parametrize(
    "name", ["huge-bounds", "huge-steps", "backwards-by-2", "empty-array", "squeeze-named-axes"]
)
def test_constant_bounds_on_dynamic_extents(runner, name):
    shape, slices, clauses = SLICES[name]
    runner.check(sliced(shape, slices, **clauses), DYNAMIC)


@pytest.mark.parametrize("name", [name for name in SLICES if not SLICES[name][2]])
def test_run_time_bounds(runner, name):
    shape, slices, _ = SLICES[name]
    # With every bound spelt out, all of these share one program.
    spelt = []
    for one in slice_key(2, slices if isinstance(slices, tuple) else (slices,))[:-1]:
        step = one.step or 1
        start, stop = (0, INT64_MAX) if step > 0 else (INT64_MAX, INT64_MIN)
        start = start if one.start is None else one.start
        spelt.append(slice(start, stop if one.stop is None else one.stop, step))
    runner.check(sliced(shape, tuple(spelt), run_time=ALL_BOUNDS), STRIDED)


@pytest.mark.parametrize("run_time", [("start",), ("stop",), ("step",)], ids=str)
def test_some_bounds_at_run_time(runner, run_time):
    case = sliced((6, 5, 8), s_[1:5:2, -1:0:-3], axes=[0, -1], run_time=run_time)
    runner.check(case, STATIC)


@pytest.mark.parametrize("step", [INT64_MIN, -7, -2, -1, 1, 2, 7, 2**32, INT64_MAX])
def test_every_kind_of_bound(runner, step):
    bounds = [INT64_MIN, -(2**32), -6, -5, -1, 0, 2, 4, 5, 2**32 + 1, INT64_MAX]
    for start, stop in itertools.product(bounds, bounds):
        runner.check(sliced((5,), s_[start:stop:step], run_time=ALL_BOUNDS), DYNAMIC)


@pytest.mark.parametrize("step", [-3, -1, 1, 3])
@pytest.mark.parametrize("extent", [0, 1, 7])
def test_omitted_bounds_follow_the_sign_of_the_step(runner, extent, step):
    runner.check(sliced((extent,), s_[::step], run_time=ALL_BOUNDS), DYNAMIC)


@pytest.mark.parametrize("extent", [0, 5])
def test_step_0_is_an_error(runner, extent):
    case = strided_slice_grad(bits((extent,)), (extent,), s_[::0], run_time=ALL_BOUNDS)
    with pytest.raises(ValueError, match=message_prefix("strided_slice_grad")):
        runner.run(case, DYNAMIC)


@pytest.mark.parametrize("bounds", [s_[1:3], s_[2:2], s_[5:6]], ids=str)
def test_a_squeezed_axis_selects_one_element(runner, bounds):
    runner.check(sliced((5, 4), s_[1:2], squeeze=[0], run_time=ALL_BOUNDS))
    case = strided_slice_grad(bits((4,)), (5, 4), bounds, squeeze=[0], run_time=ALL_BOUNDS)
    with pytest.raises(ValueError, match=message_prefix("strided_slice_grad")):
        runner.run(case)
