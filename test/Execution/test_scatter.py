# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.scatter."""

import numpy as np
import pytest

import reference
from arrays import ELEMENTS, array, assert_all_same, assert_same, bits, data, ids, rng
from cases import scatter
from runner import message_prefix
from samples import ADDRESSINGS, one_type_of_each_size
from sources import DYNAMIC, MEMREF, STATIC, STRIDED, Form

# An XPU runs the op on the host, whatever its architecture.
pytestmark = pytest.mark.targets("cpu", "cuda-sim", "cuda", "xpu-sim:kl3", "xpu")
on_gpus = pytest.mark.targets("cuda-sim", "cuda")


def distinct(count, extent):
    """Valid indices that differ after wrapping."""
    return rng.permutation(extent)[:count] - extent * rng.integers(0, 2, count)


def overwrite(shape, index, element="f32", **clauses):
    index = index if isinstance(index, list) else [index]
    updates = bits(reference.addressed_shape(shape, index, **clauses), element)
    return scatter(bits(shape, element), index, updates, **clauses)


def test_the_reference_assigns_like_numpy():
    dest, updates, i, j = data((2, 4, 5)), data((2, 3)), ids([0, -1, 0]), ids([1, 1, -1])
    expected = dest.copy()
    expected[:, i, j] = updates
    assert_same(reference.scatter(dest, [i, j], updates, axis=1), expected)


@one_type_of_each_size
@pytest.mark.parametrize("element", ELEMENTS)
def test_element_types(runner, element):
    runner.check(overwrite((7, 48), ids([3, -1, 0]), element), MEMREF)


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "complex<f32>"])
def test_signalling_nans_and_negative_zeros_keep_their_bits(runner, element):
    real = np.dtype(ELEMENTS["f32" if element.startswith("complex") else element])
    special = np.array([np.inf, -np.inf, -0.0, -0.0], real)
    special.view(f"u{real.itemsize}")[:2] += 1
    updates = special.view(ELEMENTS[element])
    runner.check(scatter(data((5,), element), distinct(len(updates), 5), updates))


def test_elements_and_indices_of_type_index(runner):
    case = overwrite((7, 6), distinct(4, 7), "i64")
    runner.check(case, Form("tensor", "static", rename=("i64", "index")))


INDICES = {
    "middle-axis": lambda: distinct(4, 5),
    "0d-result": lambda: [ids(-1), ids(1)],
    "broadcast-indices": lambda: [distinct(3, 4)[:, None], distinct(5, 5), ids(2, "ui8")],
    "packed": lambda: np.stack(np.divmod(rng.permutation(20)[:12], 5), -1).reshape(2, 6, 2),
    "packed-0d-table": lambda: np.empty((1, 0), np.int64),
    # Each batch may use the same indices.
    "batched-apart": lambda: ids([[4, 0, 2], [4, -4, 2]], "i8"),
    "rank-8": lambda: [distinct(2, 2)[:, None], distinct(3, 4)],
}


@pytest.mark.parametrize(
    ("name", "form"), list(zip(INDICES, [STATIC, DYNAMIC] * 4, strict=False)), ids=str
)
def test_addressing(runner, name, form):
    shape, _, clauses = ADDRESSINGS[name]
    runner.check(overwrite(shape, INDICES[name](), **clauses), form)


def test_dynamic_extents(runner):
    for shape, count in [
        ((0, 5, 4), 3),
        ((3, 5, 0), 3),
        ((3, 5, 4), 0),
        ((3, 0, 4), 0),
        ((1, 1, 1), 1),
        ((2, 700, 1), 600),
        ((2, 9, 260), 9),
    ]:
        runner.check(overwrite(shape, distinct(count, shape[1]), axis=1), DYNAMIC)


def test_layouts(runner):
    for layout in ["aligned", "misaligned", "padded-by-1", "transposed", "reversed"]:
        runner.check(overwrite((9, 16), distinct(5, 9), "f16"), STRIDED, layout=layout)


def test_dropped_indices_write_nothing(runner):
    index = ids([7, 2, -8, 2**32 + 1, -1, -(2**63), 2**63 - 1])
    runner.check(overwrite((7, 4), index, out_of_bounds="drop"), MEMREF)


def test_no_wrap(runner):
    runner.check(overwrite((7,), ids([-1, 2]), no_wrap=True), MEMREF, index_error="index -1 ")


def test_a_bad_index_is_reported_even_if_rows_are_empty(runner):
    for width in [4, 0]:
        runner.check(overwrite((7, width), ids([1, 7])), DYNAMIC, index_error="index 7 ")


def test_dynamic_extents_must_agree(runner):
    for shape in [(1, 4), (3, 4), (2, 1), (2, 5)]:
        with pytest.raises(ValueError, match=message_prefix("scatter") + ".*'updates'"):
            runner.run(scatter(data((7, 4)), ids([1, 2]), data(shape)), DYNAMIC)


def test_a_false_promise_touches_only_the_addressed_rows(runner):
    dest = data((5, 4))
    error = None if runner.target == "cuda" else "promises 'unique'"
    (result,) = runner.run(scatter(dest, ids([1] * 300), data((300, 4))), MEMREF, index_error=error)
    assert_same(np.delete(result, 1, 0), np.delete(dest, 1, 0))


@on_gpus
@pytest.mark.parametrize(
    "options", ["scatter-strategy=atomic", "scatter-strategy=sorted", "max-blocks=1 index-bits=64"]
)
def test_options_do_not_make_it_a_sum(runner, options):
    runner.check(overwrite((300, 8), distinct(290, 300)), options=options)


def test_zeros_and_a_destination_that_is_read_later(runner):
    program = runner.compile("""
      !t = tensor<4x2xf32>
      !u = tensor<2x2xf32>
      !i = tensor<2xi64>
      func.func @main(%table: !t, %from: !i, %to: !i) -> (!t, !t, !t) {
        %e = tensor.empty() : !u
        %zeros = arith.constant dense<0.0> : !t
        %rows = idx.gather %table[%from] into %e : !t[!i] into !u
        %negated = arith.negf %rows : !u
        %moved = idx.scatter %negated into %table[%to] unique : !u into !t[!i]
        %alone = idx.scatter %rows into %zeros[%to] unique : !u into !t[!i]
        %sum = arith.addf %alone, %moved : !t
        return %moved, %sum, %table : !t, !t, !t
      }""")
    table, source, to = array([[0, 1], [2, 3], [4, 5], [6, 7]]), ids([0, 1]), ids([1, 0])
    moved, alone = table.copy(), np.zeros_like(table)
    moved[to], alone[to] = -table[source], table[source]
    for _ in range(2):
        assert_all_same(program(table, source, to), [moved, alone + moved, table])


def test_a_permutation_in_place(runner):
    program = runner.compile("""
      !t = tensor<600xf32>
      func.func @main(%x: !t {bufferization.writable = true}, %to: tensor<600xi64>) -> !t {
        %negated = arith.negf %x : !t
        %a = idx.scatter %negated into %x[%to] unique : !t into !t[tensor<600xi64>]
        %b = idx.scatter %a into %a[%to] unique : !t into !t[tensor<600xi64>]
        return %b : !t
      }""")
    x, to = data((600,)), rng.permutation(600)
    back = np.argsort(to)
    assert_same(program(x.copy(), to), -x[back][back])
