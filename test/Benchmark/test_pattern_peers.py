# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The peers and the floor that the patterns have on a CPU."""

import pytest
import torch
from benchmark import numpy_segments, pattern_file, pattern_models, pattern_runner, timing
from benchmark.pattern_traffic import least_bytes

GRAPHS = {
    # Has empty rows and bags, rows of equal degree, and edges that repeat.
    "skewed": {"rows": 12, "n": 40, "dist": "zipf"},
    "more-edges-than-pairs": {"rows": 2, "n": 9, "dist": "sorted"},
    "one-edge": {"rows": 3, "n": 1, "dist": "uniform"},
}
_EXTRAS = {"bag": {"bags": 15}} | {op: {"heads": 2} for op in ("gat", "gatv2", "dot-attention")}


@pytest.fixture(autouse=True)
def _small_blocks_and_no_timing(monkeypatch):
    monkeypatch.setattr(numpy_segments, "_BLOCK_ELEMENTS", 12)
    monkeypatch.setattr(timing, "microseconds", lambda call, wait: 10.0)


def pattern(op, graph="skewed"):
    return pattern_file.parse(
        {"name": op, "op": op, "width": 6} | GRAPHS[graph] | _EXTRAS.get(op, {})
    )


def assert_agrees(pattern, mode):
    measurement = pattern_runner.run(pattern, [mode], "cpu", None).by_mode[mode]
    assert measurement.status == "ok", measurement.message
    assert measurement.error < 1e-5


def test_the_skewed_graph_has_the_hard_cases():
    rows, source, target, offsets = pattern_models.draw(pattern("bag"), "cpu").graph
    assert len(target.unique()) < rows
    assert len((source * rows + target).unique()) < len(target)
    assert len(offsets.unique()) < len(offsets)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("op", pattern_file.OPS)
def test_numpy(op, graph):
    assert_agrees(pattern(op, graph), "numpy")


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("op", [op for op in pattern_file.OPS if op != "softmax"])
def test_sparse(op, graph):
    assert_agrees(pattern(op, graph), "sparse")


@pytest.mark.quick_cases(graph=["skewed"])
@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("op", pattern_file.OPS)
def test_jax(op, graph):
    pytest.importorskip("jax")
    assert_agrees(pattern(op, graph), "jax")


@pytest.mark.quick_cases(mode=["numpy"])
@pytest.mark.parametrize("mode", ["numpy", "jax"])
@pytest.mark.parametrize("op", ["max", "gather-max"])
def test_tied_maxima_share_the_gradient(op, mode, monkeypatch):
    pytest.importorskip(mode)
    problem = pattern_models.draw(pattern(op), "cpu")
    problem.inputs[0].detach().sign_()
    monkeypatch.setattr(pattern_models, "draw", lambda *_: problem)
    assert_agrees(problem.pattern, mode)


# Three nodes of 24 bytes, and one edge between two of them.
@pytest.mark.parametrize(
    ("op", "indices", "read", "result", "gradients"),
    [
        ("max", 8, 24, 72, 24),
        ("mean", 8, 24, 72, 24),
        ("gather-max", 16, 24, 72, 72),
        ("weighted-messages", 16, 24 + 4, 72, 72 + 4),
        ("softmax", 8, 24, 24, 24),
        ("gat", 16, 24 + 2 * 8, 72, 72 + 2 * 24),
        ("gatv2", 16, 3 * 24, 72, 2 * 72 + 24),
        ("dot-attention", 16, 3 * 24, 72, 3 * 72),
        ("edge-dot", 16, 2 * 24, 4, 72),
        ("bag", 8 + 15 * 8, 24, 15 * 24, 72),
    ],
)
def test_the_floor_counts_only_the_rows_that_are_read(op, indices, read, result, gradients):
    problem = pattern_models.draw(pattern(op, "one-edge"), "cpu")
    graph = problem.graph._replace(source=torch.tensor([0]), target=torch.tensor([1]))
    assert least_bytes(problem._replace(graph=graph)) == indices + read + 2 * result + gradients
