# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Random cases of every op against NumPy; docs/testing.md has the flags for a long run."""

import re

import ml_dtypes
import numpy as np

import idx
from arrays import ELEMENTS, LAYOUTS, SUMMED, assert_all_same, data, ids
from cases import gather
from random_cases import FULL_COUNT, draw_trial, widen
from random_indices import MODES
from runner import TOO_WIDE_FOR_XPU
from strategies import STRATEGIES


def native_chip(runner):
    ptx = runner.program(gather(data((3,)), ids([0]))).ptx
    return int(re.search(r"\.target sm_(\d+)", ptx)[1])


def options_for(runner, trial):
    if runner.is_xpu:
        return ""
    options = list(trial.options)
    if runner.target.startswith("cuda"):
        options += [*trial.gpu_options, "print-plan"]
    # A device runs the PTX of its own chip and of older ones.
    if runner.target == "cuda" and trial.chip and trial.chip <= native_chip(runner):
        options.append(f"chip=sm_{trial.chip}")
    return " ".join(options)


def describe(trial, options):
    lines = [f"options: {options}", f"form: {trial.form}", f"%b0 and on: {trial.case.bounds}"]
    for position, operand in enumerate(trial.case.operands):
        layouts = ", then ".join(one.get(position, "stride 0") for one in trial.layouts)
        lines.append(f"%a{position}: {operand.dtype} {operand.shape}, {layouts}")
    return "\n".join(lines)


def check_plan(program, trial):
    planned = re.findall(rf"strategy = (direct|{'|'.join(STRATEGIES)}),", program.diagnostics)
    taken = trial.recipe.taken
    if trial.form.extents == "static":
        assert set(planned) == {taken}
    elif taken == "sorted":
        assert planned[-1] == taken
    else:
        # With dynamic extents, what a strategy falls back to follows it.
        assert planned[0] == taken


def check_accuracy(results, trial):
    """Allows only the rounding errors that some order of additions could make."""
    recipe = trial.recipe
    element = ml_dtypes.finfo(ELEMENTS[recipe.element])
    rounding = float(element.eps) / 2
    addition = rounding if recipe.relaxed else min(rounding, 2.0**-24)
    sums = recipe.wide_results(widen(values) for values in trial.values)
    magnitudes = recipe.sum_magnitudes(trial.values)
    for result, exact, magnitude, terms in zip(
        results, sums, magnitudes, recipe.count_terms(), strict=True
    ):
        assert (result.dtype, result.shape) == (ELEMENTS[recipe.element], exact.shape)
        # A term passes through fewer than `terms` additions, in idx and in the f64 reference.
        bound = magnitude * np.expm1(terms * (addition + 2.0**-53))
        # Atomics and XPUs flush subnormals.
        bound += 2 * terms * float(element.smallest_normal)
        bound += rounding * (abs(exact) + bound)
        wrong = ~(abs(widen(result) - exact) <= bound)
        assert not wrong.any(), f"{result[wrong]} should be {exact[wrong]} +- {bound[wrong]}"


def test_random_case(runner, seed):
    trial = draw_trial(seed)
    case, recipe, options = trial.case, trial.recipe, options_for(runner, trial)
    print(describe(trial, options))
    how = {"options": options, "index_error": recipe.index_error}
    try:
        runs = [runner.run(case, trial.form, layout=layout, **how) for layout in trial.layouts]
    except (idx.CompileError, ValueError) as error:
        # An XPU refuses these only if the extents leave something to add.
        may_refuse = runner.is_xpu and recipe.element in TOO_WIDE_FOR_XPU
        if may_refuse and f"cannot sum elements of type '{recipe.element}'" in str(error):
            return
        raise
    # An op on empty arrays needs no plan.
    if recipe.taken and "print-plan" in options and all(one.size for one in case.operands):
        check_plan(runner.program(case, trial.form, options), trial)
    if recipe.index_error and trial.form.container == "tensor":
        return  # A call that fails returns no tensors.

    if not trial.is_noisy:
        with np.errstate(over="ignore"):  # An exact sum may still be too much for f16.
            expected = case.expected()
        for results in runs:
            assert_all_same(results, expected)
        return
    for results in runs:
        check_accuracy(results, trial)
    if not recipe.relaxed and not runner.is_xpu:
        assert_all_same(*runs)


def features(trial):
    case, recipe = trial.case, trial.recipe
    words = set(re.findall(r"[a-z_]+", case.syntax))
    is_empty = any(operand.size == 0 for operand in case.operands)
    yield from {"empty"} if is_empty else {case.op, str(trial.form), *words}
    yield f"strategy {None if is_empty else recipe.taken}"
    yield from (f"{case.op} {mode}" for mode in words & set(MODES))
    yield from (f"rank {operand.ndim}" for operand in case.operands)
    yield from (option.split("=")[0] for option in trial.options + trial.gpu_options)
    for position, operand in enumerate(case.operands):
        yield trial.layouts[0].get(position, "stride 0")
        if operand.size >= 2**16:
            yield "large"
    flags = {
        "index error": recipe.index_error,
        "noise": trial.is_noisy,
        "run-time bounds": case.op == "strided_slice_grad" and case.bounds,
        "mask": case.op == "index_put_grad" and any(one.dtype == bool for one in case.inputs[1:]),
        f"{case.op} sum": recipe.sums,
        recipe.element: True,
        f"sm_{trial.chip}": True,
    }
    yield from (name for name, holds in flags.items() if holds)


def test_the_seeds_of_a_full_run_cover_every_feature():
    indexed = ("gather", "scatter_add", "index_put_grad")
    extents = ("static", "dynamic", "rows", "mixed")
    wanted = {
        *(*indexed, "scatter", "sort_indices", "strided_slice_grad", "select_grad"),
        *(f"strategy {name}" for name in (*STRATEGIES, "direct")),
        *(f"{op} {mode}" for op in indexed for mode in MODES),
        *(f"{one}-{container}" for one in extents for container in ("tensor", "memref", "strided")),
        *(f"rank {rank}" for rank in range(9)),
        *(*LAYOUTS, "stride 0", *SUMMED, "i1", "empty", "large"),
        *("axis", "batch_dims", "packed", "no_wrap", "sorted", "unique", "relaxed", "order"),
        "zero_init",
        *("accumulate", "axes", "squeeze", "mask", "run-time bounds", "index error", "noise"),
        *("index_put_grad sum", "select_grad sum"),
        *("fuse", "index-bits", "max-blocks", "max-vector-bytes", "sm_75", "sm_80"),
    }
    found = {name for seed in range(FULL_COUNT) for name in features(draw_trial(seed))}
    assert wanted - found == set()
