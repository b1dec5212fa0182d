# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A program for `cuda` compiles each kernel when it first launches it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import idx
from arrays import assert_all_same, data, indices
from cases import scatter_add
from sources import DYNAMIC, STATIC, arguments, source

SMALL = scatter_add((9, 64), indices((20,), 9), data((20, 64)))
LARGE = scatter_add((900, 64), indices((70_000,), 900), data((70_000, 64)))
TEXT = source(SMALL, DYNAMIC)


@pytest.fixture
def count_compilations(tmp_path, monkeypatch):
    """Each compilation leaves one file in the cache."""
    monkeypatch.setenv("IDX_CACHE_DIR", str(tmp_path))
    return lambda: len(list(tmp_path.glob("llvmcache-*")))


def check(program, case):
    assert_all_same([program(*arguments(case, DYNAMIC, case.operands))], case.expected())


@pytest.mark.targets("cuda")
def test_only_what_is_launched_is_compiled(runner, count_compilations):
    program = idx.compile(TEXT, runner.target)
    assert program.scratch_bytes(*arguments(LARGE, DYNAMIC, LARGE.operands)) > 0
    assert count_compilations() == 1
    check(program, SMALL)
    assert count_compilations() == 2, "few indices take one kernel"
    check(program, LARGE)
    launched = count_compilations() - 1

    for case in (SMALL, LARGE):
        check(idx.compile(TEXT, runner.target), case)
    assert count_compilations() - 1 == launched
    assert 1 < launched < program.ptx.count(".entry") / 4


@pytest.mark.targets("cuda")
def test_threads_may_ask_for_one_kernel_at_once(runner, count_compilations):
    program = idx.compile(TEXT, runner.target)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda case: check(program, case), [SMALL, LARGE] * 4))


def test_the_ptx_is_compiled_when_it_is_asked_for(count_compilations):
    case = scatter_add((9, 4), indices((20,), 9), data((20, 4)))
    program = idx.compile(source(case, STATIC), "cuda", options="chip=sm_80")
    assert "strategy = scan" in program.plan
    assert count_compilations() == 1
    assert ".target sm_80" in program.ptx
    assert ".entry scatter_add_scan" in program.ptx
    assert count_compilations() == 2


def test_a_kernel_that_cannot_compile_fails_the_compilation():
    text = """
      func.func @main(%x: tensor<8xf32>) -> tensor<8xf8E4M3FN> {
        %y = arith.truncf %x : tensor<8xf32> to tensor<8xf8E4M3FN>
        return %y : tensor<8xf8E4M3FN>
      }"""
    with pytest.raises(idx.CompileError):
        idx.compile(text, "cuda", options="chip=sm_90")
