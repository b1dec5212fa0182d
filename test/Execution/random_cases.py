# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Turns a seed into a case, and into a way of compiling and running it."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

import cases
import reference
from arrays import (
    CONTIGUOUS_LAYOUTS,
    FLOATS,
    INT64_MAX,
    INT64_MIN,
    LAYOUTS,
    ONLY_MOVED,
    SUMMED,
    bits,
    data,
    mask,
    noise,
    rng,
)
from random_draws import (
    between,
    broadcasting_to,
    chance,
    dense_shape,
    one_of,
    start,
    weighted,
    with_stride_0,
)
from random_indices import LARGE, draw_addressing
from samples import WITH_WINNERS, terms_for
from sources import Form
from strategies import ATOMIC, STRATEGIES

# How many seeds each target gets, with `--full` and without.
FULL_COUNT, QUICK_COUNT = 200, 20


@dataclass
class Recipe:
    """A case without its data."""

    # Takes an array for each of `shapes`.
    make: Callable[..., cases.Case]
    shapes: list
    element: str
    sums: bool = False
    relaxed: bool = False
    index_error: str | None = None
    # The scatter strategy to force, and the one that the plan must then hold.
    forced: str | None = None
    taken: str | None = None

    def wide_results(self, values):
        return self.make(*(np.asarray(one) for one in values)).expected()

    def count_terms(self):
        return self.wide_results(np.ones(shape) for shape in self.shapes)

    def sum_magnitudes(self, values):
        return self.wide_results(abs(widen(one)) for one in values)


@dataclass
class Trial:
    recipe: Recipe
    values: list
    # Whether the values are floats whose sums depend on the order.
    is_noisy: bool
    case: cases.Case
    form: Form
    # The case runs once for each of these.
    layouts: list
    # Options that the `cpu` pipeline has too, that only the GPU ones have, and `chip`.
    options: list = field(default_factory=list)
    gpu_options: list = field(default_factory=list)
    chip: int | None = None


def widen(values):
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)


# Ops


def _element(sums):
    weights = dict.fromkeys(SUMMED, 1) | {"f32": 5, "f16": 3, "bf16": 3, "i32": 2, "f64": 2}
    return weighted(weights if sums else weights | dict.fromkeys(ONLY_MOVED, 0.3) | {"i1": 1.5})


def _sometimes_large(*favoured):
    return weighted(dict.fromkeys(LARGE, 1) | dict.fromkeys(favoured, 4)) if chance(0.18) else None


def _gather():
    at = draw_addressing(large=_sometimes_large("staged-rows", "staged-short-rows"))
    return Recipe(
        lambda table: cases.gather(table, at.indices, **at.clauses),
        [at.geometry.table],
        _element(sums=False),
        index_error=at.index_error,
    )


def _scatter():
    at = draw_addressing(("error", "drop", "assume"), ["distinct"], large=_sometimes_large())
    return Recipe(
        lambda dest, updates: cases.scatter(dest, at.indices, updates, **at.clauses),
        [at.geometry.table, at.geometry.addressed],
        _element(sums=False),
        index_error=at.index_error,
    )


def _sorting(at):
    """Returns the `sort_indices` that prepares an order for an addressing."""
    clauses = {name: at.clauses[name] for name in ("batch_dims", "packed", "no_wrap")}
    return cases.sort_indices(
        at.indices,
        at.geometry.batch + at.geometry.rows,
        one_of([np.int32, np.int64]),
        run_time=chance(0.4),
        clamp=at.clauses["out_of_bounds"] == "clamp",
        **clauses,
    )


def _sort_indices():
    at = draw_addressing(("clamp", "drop"), large=_sometimes_large("long-runs"))
    case = _sorting(at)
    # The op has no table, so it numbers the axes otherwise.
    return Recipe(lambda: case, [], "i32", index_error=at.index_error and "is out of range")


def _can_sum(strategy, element):
    if strategy == "binned":
        return element in ("f16", "bf16", "f32", "complex<f32>")
    return strategy not in ATOMIC or element in FLOATS or np.iinfo(SUMMED[element]).bits >= 32


def _is_too_large(strategy, geometry, element):
    """By the limits in docs/scatter.md."""
    count, size = math.prod(geometry.index), np.dtype(SUMMED[element]).itemsize
    return {
        "replicated": math.prod(geometry.batch + geometry.rows) > 256,
        "scan": count > (4096 if element in ("f16", "bf16") else 65_536),
        "staged": count * math.prod(geometry.inner) * size > 64 << 10,
    }.get(strategy, False)


def _scatter_add(forced=None):
    at = draw_addressing(large=_sometimes_large("staged", "long-runs") or _sometimes_large())
    while not _can_sum(forced, element := _element(sums=True)):
        pass
    relaxed = chance(0.25) or (forced in ATOMIC and element in FLOATS)
    order = _sorting(at).expected()[0] if chance(0.15) else None
    geometry, zero_init = at.geometry, chance(0.5)

    def make(updates, dest=geometry.table):
        return cases.scatter_add(dest, at.indices, updates, order, relaxed=relaxed, **at.clauses)

    taken = "sorted" if _is_too_large(forced, geometry, element) else forced
    if not forced and at.clauses["unique"] and at.clauses["out_of_bounds"] != "clamp":
        taken = "direct"
    shapes = [geometry.addressed] if zero_init else [geometry.addressed, geometry.table]
    return Recipe(make, shapes, element, True, relaxed, at.index_error, forced, taken)


def _scatter_reduce():
    at = draw_addressing(large=_sometimes_large("staged", "long-runs"))
    kind = one_of(["mean", "prod", "max", "min", "last"])
    element = _element(sums=kind != "last")
    while kind != "last" and element.startswith("complex"):
        element = _element(sums=True)
    order = _sorting(at).expected()[0] if chance(0.15) else None
    arg = kind in WITH_WINNERS and chance(0.5)
    clauses = at.clauses | {"exclude_self": chance(0.5), "arg": arg}
    table, updates = at.geometry.table, terms_for(kind, at.geometry.addressed, element)
    dest = table if chance(0.5) else terms_for(kind, table, element)
    case = cases.scatter_reduce(kind, dest, at.indices, updates, order, **clauses)
    return Recipe(lambda: case, [], element, index_error=at.index_error)


def draw_gradient_shape(full):
    return full if chance(0.5) else broadcasting_to(full, surplus=True)


def _is_sum(full, shape):
    pairs = itertools.zip_longest(full[::-1], (full if shape is None else shape)[::-1], fillvalue=1)
    return any(one != other for one, other in pairs)


def _index_put_grad():
    has_masks = chance(0.4)
    at = draw_addressing(always=["masks"] * has_masks, large=_sometimes_large())
    full = at.geometry.addressed
    value = draw_gradient_shape(full)
    x, value = weighted({(..., value): 3, (..., None): 1, (None, value): 1})
    clauses = at.clauses | {"accumulate": chance(0.4), "relaxed": chance(0.15)}
    sums = _is_sum(full, value)
    return Recipe(
        lambda out_grad: cases.index_put_grad(out_grad, at.indices, value, x, **clauses),
        [at.geometry.table],
        _element(sums),
        sums,
        clauses["relaxed"],
        at.index_error,
    )


def _draw_slice(extent, run_time):
    def bound(name, usual):
        # As a constant, the lowest i64 is how the op marks a bound that is an operand.
        lowest = INT64_MIN if name in run_time else -INT64_MAX
        extreme = one_of([INT64_MAX, lowest, 2**31, 2**32 + 1, -(2**32)])
        return weighted({None: 5, usual: 10, extreme: 1})

    step = bound("step", weighted({1: 4, 2: 4, -1: 3, -2: 2, 3: 1, -5: 1, extent + 1: 0.5}))
    first, last = (between(-extent - 2, extent + 2) for _ in range(2))
    return slice(bound("start", first), bound("stop", last), step)


def draw_slicing():
    """Returns the shape of a slice, and the other arguments of `cases.strided_slice_grad`."""
    shape = dense_shape()
    rank = len(shape)
    count = between(min(1, rank) if chance(0.95) else 0, rank)
    axes = [int(axis) for axis in rng.permutation(rank)[:count]] if chance(0.5) else None
    run_time = [name for name in ("start", "stop", "step") if chance(0.6)] if chance(0.4) else []
    slices, squeeze = [], []
    for axis in axes or range(count):
        slices.append(_draw_slice(shape[axis], run_time))
        # One empty slice would leave the others untested.
        while not range(shape[axis])[slices[-1]] and chance(0.85):
            slices[-1] = _draw_slice(shape[axis], run_time)
        if shape[axis] and chance(0.12):
            element = between(-shape[axis], shape[axis] - 1)
            slices[-1] = slice(element, element + 1 or None)
        if len(range(shape[axis])[slices[-1]]) == 1 and chance(0.6):
            squeeze.append(axis - rank * chance(0.3))
    axes = axes and [axis - rank * chance(0.3) for axis in axes]
    sliced = np.empty(shape, bool)[reference.slice_key(rank, slices, axes)].squeeze(tuple(squeeze))
    return sliced.shape, {
        "shape": shape,
        "slices": tuple(slices),
        "axes": axes,
        "squeeze": squeeze,
        "run_time": run_time,
    }


def _strided_slice_grad():
    sliced, slicing = draw_slicing()
    return Recipe(
        lambda out_grad: cases.strided_slice_grad(out_grad, **slicing),
        [sliced],
        _element(sums=False),
    )


def draw_condition(full):
    shape = full if chance(0.5) else broadcasting_to(full)
    cond = mask(shape, weighted({0.5: 6, 0.05: 1, 0.95: 1, 0: 0.5, 1: 0.5}))
    return with_stride_0(cond) if chance(0.08) else cond


def _select_grad():
    full, relaxed = dense_shape(), chance(0.15)
    cond, x, y = draw_condition(full), draw_gradient_shape(full), draw_gradient_shape(full)
    x, y = weighted({(x, y): 3, (x, None): 1, (None, y): 1})
    sums = _is_sum(full, x) or _is_sum(full, y)
    return Recipe(
        lambda out_grad: cases.select_grad(cond, out_grad, x, y, relaxed=relaxed),
        [full],
        _element(sums),
        sums,
        relaxed,
    )


# Seeds take these in turn, so that a short run has all of them.
_RECIPES = [
    *[_gather, _scatter_add, _index_put_grad, _strided_slice_grad, _select_grad] * 3,
    *[lambda strategy=strategy: _scatter_add(strategy) for strategy in STRATEGIES],
    *[_index_put_grad, _scatter, _scatter, _sort_indices],
    *[_scatter_reduce] * 4,
]


# Data


def _whole_numbers(recipe, shaped):
    """Returns floats that no order of additions can round before the end."""
    rounds_each_step = recipe.relaxed and recipe.element in ("f16", "bf16")
    exact_up_to = 2 ** (
        ml_dtypes.finfo(FLOATS[recipe.element]).nmant + 1 if rounds_each_step else 24
    )
    most_terms = int(max(count.max(initial=1) for count in recipe.count_terms()))
    limit = np.clip(exact_up_to // most_terms, 1, 100)
    values = [shaped(data(shape, recipe.element, limit)) for shape in recipe.shapes]
    while any((total > exact_up_to).any() for total in recipe.sum_magnitudes(values)):
        values = [np.where(mask(one.shape), one, np.zeros_like(one)) for one in values]
    return values


def _draw_values(recipe, is_noisy):
    def shaped(values):
        return with_stride_0(values) if chance(0.07) else values

    if recipe.sums and recipe.element in FLOATS and not is_noisy:
        return _whole_numbers(recipe, shaped)
    return [shaped((noise if is_noisy else bits)(shape, recipe.element)) for shape in recipe.shapes]


# Forms, layouts and options


def _has_stride_0(operand):
    return operand.size > 0 and any(
        stride == 0 and extent > 1
        for stride, extent in zip(operand.strides, operand.shape, strict=True)
    )


def _draw_form(recipe, case):
    containers = {"tensor": 3, "memref": 3, "strided": 3}
    if any(_has_stride_0(operand) for operand in case.inputs):
        del containers["memref"]
    extents = {"static": 6, "dynamic": 2, "rows": 1, "mixed": 1}
    rename = weighted({(): 12, ("i64", "index"): 2, ("i32", "si32"): 1, ("i8", "si8"): 1})
    # An order has only the signless types.
    if case.op == "sort_indices" or "order(" in case.syntax or "arg(" in case.syntax:
        rename = ()
    return Form(weighted(containers), weighted(extents), rename)


def _draw_layouts(case, may_have_strides):
    """Returns a layout for each operand, but for inputs that keep their stride of 0."""
    names = list(LAYOUTS if may_have_strides else CONTIGUOUS_LAYOUTS)
    # Only if nearly all operands are aligned do the widest kernels run.
    share_aligned, layouts = one_of([0, 0.6, 1]), {}
    for position, operand in enumerate(case.operands):
        if may_have_strides and position < len(case.inputs) and _has_stride_0(operand):
            continue
        name = "aligned" if chance(share_aligned) else one_of(names)
        is_wasteful = name == "every-other" and operand.size << operand.ndim > 2**20
        layouts[position] = "reversed" if is_wasteful else name
    return layouts


def _draw_gpu_options(recipe):
    options = [f"scatter-strategy={recipe.forced}"] if recipe.forced else []
    if chance(0.2):
        options.append("index-bits=64")
    if chance(0.2):
        options.append(f"max-blocks={one_of([1, 2, 3, 7])}")
    if chance(0.2):
        options.append(f"max-vector-bytes={one_of([1, 2, 4, 8])}")
    return options


def draw_trial(seed):
    """A seed gives the same trial on every target."""
    start(seed)
    recipe = _RECIPES[seed % len(_RECIPES)]()
    is_noisy = recipe.sums and recipe.element in FLOATS and chance(0.3)
    values = _draw_values(recipe, is_noisy)
    case = recipe.make(*values)
    form = _draw_form(recipe, case)
    # Each set of tensors that are not dense is compiled anew, so only one run has any.
    layouts = [
        _draw_layouts(case, form.container != "memref"),
        _draw_layouts(case, form.container == "strided"),
    ]
    return Trial(
        recipe,
        values,
        is_noisy,
        case,
        form,
        layouts,
        options=["fuse=false"] if chance(0.15) else [],
        gpu_options=_draw_gpu_options(recipe),
        chip=weighted({None: 4, 75: 1, 80: 1}),
    )
