# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiling and calling through the C API, used well and badly."""

import collections
import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import capi
import idx
import reference
import xpu_model
from arrays import array, assert_all_same, assert_same, bits, data, ids, indices, lay_out, mask, rng
from cases import gather, select_grad
from sources import MEMREF, STATIC, STRIDED, source

TABLE, IDS = np.ones((5, 4), np.float32), ids([0, 4, 2])
GATHER = gather(TABLE, IDS)

SCATTER = """
  func.func @main(%dest: tensor<5x4xf32> ATTRIBUTES, %ids: tensor<3xi64>, %rows: tensor<3x4xf32>)
      -> tensor<5x4xf32> {
    %sums = idx.scatter_add %rows into %dest[%ids]
        : tensor<3x4xf32> into tensor<5x4xf32>[tensor<3xi64>]
    return %sums : tensor<5x4xf32>
  }"""

FILL = """
  func.func @main(%value: TYPE) -> tensor<3xTYPE> {
    %e = tensor.empty() : tensor<3xTYPE>
    %filled = linalg.fill ins(%value : TYPE) outs(%e : tensor<3xTYPE>) -> tensor<3xTYPE>
    return %filled : tensor<3xTYPE>
  }"""

TWO_FUNCTIONS = source(GATHER, STATIC).replace("@main", "@rows") + FILL.replace(
    "TYPE", "f32"
).replace("@main", "@fill")


BAD_ARGUMENTS = {
    "element-type": (TypeError, [TABLE.astype(np.float64), IDS]),
    "element-type-of-equal-size": (TypeError, [TABLE.astype(np.int32), IDS]),
    "signedness": (TypeError, [TABLE, IDS.astype(np.uint64)]),
    "unknown-element-type": (TypeError, [TABLE.astype(object), IDS]),
    "list": (TypeError, [TABLE, [0, 4, 2]]),
    "too-few": (TypeError, [TABLE]),
    "too-many": (TypeError, [TABLE, IDS, IDS]),
    "rank": (ValueError, [TABLE[0], IDS]),
    "rank-above-8": (ValueError, [TABLE.reshape((5, 4) + (1,) * 7), IDS]),
    "static-extent": (ValueError, [TABLE[:, :3], IDS]),
}


@pytest.mark.parametrize("name", BAD_ARGUMENTS)
def test_bad_arguments(runner, name):
    error, arguments = BAD_ARGUMENTS[name]
    with pytest.raises(error, match="argument"):
        runner.program(GATHER)(*arguments)
    runner.check(GATHER)


@pytest.mark.targets("cpu")
@pytest.mark.parametrize(("num_arguments", "num_results"), [(1, 1), (3, 1), (2, 0), (2, 2)])
def test_the_library_counts_arguments_and_results(runner, num_arguments, num_results):
    with (
        capi.Function(source(GATHER, STATIC), runner.target) as function,
        pytest.raises(capi.Failure, match=r"takes 2 arguments|has 1 results"),
    ):
        function.call([TABLE, IDS, IDS][:num_arguments], num_results)


@pytest.mark.targets("cuda-sim")
def test_an_error_shows_without_a_wait_until_it_is_taken(runner):
    with capi.Function(source(GATHER, STATIC), runner.target) as function:
        function.call([TABLE, IDS], 1)
        assert not function.has_error()
        function.call([TABLE, ids([0, 7, 0])], 1)
        assert function.has_error()
        with pytest.raises(capi.Failure, match="index 7"):
            function.synchronize()
        assert not function.has_error()


@pytest.mark.parametrize("layout", ["transposed", "padded-by-1", "reversed"])
def test_a_memref_takes_only_its_own_layout(runner, layout):
    with pytest.raises(ValueError, match="argument"):
        runner.program(GATHER, MEMREF)(lay_out(TABLE, layout), IDS, np.zeros((3, 4), np.float32))


def test_the_stride_of_an_extent_of_1_is_free(runner):
    case = gather(as_strided(bits((1, 4)), strides=(400, 4)), as_strided(ids([0]), strides=(0,)))
    runner.check(case, MEMREF)


# Each gives `out_grad`, `x_grad` and `y_grad`, all (4, 4), from 64 elements.
BAD_OUTPUTS = {
    "same-as-input": lambda a: (a[:4], a[:4], a[8:12]),
    "overlaps-input": lambda a: (a[:4], a[3:7], a[8:12]),
    "overlaps-input-backwards": lambda a: (a[:4], a[6:2:-1], a[8:12]),
    "overlaps-output": lambda a: (a[:4], a[4:8], a[7:11]),
    "stride-0": lambda a: (a[:4], as_strided(a[4:8], strides=(0, 4)), a[8:12]),
    "overlaps-itself": lambda a: (a[:4], as_strided(a[4:8], strides=(8, 4)), a[8:12]),
    "read-only": lambda a: (a[:4], as_strided(a[4:8], writeable=False), a[8:12]),
}


@pytest.mark.parametrize("name", BAD_OUTPUTS)
def test_bad_outputs(runner, name):
    cond, memory = mask((4, 4)), data((16, 4))
    before = memory.copy()
    with pytest.raises(ValueError, match="argument"):
        runner.program(select_grad(cond, memory[:4]), STRIDED)(cond, *BAD_OUTPUTS[name](memory))
    assert_same(memory, before)


def test_outputs_may_be_interleaved(runner):
    cond, memory = mask((4, 4)), data((4, 12))
    views = [memory[:, first::3] for first in range(3)]
    case = select_grad(cond, views[0].copy())
    runner.program(case, STRIDED)(cond, *views)
    assert_all_same(views, [case.inputs[1], *case.expected()])


@pytest.mark.targets("cpu")
def test_overlap_is_decided_exactly(runner):
    program = runner.compile("""
      func.func @main(%x: memref<?x?x?xi16, strided<[?, ?, ?], offset: ?>>,
                      %y: memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>) {
        %zero = arith.constant 0 : i32
        linalg.fill ins(%zero : i32) outs(%y : memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>)
        return
      }""")
    memory, outcomes = np.zeros(600, np.int32), collections.Counter()

    def draw(dtype):
        """Returns a view, and the offsets of its bytes."""
        size, shape = np.dtype(dtype).itemsize, rng.integers(1, 5, 3)
        start, strides = 1200 + size * rng.integers(20), size * rng.integers(-20, 21, 3)
        firsts = start + strides @ np.indices(shape).reshape(3, -1)
        view = np.ndarray(shape, dtype, memory, start, strides)
        return view, (firsts[:, None] + np.arange(size)).ravel().tolist()

    for _ in range(3000):
        (x, read), (y, written) = draw(np.int16), draw(np.int32)
        expected = "none"
        if len(set(written)) < len(written):
            expected = "overlap itself"
        elif set(read) & set(written):
            expected = "overlap argument"
        outcomes[expected] += 1
        if expected == "none":
            program(x, y)
        else:
            with pytest.raises(ValueError, match=expected):
                program(x, y)
    assert len(outcomes) == 3
    assert min(outcomes.values()) > 300


@pytest.mark.targets("cpu")
def test_large_interleaved_views(runner):
    x = np.ones((300, 301, 8), np.float32)
    even, odd = x[:, :, ::2], x[::-1, :, 1::2]
    idx.scatter_add(even, np.arange(300), odd, out=even, target=runner.target)
    assert (x == [2, 1] * 4).all()


def test_outputs_may_be_neighbours(runner):
    cond, memory = mask((4, 4)), data((3, 4, 4))
    case = select_grad(cond, memory[0])
    runner.program(case, STRIDED)(cond, *memory)
    assert_all_same(memory[1:], case.expected())


@pytest.mark.targets("cpu", "cuda-sim")
def test_tensor_arguments_are_not_written(runner):
    arguments = [data((5, 4)), IDS.copy(), data((3, 4))]
    dest, index, rows = before = [argument.copy() for argument in arguments]
    with capi.Function(SCATTER.replace("ATTRIBUTES", ""), runner.target) as function:
        (result,) = function.call(arguments, 1)
        sums = np.frombuffer(ctypes.string_at(result.data, dest.nbytes), dest.dtype)
    assert_same(sums.reshape(dest.shape), reference.scatter_add(dest, [index], rows))
    assert_all_same(arguments, before)


@pytest.mark.parametrize("layout", ["aligned", "transposed", "reversed"])
def test_a_writable_tensor_is_updated_in_place(runner, layout):
    program = runner.compile(SCATTER.replace("ATTRIBUTES", "{bufferization.writable = true}"))
    dest, rows = lay_out(data((5, 4)), layout), data((3, 4))
    expected = reference.scatter_add(dest, [IDS], rows)
    assert_all_same([program(dest, IDS, rows), dest], [expected, expected])


@pytest.mark.targets("cpu", "cuda-sim")
@pytest.mark.parametrize("layout", ["aligned", "every-other", "transposed"])
def test_a_writable_tensor_is_returned_without_a_copy(runner, layout):
    text = SCATTER.replace("ATTRIBUTES", "{bufferization.writable = true}")
    dest, rows = lay_out(data((5, 4)), layout), data((3, 4))
    with capi.Function(text, runner.target) as function:
        (result,) = function.call([dest, IDS, rows], 1)
    assert (result.data, result.allocation) == (dest.ctypes.data, None)
    assert [4 * stride for stride in result.strides[:2]] == list(dest.strides)


@pytest.mark.parametrize(
    ("element", "value"),
    [("i1", True), ("i8", -128), ("i64", 2**63 - 1), ("bf16", 1.5), ("f32", 3), ("f64", 0.1)],
)
def test_scalars(runner, element, value):
    assert_same(runner.compile(FILL.replace("TYPE", element))(value), array([value] * 3, element))


@pytest.mark.parametrize(
    ("value", "error"), [(128, ValueError), (1.5, TypeError), ("1", TypeError), (IDS, TypeError)]
)
def test_bad_scalars(runner, value, error):
    with pytest.raises(error, match="argument #0"):
        runner.compile(FILL.replace("TYPE", "i8"))(value)


def test_functions_are_found_by_name(runner):
    assert_same(idx.compile(TWO_FUNCTIONS, runner.target, function="fill")(2), array([2, 2, 2]))
    assert_same(idx.compile(TWO_FUNCTIONS, runner.target, function="rows")(TABLE, IDS), TABLE[IDS])


@pytest.mark.parametrize("function", [None, "missing"])
def test_an_unknown_or_ambiguous_function(runner, function):
    with pytest.raises(ValueError, match=function or "function"):
        idx.compile(TWO_FUNCTIONS, runner.target, function=function)


def test_an_unknown_target():
    with pytest.raises(ValueError, match="abacus"):
        idx.compile(source(GATHER, STATIC), "abacus")


def test_an_unknown_option(runner):
    with pytest.raises((ValueError, idx.CompileError), match="go-faster"):
        runner.program(GATHER, options="go-faster=1")


def test_a_compile_error_carries_the_diagnostics(runner):
    with pytest.raises(idx.CompileError) as caught:
        idx.compile("\n  idx.nonsense", runner.target, name="bad.mlir")
    assert "bad.mlir:2:" in caught.value.diagnostics


def test_only_cuda_has_ptx(runner):
    assert (".entry" in runner.program(GATHER).ptx) == (runner.target == "cuda")


def test_threads_share_a_program_and_not_their_errors(runner):
    program, table = runner.program(GATHER), data((5, 4))

    def work(index):
        try:
            return program(table, index).tolist()
        except IndexError:
            return None

    inputs = [ids([0, 7, 0]) if n % 3 == 0 else indices((3,), 5) for n in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, inputs))
    assert results == [None if 7 in index else table[index].tolist() for index in inputs]


@pytest.mark.parametrize(
    ("error", "index"),
    [(IndexError, ids([0, 7, 0])), (ValueError, ids([0]))],
    ids=["late", "early"],
)
@pytest.mark.targets("xpu-sim:kl3")
def test_a_failed_call_frees_its_device_copies(runner, error, index):
    program = runner.program(GATHER)
    program(TABLE, IDS)
    before = xpu_model.count_live()
    with pytest.raises(error):
        program(TABLE, index)
    assert xpu_model.count_live() == before
