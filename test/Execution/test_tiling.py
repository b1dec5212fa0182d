# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Ops that upstream's transforms have tiled and fused still give the reference's results."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy import s_

import reference
from arrays import assert_same, bits, data, ids, indices, mask
from cases import (
    gather,
    index_put_grad,
    scatter,
    scatter_add,
    scatter_reduce,
    segment_ids,
    segment_offsets,
    select_grad,
    strided_slice_grad,
    sum_to,
)
from opt import Rewriting, fuse_into, match, run_opt, run_script, tile
from samples import EXTENTS, INDEXED, addressing
from sources import DYNAMIC, MEMREF, MIXED, STATIC, STRIDED, source

pytestmark = pytest.mark.targets("reference", "cpu")
on_devices = pytest.mark.targets("cuda-sim", "cuda", "xpu-sim:kl3")

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "tiling"
BOUNDS = ("start", "stop", "step")


def tiling(runner, case, sizes=2, how="tile_using_for"):
    """Returns a runner that tiles the op of `case`. One size stands for that of every loop."""
    if isinstance(sizes, int):
        position = {"gather": -1, "strided_slice_grad": -1, "select_grad": 1}.get(case.op, 0)
        sizes = [sizes] * case.operands[position].ndim

    def rewrite(text):
        tiled = run_script(text, tile(f"idx.{case.op}", sizes, how))
        assert "scf.for" in tiled.split(f"idx.{case.op} ")[0]
        return tiled

    return Rewriting(runner, rewrite)


def check(runner, case, form, sizes=2, how="tile_using_for"):
    tiling(runner, case, sizes, how).check(case, form)


def slice_grad(shape, slices, axes=None, squeeze=(), **how):
    slices = slices if isinstance(slices, tuple) else (slices,)
    sliced = np.empty(shape)[reference.slice_key(len(shape), slices, axes)].squeeze(tuple(squeeze))
    return strided_slice_grad(bits(sliced.shape), shape, slices, axes, squeeze, **how)


def masked(shape, selected, value):
    return index_put_grad(data(shape), selected, value(int(selected.sum())), axis=1)


# The loops of each run over 7 x 5 points.
OPS = {
    "gather": lambda: gather(data((4, 5)), indices((7,), 4)),
    "scatter-add": lambda: scatter_add(data((4, 5)), indices((7,), 4), data((7, 5))),
    "zero-init": lambda: scatter_add((4, 5), indices((7,), 4), data((7, 5))),
    "scatter": lambda: scatter(data((9, 5)), ids([8, 0, -2, 3, 1, 5, 4]), data((7, 5))),
    "max": lambda: scatter_reduce("max", (4, 5), indices((7,), 4), data((7, 5))),
    "mean": lambda: scatter_reduce("mean", data((4, 5)), indices((7,), 4), data((7, 5))),
    "arg": lambda: scatter_reduce(
        "min", (4, 5), indices((7,), 4), data((7, 5)), arg=True, exclude_self=True
    ),
    "sum-to": lambda: sum_to(data((7, 5)), (7, 1)),
    "put-grad": lambda: index_put_grad(data((7, 5)), indices((3,), 7), (3, 5)),
    "put-grad-sum": lambda: index_put_grad(data((7, 5)), indices((3,), 5), (3,), axis=1),
    "slice-grad": lambda: slice_grad((7, 5), s_[1::2, ::-3]),
    "select-grad": lambda: select_grad(mask((7, 5)), data((7, 5))),
    "select-grad-sums": lambda: select_grad(mask((7, 1)), data((7, 5)), (7, 1), (5,)),
}


@pytest.mark.covering("name", "form")
@pytest.mark.parametrize(
    ("form", "sizes"),
    [(STATIC, [3, 2]), (DYNAMIC, [3, 2]), (MEMREF, [1, 1]), (STRIDED, [4, 8])],
    ids=str,
)
@pytest.mark.parametrize("name", OPS)
def test_every_op(runner, name, form, sizes):
    check(runner, OPS[name](), form, sizes)


@on_devices
@pytest.mark.parametrize("name", ["gather", "zero-init", "slice-grad", "select-grad-sums"])
def test_tiles_run_on_devices(runner, name):
    check(runner, OPS[name](), STATIC, [3, 0])


@pytest.mark.parametrize("form", [STATIC, DYNAMIC, MEMREF], ids=str)
def test_segments(runner, form):
    for offsets, count in [([1, 3, 3, 4, 6], 8), ([0, 7], 7), ([0, 0], 0)]:
        check(runner, segment_ids(ids(offsets, "ui16"), count), form, 3)
    for runs, room in [([7, 7, 7, 7, 2, 7, 1, 1], 6), ([4, 3, 2, 1, 0], 2), ([], 2)]:
        check(runner, segment_offsets(ids(runs, "i8"), room), form, 3)


@on_devices
def test_tiles_of_segments_run_on_devices(runner):
    check(runner, segment_ids(ids([1, 3, 3, 4], "i32"), 5), STATIC, 3, "tile_using_forall")
    check(runner, segment_offsets(ids([7, 7, 7, 7, 2]), 3), STATIC, 3)


@pytest.mark.parametrize(
    ("offsets", "message"),
    [([0, 10], "offset 10 at"), ([-1, 2], "offset -1 at"), ([0, 6, 3, 9], "must not descend")],
)
def test_tiles_report_bad_offsets(runner, offsets, message):
    case = segment_ids(ids(offsets), 9)
    tiling(runner, case, 3).run(case, DYNAMIC, index_error=message)


PARALLEL = {
    "gather": [3, 2],
    "zero-init": [0, 2],
    "scatter": [0, 2],
    "put-grad": [0, 2],
    "slice-grad": [3, 2],
    "select-grad": [3, 2],
}


@pytest.mark.covering("name", "form")
@pytest.mark.parametrize("form", [STATIC, MEMREF], ids=str)
@pytest.mark.parametrize("name", PARALLEL)
def test_forall(runner, name, form):
    check(runner, OPS[name](), form, PARALLEL[name], "tile_using_forall")


@pytest.mark.covering("name", "op")
@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("0d-index", STATIC),
        ("broadcast-indices", MIXED),
        ("packed", DYNAMIC),
        ("packed-empty-tuples", STATIC),
        ("batched-apart", STATIC),
        ("batched-broadcast", DYNAMIC),
        ("batched-packed", MEMREF),
    ],
    ids=str,
)
def test_addressing(runner, op, name, form):
    shape, index, _, clauses = addressing(name)
    check(runner, INDEXED[op](shape, index, **clauses), form)


@pytest.mark.parametrize("mode", ["drop", "clamp"])
@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
def test_indices_out_of_range_are_dropped_or_clamped(runner, op, mode):
    check(runner, INDEXED[op]((4, 3), ids([0, 9, -1, -7, 2]), out_of_bounds=mode), STATIC)


@pytest.mark.parametrize("form", [STATIC, DYNAMIC, MEMREF], ids=str)
def test_zero_init_clears_without_any_index(runner, form):
    check(runner, scatter_add((4, 5), indices((0,), 4), data((0, 5))), form)


def test_zero_init_with_two_reductions(runner):
    for shape in [(3, 5), (0, 5), (3, 0), (1, 1)]:
        check(runner, scatter_add((4, 3), indices(shape, 4), data((*shape, 3))), DYNAMIC)


def test_any_dynamic_index_may_broadcast(runner):
    for shapes in [(5, 5), (1, 5), (5, 1), (1, 1), (1, 0)]:
        index = [indices((count,), 4) for count in shapes]
        check(runner, INDEXED["gather"]((4, 4, 3), index), DYNAMIC)
        check(runner, INDEXED["scatter"]((4, 4, 3), index, zero_init=True), DYNAMIC)


@pytest.mark.parametrize("form", [DYNAMIC, STRIDED], ids=str)
def test_any_dynamic_gradient_may_be_summed(runner, form):
    for rows in [5, 1, 0]:
        shapes = [(rows, 3), (1, 3), (rows, 1), (1, 1)]
        for cond, x, y in zip(shapes, shapes[::-1], shapes[1:] + shapes[:1], strict=True):
            check(runner, select_grad(mask(cond), data((rows, 3)), x, y), form)
            case = index_put_grad(data((rows, 4, 3)), indices((), 4), x, axis=1)
            check(runner, case, form)


GRADIENTS = {
    "scalar": lambda: select_grad(mask((5, 3)), data((5, 3)), (), None),
    "surplus-axes": lambda: select_grad(mask((3,)), data((5, 3)), (1, 1, 5, 1), (1, 5, 3)),
    "no-terms": lambda: select_grad(mask((0, 3)), data((0, 3)), (3,), (1, 1)),
    "unsigned": lambda: select_grad(mask((5, 3)), data((5, 3), "ui8"), (3,), (5, 1)),
    "complex": lambda: select_grad(mask((5, 3)), data((5, 3), "complex<f32>"), (3,), (5, 1)),
    "only-moved": lambda: select_grad(mask((5, 1)), bits((5, 3), "f8E5M2")),
    "accumulate": lambda: index_put_grad(data((4, 5)), indices((6,), 4), (6, 1), accumulate=True),
    "only-x": lambda: index_put_grad(data((4, 5)), indices((6,), 4)),
    "only-value": lambda: index_put_grad(data((4, 5)), indices((6,), 4), (), x=None),
    "mask": lambda: masked((3, 4, 2, 5), mask((4, 2)), lambda count: (3, count, 5)),
    "mask-sum": lambda: masked((3, 6, 5), mask((6,)), lambda count: (count, 1)),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_gradients(runner, name):
    check(runner, GRADIENTS[name](), STATIC)


@pytest.mark.parametrize("element", ["ui16", "bf16", "complex<f64>"])
def test_zero_init_of_any_type(runner, element):
    check(runner, scatter_add((4, 3), indices((5,), 4), data((5, 3), element, limit=8)), STATIC)


@pytest.mark.targets("cpu", "cuda-sim", "cuda")
@pytest.mark.parametrize("sizes", [[3, 0], [0, 2]], ids=str)
def test_order(runner, sizes):
    index = indices((7,), 4)
    order = reference.sort_indices([index], (4,)).astype(np.int32)
    check(runner, scatter_add((4, 5), index, data((7, 5)), order), STATIC, sizes)


@pytest.mark.parametrize("size", [1, 4])
def test_run_time_slices(runner, size):
    starts_and_stops = [-(2**63), -12, -11, -4, 0, 3, 10, 11, 2**63 - 1]
    for step in [-(2**63), -5, -2, -1, 1, 3, 11, 2**63 - 1]:
        for start in starts_and_stops:
            for stop in starts_and_stops:
                check(
                    runner, slice_grad((11,), s_[start:stop:step], run_time=BOUNDS), DYNAMIC, size
                )


SLICES = {
    "reversed": lambda: slice_grad((7, 5), s_[::-1, 3:0:-2]),
    "offset": lambda: slice_grad((7, 5), s_[2:6]),
    "empty": lambda: slice_grad((7, 5), s_[4:4, ::2]),
    "axes": lambda: slice_grad((3, 7, 5), s_[::-2, 1:], axes=[-1, 1]),
    "squeezed": lambda: slice_grad((7, 5, 3), s_[-1:, 1::2], squeeze=[0]),
    "squeezed-at-run-time": lambda: slice_grad((7, 5), s_[::2, 3:2:-1], None, [1], run_time=BOUNDS),
    "all-squeezed": lambda: slice_grad((7, 5), s_[4:5, 2:3], squeeze=[0, 1]),
}


@pytest.mark.covering("name", "form")
@pytest.mark.parametrize("form", [STATIC, STRIDED], ids=str)
@pytest.mark.parametrize("name", SLICES)
def test_slices(runner, name, form):
    check(runner, SLICES[name](), form)


# The first loop is tiled, and an axis that is not is empty.
EMPTY = {
    "gather": lambda: gather(data((4, 0)), indices((7,), 4)),
    "zero-init": lambda: scatter_add((4, 0), indices((7,), 4), data((7, 0))),
    "put-grad": lambda: index_put_grad(data((7, 5)), indices((0,), 5), (7, 0), axis=1),
    "slice-grad": lambda: slice_grad((7, 5), s_[:, 3:3]),
}


@pytest.mark.parametrize("form", [STATIC, MEMREF], ids=str)
@pytest.mark.parametrize("name", EMPTY)
def test_statically_empty_axes(runner, name, form):
    check(runner, EMPTY[name](), form, [2, 0])


@pytest.mark.parametrize("name", ["zero-init", "slice-grad", "select-grad-sums"])
def test_tiles_can_be_tiled(runner, name):
    case = OPS[name]()
    tiling(tiling(runner, case, 2), case, 3).check(case, STATIC)


@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
def test_a_bad_index_still_fails(runner, op):
    case = INDEXED[op]((4, 3), ids([0, 1, 2, 3, 4]))
    with pytest.raises(IndexError, match="index 4 is out of range for axis 0"):
        tiling(runner, case).run(case, DYNAMIC)


@pytest.mark.parametrize("name", EXTENTS)
def test_bad_extents_still_fail(runner, name):
    for wrong in [7, 13]:
        case = EXTENTS[name](wrong)
        with pytest.raises(ValueError, match=rf"'idx\.{case.op}' op"):
            tiling(runner, case, 4).run(case, DYNAMIC)
    check(runner, EXTENTS[name](11), DYNAMIC, 4)


@pytest.mark.parametrize("name", ["gather-count", "gather-row", "scatter-count", "scatter-row"])
def test_an_empty_loop_hides_no_bad_extent(runner, name):
    case = EXTENTS[name](0)
    with pytest.raises(ValueError, match="must have the extent"):
        tiling(runner, case, 4).run(case, DYNAMIC)


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_an_empty_loop_hides_no_bad_index(runner, op):
    case = INDEXED[op]((4, 0), ids([0, 9]))
    with pytest.raises(IndexError, match="index 9 "):
        tiling(runner, case).run(case, DYNAMIC)


def test_a_step_of_0_still_fails(runner):
    case = strided_slice_grad(data((5,)), (5,), s_[::0], run_time=BOUNDS)
    with pytest.raises(ValueError, match="step"):
        tiling(runner, case).run(case, DYNAMIC)


def only_in_loops(text, *ops):
    """Returns whether each of `ops` is there, but none directly in the function."""
    depths = [re.findall(rf"^( *)%\S+ = {re.escape(op)} ", text, re.MULTILINE) for op in ops]
    return all(found and min(map(len, found)) > 4 for found in depths)


def negating(text):
    """Has the function of a case with one result return its negation."""
    (type,) = re.findall(r"return %r0 : (.*)", text)
    negation = f"%n = linalg.negf ins(%r0 : {type}) outs(%r0 : {type}) -> {type}"
    return text.replace("return %r0", f"{negation}\n  return %n")


# None can report a bad index, for then the whole op would stay beside its tiles.
PRODUCERS = {
    "gather": lambda: gather(data((4, 5)), indices((7,), 9), out_of_bounds="drop"),
    "scatter-add": lambda: scatter_add(
        (7, 4, 5), indices((6,), 9), data((7, 6, 5)), axis=1, out_of_bounds="drop"
    ),
    "put-grad": lambda: index_put_grad(data((7, 4)), mask((4,)), axis=1),
    "slice-grad": lambda: strided_slice_grad(data((3, 2)), (7, 5), s_[1::2, ::-3]),
    "select-grad-sum": lambda: select_grad(mask((7, 1)), data((3, 7, 5)), (7, 5), None),
}


@pytest.mark.parametrize("name", PRODUCERS)
def test_producers_fuse_into_a_tiled_consumer(runner, name):
    case = PRODUCERS[name]()
    (expected,) = case.expected()
    script = tile("linalg.negf", [3, 0], "fuse")
    fused = run_script(negating(source(case, STATIC)), script, "--canonicalize")
    assert only_in_loops(fused, f"idx.{case.op}")
    assert_same(runner.compile(fused)(*case.inputs), -expected)


def test_a_scatter_is_not_fused_along_its_addressed_axis(runner):
    case = scatter_add((7, 5), indices((6,), 9), data((6, 5)), out_of_bounds="drop")
    fused = run_script(negating(source(case, STATIC)), tile("linalg.negf", [3, 2], "fuse"))
    assert_same(runner.compile(fused)(*case.inputs), -case.expected()[0])


@pytest.mark.parametrize("offset", [0, 2, 5])
def test_a_slice_gradient_fuses_at_a_constant_offset(runner, offset):
    text = f"""
      func.func @main(%grad: tensor<2xf32>, %dest: tensor<7xf32>) -> tensor<2xf32> {{
        %all = idx.strided_slice_grad %grad into %dest[3:5] : tensor<2xf32> into tensor<7xf32>
        %result = scf.execute_region -> tensor<2xf32> {{
          %part = tensor.extract_slice %all[{offset}] [2] [1] : tensor<7xf32> to tensor<2xf32>
          scf.yield %part : tensor<2xf32>
        }}
        return %result : tensor<2xf32>
      }}"""
    script = match("region", "scf.execute_region") + fuse_into("%region", "idx.strided_slice_grad")
    fused = run_script(text, script, "--cse")
    case = strided_slice_grad(data((2,)), (7,), s_[3:5])
    assert only_in_loops(fused, "idx.strided_slice_grad")
    assert_same(runner.compile(fused)(*case.inputs, data((7,))), case.expected()[0][offset:][:2])


FILLED = """
func.func @main(%rows: tensor<7x5xf32>, %ids: tensor<7xi64>) -> tensor<4x5xf32> {
  %start = arith.constant START : f32
  %e = tensor.empty() : tensor<4x5xf32>
  %filled = linalg.fill ins(%start : f32) outs(%e : tensor<4x5xf32>) -> tensor<4x5xf32>
  %sums = idx.scatter_add %rows into %filled[%ids]
      : tensor<7x5xf32> into tensor<4x5xf32>[tensor<7xi64>]
  return %sums : tensor<4x5xf32>
}"""


@pytest.mark.parametrize("clauses", ["", "{apply_cleanup}"])
@pytest.mark.parametrize("sizes", [[3, 0], [3, 2], [0, 2]], ids=str)
@pytest.mark.parametrize("start", [0.0, 1.0])
def test_a_fill_is_fused_only_where_it_erases_no_sum(runner, start, sizes, clauses):
    script = tile("idx.scatter_add", sizes, "fuse", clauses)
    fused = run_script(FILLED.replace("START", str(start)), script, "--canonicalize")
    assert only_in_loops(fused, "linalg.fill") == (sizes[0] == 0)
    case = scatter_add(np.full((4, 5), start, np.float32), indices((7,), 4), data((7, 5)))
    assert_same(runner.compile(fused)(*case.inputs), *case.expected())


@pytest.mark.parametrize("sizes", [[3, 0], [3, 2], [0, 2]], ids=str)
def test_a_chained_scatter_is_summed_once(runner, sizes):
    text = FILLED.replace("START", "1.0").replace(
        "return %sums",
        """%twice = idx.scatter_add %rows into %sums[%ids] {last}
            : tensor<7x5xf32> into tensor<4x5xf32>[tensor<7xi64>]
        return %twice""",
    )
    script = tile("idx.scatter_add", sizes, "fuse").replace("]} in", "]} attributes {last} in")
    rows, index, expected = data((7, 5)), indices((7,), 4), np.ones((4, 5), np.float32)
    np.add.at(expected, index, 2 * rows)
    assert_same(runner.compile(run_script(text, script))(rows, index), expected)


def test_a_summed_gradient_is_not_refilled(runner):
    text = """
      func.func @main(%cond: tensor<7x5xi1>, %grad: tensor<7x5xf32>) -> tensor<5xf32> {
        %zero = arith.constant 0.0 : f32
        %e = tensor.empty() : tensor<5xf32>
        %filled = linalg.fill ins(%zero : f32) outs(%e : tensor<5xf32>) -> tensor<5xf32>
        %sums = idx.select_grad %cond, %grad x_grad(%filled : tensor<5xf32>)
            : tensor<7x5xi1>, tensor<7x5xf32>
        return %sums : tensor<5xf32>
      }"""
    fused = run_script(text, tile("idx.select_grad", [3, 2], "fuse"))
    case = select_grad(mask((7, 5)), data((7, 5)), (5,), None)
    assert_same(runner.compile(fused)(*case.inputs), *case.expected())


CHAIN = """
func.func @main(%table: tensor<?x?xf32>, %from: tensor<?xi64>, %to: tensor<?xi64>,
                %dest: tensor<?x?xf32>, %rows: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %read = idx.gather %table[%from] into %rows out_of_bounds(drop)
      : tensor<?x?xf32>[tensor<?xi64>] into tensor<?x?xf32>
  %sums = idx.scatter_add %read into %dest[%to]
      : tensor<?x?xf32> into tensor<?x?xf32>[tensor<?xi64>]
  return %sums : tensor<?x?xf32>
}"""
FUSIONS = {
    "fuse": tile("idx.scatter_add", [3, 2], "fuse"),
    "into-forall": tile("idx.scatter_add", [0, 2], "tile_using_forall")
    + fuse_into("%tiled#1", "idx.gather"),
}


@pytest.mark.parametrize("name", FUSIONS)
def test_a_gather_fuses_into_a_scatter(runner, name):
    fused = run_script(CHAIN, FUSIONS[name], "--resolve-ranked-shaped-type-result-dims", "--cse")
    assert only_in_loops(fused, "idx.gather", "idx.scatter_add")
    table, dest, sources, targets = data((6, 5)), data((4, 5)), indices((7,), 6), indices((7,), 4)
    result = runner.compile(fused)(table, sources, targets, dest, data((7, 5)))
    assert_same(result, reference.scatter_add(dest, [targets], table[sources]))


@pytest.mark.targets("cpu", "cuda-sim", "cuda")
def test_example(runner):
    script = f"--transform-preload-library=transform-library-paths={EXAMPLE / 'tile_and_fuse.mlir'}"
    fused = run_opt((EXAMPLE / "propagate.mlir").read_text(), script, "--transform-interpreter")
    assert only_in_loops(fused, "idx.gather", "linalg.generic", "idx.scatter_add")
    assert "tensor<1000x64xf32>" not in fused
    nodes, weights = data((100, 64)), data((1000,), limit=4)
    sources, targets = indices((1000,), 100), indices((1000,), 100)
    messages = nodes[sources] * weights[:, None]
    expected = reference.scatter_add(nodes, [targets], messages, zero_init=True)
    assert_same(runner.compile(fused)(nodes, sources, targets, weights), expected)
