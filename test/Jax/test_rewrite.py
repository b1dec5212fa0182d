# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`idx.jax.rewrite`, against the function as it is."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from Conformance.test_jax_windows import MODES, draw_windows
from idx.jax import rewrite

from .support import assert_close, compile_to_text, count_calls, draw, with_derivatives

pytestmark = pytest.mark.usefixtures("device")

X, ROWS = draw(7, 4), draw(6, 4)
# Negative, repeated and out of range on both sides.
IDS = np.array([3, -1, 3, 12, -9, 0], np.int32)
MANY_IDS = np.resize(IDS, 1 << 14)


def add(x, rows):
    return x.at[IDS].add(rows)


@jax.custom_jvp
def with_own_rule(x, rows):
    return add(x, rows)


with_own_rule.defjvp(lambda primals, tangents: (add(*primals), 2 * add(*tangents)))

FUNCTIONS = {
    "rows": lambda x, rows: x[IDS] * rows,
    "take": lambda x, rows: jnp.take(x, IDS, 0, fill_value=7) * rows,
    "take along": lambda x, rows: jnp.take_along_axis(rows, IDS[:, None], 1, mode="clip") + x[0],
    "add": add,
    "subtract from part": lambda x, rows: x.at[IDS, 1:3].subtract(rows[:, :2]),
    "add to columns": lambda x, rows: x.T.at[:, IDS].add(rows.T, mode="clip"),
    "segment_sum": lambda x, rows: x * jax.ops.segment_sum(rows, IDS, 7),
    "max": lambda x, rows: x.at[MANY_IDS].max(jnp.resize(rows, (1 << 14, 4))),
    "set": lambda x, rows: x.at[IDS[1:]].set(rows[1:]),
    "in vmap": lambda x, rows: jax.vmap(add, 1)(x, rows),
    "in jit": jax.jit(add),
    "in scan": lambda x, rows: lax.scan(lambda x, _: (jnp.sin(add(x, rows)), None), x, length=2)[0],
    "in cond": lambda x, rows: lax.cond(x.sum() < 99, add, lambda x, _: x, x, rows),
    "in checkpoint": jax.checkpoint(lambda x, rows: jnp.sin(add(x, rows))),
    "in custom_jvp": lambda x, rows: with_own_rule(x, rows) + x[IDS].sum(),
}


@pytest.mark.quick_cases(name=["take", "in scan"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_derivatives(name):
    function = FUNCTIONS[name]
    own = with_derivatives(rewrite(function))
    assert_close(own(X, ROWS), with_derivatives(function)(X, ROWS), 3e-4)
    assert count_calls(own, X, ROWS) > 0


@pytest.mark.quick_cases(name=["subtract from part", "in checkpoint"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_gradient_is_rewritten(name):
    gradient = jax.value_and_grad(lambda *both: jnp.sin(FUNCTIONS[name](*both)).sum(), (0, 1))
    assert_close(jax.jit(rewrite(gradient))(X, ROWS), jax.jit(gradient)(X, ROWS), 3e-4)
    assert "scatter-add" not in str(jax.make_jaxpr(rewrite(gradient))(X, ROWS)) or name == "set"


@pytest.mark.quick_cases(seed=[0, 1])
@pytest.mark.parametrize("seed", range(100))
def test_random_windows(seed):
    rng = np.random.default_rng(seed)
    table_shape, indices, sizes, data_shape, numbers = draw_windows(rng)
    mode = rng.choice(MODES)

    def function(x, updates):
        read = lax.gather(
            x, indices, lax.GatherDimensionNumbers(*numbers), sizes, mode=mode, fill_value=3
        )
        scatter_numbers = lax.ScatterDimensionNumbers(*numbers)
        sums = lax.scatter_add(x, indices, updates, scatter_numbers, mode=mode)
        return jnp.sin(read).sum() + jnp.sin(sums).sum(), (read, sums)

    def run(function):
        both = jax.grad(function, (0, 1), has_aux=True)
        return jax.jit(both)(draw(*table_shape), draw(*data_shape, seed=1))

    assert_close(run(rewrite(function)), run(function), 1e-4)


def test_vmap_and_a_while_loop():
    def function(x):
        return lax.while_loop(lambda x: x.sum() < 500, lambda x: add(x, ROWS**2), x)

    batch = np.stack([X, X + 9])
    assert_close(jax.vmap(rewrite(function))(batch), jax.vmap(function)(batch), 1e-4)
    assert count_calls(rewrite(function), X) == 1


def test_arguments_that_are_no_arrays():
    def function(rows, count, *, how):
        return {"sums": getattr(jax.ops, how)(rows, IDS, count)}

    assert_close(
        rewrite(function)(ROWS, 5, how="segment_sum"), function(ROWS, 5, how="segment_sum")
    )


def test_messages_are_not_stored():
    def loss(x):
        return jnp.sin(jax.ops.segment_sum(x[IDS] * ROWS[:, :1], IDS[::-1], 7)).sum()

    for gradient in rewrite(jax.grad(loss)), jax.grad(rewrite(loss)):
        assert count_calls(gradient, X) == 2
        assert "f32[6,4]" not in compile_to_text(gradient, X)


def test_what_would_gain_nothing_is_left():
    def function(x, counts):
        return x[IDS], counts.at[IDS].add(1), x.at[IDS[1:4]].add(1, unique_indices=True)

    assert count_calls(rewrite(function), X, np.zeros(7, np.int32)) == 0


@pytest.mark.cpu_choices
@pytest.mark.targets("cpu")
@pytest.mark.parametrize(
    ("count", "dtype", "is_fused", "calls"),
    [(9, "f4", True, 0), (9, "f2", False, 1), (1 << 16, "f4", False, 0), (1 << 16, "f4", True, 1)],
)
def test_a_cpu_keeps_what_xla_does_as_well(count, dtype, is_fused, calls):
    def function(x, ids, rows):
        return x.at[ids].add(x[ids[::-1]] if is_fused else rows), x.at[ids[:9]].set(rows[:9])

    ids = np.resize(IDS, count)
    x, rows = (np.round(draw(length, 16)).astype(dtype) for length in (7, count))
    sums, written = jax.jit(rewrite(function))(x, ids, rows)
    assert_close(sums, function(jnp.asarray(x), ids, rows)[0])
    np.testing.assert_array_equal(written[3], rows[8])
    assert count_calls(rewrite(function), x, ids, rows) == calls


@pytest.mark.parametrize("is_manual", [False, True])
def test_several_devices(is_manual, target):
    mesh = jax.sharding.Mesh(np.array(jax.devices(target)[:2]), ("columns",))
    by_column = jax.P(None, "columns")

    def function(x, rows):
        return x.at[IDS].add(x[IDS] * rows)

    expected = with_derivatives(function)(X, ROWS)
    if is_manual:
        function = jax.shard_map(function, mesh=mesh, in_specs=by_column, out_specs=by_column)
    arguments = jax.device_put((X, ROWS), jax.NamedSharding(mesh, by_column))
    own = with_derivatives(rewrite(function))
    assert_close(own(*arguments), expected, 1e-4)
    # XLA cannot split a custom call, so it keeps the ops that it shares among devices.
    assert (count_calls(own, *arguments) > 0) == (is_manual or mesh.size == 1)


def test_explicit_sharding_is_kept(target):
    devices = jax.devices(target)[:2]
    mesh = jax.make_mesh((len(devices),), ("batch",), devices=devices)

    def differentiate(function):
        return jax.jit(jax.grad(lambda x: (jax.vmap(function)(x) ** 2).sum()))

    def function(x):
        return add(x, x[IDS])

    with jax.set_mesh(mesh):
        batch = jax.device_put(draw(2, 7, 4), jax.P("batch"))
        own, expected = differentiate(rewrite(function))(batch), differentiate(function)(batch)
    assert jax.typeof(own) == jax.typeof(expected)
    assert_close(own, expected)


@pytest.mark.parametrize("function", [lambda x: x[IDS], lambda x: x.at[IDS].add(1.0)])
def test_weak_types_stay_weak(function):
    weak = jnp.full(7, 2.0)
    assert jax.typeof(rewrite(function)(weak)) == jax.typeof(function(weak))


def test_numpy_arguments_are_traced():
    assert_close(rewrite(add)(np.asarray(X), np.asarray(ROWS)), add(jnp.asarray(X), ROWS))


def test_a_nan_gets_the_gradient_that_jax_gives_it():
    def function(updates):
        return jnp.asarray(X).at[MANY_IDS].max(updates).sum()

    updates = jnp.zeros((1 << 14, 4)).at[0, 0].set(jnp.nan)
    assert_close(jax.grad(rewrite(function))(updates)[0], jax.grad(function)(updates)[0])
