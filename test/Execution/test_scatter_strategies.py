# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What every strategy of scatter_add must do when it is forced."""

import numpy as np
import pytest

import idx
from arrays import assert_same, bits, data, ids, indices, noise, rng
from cases import scatter_add
from samples import addressing
from sources import DYNAMIC, MEMREF, STATIC, STRIDED
from strategies import (
    ATOMIC,
    REPRODUCIBLE,
    STRATEGIES,
    check_forced,
    forcing,
    run_forced,
    scatter_for,
)

pytestmark = pytest.mark.targets("cuda-sim", "cuda")
each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)

ELEMENTS = ["i8", "ui16", "i32", "i64", "f16", "bf16", "f64", "complex<f32>", "complex<f64>"]
REFUSED = {
    "binned": {"i8", "ui16", "i32", "i64", "f64", "complex<f64>"},
    "atomic": {"i8", "ui16"},
    "cached": {"i8", "ui16"},
}


def along_axis_1(strategy, shape, index, zero_init, **clauses):
    """Cases of this one kind share a program, if its extents are dynamic."""
    updates = data((shape[0], len(index), shape[2]))
    dest = shape if zero_init else data(shape)
    return scatter_for(strategy, dest, index, updates, axis=1, **clauses)


@pytest.mark.parametrize("element", ELEMENTS)
@each_strategy
def test_element_types(runner, strategy, element):
    # Small values, so that even sums rounded to bf16 at each step are exact.
    dest, updates = data((7, 6), element, limit=4), data((150, 6), element, limit=4)
    case = scatter_for(strategy, dest, indices((150,), 7), updates)
    if element in REFUSED.get(strategy, ()):
        with pytest.raises(idx.CompileError, match=strategy):
            runner.program(case, options=forcing(strategy))
    else:
        check_forced(runner, strategy, case)


@pytest.mark.covering("strategy", "zero_init")
@pytest.mark.parametrize("zero_init", [False, True])
@each_strategy
def test_dynamic_extents_and_strides(runner, strategy, zero_init):
    shapes = [((1, 9, 8), 200), ((3, 300, 1), 40), ((2, 40, 3), 1), ((1, 1, 1), 130)]
    empty = [((0, 5, 4), 3), ((3, 5, 0), 3), ((3, 5, 4), 0), ((3, 0, 4), 0)]
    for shape, count in shapes + empty:
        case = along_axis_1(strategy, shape, indices((count,), shape[1]), zero_init)
        for layout in ["aligned", "misaligned", "padded-by-1", "transposed", "reversed"]:
            check_forced(runner, strategy, case, STRIDED, layout=layout)


@each_strategy
def test_a_bad_index_is_reported_and_skipped(runner, strategy):
    for shape, bad in [((2, 9, 4), 9), ((2, 9, 4), -10), ((2, 900, 1), 2**32), ((2, 9, 0), 9)]:
        index = indices((150,), 9)
        index[77] = bad
        case = along_axis_1(strategy, shape, index, zero_init=True)
        check_forced(runner, strategy, case, STRIDED, index_error=f"index {bad} ")


@pytest.mark.parametrize(
    "clauses",
    [{"out_of_bounds": "clamp"}, {"out_of_bounds": "drop", "no_wrap": True}],
    ids=["clamp", "drop"],
)
@each_strategy
def test_bounds_modes(runner, strategy, clauses):
    case = scatter_for(strategy, (8, 4), indices((300,), 20, "i32"), data((300, 4)), **clauses)
    check_forced(runner, strategy, case, STATIC)


@each_strategy
def test_other_rows_keep_their_bits(runner, strategy):
    dest = bits((64, 9), "bf16")
    dest[2], dest[3] = 1, -0.0
    case = scatter_for(strategy, dest, ids([2, 2]), data((2, 9), "bf16", limit=8))
    check_forced(runner, strategy, case)


@pytest.mark.parametrize(
    "name", ["0d-result", "broadcast-indices", "packed", "batched-apart", "batched-packed"]
)
@each_strategy
def test_addressing(runner, strategy, name):
    shape, index, addressed, clauses = addressing(name)
    case = scatter_for(strategy, data(shape), index, data(addressed), **clauses)
    check_forced(runner, strategy, case)


@pytest.mark.parametrize("zero_init", [False, True])
@each_strategy
def test_sorted_batches_with_dropped_indices_around_them(runner, strategy, zero_init):
    # Each stretch of one index is long enough to hold a whole window.
    values = [[-9, 0, 3, 4, 5], [-7, -6, 0, 4, 70], [5, 6, 7, 8, 9], [0, 0, 1, 4, 4]]
    index = ids(values).repeat(130, axis=1)
    dest = (4, 5, 2) if zero_init else data((4, 5, 2))
    clauses = {"axis": 1, "batch_dims": 1, "sorted": True, "out_of_bounds": "drop"}
    check_forced(runner, strategy, scatter_for(strategy, dest, index, data((4, 650, 2)), **clauses))


@pytest.mark.parametrize("options", ["max-blocks=1", "max-blocks=3 index-bits=64"])
@each_strategy
def test_index_width_and_grid_size(runner, strategy, options):
    case = along_axis_1(strategy, (23, 70, 4), indices((300,), 70), zero_init=False)
    check_forced(runner, strategy, case, options=options)


@pytest.mark.parametrize("element", ["f16", "bf16"])
@pytest.mark.parametrize("strategy", REPRODUCIBLE)
def test_a_half_precision_sum_is_rounded_once(runner, strategy, element):
    # f32 holds these sums exactly, and the element type hardly any of them.
    dest, updates = data((5, 8), element), abs(data((2000, 8), element))
    check_forced(runner, strategy, scatter_add(dest, indices((2000,), 5), updates))


@pytest.mark.parametrize("strategy", REPRODUCIBLE)
def test_the_bits_depend_on_nothing_but_the_values(runner, strategy):
    index = np.minimum(rng.zipf(1.5, 1000), 40) - 1
    case = scatter_add(noise((2, 40, 4)), index, noise((2, 1000, 4)), axis=1)
    first = run_forced(runner, strategy, case)
    np.testing.assert_allclose(first, case.expected()[0], atol=1e-4)
    for layout in ["aligned", "misaligned", "half-aligned", "transposed", "every-other"]:
        assert_same(run_forced(runner, strategy, case, STRIDED, layout=layout), first)
    options = "max-blocks=2 index-bits=64 max-vector-bytes=4"
    assert_same(run_forced(runner, strategy, case, options=options), first)


@pytest.mark.parametrize("strategy", ATOMIC)
def test_atomics_need_a_relaxed_float_sum(runner, strategy):
    with pytest.raises(idx.CompileError, match="relaxed"):
        runner.program(scatter_add((3,), ids([0, 0]), data((2,))), options=forcing(strategy))


@pytest.mark.quick_cases(zero_init=[True])
@pytest.mark.parametrize("zero_init", [False, True])
def test_a_dynamic_program_chooses_as_a_static_one_does(runner, zero_init):
    shapes = [((1, 9, 16), 30), ((1, 90, 32), 3000), ((200, 30, 1), 500), ((1, 9, 1), 9000)]
    for shape, count in shapes:
        dest, updates = shape if zero_init else noise(shape), noise((shape[0], count, shape[2]))
        case = scatter_add(dest, indices((count,), shape[1]), updates, axis=1)
        assert_same(runner.run(case, DYNAMIC)[0], runner.run(case, MEMREF)[0])
