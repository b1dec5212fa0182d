# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What torch-mlir and IREE emit, imported. The quick tests do not install either."""

import subprocess

import numpy as np
import pytest
import torch
from torch.nn import functional

from . import exported
from .harness import assert_close, assert_same, make_data
from .test_jax_programs import INDEXING

pytestmark = pytest.mark.slow

REFERENCE = "torch-mlir and IREE"
TARGETS = exported.TARGETS

RNG = np.random.default_rng(0)
X, ROWS = (torch.from_numpy(make_data(RNG, (rows, 4), "float32")) for rows in (10, 5))
IDS, NEGATIVE = torch.tensor([1, 9, 3, 1, 0]), torch.tensor([1, -1, 3, 1, -4])
ELEMENTS = torch.from_numpy(RNG.integers(0, 4, (5, 3)))


def as_rows(ids):
    return ids[:, None].expand(-1, 4)


def graph_layer(x, weights, sources, targets):
    hidden = functional.linear(x, weights)
    return torch.zeros_like(hidden).index_add(0, targets, hidden[sources]).relu().sum(0)


# The function, its arguments, and the idx ops that it must become.
PROGRAMS = {
    "index_select": (lambda x, i: x.index_select(0, i), (X, IDS), ["gather no_wrap"]),
    "columns": (lambda x, i: x.index_select(1, i), (X.T, IDS), ["gather axis(1) no_wrap"]),
    "embedding": (lambda x, i: functional.embedding(i, x), (X, ELEMENTS), ["gather no_wrap"]),
    "index": (lambda x, i: x[i], (X, NEGATIVE), ["gather"]),
    "two indices": (lambda x, i: x[i, i[:, None]], (X, NEGATIVE), ["gather"]),
    "gather": (
        lambda x, i: x.gather(1, i),
        (X, ELEMENTS),
        ["gather axis(1) batch_dims(1) no_wrap"],
    ),
    "gather of rows": (lambda x, i: x.gather(0, as_rows(i)), (X, IDS), ["gather no_wrap"]),
    "embedding_bag": (
        lambda x, i, offsets: functional.embedding_bag(i, x, offsets, mode="sum"),
        (X, IDS, torch.tensor([0, 2])),
        ["gather no_wrap", "gather no_wrap"],
    ),
    "index_add": (lambda x, i, u: x.index_add(0, i, u), (X, IDS, ROWS), ["scatter_add"]),
    "index_add to columns": (
        lambda x, i, u: x.index_add(1, i, u),
        (X.T, IDS, ROWS.T),
        ["scatter_add axis(1)"],
    ),
    "index_put": (
        lambda x, i, u: x.index_put((i,), u),
        (X, NEGATIVE, ROWS),
        ["scatter_reduce last"],
    ),
    "scatter_add": (
        lambda x, i, u: x.scatter_add(1, i, u),
        (X, ELEMENTS, ROWS),
        ["scatter_add axis(1) batch_dims(1)"],
    ),
    "scatter_add of rows": (
        lambda x, i, u: x.scatter_add(0, as_rows(i), u),
        (X, IDS, ROWS),
        ["scatter_add"],
    ),
    "scatter": (lambda x, i, u: x.scatter(0, i, u), (X, ELEMENTS, ROWS), ["scatter_reduce last"]),
    "amax": (
        lambda x, i, u: x.scatter_reduce(0, as_rows(i), u, "amax", include_self=False),
        (X, IDS, ROWS),
        ["scatter_reduce last", "scatter_reduce max"],
    ),
    "prod": (
        lambda x, i, u: x.scatter_reduce(0, as_rows(i), u, "prod"),
        (X, IDS, ROWS),
        ["scatter_reduce prod"],
    ),
    "graph layer": (graph_layer, (X, ROWS, IDS, IDS.flip(0)), ["gather", "scatter_add zero_init"]),
}


def export(function, arguments, is_dynamic=False):
    from torch_mlir import fx

    class Model(torch.nn.Module):
        def forward(self, *arguments):
            return function(*arguments)

    shapes = [dict.fromkeys(range(array.ndim), torch.export.Dim.AUTO) for array in arguments]
    module = fx.export_and_import(
        Model(),
        *(array.contiguous() for array in arguments),
        output_type="linalg-on-tensors",
        dynamic_shapes={"arguments": tuple(shapes)} if is_dynamic else None,
    )
    print(module)  # pytest shows it if the test fails.
    return exported.in_generic_form(module)


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_torch_mlir(name, is_dynamic, idx):
    function, arguments, _ = PROGRAMS[name]
    actual = exported.run(export(function, arguments, is_dynamic), idx.target, *arguments)
    assert_close(actual, (function(*arguments).numpy(),))


@pytest.mark.parametrize("name", PROGRAMS)
def test_rows_stay_rows(name):
    function, arguments, expected = PROGRAMS[name]
    assert exported.list_idx_ops(export(function, arguments), "convert-torch-to-idx") == expected


@pytest.mark.parametrize("bad", [-1, 10])
def test_assertions_become_index_errors(bad, idx):
    text = export(PROGRAMS["embedding"][0], (X, IDS))
    with pytest.raises(IndexError, match=f"index {bad} is out of range"):
        exported.run(text, idx.target, X, np.array([0, 1, bad, 2, 3]))


@pytest.mark.parametrize(
    "name", ["rows", "two indices", "windows", "add", "add in batches", "set unique", "segment max"]
)
def test_iree(name, idx):
    from iree.compiler.tools.binaries import find_tool

    function, arguments, _ = INDEXING[name]
    # IREE leaves an index out of range undefined.
    arguments = [array % 4 if array.dtype.kind == "i" else array for array in arguments]
    if name == "set unique":
        arguments[1] = np.array([3, -1, 0, 5, 2], np.int32)
    text = subprocess.check_output(
        [
            find_tool("iree-opt"),
            "--iree-stablehlo-input-transformation-pipeline",
            "--mlir-print-op-generic",
        ],
        input=exported.lower(function, *arguments).as_text(),
        text=True,
    )
    assert exported.list_idx_ops(text, "convert-torch-to-idx")
    expected = exported.run_beside_jax(function, "cpu", *arguments)[1]
    assert_same(exported.run(text, idx.target, *arguments), expected)
