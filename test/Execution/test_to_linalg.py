# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What `--convert-idx-to-linalg` leaves is all upstream, and gives the reference's results."""

import re

import numpy as np
import pytest
from numpy import s_

import reference
from arrays import ELEMENTS, SUMMED, array, bits, data, ids, indices, mask, noise, ones
from cases import (
    gather,
    index_put_grad,
    scatter,
    scatter_add,
    scatter_reduce,
    segment_ids,
    segment_offsets,
    select_grad,
    sort_indices,
    strided_slice_grad,
    sum_to,
)
from opt import Rewriting, run_opt
from samples import EXTENTS, INDEXED, KINDS, WITH_WINNERS, addressing, terms_for
from sources import DYNAMIC, DYNAMIC_MEMREF, MEMREF, MIXED, STATIC, STRIDED, Form

pytestmark = pytest.mark.targets("reference")

UPSTREAM = {"arith", "builtin", "cf", "complex", "func", "linalg", "memref", "scf", "tensor"}
BOUNDS = ("start", "stop", "step")


def convert(text):
    converted = run_opt(text, "--convert-idx-to-linalg", "--mlir-print-op-generic")
    assert {"func"} <= set(re.findall(r'"(\w+)\.[\w.]+"\(', converted)) <= UPSTREAM
    return converted


@pytest.fixture
def linalg(runner):
    return Rewriting(runner, convert)


def ordered_scatter_add(t):
    index = indices((7,), 4)
    order = reference.sort_indices([index], (4,)).astype(np.int32)
    return scatter_add(data((4, 3), t), index, data((7, 3), t), order)


MOVING = {
    "gather": lambda t: gather(bits((4, 3), t), indices((7,), 6), out_of_bounds="drop"),
    "scatter": lambda t: scatter(bits((5, 3), t), ids([4, 0, -2]), bits((3, 3), t)),
    "put-grad": lambda t: index_put_grad(bits((5, 3), t), ids([4, 0, -1]), (3, 3)),
    "slice-grad": lambda t: strided_slice_grad(bits((3, 2), t), (7, 5), s_[1::2, ::-3]),
    "select-grad": lambda t: select_grad(mask((4, 1)), bits((4, 3), t)),
}
SUMMING = {
    "scatter-add": ordered_scatter_add,
    "zero-init": lambda t: scatter_add((4, 3), indices((7,), 4), data((7, 3), t)),
    "put-grad-sum": lambda t: index_put_grad(data((5, 3), t), indices((7,), 5), (1, 3)),
    "select-grad-sums": lambda t: select_grad(mask((4, 3)), data((4, 3), t), (1, 4, 1), (3,)),
}
OTHERS = {
    "sort": lambda _: sort_indices(indices((20,), 9), (7,)),
    "segment-ids": lambda _: segment_ids(ids([1, 3, 3, 4]), 6),
    "segment-offsets": lambda _: segment_offsets(indices((20,), 1), 9),
    "sum-to": lambda t: sum_to(data((4, 3), t), (4, 1)),
}
OPS = MOVING | SUMMING | OTHERS


@pytest.mark.covering("name", "form")
@pytest.mark.parametrize("form", [STATIC, DYNAMIC, STRIDED], ids=str)
@pytest.mark.parametrize("name", OPS)
def test_every_op(linalg, name, form):
    linalg.check(OPS[name]("f32"), form, layout="reversed" if form is STRIDED else None)


# The types take turns, so that each is moved by one op and summed by another.
@pytest.mark.parametrize(("turn", "element"), list(enumerate(ELEMENTS)))
def test_element_types(linalg, turn, element):
    for table in [MOVING, SUMMING] if element in SUMMED else [MOVING]:
        make = list(table.values())[turn % len(table)]
        linalg.check(make(element), MEMREF if turn % 3 else STATIC)


def test_index_as_data_and_indices(linalg):
    linalg.check(SUMMING["zero-init"]("i64"), Form("tensor", "static", ("i64", "index")))


@pytest.mark.parametrize("element", ["i8", "ui8", "ui64"])
def test_index_types(linalg, element):
    index = np.array([0, 127, 200, -1]).astype(ELEMENTS[element])
    linalg.check(gather(data((300,)), index, out_of_bounds="drop"))


@pytest.mark.parametrize(
    ("op", "name", "form"),
    [
        ("gather", "0d-result", STATIC),
        ("gather", "batched-packed", DYNAMIC),
        ("scatter", "0d-result", MEMREF),
        ("scatter", "broadcast-indices", DYNAMIC),
        ("scatter", "packed-0d-table", STATIC),
        ("scatter", "batched-apart", MIXED),
        ("relaxed-scatter", "batched-broadcast", DYNAMIC_MEMREF),
        ("relaxed-scatter", "rank-8", STATIC),
        ("put-grad", "packed-empty-tuples", STATIC),
        ("put-grad", "one-for-each-batch", DYNAMIC),
    ],
    ids=str,
)
def test_addressing(linalg, op, name, form):
    shape, index, _, clauses = addressing(name)
    linalg.check(INDEXED[op](shape, index, **clauses), form)


@pytest.mark.parametrize("mode", ["drop", "clamp"])
@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
def test_indices_out_of_range_are_dropped_or_clamped(linalg, op, mode):
    linalg.check(INDEXED[op]((4, 3), ids([0, 9, -1, -7, 2]), out_of_bounds=mode, no_wrap=True))


@pytest.mark.parametrize("form", [DYNAMIC, DYNAMIC_MEMREF], ids=str)
def test_masks(linalg, form):
    for density in [0, 0.5, 1]:
        selected = mask((4, 2), density)
        for count in [int(selected.sum()), 1]:
            index = [selected, indices((count,), 5)]
            linalg.check(index_put_grad(data((4, 2, 5, 3)), index, (count, 3)), form)


def test_dynamic_extents_may_be_1_or_0(linalg):
    for rows in [5, 1, 0]:
        linalg.check(select_grad(mask((1, 3)), data((rows, 3)), (1, 3), (rows, 1)), DYNAMIC)
        index = [indices((rows,), 4), indices((1,), 2)]
        linalg.check(scatter_add((4, 2, 3), index, data((rows, 3))), DYNAMIC)


@pytest.mark.parametrize("form", [STATIC, MEMREF], ids=str)
@pytest.mark.parametrize("op", ["scatter", "put-grad"])
def test_statically_empty_axes(linalg, op, form):
    linalg.check(INDEXED[op]((4, 0), indices((7,), 4)), form)
    linalg.check(INDEXED[op]((0, 3), indices((7,), 4), out_of_bounds="drop"), form)
    linalg.check(INDEXED[op]((4, 3), indices((0,), 4)), form)


def test_run_time_slices(linalg):
    for one in s_[1:9:3, -1:-20:-1, 5:5:1, 8:2:-4, -(2**63) : 2**63 - 1 : 2**63 - 1]:
        grad, slices = data(np.empty(9)[one].shape), (one, s_[-2:-1:1])
        case = strided_slice_grad(grad, (9, 3), slices, squeeze=[1], run_time=BOUNDS)
        linalg.check(case, DYNAMIC)


@pytest.mark.parametrize("form", [DYNAMIC, DYNAMIC_MEMREF], ids=str)
def test_sorts(linalg, form):
    for count, extent in [(40, 1), (40, 4), (40, 1000), (1, 3), (0, 3)]:
        index = indices((2, count), extent + 1)
        linalg.check(sort_indices(index, (2, extent), np.int64, run_time=True, batch_dims=1), form)


def test_floats_are_summed_in_f64(linalg):
    linalg.check(scatter_add(noise((2, 3)), indices((500,), 2), noise((500, 3))))
    linalg.check(select_grad(ones((3000,), "i1"), ones((3000,), "bf16"), (), None))


def test_rows_without_updates_keep_their_bits(linalg):
    dest = array([0x80000000, 0x7FA00001, 0xFFC12345, 0], "ui32").view(np.float32)
    linalg.check(scatter_add(dest, ids([3]), data((1,))))


@pytest.mark.parametrize("op", ["gather", "scatter", "put-grad"])
def test_a_bad_index_fails_an_assertion(linalg, op):
    for shape, bad in [((4, 3), 4), ((4, 3), -5), ((4, 0), 4)]:
        case = INDEXED[op](shape, ids([0, bad, 1]))
        with pytest.raises(ValueError, match=rf"'idx\.{case.op}' op index \? is out of range"):
            linalg.run(case, DYNAMIC)


@pytest.mark.parametrize("name", EXTENTS)
def test_bad_extents_fail_an_assertion(linalg, name):
    for wrong in [0, 7, 13]:
        case = EXTENTS[name](wrong)
        with pytest.raises(ValueError, match=rf"'idx\.{case.op}' op"):
            linalg.run(case, DYNAMIC)
    linalg.check(EXTENTS[name](11), DYNAMIC)


OTHER_ERRORS = {
    "step": lambda: strided_slice_grad(data((5,)), (5,), s_[::0], run_time=BOUNDS),
    "scatter-index": lambda: scatter(data((4,)), ids([4]), data((1,))),
    "scatter-extent": lambda: scatter(data((4,)), ids([1]), data((2,))),
    "sort-extent": lambda: sort_indices(ids([1, 0]), (4,), shape=(2, 3)),
    "mask-count": lambda: index_put_grad(data((4,)), ones((4,), "i1"), (3,)),
    "clamp-to-nothing": lambda: gather(data((0,)), ids([0]), out_of_bounds="clamp"),
}


@pytest.mark.parametrize("name", OTHER_ERRORS)
def test_other_errors_fail_an_assertion(linalg, name):
    case = OTHER_ERRORS[name]()
    with pytest.raises(ValueError, match=rf"'idx\.{case.op}' op"):
        linalg.run(case, DYNAMIC)


@pytest.mark.covering("kind", "element", "form", "exclude_self")
@pytest.mark.parametrize("form", [STATIC, DYNAMIC, STRIDED], ids=str)
@pytest.mark.parametrize("element", ["f16", "ui8"])
@pytest.mark.parametrize("exclude_self", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_reductions(linalg, kind, exclude_self, element, form):
    index, updates = indices((9,), 6), terms_for(kind, (9, 3), element)
    clauses = {"arg": kind in WITH_WINNERS, "exclude_self": exclude_self}
    for dest in [(6, 3), terms_for(kind, (6, 3), element)]:
        linalg.check(scatter_reduce(kind, dest, index, updates, **clauses), form)
