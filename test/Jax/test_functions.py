# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The functions of `idx.jax`, against plain JAX and NumPy."""

import itertools
import os
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import idx
import idx.jax

from .support import IDS, assert_close, compile_to_text, count_calls, draw, with_derivatives

pytestmark = pytest.mark.usefixtures("device")

X, ROWS = draw(7, 4), draw(7, 4, seed=1)
WRAPPED = IDS % 7
OFFSETS = np.array([0, 3, 3, 6], np.int32)
BAGS = np.array([0, 0, 0, 2, 2, 2, 3], np.int32)


def reduce_rows(name, rows, ids, count):
    """Is dense, and so has all derivatives. An empty row is 0."""
    belongs = (ids[None, :] == np.arange(count)[:, None])[..., None]
    neutral = {"max": -jnp.inf, "min": jnp.inf, "prod": 1.0}.get(name, 0.0)
    terms = jnp.where(belongs, rows[None], neutral)
    if name == "mean":
        return terms.sum(1) / np.maximum(belongs.sum(1), 1).astype(np.float32)
    return jnp.where(belongs.any(1), getattr(jnp, name)(terms, 1), 0)


def softmax(logits):
    powers = jnp.exp(logits)
    return powers / jax.ops.segment_sum(powers, WRAPPED, 7)[WRAPPED]


# Each is a function of two arrays: by idx, and in plain JAX.
CASES = {
    "gather": (lambda x, y: idx.jax.gather(x * y, IDS), lambda x, y: (x * y)[IDS]),
    "gather, dropping": (
        lambda x, y: idx.jax.gather(x * y, IDS, 1, out_of_bounds="drop", wrap=False),
        lambda x, y: (x * y).at[:, IDS].get(mode="fill", fill_value=0, wrap_negative_indices=False),
    ),
    "gather in batches": (
        lambda x, y: idx.jax.gather(x * y, IDS[:, None], 1, batch_dims=1, out_of_bounds="clamp"),
        lambda x, y: jnp.take_along_axis(x * y, np.minimum(IDS, 3)[:, None], 1),
    ),
    "two indices": (
        lambda x, y: idx.jax.scatter_add(x, (IDS[:, None], IDS[:4]), y),
        lambda x, y: x.at[IDS[:, None], IDS[:4]].add(y),
    ),
    "max": (lambda x, y: idx.jax.scatter_reduce(x, IDS, y, "max"), lambda x, y: x.at[IDS].max(y)),
    "last": (
        lambda x, y: idx.jax.scatter_reduce(x, IDS, y, "last"),
        lambda x, y: x.at[IDS[[1, 3, 4, 5, 6]]].set(y[np.array([1, 3, 4, 5, 6])]),
    ),
    **{
        f"{name} of a shape": (
            lambda x, y, name=name: idx.jax.scatter_reduce((7, 4), IDS, x * y, name),
            lambda x, y, name=name: reduce_rows(name, x * y, WRAPPED, 7),
        )
        for name in ("sum", "mean", "prod", "min")
    },
    "segments": (
        lambda x, y: idx.jax.segment_reduce(x * y, OFFSETS, "mean"),
        lambda x, y: reduce_rows("mean", x * y, BAGS, 3),
    ),
    "softmax": (lambda x, y: idx.jax.scatter_softmax(x * y, IDS, 7), lambda x, y: softmax(x * y)),
    "log-softmax": (
        lambda x, y: idx.jax.scatter_softmax((x * y).T, IDS, 7, -1, log=True),
        lambda x, y: jnp.log(softmax(x * y)).T,
    ),
    "logsumexp": (
        lambda x, y: idx.jax.scatter_logsumexp(x * y, BAGS // 2, 2),
        lambda x, y: jnp.log(jax.ops.segment_sum(jnp.exp(x * y), BAGS // 2, 2)),
    ),
    "bags": (
        lambda x, y: idx.jax.embedding_bag(x, WRAPPED, OFFSETS, weights=y[:, 0]),
        lambda x, y: reduce_rows("sum", x[WRAPPED] * y[:, :1], BAGS, 3),
    ),
    "bags with padding": (
        lambda x, y: idx.jax.embedding_bag(x * y, WRAPPED, OFFSETS, "max", padding_idx=-4),
        lambda x, y: reduce_rows("max", (x * y)[WRAPPED], np.where(WRAPPED == 3, -1, BAGS), 3),
    ),
}


@pytest.mark.quick_cases(name=["max", "bags"])
@pytest.mark.parametrize("name", CASES)
def test_derivatives(name):
    own, plain = CASES[name]
    assert_close(with_derivatives(own)(X, ROWS), with_derivatives(plain)(X, ROWS), 2e-4)


@pytest.mark.quick_cases(name=["gather in batches"])
@pytest.mark.parametrize("name", CASES)
def test_outside_jit(name):
    own, plain = CASES[name]
    assert_close(own(jnp.asarray(X), jnp.asarray(ROWS)), plain(jnp.asarray(X), jnp.asarray(ROWS)))


@pytest.mark.quick_cases(axes=[(1, 0, None)])
@pytest.mark.parametrize(
    "axes", [(0, None, None), (None, 0, None), (None, None, 2), (1, 0, None), (0, 0, 0)]
)
def test_vmap(axes):
    def own(x, ids, rows):
        extremes = idx.jax.scatter_reduce(x, ids, rows, "max", return_arg=True)
        by_row = idx.jax.gather(x, ids[:, None] % 4, 1, batch_dims=1)
        return idx.jax.gather(x, ids), by_row, idx.jax.scatter_add(x, ids, rows), *extremes

    examples = [(draw(7, 4, seed=n), np.roll(IDS, n), draw(7, 4, seed=9 + n)) for n in range(3)]
    arguments = [
        parts[0] if axis is None else np.stack(parts, axis)
        for parts, axis in zip(zip(*examples, strict=True), axes, strict=True)
    ]
    expected = []
    for example in examples:
        x, ids, rows = (
            first if axis is None else part
            for part, first, axis in zip(example, examples[0], axes, strict=True)
        )
        sums, largest = x.copy(), x.copy()
        np.add.at(sums, ids, rows)
        np.maximum.at(largest, ids, rows)
        wins = (ids % 7 == np.arange(7)[:, None])[..., None] & (rows == largest[:, None])
        winners = np.where(wins.any(1), wins.argmax(1), 7).astype(np.int32)
        by_row = np.take_along_axis(x, ids[:, None] % 4, 1)
        expected.append((x[ids], by_row, sums, largest, winners))
    stacked = tuple(map(np.stack, zip(*expected, strict=True)))
    assert_close(jax.jit(jax.vmap(own, axes))(*arguments), stacked)


def test_vmap_of_offsets():
    offsets = np.array([[0, 2, 7], [1, 1, 4]], np.int32)
    actual = jax.vmap(lambda offsets: idx.jax.segment_reduce(X, offsets, "sum"))(offsets)
    expected = [[X[a:b].sum(0) for a, b in itertools.pairwise(row)] for row in offsets]
    assert_close(actual, np.array(expected))


def test_scan():
    def run(add):
        def loss(x):
            step = lambda x, rows: (jnp.tanh(add(x, rows)), None)  # noqa: E731
            return jax.lax.scan(step, x, draw(3, 7, 4))[0].sum()

        return jax.jit(jax.value_and_grad(loss))(X)

    own = run(lambda x, rows: idx.jax.scatter_add(x, IDS, rows))
    assert_close(own, run(lambda x, rows: x.at[IDS].add(rows)))


def test_shard_map(target):
    devices = jax.devices(target)[:2]
    mesh = jax.sharding.Mesh(np.array(devices), ("edges",))

    @jax.shard_map(mesh=mesh, in_specs=(jax.P(), jax.P("edges")), out_specs=jax.P())
    def own(x, ids):
        return jax.lax.psum(idx.jax.scatter_add(x.shape, ids, idx.jax.gather(x, ids)), "edges")

    def plain(x, ids):
        return jnp.zeros_like(x).at[ids].add(x[ids])

    actual = with_derivatives(lambda x: own(x, IDS[:6]))(X)
    assert_close(actual, with_derivatives(lambda x: plain(x, IDS[:6]))(X), 1e-4)


def test_a_donated_table_is_updated_in_place():
    table = jnp.array(X)
    address = table.unsafe_buffer_pointer()
    update = jax.jit(idx.jax.scatter_add, donate_argnums=0)
    assert " copy(" not in update.lower(table, IDS, ROWS).compile().as_text()
    result = update(table, IDS, ROWS)
    assert result.unsafe_buffer_pointer() == address
    assert_close(result, jnp.array(X).at[IDS].add(ROWS))


def test_a_table_that_is_not_donated_stays():
    table = jnp.array(X)
    jax.jit(idx.jax.scatter_add)(table, IDS, ROWS).block_until_ready()
    assert_close(table, X, 0)


def test_gathered_rows_are_not_stored():
    def layer(x, weights):
        return idx.jax.scatter_add((9, 4), IDS[:5], idx.jax.gather(x, IDS[2:]) * weights[:, None])

    arguments = X, ROWS[:5, 0]
    assert count_calls(layer, *arguments) == 1
    assert "f32[5,4]" not in compile_to_text(layer, *arguments)


@pytest.mark.parametrize("dtype", ["bfloat16", "complex64", "uint8"])
def test_types(dtype):
    ones = jnp.ones(300, dtype)
    # A sum that rounded after each term would stall at 256.
    actual = jax.jit(lambda x: idx.jax.scatter_add((2,), np.ones(300, np.int8), x))(ones)
    np.testing.assert_array_equal(actual, np.array([0, 300]).astype(dtype))


def test_rows_of_minus_infinity():
    logits, ids = jnp.array([-np.inf, 800, -np.inf, 800]), np.array([0, 1, 1, 1])

    def both(logits):
        return idx.jax.scatter_softmax(logits, ids, 3), idx.jax.scatter_logsumexp(logits, ids, 3)

    expected = np.float32([0, 0.5, 0, 0.5]), np.float32([-np.inf, 800 + np.log(2), -np.inf])
    assert_close(jax.jit(both)(logits), expected)
    gradient = jax.jit(jax.grad(lambda x: both(x)[0][1] + both(x)[1][1]))(logits)
    assert_close(gradient, np.float32([0, 0.75, 0, 0.25]))


def test_a_bad_index(target):
    def run():
        jax.jit(idx.jax.scatter_add)(X, IDS + 4, ROWS).block_until_ready()
        idx.synchronize()

    kind = jax.errors.JaxRuntimeError if target == "cpu" else IndexError
    with pytest.raises(kind, match=r"index [78] is out of range"):
        run()
    assert_close(idx.jax.gather(X, IDS), X[IDS])


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (
            lambda: idx.jax.scatter_add(X, IDS, ROWS[:2]),
            ValueError,
            "'updates' must have the shape",
        ),
        (lambda: idx.jax.gather(X, X), TypeError, "'index' must"),
        (lambda: idx.jax.gather(X, IDS, 2), ValueError, "axis 2 is out of range"),
        (lambda: idx.jax.gather(X, [1]), TypeError, "each part of index must be a tensor"),
        (lambda: idx.jax.scatter_reduce(X, IDS, X, "or"), ValueError, "reduce must be"),
        (lambda: idx.jax.scatter_softmax(IDS, IDS, 7), TypeError, "'logits' must"),
    ],
)
def test_bad_arguments_fail_the_trace(call, kind, message):
    with pytest.raises(kind, match=message):
        jax.eval_shape(call)


def test_export():
    def function(x, ids):
        return idx.jax.scatter_add(x.shape, ids, idx.jax.gather(x, ids))

    rows, count = jax.export.symbolic_shape("rows, count")
    shapes = jax.ShapeDtypeStruct((rows, 4), np.float32), jax.ShapeDtypeStruct((count,), np.int32)
    exported = jax.export.export(jax.jit(function))(*shapes)
    for ids in IDS, IDS[:2]:
        assert_close(exported.call(X, ids), jnp.zeros_like(X).at[ids].add(X[ids]))


@pytest.mark.slow
def test_the_interface_is_xlas():
    here = Path(__file__).parent
    includes = [f"-I{here.parents[1] / path}" for path in ("python/native", "include")]
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-w", *includes]
    source = here / "Inputs" / "ffi.inc"
    subprocess.run([*command, f"-isystem{jax.ffi.include_dir()}", "-xc++", source], check=True)


def test_narrow_indices_into_a_long_table():
    x, index = np.arange(300, dtype=np.float32), np.array([1, -2], np.int8)
    assert idx.jax.gather(x, index, out_of_bounds="clamp").tolist() == [1, 298]


def test_a_huge_numpy_index_stays_out_of_range():
    index, updates = np.array([2**32 + 1, 2]), np.ones(2, np.float32)
    with jax.enable_x64(False):
        sums = idx.jax.scatter_add(3, index, updates, out_of_bounds="drop")
    assert sums.tolist() == [0, 0, 1]


def test_bags_export_with_symbolic_offsets():
    (bags,) = jax.export.symbolic_shape("bags")
    table, ids = np.arange(8, dtype=np.float32).reshape(4, 2), np.array([0, 3, 3], np.int32)
    offsets = jax.ShapeDtypeStruct((bags + 1,), np.int32)
    exported = jax.export.export(jax.jit(idx.jax.embedding_bag))(table, ids, offsets)
    assert exported.call(table, ids, np.array([0, 1, 3], np.int32)).tolist() == [[0, 1], [12, 14]]


def test_sums_that_threads_share():
    index = np.arange(1 << 18, dtype=np.int32) % 1000
    sums = jax.jit(lambda x: idx.jax.scatter_add((1000, 8), index, x))(jnp.ones((1 << 18, 8)))
    np.testing.assert_array_equal(sums[:, 3], np.bincount(index))
