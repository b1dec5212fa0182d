# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The package as a whole: its examples, its neighbours, threads, and what a program shows."""

import doctest
import importlib.util
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import idx

ROOT = Path(__file__).parents[2]
SCATTER = (ROOT / "examples" / "scatter_add.mlir").read_text()
FUNCTIONS = [name for name in idx.__all__ if name.islower()]


@pytest.mark.parametrize("item", [idx, *(getattr(idx, name) for name in FUNCTIONS)])
def test_the_examples_in_docstrings(item):
    names = {"idx": idx, "np": np}
    example = doctest.DocTestParser().get_doctest(item.__doc__, names, item.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_the_examples_in_the_manual():
    failed, attempted = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert (failed, attempted > 0) == (0, True)


def test_there_is_one_version():
    assert f'version = "{idx.__version__}"' in (ROOT / "pyproject.toml").read_text()
    assert f"VERSION {idx.__version__} " in (ROOT / "CMakeLists.txt").read_text()


def run(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_no_framework_is_imported():
    result = run("import idx, sys; print({'torch', 'jax', 'cupy', 'paddle'} & set(sys.modules))")
    assert result.stdout == "set()\n", result.stderr


# Each step puts the LLVM of its library to work.
STEPS = {
    "idx": f"import idx; assert idx.compile({SCATTER!r}, 'cuda', options='chip=sm_90').ptx",
    "torch": "import torch; assert torch.ones(3).sum() == 3",
    "triton": "from triton._C.libtriton import llvm; llvm.init_targets()",
    "jax": "import jax; assert jax.jit(lambda x: x + 1)(1) == 2",
}


@pytest.mark.quick_cases(order=["idx torch triton jax idx"])
@pytest.mark.parametrize("order", ["idx torch triton jax idx", "jax torch triton idx jax"])
def test_it_loads_beside_other_compilers(order):
    for name in order.split():
        if not importlib.util.find_spec(name):
            pytest.skip(f"{name} is not installed")
    result = run("\n".join(STEPS[name] for name in order.split()))
    assert result.returncode == 0, result.stderr


def test_other_threads_run_during_a_compilation():
    go, seen, is_compiling = threading.Event(), [], True
    thread = threading.Thread(target=lambda: (go.wait(), seen.append(is_compiling)))
    interval = sys.getswitchinterval()
    # No thread is then made to give up the GIL.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        idx.compile(SCATTER, "cuda", options="chip=sm_90")
        is_compiling = False
    finally:
        sys.setswitchinterval(interval)
    thread.join()
    assert seen == [True]


def test_threads_call_and_compile_at_once():
    def work(count):
        x = np.arange(count * 2, dtype=np.uint16).reshape(count, 2)
        return np.array_equal(idx.gather(x, np.arange(count)[::-1]), x[::-1])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, list(range(1, 40)) * 5))


def test_a_daemon_thread_may_be_in_a_call_at_exit():
    result = run("""if True:
        import idx, numpy as np, threading, time
        def work():
            while True:
                idx.gather(np.ones((9, 9)), np.zeros(9999, int))
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.5)
    """)
    assert (result.returncode, result.stderr) == (0, "")


def test_calls_keep_no_references():
    x, index = np.ones((4, 3)), np.array([1, 9])
    before = sys.getrefcount(x), sys.getrefcount(index)
    for _ in range(10):
        result = idx.gather(x, index, out_of_bounds="drop", target="cuda-sim")
        with pytest.raises(IndexError):
            idx.gather(x, index)
    assert (sys.getrefcount(x), sys.getrefcount(index)) == before
    assert sys.getrefcount(result) == sys.getrefcount(x)


def test_a_program_shows_its_stages_plan_and_ptx():
    program = idx.compile(SCATTER, "cuda", options="chip=sm_90", name="sum.mlir")
    stages = dict(program.stages)
    assert re.search(r"idx.scatter_add .*memref<", stages["idx-bufferize"])
    assert "gpu.launch_func" in stages["convert-idx-to-gpu"]
    assert "nvvm." in stages["idx-gpu-to-nvvm"]
    assert "llvm.func" in program.stages[-1].ir
    assert re.fullmatch(r"sum.mlir:\d+:\d+: dest: strategy = scan, .*\n", program.plan)
    assert ".target sm_90" in program.ptx
    assert program.diagnostics == idx.compile(SCATTER).plan == ""


def test_an_error_that_nobody_waited_for_is_a_warning_at_exit():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    result = run("import idx, torch; idx.gather(torch.ones(3).cuda(), torch.tensor([7]).cuda())")
    assert result.returncode == 0
    assert "RuntimeWarning: idx.synchronize() was not called after" in result.stderr
