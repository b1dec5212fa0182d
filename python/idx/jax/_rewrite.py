# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Puts idx's primitives in place of the gathers and scatters of a traced function."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend import core

from idx._native import ELEMENTS, MAX_RANK
from idx.jax import _windows

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Function = Callable[..., Any]

_REDUCTIONS = {
    "scatter-add": "sum",
    "scatter-sub": "sum",
    "scatter-mul": "prod",
    "scatter-max": "max",
    "scatter-min": "min",
    "scatter": "last",
}
# Binding one of these evaluates its body again. The others keep it as it is.
_EVALUATING = ("custom_jvp_call", "custom_vjp_call", "shard_map")
_KEEPING = ("checkpoint", "cond", "jit", "remat2", "scan", "while")
# Below this, a call costs more than it saves a scatter that is reproducible already.
_LEAST_UPDATES = 1 << 16


class _Expansion(core.Primitive):  # type: ignore[misc]
    """Stands in an equation for Python code, which so runs under the transformations around it."""

    def __init__(self, function: Function, multiple_results: bool) -> None:
        super().__init__("idx_expansion")
        self.bind, self.multiple_results = function, multiple_results


def _is_fit(aval: Any) -> bool:
    is_static = not any(map(jax.export.is_symbolic_dim, aval.shape))
    is_whole = not any(aval.sharding.spec)
    return (
        is_static
        and is_whole
        and aval.dtype.name in ELEMENTS
        and aval.ndim <= MAX_RANK
        and aval.size > 0
    )


def _expand_gather(equation: Any) -> Function | None:
    table, result = equation.invars[0].aval, equation.outvars[0].aval
    numbers, mode, fill = map(equation.params.get, ("dimension_numbers", "mode", "fill_value"))
    # The gain is in the gradient, and in fusing with a scatter.
    is_summable = jnp.issubdtype(table.dtype, jnp.inexact) and table.dtype.itemsize > 1
    if not is_summable or not _windows.can_restate(table, result, numbers, mode):
        return None
    return lambda x, indices: _windows.gather(x, indices, result.shape, numbers, mode, fill)


def _gains(equation: Any, reduce: str) -> bool:
    dtype, size = equation.invars[2].aval.dtype, equation.invars[2].aval.size
    if equation.params["unique_indices"]:
        return False
    if reduce == "last":
        return equation.params["update_jaxpr"] is None and size > 1
    if jnp.issubdtype(dtype, jnp.inexact) and dtype.itemsize > 1 and reduce in ("sum", "prod"):
        return True
    is_real = jnp.issubdtype(dtype, jnp.integer) or (
        jnp.issubdtype(dtype, jnp.floating) and dtype.itemsize > 1
    )
    return is_real and size >= _LEAST_UPDATES


def _expand_scatter(equation: Any) -> Function | None:
    name, numbers, mode = (
        equation.primitive.name,
        *map(equation.params.get, ("dimension_numbers", "mode")),
    )
    table, _, data = (operand.aval for operand in equation.invars)
    if not _gains(equation, _REDUCTIONS[name]) or not _windows.can_restate(
        table, data, numbers, mode
    ):
        return None

    def scatter(dest: Array, indices: Array, updates: Array) -> Array:
        terms = -updates if name == "scatter-sub" else updates
        return _windows.scatter(dest, indices, terms, numbers, mode, _REDUCTIONS[name])

    return scatter


def _map_bodies(value: Any, change: Function) -> Any:
    if isinstance(value, core.Jaxpr | core.ClosedJaxpr):
        return change(value)
    if type(value) is tuple and value and isinstance(value[0], core.ClosedJaxpr):
        return tuple(map(change, value))
    return value


def _close(body: Any) -> Any:
    return body if isinstance(body, core.ClosedJaxpr) else core.ClosedJaxpr(body, ())


def _retrace(body: Any) -> Any:
    traced = jax.make_jaxpr(core.jaxpr_as_fun(_close(body)))(*_close(body).in_avals)
    return traced if isinstance(body, core.ClosedJaxpr) else traced.jaxpr


def _is_plain_call(equation: Any) -> bool:
    return equation.primitive.name == "jit" and not any(
        isinstance(sharding, jax.sharding.Sharding)
        for sharding in (*equation.params["in_shardings"], *equation.params["out_shardings"])
    )


def _expand_bodies(equation: Any) -> Any:
    parameters = {name: _map_bodies(value, _expand) for name, value in equation.params.items()}
    if parameters == equation.params:
        return equation
    if equation.primitive.name in _EVALUATING:
        return equation.replace(params=parameters)

    def bind(*arguments: Array) -> Any:
        retraced = {name: _map_bodies(value, _retrace) for name, value in parameters.items()}
        return equation.primitive.bind(*arguments, **retraced)

    # A gather fuses with a scatter only within one function.
    function = core.jaxpr_as_fun(parameters["jaxpr"]) if _is_plain_call(equation) else bind
    return equation.replace(primitive=_Expansion(function, multiple_results=True), params={})


def _expand_equation(equation: Any) -> Any:
    name = equation.primitive.name
    if name in (*_EVALUATING, *_KEEPING):
        return _expand_bodies(equation)
    if name != "gather" and name not in _REDUCTIONS:
        return equation
    if not all(_is_fit(atom.aval) for atom in (*equation.invars, *equation.outvars)):
        return equation
    function = (_expand_gather if name == "gather" else _expand_scatter)(equation)
    if function is None:
        return equation
    return equation.replace(primitive=_Expansion(function, multiple_results=False), params={})


def _expand(body: Any) -> Any:
    """Returns `body` itself if nothing in it changes. Any other must be evaluated, and not kept."""
    jaxpr = _close(body).jaxpr
    equations = [*map(_expand_equation, jaxpr.eqns)]
    if all(new is old for new, old in zip(equations, jaxpr.eqns, strict=True)):
        return body
    expanded = jaxpr.replace(eqns=equations)
    return core.ClosedJaxpr(expanded, body.consts) if jaxpr is not body else expanded


def _is_numpy(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.name in ELEMENTS


def _from_numpy(tree: Any) -> Any:
    if not any(map(_is_numpy, jax.tree.leaves(tree))):
        return tree
    return jax.tree.map(lambda leaf: jnp.asarray(leaf) if _is_numpy(leaf) else leaf, tree)


def rewrite(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Returns `function` with idx in place of its gathers and scatters, where that is better.

    Its sums at indices then have the same bits on each run, and so have those of its gradient.
    A bad index means what it means to JAX. `function` is traced as by `jax.jit`, but the
    arguments that are no arrays stay as they are.
    """

    @functools.wraps(function)
    def rewritten(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        given, named = _from_numpy(arguments), _from_numpy(keywords)
        traced, shapes = jax.make_jaxpr(lambda: function(*given, **named), return_shape=True)()
        results = core.jaxpr_as_fun(_expand(traced))()
        result: Result = jax.tree.unflatten(jax.tree.structure(shapes), results)
        return result

    return rewritten
