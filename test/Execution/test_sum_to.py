# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.sum_to, and the dot products of gathered rows that it fuses."""

import numpy as np
import pytest

from arrays import assert_same, data, indices, lay_out, noise
from cases import sum_to
from graphs import Graph
from sources import DYNAMIC

on_gpu_targets = pytest.mark.targets("cuda-sim", "cuda")


@pytest.mark.parametrize("element", ["bf16", "i32", "complex<f32>"])
def test_sums(runner, element):
    for shape in [(5, 1), (1, 70), (1, 1), (5, 70)]:
        runner.check(sum_to(data((5, 70), element), shape), DYNAMIC)
    runner.check(sum_to(data((5, 0), element), (5, 1)), DYNAMIC)


@pytest.mark.targets("cpu", "cuda-sim", "cuda")
@pytest.mark.parametrize("width", [3, 128])
def test_a_dot_product_of_gathered_rows_stores_none(runner, width):
    g = Graph()
    x = g.input(data((9, width), limit=9))
    lhs, rhs = (g.gather(x, g.input(indices((50,), 9))) for _ in range(2))
    dots = g.sum_to(g.binary("mul", lhs, rhs), (50, 1))
    program = runner.compile(g.source([dots]))
    assert dict(program.stages)["idx-bufferize"].count("memref.alloc") == 1
    assert_same(program(*g.arguments), dots.value)
    g.arguments[2][7] = 9
    with pytest.raises(IndexError, match="index 9 "):
        program(*g.arguments)


def dots(g, x, count=90):
    table = g.input(x)
    lhs, rhs = (g.gather(table, g.input(indices((count,), len(x)))) for _ in range(2))
    return g.sum_to(g.binary("mul", lhs, rhs), (count, *x.shape[1:-1], 1))


@on_gpu_targets
@pytest.mark.covering("row", "element", "cache")
@pytest.mark.parametrize("cache", [4096, 20_000, 2**25])
@pytest.mark.parametrize("element", ["f32", "f16", "f64", "i16"])
@pytest.mark.parametrize("row", [(9,), (100,), (3, 64), (7, 8), (2, 3, 44), (2100,)], ids=str)
def test_slices_of_rows_and_heads(runner, row, element, cache):
    g = Graph()
    result = dots(g, data((20, *row), element, limit=1 if element == "f16" else 3))
    program = runner.compile(g.source([result]), f"l2-bytes={cache}")
    assert_same(program(*g.arguments), result.value)


@on_gpu_targets
@pytest.mark.parametrize("row", [(12,), (3, 100)], ids=str)
def test_the_bits_depend_on_nothing_but_the_values(runner, row):
    x, results = noise((20, *row)), []
    index = [indices((300,), 20) for _ in range(2)]
    for dynamic, layout, options in [
        (False, "aligned", ""),
        (False, "aligned", "l2-bytes=16384 max-blocks=2"),
        (True, "transposed", "l2-bytes=32768 index-bits=64"),
    ]:
        g = Graph(dynamic)
        program = runner.compile(g.source([dots(g, x, 300)]), options)
        given = iter([lay_out(x, layout), *index])
        results.append(program(*(next(given) if np.ndim(a) else a for a in g.arguments)))
        assert_same(results[-1], results[0])
    expected = (x[index[0]].astype(np.float64) * x[index[1]]).sum(-1, keepdims=True)
    np.testing.assert_allclose(results[0], expected, atol=1e-5 * np.abs(expected).max())


@on_gpu_targets
def test_a_table_that_outgrows_the_cache_takes_a_total_for_each_output(runner):
    g = Graph()
    source = g.source([dots(g, data((20, 4, 64), limit=3))])
    plans = [runner.compile(source, f"print-plan l2-bytes={n}").diagnostics for n in (8192, 2**25)]
    assert f"scratch = {90 * 4 * 4}B" in plans[0]
    assert "scratch = 0B" in plans[1]
