# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Arrays of each library come in without a copy, and results are of the caller's kind."""

import ml_dtypes
import numpy as np
import pytest

import idx

from .libraries import LIBRARIES, Library, check, each_library

X = np.arange(24, dtype=np.float32).reshape(6, 4)
IDS = np.array([5, 0, 5], np.int32)


@pytest.fixture(params=each_library())
def library(request):
    return Library(request.param, *LIBRARIES[request.param]())


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16, np.int32])
def test_results_are_of_the_callers_kind(library, dtype):
    x, index = library.upload(X.astype(dtype)), library.upload(IDS)
    rows = idx.gather(x, index)
    check(library, rows, x, X[IDS])
    sums = X.copy()
    np.add.at(sums, IDS, X[IDS])
    check(library, idx.scatter_add(x, index, rows), x, sums)
    check(library, idx.gather(x[1:, ::2].T, index[1:2], 1), x, X[1:2, ::2].T)
    check(library, idx.gather(x, index[:0]), x, X[:0])
    check(library, x, x, X)


def test_results_do_not_share_memory(library):
    x = library.upload(X)
    results = [idx.gather(x, (library.upload(np.array(n, np.int32)),) * 2) for n in range(3)]
    assert [float(result) for result in results] == [0, 5, 10]
    check(library, library.upload(np.array(0, np.float32)), x, 0)


def test_a_sum_that_needs_scratch(library):
    rng = np.random.default_rng(0)
    index = rng.integers(0, 50, 5000, np.int32)
    updates = rng.integers(0, 9, (5000, 64)).astype(np.float32)
    expected = np.zeros((50, 64))
    np.add.at(expected, index, updates)
    updates = library.upload(updates)
    check(library, idx.scatter_add((50, 64), library.upload(index), updates), updates, expected)


def test_out_is_written_where_it_lies(library):
    whole, ones = library.upload(X), library.upload(np.ones((3, 2), np.float32))
    part = whole[:, 1::2]
    if library.name.startswith("jax"):
        with pytest.raises(ValueError, match="JAX arrays are read-only"):
            idx.scatter_add(part, library.upload(IDS), ones, out=part)
        return
    idx.scatter_add(part, library.upload(IDS), ones, out=part)
    expected = X.copy()
    np.add.at(expected[:, 1::2], IDS, 1)
    check(library, whole, whole, expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.int64])
@pytest.mark.parametrize("library", each_library("numpy", "cupy"), indirect=True)
def test_reversed_views(library, dtype):
    """The other libraries have no negative strides."""
    x, index = library.upload(X.astype(dtype)), library.upload(IDS[1:])
    check(library, idx.gather(x[::-1, ::-2], index[::-1]), x, X[::-1, ::-2][IDS[:0:-1]])


@pytest.mark.parametrize("library", each_library("numpy", "torch", "cupy"), indirect=True)
def test_a_table_is_not_copied(library):
    """JAX has no views, with which a copy would show."""
    row = library.upload(X[0])
    if library.name.startswith("torch"):
        table = row.expand(2**40, 4)
    else:
        table = __import__(library.name.split("-")[0]).broadcast_to(row, (2**40, 4))
    check(library, idx.gather(table, library.upload(np.array([2**39]))), row, X[:1])


PROGRAM = """
  func.func @main(%x: tensor<6x4xf32>, %i: tensor<3xi32>) -> (tensor<3x4xf32>, tensor<3x2xf32>) {
    %init = tensor.empty() : tensor<3x4xf32>
    %rows = idx.gather %x[%i] into %init : tensor<6x4xf32>[tensor<3xi32>] into tensor<3x4xf32>
    %odd = tensor.extract_slice %rows[0, 1] [3, 2] [1, 2] : tensor<3x4xf32> to tensor<3x2xf32>
    return %rows, %odd : tensor<3x4xf32>, tensor<3x2xf32>
  }"""


def test_a_program_takes_them_too(library):
    x = library.upload(X)
    program = idx.compile(PROGRAM, "cuda" if library.name.endswith("cuda") else "cuda-sim")
    rows, odd = program(x, library.upload(IDS))
    check(library, rows, x, X[IDS])
    check(library, odd, x, X[IDS, 1::2])


def test_a_bad_index(library):
    def call_and_wait():
        idx.gather(library.upload(X), library.upload(IDS + 1))
        idx.synchronize()

    with pytest.raises(IndexError, match="index 6 "):
        call_and_wait()
    idx.synchronize()


def test_arrays_that_dlpack_cannot_describe_are_still_read():
    records = np.zeros((6, 4), [("tag", "u1"), ("value", "f4")])
    records["value"] = X
    for x in [records["value"], X.astype(">f4")]:
        np.testing.assert_array_equal(idx.gather(x, IDS.astype(">i8")), X[IDS])
        with pytest.raises(ValueError, match="'out' is written, so its elements must be aligned"):
            idx.scatter_add(X, IDS, X[IDS], out=x)


def test_another_library_gets_numpy_results():
    class Foreign:
        def __dlpack__(self, stream=None):
            return X.__dlpack__()

    np.testing.assert_array_equal(idx.gather(Foreign(), IDS), X[IDS], strict=True)


def test_an_export_that_is_a_copy_is_not_written():
    class Copying:
        def __dlpack__(self, **options):
            return X.__dlpack__(**options | {"copy": True})

    np.testing.assert_array_equal(idx.gather(Copying(), IDS), X[IDS])
    with pytest.raises(ValueError, match="'out' is written, but its library shares only a copy"):
        idx.scatter_add(X.shape, IDS, X[IDS], out=Copying())


def test_jax_tracers_are_refused():
    jax = pytest.importorskip("jax")
    with pytest.raises(TypeError, match="'x' must be a concrete array"):
        jax.jit(lambda x: idx.gather(x, IDS))(X)


def _unusual_tensors(torch):
    from torch._subclasses import FakeTensorMode

    x, freed = torch.tensor(X), torch.ones(600, 4)[8:]
    freed.untyped_storage().resize_(0)
    return {
        "freed": freed,
        "requires-grad": x.clone().requires_grad_(),
        "conjugate": x.cfloat().conj(),
        "negative": x.cfloat().conj().imag,
        "meta": x.to("meta"),
        "sparse": x.to_sparse(),
        "nested": torch.nested.nested_tensor([x, x[1:]], layout=torch.jagged),
        "zero-tensor": torch._efficientzerotensor((6, 4)),
        "fake": FakeTensorMode().from_tensor(x),
        "complex32": torch.empty(6, 4, dtype=torch.int32).view(torch.complex32),
    }


def test_tensors_whose_memory_is_not_their_value_are_refused():
    torch = pytest.importorskip("torch")
    for tensor in _unusual_tensors(torch).values():
        with pytest.raises((TypeError, ValueError), match="'x'"):
            idx.gather(tensor, torch.tensor(IDS))
    with pytest.raises((TypeError, ValueError), match="'x'"):
        torch.vmap(lambda row: idx.gather(row, torch.tensor([0])))(torch.tensor(X))


def test_autograd_sees_a_write():
    torch = pytest.importorskip("torch")
    weight, saved = torch.ones(6, 4, requires_grad=True), torch.tensor(X)
    loss = (weight * saved).sum()
    idx.scatter_add(saved, torch.tensor(IDS), torch.ones(3, 4), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.gpu
def test_device_arrays_need_their_own_target_and_library():
    on_torch, on_cupy = (LIBRARIES[name]()[0] for name in ("torch-cuda", "cupy-cuda"))
    with pytest.raises(ValueError, match="'x' is on cuda:0, so the target must be 'cuda'"):
        idx.gather(on_torch(X), on_torch(IDS), target="cpu")
    with pytest.raises(ValueError, match="'index' must be on cuda:0, as 'x' is"):
        idx.gather(on_torch(X), IDS)
    with pytest.raises(TypeError, match="'index' must be from PyTorch"):
        idx.gather(on_torch(X), on_cupy(IDS))
