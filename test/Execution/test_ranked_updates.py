# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`sorted` puts a fused gather's indices and weights in order: by its sort, or by copies."""

import numpy as np
import pytest

from arrays import INT64_MAX, INT64_MIN, array, assert_same, data, ids, indices, lay_out, rng
from graphs import Graph
from strategies import forcing

pytestmark = pytest.mark.targets("cuda-sim", "cuda")

DROP = {"out_of_bounds": "drop"}

# Cut to 32 bits, several of these would be in range.
FAR_SIGNED = [2**31 - 1, 2**31, 2**32, 2**32 + 3, -(2**31), -(2**32) - 3, INT64_MIN, INT64_MAX]
FAR_UNSIGNED = [2**31, 2**32 - 1, 2**32, 2**32 + 3, 2**63 + 3, 2**64 - 1]


def messages(g, index, element="f32", weights=None, width=8, **clauses):
    rows = g.gather(g.input(data((20, width), element, 5)), g.input(index), **clauses)
    if weights:
        rows = g.binary("mul", rows, g.input(data(weights, element, 2)))
    return g.scatter((30, width), g.input(indices(index.shape, 31)), rows, **DROP)


def check(runner, g, sums, options=""):
    """Returns the widths of arithmetic in which the program makes copies."""
    program = runner.compile(g.source([sums]), forcing("sorted", options))
    assert_same(program(*g.arguments), sums.value)
    kernels = dict(program.stages)["convert-idx-to-gpu"]
    return [bits for bits in (32, 64) if f"scatter_add_ranked_x1_i{bits}" in kernels]


@pytest.mark.quick_cases(index=["i64", "i8"])
@pytest.mark.covering("index", "options")
@pytest.mark.parametrize("options", ["", "index-bits=64"])
@pytest.mark.parametrize(
    ("index", "weight", "copies"),
    [
        ("i64", None, []),
        ("i8", None, []),
        ("i8", "bf16", []),
        ("ui8", "f32", []),
        ("i16", "i8", []),
        ("i32", "f32", []),
        ("i64", "f16", [64]),
        ("ui64", "f32", [64]),
        ("i32", "f64", [32, 64]),
    ],
)
def test_types(runner, index, weight, copies, options):
    g = Graph(dynamic=True)
    sums = messages(g, indices((300,), 20, index), weight or "f32", weight and (300,))
    assert check(runner, g, sums, options) == [bits for bits in copies if bits == 64 or not options]


@pytest.mark.quick_cases(layout=["transposed", "reversed"])
@pytest.mark.covering("element", "layout")
@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize("layout", ["aligned", "transposed", "reversed"])
def test_layouts(runner, layout, element):
    g = Graph(dynamic=True)
    sums = messages(g, indices((7, 50), 25), element, weights=(7,), **DROP)
    g.arguments = [lay_out(a, layout) if isinstance(a, np.ndarray) else a for a in g.arguments]
    assert (32 in check(runner, g, sums)) == (element == "f64")


def test_two_gathers(runner):
    g = Graph(dynamic=True)
    x = g.input(data((20, 8)))
    lhs, rhs = (g.gather(x, g.input(indices((300,), 20))) for _ in range(2))
    sums = g.scatter((9, 8), g.input(indices((300,), 9)), g.binary("sub", lhs, rhs))
    assert check(runner, g, sums) == [64]


def test_a_prepared_sort_carries_nothing(runner):
    g = Graph(dynamic=True)
    rows = g.gather(g.input(data((20, 8))), g.input(indices((300,), 20)))
    targets = g.input(indices((300,), 9))
    sums = g.scatter((9, 8), targets, rows, order=g.sort(targets, 9))
    assert check(runner, g, sums) == [32, 64]


# Around the tiles of the sort.
@pytest.mark.quick_cases(count=[1, 2049, 70_000])
@pytest.mark.parametrize("count", [1, 2047, 2048, 2049, 70_000])
@pytest.mark.parametrize("has_weights", [False, True])
def test_counts(runner, count, has_weights):
    g = Graph(dynamic=True)
    sums = messages(g, indices((count,), 20), weights=has_weights and (count,))
    assert 32 not in check(runner, g, sums)


@pytest.mark.quick_cases(options=["index-bits=64"])
@pytest.mark.parametrize("options", ["", "index-bits=64"])
def test_static_extents_let_any_arithmetic_narrow_the_indices(runner, options):
    g = Graph()
    sums = messages(g, indices((2**21,), 20), weights=(2**21,), width=2)
    assert check(runner, g, sums, options) == []


@pytest.mark.covering("element", "mode")
@pytest.mark.parametrize("mode", ["drop", "clamp"])
@pytest.mark.parametrize(("element", "far"), [("i64", FAR_SIGNED), ("ui64", FAR_UNSIGNED)])
def test_far_indices_stay_out_of_range(runner, element, far, mode):
    g = Graph(dynamic=True)
    rows = g.gather(g.input(data((20, 8))), g.input(ids([*far, 19], element)), out_of_bounds=mode)
    sums = g.scatter((len(far) + 1, 8), g.input(ids(np.arange(len(far), -1, -1))), rows)
    assert check(runner, g, sums) == []


def test_a_far_index_is_reported_whole(runner):
    g = Graph(dynamic=True)
    sums = messages(g, ids([0, 1, 2]))
    g.arguments[1] = ids([0, 2**40 + 1, 2])
    with pytest.raises(IndexError, match=f"'idx.gather' op index {2**40 + 1} "):
        check(runner, g, sums)


def test_indices_of_an_axis_longer_than_32_bits_stay_whole(runner):
    source = """
      !table = memref<?x2xf32, strided<[?, 1]>>
      func.func @main(%memory: !table, %from: tensor<?xi64>, %to: tensor<?xi64>, %count: index)
          -> tensor<3x2xf32> {
        %table = bufferization.to_tensor %memory restrict : !table to tensor<?x2xf32>
        %empty = tensor.empty(%count) : tensor<?x2xf32>
        %rows = idx.gather %table[%from] into %empty out_of_bounds(drop)
            : tensor<?x2xf32>[tensor<?xi64>] into tensor<?x2xf32>
        %zeros = tensor.empty() : tensor<3x2xf32>
        %sums = idx.scatter_add %rows into %zeros[%to] zero_init
            : tensor<?x2xf32> into tensor<3x2xf32>[tensor<?xi64>]
        return %sums : tensor<3x2xf32>
      }"""
    program = runner.compile(source, forcing("sorted"))
    assert "idx_rt.transient" in dict(program.stages)["idx-bufferize"]
    table = np.broadcast_to(array([1, 2]), (2**33, 2))
    sums = program(table, ids([2**33 - 1, 2**33, -(2**33) - 1]), ids([0, 1, 2]), 3)
    assert_same(sums, array([[1, 2], [0, 0], [0, 0]]))


@pytest.mark.covering("width", "dynamic")
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("width", [64, 100, 131])
def test_a_table_that_outgrows_the_cache_is_read_in_slices(runner, width, dynamic):
    g = Graph(dynamic)
    check(runner, g, messages(g, indices((900,), 20), weights=(900,), width=width), "l2-bytes=4096")


@pytest.mark.covering("prepared", "dynamic", "has_full_operand")
@pytest.mark.parametrize("has_full_operand", [False, True])
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("prepared", [False, True])
def test_weights_for_each_head(runner, prepared, dynamic, has_full_operand):
    g = Graph(dynamic)
    rows = g.gather(g.input(data((20, 3, 40), limit=5)), g.input(indices((900,), 20)))
    rows = g.binary("mul", rows, g.input(data((900, 3), limit=2)))
    if has_full_operand:
        rows = g.binary("add", rows, g.input(data((900, 3, 40))))
    targets = g.input(indices((900,), 30))
    sums = g.scatter((30, 3, 40), targets, rows, order=prepared and g.sort(targets, 30))
    assert 32 in check(runner, g, sums, "l2-bytes=8192")


@pytest.mark.covering("prepared", "rows", "flags")
@pytest.mark.parametrize("flags", [{}, {"no_wrap": True}], ids=str)
@pytest.mark.parametrize("rows", [20, 23, 17])
@pytest.mark.parametrize("prepared", [False, True])
def test_a_gather_at_the_rows_of_the_scatter(runner, prepared, rows, flags):
    """An index that wraps picks the scatter's row only in a table with as many."""
    g = Graph()
    index = rng.integers(0 if prepared and flags else -25, 25, 900)
    targets = g.input(ids(index))
    terms = g.binary(
        "mul", g.gather(g.input(data((rows, 8))), targets, **DROP), g.input(data((900, 8)))
    )
    sums = g.scatter((20, 8), targets, terms, prepared and g.sort(targets, 20), **DROP, **flags)
    copies = check(runner, g, sums, "l2-bytes=4096")
    assert bool(copies) == (rows != 20 and not flags)
