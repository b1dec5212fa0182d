# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tensors with so many uses that bufferization hides them from its analysis, if it may."""

import numpy as np
import pytest

from arrays import assert_all_same, ids
from opt import run_opt

pytestmark = pytest.mark.targets("reference", "cpu", "cuda-sim", "cuda")

X, IDS = ids([1, 2, 3, 4], "i32"), ids([3, 2, 1, 0])
READERS = 40


def adding(updates, dest):
    return f"idx.scatter_add {updates} into {dest}[%ids] : !t into !t[tensor<4xi64>]"


def reversing(name, source):
    return f"""%empty_{name} = tensor.empty() : !t
      %{name} = idx.strided_slice_grad {source} into %empty_{name}[::-1] : !t into !t\n"""


def program(body, ending=""):
    """Returns `%other`, and a sum of many reverses of `%read` between `body` and `ending`."""
    sums = "\n".join(f"%s{n + 1} = {adding('%read', f'%s{n}')}" for n in range(READERS))
    return f"""
      !t = tensor<4xi32>
      func.func private @same(%x: !t) -> !t {{ return %x : !t }}
      func.func private @add(%y: !t {{bufferization.writable = true}}, %x: !t,
                             %ids: tensor<4xi64>) -> !t {{
        %sum = {adding("%x", "%y")}
        return %sum : !t
      }}
      func.func @main(%x: !t, %ids: tensor<4xi64>, %n: index) -> (!t, !t) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %true = arith.cmpi ne, %n, %c0 : index
        %s0 = arith.constant dense<0> : !t
        {reversing("new", "%x")}
        {body}
        {sums}
        {ending}
        return %other, %s{READERS} : !t, !t
      }}"""


def branch(name, one, other):
    return f"""{name} = scf.if %true -> !t {{ scf.yield {one} : !t }}
                        else {{ scf.yield {other} : !t }}\n"""


NEW = X[::-1]
READ_NEW = "%read = tensor.cast %new : !t to !t\n"

# The body, and the values of `%other` and `%read`.
PROGRAMS = {
    "only-read": (branch("%read", "%new", "%x") + reversing("other", "%read"), X, NEW),
    "written": (READ_NEW + f"%other = {adding('%x', '%new')}", 2 * NEW, NEW),
    "written-through-a-branch": (
        READ_NEW + branch("%view", "%new", "%x") + f"%other = {adding('%x', '%view')}",
        2 * NEW,
        NEW,
    ),
    "written-before-a-branch": (
        branch("%read", "%new", "%x") + f"%other = {adding('%x', '%new')}",
        2 * NEW,
        NEW,
    ),
    "written-by-a-callee": (
        READ_NEW + "%other = call @add(%new, %x, %ids) : (!t, !t, tensor<4xi64>) -> !t",
        2 * NEW,
        NEW,
    ),
    "written-after-a-call-returns-it": (
        READ_NEW + f"%same = call @same(%new) : (!t) -> !t\n%other = {adding('%x', '%same')}",
        2 * NEW,
        NEW,
    ),
    "written-before-a-call-returns-it": (
        f"%read = call @same(%new) : (!t) -> !t\n%other = {adding('%x', '%new')}",
        2 * NEW,
        NEW,
    ),
    "written-in-a-loop": (
        f"""{READ_NEW}
            %other = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %new) -> !t {{
              %next = {adding("%x", "%sum")}
              scf.yield %next : !t
            }}""",
        4 * NEW,
        NEW,
    ),
    "its-destination-is-used-again": (
        f"""%read = idx.gather %new[%ids] into %new : !t[tensor<4xi64>] into !t
            %other = {adding("%x", "%new")}""",
        2 * NEW,
        X,
    ),
}


# Bufferization is the same for all targets, and a GPU's 40 kernels are slow to compile.
@pytest.mark.quick_cases(target=["reference"], name=["written-in-a-loop"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_many_readers(runner, name):
    body, other, read = PROGRAMS[name]
    x = X.copy()
    results = runner.compile(program(body))(x, IDS, 3)
    assert_all_same([*results, x], [other, np.int32(READERS) * read[::-1], X])


@pytest.mark.parametrize(
    ("body", "ending"),
    [(PROGRAMS["only-read"][0], ""), (READ_NEW, f"%other = {adding('%x', '%new')}")],
    ids=["only-read", "written-last"],
)
def test_many_readers_cost_no_copy(body, ending):
    main = run_opt(program(body, ending), "--idx-bufferize").split("@main")[1]
    assert main.count("idx.scatter_add") >= READERS
    assert "copy" not in main
