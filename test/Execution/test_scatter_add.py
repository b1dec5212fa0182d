# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""idx.scatter_add."""

import numpy as np
import pytest

import idx
from arrays import SUMMED, bits, data, ids, indices, rng
from cases import scatter_add
from samples import ADDRESSINGS, addressing, mostly_static, shape_of_rank
from sources import DYNAMIC, MEMREF, STATIC, STRIDED

on_gpu_targets = pytest.mark.targets("cuda-sim", "cuda")

PROMISES = [
    {"sorted": True},
    {"unique": True},
    {"sorted": True, "unique": True},
    {"sorted": True, "relaxed": True},
    {"unique": True, "relaxed": True},
]


@pytest.mark.parametrize("element", SUMMED)
def test_element_types(runner, element):
    case = scatter_add(data((7, 24), element), indices((40,), 7), data((40, 24), element))
    runner.check(case, MEMREF)


# An odd width puts elements narrower than an atomic word beside those of other rows.
@pytest.mark.covering("element", "width")
@pytest.mark.parametrize("width", [3, 24])
@pytest.mark.parametrize("element", SUMMED)
def test_relaxed_element_types(runner, element, width):
    dest, updates = data((7, width), element, limit=6), data((40, width), element, limit=6)
    runner.check(scatter_add(dest, indices((40,), 7), updates, relaxed=True), MEMREF)


@pytest.mark.parametrize("element", ["i1", "f8E5M2"])
def test_types_that_cannot_be_summed(runner, element):
    with pytest.raises(idx.CompileError, match=r"'idx\.scatter_add' op"):
        runner.program(scatter_add((3,), ids([0]), bits((1,), element)))


@pytest.mark.covering("name", "form")
@mostly_static
@pytest.mark.parametrize(
    ("form", "relaxed"), [(STATIC, False), (STATIC, True), (DYNAMIC, False)], ids=str
)
@pytest.mark.parametrize("name", ADDRESSINGS)
def test_addressing(runner, name, form, relaxed):
    shape, index, addressed, clauses = addressing(name)
    runner.check(scatter_add(data(shape), index, data(addressed), relaxed=relaxed, **clauses), form)


@pytest.mark.parametrize("rank", range(1, 9))
def test_ranks(runner, rank):
    shape, axis = shape_of_rank(rank), rank // 2
    updates = data((*shape[:axis], 4, *shape[axis + 1 :]))
    runner.check(scatter_add(shape, indices((4,), shape[axis]), updates, axis=axis), MEMREF)


@pytest.mark.parametrize(
    ("shape", "count"),
    [((0, 5, 4), 3), ((3, 5, 0), 3), ((3, 5, 4), 0), ((3, 0, 4), 0), ((1, 1, 1), 1)],
    ids=str,
)
@pytest.mark.parametrize(("form", "zero_init"), [(MEMREF, True), (DYNAMIC, False)], ids=str)
def test_empty_and_unit_extents(runner, form, zero_init, shape, count):
    dest, updates = shape if zero_init else data(shape), data((shape[0], count, shape[2]))
    runner.check(scatter_add(dest, indices((count,), shape[1]), updates, axis=1), form)


@pytest.mark.parametrize("counts", [(6, 6), (1, 6), (6, 1), (1, 1), (1, 0)], ids=str)
def test_a_dynamic_extent_of_1_broadcasts(runner, counts):
    index = [indices((counts[0],), 4), indices((counts[1],), 5)]
    updates = data((*np.broadcast_shapes(counts[:1], counts[1:]), 3))
    runner.check(scatter_add(data((4, 5, 3)), index, updates), DYNAMIC)


DISTRIBUTIONS = {
    "one-row": lambda: np.full(3000, 17),
    "skewed": lambda: np.minimum(rng.zipf(1.3, 3000), 300) - 1,
    "uniform": lambda: rng.integers(-300, 300, 3000),
    "permutation": lambda: rng.permutation(300),
    "both-ends": lambda: np.array([299, 0, -1, -300]),
}


@pytest.mark.covering("zero_init", "distribution", "width")
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("width", [1, 12])
@pytest.mark.parametrize(("zero_init", "relaxed"), [(False, False), (True, False), (True, True)])
def test_distributions(runner, zero_init, relaxed, width, distribution):
    index = DISTRIBUTIONS[distribution]()
    dest = (300, width) if zero_init else data((300, width))
    runner.check(scatter_add(dest, index, data((len(index), width)), relaxed=relaxed), STRIDED)


@pytest.mark.parametrize("rows", [255, 256, 257, 65536, 65537])
def test_every_bit_of_a_row_number_counts(runner, rows):
    index = ids([rows - 1, 0, rows // 2, rows - 1, rows, 0, rows - 2, -rows - 1])
    case = scatter_add(data((rows,)), index, data((8,)), out_of_bounds="drop")
    runner.check(case, DYNAMIC)


@pytest.mark.parametrize("relaxed", [False, True])
@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_other_rows_keep_their_bits(runner, element, relaxed):
    dest = bits((64, 9), element)
    dest[2], dest[3] = 1, -0.0
    case = scatter_add(dest, ids([2, 2]), data((2, 9), element), relaxed=relaxed)
    runner.check(case, MEMREF)


@pytest.mark.parametrize("zero_init", [False, True])
@pytest.mark.parametrize("promises", PROMISES, ids="-".join)
def test_true_promises(runner, promises, zero_init):
    index = rng.choice(200, 150 if "unique" in promises else 900, replace="unique" not in promises)
    if "sorted" in promises:
        index.sort()
    index[::3] -= 200  # The promises are about the wrapped indices.
    dest = (200, 8) if zero_init else data((200, 8))
    runner.check(scatter_add(dest, index, data((len(index), 8)), **promises), MEMREF)


@pytest.mark.parametrize("zero_init", [False, True])
@pytest.mark.parametrize("promises", PROMISES, ids="-".join)
def test_false_promises_stay_in_bounds(runner, promises, zero_init):
    index = indices((150 if "unique" in promises else 900,), 200)
    dest = (200, 8) if zero_init else data((200, 8))
    is_trusted = runner.target == "cuda" and "sorted" not in promises
    # Any sums will do. `run` checks the neighbours, and the simulator every access.
    case = scatter_add(dest, index, data((len(index), 8)), **promises)
    (result,) = runner.run(case, MEMREF, index_error=None if is_trusted else "promises")
    assert result.shape == (200, 8)


@pytest.mark.parametrize("promises", PROMISES, ids="-".join)
def test_clamping_makes_distinct_indices_collide(runner, promises):
    index = ids([-9, -7, 0, 2, 4, 5, 6, 70])
    case = scatter_add(data((5, 8)), index, data((8, 8)), out_of_bounds="clamp", **promises)
    runner.check(case)


@pytest.mark.parametrize("promises", PROMISES[:3], ids="-".join)
def test_promises_with_dropped_indices(runner, promises):
    index = ids([-9, -7, 0, 2, 4, 5, 70])
    runner.check(scatter_add((5, 8), index, data((7, 8)), out_of_bounds="drop", **promises), MEMREF)


@pytest.mark.parametrize("mode", ["clamp", "drop"])
def test_sorted_tuples_with_a_component_out_of_range(runner, mode):
    # Clamping sends (3, 0) and (4, 1) to row 2, out of order among its other tuples.
    tuples = ids([[0, 1], [0, 1], [0, 9], [1, 0], [2, 0], [2, 1], [3, 0], [4, 1]])
    case = scatter_add(
        (3, 2, 4), tuples, data((8, 4)), packed=True, sorted=True, out_of_bounds=mode
    )
    runner.check(case, MEMREF)


@pytest.mark.parametrize("promise", ["sorted", "unique"])
def test_promises_hold_within_each_batch(runner, promise):
    index = ids([[1, 3, 4], [0, 1, 3]])
    case = scatter_add((2, 5, 4), index, data((2, 3, 4)), axis=1, batch_dims=1, **{promise: True})
    runner.check(case, MEMREF)


@on_gpu_targets
@pytest.mark.parametrize("strategy", ["sorted", "atomic"])
@pytest.mark.parametrize(
    ("element", "relaxed"), [("f32", True), ("bf16", True), ("i32", False), ("ui64", False)]
)
def test_forced_strategies(runner, element, relaxed, strategy):
    dest, updates = data((30, 16), element, limit=4), data((200, 16), element, limit=4)
    case = scatter_add(dest, indices((200,), 30), updates, relaxed=relaxed)
    runner.check(case, options=f"scatter-strategy={strategy}")


@on_gpu_targets
@pytest.mark.parametrize("element", ["f32", "bf16", "i8"])
def test_atomics_cannot_be_forced_on_a_strict_sum(runner, element):
    case = scatter_add((3,), ids([0, 0]), data((2,), element))
    with pytest.raises(idx.CompileError, match="atomic"):
        runner.program(case, options="scatter-strategy=atomic")
