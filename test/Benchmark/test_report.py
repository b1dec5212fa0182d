# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
import dataclasses
import json

import pytest
from benchmark import report
from benchmark.results import PEERS, Attempt, Result

SCATTER = Result(
    "scatter/a",
    floor_microseconds=100,
    attempts=[
        Attempt("default", "", 200, 1e-3, strategy="sorted", scratch_bytes=2_500_000),
        Attempt("relaxed", "", 125, 3e-2, strategy="cached", scratch_bytes=0),
        Attempt("eager", "slow", 900, 1e-2),
        Attempt("eager", "fast", 400, 2e-2),
        Attempt("compile", "fast", status="failed", message="RuntimeError: no\ncompiler"),
        Attempt("jax", status="wrong", error=0.5, message="result 0 differs"),
        Attempt("det-torch", "slow", 3000, 1e-3),
        Attempt("det-jax", "", 1000, 1e-3),
    ],
)
OTHER_SCATTER = Result(
    "scatter/b",
    floor_microseconds=10,
    attempts=[Attempt("default", "", 80, 0.0), Attempt("eager", "fast", 640, 0.0)],
)
WRONG = Result(
    "gather/c",
    floor_microseconds=10,
    attempts=[
        Attempt("default", status="wrong", message="result 0 differs"),
        Attempt("eager", "fast", 20, 0.0),
    ],
)


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_rows_show_the_fastest_spelling_and_every_failure():
    assert squeezed(report.Table(["scatter/a"], PEERS).rows(SCATTER)) == [
        "scatter/a default 200 50% 400 failed wrong - - 3000 1000 2.00 5.00 1e-03 2e-02 2.5 sorted",
        "scatter/a relaxed 125 80% 400 failed wrong - - 3000 1000 3.20 8.00 3e-02 2e-02 0.0 cached",
        "! compile (fast) failed: RuntimeError: no compiler",
        "! jax wrong: result 0 differs",
    ]


def test_wrong_result_has_no_time_and_fails_the_run():
    assert squeezed(report.Table(["gather/c"], ["eager"]).rows(WRONG)) == [
        "gather/c default wrong - 20.0 - - exact - -",
        "! idx (default) wrong: result 0 differs",
    ]
    assert WRONG.idx_failed
    assert not SCATTER.idx_failed


@pytest.mark.parametrize("peers", [(), ("jax",), PEERS])
def test_rows_line_up_with_the_header(peers):
    table = report.Table(["scatter/a", "a/much-longer-name"], peers)
    assert len(table.header().splitlines()[-1]) == len(table.rows(OTHER_SCATTER))


def test_summary_says_when_a_mean_leaves_workloads_out():
    assert squeezed(report.summary([SCATTER, OTHER_SCATTER, WRONG]))[1:] == [
        "scatter/* default 2 25% (least 12%) 4.00 (least 2.00) 5.00 (least 5.00) of 1",
        "scatter/* relaxed 1 80% (least 80%) 3.20 (least 3.20) 8.00 (least 8.00)",
        "gather/* default 1 - - -",
        "all default 3 25% (least 12%) of 2 4.00 (least 2.00) of 2 5.00 (least 5.00) of 1",
        "",
        "FAILED: gather/c",
    ]


def with_attempts(*attempts):
    return dataclasses.replace(SCATTER, attempts=[*SCATTER.attempts, *attempts])


def test_a_prepared_sort_and_forced_strategies_change_no_other_mean():
    result = with_attempts(Attempt("prepared", "", 100), Attempt("binned", "", 1))
    *others, prepared = squeezed(report.summary([result]))
    assert others == squeezed(report.summary([SCATTER]))
    assert prepared.startswith("scatter/* prepared 1 100%")


def test_a_choice_is_compared_with_the_strategies_open_to_its_mode():
    result = with_attempts(Attempt("binned", "", 160), Attempt("atomic", "", 50))
    assert report.strategy_table([result, WRONG], ["binned", "scan", "atomic"]).splitlines() == [
        "forced strategies  binned  scan  atomic  default             relaxed",
        "scatter/a          160           50.0    sorted 200 (1.25x)  cached 125 (2.50x)",
    ]


def test_a_wrong_forced_strategy_fails_the_run():
    assert with_attempts(Attempt("staged", status="wrong")).idx_failed


def test_json_keeps_every_spelling():
    document = json.loads(report.to_json({"dynamic": False}, [SCATTER]))
    assert len(document["workloads"][0]["attempts"]) == len(SCATTER.attempts)
    assert document["summary"][0]["against_best"]["geometric_mean"] == pytest.approx(2)


def test_the_backend_is_compared_with_the_peers_and_is_not_one():
    result = with_attempts(Attempt("backend", "index_add", 100, 1e-3))
    *others, backend = squeezed(report.Table(["scatter/a"], ["eager"]).rows(result))[:3]
    assert others == squeezed(report.Table(["scatter/a"], ["eager"]).rows(SCATTER))[:2]
    assert backend.startswith("scatter/a backend 100 100% 400 4.00")
    assert with_attempts(Attempt("backend", status="wrong")).idx_failed
