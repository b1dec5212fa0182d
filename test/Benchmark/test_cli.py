# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import json
import subprocess
import sys
from pathlib import Path

import pytest
from benchmark import cli

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--workloads", "missing.json"], "cannot read missing.json: No such file"),
        (["--filter", "("], "the filter '(' is not a regular expression"),
        (["--filter", "nothing"], "the filter 'nothing' matches none of: gather/llm-embedding,"),
        (["--peers", "eager,cupy"], "unknown peer 'cupy'"),
        (["--strategies", "sorted,fast"], "unknown strategy 'fast'"),
        (["--json", "missing/out.json"], "cannot write missing/out.json: No such file"),
        (["--chart", "missing/out.svg"], "cannot write missing/out.svg: No such file"),
        (["--chart", "missing/out.svg", "--peers", "none"], "but --peers is none"),
    ],
)
def test_bad_arguments(arguments, message):
    process = python("-m", "benchmark", *arguments)
    assert process.returncode == 2
    assert message in process.stderr
    assert "Traceback" not in process.stderr


def test_no_framework_is_loaded_before_a_run():
    imports = "import sys, benchmark.cli, benchmark.mlir, benchmark.traffic"
    process = python("-c", f"{imports}; print({{'torch', 'jax'}} & set(sys.modules))")
    assert process.stdout == "set()\n"


@pytest.mark.slow
def test_the_backend_is_timed_only_on_request(tmp_path):
    def run(*arguments):
        workloads, out = Path(__file__).with_name("small.json"), tmp_path / "out.json"
        options = ["--device=cpu", "--peers=eager", "--filter=message-passing-sorted"]
        assert cli.main([*options, f"--workloads={workloads}", f"--json={out}", *arguments]) == 0
        return {s["mode"]: s["against_best"] for s in json.loads(out.read_text())["summary"]}

    assert "backend" not in run()
    assert run("--backend")["backend"]["geometric_mean"] > 0


@pytest.mark.slow
def test_jax_is_checked_and_timed():
    small = Path(__file__).with_name("small.json")
    process = python("-m", "benchmark.jax_api", "--device=cpu", "--small", f"--workloads={small}")
    assert process.returncode == 0, process.stderr
    lines = {line.split()[0]: line for line in process.stdout.splitlines()}
    for name in ("scatter/zipf", "scatter/in-place", "graph_network", "embedding"):
        assert "µs (same bits), JAX" in lines[name]
