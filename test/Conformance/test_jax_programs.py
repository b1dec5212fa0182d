# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What people write in JAX, exported as StableHLO and imported."""

import io
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from examples.compiler import export
from jax import lax

import idx as package

from . import exported
from .harness import assert_close, assert_same, make_data

REFERENCE = "JAX, programs"
TARGETS = exported.TARGETS

RNG = np.random.default_rng(0)
X, ROWS = make_data(RNG, (10, 4), "float32"), make_data(RNG, (6, 4), "float32")
# Negative, repeated and out of range on both sides.
IDS = np.array([3, -1, 3, 12, -11, 0], np.int32)
COLUMNS = RNG.integers(-5, 6, (10, 3), np.int32)


def pull_back(function, *primals):
    return lambda grad: jax.vjp(function, *primals)[1](grad)


DROP, CLAMP = "out_of_bounds(drop)", "out_of_bounds(clamp)"

# The function, its arguments, and the idx ops that it must become.
INDEXING = {
    "rows": (lambda x, i: x[i], (X, IDS), [f"gather {CLAMP}"]),
    "two indices": (lambda x, i: x[i, i[:, None]], (X, IDS), [f"gather {CLAMP}"]),
    "part of rows": (lambda x, i: x[i, 1:3], (X, IDS), [f"gather {CLAMP}"]),
    "take": (lambda x, i: jnp.take(x, i, 1), (X, IDS), [f"gather axis(1) {DROP}"]),
    "take zeros": (lambda x, i: jnp.take(x, i, 0, fill_value=0), (X, IDS), [f"gather {DROP}"]),
    "take along": (
        lambda x, i: jnp.take_along_axis(x, i, 1),
        (X, COLUMNS),
        [f"gather axis(1) batch_dims(1) {DROP}"],
    ),
    "windows": (
        jax.vmap(lambda x, i: lax.dynamic_slice_in_dim(x, i, 3), (None, 0)),
        (X, IDS),
        [f"gather no_wrap {CLAMP}"],
    ),
    "add": (lambda x, i, u: x.at[i].add(u), (X, IDS, ROWS), [f"scatter_add {DROP}"]),
    "add, clipped": (
        lambda x, i, u: x.at[i].add(u, mode="clip"),
        (X, IDS, ROWS),
        [f"scatter_add {CLAMP}"],
    ),
    "add to part": (
        lambda x, i, u: x.at[i, 1:3].add(u),
        (X, IDS, ROWS[:, :2]),
        [f"scatter_add {DROP}"],
    ),
    "add in batches": (
        jax.vmap(lambda x, i, u: x.at[i].add(u)),
        (X, COLUMNS, X[:, :3]),
        [f"scatter_add axis(1) batch_dims(1) {DROP}"],
    ),
    "set": (lambda x, i, u: x.at[i].set(u), (X, IDS, ROWS), [f"scatter_reduce last {DROP}"]),
    "set unique": (
        lambda x, i, u: x.at[i].set(u, unique_indices=True),
        (X, IDS[1:], ROWS[1:]),
        [f"scatter {DROP} unique"],
    ),
    "segment sum": (
        lambda u, i: jax.ops.segment_sum(u, i, 10, indices_are_sorted=True),
        (ROWS, np.sort(IDS)),
        [f"scatter_add no_wrap {DROP} sorted zero_init"],
    ),
    "segment max": (
        lambda u, i: jax.ops.segment_max(u, i, 10),
        (ROWS, IDS),
        [f"scatter_reduce max no_wrap {DROP}"],
    ),
    "complex min": (
        lambda x, i, u: x.at[i].min(u),
        (X.round() + 1j * X[::-1], IDS, ROWS.round() + 1j * ROWS[::-1]),
        [f"scatter_reduce min {DROP}", f"gather {DROP}", f"scatter_reduce min {DROP}"],
    ),
    "gradient of rows": (
        lambda i, grad: jax.linear_transpose(lambda x: x[i], X)(grad),
        (IDS, ROWS),
        [f"scatter_add {DROP} zero_init"],
    ),
    "gradient of a slice": (
        jax.linear_transpose(lambda x: x[7:1:-2], X),
        (ROWS[:3],),
        ["strided_slice_grad"],
    ),
    "gradient of where": (
        lambda cond, grad: pull_back(lambda x, y: jnp.where(cond, x, y), X, X[0])(grad),
        (X[:, :1] > 0, X),
        ["select_grad x_grad("],
    ),
}
QUICK = ("take", "add to part", "complex min", "gradient of a slice", "gradient of where")


@pytest.mark.quick_cases(name=QUICK)
@pytest.mark.parametrize("name", INDEXING)
def test_indexing(name, idx):
    function, arguments, _ = INDEXING[name]
    assert_same(*exported.run_beside_jax(function, idx.target, *arguments))


@pytest.mark.parametrize("name", INDEXING)
def test_idioms_become_clauses(name):
    function, arguments, expected = INDEXING[name]
    text = exported.in_generic_form(exported.lower(function, *arguments).compiler_ir())
    assert exported.list_idx_ops(text, "convert-stablehlo-to-idx") == expected


def train_layer(weights, features, sources, targets):
    def find_loss(weights):
        hidden = features @ weights
        scores = jnp.tanh((hidden[sources] * hidden[targets]).sum(-1) / 64)
        largest = jax.ops.segment_max(lax.stop_gradient(scores), targets, len(features))
        shares = jnp.exp(scores - largest[targets])
        sums = jax.ops.segment_sum(shares[:, None] * hidden[sources], targets, len(features))
        return jax.nn.relu(sums).mean()

    return jax.value_and_grad(find_loss)(weights)


EDGES = RNG.integers(0, 10, (2, 30), np.int32)
SPECIAL = np.array([np.nan, np.inf, -np.inf, 3e9, -300.7, 200.9, -0.9, 0], np.float32)

OTHERS = {
    "variance and logsumexp": (lambda x: (x.var(0), jax.nn.logsumexp(x, 0)), (X,)),
    "finite": (jnp.isfinite, (SPECIAL,)),
    "training step": (train_layer, (ROWS[:4], X, *EDGES)),
    "gradient of set": (
        lambda i, grad: pull_back(lambda x, u: x.at[i].set(u), X, ROWS)(grad),
        (IDS, X),
    ),
    "movements": (
        lambda x, i: (
            jnp.concatenate([x.T, x.reshape(4, 10)[::-1]])[1::3, 2:],
            lax.pad(x, 7.0, [(-1, 2, 1), (1, -2, 0)]),
            x[i[0]] + jnp.arange(4),
            x[:1, :1].reshape(()).reshape(1, 1),
        ),
        (X, IDS),
    ),
    "conversions": (
        lambda x: [x.astype(name) for name in ("int8", "uint8", "int32", "uint32", "bool")],
        (SPECIAL,),
    ),
    "integers": (
        lambda i: (
            (~i & 6 | i ^ 5) // 2 % 3,
            jnp.clip(-i, -2, 3).astype("uint8") / np.arange(1, 7, dtype="uint8"),
            (i.astype("uint32") > 5).sum(),
        ),
        (IDS,),
    ),
    "reductions": (lambda x: (x.argmax(0), x.min(), (x > 0).any(1), x[:3].prod(0)), (X,)),
    "products": (
        lambda x, y: (
            jnp.einsum("abc,cda->adb", x.reshape(2, 5, 4), y.reshape(4, 3, 2)),
            x.astype("bfloat16") @ y.T.astype("bfloat16"),
            (x * 1j + 1) @ y.T.astype("complex64"),
        ),
        (X, ROWS),
    ),
}


@pytest.mark.quick_cases(name=["training step", "conversions"])
@pytest.mark.parametrize("name", OTHERS)
def test_other_ops(name, idx):
    function, arguments = OTHERS[name]
    assert_close(*exported.run_beside_jax(function, idx.target, *arguments))


def test_symbolic_shapes(idx):
    (count,) = jax.export.symbolic_shape("count")
    numbers = lax.GatherDimensionNumbers((1, 2), (), (0,))

    def gather(x, starts):
        return lax.gather(x, starts, numbers, (2, 4), mode="promise_in_bounds")

    lowered = exported.lower(gather, X, jax.ShapeDtypeStruct((count, 1), np.int32))
    text = exported.in_generic_form(lowered.compiler_ir())
    starts = IDS[:, None]
    actual = exported.run(text, idx.target, np.int32(len(starts)), X, starts)
    assert_same(actual, (np.asarray(gather(X, starts)),))


def test_the_example_is_jaxs_layer(idx):
    text = Path(export.__file__).with_name("layer.mlir").read_text()
    expected = np.asarray(jax.jit(export.layer)(*export.INPUTS))
    assert_same(exported.run(text, idx.target, *export.INPUTS), (expected,))


def test_a_body_that_is_no_reduction():
    lowered = exported.lower(lambda x, i: x.at[i].apply(jnp.sin), X, IDS)
    with pytest.raises(package.CompileError, match="its body must add, subtract, multiply"):
        package.compile(exported.in_generic_form(lowered.compiler_ir()))


def test_pretty_text():
    with pytest.raises(package.CompileError, match="print_generic_op_form=True"):
        package.compile(exported.lower(lambda x, i: x[i], X, IDS).as_text())


def write_bytecode(function):
    file = io.BytesIO()
    exported.lower(function, X, IDS).compiler_ir().operation.write_bytecode(file)
    return file.getvalue()


def write_portable_artifact(function):
    return jax.export.export(jax.jit(function))(X, IDS).mlir_module_serialized


@pytest.mark.parametrize("write", [write_bytecode, write_portable_artifact])
def test_bytecode(write):
    with pytest.raises(package.CompileError, match="print_generic_op_form=True"):
        package.Program(write(lambda x, i: x[i]), "cpu", "", None, "model.mlirbc")
