# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The kernels for shapes on which a plain map would waste bandwidth."""

import numpy as np
import pytest

import reference
from arrays import LAYOUTS, bits, data, ids, indices, mask
from cases import gather, index_put_grad, select_grad, strided_slice_grad
from sources import DYNAMIC, DYNAMIC_MEMREF, MEMREF, STATIC, STRIDED

pytestmark = pytest.mark.targets("cuda-sim", "cuda")


@pytest.mark.parametrize("form", [MEMREF, DYNAMIC_MEMREF], ids=str)
@pytest.mark.parametrize("layout", ["aligned", "misaligned", "half-aligned"])
@pytest.mark.parametrize(
    ("element", "width", "count"),
    [("f32", 3, 5501), ("f32", 602, 29), ("f16", 101, 167), ("i8", 1, 16387), ("f64", 1, 16385)],
)
def test_odd_rows(runner, element, width, count, layout, form):
    runner.check(gather(bits((50, width), element), indices((count,), 50)), form, layout=layout)


def test_odd_rows_in_a_small_grid(runner):
    runner.check(gather(bits((50, 3)), indices((5501,), 50)), MEMREF, options="max-blocks=3")


def test_a_misaligned_slice(runner):
    runner.check(strided_slice_grad(bits((130, 127), "f16"), (133, 129), np.s_[1:131, 1:128]))


@pytest.mark.parametrize("form", [DYNAMIC, STRIDED], ids=str)
@pytest.mark.parametrize("cond", [(37, 1), (1, 16), (37, 16), (1, 1)])
@pytest.mark.parametrize("other", [(37, 16), (1, 16), (37, 1)])
def test_a_dynamic_extent_of_1_broadcasts_across_a_vector(runner, other, cond, form):
    runner.check(select_grad(mask(cond), data((37, 16), "bf16", limit=5), y=other), form)


def inner_gather(element="f16", shape=(131, 520), count=(504,), axis=-1, **clauses):
    extent = shape[axis] + 9 * ("out_of_bounds" in clauses)
    return gather(bits(shape, element), indices(count, extent), axis=axis, **clauses)


STAGED = {
    "halves": inner_gather,
    "bytes": lambda: inner_gather("i8", (131, 528), (512,)),
    "complex": lambda: inner_gather("complex<f32>", (131, 260), (252,)),
    "rows-of-3": lambda: inner_gather("f32", (11, 12, 100, 3), (12, 16), axis=2),
    "short-slabs": lambda: inner_gather("f32", (8201, 12), (8,)),
    "longest-slab": lambda: inner_gather("f64", (128, 8192), (2048,)),
    "drop": lambda: inner_gather(out_of_bounds="drop"),
    "clamp": lambda: inner_gather(out_of_bounds="clamp"),
    "tuples": lambda: gather(bits((130, 9, 8)), indices((512, 2), 8), axis=1, packed=True),
}


@pytest.mark.quick_cases(form=[STATIC], name=["halves", "tuples"])
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", STAGED)
def test_staged_gathers(runner, name, form):
    case = STAGED[name]()
    assert "strategy = staged-rows" in runner.program(case, form).plan
    assert runner.program(case).scratch_bytes(*case.inputs) > 0
    runner.check(case, form)


@pytest.mark.parametrize("options", ["max-blocks=2", "index-bits=64", "max-vector-bytes=2"])
def test_a_staged_gather_under_options(runner, options):
    runner.check(inner_gather(), options=options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_inner_gather_in_any_layout(runner, layout):
    runner.check(inner_gather(), STRIDED, layout=layout)


def test_a_staged_gather_reports_a_bad_index(runner):
    index = indices((504,), 520)
    index[77] = 520
    runner.check(gather(bits((131, 520)), index, axis=1), MEMREF, index_error="index 520 ")


# Each has just enough scalars, and slabs that are too long or too odd to be staged.
SORTED = {
    "tiles-of-a-long-slab": lambda: inner_gather("f32", (210, 30_001), (40_004,)),
    "odd-halves": lambda: inner_gather("f16", (1030, 8193), (8191,), out_of_bounds="drop"),
    "rows-of-3": lambda: inner_gather("f64", (2, 70, 3000, 3), (100, 201), axis=2),
    "bytes": lambda: inner_gather("i8", (64, 70_000), (2**17,), out_of_bounds="clamp"),
}


@pytest.mark.targets("cuda-sim", "cuda")
@pytest.mark.quick_cases(name=["tiles-of-a-long-slab"])
@pytest.mark.covering("name", "form")
@pytest.mark.parametrize("form", [STATIC, DYNAMIC], ids=str)
@pytest.mark.parametrize("name", SORTED)
def test_sorted_gathers(runner, name, form):
    case = SORTED[name]()
    assert "strategy = sorted-tiles" in runner.program(case).plan
    runner.check(case, form)


@pytest.mark.slow
@pytest.mark.targets("cuda-sim", "cuda")
def test_a_sorted_gather_with_strides_and_a_bad_index(runner):
    index = indices((2**15,), 20_000)
    index[77] = 20_000
    case = gather(bits((256, 20_000)), index, axis=1)
    assert "strategy = sorted-tiles" in runner.program(case).plan
    how = {"options": "max-blocks=5 index-bits=64", "layout": "transposed"}
    runner.check(case, STRIDED, index_error="index 20000 ", **how)


@pytest.mark.covering("shape", "form")
@pytest.mark.parametrize("form", [STATIC, DYNAMIC, STRIDED], ids=str)
@pytest.mark.parametrize(
    ("shape", "index", "clauses"),
    [
        ((9, 8), [ids([7, -2, 0, 99])], {"out_of_bounds": "drop"}),
        ((3, 5, 4, 9), [ids([[4], [0]]), ids([1, 3, 1])], {"axis": 1}),
        ((2, 3, 5, 8), [ids([[0, 4], [2, 2]])], {"axis": 2, "batch_dims": 1}),
        ((4, 3, 8), [np.array([True, False, True, False]), ids([2, 0])], {}),
        ((9, 8), [ids([])], {}),
    ],
)
def test_x_grad_skips_the_rows_that_are_marked(runner, shape, index, clauses, form):
    full = reference.addressed_shape(shape, index, **clauses)
    runner.check(index_put_grad(data(shape), index, full, accumulate=True, **clauses), form)
    runner.check(index_put_grad(data(shape), index, (shape[-1],), **clauses), form)
