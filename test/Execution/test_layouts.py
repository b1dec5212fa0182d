# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Every kind of kernel, whatever the types say and however the operands lie in memory."""

import numpy as np
import pytest

from arrays import CONTIGUOUS_LAYOUTS, LAYOUTS, bits, data, ids, indices, mask
from cases import gather, index_put_grad, scatter_add, select_grad, strided_slice_grad
from samples import BASIC_KERNELS, KERNELS, addressing
from sources import DYNAMIC_MEMREF, MEMREF, MIXED, ROWS, STATIC, STRIDED

# One type of each size that f32 does not cover.
OTHER_SIZES = ["i8", "bf16", "complex<f32>", "complex<f64>"]


@pytest.mark.covering("kernel", "form")
@pytest.mark.parametrize("form", [MIXED, ROWS, DYNAMIC_MEMREF], ids=str)
@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_forms(runner, kernel, form):
    runner.check(KERNELS[kernel](11, 16, "f32"), form)


@pytest.mark.covering("kernel", "form")
@pytest.mark.quick_cases(
    target=["cuda-sim", "cuda"], layout=["misaligned", "transposed", "reversed"]
)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", [STATIC, STRIDED], ids=str)
@pytest.mark.parametrize("kernel", KERNELS)
def test_layouts(runner, kernel, form, layout):
    case = KERNELS[kernel](11, 16, "f32")
    runner.check(case, form, layout=layout)
    # A wide access is legal only if every operand allows it.
    for operand in range(len(case.operands)):
        runner.check(case, form, layout={operand: layout})


@pytest.mark.parametrize("layout", CONTIGUOUS_LAYOUTS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_plain_memref_need_not_be_aligned(runner, kernel, layout):
    case = KERNELS[kernel](11, 16, "f32")
    for operand in range(len(case.operands)):
        runner.check(case, MEMREF, layout={operand: layout})


@pytest.mark.quick_cases(element=["bf16", "complex<f64>"])
@pytest.mark.quick_cases(
    target=["cuda-sim", "cuda"], layout=["misaligned", "transposed", "reversed"]
)
@pytest.mark.covering("kernel", "element")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("element", OTHER_SIZES)
@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_layouts_of_other_element_sizes(runner, kernel, element, layout):
    runner.check(KERNELS[kernel](11, 32, element), STRIDED, layout=layout)


WIDTHS = [0, 1, 2, 3, 4, 6, 8, 15, 16, 17, 36, 128, 130, 1031]


@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_row_widths(runner, kernel):
    for width in WIDTHS:
        runner.check(KERNELS[kernel](7, width, "f32"), STRIDED)


@pytest.mark.covering("kernel", "element")
@pytest.mark.parametrize("element", OTHER_SIZES)
@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_row_widths_of_other_element_sizes(runner, kernel, element):
    for width in WIDTHS:
        runner.check(KERNELS[kernel](7, width, element), STRIDED)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4100), (2, 7), (257, 3), (1025, 20)], ids=str)
@pytest.mark.parametrize("kernel", KERNELS)
def test_odd_sizes(runner, kernel, shape):
    runner.check(KERNELS[kernel](*shape, "f32"), STRIDED)


@pytest.mark.parametrize("kept", [np.s_[:1], np.s_[..., :1]], ids=["rows", "columns"])
@pytest.mark.parametrize("form", [STATIC, STRIDED], ids=str)
@pytest.mark.parametrize("kernel", [name for name in KERNELS if name != "put-grad-mask"])
def test_inputs_with_stride_0(runner, kernel, form, kept):
    case = KERNELS[kernel](11, 16, "f32")
    for operand in case.inputs:
        operand[...] = operand[kept]
    case.inputs = [np.broadcast_to(operand[kept], operand.shape) for operand in case.inputs]
    runner.check(case, form)


@pytest.mark.covering("name", "layout")
@pytest.mark.parametrize("layout", ["transposed", "reversed", "padded-by-1"])
@pytest.mark.parametrize("name", ["broadcast-indices", "batched-packed", "rank-8"])
def test_axes_that_cannot_be_merged(runner, name, layout):
    shape, index, addressed, clauses = addressing(name)
    runner.check(gather(bits(shape), index, **clauses), layout=layout)
    runner.check(scatter_add(data(shape), index, data(addressed), **clauses), layout=layout)
    runner.check(index_put_grad(data(shape), index, addressed, **clauses), layout=layout)


def test_strided_memrefs_of_rank_0(runner):
    runner.check(gather(bits((5,)), ids(-2)), STRIDED, layout="misaligned")
    runner.check(strided_slice_grad(bits(()), (), ()), STRIDED, layout="misaligned")
    runner.check(select_grad(mask(()), bits(())), STRIDED, layout="misaligned")


def test_inputs_may_overlap(runner):
    memory = indices((12,), 8)
    runner.check(gather(memory[:8], memory[2:]))
