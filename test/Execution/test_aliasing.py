# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tensors are values, however control flow and calls lead two of them to one buffer."""

import pytest

from arrays import assert_all_same, ids

pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda")

X, IDS = ids([1, 2, 3, 4], "i32"), ids([3, 2, 1, 0])

PROLOGUE = """
  !t = tensor<4xi32>
  func.func private @same(%x: !t) -> !t { return %x : !t }
  func.func private @twice(%x: !t) -> (!t, !t) {
    %a = arith.addi %x, %x : !t
    return %a, %a : !t, !t
  }
  func.func private @maybe_twice(%x: !t, %c: i1) -> (!t, !t) {
    %a = arith.addi %x, %x : !t
    %b = scf.if %c -> !t {
      %view = tensor.extract_slice %a[0] [4] [1] : !t to !t
      scf.yield %view : !t
    } else {
      %square = arith.muli %x, %x : !t
      scf.yield %square : !t
    }
    return %a, %b : !t, !t
  }
  func.func @main(%x: !t, %ids: tensor<4xi64>, %n: index) -> (!t, !t) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c = arith.cmpi ne, %n, %c0 : index
    %y = arith.addi %x, %x : !t
"""
EPILOGUE = """
    %sum = idx.scatter_add %x into %a[%ids] : !t into !t[tensor<4xi64>]
    return %sum, %b : !t, !t
  }"""

# Each defines `%a` and `%b`, whose values follow as a function of `%n`.
PROGRAMS = {
    "a-call-gives-one-tensor-twice": (
        "%a, %b = call @twice(%x) : (!t) -> (!t, !t)",
        lambda n: (2 * X, 2 * X),
    ),
    "a-call-may-give-one-twice": (
        "%a, %b = call @maybe_twice(%x, %c) : (!t, i1) -> (!t, !t)",
        lambda n: (2 * X, 2 * X if n else X * X),
    ),
    "a-loop-yields-one-twice": (
        """%b, %a = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %q = %y) -> (!t, !t) {
             %u = scf.for %j = %c0 to %n step %c1 iter_args(%r = %y) -> !t {
               %e = tensor.empty() : !t
               %reversed = idx.gather %r[%ids] into %e : !t[tensor<4xi64>] into !t
               scf.yield %reversed : !t
             }
             scf.yield %u, %u : !t, !t
           }""",
        lambda n: (2 * X[:: (-1) ** n],) * 2 if n else (2 * X, X),
    ),
    "a-loop-yields-a-constant": (
        """%a, %b = scf.for %i = %c0 to %n step %c1 iter_args(%p = %y, %q = %x) -> (!t, !t) {
             %constant = arith.constant dense<[3, 6, 9, 12]> : !t
             scf.yield %constant, %q : !t, !t
           }""",
        lambda n: ((3 if n else 2) * X, X),
    ),
    "a-loop-yields-what-is-needed-later": (
        """%b = func.call @same(%y) : (!t) -> !t
           %a, %last = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %q = %y) -> (!t, !t) {
             %next = idx.scatter_add %x into %q[%ids] : !t into !t[tensor<4xi64>]
             scf.yield %next, %b : !t, !t
           }""",
        lambda n: (2 * X + X[::-1] if n else X, 2 * X),
    ),
    "a-result-of-scf-crosses-a-branch": (
        """  %b = scf.if %c -> !t {
               %square = arith.muli %x, %x : !t
               scf.yield %square : !t
             } else {
               scf.yield %x : !t
             }
             cf.cond_br %c, ^between, ^end(%x : !t)
           ^between:
             cf.br ^end(%y : !t)
           ^end(%a: !t):""",
        lambda n: (2 * X, X * X) if n else (X, X),
    ),
    "a-branch-updates-what-the-join-reads": (
        """  %size = arith.constant 4 : index
             %slice = tensor.extract_slice %y[0] [%size] [1] : !t to tensor<?xi32>
             %view = tensor.cast %slice : tensor<?xi32> to !t
             cf.cond_br %c, ^update, ^end(%view : !t)
           ^update:
             %double = arith.addi %view, %view : !t
             cf.br ^end(%double : !t)
           ^end(%a: !t):
             %e = tensor.empty() : !t
             %b = linalg.copy ins(%view : !t) outs(%e : !t) -> !t""",
        lambda n: ((4 if n else 2) * X, 2 * X),
    ),
    "both-edges-lead-to-one-block": (
        """  %b = arith.addi %y, %x : !t
             cf.cond_br %c, ^end(%b : !t), ^end(%x : !t)
           ^end(%a: !t):""",
        lambda n: (3 * X if n else X, 3 * X),
    ),
    "a-loop-of-branches": (
        """  cf.br ^head(%c0, %y : index, !t)
           ^head(%i: index, %a: !t):
             %b = arith.addi %a, %x : !t
             %more = arith.cmpi ult, %i, %n : index
             %next = arith.addi %i, %c1 : index
             cf.cond_br %more, ^head(%next, %b : index, !t), ^end
           ^end:""",
        lambda n: ((2 + n) * X, (3 + n) * X),
    ),
    "a-switch": (
        """  %flag = arith.index_cast %n : index to i32
             cf.switch %flag : i32, [default: ^end(%x, %y : !t, !t), 1: ^end(%y, %y : !t, !t)]
           ^end(%a: !t, %b: !t):""",
        lambda n: (2 * X if n == 1 else X, 2 * X),
    ),
    "an-index-switch": (
        """%a = scf.index_switch %n -> !t
           case 1 { scf.yield %x : !t }
           case 2 { %square = arith.muli %x, %x : !t
                    scf.yield %square : !t }
           default { scf.yield %y : !t }
           %b = scf.index_switch %n -> !t
           default { scf.yield %y : !t }""",
        lambda n: ([2 * X, X, X * X][n], 2 * X),
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_update_changes_one_tensor(runner, name):
    body, compute = PROGRAMS[name]
    program = runner.compile(PROLOGUE + body + EPILOGUE)
    for n in range(3):
        a, b = compute(n)
        x = X.copy()
        assert_all_same([*program(x, IDS, n), x], [a + X[::-1], b, X])
