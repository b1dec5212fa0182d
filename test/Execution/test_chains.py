# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs of updates that are long enough for bufferization to cut them into pieces."""

import numpy as np
import pytest

import capi
from arrays import assert_all_same, assert_same, ids
from opt import run_opt

pytestmark = pytest.mark.targets("reference", "cpu", "cuda-sim", "cuda")

X, IDS = ids([1, 2, 3, 4], "i32"), ids([3, 2, 1, 0])
LENGTH = 70
ADDED = LENGTH * X[::-1]


def chain(start, stop):
    return "\n".join(
        f"%r{n + 1} = idx.scatter_add %x into %r{n}[%ids] : !t into !t[tensor<4xi64>]"
        for n in range(start, stop)
    )


def program(body, attributes=""):
    """`body` defines `%a` and `%b`. In it, CHAIN leads from `%r0` to `%end`."""
    body = body.replace("CHAIN", chain(0, LENGTH)).replace(f"%r{LENGTH} =", "%end =")
    return f"""
      !t = tensor<4xi32>
      func.func private @same(%x: !t) -> !t {{ return %x : !t }}
      func.func @main(%y: !t {attributes}, %x: !t, %ids: tensor<4xi64>) -> (!t, !t) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        {body}
        return %a, %b : !t, !t
      }}"""


def alias(name, value):
    return f"{name} = tensor.cast {value} : !t to !t\n"


def keeping(link):
    return alias("%r0", "%y") + "CHAIN\n" + alias("%a", "%end") + alias("%b", f"%r{link}")


LOOP = """
  %a = scf.for %i = %c0 to %c3 step %c1 iter_args(%r0 = %y) -> !t {
    CHAIN
    scf.yield %end : !t
  }
  %b = arith.addi %x, %x : !t"""

# `%y` and `%x` are both X.
PROGRAMS = {
    f"link-{link}-is-still-needed": (keeping(link), [X + ADDED, X + link * X[::-1]])
    for link in (0, 20, 32, 33, 69)
} | {
    "in-a-loop": (LOOP, [X + 3 * ADDED, 2 * X]),
    "in-a-loop-from-outside-it": (
        """%r0 = arith.addi %y, %y : !t
           %a = scf.for %i = %c0 to %c3 step %c1 iter_args(%last = %x) -> !t {
             CHAIN
             scf.yield %end : !t
           }"""
        + alias("%b", "%x"),
        [2 * X + ADDED, X],
    ),
    "after-a-call": (
        "%r0 = call @same(%y) : (!t) -> !t\nCHAIN\n" + alias("%a", "%end") + alias("%b", "%y"),
        [X + ADDED, X],
    ),
    "another-op-wants-the-buffer-meanwhile": (
        f"""%r0 = arith.addi %y, %y : !t
            {chain(0, 50)}
            %b = idx.gather %x[%ids] into %r0 : !t[tensor<4xi64>] into !t
            {chain(50, LENGTH)}"""
        + alias("%a", "%end"),
        [2 * X + ADDED, X[::-1]],
    ),
    "a-link-needs-a-new-buffer": (
        alias("%r0", "%y")
        + f"""{chain(0, 50)}
              %r51 = idx.gather %r50[%ids] into %r50 : !t[tensor<4xi64>] into !t
              {chain(51, LENGTH)}"""
        + alias("%a", "%end")
        + alias("%b", "%x"),
        [(X + 50 * X[::-1])[::-1] + 19 * X[::-1], X],
    ),
    "in-a-slice": (
        """%e = tensor.empty() : tensor<8xi32>
           %one = arith.constant 1 : i32
           %ones = linalg.fill ins(%one : i32) outs(%e : tensor<8xi32>) -> tensor<8xi32>
           %r0 = tensor.extract_slice %ones[1] [4] [2] : tensor<8xi32> to !t
           CHAIN
           %all = tensor.insert_slice %end into %ones[1] [4] [2] : !t into tensor<8xi32>
           %a = tensor.extract_slice %all[0] [4] [1] : tensor<8xi32> to !t
           %b = tensor.extract_slice %all[4] [4] [1] : tensor<8xi32> to !t""",
        np.split(np.insert(1 + ADDED, range(4), 1), 2),
    ),
}
WRITABLE = "{bufferization.writable = true}"


# Bufferization is the same for all targets, and a GPU's 70 kernels are slow to compile.
@pytest.mark.quick_cases(target=["reference"], name=["in-a-loop"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_long_chain(runner, name):
    body, expected = PROGRAMS[name]
    y = X.copy()
    assert_all_same([*runner.compile(program(body))(y, X, IDS), y], [*expected, X])


@pytest.mark.targets("cpu")
def test_a_long_chain_stays_in_place(runner):
    table = X.copy()
    with capi.Function(program(LOOP, WRITABLE), runner.target) as function:
        result, _ = function.call([table, X, IDS], 2)
    assert result.data == table.ctypes.data
    assert_same(table, X + 3 * ADDED)


@pytest.mark.slow
@pytest.mark.targets("reference", "cpu")
def test_a_function_too_large_to_optimize(runner):
    # The links are numbered from past LENGTH, since `program` renames that one.
    lines = [alias("%r100", "%y"), chain(100, 1100), alias("%a", "%r1100"), alias("%b", "%r101")]
    results = runner.compile(program("\n".join(lines)))(X.copy(), X, IDS)
    assert_all_same(results, [X + 1000 * X[::-1], X + X[::-1]])


# The slice's one copy is of `%b`, which is returned as a dense array.
@pytest.mark.parametrize(
    ("name", "copies"), [("in-a-loop", 0), ("link-20-is-still-needed", 1), ("in-a-slice", 1)]
)
def test_a_cut_adds_no_copy(name, copies):
    text = program(PROGRAMS[name][0], WRITABLE)
    main = run_opt(text, "--convert-elementwise-to-linalg", "--idx-bufferize").split("@main")[1]
    assert main.count("memref.copy") + main.count("linalg.copy") == copies
