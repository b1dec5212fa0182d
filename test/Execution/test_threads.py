# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The target `cpu` on work that is large enough to be cut into tasks."""

import ctypes
import multiprocessing
import platform
import tracemalloc

import numpy as np
import pytest

import idx

pytestmark = pytest.mark.targets("cpu")

RNG = np.random.default_rng(0)
OPENMP = ctypes.CDLL("libgomp.so.1")

# The destination, the addressed axis, the number of indices, and the share of them that is 1.
SCATTERS = {
    "few rows": ((7, 37), 0, 9000, 0),
    "scalars": ((3000,), 0, 300_000, 0),
    "last axis": ((70, 900), 1, 2000, 0),
    "parts of the last axis": ((3, 50), 1, 140_000, 0),
    "sparse scalars": ((5_000_000,), 0, 70_000, 0),
    "crowded short rows": ((5000, 8), 0, 80_000, 0),
    "wide rows": ((3000, 21), 0, 9000, 0),
    "slices": ((700, 1100), 0, 1200, 0.9),
    "popular row": ((2, 5000, 12), 1, 70_000, 0.5),
}


@pytest.fixture
def on_any_threads():
    """Returns the result of a call, which must have the same bits with any number of threads."""

    def run(call):
        results = []
        for count in (1, 2, 5):
            OPENMP.omp_set_num_threads(count)
            results.append(call())
        assert all(result.tobytes() == results[0].tobytes() for result in results)
        return results[0]

    before = OPENMP.omp_get_max_threads()
    yield run
    OPENMP.omp_set_num_threads(before)


def draw_scatter(name):
    shape, axis, count, share = SCATTERS[name]
    index = np.where(RNG.random(count) < share, 1, RNG.integers(-shape[axis], shape[axis], count))
    updates = RNG.standard_normal((*shape[:axis], count, *shape[axis + 1 :]))
    return RNG.standard_normal(shape), index, updates, axis


@pytest.mark.parametrize("from_zeros", [False, True])
@pytest.mark.parametrize("name", SCATTERS)
def test_sums(runner, on_any_threads, name, from_zeros):
    dest, index, updates, axis = draw_scatter(name)
    start = dest.shape if from_zeros else dest
    sums = on_any_threads(lambda: idx.scatter_add(start, index, updates, axis))
    expected = np.zeros_like(dest) if from_zeros else dest.copy()
    np.add.at(expected, (*[slice(None)] * axis, index), updates)
    np.testing.assert_allclose(sums, expected, rtol=1e-11, atol=1e-11)


@pytest.mark.quick_cases(name=["few rows", "last axis", "popular row"])
@pytest.mark.parametrize("reduce", ["mean", "max", "last"])
@pytest.mark.parametrize("name", SCATTERS)
def test_reductions(runner, on_any_threads, name, reduce):
    dest, index, updates, axis = draw_scatter(name)

    def call(**keywords):
        arguments = dest.astype("f4"), index, updates.astype("f4"), reduce, axis
        return idx.scatter_reduce(*arguments, include_self=False, **keywords)

    np.testing.assert_allclose(on_any_threads(call), call(target="reference"), rtol=2e-7)


@pytest.mark.parametrize(("reduce", "ufunc"), [("sum", np.add), ("min", np.minimum)])
@pytest.mark.parametrize(("batches", "rows", "count"), [(900, 40, 30), (3, 20, 140_000)])
def test_batches(runner, on_any_threads, reduce, ufunc, batches, rows, count):
    expected, updates = (RNG.standard_normal((batches, 2, n)) for n in (rows, count))
    index = RNG.integers(-rows, rows, (batches, count))
    result = on_any_threads(
        lambda: idx.scatter_reduce(expected, index, updates, reduce, 2, batch_dims=1)
    )
    ufunc.at(expected, (*np.ogrid[:batches, :2, :1][:2], index[:, None]), updates)
    np.testing.assert_allclose(result, expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize(
    ("rows", "count"), [(9, 70_000), (30_000, 140_000), (70_000, 70_000), (2**30, 140_000)]
)
def test_a_sort_is_stable(runner, on_any_threads, rows, count):
    index = RNG.integers(0, rows, count)
    positions = np.argsort(index, kind="stable")
    order = on_any_threads(lambda: idx.sort_indices(index, (rows,)))
    np.testing.assert_array_equal(order, [index[positions], positions])


@pytest.mark.parametrize("kept", [(1, 1, 1), (1, 60, 1), (1, 1, 45), (110, 1, 45)])
def test_sums_over_axes_do_not_depend_on_strides(runner, on_any_threads, kept):
    grad, cond = RNG.standard_normal((110, 60, 45)), RNG.random((110, 60, 45)) < 0.5

    def call(grad):
        return idx.select_grad(cond, grad, y_shape=kept)[1]

    sums = on_any_threads(lambda: call(grad))
    summed = tuple(axis for axis, extent in enumerate(kept) if extent == 1)
    np.testing.assert_allclose(sums, np.where(cond, 0, grad).sum(summed, keepdims=True), atol=1e-10)
    assert call(np.asfortranarray(grad)).tobytes() == sums.tobytes()


@pytest.mark.parametrize("step", [1, 2, 3, -1, -3, 20])
def test_slices_of_long_rows(runner, step):
    expected = np.zeros((3, 203), np.float32)
    part = np.s_[1:, 5:190:step] if step > 0 else np.s_[1:, 190:5:step]
    expected[part] = grad = RNG.standard_normal(expected[part].shape, np.float32)
    np.testing.assert_array_equal(idx.strided_slice_grad(grad, expected.shape, part), expected)


@pytest.mark.parametrize("rows", [1, 3, 30])
def test_a_gather_along_the_last_axis(runner, on_any_threads, rows):
    table, index = RNG.standard_normal((rows, 50)), RNG.integers(-50, 50, 20_000)
    np.testing.assert_array_equal(
        on_any_threads(lambda: idx.gather(table, index, 1)), table[:, index]
    )


def test_any_thread_reports_a_bad_index(runner, on_any_threads):
    table, index = np.arange(5.0), np.zeros(500_000, np.int32)
    index[-7] = 5
    OPENMP.omp_set_num_threads(4)
    with pytest.raises(IndexError, match="index 5 is out of range"):
        idx.gather(table, index)
    assert not idx.gather(table, index[:-7]).any()


def count_rows():
    return idx.scatter_add((4,), np.arange(400_000) % 4, np.ones(400_000)).tolist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_runs(runner, on_any_threads):
    OPENMP.omp_set_num_threads(2)
    assert count_rows() == [100_000] * 4
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_rows).get(timeout=60) == [100_000] * 4


SUMS = """func.func @main(%updates: tensor<99x37xf32>, %ids: tensor<99xi64>) -> tensor<50x37xf32> {
  %empty = tensor.empty() : tensor<50x37xf32>
  %sums = idx.scatter_add %updates into %empty[%ids] zero_init
      : tensor<99x37xf32> into tensor<50x37xf32>[tensor<99xi64>]
  return %sums : tensor<50x37xf32>
}"""


@pytest.mark.parametrize("processor", ["generic", "native"])
def test_each_processor_has_the_bits_of_the_reference(runner, processor):
    arguments = RNG.standard_normal((99, 37), np.float32), RNG.integers(0, 50, 99)
    sums = idx.compile(SUMS, options=f"processor={processor}")(*arguments)
    assert sums.tobytes() == idx.compile(SUMS, "reference")(*arguments).tobytes()


def test_what_a_processor_has_no_instruction_for(runner):
    updates, index = RNG.integers(0, 9, (99, 37)).astype("f2"), RNG.integers(0, 50, 99)
    sums = idx.compile(SUMS.replace("f32", "f16"), options="processor=generic")(updates, index)
    np.testing.assert_array_equal(sums, (index == np.arange(50)[:, None]) @ updates)
    terms = np.array([2**64 - 1, 2**64 - 3], np.uint64)
    assert idx.scatter_reduce((1,), np.array([0, 0]), terms, "mean").tolist() == [2**64 - 2]


def test_scratch_follows_the_indices_and_not_the_table(runner):
    rows, count = 1 << 18, 1 << 16
    table, updates, index = (
        f"memref<64x{rows}xf32>",
        f"memref<64x{count}xf32>",
        f"memref<{count}xi64>",
    )
    program = idx.compile(f"""func.func @main(%x: {table}, %updates: {updates}, %ids: {index}) {{
      idx.scatter_add %updates into %x[%ids] axis(1) : {updates} into {table}[{index}]
      return
    }}""")
    arguments = np.zeros((64, rows), "f4"), np.ones((64, count), "f4"), RNG.permutation(count)
    tracemalloc.start()  # A program on NumPy's arrays takes its scratch from NumPy.
    program(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 8 * count < peak <= 64 * count
    assert arguments[0].sum(dtype="f8") == 64 * count


@pytest.mark.parametrize("processor", ["abacus", "i686"])
def test_an_unknown_processor(runner, processor):
    with pytest.raises(idx.CompileError, match=f"{platform.machine()}, but is '{processor}'"):
        idx.compile(SUMS, options=f"processor={processor}")
