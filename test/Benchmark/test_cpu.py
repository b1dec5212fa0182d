# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `--device cpu` changes in the command lines."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from benchmark import (
    cli,
    floor,
    numpy_peers,
    pattern_file,
    pattern_results,
    pattern_runner,
    patterns,
    python_api,
    runner,
    small_calls,
    threads,
    timing,
    training,
    workload_file,
)
from benchmark.results import Result
from torch._inductor import config

import idx

SMALL = Path(__file__).with_name("small.json")


@pytest.fixture(autouse=True)
def _three_threads_and_no_timing(monkeypatch):
    monkeypatch.setattr(timing, "microseconds", lambda call, wait: 10.0)
    monkeypatch.setattr(floor, "measure_copy_rate", lambda device: 1e9)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")


@pytest.fixture
def run(tmp_path):
    """Returns the JSON of a command line that succeeds."""

    def run(main, *arguments):
        out = tmp_path / "out.json"
        assert main([f"--json={out}", *arguments]) == 0
        return json.loads(out.read_text())

    return run


@pytest.fixture
def skipped(monkeypatch):
    """The workloads that a run asked for. It believes in a GPU."""
    seen = []
    monkeypatch.setattr(runner.Runner, "run", lambda self, w: seen.append(w) or Result(w.name))
    monkeypatch.setattr(runner.Runner, "release_memory", lambda self: None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "A card")
    return seen


def test_the_defaults_of_a_cpu(run, skipped, capsys):
    setup = run(cli.main, "--device=cpu")["setup"]
    assert skipped == workload_file.load(SMALL.parents[2] / "benchmark/cpu.json")
    assert setup["peers"] == ["eager", "compile", "jax", "csr", "numpy"]
    assert setup["threads"] == torch.get_num_threads() == config.cpp.threads == 3
    assert capsys.readouterr().out.startswith("CPU with 3 threads, copying")


def test_a_gpu_has_neither_numpy_nor_threads(run, skipped, capsys):
    setup = run(cli.main)["setup"]
    assert skipped == workload_file.load(workload_file.DEFAULT_FILE)
    assert setup["peers"] == ["eager", "compile", "jax", "csr", "det-torch", "det-jax"]
    assert capsys.readouterr().out.startswith("A card, copying")
    assert run(cli.main, "--peers=jax,numpy")["setup"]["peers"] == ["jax"]


def test_numpy_is_checked_before_it_is_timed(run, monkeypatch):
    monkeypatch.setattr(numpy_peers, "_take_tuples", lambda x, *indices: -x[indices])
    options = ["--device=cpu", "--peers=numpy", f"--workloads={SMALL}", "--filter=gather/nd"]
    (result,) = run(cli.main, *options)["workloads"]
    found = [(a["spelling"], a["status"], a["microseconds"]) for a in result["attempts"][1:]]
    assert found == [("take", "wrong", None), ("x[i,j,k]", "ok", 10)]


def test_the_patterns_of_a_cpu(run, monkeypatch, capsys):
    seen = []
    empty = pattern_results.Result("a", {})
    monkeypatch.setattr(pattern_runner, "run", lambda pattern, *_: seen.append(pattern) or empty)
    assert run(patterns.main, "--device=cpu")["setup"]["threads"] == 3
    assert seen == pattern_file.load(SMALL.parents[2] / "benchmark/cpu_patterns.json")
    assert capsys.readouterr().out.startswith("CPU with 3 threads, copying at 1 GB/s;")


@pytest.mark.parametrize(
    ("device", "peers", "copy_rate"), [("cpu", ("jax", "numpy", "sparse"), 1e9), ("cuda", (), None)]
)
def test_only_a_cpu_adds_peers_and_a_floor_to_the_patterns(
    device, peers, copy_rate, run, skipped, monkeypatch
):
    seen = set()
    empty = pattern_results.Result("a", {})
    monkeypatch.setattr(pattern_runner, "run", lambda _, *rest: seen.add(rest) or empty)
    run(patterns.main, f"--device={device}")
    assert seen == {(("idx", "eager", "compile", *peers), device, copy_rate)}


@pytest.mark.parametrize(("asked", "count"), [("7", 7), ("4,2", 4), ("", 5), ("0", 5), ("x", 5)])
def test_threads_follow_openmp_and_then_the_affinity(asked, count, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 2, 4, 6, 8})
    assert threads.count() == count


_COUNT_THREADS = """
import ctypes, pathlib, jax
from benchmark import threads
threads.equalize("cpu")
jax.devices("cpu")
names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
print(ctypes.CDLL("libgomp.so.1").omp_get_max_threads(), sum("XLAEigen" in name for name in names))
"""


@pytest.mark.slow
def test_the_pools_of_idx_and_jax_have_that_size():
    pytest.importorskip("jax")
    command = [sys.executable, "-c", _COUNT_THREADS]
    assert subprocess.check_output(command, cwd=SMALL.parents[2], text=True) == "3 3\n"


def test_python_api_times_numpy_and_smaller_graphs(monkeypatch, capsys):
    monkeypatch.setattr(small_calls, "_time_each", lambda calls, *_: [3.0, 1.0, 1, 1][: len(calls)])
    monkeypatch.setattr(training, "_time_step", lambda *arguments: " ".join(map(str, arguments)))
    python_api.main(["--device=cpu"])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == ["CPU with 3 threads", "calls:"]
    assert lines[6:] == [
        "NumPy: idx.gather(table, ids) 3.0 µs, +2.0 µs beside take",
        "NumPy: take(table, ids, 0) 1.0 µs",
        "training:",
        "10625 75000 128 default cpu",
        "15625 250000 128 default cpu",
        "6250 625000 64 default cpu",
    ]


def test_a_wrong_gather_is_not_timed(monkeypatch):
    monkeypatch.setattr(idx, "gather", lambda table, ids: np.take(table, ids[::-1], 0))
    with pytest.raises(AssertionError, match="not equal"):
        next(small_calls.time_numpy_calls(1))
