# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

"""Many threads, no memory, and many calls."""

import contextlib
import ctypes
import functools
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import capi
import reference
from arrays import assert_same, data, indices
from samples import KERNELS
from sources import MEMREF, source
from strategies import forcing, small_scatter

# On a GPU target this needs a sort, scratch and a result.
SUMS = """
func.func @main(%updates: tensor<?x8xf32>, %ids: tensor<?xi64>, %rows: index) -> tensor<?x8xf32> {
  %init = tensor.empty(%rows) : tensor<?x8xf32>
  %sums = idx.scatter_add %updates into %init[%ids] zero_init
      : tensor<?x8xf32> into tensor<?x8xf32>[tensor<?xi64>]
  return %sums : tensor<?x8xf32>
}
"""
ROWS = 50


def compile_sums(runner):
    options = "scatter-strategy=sorted" if runner.target.startswith("cuda") else runner.options
    return capi.Function(SUMS, runner.target, options)


class Problem:
    def __init__(self, count=300):
        self.updates, self.index = data((count, 8)), indices((count,), ROWS)
        self.sums = reference.scatter_add(
            np.zeros((ROWS, 8), np.float32), [self.index], self.updates
        )

    def upload(self, function, bad_index=None):
        index = self.index if bad_index is None else np.append(self.index[1:], bad_index)
        arguments = [function.upload(self.updates), function.upload(index), np.array(ROWS)]
        function.synchronize()
        return arguments


def run(function, arguments):
    (result,) = function.call(arguments, 1)
    try:
        function.synchronize()
        return function.download(result)
    finally:
        function.free(result.allocation)


@functools.cache
def cuda_driver():
    return ctypes.CDLL("libcuda.so.1")


@contextlib.contextmanager
def own_stream(runner, function):
    if runner.target != "cuda":
        yield
        return
    stream, non_blocking = ctypes.c_void_p(), 1
    assert cuda_driver().cuStreamCreate(ctypes.byref(stream), non_blocking) == 0
    function.set_stream(stream)
    yield
    function.synchronize()
    function.set_stream(None)
    assert cuda_driver().cuStreamDestroy_v2(stream) == 0


def test_each_of_eight_threads_sees_only_its_own_errors(runner):
    problems = [Problem(300 + 7 * thread) for thread in range(8)]
    # Each round then starts on all threads at once.
    start = threading.Barrier(len(problems), timeout=60)

    def work(thread, shared):
        problem, bad_index = problems[thread], 1000 + thread
        with shared.with_new_context() as function, own_stream(runner, function):
            good, bad = problem.upload(function), problem.upload(function, bad_index)
            for round in range(64):
                start.wait()
                # Whatever the other threads do, this one is sometimes right and sometimes wrong.
                if (round * 37) >> thread & 1:
                    with pytest.raises(capi.Failure, match=f"index {bad_index} is out of range"):
                        run(function, bad)
                else:
                    assert_same(run(function, good), problem.sums)

    with compile_sums(runner) as shared, ThreadPoolExecutor(len(problems)) as pool:
        futures = [pool.submit(work, thread, shared) for thread in range(len(problems))]
        assert [future.exception() for future in futures] == [None] * len(problems)


def test_a_result_that_no_memory_holds(runner):
    problem = Problem()
    with compile_sums(runner) as function:
        updates, index, rows = problem.upload(function)
        with pytest.raises(capi.Failure, match=f"^out of memory: could not allocate {2**55} bytes"):
            run(function, [updates, index, np.array(2**50)])
        assert_same(run(function, [updates, index, rows]), problem.sums)


@pytest.mark.large
@pytest.mark.targets("cuda")
def test_a_full_device(runner):
    problem, held = Problem(2**18), []
    with compile_sums(runner) as function:
        arguments = problem.upload(function)
        assert_same(run(function, arguments), problem.sums)
        for size in (2**33, 2**28, 2**23, 2**18):
            with contextlib.suppress(capi.Failure):
                while True:
                    held.append(function.allocate(size))
        with pytest.raises(capi.Failure, match=r"^out of memory"):
            run(function, arguments)
        for memory in held:
            function.free(memory)
        assert_same(run(function, arguments), problem.sums)


NEEDING_SCRATCH = {
    name: (functools.partial(small_scatter, name), forcing(name))
    for name in ("sorted", "staged", "binned")
} | {
    name: (functools.partial(KERNELS[name], 3000, 8, "f32"), "")
    for name in ("put-grad", "put-grad-mask", "select-grad-sums")
}


@pytest.mark.targets("cuda-sim")
@pytest.mark.parametrize("name", NEEDING_SCRATCH)
def test_memory_may_run_out_at_any_allocation(runner, name):
    make, options = NEEDING_SCRATCH[name]
    case, counter = make(), capi.CountingAllocator()
    operands = [operand.copy() for operand in case.operands]
    with capi.Function(source(case, MEMREF), runner.target, options, counter.allocator) as function:
        for allowance in itertools.count():
            counter.allowance, failure = allowance, None
            try:
                function.call(operands)
            except capi.Failure as error:
                failure = str(error)
            function.synchronize()
            assert not counter.blocks
            if not failure:
                break
            assert failure.startswith("out of memory")
    assert allowance > 0
    for output, expected in zip(operands[len(case.inputs) :], case.expected(), strict=True):
        assert_same(output, expected)


class _Heap(ctypes.Structure):
    """glibc's `mallinfo2`."""

    _fields_ = tuple((f"field{n}", ctypes.c_size_t) for n in range(10))


def bytes_in_use(runner):
    """Returns those of the host's heap, of its address space, and of the device."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Heap
    with open("/proc/self/statm") as pages:
        mapped = int(pages.read().split()[0]) * 4096
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if runner.target == "cuda":
        assert cuda_driver().cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return np.array([mallinfo().field7, mapped, total.value - free.value])


@pytest.mark.large
@pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3")
def test_100_000_calls_leak_nothing(runner):
    problem, count = Problem(40), 100_000
    with compile_sums(runner) as function:
        good, bad = problem.upload(function), problem.upload(function, bad_index=ROWS)
        misshapen = [Problem(41).upload(function)[0], *good[1:]]

        def call(times):
            for number in range(times):
                if number % 100 < 2:
                    with pytest.raises(capi.Failure):
                        run(function, misshapen if number % 2 else bad)
                else:
                    function.free(function.call(good, 1)[0].allocation)
            assert_same(run(function, good), problem.sums)

        call(2000)
        before = bytes_in_use(runner)
        call(count)
        # The least that a call could lose is 16 bytes of heap, or a page.
        assert np.all(bytes_in_use(runner) - before < [4 * count, 256 * count, 4 * count])
