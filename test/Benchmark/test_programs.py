# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs the MLIR of each kind of workload through idx, against NumPy."""

import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from benchmark import mlir, workload_file, workloads

import idx

SMALL = {w.name: w for w in workload_file.load(Path(__file__).with_name("small.json"))}
FULL_SIZE = workload_file.load(workload_file.DEFAULT_FILE)
DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def case(w):
    """Returns arguments and results. Values are small integers, so any sum is exact."""
    rng = np.random.default_rng(0)

    def values(shape):
        return rng.choice([-2, -1, 1, 2], shape).astype(DTYPES[w.dtype])

    def indices(rows):
        index = rng.integers(0, rows, w.count)
        return np.sort(index) if workloads.is_sorted(w) else index

    def tuples():
        extents = w.shape[: w.depth]
        flat = rng.permutation(math.prod(extents))[: w.count]
        return tuple(np.ascontiguousarray(i) for i in np.unravel_index(flat, extents))

    x = values(w.shape)
    wide, out = x.astype(np.float64), np.zeros(w.shape)
    match w:
        case workloads.Gather():
            index = indices(w.rows)
            return [x, index], [wide.take(index, w.axis)]
        case workloads.GatherNd():
            at = tuples()
            return [x, *at], [wide[at]]
        case workloads.ScatterAdd():
            index, updates = indices(w.rows), values(w.addressed_shape)
            np.add.at(out, (*[slice(None)] * w.axis, index), updates.astype(np.float64))
            return ([x, index, updates], [wide + out]) if w.in_place else ([index, updates], [out])
        case workloads.IndexPutGrad():
            at = tuples()
            rows = wide[at]
            wide[at] = 0
            return [x, *at], [wide, rows.sum(0) if w.broadcast else rows]
        case workloads.MaskPutGrad():
            mask = rng.random(w.shape) < w.density
            return [x, mask], [np.where(mask, 0, wide), wide[mask].sum()]
        case workloads.SliceGrad():
            out[w.slices] = wide[w.slices]
            return [x[w.slices].copy()], [out]
        case workloads.SelectGrad():
            cond = rng.random(w.cond_shape) < 0.5
            other = np.where(cond, 0, wide)
            return [x, cond], [np.where(cond, wide, 0), other.sum(0) if w.broadcast else other]
        case workloads.MessagePassing():
            sources, targets = rng.integers(0, len(x), w.count), indices(len(x))
            weights = values(w.count)
            np.add.at(out, targets, wide[sources] * weights.astype(np.float64)[:, None])
            return [x, sources, targets, weights], [out]
        case workloads.EvenOddGrad():
            return [x[..., 0::2].copy(), x[..., 1::2].copy()], [wide]


def modes(chosen):
    return [
        pytest.param(w, relaxed, id=w.name + "-relaxed" * relaxed)
        for w in chosen
        for relaxed in ([False, True] if workloads.is_scatter(w) else [False])
    ]


@pytest.mark.quick_cases(target=["cpu"])
@pytest.mark.parametrize("target", ["cpu", "cuda-sim"])
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(("w", "relaxed"), modes(SMALL.values()))
def test_matches_numpy(w, relaxed, dynamic, target):
    source = mlir.generate(w, dynamic=dynamic, relaxed=relaxed)
    arguments, expected = case(w)
    returned = idx.compile(source.text, target=target)(*arguments, *source.scalars)
    results = returned if isinstance(returned, tuple) else (returned,)
    for result, want in zip(results, expected, strict=True):
        assert result.dtype == DTYPES[w.dtype]
        np.testing.assert_array_equal(result.astype(np.float64), want, strict=True)
    if workloads.is_in_place(w):
        np.testing.assert_array_equal(arguments[0], expected[0])


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", ["scatter/last-axis", "scatter/in-place", "fused/message-passing"])
def test_a_prepared_scatter_matches_numpy(name, dynamic):
    w = SMALL[name]
    source = mlir.generate(w, dynamic=dynamic, prepared=True)
    arguments, (expected,) = case(w)
    order = idx.compile(mlir.generate_sort(w).text)(arguments[-2])
    result = idx.compile(source.text, "cuda-sim")(*arguments, order, *source.scalars)
    assert "order(" in source.text
    np.testing.assert_array_equal(result, expected)


def test_the_sweep_holds_only_scatters():
    sweep = workload_file.load(workload_file.DEFAULT_FILE.with_name("sweep.json"))
    assert all(workloads.is_scatter(w) and w.name.startswith("sweep/") for w in sweep)


def test_small_workloads_cover_every_kind():
    assert {type(w) for w in SMALL.values()} == set(workloads.Workload.__args__)


@pytest.mark.parametrize("w", FULL_SIZE, ids=lambda w: w.name)
def test_text_has_only_one_kind_of_extent(w):
    static, dynamic = mlir.generate(w), mlir.generate(w, dynamic=True)
    assert "?" not in static.text
    assert not static.scalars
    assert not any(f"{digit}x" in dynamic.text for digit in range(10))


@pytest.mark.parametrize(
    ("name", "relaxed", "clauses"),
    [
        ("scatter/zipf", False, {"zero_init"}),
        ("scatter/zipf", True, {"zero_init", "relaxed"}),
        ("scatter/sorted", False, {"zero_init", "sorted"}),
        ("scatter/in-place", False, set()),
        ("put-grad/rows", False, {"unique"}),
        ("fused/message-passing-sorted", True, {"zero_init", "sorted", "relaxed"}),
    ],
)
def test_text_makes_only_the_stated_promises(name, relaxed, clauses):
    text = mlir.generate(SMALL[name], relaxed=relaxed).text
    known = ["zero_init", "sorted", "unique", "relaxed", "out_of_bounds", "no_wrap"]
    assert {clause for clause in known if clause in text} == clauses
