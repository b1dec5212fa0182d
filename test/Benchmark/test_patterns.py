# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import itertools
import json
from pathlib import Path

import pytest
import torch
from benchmark import (
    floor,
    pattern_file,
    pattern_numpy,
    pattern_results,
    pattern_runner,
    patterns,
    timing,
)
from benchmark.contender import Spelling
from benchmark.pattern_results import Measurement, Result

SMALL = Path(__file__).with_name("small_patterns.json")
GAT = {"name": "a", "op": "gat", "rows": 5, "n": 9, "width": 6, "dist": "zipf"}


@pytest.fixture(autouse=True)
def _no_timing(monkeypatch):
    monkeypatch.setattr(timing, "microseconds", lambda call, wait: 10.0)
    monkeypatch.setattr(floor, "measure_copy_rate", lambda device: 1e9)


@pytest.fixture
def run(tmp_path):
    """Returns the exit status and the JSON of a run on the small patterns."""

    def run(*arguments):
        out = tmp_path / "out.json"
        options = ["--device", "cpu", "--patterns", str(SMALL), "--json", str(out)]
        status = patterns.main([*options, *arguments])
        return status, json.loads(out.read_text())["patterns"]

    return run


@pytest.mark.parametrize("path", [pattern_file.DEFAULT_FILE, SMALL], ids=lambda path: path.name)
def test_a_file_has_every_op(path):
    assert {pattern.op for pattern in pattern_file.load(path)} == set(pattern_file.OPS)


def test_every_pattern_runs_eagerly(run):
    status, results = run("--modes", "eager")
    assert status == 0
    assert [r["by_mode"]["eager"]["status"] for r in results] == ["ok"] * len(pattern_file.OPS)


def test_the_backend_is_compared_with_its_peer(run, monkeypatch):
    from idx.torch.backend._inductor import interpreting_backend

    monkeypatch.setitem(pattern_runner.BACKENDS, "idx", interpreting_backend([]))
    status, (result,) = run("--modes", "idx,eager", "--filter", "weighted")
    assert (status, result["speedup"]) == (0, 1)
    assert result["by_mode"]["idx"]["has_equal_bits"]


@pytest.mark.slow
def test_every_mode_runs(run):
    status, (result,) = run("--filter", "gatv2")
    assert status == 0
    assert [m["status"] for m in result["by_mode"].values()] == ["ok"] * len(pattern_results.MODES)


def test_a_failure_of_idx_is_reported_and_ends_nothing(run, monkeypatch, capsys):
    monkeypatch.setitem(pattern_runner.BACKENDS, "idx", "missing")
    status, results = run("--modes", "idx,eager", "--filter", "^gatv?2?$")
    assert status == 1
    assert [m["status"] for r in results for m in r["by_mode"].values()] == ["failed", "ok"] * 2
    assert "idx: InvalidBackend" in capsys.readouterr().out


def test_a_wrong_peer_is_reported_and_fails_no_run(run, monkeypatch, capsys):
    monkeypatch.setitem(pattern_numpy.MODELS, "mean", pattern_numpy.MODELS["max"])
    status, (result,) = run("--modes", "numpy,sparse", "--filter", "mean")
    found = [(m["status"], m["microseconds"]) for m in result["by_mode"].values()]
    assert (status, found) == (0, [("wrong", None), ("ok", 10)])
    assert "numpy: result 0 is off by" in capsys.readouterr().out


def test_a_pattern_that_is_no_sparse_product_has_only_a_floor(run):
    _, (result,) = run("--modes", "sparse", "--filter", "softmax")
    assert result["by_mode"] == {}
    assert result["least_bytes"] == 150 * (8 + 4 * 8 * 4)
    assert result["floor_microseconds"] == pytest.approx(result["least_bytes"] / 1e3)


def measure(*values):
    """Measures a step that returns each of `values` in turn, where 1 is right."""
    cycle = itertools.cycle(values)
    expected = [torch.ones(3, dtype=torch.float64)]
    spelling = Spelling("", lambda: lambda: torch.full((3,), next(cycle)), lambda _: None)
    return pattern_runner.measure(spelling, expected, "idx", "cpu")


@pytest.mark.parametrize("values", [[1.001], [torch.nan], [1.0, 1.0, 1.0, 2.0]], ids=str)
def test_a_wrong_result_is_not_timed(values):
    measurement = measure(*values)
    assert (measurement.status, measurement.microseconds) == ("wrong", None)


def test_bits_that_vary_are_noticed():
    assert measure(1.0).has_equal_bits is True
    assert measure(1.0, 1.0 + 2**-23).has_equal_bits is False


def test_a_row_compares_time_with_the_faster_peer_and_memory_with_compile():
    by_mode = {
        "idx": Measurement(error=1e-7, microseconds=100, peak_bytes=3_000_000, has_equal_bits=True),
        "eager": Measurement(microseconds=250, peak_bytes=9_000_000, has_equal_bits=False),
        "compile": Measurement(microseconds=400, peak_bytes=4_000_000, has_equal_bits=False),
    }
    row = pattern_results.rows(Result("a", by_mode), 1, "cuda")
    assert row.split() == ["a", "100", "250", "400", "2.50", "3", "0.75", "1e-07", "idx"]


def test_on_a_cpu_idx_is_compared_with_every_timed_peer_and_the_floor():
    times = {"idx": 100, "eager": 400, "compile": 300, "numpy": 50}
    by_mode = {mode: Measurement(microseconds=time) for mode, time in times.items()}
    result = Result("a", by_mode | {"jax": Measurement("wrong")}, 1000, 20)
    row = " ".join(pattern_results.rows(result, 1, "cpu").split())
    assert row == "a 100 400 300 wrong 50 - 0.50 20 20% - none"
    (saved,) = json.loads(pattern_results.to_json({}, [result]))["patterns"]
    assert saved["speedups"] == {"eager": 4, "compile": 3, "numpy": 0.5}
    assert (saved["speedup"], saved["floor_share"]) == (0.5, 0.2)


@pytest.mark.parametrize(
    ("fields", "arguments", "message"),
    [
        ({"heads": 4}, [], '"heads" must divide the width 6, got 4'),
        ({"op": "max", "heads": 2}, [], '"heads" does not apply to this max'),
        ({"op": "bag"}, [], '"bags" is missing'),
        ({"dist": "normal"}, [], '"dist" must be one of uniform,'),
        ({}, ["--filter", "b"], "the filter 'b' matches none of: a"),
        ({}, ["--modes", "idx,cupy"], "unknown mode 'cupy'"),
        ({}, ["--modes", "idx,jax"], "the mode 'jax' needs --device cpu"),
        ({}, ["--json", "missing/out.json"], "cannot write missing/out.json"),
    ],
)
def test_bad_arguments(fields, arguments, message, tmp_path, capsys):
    path = tmp_path / "patterns.json"
    path.write_text(json.dumps([GAT | fields]))
    with pytest.raises(SystemExit, match="2"):
        patterns.main(["--patterns", str(path), *arguments])
    assert message in capsys.readouterr().err
