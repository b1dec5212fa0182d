# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The order of a run of the models and its report, with stand-ins for the processes."""

import json
from types import SimpleNamespace

import pytest
from benchmark import chart
from benchmark.models import cli, runner
from benchmark.models.catalog import MODES, Model
from benchmark.models.results import Measurement
from benchmark.models.worker import WorkerError

from .test_chart import parse
from .test_report import squeezed

MILLISECONDS = dict(zip(MODES, [12, 8, 6, 3, 4, 5], strict=True))


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Runs the models a and b. `faults` maps calls to their answers or errors."""

    def run(*arguments, faults=None, models=None):
        calls = []

        class Worker:
            def __init__(self, model, device, lock_path):
                self._name = model.name
                calls.append((model.name, "start"))

            def call(self, method, *mode):
                calls.append(call := (self._name, method, *mode))
                if isinstance(fault := (faults or {}).get(call), WorkerError):
                    raise fault
                if method == "time_batch":
                    is_first = calls.count(call) == 1
                    return 1000 if is_first else MILLISECONDS[mode[0]]
                if method == "check":
                    return fault or Measurement(error=1e-7, has_equal_bits="backend" in mode[0])
                return "tiny"

            def close(self):
                calls.append((self._name, "close"))

        monkeypatch.setattr(runner, "Worker", Worker)
        monkeypatch.setattr(cli, "MODELS", models or [Model("a", ""), Model("b", "")])
        out, svg = tmp_path / "out.json", tmp_path / "out.svg"
        status = cli.main(["--device=cpu", f"--json={out}", f"--chart={svg}", *arguments])
        lines = squeezed(capsys.readouterr().out)
        return SimpleNamespace(status=status, calls=calls, lines=lines, json=out, svg=svg)

    return run


def test_the_report_has_median_times_ratios_and_bits(run):
    done = run()
    assert done.status == 0
    assert "a 12.00 8.00 6.00 3.00 4.00 5.00" in done.lines
    assert "a 2.00 4.00 0.80 1.50" in done.lines
    assert "a no (1e-07) no (1e-07) no (1e-07) yes (1e-07) no (1e-07) yes (1e-07)" in done.lines
    assert any(line.startswith("geometric mean 2.00 (least 2.00) 4.00") for line in done.lines)
    summary = json.loads(done.json.read_text())["summary"]
    assert summary["enable vs eager"]["geometric_mean"] == pytest.approx(1.5)


def test_all_compile_first_and_then_modes_take_turns_in_one_model_at_a_time(run):
    calls = run("--jobs=2", "--modes=backend,eager").calls
    first = calls.index(("a", "time_batch", "eager"))
    assert {("a", "settle"), ("b", "settle")} <= set(calls[:first])
    assert calls[first:] == [
        call
        for name in "ab"
        for call in [(name, "time_batch", "eager"), (name, "time_batch", "backend")] * 7
        + [(name, "close")]
    ]


def test_one_job_ends_a_process_before_it_starts_the_next(run):
    calls = run().calls
    assert calls.index(("a", "close")) < calls.index(("b", "start"))


@pytest.mark.parametrize("method", ["check", "time_batch"])
def test_a_mode_that_dies_leaves_the_others_their_figures(run, method):
    done = run(faults={("a", method, "compile"): WorkerError("misaligned\n\nTraceback")})
    assert done.status == 0
    assert done.calls.count(("a", "start")) == done.calls.count(("a", "close")) == 2
    assert "a 12.00 8.00 failed 3.00 skipped 5.00" in done.lines
    assert "! a (compile) failed: misaligned" in done.lines
    assert any(line.startswith("geometric mean 2.00 (least 2.00) of 1") for line in done.lines)


def test_wrong_gradients_are_not_timed_and_fail_the_run(run):
    done = run(faults={("b", "check", "enable"): Measurement("wrong", "off")})
    assert done.status == 1
    assert ("b", "time_batch", "enable") not in done.calls
    assert "b 12.00 wrong 6.00 3.00 4.00 5.00" in done.lines


def test_a_model_that_cannot_be_built_is_tried_once(run):
    done = run("--modes=eager,backend", faults={("a", "describe"): WorkerError("no memory")})
    assert (done.status, done.calls.count(("a", "start"))) == (1, 1)
    assert {"! a (eager, backend) failed: no memory", "b 12.00 3.00"} <= set(done.lines)


def test_a_model_without_its_package_is_skipped(run):
    done = run("--modes=backend", models=[Model("a", "", "not_there")])
    assert (done.status, done.calls) == (0, [])
    assert "! a (backend) skipped: the package not_there is not installed" in done.lines


def test_the_chart_has_both_comparisons_and_can_be_redrawn(run, tmp_path):
    done = run(faults={("a", "check", "compile"): WorkerError("misaligned")})
    _, bars, texts = parse(done.svg.read_text())
    assert len(bars) == 3
    assert {
        "backend vs torch.compile: geometric mean 2.00 over 1 of 2",
        "enable() vs eager: geometric mean 1.50",
        "compile failed",
    } <= set(texts)
    assert chart.main([str(done.json), str(tmp_path / "again.svg")]) == 0
    assert (tmp_path / "again.svg").read_text() == done.svg.read_text()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--filter=bert", "the filter 'bert' matches none of: gcn, sage,"),
        ("--modes=idx", "unknown mode 'idx'"),
        ("--jobs=0", "must be a positive integer, got '0'"),
        ("--chart=missing/out.svg", "cannot write missing/out.svg"),
    ],
)
def test_bad_arguments(argument, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main([argument])
    assert message in capsys.readouterr().err
