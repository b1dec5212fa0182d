# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

"""Operands that are views of one buffer. An op reads its inputs before it writes."""

import numpy as np
import pytest

import reference
from arrays import assert_same, data, ids, indices, mask
from opt import run_opt

ROWS, SHIFT = 600, 3
WHOLE = f"memref<{ROWS + SHIFT}x4xi32>"
VIEW = f"memref<{ROWS}x4xi32, strided<[4, 1], offset: ?>>"
IDS, MASK = f"memref<{ROWS}xi64>", f"memref<{ROWS}x4xi1>"


# Each reads `%from` and writes `%to`.
OPS = {
    "gather": (
        f"%from[%ids] into %to : {VIEW}[{IDS}] into {VIEW}",
        lambda source, dest, index, cond: source[index],
    ),
    "scatter_add": (
        f"%from into %to[%ids] : {VIEW} into {VIEW}[{IDS}]",
        lambda source, dest, index, cond: reference.scatter_add(dest, [index], source),
    ),
    "index_put_grad": (
        f"%from[%ids] x_grad(%to : {VIEW}) : {VIEW}[{IDS}]",
        lambda source, dest, index, cond: reference.index_put_x_grad(source, [index]),
    ),
    "strided_slice_grad": (
        f"%from into %to[::-1] : {VIEW} into {VIEW}",
        lambda source, dest, index, cond: source[::-1],
    ),
    "select_grad": (
        f"%mask, %from x_grad(%to : {VIEW}) : {MASK}, {VIEW}",
        lambda source, dest, index, cond: np.where(cond, source, 0),
    ),
}

# Each leads from the views `%a` and `%b` to `%from` and `%to`, and runs OP.
ROUTES = {
    "views": f"""%from = memref.cast %a : {VIEW} to {VIEW}
                 %to = memref.cast %b : {VIEW} to {VIEW}
                 OP""",
    "branch": f"""%other = memref.alloc() : {WHOLE}
                  %far = memref.subview %other[%i, 0] [{ROWS}, 4] [1, 1] : {WHOLE} to {VIEW}
                  %differ = arith.cmpi ne, %i, %j : index
                  %from, %to = scf.if %differ -> ({VIEW}, {VIEW}) {{
                    scf.yield %a, %b : {VIEW}, {VIEW}
                  }} else {{
                    scf.yield %a, %far : {VIEW}, {VIEW}
                  }}
                  OP
                  memref.dealloc %other : {WHOLE}""",
    "call": f"func.call @op(%a, %b, %ids, %mask) : ({VIEW}, {VIEW}, {IDS}, {MASK}) -> ()",
    "indirect": f"""%op = func.constant @op : ({VIEW}, {VIEW}, {IDS}, {MASK}) -> ()
                    func.call_indirect %op(%a, %b, %ids, %mask)
                        : ({VIEW}, {VIEW}, {IDS}, {MASK}) -> ()""",
}


def program(op, route):
    return f"""
    func.func private @op(%from: {VIEW}, %to: {VIEW}, %ids: {IDS}, %mask: {MASK}) {{
      OP
      return
    }}
    func.func @main(%all: {WHOLE}, %i: index, %j: index, %ids: {IDS}, %mask: {MASK}) {{
      %a = memref.subview %all[%i, 0] [{ROWS}, 4] [1, 1] : {WHOLE} to {VIEW}
      %b = memref.subview %all[%j, 0] [{ROWS}, 4] [1, 1] : {WHOLE} to {VIEW}
      {ROUTES[route]}
      return
    }}""".replace("OP", f"idx.{op}")


def operands():
    return data((ROWS + SHIFT, 4), "i32"), indices((ROWS,), ROWS), mask((ROWS, 4))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("op", OPS)
def test_a_destination_over_an_input(runner, op, route):
    syntax, compute = OPS[op]
    compiled = runner.compile(program(f"{op} {syntax}", route))
    for first, second in [(0, SHIFT), (SHIFT, 0)]:
        memory, index, cond = operands()
        source, dest = (memory[start:][:ROWS].copy() for start in (first, second))
        expected = memory.copy()
        expected[second:][:ROWS] = compute(source, dest, index, cond)
        compiled(memory, first, second, index, cond)
        assert_same(memory, expected)


def test_the_later_of_two_destinations_wins(runner):
    text = f"""
    func.func @main(%all: {WHOLE}, %i: index, %j: index, %grad: {VIEW}, %mask: {MASK}) {{
      %x = memref.subview %all[%i, 0] [{ROWS}, 4] [1, 1] : {WHOLE} to {VIEW}
      %y = memref.subview %all[%j, 0] [{ROWS}, 4] [1, 1] : {WHOLE} to {VIEW}
      idx.select_grad %mask, %grad x_grad(%x : {VIEW}) y_grad(%y : {VIEW}) : {MASK}, {VIEW}
      return
    }}"""
    (memory, _, cond), grad = operands(), data((ROWS, 4), "i32")
    runner.compile(text)(memory, 0, SHIFT, grad, cond)
    assert_same(memory[:SHIFT], np.where(cond, grad, 0)[:SHIFT])
    assert_same(memory[SHIFT:], np.where(cond, 0, grad))


def test_a_destination_over_the_indices(runner):
    part = "memref<4xi64, strided<[1], offset: 1>>"
    text = f"""
    func.func @main(%table: memref<9xi64>, %all: memref<5xi64>) {{
      %ids = memref.subview %all[0] [4] [1] : memref<5xi64> to memref<4xi64, strided<[1]>>
      %dest = memref.subview %all[1] [4] [1] : memref<5xi64> to {part}
      idx.gather %table[%ids] into %dest : memref<9xi64>[memref<4xi64, strided<[1]>>] into {part}
      return
    }}"""
    memory = ids([8, 0, 3, 5, 77])
    runner.compile(text)(np.arange(9) * 100, memory)
    assert_same(memory, ids([8, 800, 0, 300, 500]))


@pytest.mark.targets("cpu")
@pytest.mark.parametrize(
    ("route", "pipeline"),
    [("call", "convert-idx-to-linalg"), ("views", "func.func(convert-idx-to-linalg)")],
)
def test_the_conversion_to_linalg_reads_first_too(runner, route, pipeline):
    text = program(f"strided_slice_grad {OPS['strided_slice_grad'][0]}", route)
    compiled = runner.compile(run_opt(text, f"--pass-pipeline=builtin.module({pipeline})"))
    memory, index, cond = operands()
    expected = np.concatenate([memory[:SHIFT], memory[:ROWS][::-1]])
    compiled(memory, 0, SHIFT, index, cond)
    assert_same(memory, expected)
