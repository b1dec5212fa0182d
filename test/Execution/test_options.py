# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The options of the GPU targets change the kernels, and never the results."""

import pytest

from arrays import data, mask
from cases import select_grad
from samples import BASIC_KERNELS, KERNELS
from sources import MEMREF, STRIDED

pytestmark = pytest.mark.targets("cuda-sim", "cuda")


@pytest.mark.covering("kernel", "options")
@pytest.mark.parametrize("options", ["index-bits=64", "max-blocks=1", "max-blocks=3"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_index_width_and_grid_size(runner, kernel, options):
    runner.check(KERNELS[kernel](1031, 36, "f32"), MEMREF, options=options)


@pytest.mark.quick_cases(kernel=["gather", "scatter"])
@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_a_small_grid_with_dynamic_extents(runner, kernel):
    for shape in [(1031, 36), (3, 9001), (9001, 1)]:
        case = KERNELS[kernel](*shape, "f32")
        runner.check(case, STRIDED, options="max-blocks=2 index-bits=64")


@pytest.mark.parametrize("sums", [(1, 1), (1, 300), (300, 1)], ids=str)
def test_a_small_grid_with_long_sums(runner, sums):
    case = select_grad(mask((300, 300)), data((300, 300)), sums, sums)
    runner.check(case, MEMREF, options="max-blocks=2")


@pytest.mark.covering("kernel", "element")
@pytest.mark.parametrize(
    ("element", "size"), [("i8", 1), ("i8", 2), ("bf16", 4), ("f32", 1), ("f32", 8), ("i8", 16)]
)
@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_vector_widths(runner, kernel, element, size):
    runner.check(KERNELS[kernel](11, 48, element), MEMREF, options=f"max-vector-bytes={size}")


@pytest.mark.parametrize("kernel", BASIC_KERNELS)
def test_print_plan(runner, kernel):
    case = KERNELS[kernel](11, 16, "f32")
    assert runner.program(case).diagnostics == ""
    assert "case.mlir" in runner.program(case, options="print-plan").diagnostics
    runner.check(case, options="print-plan")


@pytest.mark.targets("cuda")
@pytest.mark.parametrize("element", ["f16", "bf16", "f32"])
@pytest.mark.parametrize("kernel", ["gather", "scatter", "relaxed-scatter", "select-grad-sums"])
@pytest.mark.parametrize("chip", ["sm_75", "sm_80", "sm_90"])
def test_chips(runner, chip, kernel, element):
    case = KERNELS[kernel](11, 48, element)
    assert f".target {chip}" in runner.program(case, options=f"chip={chip}").ptx
    # A device runs the PTX of its own chip and of older ones.
    native = runner.program(case).ptx.split(".target sm_")[1]
    if int(chip.removeprefix("sm_")) <= int(native.split()[0].rstrip("af,")):
        runner.check(case, options=f"chip={chip}")
