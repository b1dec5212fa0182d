# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

"""Sizes, offsets and bytes at the edge of what their types hold."""

import mmap

import numpy as np
import pytest

import capi
import idx
from arrays import assert_all_same, assert_same, data, ids, mask, poison
from cases import gather, index_put_grad, select_grad, sort_indices
from samples import KERNELS
from sources import DYNAMIC, MEMREF, STATIC, STRIDED, arguments, source


def spread_out(values):
    """Copies `values` to rows that are 2^32 elements apart, in pages that take no memory."""
    if values.ndim != 2 or values.dtype != np.int8:
        return values.copy()
    no_reserve = 0x4000
    memory = mmap.mmap(-1, len(values) << 32, mmap.MAP_PRIVATE | no_reserve)
    view = np.ndarray(values.shape, np.int8, memory, strides=(2**32, 1))
    view[...] = values
    return view


@pytest.mark.quick_cases(name=["gather", "scatter", "gather-columns"])
@pytest.mark.targets("cpu", "cuda-sim")
@pytest.mark.parametrize("name", KERNELS)
def test_offsets_past_32_bits(runner, name):
    case = KERNELS[name](6, 48, "i8")
    operands = [spread_out(operand) for operand in case.operands]
    with capi.Function(source(case, STRIDED), runner.target) as function:
        function.call(operands)
        function.synchronize()
    assert_all_same([one.copy() for one in operands[len(case.inputs) :]], case.expected())


@pytest.mark.parametrize("shape", [(2**31, 2**31), (0, 2**62)])
def test_a_result_whose_size_overflows(runner, shape):
    case = gather(data((5, 4)), ids([0, 1]))
    program = runner.program(case, DYNAMIC)
    with pytest.raises(ValueError, match=f"fits in 63 bits.* the extent {shape[1]} on axis 1"):
        program(*case.inputs, *shape)
    assert_same(program(*arguments(case, DYNAMIC, case.operands)), *case.expected())


def _along_own_axes(extent):
    return [np.zeros((extent,) + (1,) * axis, np.int8) for axis in range(4)]


@pytest.mark.parametrize("op", ["index_put_grad", "sort_indices"])
def test_indices_that_broadcast_to_too_many(runner, op):
    def make(index):
        if op == "index_put_grad":
            return index_put_grad(data((2,) * 4), index, value=(), x=None)
        case = sort_indices(_along_own_axes(2), (2,) * 4, np.int64)
        case.inputs, case.outputs = index, [poison((2, 0), np.int64)]
        return case

    # Their product is 0 in 64 bits.
    case = make(_along_own_axes(2**16))
    with pytest.raises(idx.CompileError, match=r"fewer than 2\^63 elements.* \(A8\)"):
        runner.program(case, STATIC)
    with pytest.raises(ValueError, match="the product of the addressed shape must fit in 63 bits"):
        runner.run(case, DYNAMIC)


MASKED = {
    "select": lambda flags: select_grad(flags, data((40, 32))),
    "select-sum": lambda flags: select_grad(flags, data((40, 32)), (32,), (40, 1)),
    "put": lambda flags: index_put_grad(data((40, 32)), flags, (np.count_nonzero(flags),)),
    "put-scalar": lambda flags: index_put_grad(data((40, 32)), flags, ()),
}


@pytest.mark.not_on_xpu  # XDNN reads a mask as C++ bools, which are 0 or 1.
@pytest.mark.parametrize("name", MASKED)
def test_any_byte_but_0_is_true(runner, name):
    flags = mask((40, 32))
    case = MASKED[name](flags)
    expected = case.expected()
    odd = flags * np.resize(np.array([1, 2, 128, 254, 255], np.uint8), flags.shape)
    case.inputs = [odd.view(bool) if one is flags else one for one in case.inputs]
    assert_all_same(runner.run(case, MEMREF), expected)


def test_a_scalar_flag_is_0_or_1(runner):
    program = runner.compile("func.func @main(%flag: i1) { return }")
    program(True)
    with pytest.raises(ValueError, match=r"argument #0 must fit .*, but is 2"):
        program(2)


def test_element_wise_ops_check_their_extents(runner):
    text = """
    func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
      %sum = arith.addf %a, %b : tensor<?xf32>
      return %sum : tensor<?xf32>
    }"""
    with pytest.raises(ValueError, match="must have the extent 4000 on axis 0, but has 3"):
        runner.compile(text)(data((4000,)), data((3,)))
