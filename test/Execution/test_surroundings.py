# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Inside control flow, and after upstream's passes, the ops give their results and leak nothing."""

import ctypes

import numpy as np
import pytest

import capi
import reference
from arrays import assert_same, data, ids
from opt import run_opt, run_script, tile

pytestmark = pytest.mark.targets("cpu")

# `@step` needs a temporary, and its result cannot lie in its argument.
PROLOGUE = """
  !table = tensor<6x8xf32>
  !rows = tensor<4x8xf32>
  !ids = tensor<4xi64>
  func.func private @step(%table: !table, %ids: !ids) -> !table {
    %r = tensor.empty() : !rows
    %t = tensor.empty() : !table
    %rows = idx.gather %table[%ids] into %r : !table[!ids] into !rows
    %sums = idx.scatter_add %rows into %table[%ids] : !rows into !table[!ids]
    %next = idx.strided_slice_grad %sums into %t[::-1] : !table into !table
    return %next : !table
  }
  func.func @main(%table: !table, %ids: !ids, %n: index) -> !table {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
"""
CALL = "func.call @step(%t, %ids) : (!table, !ids) -> !table"

# The rest of `@main`, and how many steps it takes for a given `%n`.
PROGRAMS = {
    "for": (
        f"""%result = scf.for %i = %c0 to %n step %c1 iter_args(%t = %table) -> !table {{
              %next = {CALL}
              scf.yield %next : !table
            }}""",
        lambda n: n,
    ),
    "while": (
        f"""%result, %last = scf.while (%t = %table, %i = %c0)
                : (!table, index) -> (!table, index) {{
              %more = arith.cmpi ult, %i, %n : index
              scf.condition(%more) %t, %i : !table, index
            }} do {{
            ^bb0(%t: !table, %i: index):
              %next = {CALL}
              %j = arith.addi %i, %c1 : index
              scf.yield %next, %j : !table, index
            }}""",
        lambda n: n,
    ),
    "if-in-for": (
        f"""%result = scf.for %i = %c0 to %n step %c1 iter_args(%t = %table) -> !table {{
              %odd = arith.index_cast %i : index to i1
              %either = scf.if %odd -> !table {{
                %next = {CALL}
                scf.yield %next : !table
              }} else {{
                scf.yield %t : !table
              }}
              scf.yield %either : !table
            }}""",
        lambda n: n // 2,
    ),
    "cf": (
        f"""  %any = arith.cmpi ne, %n, %c0 : index
              cf.cond_br %any, ^step(%table : !table), ^end(%table : !table)
            ^step(%t: !table):
              %next = {CALL}
              cf.br ^end(%next : !table)
            ^end(%result: !table):""",
        lambda n: min(n, 1),
    ),
}

UPSTREAM_BUFFERS = (
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
)
REWRITES = {
    "as-written": lambda text: text,
    "inlined": lambda text: run_opt(text, "--inline", "--loop-invariant-code-motion"),
    "tiled": lambda text: run_script(
        text, tile("idx.scatter_add", [3, 5], "fuse"), "--canonicalize"
    ),
    "linalg": lambda text: run_opt(text, "--convert-idx-to-linalg"),
    "upstream-buffers": lambda text: run_opt(text, *UPSTREAM_BUFFERS),
}


def program(name):
    return f"{PROLOGUE}{PROGRAMS[name][0]}\nreturn %result : !table\n}}"


def stepped(table, index, steps):
    for _ in range(steps):
        table = reference.scatter_add(table, [index], table[index])[::-1]
    return table


def call_and_count(function, counter, arguments, like):
    """Returns the one result and the peak of memory, having checked that nothing else is held."""
    held, counter.peak = set(counter.blocks), 0
    before = sum(block.size for block in counter.blocks.values())
    (result,) = function.call(arguments, 1)
    function.synchronize()
    assert set(counter.blocks) == held | {result.allocation}
    values = np.frombuffer(ctypes.string_at(result.data, like.nbytes), like.dtype)
    return values.reshape(like.shape), counter.peak - before


def check_program(runner, text, steps):
    table, index, counter, peaks = data((6, 8)), ids([5, 0, -1, 2]), capi.CountingAllocator(), {}
    with capi.Function(text, runner.target, runner.options, counter.allocator) as function:
        for n in [0, 1, 6, 12]:
            arguments = [table.copy(), index, np.array(n)]
            result, peaks[n] = call_and_count(function, counter, arguments, table)
            assert_same(result, stepped(table, index, steps(n)))
    assert peaks[12] == peaks[6]


@pytest.mark.covering("name", "rewrite")
@pytest.mark.parametrize("rewrite", REWRITES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_control_flow(runner, name, rewrite):
    check_program(runner, REWRITES[rewrite](program(name)), PROGRAMS[name][1])


@pytest.mark.targets("cuda-sim")
@pytest.mark.parametrize("name", ["while", "cf"])
def test_control_flow_frees_device_memory(runner, name):
    check_program(runner, program(name), PROGRAMS[name][1])


@pytest.mark.targets("cuda", "xpu-sim:kl3")
@pytest.mark.parametrize("name", ["while", "cf"])
def test_control_flow_on_devices(runner, name):
    table, index = data((6, 8)), ids([5, 0, -1, 2])
    for n in [0, 3]:
        result = runner.compile(program(name))(table, index, n)
        assert_same(result, stepped(table, index, PROGRAMS[name][1](n)))


@pytest.mark.parametrize("rewrite", ["as-written", "tiled", "linalg"])
def test_a_call_that_fails_frees_everything(runner, rewrite):
    text, counter = REWRITES[rewrite](program("for")), capi.CountingAllocator()
    with capi.Function(text, runner.target, "", counter.allocator) as function:
        with pytest.raises(capi.Failure, match="out of range"):
            function.call([data((6, 8)), ids([0, 1, 2, 6]), np.array(3)], 1)
        assert counter.peak > 0
        assert not counter.blocks


SUM = """
  func.func @main(%cond: memref<8xi1>, %grad: memref<?x8xf32>, %sums: memref<8xf32>) {
    idx.select_grad %cond, %grad x_grad(%sums : memref<8xf32>) : memref<8xi1>, memref<?x8xf32>
    return
  }"""
SCATTER = """
  func.func @main(%ids: memref<?xi64>, %rows: memref<?x8xf32>, %sums: memref<1x8xf32>) {
    idx.scatter_add %rows into %sums[%ids] zero_init
        : memref<?x8xf32> into memref<1x8xf32>[memref<?xi64>]
    return
  }"""
SORT = """
  func.func @main(%ids: memref<?xi64>, %order: memref<2x?xi64>) {
    idx.sort_indices [%ids] over [100] into %order : [memref<?xi64>] into memref<2x?xi64>
    return
  }"""


def run_on_memrefs(text, *arguments):
    """Nothing but the rewrite itself frees the temporaries of a function without tensors."""
    counter = capi.CountingAllocator()
    with capi.Function(text, "cpu", "", counter.allocator) as function:
        function.call(arguments)
        assert counter.peak > 0
        assert not counter.blocks
    return counter.peak


def test_tiles_of_memrefs_free_their_partial_sums(runner):
    text, peaks = run_script(SUM, tile("idx.select_grad", [2, 0])), set()
    for rows in [3, 40]:
        grad, sums = data((rows, 8)), data((8,))
        peaks.add(run_on_memrefs(text, np.ones(8, bool), grad, sums))
        assert_same(sums, grad.sum(0))
    assert len(peaks) == 1


def test_linalg_on_memrefs_frees_its_temporaries(runner):
    rows, sums = data((5, 8)), data((1, 8))
    run_on_memrefs(run_opt(SCATTER, "--convert-idx-to-linalg"), ids([0] * 5), rows, sums)
    assert_same(sums, rows.sum(0, keepdims=True))

    order = np.zeros((2, 3), np.int64)
    run_on_memrefs(run_opt(SORT, "--convert-idx-to-linalg"), ids([70, 3, 9]), order)
    assert_same(order, ids([[3, 9, 70], [1, 2, 0]]))


def test_a_loop_that_never_runs_reports_no_bad_index(runner):
    text = """
      func.func @main(%table: tensor<6xf32>, %ids: tensor<2xi64>, %old: tensor<2xf32>, %n: index)
          -> tensor<2xf32> {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %old) -> tensor<2xf32> {
          %read = idx.gather %table[%ids] into %old
              : tensor<6xf32>[tensor<2xi64>] into tensor<2xf32>
          scf.yield %read : tensor<2xf32>
        }
        return %last : tensor<2xf32>
      }"""
    hoisted, old = runner.compile(run_opt(text, "--loop-invariant-code-motion")), data((2,))
    assert_same(hoisted(data((6,)), ids([0, 6]), old, 0), old)
    with pytest.raises(IndexError, match="index 6 "):
        hoisted(data((6,)), ids([0, 6]), old, 1)
