# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Fused ops give what they would one by one: values, roundings and errors."""

import numpy as np
import pytest

from arrays import array, assert_all_same, assert_same, data, ids, indices, lay_out, mask, noise
from graphs import Graph
from strategies import ATOMIC, REPRODUCIBLE, STRATEGIES, forcing

DROP = {"out_of_bounds": "drop"}

fusing_targets = pytest.mark.targets("cpu", "cuda-sim", "cuda")
either_extents = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


def call(runner, graph, results, options=""):
    values = runner.compile(graph.source(results), options)(*graph.arguments)
    return values if isinstance(values, tuple) else [values]


def check(runner, graph, *results, options=""):
    assert_all_same(call(runner, graph, results, options), [node.value for node in results])


def count_transients(runner, graph, *results):
    stages = dict(runner.compile(graph.source(results)).stages)
    return stages["idx-bufferize"].count("idx_rt.transient")


def messages(g, element="f32", width=8, edges=150, **clauses):
    x, weights = g.input(data((20, width), element, 5)), g.input(data((edges,), element, 3))
    rows = g.gather(x, g.input(indices((edges,), 20)))
    return g.scatter(
        (9, width), g.input(indices((edges,), 9)), g.binary("mul", rows, weights), **clauses
    )


def gather_scatter(g, element="complex<f32>"):
    rows = g.gather(g.input(data((3, 7, 2), element)), g.input(indices((4, 5), 7)), axis=1)
    return [g.scatter(g.input(data((3, 6, 2), element)), g.input(indices((4, 5), 6)), rows, axis=1)]


def cast_scale_add(g):
    rows = g.gather(g.input(noise((9, 16), "bf16")), g.input(indices((6,), 9)))
    scaled = g.binary("mul", g.cast(rows, "f32"), g.input(noise((6,))))
    return [g.cast(g.binary("add", scaled, g.input(noise((6, 16)))), "f16")]


def two_gathers(g):
    x = g.input(noise((5, 12)))
    lhs, rhs = (g.gather(x, g.input(indices((8,), 12)), axis=1) for _ in range(2))
    return [g.binary("sub", lhs, rhs, dest=lhs)]


def slice_sum(g):
    parts = [(np.s_[:, 0::2], 6), (np.s_[:, 1::2], 6), (np.s_[::-1, 10:1:-3], 3)]
    even, odd, third = (g.slice_grad(g.input(noise((5, n))), (5, 12), *key) for key, n in parts)
    return [g.binary("add", g.binary("add", even, odd), third)]


def slice_into_scatter(g):
    updates = g.slice_grad(g.input(data((4, 4))), (9, 8), np.s_[1::2], np.s_[::2])
    return [g.scatter((4, 8), g.input(indices((9,), 4)), updates)]


def scaled_select(g, y_shape=None):
    x_grad, y_grad = g.select_grad(g.input(mask((6, 1))), g.input(data((6, 8))), y_shape)
    return [g.binary("mul", x_grad, g.input(noise((6,)))), g.cast(y_grad, "f64")]


def scaled_value_grad(g):
    x_grad, value_grad = g.put_grad(g.input(noise((7, 4))), g.input(indices((3,), 7)))
    return [x_grad, g.cast(value_grad, "bf16")]


def shared_rows(g):
    rows = g.gather(g.input(data((9, 4))), g.input(indices((6,), 9)))
    return [rows, g.scatter((3, 4), g.input(indices((6,), 3)), rows)]


def arith_on_tensors(g):
    rows = g.gather(g.input(data((9, 4))), g.input(indices((6,), 9)))
    product = g.on_tensors("mul", rows, g.input(data((6, 4))))
    return [g.scatter((3, 4), g.input(indices((6,), 3)), product)]


def long_chain(g):
    node, term = g.gather(g.input(noise((9,))), g.input(indices((6,), 9))), g.input(noise((6,)))
    for _ in range(20):
        node = g.binary("add", node, term)
    return [node]


# Each has the number of values that are never stored, with static and with dynamic extents.
PATTERNS = {
    "messages": (lambda g: [messages(g)], 2, 2),
    "messages-bf16": (lambda g: [messages(g, "bf16", width=3)], 2, 2),
    "messages-i32": (lambda g: [messages(g, "i32", width=1)], 2, 2),
    "no-messages": (lambda g: [messages(g, edges=0)], 2, 2),
    "gather-scatter": (gather_scatter, 1, 1),
    "cast-scale-add": (cast_scale_add, 4, 4),
    "two-gathers": (two_gathers, 2, 2),
    "slice-sum": (slice_sum, 4, 4),
    "slice-into-scatter": (slice_into_scatter, 1, 1),
    "scaled-select": (scaled_select, 2, 2),
    "summed-select": (lambda g: scaled_select(g, (1, 8)), 1, 1),
    "scaled-value-grad": (scaled_value_grad, 1, 0),
    "shared-rows": (shared_rows, 0, 0),
    "arith-on-tensors": (arith_on_tensors, 2, 2),
    "long-chain": (long_chain, 19, 19),
}


@pytest.mark.quick_cases(dynamic=[False], name=["messages", "summed-select", "two-gathers"])
@either_extents
@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(runner, name, dynamic):
    build, *fused = PATTERNS[name]
    graph = Graph(dynamic)
    results = build(graph)
    check(runner, graph, *results)
    if runner.target == "cpu":
        assert count_transients(runner, graph, *results) == fused[dynamic]


@fusing_targets
@pytest.mark.parametrize("name", ["messages", "cast-scale-add", "slice-sum", "scaled-select"])
@pytest.mark.parametrize("layout", ["misaligned", "transposed", "reversed"])
def test_layouts(runner, name, layout):
    graph = Graph()
    results = PATTERNS[name][0](graph)
    graph.arguments = [lay_out(argument, layout) for argument in graph.arguments]
    check(runner, graph, *results)


@pytest.mark.covering("strategy", "dynamic")
@pytest.mark.targets("cuda-sim", "cuda")
@either_extents
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_takes_computed_updates(runner, strategy, dynamic):
    graph = Graph(dynamic)
    sums = messages(graph, edges=700, **({"relaxed": True} if strategy in ATOMIC else {}))
    options = forcing(strategy)
    assert f"strategy = {strategy}" in runner.compile(graph.source([sums]), options).plan
    check(runner, graph, sums, options=options)


@fusing_targets
@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_fusion_changes_no_bit(runner, element):
    g = Graph()
    rows = g.gather(g.input(noise((50, 16), element)), g.input(indices((3000,), 50)))
    scaled = g.binary("mul", rows, g.input(noise((3000,), element)))
    sums = g.scatter((7, 16), g.input(indices((3000,), 7)), scaled)
    assert_all_same(call(runner, g, [sums]), call(runner, g, [sums], "fuse=false"))


@pytest.mark.targets("cuda-sim", "cuda")
def test_messages_are_not_stored(runner):
    graph = Graph()
    text = graph.source([messages(graph, width=128, edges=20_000)])
    fused, apart = (runner.compile(text, options) for options in ("", "fuse=false"))
    size = 20_000 * 128 * 4
    assert fused.scratch_bytes(*graph.arguments) < size // 8
    assert apart.scratch_bytes(*graph.arguments) > size


def added_scatter(g, old, index, updates, **how):
    sums = g.scatter(old.value.shape, g.input(index), g.input(updates))
    return g.binary("add", sums, old, **how)


@pytest.mark.covering("element", "dynamic")
@either_extents
@pytest.mark.parametrize("element", ["bf16", "f32", "f64", "i32"])
def test_a_scatter_that_is_added(runner, element, dynamic):
    g = Graph(dynamic)
    old = g.input(data((9, 4), element))
    total = added_scatter(g, old, indices((40,), 9), data((40, 4), element))
    check(runner, g, total)
    if runner.target == "cpu":
        assert "arith.add" not in dict(runner.compile(g.source([total])).stages)["idx-fuse"]


@pytest.mark.targets("cuda-sim", "cuda")
@pytest.mark.parametrize("strategy", REPRODUCIBLE)
def test_the_sum_is_rounded_before_it_is_added(runner, strategy):
    # 1 + 2^-8 rounds to 1, and 256 + 1 to 256. Rounded once, the total would be 258.
    g = Graph()
    total = added_scatter(g, g.input(array([256], "bf16")), ids([0, 0]), array([1, 2**-8], "bf16"))
    assert total.value[0] == 256
    check(runner, g, total, options=forcing(strategy))


@fusing_targets
def test_an_added_scatter_lands_in_the_destination_of_the_add(runner):
    g = Graph()
    old, dest = g.input(data((9, 4))), g.input(data((9, 4)), writable=True)
    total = added_scatter(g, old, indices((40,), 9), data((40, 4)), dest=dest)
    check(runner, g, total)
    assert_same(dest.value, total.value)


@fusing_targets
def test_an_added_scatter_still_checks_the_extents(runner):
    g = Graph(dynamic=True)
    total = added_scatter(g, g.input(data((9, 4))), ids([0]), data((1, 4)))
    g.arguments[0] = data((10, 4))
    with pytest.raises(ValueError, match="extent"):
        call(runner, g, [total])


@fusing_targets
@pytest.mark.parametrize("root", ["scatter", "add"])
def test_a_table_is_not_overwritten_while_it_is_read(runner, root):
    g = Graph()
    x = g.input(data((300, 8)), writable=True)
    rows = g.gather(x, g.input(ids(np.arange(300)[::-1])))
    if root == "scatter":
        check(runner, g, g.scatter(x, g.input(ids(np.arange(300))), rows))
    else:
        check(runner, g, g.binary("add", rows, x, dest=x))


@fusing_targets
def test_an_addend_is_updated_in_place(runner):
    g = Graph()
    x = g.input(data((6, 8)), writable=True)
    total = g.binary("add", x, g.gather(g.input(data((9, 8))), g.input(indices((6,), 9))), dest=x)
    check(runner, g, total)
    assert_same(x.value, total.value)


@fusing_targets
def test_a_gather_sees_its_table_from_before_a_later_update(runner):
    g = Graph()
    x, index = g.input(data((6, 8)), writable=True), g.input(indices((6,), 6))
    rows = g.gather(x, index)
    updated = g.scatter(x, index, g.input(data((6, 8))))
    check(runner, g, g.cast(rows, "f64"), updated)


@fusing_targets
def test_a_gather_sees_memory_from_before_a_later_write(runner):
    program = runner.compile("""
      func.func @main(%memory: memref<4xf32>, %ids: tensor<2xi64>, %new: f32) -> tensor<2xf32> {
        %table = bufferization.to_tensor %memory restrict : memref<4xf32> to tensor<4xf32>
        %init = tensor.empty() : tensor<2xf32>
        %rows = idx.gather %table[%ids] into %init : tensor<4xf32>[tensor<2xi64>] into tensor<2xf32>
        linalg.fill ins(%new : f32) outs(%memory : memref<4xf32>)
        %negated = arith.negf %rows : tensor<2xf32>
        return %negated : tensor<2xf32>
      }""")
    assert_same(program(array([1, 2, 3, 4]), ids([3, 0]), 9), array([-4, -1]))


def _dropped(g, rows):
    return g.scatter((3, 4), g.input(ids([0, 99])), rows, out_of_bounds="drop")


CONSUMERS = {
    "cast": (4, lambda g, rows: g.cast(rows, "f64")),
    "cast-of-nothing": (0, lambda g, rows: g.cast(rows, "f64")),
    "unused": (4, lambda g, rows: g.generic("arith.constant 0.0 : f32", rows.value * 0, [rows])),
    "scatter": (4, lambda g, rows: g.scatter((3, 4), g.input(ids([0, 1])), rows)),
    "scatter-of-nothing": (0, lambda g, rows: g.scatter((3, 0), g.input(ids([0, 1])), rows)),
    "dropped": (4, _dropped),
}


@fusing_targets
@pytest.mark.parametrize("name", CONSUMERS)
def test_a_bad_index_is_reported_even_if_its_row_is_not_needed(runner, name):
    g, (width, consume) = Graph(), CONSUMERS[name]
    result = consume(g, g.gather(g.input(data((5, width))), g.input(ids([0, 7]))))
    with pytest.raises(IndexError, match=r"case.mlir:\d+:\d+: 'idx.gather' op index 7 "):
        call(runner, g, [result])


@fusing_targets
def test_an_error_names_the_op_that_was_written(runner):
    g = Graph()
    _, value_grad = g.put_grad(g.input(data((5, 4))), g.input(ids([7])))
    with pytest.raises(IndexError, match=r"'idx.index_put_grad' op index 7 "):
        call(runner, g, [g.cast(value_grad, "f64")])


@fusing_targets
def test_each_extent_of_a_fusion_is_checked(runner):
    g = Graph(dynamic=True)
    sums, good = messages(g), list(g.arguments)
    # The last two numbers are the shape of the zeros, of which the rows are free.
    for position in set(range(len(good))) - {len(good) - 2}:
        value = good[position]
        g.arguments = list(good)
        g.arguments[position] = value + 1 if isinstance(value, int) else value[..., 1:]
        with pytest.raises(ValueError, match="must have the extent"):
            call(runner, g, [sums])


MATH = {
    "exp": np.exp,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "absf": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "roundeven": np.rint,
    "round": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
}


@fusing_targets
@pytest.mark.parametrize(("element", "tolerance"), [("f32", 1e-6), ("bf16", 2**-7)])
@pytest.mark.parametrize("name", MATH)
def test_math_in_a_body(runner, name, element, tolerance):
    sizes = [0, 1e-30, 1e-6, 0.01, 0.3, 0.5, 1, 2.5, 7, 20, 80, 200, 1e30, np.inf, np.nan]
    g = Graph()
    x = g.input(array(sizes + [-size for size in sizes[1:]], element))
    rows = g.gather(x, g.input(ids(np.arange(x.value.size))))
    with np.errstate(all="ignore"):
        expected = MATH[name](rows.value.astype(np.float64)).astype(x.value.dtype)
    (result,) = call(runner, g, [g.generic(f"math.{name} %a : {element}", expected, [rows])])
    np.testing.assert_allclose(result.astype(float), expected.astype(float), rtol=tolerance)
