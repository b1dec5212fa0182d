# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.scatter_reduce: each kind, with and without the destination's value, and `arg`."""

from math import inf, nan

import numpy as np
import pytest

import reference
from arrays import ELEMENTS, SUMMED, array, assert_all_same, bits, data, ids, indices, noise, rng
from cases import scatter_reduce
from graphs import Graph
from samples import ADDRESSINGS, KINDS, WITH_WINNERS, addressing, terms_for
from sources import DYNAMIC, MEMREF, STATIC, STRIDED, Form
from strategies import forcing, planned

pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3", "xpu")
on_gpu_targets = pytest.mark.targets("cuda-sim", "cuda")

# Whether the destination is zeros, and whether its value is left out.
STARTS = {"self": (0, 0), "no-self": (0, 1), "zeros": (1, 0), "shape": (1, 1)}


def make(kind, shape, index, element="f32", start="self", **clauses):
    listed = index if isinstance(index, list) else [index]
    updates = terms_for(kind, reference.addressed_shape(shape, listed, **clauses), element)
    is_zeros, excludes = STARTS[start]
    dest = shape if is_zeros else terms_for(kind, shape, element)
    clauses = {"arg": kind in WITH_WINNERS, "exclude_self": bool(excludes), **clauses}
    return scatter_reduce(kind, dest, index, updates, **clauses)


@pytest.mark.covering("kind", "start")
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("kind", KINDS)
def test_kinds(runner, kind, start):
    runner.check(make(kind, (20, 12), indices((30,), 20), start=start))


def has_kind(element, kind):
    is_ordered = element == "i1" or (element in SUMMED and "complex" not in element)
    return kind == "last" or (is_ordered if kind in WITH_WINNERS else element in SUMMED)


TYPED = [(element, kind) for element in ELEMENTS for kind in KINDS if has_kind(element, kind)]


@pytest.mark.quick_cases(element=["i1", "i8", "ui32", "bf16", "complex<f32>"])
@pytest.mark.parametrize(("element", "kind"), TYPED)
def test_element_types(runner, element, kind):
    case = make(kind, (9, 4), indices((40,), 7), element, "no-self" if kind != "sum" else "self")
    if kind == "prod" and "complex" in element:
        # Complex products agree but for the sign of a zero.
        case.inputs[0] *= rng.choice([1, 1j], (40, 4))
        np.testing.assert_array_equal(runner.run(case), case.expected())
    else:
        runner.check(case)


@pytest.mark.parametrize("kind", ["mean", "min"])
def test_elements_of_type_index(runner, kind):
    case = make(kind, (9, 2), indices((40,), 7), "i64", arg=False)
    runner.check(case, Form("tensor", "static", ("i64", "index")))


@pytest.mark.covering("name", "kind")
@pytest.mark.parametrize("kind", ["mean", "max", "last"])
@pytest.mark.parametrize("name", ADDRESSINGS)
def test_addressing(runner, name, kind):
    shape, index, _, clauses = addressing(name)
    runner.check(make(kind, shape, index, start="no-self", **clauses), MEMREF)


@pytest.mark.quick_cases(kind=["max"])
@pytest.mark.parametrize("kind", ["mean", "prod", "max", "last"])
def test_dynamic_extents_and_strides(runner, kind):
    for shape, count in [((2, 9, 8), 50), ((0, 5, 4), 3), ((3, 5, 0), 3), ((3, 5, 4), 0)]:
        case = make(kind, shape, indices((count,), shape[1]), start="shape", axis=1)
        for layout in ["aligned", "transposed", "reversed"]:
            runner.check(case, STRIDED, layout=layout)


@pytest.mark.covering("kind", "mode")
@pytest.mark.parametrize("mode", ["error", "drop", "clamp"])
@pytest.mark.parametrize("kind", KINDS)
def test_bad_indices(runner, kind, mode):
    case = make(kind, (4, 3), ids([1, 9, 1, -1]), start="no-self", out_of_bounds=mode)
    runner.check(case, MEMREF, index_error="index 9 " if mode == "error" else None)


@pytest.mark.covering("kind", "promise")
@pytest.mark.parametrize("promise", ["sorted", "unique", "order"])
@pytest.mark.parametrize("kind", KINDS)
def test_promises(runner, kind, promise):
    index = {"sorted": ids([0, 0, 2, 2, 2]), "unique": ids([4, 0, 2])}.get(promise, ids([2, 0, 2]))
    given = reference.sort_indices([index], (5,)) if promise == "order" else True
    runner.check(make(kind, (5, 4), index, start="no-self", **{promise: given}))


def test_a_false_promise_fails(runner):
    case = make("max", (5, 4), ids([2, 0]), sorted=True)
    runner.run(case, index_error="sorted")


def test_the_shape_of_arg_is_checked_at_run_time(runner):
    case = make("max", (5, 4), ids([2, 0]))
    case.outputs[1] = np.zeros((4, 4), np.int64)
    with pytest.raises(ValueError, match="'arg' must have the extent 5 on axis 0, but has 4"):
        runner.run(case, STRIDED)


# The kind, the element type, the updates, their rows of two, the result, and `arg`.
KNOWN = {
    "nan-max": ("max", "f32", [3, nan, nan, 3], [0, 0, 1, 1], [nan, nan], [1, 2]),
    "nan-min": ("min", "f16", [3, nan, nan, 3], [0, 0, 1, 1], [nan, nan], [1, 2]),
    "identity": ("max", "f32", [-inf], [0], [-inf, 0], [0, 1]),
    "least-integer": ("max", "i32", [-(2**31)], [0], [-(2**31), 0], [0, 1]),
    "negative": ("max", "i8", [-7, -5], [1, 1], [0, -5], [2, 1]),
    "ties": ("max", "f64", [4, 4, 1], [0, 0, 0], [4, 0], [0, 3]),
    "zeros-max": ("max", "f32", [-0.0, 0, 0, -0.0], [0, 0, 1, 1], [0, 0], [1, 2]),
    "zeros-min": ("min", "bf16", [-0.0, 0, 0, -0.0], [0, 0, 1, 1], [-0.0, -0.0], [0, 3]),
    "unsigned": ("max", "ui8", [200, 100], [0, 0], [200, 0], [0, 2]),
    "half-count": ("mean", "f16", [3] * 3000, [0] * 3000, [3, 0], None),
    "rounds-down": ("mean", "i32", [-3, 0], [0, 0], [-2, 0], None),
    "widest-sum": (
        "mean",
        "i64",
        [2**62, 2**62, -(2**63), 1 - 2**63],
        [0, 0, 1, 1],
        [2**62, -(2**63)],
        None,
    ),
    "wide-sum": ("mean", "i8", [100, 120], [1, 1], [0, 110], None),
    "wraps": ("prod", "i8", [16, 17], [0, 0], [16, 0], None),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_results(runner, name):
    kind, element, updates, index, values, arg = KNOWN[name]
    case = scatter_reduce(
        kind, (2,), ids(index), array(updates, element), arg=bool(arg), exclude_self=True
    )
    result, *found = runner.run(case)
    result = result.astype(np.float64)
    np.testing.assert_array_equal(result, values)
    assert list(np.signbit(result) & (result == 0)) == [str(value) == "-0.0" for value in values]
    assert [one.tolist() for one in found] == ([arg] if arg else [])


def test_rows_without_updates_keep_their_bits(runner):
    for kind in ["mean", "max"]:
        dest = bits((40, 3), "f16")
        dest[2] = 1
        runner.check(scatter_reduce(kind, dest, ids([2, 2]), data((2, 3), "f16")))


def test_the_last_row_is_not_torn(runner):
    runner.check(scatter_reduce("last", (1, 100), ids([0] * 1000), bits((1000, 100))))


@pytest.mark.quick_cases(kind=["max"])
@pytest.mark.covering("kind", "dynamic")
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("kind", ["mean", "max", "last"])
@pytest.mark.targets("cpu", "cuda-sim", "cuda")
def test_gathered_updates_are_not_stored(runner, kind, dynamic):
    g = Graph(dynamic)
    rows = g.gather(g.input(data((9, 16))), g.input(indices((50,), 9)))
    terms = g.binary("sub", rows, g.input(data((50,))))
    result = g.reduce(kind, (7, 16), g.input(indices((50,), 7)), terms, exclude_self=True)
    program = runner.compile(g.source([result]))
    assert dict(program.stages)["idx-bufferize"].count("memref.alloc") == 1
    assert_all_same([program(*g.arguments)], [result.value])


TAKES = {
    "sorted": KINDS,
    "scan": KINDS,
    "staged": ["sum", "mean", "prod", "max", "min"],
    "replicated": ["prod", "max", "min"],
}


def skewed(count, rows):
    return np.minimum(rng.zipf(1.4, count), rows - 1)


@on_gpu_targets
@pytest.mark.quick_cases(kind=["mean", "max", "last"])
@pytest.mark.parametrize(("strategy", "kind"), [(s, kind) for s in TAKES for kind in TAKES[s]])
def test_each_strategy_with_long_runs(runner, strategy, kind):
    for start in ["self"] if strategy == "replicated" else ["self", "shape"]:
        case = make(kind, (2, 30, 4), skewed(1500, 30), start=start, axis=1, arg=False)
        assert planned(runner, case, STATIC, forcing(strategy)) == [strategy]
        runner.check(case, options=forcing(strategy))


@on_gpu_targets
@pytest.mark.covering("strategy", "element")
@pytest.mark.parametrize("element", ["i64", "ui64"])
@pytest.mark.parametrize("strategy", ["sorted", "scan", "staged"])
def test_a_mean_whose_sum_would_wrap(runner, strategy, element):
    case = scatter_reduce(
        "mean", bits((30, 4), element), skewed(1500, 30), bits((1500, 4), element)
    )
    runner.check(case, options=forcing(strategy))


@on_gpu_targets
@pytest.mark.parametrize("kind", ["max", "last"])
def test_a_scan_in_several_rounds(runner, kind):
    case = make(kind, (30, 2), skewed(20_000, 30), start="zeros")
    assert planned(runner, case, STATIC, forcing("scan")) == ["scan"] * 2
    runner.check(case, options=forcing("scan"))


@on_gpu_targets
@pytest.mark.parametrize("kind", ["mean", "min", "last"])
def test_sparse_updates_of_a_large_table(runner, kind):
    case = make(kind, (50_000, 4), skewed(600, 50_000), start="no-self")
    runner.check(case, options=forcing("sorted"))


@on_gpu_targets
@pytest.mark.covering("kind", "element", "start")
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("kind", ["max", "min"])
def test_narrow_extremes_take_atomics(runner, kind, element, start):
    rows, count = 40_000, 60_000
    case = make(kind, (2, rows, 2), indices((count,), rows), element, start, axis=1, arg=False)
    special = array([nan, -nan, inf, -inf, 0.0, -0.0, 1e-40, -1e-7], element)
    case.inputs[0][:] = np.where(
        rng.random((2, count, 2)) < 0.5, rng.choice(special, (2, count, 2)), case.inputs[0]
    )
    assert "strategy = extreme" in runner.program(case, STATIC, "print-plan").diagnostics
    (result,), (expected,) = runner.run(case), case.expected()
    np.testing.assert_array_equal(result.astype(np.float32), expected.astype(np.float32))
    assert (np.signbit(result) == np.signbit(expected))[expected == 0].all()


@on_gpu_targets
@pytest.mark.parametrize("mode", ["error", "drop", "clamp"])
def test_bad_indices_among_atomic_extremes(runner, mode):
    index = indices((60_000,), 50)
    index[777] = 99
    case = make("max", (50,), index, start="no-self", arg=False, out_of_bounds=mode)
    runner.check(case, DYNAMIC, index_error="index 99 " if mode == "error" else None)


@on_gpu_targets
@pytest.mark.quick_cases(kind=["mean"])
@pytest.mark.parametrize("kind", ["mean", "prod"])
def test_the_bits_depend_on_nothing_but_the_values(runner, kind):
    case = scatter_reduce(kind, noise((40, 4)), skewed(5000, 40), 1 + noise((5000, 4)) / 50)
    first = runner.run(case)
    np.testing.assert_allclose(first, case.expected(), rtol=1e-4)
    assert_all_same(runner.run(case, DYNAMIC, options="max-blocks=2 max-vector-bytes=4"), first)
