# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Whole programs: several ops, control flow, and the upstream ops around ours."""

import numpy as np
import pytest

import reference
from arrays import array, assert_all_same, assert_same, data, ids, indices, mask

TYPES = """
  !table = tensor<6x8xf32>
  !rows = tensor<4x8xf32>
  !ids = tensor<4xi64>
"""


@pytest.fixture
def build(runner):
    return lambda text: runner.compile(TYPES + text)


@pytest.fixture
def table():
    return data((6, 8))


@pytest.fixture
def rows():
    return data((4, 8))


@pytest.fixture
def index():
    return ids([5, 0, -1, 2])


def added(table, index, rows):
    return reference.scatter_add(table, [index], rows)


def test_all_five_ops_in_a_chain(build, table, index):
    program = build("""
      func.func @main(%table: !table, %ids: !ids, %cond: tensor<4x1xi1>)
          -> (tensor<12x8xf32>, tensor<8xf32>) {
        %r = tensor.empty() : !rows
        %t = tensor.empty() : !table
        %v = tensor.empty() : tensor<8xf32>
        %w = tensor.empty() : tensor<12x8xf32>
        %rows = idx.gather %table[%ids] into %r : !table[!ids] into !rows
        %kept = idx.select_grad %cond, %rows x_grad(%r : !rows) : tensor<4x1xi1>, !rows
        %sums = idx.scatter_add %kept into %table[%ids] : !rows into !table[!ids]
        %dx, %dv = idx.index_put_grad %sums[%ids]
            x_grad(%t : !table) value_grad(%v : tensor<8xf32>) : !table[!ids]
        %wide = idx.strided_slice_grad %dx into %w[::-2] : !table into tensor<12x8xf32>
        return %wide, %dv : tensor<12x8xf32>, tensor<8xf32>
      }""")
    cond = array([[1], [0], [1], [1]], "i1")
    sums = added(table, index, np.where(cond, table[index], 0))
    wide = np.zeros((12, 8), np.float32)
    wide[::-2] = reference.index_put_x_grad(sums, [index])
    assert_all_same(program(table, index, cond), [wide, sums[index].sum(0)])


def test_gathered_indices_with_dynamic_extents(build, table):
    program = build("""
      func.func @main(%table: tensor<?x8xf32>, %map: tensor<?xi32>, %ids: tensor<?xi64>)
          -> tensor<?x8xf32> {
        %c0 = arith.constant 0 : index
        %n = tensor.dim %ids, %c0 : tensor<?xi64>
        %e = tensor.empty(%n) : tensor<?xi32>
        %mapped = idx.gather %map[%ids] into %e : tensor<?xi32>[tensor<?xi64>] into tensor<?xi32>
        %m = tensor.dim %mapped, %c0 : tensor<?xi32>
        %r = tensor.empty(%m) : tensor<?x8xf32>
        %rows = idx.gather %table[%mapped] into %r
            : tensor<?x8xf32>[tensor<?xi32>] into tensor<?x8xf32>
        return %rows : tensor<?x8xf32>
      }""")
    mapping = indices((20,), 6, "i32")
    for count in [0, 1, 300]:
        index = indices((count,), 20)
        assert_same(program(table, mapping, index), table[mapping[index]])


def test_one_empty_tensor_for_both_select_gradients(build, table):
    program = build("""
      func.func @main(%cond: tensor<6x8xi1>, %grad: !table) -> (!table, !table) {
        %e = tensor.empty() : !table
        %dx, %dy = idx.select_grad %cond, %grad x_grad(%e : !table) y_grad(%e : !table)
            : tensor<6x8xi1>, !table
        return %dx, %dy : !table, !table
      }""")
    cond = mask((6, 8))
    assert_all_same(program(cond, table), [np.where(cond, table, 0), np.where(cond, 0, table)])


def test_one_empty_tensor_for_both_put_gradients(build, rows):
    program = build("""
      func.func @main(%grad: !rows, %ids: !ids) -> (!rows, !rows) {
        %e = tensor.empty() : !rows
        %dx, %dv = idx.index_put_grad %grad[%ids] x_grad(%e : !rows) value_grad(%e : !rows)
            : !rows[!ids]
        return %dx, %dv : !rows, !rows
      }""")
    index = ids([3, 0, 3, 1])
    assert_all_same(program(rows, index), [reference.index_put_x_grad(rows, [index]), rows[index]])


def test_a_tensor_may_be_both_input_and_destination(build, rows):
    program = build("""
      func.func @main(%x: !rows {bufferization.writable = true}, %ids: !ids) -> !rows {
        %a = idx.gather %x[%ids] into %x : !rows[!ids] into !rows
        %b = idx.scatter_add %a into %a[%ids] : !rows into !rows[!ids]
        %c = idx.strided_slice_grad %b into %b[::-1] : !rows into !rows
        %d = idx.index_put_grad %c[%ids] value_grad(%c : !rows) : !rows[!ids]
        return %d : !rows
      }""")
    index = ids([3, 0, 3, 1])
    expected = added(rows[index], index, rows[index])[::-1][index]
    assert_same(program(rows, index), expected)


def test_a_destination_that_is_read_later_keeps_its_value(build, table, index, rows):
    program = build("""
      func.func @main(%table: !table, %ids: !ids, %rows: !rows) -> (!table, !table) {
        %once = idx.scatter_add %rows into %table[%ids] : !rows into !table[!ids]
        %twice = idx.scatter_add %rows into %once[%ids] : !rows into !table[!ids]
        return %once, %twice : !table, !table
      }""")
    expected = [added(table, index, rows), added(table, index, 2 * rows)]
    assert_all_same(program(table, index, rows), expected)


def test_results_that_repeat_or_pass_through(build, table, index):
    program = build("""
      func.func @main(%table: !table, %ids: !ids) -> (!rows, !rows, !table, tensor<2xf32>) {
        %e = tensor.empty() : !rows
        %rows = idx.gather %table[%ids] into %e : !table[!ids] into !rows
        %constant = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
        return %rows, %rows, %table, %constant : !rows, !rows, !table, tensor<2xf32>
      }""")
    table = table[::-1]
    for _ in range(2):
        assert_all_same(program(table, index), [table[index], table[index], table, array([1, 2])])


def test_calls(build, table, index, rows):
    program = build("""
      func.func private @add(%table: !table, %ids: !ids, %rows: !rows) -> !table {
        %sums = idx.scatter_add %rows into %table[%ids] : !rows into !table[!ids]
        return %sums : !table
      }
      func.func @main(%table: !table, %ids: !ids, %rows: !rows) -> !table {
        %once = func.call @add(%table, %ids, %rows) : (!table, !ids, !rows) -> !table
        %twice = func.call @add(%once, %ids, %rows) : (!table, !ids, !rows) -> !table
        return %twice : !table
      }""")
    expected = added(table, index, 2 * rows)
    assert_same(program(table, index, rows), expected)
    with pytest.raises(IndexError, match="index 6 "):
        program(table, ids([0, 1, 6, 2]), rows)
    assert_same(program(table, index, rows), expected)


@pytest.mark.parametrize("trips", [0, 1, 5])
def test_loops(build, table, index, trips):
    program = build("""
      func.func @main(%table: !table, %ids: !ids, %trips: index) -> !table {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %result = scf.for %i = %c0 to %trips step %c1 iter_args(%t = %table) -> (!table) {
          %e = tensor.empty() : !rows
          %rows = idx.gather %t[%ids] into %e : !table[!ids] into !rows
          %next = idx.scatter_add %rows into %t[%ids] : !rows into !table[!ids]
          scf.yield %next : !table
        }
        return %result : !table
      }""")
    expected = table.copy()
    for _ in range(trips):
        expected = added(expected, index, expected[index])
    assert_same(program(table, index, trips), expected)


@pytest.mark.parametrize("taken", [False, True])
def test_branches(build, table, index, rows, taken):
    program = build("""
      func.func @main(%taken: i1, %table: !table, %ids: !ids, %rows: !rows) -> !rows {
        %result = scf.if %taken -> (!rows) {
          %e = tensor.empty() : !rows
          %read = idx.gather %table[%ids] into %e : !table[!ids] into !rows
          scf.yield %read : !rows
        } else {
          scf.yield %rows : !rows
        }
        return %result : !rows
      }""")
    assert_same(program(taken, table, index, rows), table[index] if taken else rows)


def test_constants(build):
    program = build("""
      func.func @main(%ids: tensor<3xi64>) -> (tensor<3xf32>, tensor<4xf32>) {
        %table = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
        %mask = arith.constant dense<[true, false, false, true]> : tensor<4xi1>
        %e = tensor.empty() : tensor<3xf32>
        %read = idx.gather %table[%ids] into %e : tensor<4xf32>[tensor<3xi64>] into tensor<3xf32>
        %dx = idx.index_put_grad %table[%mask] x_grad(%table : tensor<4xf32>)
            : tensor<4xf32>[tensor<4xi1>]
        return %read, %dx : tensor<3xf32>, tensor<4xf32>
      }""")
    for _ in range(2):
        assert_all_same(program(ids([3, 0, -2])), [array([4, 1, 3]), array([0, 2, 3, 0])])


@pytest.mark.parametrize("value", [0.0, 2.5])
def test_fill(build, index, rows, value):
    program = build("""
      func.func @main(%value: f32, %ids: !ids, %rows: !rows) -> !table {
        %e = tensor.empty() : !table
        %filled = linalg.fill ins(%value : f32) outs(%e : !table) -> !table
        %sums = idx.scatter_add %rows into %filled[%ids] : !rows into !table[!ids]
        return %sums : !table
      }""")
    assert_same(program(value, index, rows), added(np.full((6, 8), value, "f4"), index, rows))


def test_element_wise_ops(build, table, index):
    program = build("""
      #all = affine_map<(i, j) -> (i, j)>
      #row = affine_map<(i, j) -> (i)>
      func.func @main(%table: !table, %ids: !ids, %weights: tensor<4xf32>, %bias: f32)
          -> tensor<4x8xf32> {
        %e = tensor.empty() : !rows
        %m = tensor.empty() : tensor<4x8xi1>
        %rows = idx.gather %table[%ids] into %e : !table[!ids] into !rows
        %scaled = linalg.generic
            {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
            ins(%rows, %weights : !rows, tensor<4xf32>) outs(%e : !rows) {
        ^bb0(%x: f32, %weight: f32, %unused: f32):
          %product = arith.mulf %x, %weight : f32
          %sum = arith.addf %product, %bias : f32
          linalg.yield %sum : f32
        } -> !rows
        %positive = linalg.generic
            {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
            ins(%rows : !rows) outs(%m : tensor<4x8xi1>) {
        ^bb0(%x: f32, %unused: i1):
          %zero = arith.constant 0.0 : f32
          %is = arith.cmpf ogt, %x, %zero : f32
          linalg.yield %is : i1
        } -> tensor<4x8xi1>
        %kept = idx.select_grad %positive, %scaled x_grad(%e : !rows) : tensor<4x8xi1>, !rows
        return %kept : !rows
      }""")
    weights = data((4,))
    expected = np.where(table[index] > 0, table[index] * weights[:, None] + 0.5, 0)
    assert_same(program(table, index, weights, 0.5), expected)


@pytest.mark.parametrize("offset", [0, 1, 4])
def test_slices_of_inputs_and_results(build, index, offset):
    program = build("""
      func.func @main(%wide: tensor<12x16xf32>, %ids: !ids, %offset: index) -> tensor<2x3xf32> {
        %table = tensor.extract_slice %wide[1, %offset] [6, 8] [2, 1]
            : tensor<12x16xf32> to !table
        %e = tensor.empty() : !rows
        %rows = idx.gather %table[%ids] into %e : !table[!ids] into !rows
        %part = tensor.extract_slice %rows[1, 2] [2, 3] [2, 2] : !rows to tensor<2x3xf32>
        return %part : tensor<2x3xf32>
      }""")
    wide = data((12, 16))
    assert_same(program(wide, index, offset), wide[1::2, offset : offset + 8][index][1::2, 2::2])


def test_memref_ops_run_in_order(build, table, index):
    program = build("""
      func.func @main(%table: memref<6x8xf32>, %ids: memref<4xi64>, %rows: memref<4x8xf32>) {
        idx.gather %table[%ids] into %rows : memref<6x8xf32>[memref<4xi64>] into memref<4x8xf32>
        idx.scatter_add %rows into %table[%ids]
            : memref<4x8xf32> into memref<6x8xf32>[memref<4xi64>]
        idx.gather %table[%ids] into %rows : memref<6x8xf32>[memref<4xi64>] into memref<4x8xf32>
        return
      }""")
    rows, expected = np.zeros((4, 8), np.float32), added(table, index, table[index])
    assert program(table, index, rows) is None
    assert_all_same([table, rows], [expected, expected[index]])


CASES = {5: 1, 2**32 + 5: 2, -1: 3}
SWITCHES = {
    "cf": "cf.switch %flag : i64, [default: ^end(%k0 : i32), {}]\n^end(%k: i32):".format(
        ", ".join(f"{flag}: ^end(%k{k} : i32)" for flag, k in CASES.items())
    ),
    "scf": "%n = arith.index_cast %flag : i64 to index\n%k = scf.index_switch %n -> i32\n"
    + "".join(f"case {flag} {{ scf.yield %k{k} : i32 }}\n" for flag, k in CASES.items())
    + "default { scf.yield %k0 : i32 }",
}


@pytest.mark.parametrize("dialect", SWITCHES)
def test_a_switch_compares_all_64_bits(build, dialect):
    constants = "\n".join(f"%k{k} = arith.constant {k} : i32" for k in range(4))
    program = build(f"""
      func.func @main(%flag: i64) -> tensor<1xi32> {{
        {constants}
        {SWITCHES[dialect]}
        %e = tensor.empty() : tensor<1xi32>
        %filled = linalg.fill ins(%k : i32) outs(%e : tensor<1xi32>) -> tensor<1xi32>
        return %filled : tensor<1xi32>
      }}""")
    for flag in [*CASES, 0, 1, 2**33 + 5, 2**32 - 1]:
        assert program(flag).tolist() == [CASES.get(flag, 0)]


def reading(build, axis):
    """Returns a program that copies the elements `axis` of a vector, for each `d` of its result."""
    return build(f"""
      !v = tensor<?xf32>
      func.func @main(%x: !v, %init: !v) -> !v {{
        %y = linalg.generic {{indexing_maps = [affine_map<(d) -> ({axis})>, affine_map<(d) -> (d)>],
                             iterator_types = ["parallel"]}} ins(%x : !v) outs(%init : !v) {{
        ^bb0(%in: f32, %out: f32):
          linalg.yield %in : f32
        }} -> !v
        return %y : !v
      }}""")


@pytest.mark.parametrize(
    ("axis", "elements"), [("0", [0, 0, 0]), ("d * 2 + 1", [1, 3, 5]), ("4 - d", [4, 3, 2])]
)
def test_linalg_stays_within_a_computed_axis(build, axis, elements):
    program, x = reading(build, axis), data((max(elements) + 1,))
    assert_same(program(x, data((3,))), x[elements])
    assert program(x[:0], data((0,))).size == 0
    message = f"elements {min(elements)} to {max(elements)} on axis 0, but has the extent"
    with pytest.raises(ValueError, match=f"operand #0 must have the {message} {x.size - 1}"):
        program(x[:-1], data((3,)))
